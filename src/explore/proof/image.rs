//! A step from a set of configurations, with any data, any wait and any response time. Whatever can really happen is
//! among its outcomes, so what is not among them is impossible.

use super::frame::Frame;
use crate::explore::{Explorer, Goal};
use crate::model::{Attempt, Configuration, TransitionId};
use crate::script::{Env, Fault, Interval, Script, Truth, Value};

/// Why a step has no outcome.
#[derive(Clone)]
pub enum Obstacle {
    Guard,
    Timeout(TransitionId),
    Fault(Box<Fault>),
}

/// How closely a step is looked at.
pub struct Care {
    /// The most combinations of arguments that are tried one by one.
    pub spread: usize,
    /// How often intervals may still be halved to refute a guard.
    pub splits: u32,
}

impl Explorer<'_> {
    /// Where the goal's step may lead from `at`.
    pub(in crate::explore) fn image(
        &self,
        at: &Configuration,
        goal: &Goal,
        care: &mut Care,
    ) -> Result<Vec<Configuration>, Obstacle> {
        let (model, id) = (self.model, goal.transition);
        if model.is_plain(id) && model.clocks().is_empty() && goal.when.is_none() && goal.then.is_none() {
            return Ok(vec![Configuration { state: model[id].to, ..at.clone() }]);
        }
        self.spend(8 + at.weight());
        let (mut outcomes, mut obstacle) = (Vec::new(), Obstacle::Guard);
        for args in self.argument_sets(goal, care.spread) {
            match self.outcome(at, goal, &args, care) {
                Ok(outcome) if outcomes.last() != Some(&outcome) => outcomes.push(outcome),
                Ok(_) => {}
                Err(found) => obstacle = found,
            }
        }
        if outcomes.is_empty() { Err(obstacle) } else { Ok(outcomes) }
    }

    /// Argument lists that together stand for all, spelled out where a domain is small and its value matters.
    fn argument_sets(&self, goal: &Goal, spread: usize) -> Vec<Vec<Value>> {
        let (id, rules) = (goal.transition, &self.model[goal.transition].rules);
        let mut sets = vec![Vec::new()];
        for (position, parameter) in self.model.parameters(id).iter().enumerate() {
            let is_read = || {
                rules.guard.iter().chain(&goal.when).any(|script| script.root.arguments().any(|read| read == position))
            };
            let matters = rules.fixed(position).is_none() && (self.liveness.stores(id, position) || is_read());
            let members = parameter.domain.members(spread / sets.len()).filter(|_| matters);
            let members = members.unwrap_or_else(|| vec![parameter.domain.any()]);
            sets = sets
                .iter()
                .flat_map(|set| members.iter().map(move |value| [&set[..], std::slice::from_ref(value)].concat()))
                .collect();
        }
        sets
    }

    fn outcome(
        &self,
        at: &Configuration,
        goal: &Goal,
        args: &[Value],
        care: &mut Care,
    ) -> Result<Configuration, Obstacle> {
        match self.follow(at, goal, args, care) {
            Err(Obstacle::Fault(fault)) if !fault.certain => {
                // Some values pass, and nothing is known of what they lead to.
                let transition = &self.model[goal.transition];
                let mut after = Configuration { state: transition.to, ..at.clone() };
                let written = transition.rules.effects().flat_map(|script| script.root.writes());
                let captured = transition.rules.capture.iter().map(|(slot, _)| *slot);
                written
                    .chain(captured)
                    .chain(self.model.clocks().iter().copied())
                    .for_each(|slot| after.values[slot] = Value::Unknown);
                Ok(after)
            }
            outcome => outcome,
        }
    }

    fn follow(
        &self,
        at: &Configuration,
        goal: &Goal,
        args: &[Value],
        care: &mut Care,
    ) -> Result<Configuration, Obstacle> {
        let (model, id) = (self.model, goal.transition);
        let rules = &model[id].rules;
        let mut attempt = Attempt::new(model, at, id, Interval::real(0.0, f64::INFINITY), args)?;
        for &timeout in model.timeouts(at.state).iter().filter(|&&other| other != id) {
            let rival = Attempt::new(model, at, timeout, Interval::ZERO, &[]).ok();
            let Some(rival) = rival.filter(|rival| matches!(rival.enabled(at), Ok(Truth::Yes))) else { continue };
            // Timeouts that fall due together are the system's choice, but an input needs a moment before.
            let latest = if rules.timeout.is_some() { rival.wait.high } else { rival.wait.high.next_down() };
            attempt.wait = attempt.wait.within(0.0, latest).ok_or(Obstacle::Timeout(timeout))?;
        }

        let env = attempt.guard_env(at)?;
        let mut frame = Frame::new(env.variables.to_vec(), attempt.args.to_vec());
        for &clock in model.clocks() {
            frame.values[clock] =
                frame.values[clock].to_interval().map_or(Value::Unknown, |c| c.later(env.elapsed).into());
        }
        let conditions: Vec<&Script> = rules.guard.iter().chain(&goal.when).collect();
        if let Some(guard) = &rules.guard {
            Env::new(&frame.values, &frame.args)
                .truth(guard)
                .map(drop)
                .or_else(|fault| if fault.certain { Err(fault) } else { Ok(()) })?;
        }
        if !conditions.iter().all(|script| frame.assume(script))
            || care.splits > 0 && !frame.may_satisfy(&conditions, &mut care.splits)
        {
            return Err(Obstacle::Guard);
        }

        let mut after = at.clone();
        // The frame already shows the wait and the prelude, and only the first can be left out of the step.
        if rules.prelude.is_empty() {
            after.values.clone_from(&frame.values);
            (attempt.wait, attempt.args) = (Interval::ZERO, frame.args.clone().into());
        }
        attempt.fire(&mut after, None)?;
        if rules.capture.is_empty() {
            frame.tighten(&rules.action, &mut after.values);
        }
        if model.reply_may_fail(id) {
            attempt.expected(&after)?;
        }
        match &goal.then {
            Some(then) if !Frame::new(after.values.clone(), Vec::new()).may_satisfy(&[then], &mut care.splits) => {
                Err(Obstacle::Guard)
            }
            _ => Ok(after),
        }
    }
}

impl From<Box<Fault>> for Obstacle {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault)
    }
}
