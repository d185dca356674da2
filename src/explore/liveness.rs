//! What a configuration can forget without changing what can happen next. Forgetting makes far fewer configurations,
//! and often finitely many: a counter that no guard reads, or that has passed every limit, stops counting.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;

use crate::model::{Configuration, Model, StateId, Timeout, TransitionId};
use crate::script::{Arithmetic, Env, Expr, Interval, Kind, Script, Slot, Type, Value};
use crate::tour::Buckets;

pub struct Liveness {
    /// For each state, the variables whose values may still decide a step.
    live: Vec<FixedBitSet>,
    /// Variables and clocks that only grow until they are reset, each with a value past all that it is compared with.
    ceilings: Vec<(Slot, f64)>,
    /// Variables that the tester's arguments and waits flow into.
    steered: FixedBitSet,
    /// For each transition, the positions of the arguments that it keeps in a live variable.
    stored: Vec<FixedBitSet>,
    /// For each variable, the transitions that may change it.
    writers: Buckets<TransitionId>,
}

impl Liveness {
    /// All that the `watched` scripts read stays live everywhere.
    pub fn new(model: &Model, watched: &[&Script]) -> Self {
        let mut everywhere = FixedBitSet::with_capacity(model.variables.len());
        everywhere.extend(watched.iter().flat_map(|script| script.root.reads()));
        let mut live = vec![everywhere; model.states.len()];
        let mut stored = vec![FixedBitSet::new(); model.transitions.len()];
        let mut entering = vec![Vec::new(); model.states.len()];
        model.transition_ids().for_each(|id| entering[model[id].to.index()].push(id));
        let mut pending: VecDeque<StateId> = model.state_ids().filter(|_| !model.variables.is_empty()).collect();
        let mut is_pending = vec![true; model.states.len()];
        while let Some(state) = pending.pop_front() {
            is_pending[state.index()] = false;
            for &id in &entering[state.index()] {
                let needs = Needs::before(model, id, live[state.index()].clone());
                let from = model[id].from;
                if !needs.variables.is_subset(&live[from.index()]) {
                    live[from.index()].union_with(&needs.variables);
                    if !std::mem::replace(&mut is_pending[from.index()], true) {
                        pending.push_back(from);
                    }
                }
                stored[id.index()] = needs.arguments;
            }
        }
        let written = |id: TransitionId| {
            model[id].rules.effects().flat_map(|script| script.root.writes()).map(move |slot| (slot as u32, id))
        };
        let writers = Buckets::new(
            model.variables.len(),
            model.transition_ids().flat_map(written).collect::<Vec<_>>().into_iter(),
        );
        Self { live, writers, ceilings: ceilings(model, watched), steered: steered(model), stored }
    }

    /// Makes `at` stand for all configurations that behave as it does. A step that is valid afterwards was valid before.
    pub fn forget(&self, at: &mut Configuration) {
        for slot in self.live[at.state.index()].zeroes() {
            if !matches!(at.values[slot], Value::Unset) {
                at.values[slot] = Value::Unknown;
            }
        }
        for &(slot, ceiling) in &self.ceilings {
            if at.values[slot].to_interval().is_some_and(|value| value.low >= ceiling) {
                at.values[slot] = Interval::real(ceiling, f64::INFINITY).into();
            }
        }
    }

    pub fn writers(&self, slot: Slot) -> &[TransitionId] {
        &self.writers[slot as u32]
    }

    /// Whether the choice of this argument matters to later steps.
    pub fn stores(&self, id: TransitionId, position: usize) -> bool {
        self.stored[id.index()].contains(position)
    }

    /// Whether other data or waits in earlier steps might change what this variable holds.
    pub fn is_steered(&self, slot: Slot) -> bool {
        self.steered.contains(slot)
    }
}

/// What must be known before some scripts run, worked out backwards from what must be known after them.
#[derive(Clone)]
struct Needs {
    variables: FixedBitSet,
    arguments: FixedBitSet,
}

impl Needs {
    fn before(model: &Model, id: TransitionId, after: FixedBitSet) -> Self {
        let rules = &model[id].rules;
        let mut needs = Self { variables: after, arguments: FixedBitSet::new() };
        rules
            .expectations()
            .filter(|script| is_fragile(model, &script.root))
            .for_each(|script| needs.add(&script.root));
        rules.outputs.iter().flatten().for_each(|(_, script)| needs.variables.extend(script.root.reads()));
        rules.action.iter().rev().for_each(|script| needs.undo(model, &script.root));
        rules.capture.iter().for_each(|(slot, _)| needs.variables.remove(*slot));
        needs.variables.extend(rules.conditions().flat_map(|script| script.root.reads()));
        if let Some(Timeout::At(clock, _)) = rules.timeout {
            needs.variables.insert(clock);
        }
        rules.prelude.iter().rev().for_each(|script| needs.undo(model, &script.root));
        needs
    }

    fn add(&mut self, expr: &Expr) {
        self.variables.extend(expr.reads());
        self.arguments.extend(expr.arguments());
    }

    fn undo(&mut self, model: &Model, statement: &Expr) {
        if let Kind::Sequence(all) = &statement.kind {
            return all.iter().rev().for_each(|inner| self.undo(model, inner));
        }
        let matters = statement.writes().any(|slot| self.variables.contains(slot)) || is_fragile(model, statement);
        if let (Kind::Assign { .. }, Some(slot)) = (&statement.kind, statement.target().and_then(Expr::slot)) {
            self.variables.remove(slot);
        }
        if matters {
            self.add(statement);
        }
    }
}

