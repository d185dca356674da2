//! Tests for particular paths: one that is [`given`], the shortest that gets somewhere ([`reach`]), or the
//! [`fittest`] of some length.

mod beam;
mod bred;
mod complete;
mod fittest;
mod given;
mod ranks;
mod reach;
#[cfg(test)]
mod tests;

pub use fittest::{PathSearch, Request, fittest};
pub use given::{Solving, Trial, given, named_path, trials};
pub use ranks::ranks;
pub use reach::reach;

use crate::model::{Model, StateId, TransitionId};

/// What a test costs on top of its steps.
const RESET_COST: f64 = 1.0;
/// The most steps in a path.
const LONGEST_PATH: usize = 100_000;

/// The states that a user means by `name`: a state of the flat machine, or all copies of one of the author's.
fn states_named(model: &Model, name: &str) -> Vec<StateId> {
    let is_meant = |id: &StateId| {
        let mut vertices = model[*id].vertices.iter().map(|&vertex| &model[vertex]);
        *model[*id].name == *name || vertices.any(|vertex| *vertex.id == *name || *vertex.name == *name)
    };
    model.state_ids().filter(is_meant).collect()
}

/// Whether `name` is the transition's id, with or without the `@state` of a copy or the `model/` of GraphWalker.
fn is_named(model: &Model, id: TransitionId, name: &str) -> bool {
    let own = &*model[id].id;
    own == name
        || own.strip_prefix(name).is_some_and(|rest| rest.starts_with('@'))
        || model.tester_picks && own.strip_suffix(name).is_some_and(|rest| rest.ends_with('/'))
}

fn takes_input(model: &Model, id: TransitionId, name: &str) -> bool {
    model[id].input.is_some_and(|input| *model[input].name == *name)
}
