//! Why a guard is never true, in a tester's words.

use super::frame::Frame;
use crate::model::{Configuration, Model};
use crate::script::{Interval, Script, Slot, Value};

/// `condition` holds in none of these configurations, which share a state.
pub fn never_true(model: &Model, condition: &Script, args: &[Value], all: &[&Configuration]) -> String {
    let refutes = |part: &Script| {
        all.iter().all(|at| {
            let mut frame = Frame::new(at.values.clone(), args.to_vec());
            model.clocks().iter().for_each(|&clock| frame.values[clock] = Value::Unknown);
            !frame.assume(part)
        })
    };
    let mut parts = condition.root.conjuncts().into_iter().map(|part| condition.with_root(part.clone()));
    let blamed = parts.find(refutes).unwrap_or_else(|| condition.clone());
    let mut slots = blamed.root.reads();
    slots.sort_unstable();
    slots.dedup();
    let facts: Vec<String> = slots.into_iter().filter_map(|slot| fact(model, slot, all)).take(3).collect();
    let claim = format!("`{}` is never true in `{}`", blamed.quote(blamed.root.span), model[all[0].state].name);
    if facts.is_empty() { claim } else { format!("{claim}, where {}", facts.join(" and ")) }
}

/// What is known of a variable in all of these configurations.
fn fact(model: &Model, slot: Slot, all: &[&Configuration]) -> Option<String> {
    let (name, variable) = model.variables.get_index(slot)?;
    let name = name.rsplit('.').next()?;
    match all.iter().map(|at| at.values[slot].clone()).reduce(|a, b| a.join(&b))? {
        _ if variable.is_clock => None,
        Value::Between(range) => Some(format!("{name} is {}", describe(range)?)),
        value => value.is_certain().then(|| format!("{name} is always {value}")),
    }
}

fn describe(range: Interval) -> Option<String> {
    let (low, high) = (Value::Number(range.low), Value::Number(range.high));
    let bounds = match (range.low.is_finite(), range.high.is_finite()) {
        (true, true) => Some(format!("between {low} and {high}")),
        (true, false) => Some(format!("never below {low}")),
        (false, true) => Some(format!("never above {high}")),
        (false, false) => None,
    };
    let stride = match range.congruence() {
        Some((2, residue)) => Some(if residue == 0 { "always even" } else { "always odd" }.to_owned()),
        Some((modulus @ 3.., 0)) => Some(format!("always a multiple of {modulus}")),
        Some((modulus @ 3.., residue)) => Some(format!("always {residue} more than a multiple of {modulus}")),
        _ => None,
    };
    stride.into_iter().chain(bounds).reduce(|a, b| format!("{a} and {b}"))
}
