//! Puts events in the order of their timestamps. Those with equal timestamps keep their order.

use rayon::slice::ParallelSliceMut;

use super::log::Log;
use crate::diagnostic::{Diagnostic, Result};
use crate::time::Time;

pub struct Sorting {
    /// How far behind the newest event another may still come.
    pub lag: Time,
    held: Log,
    newest: Time,
}

impl Sorting {
    pub fn new(lag: Time) -> Self {
        Self { lag, held: Log::default(), newest: Time(i64::MIN) }
    }

    pub fn add(&mut self, log: &Log) -> Result<()> {
        for event in &log.events {
            let lacking = || Diagnostic::new(format!("{} has no timestamp to sort by", log.entry(event).place()));
            self.newest = self.newest.max(event.timestamp().ok_or_else(lacking)?);
        }
        self.held.append(log);
        Ok(())
    }

    /// The events that nothing can overtake any more, if the clock has run `quiet` past the newest.
    pub fn release(&mut self, quiet: Time) -> Log {
        let has_ended = quiet == Time::FOREVER;
        if self.lag == Time::FOREVER && !has_ended {
            return Log::default();
        }
        let (held, horizon) = (std::mem::take(&mut self.held), self.newest - self.lag + quiet);
        let mut order: Vec<_> = held.events.iter().map(|event| event.timestamp()).zip(0..).collect();
        order.par_sort_unstable();
        let mut released = Log::default();
        for (timestamp, index) in order {
            if has_ended || timestamp <= Some(horizon) { &mut released } else { &mut self.held }.copy(&held, index);
        }
        released
    }
}
