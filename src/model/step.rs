//! The one step function. Generation, search, running, mutation and monitoring all take their steps here.
//!
//! [`Model::step`] takes a step as a test would: unambiguous, and valid whatever the response times. Those who need
//! only a part of that, or who know their data only roughly, use the parts of an [`Attempt`].

use std::borrow::Cow;
use std::sync::Arc;

use super::clocks::{after, pass, reading_at, window};
use super::{Configuration, Model, Timeout, Transition, TransitionId};
use crate::script::{Comparison, Env, Fault, Interval, Script, Slot, Truth, Value};

/// What the tester chooses for a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// Milliseconds before the input. A timeout sets its own wait.
    pub wait: f64,
    /// One for each of [`Model::parameters`]. Those that the model fixes are overridden.
    pub args: Vec<Value>,
}

/// Why a step cannot be taken.
#[derive(Clone, Debug)]
pub enum Refusal {
    WrongState,
    /// The argument at this position is missing, or outside its domain.
    Argument(usize),
    NegativeWait,
    /// The guard is false (`Truth::No`), or false for some response times (`Truth::Maybe`).
    Guard(Truth),
    /// This transition is, or may be, enabled by the same input and data.
    Rival(TransitionId),
    /// This timeout is, or may be, due before the wait is over or just then.
    Timeout(TransitionId),
    Script(Box<Fault>),
}

/// A transition with its wait and arguments worked out, about to be tested or taken.
#[derive(Clone)]
pub struct Attempt<'a> {
    model: &'a Model,
    pub id: TransitionId,
    pub transition: &'a Transition,
    /// The time that passes before the guard is tested. The tester waits for its upper end.
    pub wait: Interval,
    pub args: Cow<'a, [Value]>,
}

/// A guard that must be true or false for a step to be valid.
pub struct Demand<'a> {
    /// The attempted transition, or one that must not fire in its place.
    pub of: TransitionId,
    /// None is always true.
    pub guard: Option<&'a Script>,
    pub wanted: bool,
    pub env: Env<'a>,
    /// For a timeout: the demand lapses if the wait is shorter by more than this.
    pub overdue: Option<f64>,
}

/// A step that was taken.
pub struct Taken<'a> {
    pub attempt: Attempt<'a>,
    /// The response window, if the transition has one.
    pub takes: Option<Interval>,
}

/// The part of the right reply that depends on data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expected {
    /// Each output of `outputs`, and whether it must appear.
    pub outputs: Option<Vec<(Arc<str>, Truth)>>,
    pub returns: Vec<(Arc<str>, Value)>,
}

pub(super) type Outcome<T> = Result<T, Box<Fault>>;

impl Model {
    /// The configuration after a reset.
    pub(crate) fn start(&self) -> Configuration {
        let values = self.variables.values().map(|variable| variable.initial.clone()).collect();
        Configuration { state: self.initial, values, late: 0.0 }
    }

