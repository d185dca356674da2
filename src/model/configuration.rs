//! A state together with the values of all variables and clocks.

use std::hash::{Hash, Hasher};

use super::StateId;
use crate::script::Value;

/// Where a run of the model stands.
#[derive(Debug, PartialEq)]
pub struct Configuration {
    pub state: StateId,
    /// By slot. A clock is an interval once response times have blurred it.
    pub values: Vec<Value>,
    /// How long the state may have been occupied already, when it was entered by a timeout whose moment is uncertain.
    pub late: f64,
}

impl Configuration {
    /// About how much work it is to keep. Budgets count this, since lists can grow without end.
    pub fn weight(&self) -> usize {
        8 + self.values.iter().map(Value::weight).sum::<usize>()
    }
}

impl Clone for Configuration {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), ..*self }
    }

    /// Reuses the allocation.
    fn clone_from(&mut self, other: &Self) {
        self.values.clone_from(&other.values);
        (self.state, self.late) = (other.state, other.late);
    }
}

impl Eq for Configuration {}

impl Hash for Configuration {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.state, &self.values).hash(hasher);
    }
}
