//! Advancing a belief by one observed step.

use std::mem::take;

use super::reply::may_equal;
use super::{ANY_TIME, Args, Belief, Candidate, Mismatch, Observation, Stimulus, Wrong, unseen};
use crate::model::{Attempt, Domain, Model, StateId, Transition, TransitionId};
use crate::script::{Comparison, Fault, Interval, Kind, Slot, Truth, Value};

/// Times are written to the microsecond, so a timeout's moment is known no better.
const TICK: f64 = 0.001;

/// Judges steps against one model. It holds scratch space, so a thread keeps one for all its beliefs.
#[derive(Clone)]
pub struct Judge<'a> {
    pub(super) model: &'a Model,
    /// By how many milliseconds a response may miss its window.
    pub tolerance: f64,
    /// By how many milliseconds a wait may differ from the one that the system saw.
    pub jitter: f64,
    /// The transitions that may happen unseen, by id.
    pub(super) is_unseen: Vec<bool>,
    /// The variables that may change unseen.
    forgotten: Vec<Slot>,
    has_captures: bool,
    spare: Vec<Candidate>,
    taken: Vec<TransitionId>,
    nearest: Option<Mismatch>,
}

impl<'a> Judge<'a> {
    /// For a tester, who sees every step and is told of every change to an external variable.
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            tolerance: 0.0,
            jitter: 0.0,
            is_unseen: Vec::new(),
            forgotten: Vec::new(),
            has_captures: model.transitions.iter().any(|transition| !transition.rules.capture.is_empty()),
            spare: Vec::new(),
            taken: Vec::new(),
            nearest: None,
        }
    }

    /// For a log. It shows no edge without a name, and need not show a timeout without output, or any timeout
    /// unless `logs_timeouts`. Nor does it show what test code sets: external variables, or in a GraphWalker model,
    /// where all are external, those that no step changes.
    pub fn of_logs(model: &'a Model, logs_timeouts: bool) -> Self {
        let is_unseen = |transition: &Transition| {
            let is_silent = transition.output.is_empty() && transition.rules.outputs.as_ref().is_none_or(Vec::is_empty);
            transition.input.is_none() && (transition.rules.timeout.is_none() || is_silent || !logs_timeouts)
        };
        let mut judge = Self::new(model);
        if model.transitions.iter().any(is_unseen) {
            judge.is_unseen = model.transitions.iter().map(is_unseen).collect();
        }
        let mut is_forgotten: Vec<bool> = model.variables.values().map(|variable| variable.is_external).collect();
        if model.tester_picks {
            let effects = model.transitions.iter().flat_map(|transition| transition.rules.effects());
            effects.flat_map(|script| script.root.writes()).for_each(|slot| is_forgotten[slot] = false);
        }
        judge.forgotten = (0..is_forgotten.len()).filter(|&slot| is_forgotten[slot]).collect();
        judge
    }

    /// Takes a step, and gives the transitions that may have made it, in the order of their ids. If there is just one,
    /// it was certainly covered.
    pub fn step(&mut self, belief: &mut Belief, seen: &Observation) -> Result<&[TransitionId], Box<Mismatch>> {
        self.taken.clear();
        self.nearest = None;
        if let [only] = &mut belief.candidates[..]
            && let Some(id) = self.plain_step(only.at.state, seen)
        {
            (only.at.state, only.at.late) = (self.model[id].to, 0.0);
            self.taken.push(id);
            return Ok(&self.taken);
        }
        self.forgotten.iter().for_each(|&slot| belief.set(slot, &Value::Unknown));
        let mut before = std::mem::replace(&mut belief.candidates, take(&mut self.spare));
        if self.is_unseen.is_empty() {
            before.drain(..).for_each(|from| self.advance(from, seen, &mut belief.candidates));
        } else {
            for (from, wait) in unseen::closure(self, before.drain(..), seen.wait) {
                self.advance(from, &Observation { wait, ..*seen }, &mut belief.candidates);
            }
        }
        self.spare = before;
        match belief.candidates.len() {
            0 => {
                let lost = || Mismatch { state: self.model.initial, transition: None, wrong: Wrong::Input };
                return Err(Box::new(self.nearest.take().unwrap_or_else(lost)));
            }
            1 => {}
            _ => {
                belief.bound();
                self.taken.sort_unstable();
                self.taken.dedup();
            }
        }
        Ok(&self.taken)
    }

    /// The transition, if the step is right and involves neither data nor time.
    #[inline]
    fn plain_step(&self, state: StateId, seen: &Observation) -> Option<TransitionId> {
        let model = self.model;
        if !model.clocks().is_empty() || !self.is_unseen.is_empty() {
            return None;
        }
        let mut answering = model.leaving(state).iter().copied().filter(|&id| self.answers(id, seen.stimulus));
        let id = answering.next()?;
        let is_alone = !model.tester_picks || answering.next().is_none();
        (model.is_plain(id) && is_alone && seen.check_output(&model[id]).is_ok()).then_some(id)
    }

    /// Whether the stimulus is one that the transition responds to.
    #[inline]
    fn answers(&self, id: TransitionId, stimulus: Stimulus) -> bool {
        let (model, transition) = (self.model, &self.model[id]);
        match stimulus {
            Stimulus::Input(input) => transition.input == Some(input),
            Stimulus::Timeout => transition.rules.timeout.is_some(),
            Stimulus::Aimed(aim) if aim == id => true,
            Stimulus::Aimed(aim) if model[aim].rules.timeout.is_some() => transition.rules.timeout.is_some(),
            Stimulus::Aimed(aim) => {
                !model.tester_picks
                    && transition.input.is_some()
                    && (transition.input, &transition.rules.assume) == (model[aim].input, &model[aim].rules.assume)
            }
        }
    }

    fn miss(&mut self, state: StateId, transition: Option<TransitionId>, wrong: Wrong) {
        if self.nearest.as_ref().is_none_or(|nearest| nearest.wrong.kind().1 < wrong.kind().1) {
            self.nearest = Some(Mismatch { state, transition, wrong });
        }
    }

    /// Adds every candidate that the step may lead to from this one.
    fn advance(&mut self, from: Candidate, seen: &Observation, next: &mut Vec<Candidate>) {
        let (model, state) = (self.model, from.at.state);
        self.miss(state, None, Wrong::Input);
        let overdue = self.overdue(&from, seen.wait);
        if let Some((timeout, due)) = overdue
            && !self.answers(timeout, seen.stimulus)
        {
            return self.miss(state, Some(timeout), Wrong::Overdue { due, wait: seen.wait });
        }
        let mut answering = model.leaving(state).iter().copied();
        let Some(first) = answering.find(|&id| self.answers(id, seen.stimulus)) else { return };
        let (logged, named);
        let readings = match seen.args {
            Args::Chosen(args) => [Some(args), None],
            Args::Logged(fields) => {
                logged = logged_args(model, first, fields);
                named = self.has_captures.then(|| named_args(model, first, &from, &logged)).flatten();
                [Some(&logged[..]), named.as_deref()]
            }
        };
        // The last way takes the candidate itself, so that a lone one is never copied.
        let mut pending = None;
        for id in std::iter::once(first).chain(answering) {
            if !self.answers(id, seen.stimulus) {
                continue;
            }
            for args in readings.into_iter().flatten() {
                match self.admit(&from, id, args, seen) {
                    Ok(attempt) => {
                        if let Some(earlier) = pending.replace(attempt) {
                            self.conclude(from.clone(), &earlier, seen, next);
                        }
                    }
                    Err(Wrong::Script(fault)) if !fault.certain => self.lose_track(id, seen, next),
                    Err(wrong) => self.miss(state, Some(id), wrong),
                }
            }
        }
        if let Some(last) = pending {
            self.conclude(from, &last, seen, next);
        }
    }

    /// The first timeout that certainly fires before the wait is over, and when.
    pub(super) fn overdue(&self, from: &Candidate, wait: Interval) -> Option<(TransitionId, Interval)> {
        let overdue = self.model.timeouts(from.at.state).iter().filter_map(|&id| {
            let attempt = Attempt::new(self.model, &from.at, id, wait, &[]).ok()?;
            let is_past = attempt.wait.high + self.jitter + TICK < wait.low;
            (is_past && attempt.enabled(&from.at).ok()? == Truth::Yes).then_some((id, attempt.wait))
        });
        overdue.min_by(|a, b| a.1.high.total_cmp(&b.1.high))
    }

    /// The attempt, if the transition may be enabled by these arguments at this time.
    fn admit<'b>(
        &self,
        from: &Candidate,
        id: TransitionId,
        args: &'b [Value],
        seen: &Observation,
    ) -> Result<Attempt<'b>, Wrong>
    where
        'a: 'b,
    {
        let (model, wait) = (self.model, seen.wait);
        let blurred = Interval::real(wait.low - self.jitter, wait.high + self.jitter + seen.blur);
        let mut attempt = Attempt::new(model, &from.at, id, blurred, args)?;
        let rules = &attempt.transition.rules;
        for (position, (parameter, got)) in model.parameters(id).iter().zip(args).enumerate() {
            let fits = match (rules.fixed(position), seen.args) {
                (None, _) => parameter.domain.contains(got),
                (Some(_), Args::Chosen(_)) => {
                    seen.stimulus == Stimulus::Aimed(id) || may_equal(&attempt.args[position], got)
                }
                (Some(_), Args::Logged(fields)) => {
                    let logged = field(fields, &parameter.name);
                    logged.is_none_or(|got| may_equal(&from.captures.resolve(&attempt.args[position]), got))
                }
            };
            if !fits {
                return Err(Wrong::Argument { name: parameter.name.clone(), got: got.clone() });
            }
        }
        if attempt.enabled(&from.at)? == Truth::No {
            return Err(Wrong::Guard);
        }
        let due = attempt.wait;
        attempt.wait = match (&rules.timeout, seen.stimulus) {
            (None, _) => wait,
            // A tester looks when the wait is over, and cannot tell how long before that the timeout fired.
            (_, Stimulus::Aimed(_)) if blurred.high >= due.low => Interval::real(due.low, wait.high.max(due.low)),
            _ if blurred.high + TICK < due.low || blurred.low - TICK > due.high => {
                return Err(Wrong::Moment { due, wait });
            }
            _ => Interval::real(due.low, wait.high.clamp(due.low, due.high)),
        };
        Ok(attempt)
    }

    /// Takes an attempt, and keeps where it leads if the reply suits it.
    fn conclude(&mut self, mut from: Candidate, attempt: &Attempt, seen: &Observation, next: &mut Vec<Candidate>) {
        let state = from.at.state;
        match self.take(&mut from, attempt, seen) {
            Ok(()) => {
                next.push(from);
                self.taken.push(attempt.id);
            }
            Err(Wrong::Script(fault)) if !fault.certain => self.lose_track(attempt.id, seen, next),
            Err(wrong) => self.miss(state, Some(attempt.id), wrong),
        }
    }

    /// A script failed for only some values of the unknowns, so nothing is known of the data after it.
    fn lose_track(&mut self, id: TransitionId, seen: &Observation, next: &mut Vec<Candidate>) {
        let transition = &self.model[id];
        match seen.check_output(transition) {
            Ok(()) => {
                next.push(Candidate::any(self.model, transition.to));
                self.taken.push(id);
            }
            Err(wrong) => self.miss(transition.from, Some(id), wrong),
        }
    }

    pub(super) fn take(&self, from: &mut Candidate, attempt: &Attempt, seen: &Observation) -> Result<(), Wrong> {
        let rules = &attempt.transition.rules;
        seen.check_output(attempt.transition)?;
        if !rules.capture.is_empty() {
            for (name, field) in attempt.captures(&from.at) {
                match seen.field(&field) {
                    Value::Undefined | Value::Null => return Err(Wrong::Capture { field }),
                    value => from.captures.bind(name, value.clone()),
                }
            }
        }
        let unmeasured = (rules.takes.is_none() && !seen.is_complete).then_some(ANY_TIME);
        let window = attempt.fire(&mut from.at, seen.spent.or(seen.took).or(unmeasured))?;
        if from.at.late > 0.0 && !seen.wait.is_point() {
            // The clocks were advanced to the latest moment of the timeout, but the wait may have ended before that.
            for &clock in self.model.clocks() {
                let reading = from.at.values[clock].to_interval().unwrap_or(ANY_TIME);
                from.at.values[clock] = Interval::real((reading.low - from.at.late).max(0.0), reading.high).into();
            }
        }
        if seen.blur > 0.0 {
            from.at.late += seen.blur;
            for clock in self.model.clocks_set_by(attempt.id) {
                let reading = from.at.values[clock].to_interval().unwrap_or(ANY_TIME);
                from.at.values[clock] = Interval::real(reading.low, reading.high + seen.blur).into();
            }
        }
        seen.check_data(attempt, from, self.has_captures)?;
        match window.zip(seen.took) {
            Some((window, took))
                if took.low > window.high + self.tolerance || took.high < window.low - self.tolerance =>
            {
                Err(Wrong::Takes { window, took })
            }
            _ => Ok(()),
        }
    }
}

