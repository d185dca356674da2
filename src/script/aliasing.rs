//! In JavaScript, `a = b` makes both names stand for one list, whereas values here are copied. The two differ only if
//! that list is then changed in place, so a model in which that can happen is refused.

use rustc_hash::FxHashMap;

use super::{Builtin, Expr, Kind, Script, Slot};
use crate::diagnostic::{Diagnostic, Result};

/// For each variable, the greatest depth at which some script changes a list or map in it.
type Changes = FxHashMap<Slot, usize>;

pub fn refuse_aliases<'a>(scripts: impl Iterator<Item = &'a Script> + Clone) -> Result<()> {
    let mut changes = Changes::default();
    for (slot, depth) in scripts.clone().flat_map(|script| script.root.walk()).filter_map(changed) {
        changes.entry(slot).and_modify(|deepest| *deepest = depth.max(*deepest)).or_insert(depth);
    }
    for script in scripts.filter(|_| !changes.is_empty()) {
        let statements = script.root.statements();
        for (index, statement) in statements.iter().enumerate() {
            let mut shared = statement.walk().filter_map(|node| shared_by(node, &changes));
            if let Some(source) = shared.find(|source| !is_replaced(source, &statements[index + 1..])) {
                let name = script.quote(source.span);
                return Err(Diagnostic::new(format!(
                    "`{name}` would be shared by two variables, and changed through one"
                ))
                .at(&script.locate(source.span))
                .help(format!("store a copy: `[...{name}]` for a list, `{{...{name}}}` for a map")));
            }
        }
    }
    Ok(())
}

/// The list or map that this node changes in place.
fn changed(node: &Expr) -> Option<(Slot, usize)> {
    let (slot, depth) = node.target()?.root()?;
    Some((slot, depth.checked_sub(usize::from(matches!(node.kind, Kind::Assign { .. })))?))
}

/// What this node stores in a second place, if it is changed through either.
fn shared_by<'a>(node: &'a Expr, changes: &Changes) -> Option<&'a Expr> {
    let (slot, depth) = node.target()?.root()?;
    let depth = match node.kind {
        Kind::Assign { .. } => depth,
        Kind::Call(Builtin::Push, _) => depth + 1,
        _ => return None,
    };
    node.operands()[1..].iter().find_map(|value| shared_in(value, (slot, depth), changes))
}

fn shared_in<'a>(value: &'a Expr, target: (Slot, usize), changes: &Changes) -> Option<&'a Expr> {
    let is_changed = |(slot, depth): (Slot, usize)| changes.get(&slot).is_some_and(|&deepest| deepest >= depth);
    let any_of =
        |values: &'a [Expr], deeper| values.iter().find_map(|v| shared_in(v, (target.0, target.1 + deeper), changes));
    match &value.kind {
        Kind::If(parts) => any_of(&parts[1..], 0),
        Kind::Logic(..) => any_of(value.operands(), 0),
        Kind::Assign { operands, .. } => any_of(&operands[..1], 0),
        Kind::List(items) | Kind::Map(items) => any_of(items, 1),
        Kind::Call(Builtin::Copy, operands) => {
            let (slot, depth) = operands[0].root()?;
            (is_changed((slot, depth + 1)) || is_changed((target.0, target.1 + 1))).then_some(value)
        }
        // `a[k] = a[k] || []` stores a value where it already is.
        _ => {
            value.root().filter(|&source| source != target && (is_changed(source) || is_changed(target))).map(|_| value)
        }
    }
}

/// Whether the variable gets a new value before anything changes in place, as in `order = cart; cart = []`.
fn is_replaced(source: &Expr, later: &[&Expr]) -> bool {
    let mut unchanged = later.iter().take_while(|statement| statement.walk().all(|node| changed(node).is_none()));
    unchanged.any(|statement| match &statement.kind {
        Kind::Assign { operands, .. } => source.slot().is_some() && operands[0].slot() == source.slot(),
        _ => false,
    })
}