    /// Takes a step of a test. After a [`Refusal::Script`], the variables may be half changed.
    #[inline]
    pub(crate) fn step<'a>(
        &'a self,
        at: &mut Configuration,
        id: TransitionId,
        data: &'a Data,
    ) -> Result<Taken<'a>, Refusal> {
        self.step_with_margin(at, id, data, 0.0)
    }

    /// Takes a step only if it would still be valid `margin` milliseconds earlier or later.
    #[inline]
    pub(crate) fn step_with_margin<'a>(
        &'a self,
        at: &mut Configuration,
        id: TransitionId,
        data: &'a Data,
        margin: f64,
    ) -> Result<Taken<'a>, Refusal> {
        let transition = &self[id];
        if self.is_plain(id) && transition.from == at.state && data.wait == 0.0 {
            (at.state, at.late) = (transition.to, 0.0);
            let attempt = Attempt { model: self, id, transition, wait: Interval::ZERO, args: Cow::Borrowed(&[]) };
            return Ok(Taken { attempt, takes: None });
        }
        let attempt = self.attempt(at, id, data)?;
        attempt.admit(at, margin)?;
        let takes = attempt.fire_with_margin(at, margin)?;
        if self.reply_may_fail(id) {
            let expected = attempt.expected(at)?;
            if expected.outputs.iter().flatten().any(|(_, truth)| *truth == Truth::Maybe) {
                return Err(Refusal::Guard(Truth::Maybe));
            }
        }
        Ok(Taken { attempt, takes })
    }

    /// Begins a step with data that the tester chose, which is checked against the input's domains.
    #[inline]
    pub(crate) fn attempt<'a>(
        &'a self,
        at: &Configuration,
        id: TransitionId,
        data: &'a Data,
    ) -> Result<Attempt<'a>, Refusal> {
        if self[id].from != at.state {
            return Err(Refusal::WrongState);
        }
        if data.wait < 0.0 {
            return Err(Refusal::NegativeWait);
        }
        for (position, parameter) in self.parameters(id).iter().enumerate() {
            let fits = data.args.get(position).is_some_and(|value| parameter.domain.contains(value));
            if !fits && self[id].rules.fixed(position).is_none() {
                return Err(Refusal::Argument(position));
            }
        }
        Ok(Attempt::new(self, at, id, Interval::point(data.wait), &data.args)?)
    }

    /// The plainest data for a transition, whatever its guard says.
    pub(crate) fn plainest_data(&self, id: TransitionId) -> Data {
        Data { wait: 0.0, args: self.parameters(id).iter().map(|parameter| parameter.domain.plainest()).collect() }
    }

    /// A refusal of transition `id` in words.
    pub(crate) fn explain(&self, id: TransitionId, refusal: &Refusal) -> String {
        let guard = || self[id].rules.guard.as_ref().map_or("", |guard| &guard.text);
        match refusal {
            Refusal::WrongState => format!("it can be taken only in `{}`", self[self[id].from].name),
            Refusal::Argument(position) => {
                let parameter = &self.parameters(id)[*position];
                format!("its argument `{}` must be {}", parameter.name, parameter.domain)
            }
            Refusal::NegativeWait => "its wait is negative".into(),
            Refusal::Guard(Truth::Maybe) => "its outcome depends on how fast the system responds".into(),
            Refusal::Guard(_) => format!("its guard `{}` is false", guard()),
            Refusal::Rival(rival) => format!("`{}` accepts the same input and data", self[*rival].id),
            Refusal::Timeout(timeout) => format!("the timeout `{}` is due first", self[*timeout].id),
            Refusal::Script(fault) => fault.diagnostic.message.clone(),
        }
    }
}

impl<'a> Attempt<'a> {
    /// Works out a timeout's wait and the fixed arguments. The others may be uncertain, and are not checked.
    #[inline(always)]
    pub fn new(
        model: &'a Model,
        at: &Configuration,
        id: TransitionId,
        wait: Interval,
        args: &'a [Value],
    ) -> Outcome<Self> {
        let transition = &model[id];
        let mut attempt = Self { model, id, transition, wait, args: Cow::Borrowed(args) };
        if let Some(timeout) = &transition.rules.timeout {
            attempt.wait = timeout.due(at)?;
        }
        if !transition.rules.args.is_empty() {
            attempt.args = Cow::Owned(Self::fixed_args(model, at, id, args)?);
        }
        Ok(attempt)
    }

    #[inline(never)]
    fn fixed_args(model: &Model, at: &Configuration, id: TransitionId, given: &[Value]) -> Outcome<Vec<Value>> {
        let mut args = given.to_vec();
        args.resize(model.parameters(id).len(), Value::Undefined);
        for (position, script) in &model[id].rules.args {
            args[*position] = Env::new(&at.values, &args).value(script)?;
        }
        Ok(args)
    }

