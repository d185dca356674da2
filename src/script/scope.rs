//! The names that a script may use.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Kind, Type, Value};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Place;

/// A model's variables and clocks by name. A position here is a [`Slot`](super::Slot).
pub type Variables = IndexMap<Arc<str>, Variable, FxBuildHasher>;

#[derive(Clone, Debug)]
pub struct Variable {
    pub initial: Value,
    pub of_type: Type,
    pub is_clock: bool,
    /// The adapter may `set` it.
    pub is_external: bool,
    pub place: Place,
}

impl Variable {
    pub fn new(initial: Value, place: &Place) -> Self {
        Self { of_type: Type::of(&initial), initial, is_clock: false, is_external: false, place: place.clone() }
    }
}

/// What one script can see. Start from [`Scope::new`], and [`Scope::parse`] a text.
pub struct Scope<'a> {
    pub variables: &'a mut Variables,
    /// The parameters of the transition's input.
    pub arguments: &'a [(Arc<str>, Type)],
    /// Whether `got` is the system's reply.
    pub reply: bool,
    /// GraphWalker's way: any name is an untyped, external variable `NAMESPACE.name`, unset until it is assigned.
    pub namespace: Option<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn new(variables: &'a mut Variables) -> Self {
        Self { variables, arguments: &[], reply: false, namespace: None }
    }

    pub(super) fn resolve(&mut self, name: &str, place: impl Fn() -> Place) -> Result<Kind> {
        match name {
            "undefined" => return Ok(Kind::Constant(Value::Undefined)),
            "Infinity" => return Ok(Kind::Constant(Value::Number(f64::INFINITY))),
            "got" if self.reply => return Ok(Kind::Reply),
            _ => {}
        }
        if let Some(index) = self.arguments.iter().position(|(known, _)| **known == *name) {
            return Ok(Kind::Argument(index));
        }
        if let Some(namespace) = self.namespace {
            let entry = self.variables.entry(format!("{namespace}.{name}").into());
            let slot = entry.index();
            entry.or_insert_with(|| Variable { is_external: true, ..Variable::new(Value::Unset, &place()) });
            return Ok(Kind::Variable(slot));
        }
        match self.variables.get_full(name) {
            Some((slot, _, variable)) => Ok(if variable.is_clock { Kind::Clock(slot) } else { Kind::Variable(slot) }),
            None => Err(self.unknown(name).at(&place())),
        }
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::new(format!("unknown variable `{name}`"));
        let known = self.arguments.iter().map(|(name, _)| name).chain(self.variables.keys()).map(|name| &**name);
        match crate::diagnostic::nearest(name, known.chain(["true", "false", "null"])) {
            _ if name == "got" => error.help("`got` is the system's reply, and only `expect` can read it"),
            Some(meant) => error.help(format!("did you mean `{meant}`?")),
            None => error.help(format!(
                "declare it under `variables`, or under `inputs` for this input; the text {name} is written \"'{name}'\""
            )),
        }
    }
}
