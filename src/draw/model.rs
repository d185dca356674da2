//! The picture of a model: its vertices and edges, not the flat machine.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Arrow, Label, Node, Picture, Shape, joined};
use crate::model::{Model, Timeout, Transition, VertexId};
use crate::script::Kind;
use crate::time;

impl Picture {
    pub fn of_model(model: &Model) -> Self {
        let mut picture = Self { title: model.name.clone(), nodes: nodes(model), arrows: Vec::new() };
        picture.frame_graphs(model);
        // Of the copies of an edge, the one with the least from other edges.
        let mut copies: Vec<Option<&Transition>> = vec![None; model.edges.len()];
        for transition in &model.transitions {
            let copy = &mut copies[transition.edge.index()];
            if copy.is_none_or(|copy| copy.rules.also.len() > transition.rules.also.len()) {
                *copy = Some(transition);
            }
        }
        for (index, (edge, copy)) in model.edges.iter().zip(&copies).enumerate() {
            let label = match (model.captions.get(index).cloned(), copy) {
                (Some([trigger, guard, action]), _) => Label { trigger, guard, action, ..Label::default() },
                (None, copy) => copy.map(|copy| label(model, copy)).unwrap_or_default(),
            };
            let (label, to) = (Label { id: edge.id.clone(), ..label }, edge.to.index());
            let is_timeout = copy.is_some_and(|copy| copy.rules.timeout.is_some());
            match edge.from {
                Some(from) => picture.arrows.push(Arrow { from: from.index(), to, label, is_timeout }),
                None => picture.point_at(to, label),
            }
        }
        for vertex in first_states(model) {
            if picture.nodes[vertex.index()].shape != Shape::Start {
                picture.point_at(vertex.index(), Label::default());
            }
        }
        picture
    }

    /// Puts each of several GraphWalker models in a box of its own.
    fn frame_graphs(&mut self, model: &Model) {
        if model.vertices.iter().all(|vertex| vertex.model == model.vertices[0].model) {
            return;
        }
        let mut frames = FxHashMap::default();
        for (index, vertex) in model.vertices.iter().enumerate() {
            let Some(name) = &vertex.model else { continue };
            let frame = || self.add(Node { id: name.clone(), name: name.clone(), ..Node::default() });
            self.nodes[index].parent = Some(*frames.entry(name).or_insert_with(frame));
        }
    }
}

fn nodes(model: &Model) -> Vec<Node> {
    let mut is_final = vec![None; model.vertices.len()];
    for state in &model.states {
        for vertex in &state.vertices {
            *is_final[vertex.index()].get_or_insert(true) &= state.is_final;
        }
    }
    // A diagram shows its ends by arrows to `[*]`.
    let is_diagram = !model.captions.is_empty();
    let names_finals = !is_diagram && is_final.contains(&Some(false));
    let nodes = model.vertices.iter().enumerate().map(|(index, vertex)| Node {
        id: vertex.id.clone(),
        name: if vertex.name.is_empty() { vertex.id.clone() } else { vertex.name.clone() },
        note: String::new(),
        shape: match vertex.id.rsplit(' ').next().filter(|_| is_diagram) {
            Some("(start)") => Shape::Start,
            Some("(end)") => Shape::End,
            _ if vertex.is_choice => Shape::Choice,
            _ if names_finals && is_final[index] == Some(true) => Shape::Final,
            _ => Shape::State,
        },
        parent: vertex.parent.map(VertexId::index),
    });
    nodes.collect()
}

/// Where tests begin, and where an edge to a state that holds others ends up within it.
fn first_states(model: &Model) -> IndexSet<VertexId> {
    let mut firsts: IndexSet<VertexId> = model[model.initial].vertices.iter().copied().collect();
    if firsts.is_empty() {
        firsts.extend(model.leaving(model.initial).iter().filter_map(|&id| model[model[id].edge].from));
    }
    let mut entered: IndexSet<VertexId> = firsts.iter().filter_map(|&vertex| model[vertex].parent).collect();
    for transition in &model.transitions {
        let reached = &model[transition.to].vertices;
        let is_target = |vertex| transition.edges().any(|edge| model[edge].to == vertex);
        let is_below = |&vertex: &VertexId| {
            std::iter::successors(model[vertex].parent, |&outer| model[outer].parent).any(is_target)
        };
        let defaults = reached.iter().copied().filter(is_below);
        let fresh: Vec<_> = defaults.filter(|&it| model[it].parent.is_some_and(|it| !entered.contains(&it))).collect();
        entered.extend(fresh.iter().filter_map(|&vertex| model[vertex].parent));
        firsts.extend(fresh);
    }
    firsts
}

fn label(model: &Model, transition: &Transition) -> Label {
    let rules = &transition.rules;
    let trigger = match (&rules.timeout, transition.input) {
        (Some(timeout), _) => {
            let limit = timeout.limit();
            let limit = match &limit.root.kind {
                Kind::Constant(value) => time::show(value.to_number()),
                _ => limit.text.to_string(),
            };
            match timeout {
                Timeout::After(_) => format!("after {limit}"),
                Timeout::At(clock, _) => format!("at {} = {limit}", model.variables.keys()[*clock]),
            }
        }
        (None, Some(input)) => model[input].name.to_string(),
        (None, None) => String::new(),
    };
    let outputs = rules.outputs.iter().flatten().map(|(name, _)| name);
    let actions = rules.action.iter().map(|script| script.text.trim().trim_end_matches(';'));
    Label {
        id: Arc::default(),
        trigger,
        guard: joined(rules.guard.iter().map(|guard| &guard.text).chain(&rules.assume), " && "),
        output: joined([joined(&transition.output, " | "), joined(outputs, ", ")], ", "),
        action: joined(actions, "; "),
    }
}
