//! The part of a graph that tests can use, with costs in whole units, and shortest paths in it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Add, Sub};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::buckets::Buckets;
use super::{Access, Graph, LONGEST_WALK, Tour};
use crate::watch::Watch;

/// No node, or no arc.
pub const NONE: u32 = u32::MAX;

/// A cap that no test reaches.
const UNCAPPED: usize = i32::MAX as usize;

/// A cost in the region's units. Sums are exact, so ties are ties.
pub type Price = i64;

pub struct Region<'a> {
    pub graph: &'a Graph,
    pub watch: &'a dyn Watch,
    /// The most steps in a test.
    pub cap: usize,
    pub open: Vec<bool>,
    /// The open arcs that leave each node.
    pub out: Buckets<u32>,
    pub prices: Vec<Price>,
    pub reset: Price,
    /// Units in a cost of 1.
    scale: f64,
    /// What [`Self::weight`] multiplies by.
    spread: i64,
}

/// The price and length of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub price: Price,
    pub steps: i64,
}

/// What a shortest path has least of. The other breaks ties.
#[derive(Clone, Copy, PartialEq)]
pub enum Least {
    Price,
    Steps,
}

/// Shortest paths between some roots and every node.
pub struct Tree {
    pub spans: Vec<Span>,
    /// Each node's neighbour on the way to the roots, and the arc between them.
    parents: Vec<(u32, u32)>,
}

impl<'a> Region<'a> {
    /// Seeds other than 0 shuffle the arcs of each node, which picks another among equally cheap tours.
    pub fn new(graph: &'a Graph, max_steps: Option<usize>, seed: u64) -> Self {
        let nodes = graph.finals.len();
        let open: Vec<bool> = access(graph, max_steps).into_iter().map(|access| access == Access::Open).collect();
        let arcs = graph.arcs.iter().zip(0..).filter(|&(_, id)| open[id as usize]);
        let mut out = Buckets::new(nodes, arcs.map(|(arc, id)| (arc.from, id)));
        if seed != 0 {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            (0..nodes as u32).for_each(|node| out[node].shuffle(&mut random));
        }
        let longest_cycle = (2 * nodes + 4 * LONGEST_WALK) as i64;
        let costs = || graph.arcs.iter().map(|arc| arc.cost).chain([graph.reset_cost]);
        let price_at = |scale: f64, cost: f64| (cost * scale * (1.0 + SLACK)) as Price;
        let scale_for = |spread: i64| scale(costs(), ((1 << 61) / longest_cycle / spread).min(1 << 34) as f64);
        let finest = scale_for(1);
        let has_free = costs().any(|cost| price_at(finest, cost) == 0);
        let (spread, scale) = if has_free { (longest_cycle, scale_for(longest_cycle)) } else { (1, finest) };
        let price = |cost| price_at(scale, cost);
        let prices = graph.arcs.iter().map(|arc| price(arc.cost)).collect();
        let cap = max_steps.map_or(UNCAPPED, |cap| cap.min(UNCAPPED));
        Self { graph, watch: &(), cap, open, out, prices, reset: price(graph.reset_cost), scale, spread }
    }

    pub fn watched(self, watch: &'a dyn Watch) -> Self {
        Self { watch, ..self }
    }

    /// The same region, where each step costs one unit and a reset nothing.
    pub fn by_steps(&self) -> Self {
        Self { open: self.open.clone(), out: self.out.clone(), prices: vec![1; self.open.len()], reset: 0, ..*self }
    }

    /// How often a refinement that solves a flow each time may be repeated.
    pub fn rounds(&self) -> usize {
        (500_000 / self.out.items.len()).clamp(1, 5)
    }

    pub fn capped(&self) -> bool {
        self.cap < UNCAPPED
    }

    pub fn nodes(&self) -> usize {
        self.graph.finals.len()
    }

    pub fn tail(&self, arc: u32) -> u32 {
        self.graph.arcs[arc as usize].from
    }

    pub fn head(&self, arc: u32) -> u32 {
        self.graph.arcs[arc as usize].to
    }

