//! Moves the waits of a valid test away from their limits, so that it does not flake on a real clock.

use rustc_hash::FxHashMap;

use super::repair::Repair;
use super::{Solver, Task};
use crate::model::{Data, Model};
use crate::suite::Test;

/// A wait that is exactly the margin away from a strict limit keeps it: 10100 for `> 10000`.
const TOLERANCE: f64 = 1e-4;
/// The most steps before a tight one that give up some of their margin for it.
const MOST_SHARING: usize = 64;
const BUDGET: u64 = 20_000;

/// The same steps and arguments, with the shortest waits that keep `margin` from every limit, or as much of it as
/// the guards allow.
pub fn keep_margin(model: &Model, test: &Test, margin: f64) -> Test {
    keep_margin_for(Task { margin, ..Task::new(model, &model.start(), test.transitions()) }, test)
}

/// [`keep_margin`], where the test must also go on meeting the further conditions of a task.
pub fn keep_margin_for(task: Task, test: &Test) -> Test {
    if task.model.clocks().is_empty() {
        return test.clone();
    }
    let given: Vec<Data> = test.steps().map(|(_, data)| data.clone()).collect();
    let margin = (task.margin - TOLERANCE).max(0.0);
    let mut repair = Repair::new(Task { hint: &given, margin, budget: BUDGET, solver: Solver::BuiltIn, ..task });
    repair.waits_only = true;
    repair.data.iter_mut().for_each(|data| data.wait = 0.0);
    let mut guesses = FxHashMap::default();
    for position in 0..given.len() {
        if repair.walk(position..position + 1).is_err()
            && !repair.share(position, task.margin, guesses.entry(task.path[position]).or_default())
        {
            repair.data[..=position].clone_from_slice(&given[..=position]);
            repair.margins[..=position].fill(0.0);
            if repair.walk(0..position + 1).is_err() {
                return test.clone();
            }
        }
    }
    let mut moved: Test = task.path.iter().copied().zip(repair.data).collect();
    moved.name.clone_from(&test.name);
    moved
}

impl Repair<'_> {
    /// Lowers margins until the step at `last` is valid: its own to what it could ever have, and then its own and
    /// those of the steps that it depends on alike. `guess` is what its own came to the last time.
    fn share(&mut self, last: usize, most: f64, guess: &mut f64) -> bool {
        let first = self.window(last, self.task.slice(last)).steps.start.max(last.saturating_sub(MOST_SHARING));
        let (margins, data) = (self.margins[first..=last].to_vec(), self.data[first..=last].to_vec());
        let mut serves = |own: f64, others: f64| {
            for (position, margin) in (first..).zip(&margins) {
                let cap = if position == last { own } else { others };
                self.margins[position] = margin.min((cap - TOLERANCE).max(0.0));
            }
            self.data[first..=last].iter_mut().zip(&data).for_each(|(own, old)| own.wait = old.wait);
            self.walk(first.min(self.trail.len() - 1)..last + 1).is_ok()
        };
        let Some(own) = greatest(most, *guess, |own| serves(own, 0.0)) else { return false };
        *guess = own;
        serves(own, most)
            || greatest(most, own, |all| serves(own.min(all), all)).is_some_and(|all| serves(own.min(all), all))
    }
}

/// `most` if it serves, or else the greatest whole number below it that does.
fn greatest(most: f64, guess: f64, mut serves: impl FnMut(f64) -> bool) -> Option<f64> {
    let (mut good, mut bad) = (-1.0, most.ceil() + 1.0);
    let mut probes = [guess.ceil(), guess.ceil() + 1.0, most.ceil()].into_iter();
    while bad - good > 1.0 {
        let probe = probes.find(|&probe| good < probe && probe < bad).unwrap_or(f64::midpoint(good, bad).floor());
        if probe <= good || probe >= bad {
            break;
        }
        *(if serves(probe.min(most)) { &mut good } else { &mut bad }) = probe;
    }
    (good >= 0.0).then_some(good.min(most))
}
