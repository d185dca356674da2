//! A model's variables under names and types that our format accepts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fields;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::script::{Scope, Script, Slot, Type, Value, Variable};

pub struct Declarations {
    /// By slot.
    names: Vec<String>,
    /// Those that have no first value, or that some script uses as another type than that of their first value.
    untyped: Vec<Slot>,
}

impl Declarations {
    pub fn new(model: &Model) -> Result<Self> {
        for (name, Variable { initial, place, .. }) in &model.variables {
            if *initial != Value::Unset && Value::from_json(&initial.to_json()) != *initial {
                return Err(Diagnostic::new(format!("`{name}` begins as {initial}, which JSON cannot hold")).at(place));
            }
        }
        Ok(Self { names: names(model), untyped: untyped(model) })
    }

    pub fn name(&self, slot: Slot) -> &str {
        &self.names[slot]
    }

    /// Only GraphWalker's scripts need new words.
    pub fn spell(&self, script: &Script) -> String {
        match script.strictly_boolean {
            true => script.spell(&script.root, &|slot| self.names[slot].clone()),
            false => script.text.trim().into(),
        }
    }

    pub fn write(&self, model: &Model, fields: &mut Fields) {
        let those = |is_wanted: fn(&Variable) -> bool| {
            self.names.iter().zip(model.variables.values()).filter(move |(_, variable)| is_wanted(variable))
        };
        let valued = those(|variable| !variable.is_clock && variable.initial != Value::Unset);
        fields.map("variables", valued.map(|(name, variable)| (name, variable.initial.to_json())));
        fields.list("clocks", those(|variable| variable.is_clock).map(|(name, _)| name));
        fields.list("untyped", self.untyped.iter().map(|&slot| &self.names[slot]));
        fields.list("external", those(|variable| variable.is_external).map(|(name, _)| name));
    }
}

/// GraphWalker's `Cart.items` is `items`, or `Cart_items` if another model has `items` too.
fn names(model: &Model) -> Vec<String> {
    let short = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let mut uses = FxHashMap::from_iter([("got".to_owned(), 1), ("Math".to_owned(), 1)]);
    model.variables.keys().for_each(|name| *uses.entry(short(name)).or_default() += 1);
    let mut taken: FxHashSet<String> = uses.keys().cloned().collect();
    let name = |name: &str| {
        if uses[&short(name)] == 1 {
            return short(name);
        }
        let mut long = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while long.starts_with(|c: char| c.is_ascii_digit()) || !taken.insert(long.clone()) {
            long.insert(0, '_');
        }
        long
    };
    model.variables.keys().map(|key| &**key).map(name).collect()
}

fn untyped(model: &Model) -> Vec<Slot> {
    let captures = model.transitions.iter().flat_map(|transition| &transition.rules.capture);
    let captured: FxHashSet<Slot> = captures.map(|(slot, _)| *slot).collect();
    let mut strict = model.variables.clone();
    let mut untyped = Vec::new();
    for (slot, variable) in strict.values_mut().enumerate() {
        if !captured.contains(&slot) {
            variable.of_type = Type::of(&variable.initial);
        }
        if variable.initial == Value::Unset && (variable.is_external || !captured.contains(&slot)) {
            untyped.push(slot);
        }
    }
    let mut check = |script: &Script, arguments: &[_]| {
        if (Scope { arguments, ..Scope::new(&mut strict) }).type_of(script, &script.root).is_err() {
            for slot in script.root.walk().filter_map(|node| node.slot()) {
                if std::mem::replace(&mut strict[slot].of_type, model.variables[slot].of_type)
                    != model.variables[slot].of_type
                {
                    untyped.push(slot);
                }
            }
        }
    };
    for id in model.transition_ids().filter(|&id| !model.is_plain(id)) {
        let arguments: Vec<_> = model.parameters(id).iter().map(|it| (it.name.clone(), it.domain.of_type())).collect();
        model[id].rules.scripts().for_each(|script| check(script, &arguments));
    }
    model.always.iter().for_each(|script| check(script, &[]));
    untyped
}
