//! The drivers of a run, and how work is shared among them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::driver::{Driver, Stage};
use super::link::Link;
use crate::diagnostic::{Diagnostic, Result};

/// Opens the link of a worker.
pub type Connect<'a> = dyn Fn(usize) -> Result<Box<dyn Link + 'a>> + Sync + 'a;

pub struct Crew<'a>(Vec<Driver<'a>>);

impl<'a> Crew<'a> {
    pub fn new(stage: &'a Stage<'a>, connect: &'a Connect<'a>) -> Self {
        Self((0..stage.options.jobs).map(|worker| Driver::new(stage, connect, worker)).collect())
    }

    pub fn is_on_real_clock(&self) -> bool {
        self.0.iter().any(|driver| driver.pace.is_real())
    }

    /// How far a wait must keep from a limit to give a verdict.
    pub fn margin(&self) -> f64 {
        if self.is_on_real_clock() { self.0[0].stage.options.generate.margin } else { 0.0 }
    }

    /// The result of `work` for each item, in their order. Once a link has broken, no further item is begun, so the
    /// results may be those of only the first items.
    pub fn map<T: Sync, R: Send>(&mut self, items: &[T], work: impl Fn(&mut Driver<'a>, &T) -> R + Sync) -> Vec<R> {
        let (next, is_broken) = (AtomicUsize::new(0), AtomicBool::new(false));
        let shift = |driver: &mut Driver<'a>| {
            let mut done = Vec::new();
            while !is_broken.load(Ordering::Relaxed) {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(position) else { break };
                done.push((position, work(driver, item)));
                is_broken.fetch_or(driver.stopped.is_some(), Ordering::Relaxed);
            }
            done
        };
        let (first, others) = self.0.split_first_mut().expect("there is at least one job");
        let mut done = std::thread::scope(|scope| {
            let others = others.iter_mut().take(items.len().saturating_sub(1));
            let threads: Vec<_> = others.map(|driver| scope.spawn(|| shift(driver))).collect();
            let mut done = shift(first);
            for thread in threads {
                done.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_by_key(|(position, _)| *position);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Why the run cannot go on.
    pub fn stopped(&self) -> Option<&Diagnostic> {
        self.0.iter().find_map(|driver| driver.stopped.as_ref())
    }
}

/// Adapters may take a while to end, and need not wait for each other.
impl Drop for Crew<'_> {
    fn drop(&mut self) {
        let others = self.0.split_off(1);
        std::thread::scope(|scope| {
            others.into_iter().for_each(|driver| drop(scope.spawn(|| drop(driver))));
            self.0.clear();
        });
    }
}
