//! A mutant under test. It is killed by a step that fails whatever the response times.

use std::sync::Arc;

use super::chances::Chances;
use crate::conform::{Args, Belief, Judge, Observation, Stimulus};
use crate::model::{Attempt, Configuration, Data, Model, Refusal, Taken, Transition, TransitionId};
use crate::mutants::{Answer, Cue, Mutant, Mutants};
use crate::script::{Interval, Map, Truth, Value};
use crate::suite::Test;

/// How many timeouts of a mutant are followed within one wait.
pub(super) const MOST_TIMEOUTS: usize = 16;

/// A valid step of the model.
pub(super) struct Passage {
    pub before: Configuration,
    pub id: TransitionId,
    wait: f64,
    args: Vec<Value>,
    takes: Option<Interval>,
    pub after: Configuration,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Fails,
    Passes,
    /// The mutant can pass, but need not.
    MayPass,
    Undecided,
}

/// Tests, ready to be run on many mutants.
pub struct Trial<'a> {
    mutants: &'a Mutants<'a>,
    judge: Judge<'a>,
    /// Each step of each test, with the position at which its test ends.
    steps: Vec<(Passage, usize)>,
    chances: Chances<'a>,
}

impl Passage {
    pub fn new(model: &Model, before: &Configuration, id: TransitionId, data: &Data) -> Result<Self, Refusal> {
        let mut after = before.clone();
        let Taken { attempt, takes } = model.step(&mut after, id, data)?;
        Ok(Self { before: before.clone(), id, wait: attempt.wait.high, args: attempt.args.to_vec(), takes, after })
    }

    /// Gives the step to a mutant that stands at `at`, and moves it on.
    pub fn run(&self, mutants: &Mutants, judge: &mut Judge, mutant: &Mutant, at: &mut Configuration) -> Verdict {
        let mut cue = Cue { aim: self.id, wait: self.wait, args: &self.args };
        for _ in 0..MOST_TIMEOUTS {
            match mutants.answer(mutant, at, cue) {
                Answer::Takes(attempt) => {
                    return self.judge(mutants.model, judge, &attempt, at).unwrap_or(Verdict::Undecided);
                }
                Answer::Early(timeout) if speaks(timeout.transition) => return Verdict::Fails,
                Answer::Early(timeout) if timeout.fire(at, None).is_ok() => cue.wait -= timeout.wait.high,
                Answer::Refuses => return Verdict::Fails,
                Answer::Sleeps if speaks(&mutants.model[self.id]) => return Verdict::Fails,
                _ => break,
            }
        }
        Verdict::Undecided
    }

    fn judge(&self, model: &Model, judge: &mut Judge, attempt: &Attempt, at: &mut Configuration) -> Option<Verdict> {
        let (took, wanted) = (attempt.fire(at, None).ok()?, &model[self.id]);
        // GraphWalker's tests check the state that an edge leads to.
        if model.tester_picks && at.state != wanted.to {
            return Some(Verdict::Fails);
        }
        if attempt.id == self.id && *at == self.after
            || model.is_plain(self.id) && wanted.output == attempt.transition.output
        {
            return Some(Verdict::Passes);
        }
        let expected = attempt.expected(at).ok()?;
        let conditional = expected.outputs.iter().flatten();
        if conditional.clone().any(|(_, truth)| *truth == Truth::Maybe) {
            return None;
        }
        // Of its possible outputs, the mutant gives one that passes if it can.
        let own = &attempt.transition.output;
        let output = own.iter().find(|output| wanted.output.contains(output)).or(own.first());
        let due = conditional.filter(|(_, truth)| *truth == Truth::Yes).map(|(name, _)| name);
        let outputs: Vec<Arc<str>> = output.into_iter().chain(due).cloned().collect();
        let missing = wanted.rules.returns.iter().map(|(field, _)| (field.clone(), Value::Undefined));
        // What stands behind a captured value is not known here.
        let is_opaque =
            !expected.returns.is_empty() && at.values.iter().any(|value| matches!(value, Value::Captured(_)));
        let known = |(field, value): (Arc<str>, Value)| {
            (field, if matches!(value, Value::Captured(_)) { Value::Unknown } else { value })
        };
        let returns = Value::Map(Arc::new(missing.chain(expected.returns.into_iter().map(known)).collect::<Map>()));
        let seen = Observation {
            args: Args::Chosen(&self.args),
            wait: Interval::point(self.wait),
            took,
            outputs: Some(&outputs),
            returns: &returns,
            ..Observation::of(Stimulus::Aimed(self.id))
        };
        if judge.step(&mut Belief::at(self.before.clone()), &seen).is_err() {
            return Some(Verdict::Fails);
        }
        let is_in_time =
            self.takes.is_none_or(|window| took.is_some_and(|took| window.low <= took.low && took.high <= window.high));
        let is_named = !speaks(wanted) || own.iter().all(|output| wanted.output.contains(output));
        let is_judged = wanted.rules.expect.is_none() && wanted.rules.capture.is_empty() && !is_opaque;
        Some(if is_in_time && is_named && is_judged { Verdict::Passes } else { Verdict::MayPass })
    }
}

fn speaks(transition: &Transition) -> bool {
    !transition.output.is_empty()
}

impl<'a> Trial<'a> {
    /// The tests must be valid.
    pub fn new(mutants: &'a Mutants<'a>, tests: &[Test]) -> Self {
        let (model, mut steps) = (mutants.model, Vec::new());
        for test in tests {
            let (mut at, end) = (model.start(), steps.len() + test.transitions().len());
            for (id, data) in test.steps() {
                let passage = Passage::new(model, &at, id, data).expect("the test is valid");
                at.clone_from(&passage.after);
                steps.push((passage, end));
            }
        }
        let chances = Chances::new(model, steps.iter().map(|(passage, _)| passage.id));
        Self { mutants, judge: Judge::new(model), steps, chances }
    }

    pub fn kills(&self, mutant: &Mutant) -> bool {
        let (mut position, mut judge) = (0, self.judge.clone());
        while let Some(first) = self.chances.next(mutant, position) {
            let mut at = self.steps[first].0.before.clone();
            position = self.steps[first].1;
            for (step, (passage, _)) in (first..).zip(&self.steps[first..position]) {
                match passage.run(self.mutants, &mut judge, mutant, &mut at) {
                    Verdict::Fails => return true,
                    Verdict::Passes | Verdict::MayPass if at != passage.after => continue,
                    Verdict::Passes | Verdict::MayPass => position = step + 1,
                    Verdict::Undecided => {}
                }
                break;
            }
        }
        false
    }
}