    /// What the guard of `transition` sees after `wait`, give or take `margin`.
    #[inline]
    fn env<'b>(
        &'b self,
        at: &'b Configuration,
        transition: &Transition,
        wait: Interval,
        margin: f64,
    ) -> Outcome<Env<'b>> {
        let mut env = Env::new(&at.values, &self.args);
        match &transition.rules.timeout {
            Some(Timeout::At(clock, limit)) => {
                let reached = reading_at(at, *clock, limit)?;
                pass(self.model, env.variables.to_mut(), wait);
                env.variables.to_mut()[*clock] = reached.into();
            }
            _ => env.elapsed = Interval::real(wait.low - margin, wait.high + margin),
        }
        transition.rules.prelude.iter().try_for_each(|script| env.value(script).map(drop))?;
        Ok(env)
    }

    /// What the transition's own guard sees.
    pub fn guard_env<'b>(&'b self, at: &'b Configuration) -> Outcome<Env<'b>> {
        self.env(at, self.transition, self.wait, 0.0)
    }

    /// Whether its own guard holds, whatever else is enabled.
    pub fn enabled(&self, at: &Configuration) -> Outcome<Truth> {
        self.transition.rules.guard.as_ref().map_or(Ok(Truth::Yes), |guard| self.guard_env(at)?.truth(guard))
    }

    /// Visits all that a valid step demands: its own guard, then no rival enabled, then no timeout due.
    #[inline]
    pub fn demands<E: From<Box<Fault>>>(
        &self,
        at: &Configuration,
        margin: f64,
        mut visit: impl FnMut(Demand) -> Result<(), E>,
    ) -> Result<(), E> {
        let model = self.model;
        let mut demand = |of: TransitionId, wait, overdue| {
            let (guard, env) = (model[of].rules.guard.as_ref(), self.env(at, &model[of], wait, margin)?);
            visit(Demand { of, guard, wanted: of == self.id, env, overdue })
        };
        if self.transition.rules.guard.is_some() {
            demand(self.id, self.wait, None)?;
        }
        for rival in model.rivals(self.id) {
            if self.may_suit(at, rival)? {
                demand(rival, self.wait, None)?;
            }
        }
        for &rival in model.timeouts(at.state).iter().filter(|&&rival| rival != self.id) {
            let Some(timeout) = &model[rival].rules.timeout else { continue };
            let due = timeout.due(at)?;
            // Two timeouts on one timer keep their order, however uncertain that timer is.
            let overdue = match (timeout, &self.transition.rules.timeout) {
                (Timeout::After(_), Some(Timeout::After(_))) => self.wait.high - due.high,
                (Timeout::At(a, _), Some(Timeout::At(b, _))) if a == b && due.low > 0.0 => self.wait.high - due.high,
                _ => self.wait.high - due.low,
            };
            if overdue >= 0.0 || overdue + margin > 0.0 {
                demand(rival, due, Some(overdue + margin))?;
            }
        }
        Ok(())
    }

    /// Whether these arguments may be ones that `rival` accepts, its guard aside.
    #[inline]
    fn may_suit(&self, at: &Configuration, rival: TransitionId) -> Outcome<bool> {
        let rules = &self.model[rival].rules;
        if rules.args.is_empty() && self.transition.rules.args.is_empty() {
            return Ok(true);
        }
        for (position, (parameter, value)) in self.model.parameters(rival).iter().zip(&*self.args).enumerate() {
            let suits = match rules.fixed(position) {
                Some(script) => match Env::new(&at.values, &self.args).value(script) {
                    Ok(fixed) => fixed == *value || Comparison::Same.of(&fixed, value) != Truth::No,
                    // An argument that cannot be worked out yet, such as an id not yet captured, matches nothing.
                    Err(fault) => !fault.certain,
                },
                None => parameter.domain.contains(value),
            };
            if !suits {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether every demand is met.
    #[inline]
    pub fn admit(&self, at: &Configuration, margin: f64) -> Result<(), Refusal> {
        self.demands(at, margin, |mut demand| {
            match demand.guard.map_or(Ok(Truth::Yes), |guard| demand.env.truth(guard))? {
                truth if truth == demand.wanted.into() => Ok(()),
                truth if demand.wanted => Err(Refusal::Guard(truth)),
                _ if demand.overdue.is_some() => Err(Refusal::Timeout(demand.of)),
                _ => Err(Refusal::Rival(demand.of)),
            }
        })
    }

    /// Takes the transition, asking nothing of its guard, and gives its response window. The clocks advance by `took`
    /// if that was observed, and otherwise by the whole window.
    #[inline]
    pub fn fire(&self, at: &mut Configuration, took: Option<Interval>) -> Outcome<Option<Interval>> {
        self.fire_with(at, took, |env, script| env.value(script))
    }

    /// [`Attempt::fire`], where a clock that an action reads may be off by `margin`, and so may what is stored of it.
    #[inline]
    pub fn fire_with_margin(&self, at: &mut Configuration, margin: f64) -> Outcome<Option<Interval>> {
        self.fire_with(at, None, |env, script| {
            env.elapsed = Interval::real(0.0 - margin, margin);
            let value = env.value(script);
            env.elapsed = Interval::ZERO;
            value
        })
    }

    /// [`Attempt::fire`], with each action run by `run`, which can then see its hazards.
    #[inline]
    pub fn fire_with(
        &self,
        at: &mut Configuration,
        took: Option<Interval>,
        mut run: impl FnMut(&mut Env, &Script) -> Outcome<Value>,
    ) -> Outcome<Option<Interval>> {
        let (model, rules) = (self.model, &*self.transition.rules);
        let late = if rules.timeout.is_some() { self.wait.high - self.wait.low } else { 0.0 };
        let before = (late > 0.0 && late.is_finite()).then(|| at.values.clone());
        let reached = match &rules.timeout {
            Some(Timeout::At(clock, limit)) => Some((*clock, reading_at(at, *clock, limit)?)),
            _ => None,
        };
        let mut env = Env::new(std::mem::take(&mut at.values), &self.args);
        let mut proceed = || {
            pass(model, env.variables.to_mut(), self.wait);
            if let Some((clock, reading)) = reached {
                env.variables.to_mut()[clock] = reading.into();
            }
            rules.prelude.iter().try_for_each(|script| run(&mut env, script).map(drop))?;
            let takes = match &rules.takes {
                Some([least, most]) => Some(window(&mut env, least, most)?),
                None => None,
            };
            pass(model, env.variables.to_mut(), took.or(takes).unwrap_or(Interval::ZERO));
            for (slot, _) in &rules.capture {
                env.variables.to_mut()[*slot] = self.fresh_name(*slot, &env.variables);
            }
            rules.action.iter().try_for_each(|script| run(&mut env, script).map(drop)).map(|()| takes)
        };
        let takes = proceed();
        at.values = env.variables.into_owned();
        let takes = takes?;
        if let Some(before) = before {
            self.wait_out(at, &before, late, took.or(takes).unwrap_or(Interval::ZERO));
        }
        (at.state, at.late) = (self.transition.to, late);
        Ok(takes)
    }

    /// The timeout fired up to `late` before the tester stopped waiting, and the clocks ran on meanwhile.
    #[cold]
    fn wait_out(&self, at: &mut Configuration, before: &[Value], late: f64, took: Interval) {
        for &clock in self.model.clocks() {
            at.values[clock] = match self.model.clocks_set_by(self.id).any(|set| set == clock) {
                true => after(&at.values[clock], Interval::real(0.0, late)),
                false => after(&before[clock], Interval::point(self.wait.high).later(took)),
            };
        }
    }

    /// A name for a newly captured value: its variable's, numbered if that is in use. Reusing names keeps the
    /// configurations finite.
    fn fresh_name(&self, slot: Slot, values: &[Value]) -> Value {
        let (variable, _) = self.model.variables.get_index(slot).expect("the slot is this model's");
        let numbered = (2..).map(|number| format!("{variable}#{number}").into());
        let mut names = std::iter::once(variable.clone()).chain(numbered);
        let mut used = rustc_hash::FxHashSet::default();
        values.iter().chain(&*self.args).for_each(|value| value.captured_names(&mut used));
        let unused = names.find(|name| !used.contains(&**name));
        Value::Captured(unused.expect("the names are endless"))
    }

    /// The values that this step captures, by name, each with its field of the reply.
    pub fn captures(&self, before: &Configuration) -> Vec<(Arc<str>, Arc<str>)> {
        let mut values = Cow::Borrowed(&before.values[..]);
        let named = self.transition.rules.capture.iter().filter_map(|(slot, field)| {
            let value = self.fresh_name(*slot, &values);
            values.to_mut()[*slot] = value.clone();
            if let Value::Captured(name) = value { Some((name, field.clone())) } else { None }
        });
        named.collect()
    }

    /// What the reply should hold, given the configuration after the step.
    pub fn expected(&self, after: &Configuration) -> Outcome<Expected> {
        let rules = &self.transition.rules;
        let env = || Env::new(&after.values, &self.args);
        let conditions = |outputs: &Vec<(Arc<str>, Script)>| {
            outputs.iter().map(|(name, condition)| Ok((name.clone(), env().truth(condition)?))).collect::<Outcome<_>>()
        };
        Ok(Expected {
            outputs: rules.outputs.as_ref().map(conditions).transpose()?,
            returns: rules
                .returns
                .iter()
                .map(|(name, value)| Ok((name.clone(), env().value(value)?)))
                .collect::<Outcome<_>>()?,
        })
    }
}

impl From<Box<Fault>> for Refusal {
    fn from(fault: Box<Fault>) -> Self {
        Self::Script(fault)
    }
}

impl Data {
    /// No wait and no arguments.
    pub const NONE: &Self = &Self { wait: 0.0, args: Vec::new() };
}