/// Whether it might fail for some values and not for others, so that forgetting them would hide a fault.
fn is_fragile(model: &Model, expr: &Expr) -> bool {
    let of_type = |expr: &Expr| expr.slot().map(|slot| model.variables[slot].of_type);
    let is_container = |expr: &Expr| matches!(of_type(expr), Some(Type::List | Type::Map | Type::Text));
    let may_be_unset = |expr: &Expr| expr.slot().is_some_and(|slot| model.variables[slot].initial == Value::Unset);
    expr.walk().any(|node| match &node.kind {
        Kind::Index(pair) => !is_container(&pair[0]) && !pair[0].walk().any(|inner| matches!(inner.kind, Kind::Reply)),
        Kind::Call(builtin, operands) => !builtin.is_math() && !operands.iter().any(is_container),
        Kind::Assign { operands, .. } => operands[0].operands().first().and_then(of_type) == Some(Type::List),
        Kind::If(_) | Kind::Logic(..) => node.walk().any(may_be_unset),
        _ => false,
    })
}

fn steered(model: &Model) -> FixedBitSet {
    let mut steered = FixedBitSet::with_capacity(model.variables.len());
    steered.extend(model.clocks().iter().copied());
    let effects = model.transitions.iter().flat_map(|transition| transition.rules.effects());
    let statements: Vec<&Expr> = effects.flat_map(|script| script.root.statements()).collect();
    loop {
        let count = steered.count_ones(..);
        for statement in &statements {
            if statement.arguments().next().is_some() || statement.reads().iter().any(|&slot| steered.contains(slot)) {
                steered.extend(statement.writes());
            }
        }
        if steered.count_ones(..) == count {
            return steered;
        }
    }
}

/// The values of the variables that nothing changes, and `Unknown` for the others.
pub fn constants(model: &Model) -> Vec<Value> {
    let mut values = model.start().values;
    let captured = model.transitions.iter().flat_map(|transition| &transition.rules.capture).map(|(slot, _)| *slot);
    let written = model.scripts().flat_map(|script| script.root.writes());
    written.chain(captured).chain(model.clocks().iter().copied()).for_each(|slot| values[slot] = Value::Unknown);
    values
}

fn ceilings(model: &Model, watched: &[&Script]) -> Vec<(Slot, f64)> {
    let constants = constants(model);
    let is_number = |slot: Slot| matches!(model.variables[slot].initial, Value::Number(_));
    let mut ceilings: Vec<f64> =
        (0..constants.len()).map(|slot| if is_number(slot) { 0.0 } else { f64::INFINITY }).collect();
    for id in model.transition_ids().filter(|&id| !model.is_plain(id)) {
        let rules = &model[id].rules;
        let free = model.parameters(id).iter().enumerate();
        let args: Vec<Value> = free.map(|(at, p)| rules.fixed(at).map_or(p.domain.any(), |_| Value::Unknown)).collect();
        let mut env = Env::new(&constants, &args);
        let outputs = rules.outputs.iter().flatten().map(|(_, script)| script);
        let fragile = rules.expectations().filter(|script| is_fragile(model, &script.root));
        for script in rules.conditions().chain(rules.effects()).chain(outputs).chain(fragile) {
            raise(&mut ceilings, &mut env, script, &script.root);
        }
        if let Some(Timeout::At(clock, limit)) = &rules.timeout {
            ceilings[*clock] = ceilings[*clock].max(bounds(&mut env, limit, &limit.root).high);
        }
    }
    for script in watched {
        let args = vec![Value::Unknown; script.root.arguments().max().map_or(0, |last| last + 1)];
        raise(&mut ceilings, &mut Env::new(&constants, &args), script, &script.root);
    }
    // A boundary value lies one past its limit.
    ceilings.into_iter().map(|ceiling| ceiling + 2.0).enumerate().filter(|(_, ceiling)| ceiling.is_finite()).collect()
}

fn bounds(env: &mut Env, script: &Script, expr: &Expr) -> Interval {
    let value = env.clone().value_of(script, expr).ok().filter(|value| Type::of(value) == Type::Number);
    value.and_then(|value| value.to_interval()).unwrap_or(Interval::real(f64::NEG_INFINITY, f64::INFINITY))
}

/// Raises the ceiling of each variable that `expr` compares, and removes that of any that it uses in another way.
fn raise(ceilings: &mut [f64], env: &mut Env, script: &Script, expr: &Expr) {
    let operands = expr.operands();
    let rest = match (&expr.kind, operands.first().and_then(Expr::slot)) {
        (Kind::Compare(..), Some(slot)) => {
            ceilings[slot] = ceilings[slot].max(bounds(env, script, &operands[1]).high);
            &operands[1..]
        }
        (Kind::Compare(..), None) if let Some(slot) = operands[1].slot() => {
            ceilings[slot] = ceilings[slot].max(bounds(env, script, &operands[0]).high);
            &operands[..1]
        }
        (Kind::Assign { .. }, Some(slot)) => match &operands[1].kind {
            Kind::Arithmetic(operator, pair) if pair[0].slot() == Some(slot) => {
                let step = bounds(env, script, &pair[1]);
                let grows = *operator == Arithmetic::Add && step.low >= 0.0
                    || *operator == Arithmetic::Subtract && step.high <= 0.0;
                if grows { &pair[1..] } else { &pair[..] }
            }
            _ => &operands[1..],
        },
        _ => {
            expr.slot().into_iter().for_each(|slot| ceilings[slot] = f64::INFINITY);
            operands
        }
    };
    for operand in rest {
        // The value of an assignment inside an expression is a use of its variable.
        if !matches!(expr.kind, Kind::Sequence(_) | Kind::If(_)) {
            operand.writes().for_each(|slot| ceilings[slot] = f64::INFINITY);
        }
        raise(ceilings, env, script, operand);
    }
}
