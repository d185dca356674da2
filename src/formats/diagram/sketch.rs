//! A diagram as its statements build it up: a tree of states and regions, and arrows whose labels are still text.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::source::Place;

pub type NodeId = usize;
/// The region that is the whole diagram.
pub const ROOT: NodeId = 0;
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The inside of a state, or one of its parallel parts. A state's children are regions, and theirs are the rest.
    Region,
    State,
    Initial,
    Final,
    Choice,
    Fork,
    Join,
    /// An entry or exit point.
    Point,
    History {
        is_deep: bool,
    },
}

pub struct Node {
    pub id: Arc<str>,
    /// What the picture shows in place of the id.
    pub title: Option<String>,
    pub kind: Kind,
    pub parent: NodeId,
    pub place: Place,
    is_declared: bool,
}

/// An arrow with its label or, without a target, a state's description.
pub struct Stroke {
    pub from: NodeId,
    pub to: Option<NodeId>,
    pub text: String,
    pub place: Place,
}

/// How firmly a mention puts a state into the region where it stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    None,
    /// If the state was so far only mentioned further out.
    Inward,
    Declared,
}

pub struct Sketch {
    pub nodes: Vec<Node>,
    pub strokes: Vec<Stroke>,
    named: FxHashMap<Arc<str>, NodeId>,
    /// Each region's `[*]` and `[H]`, and each state's first region.
    marks: FxHashMap<(NodeId, Kind), NodeId>,
    /// The regions whose `{` is open.
    open: Vec<NodeId>,
}

impl Sketch {
    pub fn new(place: Place) -> Self {
        let (nodes, strokes, named, marks, open) = Default::default();
        let mut sketch = Self { nodes, strokes, named, marks, open };
        sketch.add("".into(), Kind::Region, ROOT, place);
        sketch
    }

    pub fn add(&mut self, id: Arc<str>, kind: Kind, parent: NodeId, place: Place) -> NodeId {
        self.nodes.push(Node { id, title: None, kind, parent, place, is_declared: false });
        self.nodes.len() - 1
    }

    fn region(&self) -> NodeId {
        self.open.last().copied().unwrap_or(ROOT)
    }

    /// The node and those around it, from the inside.
    pub fn outward(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let chain = std::iter::successors(Some(node), |&node| (node != ROOT).then(|| self.nodes[node].parent));
        chain.take(2 * MAX_DEPTH + 3)
    }

    pub fn find(&self, id: &str) -> Option<NodeId> {
        self.named.get(id).copied()
    }

    /// The state of this name. Names hold throughout a diagram.
    pub fn mention(&mut self, id: &str, claim: Claim, place: impl FnOnce() -> Place) -> Result<NodeId> {
        let region = self.region();
        // PlantUML lets `Outer.Inner` stand for `Inner`.
        let qualified = || id.rsplit_once('.').and_then(|(outer, inner)| self.find(outer).and(self.find(inner)));
        let Some(node) = self.find(id).or_else(qualified) else {
            let node = self.add(id.into(), Kind::State, region, place());
            self.named.insert(self.nodes[node].id.clone(), node);
            self.nodes[node].is_declared = claim == Claim::Declared;
            return Ok(node);
        };
        let Node { parent, is_declared, .. } = self.nodes[node];
        if parent != region && !self.outward(region).any(|around| around == node) {
            let is_further_out = self.outward(region).any(|around| around == parent);
            let is_beside = parent != ROOT && region != ROOT && self.nodes[parent].parent == self.nodes[region].parent;
            if is_beside || claim == Claim::Declared && is_declared && !is_further_out && region != ROOT {
                return Err(Diagnostic::new(format!("`{id}` cannot be in two places")).at(&place()).help(format!(
                    "it is also at {}; give one an id: `state \"{id}\" as {id}2`",
                    self.nodes[node].place
                )));
            }
            if claim == Claim::Declared && region != ROOT || claim == Claim::Inward && is_further_out && !is_declared {
                self.nodes[node].parent = region;
            }
        }
        self.nodes[node].is_declared |= claim == Claim::Declared && self.nodes[node].parent == region;
        Ok(node)
    }

    pub fn declare(&mut self, node: NodeId, kind: Option<Kind>, title: Option<String>) {
        let node = &mut self.nodes[node];
        (node.kind, node.title) = (kind.unwrap_or(node.kind), title.or(node.title.take()));
    }

    /// The `[*]` or `[H]` of the current region, or of the first in `owner`.
    pub fn mark(&mut self, owner: Option<NodeId>, kind: Kind, place: impl Fn() -> Place) -> NodeId {
        let region = owner.map_or(self.region(), |owner| self.mark_in(owner, Kind::Region, &place));
        self.mark_in(region, kind, place)
    }

    pub fn mark_in(&mut self, parent: NodeId, kind: Kind, place: impl FnOnce() -> Place) -> NodeId {
        if let Some(&node) = self.marks.get(&(parent, kind)) {
            return node;
        }
        let what = match kind {
            Kind::Initial => "(start)",
            Kind::Final => "(end)",
            Kind::History { is_deep: false } => "(history)",
            Kind::History { is_deep: true } => "(deep history)",
            _ => "",
        };
        let node = self.add(format!("{} {what}", self.nodes[parent].id).trim().into(), kind, parent, place());
        self.marks.insert((parent, kind), node);
        node
    }

    pub fn open(&mut self, state: NodeId) -> Result<()> {
        let place = self.nodes[state].place.clone();
        if self.open.len() == MAX_DEPTH {
            return Err(too_deep(&place));
        }
        let region = self.mark_in(state, Kind::Region, || place);
        self.open.push(region);
        Ok(())
    }

    /// Begins another region of the open state, if there is one.
    pub fn divide(&mut self) -> Option<()> {
        let last = &self.nodes[self.open.pop()?];
        let state = &self.nodes[last.parent].id;
        let number = last.id[state.len()..].trim_start_matches('#').parse().unwrap_or(1usize) + 1;
        let region = self.add(format!("{state}#{number}").into(), Kind::Region, last.parent, last.place.clone());
        self.open.push(region);
        Some(())
    }

    pub fn close(&mut self) -> Option<()> {
        self.open.pop().map(drop)
    }

    pub fn open_state(&self) -> Option<&Node> {
        self.open.last().map(|&region| &self.nodes[self.nodes[region].parent])
    }

    pub fn connect(&mut self, [from, to]: [NodeId; 2], text: String, place: Place) {
        self.strokes.push(Stroke { from, to: Some(to), text, place });
    }

    pub fn describe(&mut self, from: NodeId, text: String, place: Place) {
        self.strokes.push(Stroke { from, to: None, text, place });
    }
}

pub fn too_deep(place: &Place) -> Diagnostic {
    Diagnostic::new(format!("this nests deeper than the limit of {MAX_DEPTH}")).at(place)
}
