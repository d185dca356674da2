//! Best-first search over real steps. The caller ranks configurations and looks at each as it comes up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::distance::Distance;
use super::{Explorer, Move, Route};
use crate::model::{Configuration, Data, TransitionId};

pub type NodeId = usize;

/// Slack for the rounding in a [`Route`].
const ROUNDING: f64 = 1.0 + 1e-6;

/// The cheapest known way to a configuration.
struct Node {
    parent: NodeId,
    step: Move,
    cost: f64,
    wait: f64,
    depth: usize,
    is_expanded: bool,
}

/// Lower comes first: how far from a goal, then cost so far and to come, then waiting, then cost to come.
type Rank = [u64; 4];

pub struct Search<'a> {
    explorer: &'a Explorer<'a>,
    /// Leads to where the search is going. Without one, it spreads evenly.
    pub route: Option<Route>,
    /// How far a configuration is from a goal in its data. With this, the search is greedy and its traces not cheapest.
    pub(super) distance: Option<Distance<'a>>,
    /// The most that a trace, with the route from its end, may cost.
    pub most_cost: f64,
    pub most_steps: usize,
    /// Whether every step costs 1, so that traces are shortest and not cheapest.
    pub counts_steps: bool,
    /// Whether the steps tried so far stand for all that a tester could take.
    pub is_exhaustive: bool,
    nodes: IndexMap<Configuration, Node, FxBuildHasher>,
    pending: BinaryHeap<Reverse<(Rank, NodeId)>>,
    current: Option<NodeId>,
    weight: usize,
}

impl<'a> Search<'a> {
    /// A search whose first node, 0, is `from`.
    pub fn new(explorer: &'a Explorer<'a>, from: &Configuration) -> Self {
        let mut from = from.clone();
        explorer.liveness.forget(&mut from);
        let root = Node { parent: 0, step: Default::default(), cost: 0.0, wait: 0.0, depth: 0, is_expanded: false };
        Self {
            explorer,
            route: None,
            distance: None,
            most_cost: f64::INFINITY,
            most_steps: usize::MAX,
            counts_steps: false,
            is_exhaustive: true,
            nodes: IndexMap::from_iter([(from, root)]),
            pending: BinaryHeap::from([Reverse(([0; 4], 0))]),
            current: None,
            weight: 0,
        }
    }

    /// How many configurations have been seen. One with long lists counts as several.
    pub fn size(&self) -> usize {
        self.weight / (self.explorer.model.variables.len() + 8)
    }

    pub fn node_ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len()
    }

    /// The configuration of a node, without what it could forget.
    pub fn at(&self, node: NodeId) -> &Configuration {
        self.nodes.get_index(node).expect("nodes are never removed").0
    }

    /// How far a node is from a goal in its data, if the search goes by that.
    pub fn distance_of(&self, node: NodeId) -> Option<f64> {
        self.distance.as_ref().map(|distance| distance.from(self.at(node)))
    }

    pub fn is_expanded(&self, node: NodeId) -> bool {
        self.nodes[node].is_expanded
    }

    pub fn depth(&self, node: NodeId) -> usize {
        self.nodes[node].depth
    }

    /// The moves from the first node to this one.
    pub fn trace(&self, node: NodeId) -> Vec<Move> {
        let ancestors =
            std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent)).take_while(|&node| node != 0);
        let mut moves: Vec<Move> = ancestors.map(|node| self.nodes[node].step.clone()).collect();
        moves.reverse();
        moves
    }

    /// Adds the configurations along moves that are known to be valid from the first node.
    pub fn graft(&mut self, moves: impl IntoIterator<Item = Move>) {
        moves.into_iter().try_fold(0, |node, (id, data)| self.add(node, id, data));
    }

    /// Takes every step from a node, and gives the nodes that they lead to.
    pub fn expand(&mut self, node: NodeId) -> Vec<(TransitionId, NodeId)> {
        let (explorer, mut children) = (self.explorer, Vec::new());
        self.nodes[node].is_expanded = true;
        for &id in explorer.model.leaving(self.at(node).state) {
            if explorer.avoided.contains(id.index()) || self.outlook(node, id).is_none() {
                continue;
            }
            let (choices, is_exhaustive) = explorer.choices(self.at(node), id);
            self.is_exhaustive &= is_exhaustive;
            children.extend(choices.into_iter().filter_map(|data| Some((id, self.add(node, id, data)?))));
        }
        children
    }

    /// The cost after a step and the cost to come, unless they are past the limits.
    fn outlook(&self, node: NodeId, id: TransitionId) -> Option<(f64, f64)> {
        let (parent, transition) = (&self.nodes[node], &self.explorer.model[id]);
        let cost = parent.cost + if self.counts_steps { 1.0 } else { transition.cost };
        let rest = self.route.as_ref().map_or(0.0, |route| route.from(transition.to));
        let is_within = rest.is_finite() && cost + rest <= self.most_cost * ROUNDING && parent.depth < self.most_steps;
        is_within.then_some((cost, if self.counts_steps { 0.0 } else { rest }))
    }

    fn add(&mut self, parent: NodeId, id: TransitionId, data: Data) -> Option<NodeId> {
        let (cost, rest) = self.outlook(parent, id)?;
        let mut at = self.at(parent).clone();
        self.explorer.spend(4 + at.weight() / 2);
        let wait = self.nodes[parent].wait + self.explorer.model.step(&mut at, id, &data).ok()?.attempt.wait.high;
        self.explorer.liveness.forget(&mut at);
        let is_better = |old: &Node| !old.is_expanded && (cost, wait) < (old.cost, old.wait);
        if let Some((known, _, _)) = self.nodes.get_full(&at).filter(|(_, _, old)| !is_better(old)) {
            return Some(known);
        }
        let distance = self.distance.as_ref().map_or(0.0, |distance| distance.from(&at));
        let node =
            Node { parent, step: (id, data), cost, wait, depth: self.nodes[parent].depth + 1, is_expanded: false };
        self.weight += at.weight();
        let (child, _) = self.nodes.insert_full(at, node);
        // The bits of floats that are not negative sort as the floats do.
        self.pending.push(Reverse(([distance, f64::from((cost + rest) as f32), wait, rest].map(f64::to_bits), child)));
        Some(child)
    }
}

/// The best node not yet seen. The one before it is expanded first, unless the caller did that.
impl Iterator for Search<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        if let Some(node) = self.current.filter(|&node| !self.nodes[node].is_expanded) {
            self.expand(node);
        }
        self.current = std::iter::from_fn(|| self.pending.pop())
            .map(|Reverse((_, node))| node)
            .find(|&node| !self.nodes[node].is_expanded);
        self.current
    }
}
