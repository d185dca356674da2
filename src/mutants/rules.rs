//! The slips that a programmer could make in a guard, an action or a time.

use std::sync::Arc;

use super::Fault;
use crate::model::{Model, Rules, Timeout, Transition};
use crate::script::{Arithmetic, Comparison, Expr, Kind, Logic, Script, Type, Value};

pub struct Edit {
    pub fault: Fault,
    pub rules: Arc<Rules>,
    pub change: String,
    pub shifts_trigger: bool,
}

/// Every faulty version of a transition's scripts.
pub fn edits(model: &Model, transition: &Transition) -> Vec<Edit> {
    let (rules, mut edits) = (&*transition.rules, Vec::new());
    let mut add = |fault, shifts_trigger, change: String, edit: &dyn Fn(&mut Rules)| {
        let mut rules = rules.clone();
        edit(&mut rules);
        edits.push(Edit { fault, rules: Arc::new(rules), change, shifts_trigger });
    };
    for (position, (name, condition)) in rules.outputs.iter().flatten().enumerate() {
        add(Fault::Output, false, format!("gives `{name}` exactly when it should not"), &|rules| {
            rules.outputs.iter_mut().for_each(|all| all[position].1 = condition.with_root(condition.root.negated()));
        });
    }
    if let Some(guard) = &rules.guard {
        let name =
            |slot| model.variables.get_index(slot).and_then(|(name, _)| name.rsplit('.').next()).unwrap_or("").into();
        for (fault, root) in conditions(&guard.root) {
            let change = format!("tests `{}`, not `{}`", guard.spell(&root, &name), guard.text.trim());
            add(fault, true, change, &|rules| rules.guard = Some(guard.with_root(root.clone())));
        }
        let always = guard.with_root(guard.root.replaced_by(Value::Bool(true)));
        add(Fault::Guard, true, format!("does not test `{}`", guard.text.trim()), &|rules| {
            rules.guard = Some(always.clone())
        });
    }
    for (number, script) in rules.action.iter().enumerate() {
        let statements = script.root.statements();
        for (position, statement) in statements.iter().enumerate().filter(|(_, it)| it.writes().next().is_some()) {
            let text = script.quote(statement.span).trim().trim_end_matches(';');
            let left_out = (format!("leaves out `{text}`"), statement.replaced_by(Value::Undefined));
            let wrong = misassigned(model, statement).map(|(how, wrong)| (format!("stores {how} in `{text}`"), wrong));
            for (change, replacement) in std::iter::once(left_out).chain(wrong) {
                let mut all: Vec<Expr> = statements.iter().copied().cloned().collect();
                all[position] = replacement;
                let action = script.with_root(Expr { kind: Kind::Sequence(all), span: script.root.span });
                add(Fault::Action, false, change, &|rules| rules.action[number] = action.clone());
            }
        }
    }
    if let Some([least, most]) = &rules.takes {
        let slow =
            most.with_root(calculated(calculated(most.root.clone(), Arithmetic::Multiply, 2.0), Arithmetic::Add, 1.0));
        add(Fault::Time, false, format!("takes over twice its `{}`", most.text.trim()), &|rules| {
            rules.takes = Some([slow.clone(), slow.clone()]);
        });
        if !matches!(least.root.kind, Kind::Constant(Value::Number(0.0))) {
            let quick = scaled(least, 0.5);
            add(Fault::Time, false, format!("takes half its `{}`", least.text.trim()), &|rules| {
                rules.takes = Some([quick.clone(), quick.clone()]);
            });
        }
    }
    for (factor, word) in [(2.0, "twice"), (0.5, "half")] {
        let Some(timeout) = &rules.timeout else { break };
        let moved = match timeout {
            Timeout::After(limit) => Timeout::After(scaled(limit, factor)),
            Timeout::At(clock, limit) => Timeout::At(*clock, scaled(limit, factor)),
        };
        add(Fault::Time, true, format!("waits {word} its `{}`", timeout.limit().text.trim()), &|rules| {
            rules.timeout = Some(moved.clone());
        });
    }
    edits
}

