//! The element at which every test begins.

use super::{Element, Graph};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::some_of;
use crate::model::{EdgeId, VertexId};
use crate::source::Place;

#[derive(Clone, Copy)]
pub enum Start {
    Vertex(VertexId),
    Edge(EdgeId),
}

/// A vertex or an edge that is not blocked.
pub struct Candidate<'a> {
    pub graph: &'a Graph,
    pub element: &'a Element,
    pub start: Start,
    /// An edge without a source, which is of use only as the start.
    pub is_entry: bool,
}

impl Candidate<'_> {
    fn is_declared(&self) -> bool {
        self.graph.start.as_ref() == Some(&self.element.id)
    }

    /// Whether `wanted` is this `key` of the element, alone or after its model's name.
    fn matches(&self, wanted: &str, key: &str) -> bool {
        wanted == key || wanted.strip_prefix(&*self.graph.name).and_then(|rest| rest.strip_prefix('/')) == Some(key)
    }

    fn label(&self) -> &str {
        if self.element.name.is_empty() { &self.element.id } else { &self.element.name }
    }
}

/// The element that `--start` names, or else the first that a model declares.
pub fn choose(candidates: &[Candidate], wanted: Option<&str>, place: &Place) -> Result<Start> {
    let Some(wanted) = wanted else {
        let declared = candidates.iter().find(|candidate| candidate.is_declared());
        return declared.map(|candidate| candidate.start).ok_or_else(|| missing(candidates, place));
    };
    let ways: [&dyn Fn(&&Candidate) -> bool; 3] = [
        &|candidate| candidate.matches(wanted, &candidate.element.id),
        &|candidate| candidate.matches(wanted, &candidate.element.name),
        &|candidate| *candidate.graph.name == *wanted && candidate.is_declared(),
    ];
    for way in ways {
        match &candidates.iter().filter(way).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(only.start),
            several => {
                let ids = several.iter().map(|candidate| format!("{}/{}", candidate.graph.name, candidate.element.id));
                let error = Diagnostic::new(format!("several elements are called `{wanted}`"));
                return Err(error.help(format!("give `--start` one of their ids: {}", some_of(ids))));
            }
        }
    }
    let error = Diagnostic::new(format!("the model has no vertex or edge `{wanted}`"));
    Err(error.suggest(wanted, candidates.iter().map(Candidate::label)))
}

fn missing(candidates: &[Candidate], place: &Place) -> Diagnostic {
    if candidates.is_empty() {
        return Diagnostic::new("the model has no vertices").at(place);
    }
    let mut error = Diagnostic::new(format!("{} names no start element", place.source.name));
    if let Some((graph, id)) = candidates.iter().find_map(|it| Some((it.graph, it.graph.start.as_ref()?))) {
        error = error.help(format!("`{}` starts at `{id}`, but that element is blocked or missing", graph.name));
    }
    if candidates.iter().any(|candidate| candidate.element.shared_state.is_some()) {
        error = error.help("it has shared states, so it may be one of several files: name them all");
    }
    let entries = candidates.iter().filter(|candidate| candidate.is_entry);
    let vertices = candidates.iter().filter(|candidate| matches!(candidate.start, Start::Vertex(_)));
    let names = entries.chain(vertices).map(|candidate| format!("{}/{}", candidate.graph.name, candidate.label()));
    error.help(format!("pick one with `--start`, such as {}", some_of(names)))
}
