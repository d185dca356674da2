//! How often a tour takes each arc and each reset, read from a flow and used up by the Euler trail.

use super::buckets::Buckets;
use super::euler::{Moves, RESET};
use super::flow::{Flow, Link, Network};
use super::region::{Price, Region};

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
}

impl Moves for Exits {
    fn nodes(&self) -> usize {
        self.left.len()
    }

    fn peek(&self, node: u32) -> u32 {
        self.exits.get(self.left[node as usize].0 as usize).map_or(0, |exit| exit.to)
    }

    fn leave(&mut self, node: u32) -> Option<(u32, u32)> {
        let (next, end) = &mut self.left[node as usize];
        (*next < *end).then(|| {
            let exit = &mut self.exits[*next as usize];
            exit.times -= 1;
            *next += u32::from(exit.times == 0);
            (exit.to, exit.step)
        })
    }
}
