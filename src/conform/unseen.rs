//! What may have happened between two events of a log: timeouts that it does not show, and edges without a name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Judge, MOST_IN_A_STATE, Observation, Stimulus, Wrong};
use crate::model::Attempt;
use crate::script::{Interval, Truth};

/// How often one state may be entered within a known wait before its data is given up as unknown.
const MOST_VISITS: usize = 4096;

/// Every candidate that unseen transitions lead to, the given ones included, each with what is left of the wait.
pub fn closure(judge: &Judge, from: impl Iterator<Item = Candidate>, wait: Interval) -> Vec<(Candidate, Interval)> {
    let model = judge.model;
    let most_visits = if wait.high.is_finite() && model.is_timed() { MOST_VISITS } else { MOST_IN_A_STATE };
    let mut reached: Vec<_> = from.map(|candidate| (candidate, wait)).collect();
    let (mut known, mut visits) = (FxHashSet::default(), FxHashMap::default());
    let mut position = 0;
    while let Some((from, _)) = reached.get(position) {
        for &id in model.leaving(from.at.state).iter().filter(|id| judge.is_unseen[id.index()]) {
            let (from, left) = &reached[position];
            let Ok(attempt) = Attempt::new(model, &from.at, id, Interval::ZERO, &[]) else { continue };
            let due = attempt.wait;
            let is_forestalled = || judge.overdue(from, due).is_some_and(|(_, first)| first.high < due.low);
            if due.low > left.high + judge.jitter || is_forestalled() {
                continue;
            }
            if attempt.enabled(&from.at).map_or_else(|fault| fault.certain, |truth| truth == Truth::No) {
                continue;
            }
            let mut next = from.clone();
            let mut left = Interval::real((left.low - due.high).max(0.0), (left.high - due.low).max(0.0));
            // The wait is known to include whatever time the transition took.
            let unseen = Observation { wait: due, took: Some(Interval::ZERO), ..Observation::of(Stimulus::Timeout) };
            match judge.take(&mut next, &attempt, &unseen) {
                Ok(()) | Err(Wrong::Takes { .. }) => {}
                Err(Wrong::Script(fault)) if !fault.certain => next = Candidate::any(model, model[id].to),
                Err(_) => continue,
            }
            let count: &mut usize = visits.entry(next.at.state).or_default();
            if *count >= most_visits {
                (next, left) = (Candidate::any(model, next.at.state), Interval::real(0.0, wait.high));
            }
            if known.insert((next.clone(), left.low.to_bits(), left.high.to_bits())) {
                *count += 1;
                reached.push((next, left));
            }
        }
        position += 1;
    }
    reached
}
