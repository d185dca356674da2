//! The one judge of an observed step against a set of configurations, for `run`, `monitor` and `mutate`.
//!
//! A [`Judge`] advances a [`Belief`], which holds every configuration that explains the steps so far. Whatever was not
//! observed is uncertain, and an undecided comparison counts as a match: a step is rejected only if no value of the
//! unknowns could explain it.

mod captures;
mod judge;
mod mismatch;
mod reply;
#[cfg(test)]
mod tests;
mod unseen;

use std::sync::Arc;

pub use captures::Captures;
pub use judge::Judge;
pub use mismatch::{Mismatch, Wrong};

use crate::model::{Configuration, InputId, Model, StateId, TransitionId};
use crate::script::{Interval, Slot, Value};

/// A time that nobody measured.
pub const ANY_TIME: Interval = Interval::real(0.0, f64::INFINITY);

/// More candidates than this in one state are merged into one that stands for them all.
const MOST_IN_A_STATE: usize = 16;

/// What set a step off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stimulus {
    Input(InputId),
    /// Time alone: the input `after` of a log.
    Timeout,
    /// A tester aimed at this transition, with the assumptions that it makes. The system may take a rival.
    Aimed(TransitionId),
}

/// The arguments of an observed input.
#[derive(Clone, Copy, Debug)]
pub enum Args<'a> {
    /// As a log has them: a map, in which any may be missing, or `Value::Unknown`.
    Logged(&'a Value),
    /// As a test has them: one for each parameter, with captured values by name.
    Chosen(&'a [Value]),
}

/// One step as it was seen. Start from [`Observation::of`], which knows nothing, and fill in what is known.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    pub stimulus: Stimulus,
    pub args: Args<'a>,
    /// The time from the end of the previous step to this input or timeout.
    pub wait: Interval,
    pub took: Option<Interval>,
    /// How far the clocks advanced during the step, where that is not `took`.
    pub spent: Option<Interval>,
    /// On a real clock, the system reads and sets its timers at some moment up to this long after the input.
    pub blur: f64,
    pub output: Option<&'a str>,
    pub outputs: Option<&'a [Arc<str>]>,
    /// A map, or `Value::Unknown`.
    pub returns: &'a Value,
    /// An output or field that is missing was not given, and so is wrong. In a log, it is only unknown.
    pub is_complete: bool,
}

impl Observation<'_> {
    pub fn of(stimulus: Stimulus) -> Self {
        Self {
            stimulus,
            args: Args::Logged(&Value::Unknown),
            wait: ANY_TIME,
            took: None,
            spent: None,
            blur: 0.0,
            output: None,
            outputs: None,
            returns: &Value::Unknown,
            is_complete: false,
        }
    }
}

/// One configuration that the system may be in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub at: Configuration,
    pub captures: Captures,
}

impl Candidate {
    /// Stands for every configuration in a state.
    fn any(model: &Model, state: StateId) -> Self {
        let unknown = |is_clock| if is_clock { ANY_TIME.into() } else { Value::Unknown };
        let values = model.variables.values().map(|variable| unknown(variable.is_clock)).collect();
        Self { at: Configuration { state, values, late: f64::INFINITY }, captures: Captures::default() }
    }

    /// Widens it to stand for `other` too, which is in the same state.
    fn absorb(&mut self, other: &Self) {
        self.at.values.iter_mut().zip(&other.at.values).for_each(|(own, other)| *own = own.join(other));
        self.at.late = self.at.late.max(other.at.late);
        self.captures.absorb(&other.captures);
    }
}

/// Where the system may be. It is empty after a mismatch.
#[derive(Clone, Debug, Default)]
pub struct Belief {
    candidates: Vec<Candidate>,
}

impl Belief {
    /// Just after a reset.
    pub fn start(model: &Model) -> Self {
        Self::at(model.start())
    }

    /// In this configuration, with nothing known of the values that it has captured.
    pub fn at(at: Configuration) -> Self {
        Self { candidates: vec![Candidate { at, captures: Captures::default() }] }
    }

    /// In any state, with any data.
    pub fn anywhere(model: &Model) -> Self {
        Self { candidates: model.state_ids().map(|state| Candidate::any(model, state)).collect() }
    }

    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// Gives an external variable the value that the test code gave it.
    pub fn set(&mut self, slot: Slot, value: &Value) {
        self.candidates.iter_mut().for_each(|candidate| candidate.at.values[slot] = value.clone());
    }

    /// Drops repeats, and merges the candidates of a state that has too many.
    fn bound(&mut self) {
        self.candidates.sort_by_key(|candidate| candidate.at.state);
        let (mut first, mut merged) = (0, false);
        for next in std::mem::take(&mut self.candidates) {
            if self.candidates.get(first).is_none_or(|kept| kept.at.state != next.at.state) {
                (first, merged) = (self.candidates.len(), false);
            }
            if merged {
                self.candidates[first].absorb(&next);
            } else if !self.candidates[first..].contains(&next) {
                self.candidates.push(next);
                merged = self.candidates.len() - first > MOST_IN_A_STATE;
                if merged {
                    let others = self.candidates.split_off(first + 1);
                    others.iter().for_each(|other| self.candidates[first].absorb(other));
                }
            }
        }
    }
}
