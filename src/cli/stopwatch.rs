//! How long each phase of some work took.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::watch::Watch;

/// Each phase in turn, and when it began.
pub struct Stopwatch(Mutex<Vec<(String, Instant)>>);

struct Beside<'a, W>(&'a Stopwatch, W);

impl Stopwatch {
    pub fn start(phase: &str) -> Self {
        Self(Mutex::new(vec![(phase.into(), Instant::now())]))
    }

    pub fn enter(&self, phase: &str) {
        let mut phases = self.0.lock().expect("nothing panics under this lock");
        if phases.last().is_some_and(|(current, _)| current != phase) {
            phases.push((phase.into(), Instant::now()));
        }
    }

    /// A watch that tells both this stopwatch and `other`.
    pub fn beside(&self, other: impl Watch) -> impl Watch {
        Beside(self, other)
    }

    /// A line for each phase, with its time in all.
    pub fn report(self) -> String {
        let phases = self.0.into_inner().expect("nothing panics under this lock");
        let ends = phases.iter().skip(1).map(|(_, began)| *began).chain([Instant::now()]);
        let mut totals: IndexMap<&str, Duration> = IndexMap::new();
        phases.iter().zip(ends).for_each(|((phase, began), end)| *totals.entry(phase).or_default() += end - *began);
        let lines = totals.iter().map(|(phase, time)| format!("{phase:12}{:10.3} ms", time.as_secs_f64() * 1000.0));
        lines.collect::<Vec<_>>().join("\n")
    }
}

impl<W: Watch> Watch for Beside<'_, W> {
    fn progress(&self, phase: &str, done: u64, total: u64) {
        self.0.enter(phase);
        self.1.progress(phase, done, total);
    }

    fn interrupted(&self) -> bool {
        self.1.interrupted()
    }
}
