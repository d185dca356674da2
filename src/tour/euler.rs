//! Balanced counts of arcs and resets, and the Euler trail that turns them into tests.

use super::Tour;
use super::buckets::Buckets;
use super::flow::{Flow, Link, Network};
use super::region::{Price, Region};

/// A move that ends a test and begins the next.
const RESET: u32 = u32::MAX;
/// A move that is no step.
pub const SILENT: u32 = u32::MAX - 1;

/// How often a tour takes each arc, and ends a test at each node.
pub struct Counts {
    pub arcs: Vec<i64>,
    pub ends: Vec<i64>,
}

impl Region<'_> {
    /// The region as a network in which at least `resets` tests end. Its first links are the open arcs, the next lead
    /// from the final nodes to one more node, and the last leads from there to the start.
    pub fn network(&self, resets: i64, weigh: impl Fn(Price) -> i64) -> Network {
        let link = |&arc| Link { from: self.tail(arc), to: self.head(arc), weight: weigh(self.prices[arc as usize]) };
        let mut network = Network { links: self.out.items.iter().map(link).collect(), supply: vec![0; self.nodes()] };
        let end = network.node(0);
        network.links.extend(self.finals().map(|from| Link { from, to: end, weight: 0 }));
        network.link(end, self.graph.start, weigh(self.reset));
        network.carry(end, self.graph.start, resets);
        network
    }
}

impl Counts {
    /// Reads a flow in [`Region::network`].
    pub fn of(region: &Region, flow: &Flow) -> Self {
        let mut counts = Self { arcs: vec![0; region.open.len()], ends: vec![0; region.nodes()] };
        let (arcs, ends) = flow.amounts.split_at(region.out.items.len());
        region.out.items.iter().zip(arcs).for_each(|(&arc, &times)| counts.arcs[arc as usize] = times);
        region.finals().zip(ends).for_each(|(node, &times)| counts.ends[node as usize] = times);
        counts
    }

    pub fn steps(&self) -> i64 {
        self.arcs.iter().sum()
    }

    pub fn tests(&self) -> i64 {
        self.ends.iter().sum()
    }

    pub fn price(&self, region: &Region) -> Price {
        let steps = self.arcs.iter().zip(&region.prices).map(|(times, &price)| times.saturating_mul(price));
        steps.fold(self.tests().saturating_mul(region.reset), Price::saturating_add)
    }

    /// Takes away the reset after the last test.
    pub fn leave_open(&mut self) {
        *self.ends.iter_mut().find(|times| **times > 0).expect("a tour has a test") -= 1;
    }
}

/// The moves that are left to make from each node.
pub struct Exits {
    exits: Vec<Exit>,
    /// The range of each node's exits that is not used up.
    left: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
struct Exit {
    to: u32,
    step: u32,
    times: u32,
}

impl Exits {
    pub fn new(region: &Region, counts: &Counts) -> Self {
        let exit = |to, step, times: i64| Exit { to, step, times: times as u32 };
        let arcs = region.out.items.iter();
        let arcs = arcs.map(|&arc| (region.tail(arc), exit(region.head(arc), arc, counts.arcs[arc as usize])));
        let resets = region.finals().map(|node| (node, exit(region.graph.start, RESET, counts.ends[node as usize])));
        let exits = Buckets::new(region.nodes(), arcs.chain(resets).filter(|(_, exit)| exit.times > 0));
        let left = (0..region.nodes() as u32).map(|node| exits.range(node));
        Self { left: left.map(|range| (range.start as u32, range.end as u32)).collect(), exits: exits.items }
    }

    /// Uses up a move, and gives where it leads and its step.
    pub fn leave(&mut self, node: u32) -> Option<(u32, u32)> {
        let (next, end) = &mut self.left[node as usize];
        (*next < *end).then(|| {
            let exit = &mut self.exits[*next as usize];
            exit.times -= 1;
            *next += u32::from(exit.times == 0);
            (exit.to, exit.step)
        })
    }
}

/// Hierholzer's algorithm: one trail from `origin` that makes every move, of which `size` are steps. The moves must be
/// connected, and balanced except at the trail's two ends. The first test begins with `lead`.
pub fn trail(origin: u32, lead: &[u32], size: usize, mut leave: impl FnMut(u32) -> Option<(u32, u32)>) -> Tour {
    // The trail is finished from its end, so what is pending and what is finished can share one list.
    let mut steps = vec![0; lead.len() + size];
    steps[..lead.len()].copy_from_slice(lead);
    let (mut pending, mut finished) = (lead.len(), steps.len());
    let mut ends = vec![steps.len()];
    let mut stack = vec![Visit::new(origin, Move::Silent)];
    while let Some(&visit) = stack.last() {
        let mut node = visit.node();
        while let Some((next, step)) = leave(node) {
            let arrival = match step {
                RESET => Move::Reset,
                SILENT => Move::Silent,
                _ => {
                    steps[pending] = step;
                    pending += 1;
                    Move::Step
                }
            };
            stack.push(Visit::new(next, arrival));
            node = next;
        }
        match stack.pop() {
            Some(visit) if visit.came_by(Move::Step) => {
                (pending, finished) = (pending - 1, finished - 1);
                steps[finished] = steps[pending];
            }
            Some(visit) if visit.came_by(Move::Reset) => ends.push(finished),
            _ => {}
        }
    }
    assert_eq!(finished, lead.len(), "the moves are connected");
    ends.reverse();
    Tour { steps, ends, lower_bound: 0.0 }
}

#[derive(Clone, Copy)]
enum Move {
    Step,
    Silent,
    Reset,
}

/// A node and the kind of move that led there. The stack holds nearly the whole trail, so this is kept small.
#[derive(Clone, Copy)]
struct Visit(u32);

impl Visit {
    fn new(node: u32, arrival: Move) -> Self {
        Self(node << 2 | arrival as u32)
    }

    fn node(self) -> u32 {
        self.0 >> 2
    }

    fn came_by(self, arrival: Move) -> bool {
        self.0 & 3 == arrival as u32
    }
}
