//! GraphWalker's models. [`json`] and [`yed`] read files into [`Graph`]s, and [`flatten`] joins those into one machine.

mod flatten;
pub mod json;
mod label;
mod start;
#[cfg(test)]
mod tests;
pub mod yed;

use std::sync::Arc;

pub use flatten::flatten;

use crate::source::Place;

/// What GraphWalker calls a model: one graph, with its own variables.
pub struct Graph {
    name: Arc<str>,
    /// The id of the vertex or edge where walks begin.
    start: Option<String>,
    /// Run once, before the first step.
    actions: Vec<Code>,
    vertices: Vec<Element>,
    edges: Vec<Arrow>,
    place: Place,
}

/// A script as written.
struct Code {
    text: String,
    place: Place,
}

/// A vertex or an edge.
struct Element {
    id: String,
    /// May be empty.
    name: String,
    /// Only a vertex has one.
    shared_state: Option<String>,
    /// Only an edge has one.
    guard: Option<Code>,
    actions: Vec<Code>,
    requirements: Vec<Arc<str>>,
    is_blocked: bool,
    place: Place,
}

struct Arrow {
    element: Element,
    /// The id of a vertex. With none, or an unknown one, this is an entry edge.
    source: Option<String>,
    target: String,
}

impl Element {
    fn new(id: String, place: Place) -> Self {
        let (name, actions, requirements) = Default::default();
        Self { id, name, shared_state: None, guard: None, actions, requirements, is_blocked: false, place }
    }
}