    pub fn finals(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.nodes() as u32).filter(|&node| self.graph.finals[node as usize])
    }

    /// Orders tours as the price does, but charges a trifle for what is free, so that no tour idles.
    pub fn weight(&self, price: Price) -> i64 {
        (price * self.spread).max(1)
    }

    pub fn span(&self, arc: u32) -> Span {
        Span { price: self.prices[arc as usize], steps: 1 }
    }

    pub fn price(&self, tour: &Tour) -> Price {
        tour.steps.iter().map(|&arc| self.prices[arc as usize]).sum::<Price>() + self.reset * tour.ends.len() as Price
    }

    pub fn cost(&self, price: Price) -> f64 {
        price as f64 / self.scale
    }

    /// Shortest paths from a node.
    pub fn paths_from(&self, root: u32, least: Least) -> Tree {
        self.tree([root], &self.out, |arc| self.head(arc), least)
    }

    /// Shortest paths to a final node.
    pub fn paths_to_end(&self, least: Least) -> Tree {
        let entering = Buckets::new(self.nodes(), self.out.items.iter().map(|&arc| (self.head(arc), arc)));
        self.tree(self.finals(), &entering, |arc| self.tail(arc), least)
    }

    fn tree(
        &self,
        roots: impl IntoIterator<Item = u32>,
        arcs: &Buckets<u32>,
        across: impl Fn(u32) -> u32,
        least: Least,
    ) -> Tree {
        let key = |span: Span| if least == Least::Price { (span.price, span.steps) } else { (span.steps, span.price) };
        let mut tree = Tree { spans: vec![Span::FAR; self.nodes()], parents: vec![(NONE, NONE); self.nodes()] };
        let mut queue = BinaryHeap::new();
        for root in roots {
            tree.spans[root as usize] = Span::default();
            queue.push(Reverse(((0, 0), root)));
        }
        while let Some(Reverse((reached, node))) = queue.pop() {
            let here = tree.spans[node as usize];
            if reached > key(here) {
                continue;
            }
            for &arc in &arcs[node] {
                let (next, span) = (across(arc), here + self.span(arc));
                if key(span) < key(tree.spans[next as usize]) {
                    tree.spans[next as usize] = span;
                    tree.parents[next as usize] = (node, arc);
                    queue.push(Reverse((key(span), next)));
                }
            }
        }
        tree
    }
}

impl Tree {
    /// The arcs between a node and the roots, the node's own first.
    pub fn climb(&self, mut node: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let (parent, arc) = self.parents[node as usize];
            (arc != NONE).then(|| {
                node = parent;
                arc
            })
        })
    }

    /// Appends the path from the root to a node.
    pub fn descend(&self, node: u32, path: &mut Vec<u32>) {
        let before = path.len();
        path.extend(self.climb(node));
        path[before..].reverse();
    }

    pub fn steps(&self, node: u32) -> usize {
        self.spans[node as usize].steps as usize
    }
}

impl Span {
    /// No path. A few of these can be added without overflow.
    pub const FAR: Self = Self { price: 1 << 59, steps: 1 << 40 };
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { price: self.price + other.price, steps: self.steps + other.steps }
    }
}

impl Sub for Span {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { price: self.price - other.price, steps: self.steps - other.steps }
    }
}

/// The relative error with which a decimal fraction still counts as a whole number of units.
const SLACK: f64 = 1e-14;

/// The least power of ten that makes every cost whole. If one would then pass `dearest`, the largest that fits: prices
/// are rounded down, so bounds still hold.
fn scale(costs: impl Iterator<Item = f64> + Clone, dearest: f64) -> f64 {
    let most = costs.clone().fold(0.0, f64::max);
    let finest = (dearest / most).log10().floor().min(300.0) as i32;
    let whole = |units: f64| (units - units.round()).abs() <= units * SLACK / 2.0;
    let exact = (0..finest).find(|&digits| {
        let scale = 10f64.powi(digits);
        costs.clone().all(|cost| whole(cost * scale))
    });
    10f64.powi(exact.unwrap_or(finest))
}

pub fn access(graph: &Graph, max_steps: Option<usize>) -> Vec<Access> {
    let nodes = graph.finals.len();
    let finals = (0..nodes as u32).filter(|&node| graph.finals[node as usize]);
    let before = hops(nodes, vec![graph.start], graph.arcs.iter().map(|arc| (arc.from, arc.to)));
    let after = hops(nodes, finals.collect(), graph.arcs.iter().map(|arc| (arc.to, arc.from)));
    let judge = |before: u32, after: u32| match before as usize + 1 + after as usize {
        _ if before == NONE => Access::Unreachable,
        _ if after == NONE => Access::NoWayOut,
        steps if max_steps.is_some_and(|cap| steps > cap) => Access::TooFar(steps),
        _ => Access::Open,
    };
    graph.arcs.iter().map(|arc| judge(before[arc.from as usize], after[arc.to as usize])).collect()
}

/// The fewest arcs from any of `queue` to each node.
fn hops(nodes: usize, mut queue: Vec<u32>, arcs: impl Iterator<Item = (u32, u32)> + Clone) -> Vec<u32> {
    let successors = Buckets::new(nodes, arcs);
    let mut hops = vec![NONE; nodes];
    queue.iter().for_each(|&root| hops[root as usize] = 0);
    let mut done = 0;
    while let Some(&node) = queue.get(done) {
        done += 1;
        for &next in &successors[node] {
            if hops[next as usize] == NONE {
                hops[next as usize] = hops[node as usize] + 1;
                queue.push(next);
            }
        }
    }
    hops
}
