//! A model's inputs by name, as a reader meets them.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::model::{Input, InputId};
use crate::source::Place;

pub type Inputs = IndexMap<Arc<str>, Input, FxBuildHasher>;

/// The input of this name, which is added, without data, if it is new.
pub fn named(inputs: &mut Inputs, name: &str, place: impl FnOnce() -> Place) -> InputId {
    InputId::new(inputs.get_index_of(name).unwrap_or_else(|| {
        let input = Input { name: name.into(), parameters: Vec::new(), place: place() };
        inputs.insert_full(input.name.clone(), input).0
    }))
}
