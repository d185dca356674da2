//! Time in a live test: which clock the adapter is on, how long to wait, and how much has passed.

use std::time::Instant;

use super::adapter::Clock;
use crate::conform::Belief;
use crate::model::{Attempt, Configuration, Model};
use crate::script::Interval;

/// A wait shorter than this says nothing of the clock, since any step may take that long.
const TELLING_WAIT: f64 = 20.0;
/// By how much a sleep may end early, and two processes' stopwatches differ.
pub const JITTER: f64 = 2.0;
/// The default tolerance of a response time that is measured on a real clock.
const MEASURING_ERROR: f64 = 10.0;
/// On a real clock, a timeout has this long to show itself, unless the tolerance is longer.
const GRACE: f64 = 25.0;

/// What is known of one adapter's clock. All times are in milliseconds.
pub struct Pace {
    pub clock: Option<Clock>,
    is_declared: bool,
    /// Whether this test has taken steps for one clock, and then found the other.
    has_misled: bool,
    tolerance: Option<f64>,
    margin: f64,
    /// When the last reply came.
    idle_since: Instant,
}

/// The times of one step.
#[derive(Clone, Copy)]
pub struct Timing {
    /// From the last reply to the input.
    pub wait: Interval,
    /// The response time that is judged.
    pub took: f64,
    /// From the input to the reply, on the system's clock.
    pub spent: Interval,
    /// See [`Observation::blur`](crate::conform::Observation::blur).
    pub blur: f64,
    pub tolerance: f64,
}

impl Pace {
    pub fn new(tolerance: Option<f64>, margin: f64) -> Self {
        Self { clock: None, is_declared: false, has_misled: false, tolerance, margin, idle_since: Instant::now() }
    }

    /// Starts a test, on the clock that the adapter names if it names one.
    pub fn start(&mut self, declared: Option<Clock>) {
        (self.clock, self.is_declared) = (declared.or(self.clock), declared.is_some());
        (self.idle_since, self.has_misled) = (Instant::now(), false);
    }

    pub fn has_misled(&self) -> bool {
        self.has_misled
    }

    pub fn is_fake(&self) -> bool {
        self.clock == Some(Clock::Fake)
    }

    pub fn is_real(&self) -> bool {
        self.clock == Some(Clock::Real)
    }

    /// How long after the last reply the input of a planned attempt should come, or a timeout be looked for.
    /// `planned` is where the test would be if no time had been lost.
    pub fn aim(&self, model: &Model, attempt: &Attempt, planned: &Configuration, belief: &Belief) -> f64 {
        let (id, wait) = (attempt.id, attempt.wait.high);
        let actual = || belief.candidates().iter().map(|one| &one.at).filter(|at| at.state == planned.state);
        if let Some(timeout) = &attempt.transition.rules.timeout {
            let due = actual().filter_map(|at| timeout.due(at).ok()).map(|due| due.high).reduce(f64::max);
            let grace = if self.is_real() { self.tolerance.unwrap_or(0.0).max(GRACE) } else { 0.0 };
            return due.filter(|due| due.is_finite()).unwrap_or(wait) + grace;
        }
        let Some(at) = actual().next().filter(|_| wait > 0.0) else { return wait };
        let middle =
            |at: &Configuration, clock: usize| at.values[clock].to_interval().map(|it| (it.low + it.high) / 2.0);
        let lost = model.clocks_read_by(id).filter_map(|clock| Some(middle(at, clock)? - middle(planned, clock)?));
        let mut waits: Vec<f64> = lost.map(|lost| (wait - lost).max(0.0)).chain([wait]).collect();
        if !self.is_real() {
            waits.rotate_right(1);
        }
        let suits = |wait, margin| {
            let attempt = Attempt::new(model, at, id, Interval::point(wait), &attempt.args);
            attempt.is_ok_and(|attempt| attempt.admit(at, margin).is_ok())
        };
        let margins = if self.is_real() { &[self.margin / 2.0, self.margin / 8.0, 0.0][..] } else { &[0.0] };
        margins.iter().find_map(|&margin| waits.iter().copied().find(|&wait| suits(wait, margin))).unwrap_or(wait)
    }

    /// The wait to ask for, so that `aim` has passed since the last reply, and the time that is already gone.
    pub fn request(&self, aim: f64) -> (f64, f64) {
        let gone = since(self.idle_since);
        (if self.is_real() { (aim - gone).max(0.0).ceil() + 0.0 } else { aim }, gone)
    }

    /// Accounts for a step that was sent at `began`, and learns from it which clock the adapter is on.
    pub fn account(&mut self, began: Instant, (sent, gone): (f64, f64), reported: Option<f64>) -> Timing {
        let passed = since(began);
        self.idle_since = Instant::now();
        if !self.is_declared {
            if passed + JITTER < 0.9 * sent {
                self.has_misled |= self.clock.replace(Clock::Fake) == Some(Clock::Real);
            } else if sent >= TELLING_WAIT && self.clock.is_none() {
                (self.clock, self.has_misled) = (Some(Clock::Real), true);
            }
        }
        let measured = if self.is_fake() { passed } else { (passed - sent).max(0.0) };
        let (took, exact) = (reported.unwrap_or(measured), reported.is_some() && !self.is_real());
        let (wait, spent, blur) = match (self.clock, reported) {
            (Some(Clock::Real), _) => (Interval::point(gone + sent), Interval::point(measured), measured),
            (Some(Clock::Fake), _) | (None, Some(_)) => {
                (Interval::point(sent), Interval::point(reported.unwrap_or(0.0)), 0.0)
            }
            (None, None) => (Interval::real(sent, sent + gone), Interval::real(0.0, measured), measured),
        };
        let tolerance = self.tolerance.unwrap_or(if exact { 0.0 } else { MEASURING_ERROR });
        Timing { wait, took: (took * 1000.0).round() / 1000.0, spent, blur, tolerance }
    }
}

pub fn since(moment: Instant) -> f64 {
    moment.elapsed().as_secs_f64() * 1000.0
}
