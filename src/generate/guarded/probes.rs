//! Targets inside guards: each clause deciding the outcome both ways (the full-predicate coverage that Lefticaru and
//! Ipate, 2008, name, which includes disjunct coverage), and the values at and next to each comparison's limit.

use indexmap::IndexMap;

use crate::explore::Goal;
use crate::generate::{Criterion, Options};
use crate::model::{Domain, Model, TransitionId};
use crate::script::{Arithmetic, Builtin, Comparison, Env, Expr, Kind, Logic, Script, Type, Value};

/// What counts as next to a limit among reals.
const REAL_STEP: f64 = 0.01;
/// How many slow responses may blur a clock that is still counted as next to its limit.
const BLURRING_STEPS: f64 = 8.0;

/// A situation to bring about at a guard.
#[derive(Default)]
pub struct Probe {
    /// The steps that show it: the guard's own transition, or else a rival.
    pub goals: Vec<Goal>,
    /// Where the guard is then false: its transition, with the situation.
    pub refusals: Vec<Goal>,
}

/// A clause, and what makes it decide its guard.
struct Clause<'a> {
    expr: &'a Expr,
    context: Vec<Expr>,
    /// It stands under an odd number of `!`.
    is_negated: bool,
}

/// A condition on a clause's operands, and the clause's truth under it.
struct Case {
    name: &'static str,
    conditions: Vec<Expr>,
    holds: bool,
}

/// By name.
pub fn probes(model: &Model, options: &Options) -> IndexMap<String, Probe> {
    let (mut probes, numbers) = (IndexMap::<String, Probe>::new(), Numbers::new(model, options));
    for id in model.transition_ids().filter(|_| options.covers_data()) {
        let Some(guard) = &model[id].rules.guard else { continue };
        for clause in clauses(&guard.root).into_iter().filter(|clause| !matches!(clause.expr.kind, Kind::Constant(_))) {
            let mut cases = Vec::new();
            if options.covers(Criterion::Conditions) {
                cases.push(Case { name: "true", conditions: vec![clause.expr.clone()], holds: true });
                cases.push(Case { name: "false", conditions: vec![clause.expr.negated()], holds: false });
            }
            if options.covers(Criterion::Boundaries) {
                cases.extend(numbers.boundaries(id, guard, clause.expr));
            }
            for case in cases {
                let all = clause.context.iter().cloned().chain(case.conditions);
                let when = all.reduce(Expr::and).map(|root| guard.with_root(root));
                let goal = |transition| Goal { transition, when: when.clone(), then: None };
                let probe = probes
                    .entry(format!("{}: {} {}", model[id].id, guard.quote(clause.expr.span), case.name))
                    .or_default();
                if case.holds == clause.is_negated {
                    probe.goals.extend(alternatives(model, id).map(goal));
                    probe.refusals.push(goal(id));
                } else {
                    probe.goals.push(goal(id));
                }
            }
        }
    }
    probes
}

/// The transitions that may fire on the same input, or at the same time, when this one does not.
fn alternatives(model: &Model, id: TransitionId) -> impl Iterator<Item = TransitionId> {
    let limit = move |id: TransitionId| model[id].rules.timeout.as_ref().map(|timeout| &timeout.limit().text);
    let timeouts = model.timeouts(model[id].from).iter().copied();
    model.rivals(id).chain(timeouts.filter(move |&other| other != id && limit(other) == limit(id)))
}

fn clauses(expr: &Expr) -> Vec<Clause<'_>> {
    match &expr.kind {
        Kind::Not(operand) => {
            clauses(operand).into_iter().map(|clause| Clause { is_negated: !clause.is_negated, ..clause }).collect()
        }
        Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
            let neutral = |side: &Expr| if *logic == Logic::And { side.clone() } else { side.negated() };
            let (mut first, mut second) = (clauses(&pair[0]), clauses(&pair[1]));
            // In `list.length > 0 && list[0] > 1`, the second clause means nothing unless the first holds.
            if !pair[1].walk().any(|node| matches!(node.kind, Kind::Index(_))) {
                first.iter_mut().for_each(|clause| clause.context.push(neutral(&pair[1])));
            }
            second.iter_mut().for_each(|clause| clause.context.insert(0, neutral(&pair[0])));
            first.into_iter().chain(second).collect()
        }
        _ => vec![Clause { expr, context: Vec::new(), is_negated: false }],
    }
}

/// What kind of numbers a model's comparisons are about.
struct Numbers<'a> {
    model: &'a Model,
    /// For each variable, whether it may hold a fraction.
    is_real: Vec<bool>,
    margin: f64,
    /// How far response times may spread a clock.
    blur: f64,
}