fn field<'a>(fields: &'a Value, name: &str) -> Option<&'a Value> {
    if let Value::Map(fields) = fields { fields.get(name) } else { None }
}

/// A value for each parameter: the logged one, or one that stands for its whole domain.
fn logged_args(model: &Model, id: TransitionId, fields: &Value) -> Vec<Value> {
    let value = |name, domain: &Domain| field(fields, name).cloned().unwrap_or_else(|| domain.any());
    model.parameters(id).iter().map(|parameter| value(&parameter.name, &parameter.domain)).collect()
}

/// The other reading of logged arguments, in which one that equals a captured value is that value. An argument that
/// is calculated with is a plain number, whatever it equals.
fn named_args(model: &Model, id: TransitionId, from: &Candidate, logged: &[Value]) -> Option<Vec<Value>> {
    let same_input = model.leaving(from.at.state).iter().filter(|&&other| model[other].input == model[id].input);
    let scripts = same_input.flat_map(|&other| model[other].rules.scripts());
    let is_calculated_with = |position| {
        scripts.clone().flat_map(|script| script.root.walk()).any(|node| {
            let calculates = match node.kind {
                Kind::Compare(how, _) => {
                    !matches!(how, Comparison::Equal | Comparison::Same | Comparison::NotEqual | Comparison::NotSame)
                }
                Kind::Call(builtin, _) => builtin.is_math(),
                _ => matches!(node.kind, Kind::Arithmetic(..)),
            };
            calculates && node.operands().iter().any(|it| matches!(it.kind, Kind::Argument(own) if own == position))
        })
    };
    let named = logged.iter().enumerate().map(|(position, value)| {
        from.captures.name_of(value).filter(|_| !is_calculated_with(position)).unwrap_or_else(|| value.clone())
    });
    Some(named.collect()).filter(|named: &Vec<Value>| named != logged)
}

impl From<Box<Fault>> for Wrong {
    fn from(fault: Box<Fault>) -> Self {
        Self::Script(fault)
    }
}
