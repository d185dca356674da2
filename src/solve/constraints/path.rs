//! The condition of a path: its steps, taken with unknowns for data.
//!
//! A test must hold whatever the response times. The steps are taken at two paces, the fastest and the slowest, with
//! the same unknowns. Both are necessary, and for guards that bound a clock they are enough.

use rustc_hash::FxHashSet;

use super::linear::Linear;
use super::number::Number;
use super::system::{Formula, Sign};
use super::term::{Reader, Term, Theory, numeric};
use crate::model::{Data, Domain, Rules, Timeout};
use crate::script::{Comparison, Interval, Script, Type, Value};
use crate::solve::Task;
use crate::solve::repair::{Repair, Window};
use crate::solve::sites::Site;

pub struct Condition<'a> {
    task: Task<'a>,
    pub theory: Theory,
    /// The facts from here on come from the last step.
    pub last_step: usize,
    choices: Vec<(Site<'a>, Term)>,
    /// The sum of the waits so far. Waits are differences of such moments, which keeps the facts short.
    moment: Linear,
}

/// The run of a system that always responds at one end of its windows.
#[derive(Clone)]
struct Pace {
    is_slow: bool,
    variables: Vec<Term>,
    /// How long the state has been occupied already.
    late: Term,
}

impl<'a> Condition<'a> {
    pub fn new(repair: &Repair<'a>, window: &Window<'a>) -> Self {
        let (task, start) = (repair.task, &repair.trail[window.steps.start]);
        let mut own = Self { task, theory: Theory::default(), last_step: 0, choices: Vec::new(), moment: Linear::ZERO };
        let pace = |is_slow| {
            let end = |time: Interval| Term::Known(Value::Number(if is_slow { time.high } else { time.low }));
            let variables =
                start.values.iter().zip(task.model.variables.values()).map(|(value, variable)| match value {
                    Value::Between(time) if variable.is_clock => end(*time),
                    _ => value.clone().into(),
                });
            let late = Number::of(if is_slow { start.late } else { 0.0 })
                .map(|late| Number { is_exact: start.late == 0.0, ..late });
            Pace { is_slow, variables: variables.collect(), late: numeric(late) }
        };
        let mut paces: Vec<Pace> =
            [false, true].into_iter().take(1 + usize::from(!task.model.clocks().is_empty())).map(pace).collect();
        let mut sites = window.sites.iter().peekable();
        for position in window.steps.clone() {
            own.last_step = own.theory.system.facts.len();
            let data = &repair.data[position];
            let (mut wait, mut args) =
                (Term::Known(data.wait.into()), Vec::from_iter(data.args.iter().cloned().map(Term::from)));
            while let Some(site) = sites.next_if(|site| site.position == position) {
                let term = own.unknown(site, site.get(&repair.data)).unwrap_or(Term::Opaque);
                own.choices.push((*site, term.clone()));
                *site.argument.map_or(&mut wait, |index| &mut args[index]) = term;
            }
            own.step(&mut paces, position, &wait, &args, repair.margins[position]);
        }
        own
    }

    fn unknown(&mut self, site: &Site, present: Value) -> Option<Term> {
        let theory = &mut self.theory;
        if site.argument.is_none() {
            let moment = theory.system.declare(Interval::real(0.0, f64::INFINITY), false, 0.0);
            theory.system.unknowns.last_mut()?.is_time = true;
            let wait = moment.minus(&std::mem::replace(&mut self.moment, moment.clone()))?;
            theory.system.require(Formula::atom(Some(wait.clone()), Sign::NotNegative, true));
            return Some(numeric(Some(wait.into())));
        }
        let (of_type, preferred) = theory.scalar(&present.into()).filter(|own| own.0 == site.domain.of_type())?;
        let (bounds, is_whole) = match site.domain {
            Domain::Bool => (Interval::real(0.0, 1.0), true),
            _ if of_type == Type::Text => (Interval::real(0.0, f64::INFINITY), true),
            domain => domain.any().to_interval().map_or((Interval::real(0.0, 1.0), true), |all| (all, all.is_whole())),
        };
        let is_whole = is_whole && !matches!(site.domain, Domain::Real(..));
        let unknown = theory.system.declare(bounds, is_whole, preferred.term.to_number());
        theory.system.confine(&unknown, bounds);
        let term = Term::Scalar(of_type, unknown.into());
        if let Domain::Choice(choices) = site.domain {
            let cases = choices.iter().map(|choice| theory.compare(Comparison::Same, &term, &choice.clone().into()));
            let is_member = cases.fold(Formula::constant(false), Formula::or);
            theory.system.require(is_member);
        }
        Some(term)
    }

