//! Which transition a mutant takes when it is given a step that was chosen for the model.

use super::{Mutant, Mutants};
use crate::model::{Attempt, Configuration, TransitionId};
use crate::script::{Interval, Truth, Value};

/// What the outside does in a step of the model.
#[derive(Clone, Copy)]
pub struct Cue<'a> {
    /// The transition that the model takes.
    pub aim: TransitionId,
    pub wait: f64,
    /// With those that the model fixes.
    pub args: &'a [Value],
}

pub enum Answer<'a> {
    /// It takes this transition, which is yet to be fired.
    Takes(Attempt<'a>),
    /// This timeout comes first, and the rest of the cue is still to be answered.
    Early(Attempt<'a>),
    /// It has no transition for the input.
    Refuses,
    /// No timeout comes in the time that the model's does.
    Sleeps,
    /// That depends on response times, or a script fails.
    Undecided,
}

impl Mutants<'_> {
    /// Where several transitions are enabled, a faulty guard wins, then the model's choice, then the first.
    pub fn answer<'a>(&'a self, mutant: &Mutant, at: &Configuration, cue: Cue<'a>) -> Answer<'a> {
        self.choose(mutant, at, cue).unwrap_or(Answer::Undecided)
    }

    fn choose<'a>(&'a self, mutant: &Mutant, at: &Configuration, cue: Cue<'a>) -> Option<Answer<'a>> {
        let (model, aimed) = (self.model, &self.model[cue.aim]);
        let attempt = |id, args| {
            let own = if id == mutant.transition { mutant.variant } else { id };
            Attempt::new(&self.variants, at, own, Interval::point(cue.wait), args).ok()
        };
        let is_enabled = |attempt: &Attempt| {
            Some(attempt.enabled(at).ok()?).filter(|&it| it != Truth::Maybe).map(|it| it == Truth::Yes)
        };
        let rank = |id| if id == mutant.transition && mutant.shifts_trigger { 0 } else { 1 + u8::from(id != cue.aim) };

        let (awaits_timeout, mut first) = (aimed.rules.timeout.is_some(), None::<((f64, u8), Attempt)>);
        for &id in model.timeouts(at.state) {
            let timeout = attempt(id, &[])?;
            let order = (timeout.wait.high, rank(id));
            if timeout.wait.low <= cue.wait
                && first.as_ref().is_none_or(|(best, _)| order < *best)
                && is_enabled(&timeout)?
            {
                first = Some((order, timeout));
            }
        }
        match first {
            Some((_, timeout)) if timeout.wait.high > cue.wait => return None,
            Some((_, mut timeout)) if awaits_timeout => {
                timeout.wait = Interval::real(timeout.wait.low, cue.wait);
                return Some(Answer::Takes(timeout));
            }
            Some((_, timeout)) => return Some(Answer::Early(timeout)),
            None if awaits_timeout => return Some(Answer::Sleeps),
            None => {}
        }

        let mut chosen = None::<(u8, Attempt)>;
        for &id in model.leaving(at.state) {
            let is_called = match aimed.input.filter(|_| !model.tester_picks) {
                Some(input) => model[id].input == Some(input) && model[id].rules.assume == aimed.rules.assume,
                None => model[id].edge == aimed.edge,
            };
            if is_called && chosen.as_ref().is_none_or(|(best, _)| rank(id) < *best) {
                let input = attempt(id, cue.args)?;
                let mut given = model.parameters(id).iter().zip(cue.args).enumerate();
                let suits = given.all(|(position, (parameter, value))| match model[id].rules.fixed(position) {
                    Some(_) => input.args[position] == *value,
                    None => parameter.domain.contains(value),
                });
                if suits && is_enabled(&input)? {
                    chosen = Some((rank(id), input));
                }
            }
        }
        Some(chosen.map_or(Answer::Refuses, |(_, attempt)| Answer::Takes(attempt)))
    }
}
