//! What the names of captured values stand for.
//!
//! Guards and actions see only the names, as they do in planning. Replies and logged arguments are compared with the
//! values behind them.

use std::sync::Arc;

use crate::script::{Map, Value};

/// A name that is not here stands for an unknown value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Captures(Vec<(Arc<str>, Value)>);

impl Captures {
    pub(super) fn bind(&mut self, name: Arc<str>, value: Value) {
        self.0.retain(|(known, _)| *known != name);
        if value.is_certain() {
            self.0.push((name, value));
        }
    }

    /// Keeps what both agree on.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.0.retain(|entry| other.0.contains(entry));
    }

    /// The name of the value that was last captured as `value`.
    pub(super) fn name_of(&self, value: &Value) -> Option<Value> {
        self.0.iter().rfind(|(_, known)| known == value).map(|(name, _)| Value::Captured(name.clone()))
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| **known == *name).map(|(_, value)| value)
    }

    /// The value with each name in it replaced by what it stands for.
    pub fn resolve(&self, value: &Value) -> Value {
        match value {
            Value::Captured(name) => self.get(name).cloned().unwrap_or(Value::Unknown),
            Value::List(items) => Value::List(Arc::new(items.iter().map(|item| self.resolve(item)).collect())),
            Value::Map(map) => {
                let entry = |(key, value): (&Arc<str>, &Value)| {
                    let key =
                        Value::captured_key(key).map_or(Some(key.clone()), |name| self.get(name).map(Value::to_text));
                    Some((key?, self.resolve(value)))
                };
                map.iter().map(entry).collect::<Option<Map>>().map_or(Value::Unknown, |map| Value::Map(Arc::new(map)))
            }
            _ => value.clone(),
        }
    }
}
