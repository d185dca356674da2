//! Mealy machines in Graphviz's DOT, as automata learners such as LearnLib and AALpy write them.

mod label;
mod lexer;
mod parse;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::inputs::{self, Inputs};
use super::names::Names;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Edge, EdgeId, Parts, Rules, State, StateId, Transition, Vertex, VertexId};
use crate::source::Source;
use parse::{Graph, Shape};

/// Whether the text begins as a DOT file does.
pub fn begins(text: &str) -> bool {
    let first = lexer::token(text, 0);
    let is_key = lexer::token(text, first.bytes.end).kind == lexer::Kind::Sign(b':');
    ["digraph", "graph", "strict"].iter().any(|keyword| first.is_keyword(keyword)) && !is_key
}

pub fn read(source: &Arc<Source>, start: Option<&str>) -> Result<Parts> {
    let mut graph = parse::parse(source)?;
    graph.edges.retain(|edge| !edge.attributes.is_invisible);
    let mut parts = Parts { name: super::default_name(source), ..Parts::default() };
    // By node. A marker is no state.
    let mut states = Vec::new();
    for ((id, node), is_marker) in graph.nodes.iter().zip(markers(&graph)) {
        states.push((!is_marker).then(|| StateId::new(parts.states.len())));
        if !is_marker {
            let (name, vertices): (Arc<str>, _) = (id.as_ref().into(), vec![VertexId::new(parts.states.len())]);
            parts.states.push(State { name: name.clone(), is_final: true, vertices });
            parts.vertices.push(Vertex::new(name, source.place(node.bytes.clone())));
        }
    }
    parts.initial = initial(source, &graph, &states, &parts, start)?;
    add_transitions(source, &graph, &states, &mut parts);
    Ok(parts)
}

/// By node: whether it only marks the start, or is a caption. No edge enters such a node, and its own have no label.
fn markers(graph: &Graph) -> Vec<bool> {
    let looks_like_one = graph.nodes.iter().map(|(id, node)| {
        let (attributes, id) = (&node.attributes, id.trim_matches('_').to_lowercase());
        let is_blank = attributes.label.as_deref().is_some_and(|label| label.trim().is_empty());
        is_blank || attributes.is_invisible || attributes.shape == Shape::Faint || matches!(&*id, "" | "start" | "init")
    });
    let mut markers: Vec<bool> = looks_like_one.collect();
    for edge in &graph.edges {
        markers[edge.to] = false;
        markers[edge.from] &= edge.attributes.label.as_deref().is_none_or(|label| label.trim().is_empty());
    }
    markers.iter().zip(graph.nodes.keys()).map(|(&is_marker, id)| is_marker || id.starts_with("__start")).collect()
}

fn initial(
    source: &Arc<Source>,
    graph: &Graph,
    states: &[Option<StateId>],
    parts: &Parts,
    start: Option<&str>,
) -> Result<StateId> {
    let names = || parts.states.iter().map(|state| &*state.name);
    let error = |edge: &parse::Edge, message| Diagnostic::new(message).at(&source.place(edge.bytes.clone()));
    if let Some(edge) = graph.edges.iter().find(|edge| states[edge.to].is_none()) {
        return Err(error(edge, "this edge leads to the start marker, which is not a state"));
    }
    if let Some(start) = start {
        let found = names().position(|name| name == start).map(StateId::new);
        return found.ok_or_else(|| super::unknown_start(start, names()));
    }
    let mut arrows = graph.edges.iter().filter(|edge| states[edge.from].is_none());
    match arrows.next() {
        Some(first) => match arrows.find(|other| other.to != first.to) {
            Some(other) => Err(error(other, "this marks a second initial state").help("pick one with `--start`")),
            None => Ok(states[first.to].unwrap_or_default()),
        },
        None if parts.states.is_empty() => Err(Diagnostic::new(format!("{} has no states", source.name))),
        None => Err(Diagnostic::new(format!("{} marks no initial state", source.name))
            .help(format!("add an edge from `__start0`, or pick one with `--start`: {}", super::some_of(names())))),
    }
}

fn add_transitions(source: &Arc<Source>, graph: &Graph, states: &[Option<StateId>], parts: &mut Parts) {
    let edges = graph.edges.iter().filter_map(|edge| Some((edge, states[edge.from]?, states[edge.to]?)));
    let labels: Vec<_> = edges.clone().map(|(edge, ..)| label::text(&edge.attributes)).collect();
    let separator = label::separator(labels.iter().map(|label| &**label));
    let (mut inputs, no_rules) = (Inputs::default(), Arc::<Rules>::default());
    let (mut outputs, mut ids) = (FxHashMap::<Box<str>, Arc<str>>::default(), Names::default());
    parts.transitions.reserve(labels.len());
    parts.edges.reserve(labels.len());
    for ((edge, from, to), text) in edges.zip(&labels) {
        let (place, target) = (source.place(edge.bytes.clone()), &graph.nodes[edge.to].attributes);
        // A Moore machine has its outputs on its states, as the second field of a record.
        let record = (target.shape == Shape::Record && !text.contains('/')).then(|| label::text(target));
        let moore = record.as_ref().and_then(|record| record.trim_matches(['{', '}']).split_once('|'));
        label::visit(text, edge.attributes.is_html, separator, |input, output| {
            let (from_name, to_name) = (&parts.states[from.index()].name, &parts.states[to.index()].name);
            let id = if input.is_empty() { [from_name, "->", to_name] } else { [from_name, "/", input] }.concat();
            let input = (!input.is_empty()).then(|| inputs::named(&mut inputs, input, || place.clone()));
            let id = ids.unique(&id);
            let output = match moore.map_or(output, |(_, output)| output.trim()) {
                "" => [].into(),
                name if let Some(known) = outputs.get(name) => [known.clone()].into(),
                name => [outputs.entry(name.into()).or_insert(name.into()).clone()].into(),
            };
            let (edge, rules) = (EdgeId::new(parts.edges.len()), no_rules.clone());
            parts.transitions.push(Transition { id: id.clone(), from, to, input, edge, cost: 1.0, output, rules });
            let (from, to) = (Some(VertexId(from.0)), VertexId(to.0));
            parts.edges.push(Edge { id, from, to, requirements: [].into(), place: place.clone() });
        });
    }
    parts.inputs = inputs.into_values().collect();
}