    /// Mirrors `Attempt::demands` and `Attempt::fire`.
    fn step(&mut self, paces: &mut [Pace], position: usize, wait: &Term, given: &[Term], margin: f64) {
        let (task, id) = (self.task, self.task.path[position]);
        let (model, rules, is_last) = (task.model, &*task.model[id].rules, position + 1 == task.path.len());
        let waits: Vec<Term> = paces
            .iter()
            .map(|pace| rules.timeout.as_ref().map_or(wait.clone(), |timeout| self.due(pace, timeout)))
            .collect();
        // The tester waits for the latest moment of a timeout, which is taken to be the fastest system's.
        let longest = match self.theory.number(&waits[0]) {
            Some(number) if waits.iter().any(|wait| *wait != waits[0]) => {
                numeric(Some(Number { is_exact: false, ..number }))
            }
            _ => waits[0].clone(),
        };
        for (pace, wait) in paces.iter_mut().zip(&waits) {
            let mut args = given.to_vec();
            for (index, script) in &rules.args {
                args[*index] = self.value(pace, &args, script);
            }
            // Near the start of a clock this asks for a little more than the step function does.
            let shift =
                Number::of(if pace.is_slow { margin } else { -margin }).map(|own| Number { is_exact: false, ..own });
            let shift = if margin == 0.0 { Term::Known(0.0.into()) } else { numeric(shift) };
            let shifted = self.sum(wait, 1, &shift);
            let guard = |own: &mut Self, rules: &Rules, wait: &Term, wanted| {
                let holds =
                    rules.guard.as_ref().map(|guard| own.reader(pace, rules, wait, &args).truth(guard, &guard.root));
                holds.unwrap_or(Formula::constant(true)).being(wanted)
            };
            let mut demands = vec![guard(self, rules, if rules.timeout.is_some() { wait } else { &shifted }, true)];
            for rival in model.rivals(id).map(|rival| &model[rival].rules) {
                if rival.args.is_empty() && rules.args.is_empty() {
                    demands.push(guard(self, rival, &shifted, false));
                }
            }
            for rival in
                model.timeouts(model[id].from).iter().filter(|&&rival| rival != id).map(|&rival| &model[rival].rules)
            {
                let Some(timeout) = &rival.timeout else { continue };
                let due = self.due(pace, timeout);
                let is_early = self.theory.compare(Comparison::Less, &shifted, &due);
                demands.push(is_early.or(guard(self, rival, &due, false)));
            }
            for clause in task.clauses.iter().filter(|_| is_last) {
                demands
                    .push(self.reader(pace, rules, wait, &args).truth(clause.script, clause.expr).being(clause.wanted));
            }
            self.theory.system.require(Formula::All(demands));

            pace.variables = self.reader(pace, rules, wait, &args).variables;
            if let Some(window) = &rules.takes {
                let took = self.value(pace, &args, &window[usize::from(pace.is_slow)]);
                self.pass(&mut pace.variables, &took);
            }
            rules.capture.iter().for_each(|(slot, _)| pace.variables[*slot] = Term::Opaque);
            let mut reader =
                Reader { theory: &mut self.theory, variables: std::mem::take(&mut pace.variables), args: &args };
            rules.action.iter().for_each(|script| drop(reader.term(script, &script.root)));
            pace.variables = reader.variables;
            pace.late = if longest == *wait && longest != Term::Opaque {
                Term::Known(0.0.into())
            } else {
                self.sum(&longest, -1, wait)
            };
            self.pass(&mut pace.variables, &pace.late);
            if let Some(after) = task.after.filter(|_| is_last) {
                let holds = Reader { theory: &mut self.theory, variables: pace.variables.clone(), args: &[] }
                    .truth(after, &after.root);
                self.theory.system.require(holds);
            }
        }
    }

    /// What a guard sees after `wait`.
    fn reader<'r>(&'r mut self, pace: &Pace, rules: &Rules, wait: &Term, args: &'r [Term]) -> Reader<'r> {
        let mut variables = pace.variables.clone();
        self.pass(&mut variables, wait);
        let mut reader = Reader { theory: &mut self.theory, variables, args };
        rules.prelude.iter().for_each(|script| drop(reader.term(script, &script.root)));
        reader
    }

    fn value(&mut self, pace: &Pace, args: &[Term], script: &Script) -> Term {
        Reader { theory: &mut self.theory, variables: pace.variables.clone(), args }.term(script, &script.root)
    }

    fn due(&mut self, pace: &Pace, timeout: &Timeout) -> Term {
        let limit = self.value(pace, &[], timeout.limit());
        let gone = if let Timeout::At(clock, _) = timeout { &pace.variables[*clock] } else { &pace.late };
        let left = self.sum(&limit, -1, gone);
        let left = self.theory.number(&left);
        numeric(left.map(|left| self.theory.system.extreme(Comparison::AtLeast, &left, &Number::ZERO)))
    }

    fn sum(&mut self, a: &Term, sign: i128, b: &Term) -> Term {
        numeric(self.theory.number(a).zip(self.theory.number(b)).and_then(|(a, b)| a.later(sign, &b)))
    }

    fn pass(&mut self, variables: &mut [Term], time: &Term) {
        for &clock in self.task.model.clocks() {
            variables[clock] = self.sum(&variables[clock], 1, time);
        }
    }

    /// Writes a solution into the data, at the sites that `facts` speak of.
    pub fn read(&self, values: &[Linear], facts: &[&Formula], data: &mut [Data]) {
        let mentioned: FxHashSet<usize> = facts.iter().flat_map(|fact| fact.unknowns()).collect();
        for (site, term) in &self.choices {
            let Term::Scalar(of_type, Number { term, .. }) = term else { continue };
            let Some(value) = term.at(values).filter(|_| term.terms.iter().all(|term| mentioned.contains(&term.0)))
            else {
                continue;
            };
            let value = match of_type {
                Type::Bool => Value::Bool(value != Linear::ZERO),
                Type::Text => match self.theory.texts.get_index(value.floor() as usize) {
                    Some(text) => Value::Text(text.clone()),
                    None => format!("a{}", value.floor()).as_str().into(),
                },
                _ => Value::Number(value.to_number()),
            };
            if site.domain.contains(&value) {
                site.set(data, value);
            }
        }
    }
}