fn calculated(expr: Expr, operator: Arithmetic, number: f64) -> Expr {
    let number = expr.replaced_by(number);
    expr.with(number, |pair| Kind::Arithmetic(operator, pair))
}

fn scaled(script: &Script, factor: f64) -> Script {
    script.with_root(calculated(script.root.clone(), Arithmetic::Multiply, factor))
}

/// The condition with one slip, in every way.
fn conditions(expr: &Expr) -> Vec<(Fault, Expr)> {
    let own = |kind| Expr { kind, span: expr.span };
    let with = |pair: &[Expr; 2], side: usize, operand| {
        let mut pair = Box::new(pair.clone());
        pair[side] = operand;
        pair
    };
    match &expr.kind {
        Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
            let other = if *logic == Logic::And { Logic::Or } else { Logic::And };
            let inner = (0..2).flat_map(|side| conditions(&pair[side]).into_iter().map(move |slip| (side, slip)));
            let inner = inner.map(|(side, (fault, slip))| (fault, own(Kind::Logic(*logic, with(pair, side, slip)))));
            inner.chain([(Fault::Guard, own(Kind::Logic(other, pair.clone())))]).collect()
        }
        Kind::Not(operand) if matches!(operand.kind, Kind::Logic(..) | Kind::Compare(..)) => {
            conditions(operand).into_iter().map(|(fault, slip)| (fault, slip.negated())).collect()
        }
        Kind::Not(operand) => vec![(Fault::Guard, (**operand).clone())],
        // No test on a real clock could notice a limit that is off by a millisecond.
        Kind::Compare(comparison, pair) if expr.walk().any(|node| matches!(node.kind, Kind::Clock(_))) => {
            let side = usize::from(pair[0].walk().any(|node| matches!(node.kind, Kind::Clock(_))));
            let limit = |factor| match pair[side].kind {
                Kind::Constant(Value::Number(limit)) => pair[side].replaced_by(limit * factor),
                _ => calculated(pair[side].clone(), Arithmetic::Multiply, factor),
            };
            [2.0, 0.5]
                .map(|factor| (Fault::Time, own(Kind::Compare(*comparison, with(pair, side, limit(factor))))))
                .into()
        }
        Kind::Compare(comparison, pair) => {
            let mut slips = vec![own(Kind::Compare(neighbour(*comparison), pair.clone()))];
            for (side, operand) in pair.iter().enumerate() {
                if let Kind::Constant(Value::Number(limit)) = operand.kind {
                    let limits = [limit - 1.0, limit + 1.0].map(|limit| operand.replaced_by(limit));
                    slips.extend(limits.map(|limit| own(Kind::Compare(*comparison, with(pair, side, limit)))));
                }
            }
            slips.into_iter().map(|slip| (Fault::Guard, slip)).collect()
        }
        Kind::Constant(_) => Vec::new(),
        _ => vec![(Fault::Guard, expr.negated())],
    }
}

fn neighbour(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::AtMost,
        Comparison::AtMost => Comparison::Less,
        Comparison::Greater => Comparison::AtLeast,
        Comparison::AtLeast => Comparison::Greater,
        equality => equality.negated(),
    }
}

/// The assignment with a wrong number or truth, and how it is wrong.
fn misassigned(model: &Model, statement: &Expr) -> Option<(&'static str, Expr)> {
    let Kind::Assign { postfix, operands } = &statement.kind else { return None };
    let [target, value] = (**operands).clone();
    let of_type = match (&target.kind, &value.kind) {
        (Kind::Clock(_), _) => return None,
        (_, Kind::Constant(constant)) => Type::of(constant),
        (_, Kind::Arithmetic(operator, _)) if *operator != Arithmetic::Add => Type::Number,
        _ => model.variables[target.slot()?].of_type,
    };
    let (how, value) = match of_type {
        Type::Number => ("one too many", calculated(value, Arithmetic::Add, 1.0)),
        Type::Bool => ("the opposite", value.negated()),
        _ => return None,
    };
    Some((
        how,
        Expr { kind: Kind::Assign { postfix: *postfix, operands: Box::new([target, value]) }, span: statement.span },
    ))
}
