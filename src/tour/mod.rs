//! The postman on a bare graph: the cheapest tests that take the arcs, or the walks, that are asked for.
//!
//! A test is a walk from the start to a final node, and costs its arcs and one reset. [`walks`] is exact. [`cover`] is
//! exact when the required arcs hang together, as all of a graph's do, and on small graphs. Otherwise the problem is
//! NP-hard, and it gives a good tour with a proved lower bound.

mod buckets;
mod counts;
mod demand;
mod dominators;
mod euler;
mod exact;
mod flow;
mod fold;
mod line;
mod polish;
mod prune;
mod region;
mod relax;
mod rural;
mod split;
#[cfg(test)]
mod tests;
mod waves;

pub use buckets::Buckets;
use demand::Demand;
pub use line::LineGraph;
use region::Region;

use crate::watch::Watch;

/// The most steps in a tour.
pub const MOST_STEPS: u64 = 250_000_000;
/// The longest walks that can be asked for.
pub const LONGEST_WALK: usize = 1000;

/// A directed multigraph. Nodes and arcs are known by their positions. Costs are finite and not negative.
#[derive(Clone, Debug)]
pub struct Graph {
    pub start: u32,
    /// For each node, whether a test may end there.
    pub finals: Vec<bool>,
    pub arcs: Vec<Arc>,
    pub reset_cost: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub cost: f64,
}

/// What a tour must do. It may use any other arc on the way.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// Take each of these.
    pub arcs: Vec<u32>,
    /// Take any one arc of each of these. To visit a node, list the arcs that enter it from elsewhere.
    pub groups: Vec<Vec<u32>>,
    /// The most steps in one test.
    pub max_steps: Option<usize>,
}

/// Tests, end to end.
#[derive(Clone, Debug, Default)]
pub struct Tour {
    /// The arcs of all tests.
    pub steps: Vec<u32>,
    /// Where in `steps` each test ends.
    pub ends: Vec<usize>,
    /// No tour that meets the same needs costs less.
    pub lower_bound: f64,
}

/// A job that is refused for its size.
#[derive(Clone, Copy, Debug)]
pub struct TooLarge {
    /// Unless it is of walks to cover, counting may have stopped short of the whole.
    pub count: f64,
    pub of: Size,
    pub limit: u64,
}

/// What there is too much of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Steps,
    Walks,
    /// Those of fewer than k arcs.
    ShorterWalks,
}

/// Whether some test can take an arc, or why none can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Open,
    Unreachable,
    /// No final node can be reached after it.
    NoWayOut,
    /// The shortest test that takes it has this many steps, which is over the cap.
    TooFar(usize),
}

impl Graph {
    /// The access to each arc.
    pub fn access(&self, max_steps: Option<usize>) -> Vec<Access> {
        region::access(self, max_steps)
    }
}

impl Tour {
    pub fn tests(&self) -> impl Iterator<Item = &[u32]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.steps[start..end])
    }

    fn push(&mut self, test: impl IntoIterator<Item = u32>) {
        self.steps.extend(test);
        self.ends.push(self.steps.len());
    }
}

impl Size {
    fn check(self, count: f64, limit: u64) -> Result<(), TooLarge> {
        if count > limit as f64 { Err(TooLarge { count, of: self, limit }) } else { Ok(()) }
    }
}

/// A cheap tour that meets the needs. Those that no test can meet (see [`Graph::access`]) are passed over.
pub fn cover(graph: &Graph, needs: &Needs, seed: u64, watch: &dyn Watch) -> Result<Tour, TooLarge> {
    let region = Region::new(graph, needs.max_steps, seed).watched(watch);
    let demand = Demand::new(&region, needs);
    if demand.is_empty() {
        return Ok(Tour::default());
    }
    let (mut tour, mut bound) = rural::tour(&region, &demand)?;
    if tour.tests().any(|test| test.len() > region.cap) {
        tour = split::within_cap(&region, &demand, &tour)?;
    }
    if region.price(&tour) > bound {
        bound = bound.max(relax::bound(&region, &demand));
    }
    if region.price(&tour) > bound {
        tour = polish::improve(&region, &demand, tour, bound, seed);
    }
    if region.price(&tour) > bound {
        bound = bound.max(exact::improve(&region, &demand, &mut tour));
    }
    Ok(Tour { lower_bound: region.cost(bound), ..tour })
}

/// A lower bound on the cost of meeting those needs that can be met, without building a tour.
pub fn bound(graph: &Graph, needs: &Needs) -> f64 {
    let region = Region::new(graph, needs.max_steps, 0);
    let demand = Demand::new(&region, needs);
    if demand.is_empty() { 0.0 } else { region.cost(relax::bound(&region, &demand)) }
}

/// The cheapest tour that holds every walk of `k` arcs that lies on a test, and every shorter test that cannot be
/// made longer; and how many of those there are.
pub fn walks(graph: &Graph, k: usize, seed: u64, watch: &dyn Watch) -> Result<(Tour, u64), TooLarge> {
    assert!((2..=LONGEST_WALK).contains(&k), "single arcs are for `cover`");
    fold::tour(&Region::new(graph, None, seed).watched(watch), k)
}