impl<'a> Numbers<'a> {
    fn new(model: &'a Model, options: &Options) -> Self {
        let is_real = model.variables.values().map(|variable| is_fraction(&variable.initial)).collect();
        let slowest = model.transition_ids().filter_map(|id| {
            let (start, args) = (model.start(), model.plainest_data(id).args);
            let [least, most] =
                model[id].rules.takes.as_ref()?.each_ref().map(|end| Env::new(&start.values, &args).value(end));
            Some(most.ok()?.to_number() - least.ok()?.to_number())
        });
        let mut numbers =
            Self { model, is_real, margin: options.margin, blur: BLURRING_STEPS * slowest.fold(0.0, f64::max) };
        while let Some(slot) = model.transition_ids().find_map(|id| {
            let statements = model[id].rules.effects().flat_map(|script| script.root.statements());
            statements
                .filter(|statement| numbers.has_fractions(id, statement))
                .flat_map(Expr::writes)
                .find(|&slot| !numbers.is_real[slot])
        }) {
            numbers.is_real[slot] = true;
        }
        numbers
    }

    fn has_fractions(&self, id: TransitionId, expr: &Expr) -> bool {
        expr.walk().any(|node| match &node.kind {
            Kind::Constant(value) => is_fraction(value),
            Kind::Variable(slot) => self.is_real[*slot],
            Kind::Argument(position) => matches!(self.model.parameters(id)[*position].domain, Domain::Real(..)),
            _ => matches!(node.kind, Kind::Arithmetic(Arithmetic::Divide, _)),
        })
    }

    /// Whether it is a quantity, for which being next to a value means something.
    fn is_quantity(&self, id: TransitionId, expr: &Expr) -> Option<bool> {
        let of_type = match &expr.kind {
            Kind::Constant(value) => Type::of(value),
            Kind::Variable(slot) | Kind::Clock(slot) => Type::of(&self.model.variables[*slot].initial),
            Kind::Argument(position) => match &self.model.parameters(id)[*position].domain {
                Domain::Choice(_) => return Some(false),
                domain => domain.of_type(),
            },
            Kind::Arithmetic(Arithmetic::Add, pair) => {
                return pair.iter().filter_map(|side| self.is_quantity(id, side)).min();
            }
            Kind::Arithmetic(..) => Type::Number,
            Kind::Call(builtin, _) if builtin.is_math() || *builtin == crate::script::Builtin::Length => Type::Number,
            _ => Type::Any,
        };
        (of_type != Type::Any).then_some(of_type == Type::Number)
    }

    fn boundaries(&self, id: TransitionId, guard: &Script, clause: &Expr) -> Vec<Case> {
        let Kind::Compare(comparison, pair) = &clause.kind else { return Vec::new() };
        if pair.iter().filter_map(|side| self.is_quantity(id, side)).min() != Some(true)
            || guard.root.writes().next().is_some()
        {
            return Vec::new();
        }
        let offset = |comparison, by: f64| {
            let shift = pair[1].replaced_by(by);
            let limit = if by == 0.0 {
                pair[1].clone()
            } else {
                pair[1].clone().with(shift, |sum| Kind::Arithmetic(Arithmetic::Add, sum))
            };
            pair[0].clone().with(limit, |pair| Kind::Compare(comparison, pair))
        };
        let case = |name, sign: f64, conditions| Case { name, conditions, holds: comparison.holds(sign, 0.0) };
        let is_timed = clause.walk().any(|node| matches!(node.kind, Kind::Clock(_)));
        let step = if !is_timed && self.has_fractions(id, clause) { REAL_STEP } else { 1.0 };
        // A test keeps its margin from a clock's limit, and so is never at it.
        let (near, far) = if is_timed { (self.margin, self.margin + self.blur + step) } else { (0.0, step) };
        let mut cases = vec![
            case(
                "just below the limit",
                -1.0,
                vec![offset(Comparison::Less, -near), offset(Comparison::AtLeast, -far)],
            ),
            case("just above the limit", 1.0, vec![offset(Comparison::Greater, near), offset(Comparison::AtMost, far)]),
        ];
        if far == step {
            cases.insert(1, case("at the limit", 0.0, vec![offset(Comparison::Equal, 0.0)]));
        }
        // No length lies below 0.
        let is_zero = |side: &Expr| matches!(side.kind, Kind::Constant(Value::Number(0.0)));
        match pair.iter().position(|side| matches!(side.kind, Kind::Call(Builtin::Length, _))) {
            Some(0) if is_zero(&pair[1]) => drop(cases.remove(0)),
            Some(1) if is_zero(&pair[0]) => drop(cases.pop()),
            _ => {}
        }
        cases
    }
}

fn is_fraction(value: &Value) -> bool {
    matches!(value, Value::Number(number) if number.fract() != 0.0)
}
