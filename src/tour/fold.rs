//! The cheapest tour of all walks of k arcs, in time linear in its length.
//!
//! Beyazıt and Demeyer (2023) balance the k-th line graph with an assignment problem. Here every walk of fewer than k
//! arcs is a node. Dropping a walk's first arc is free, and adding a last arc is a step. The targets are the arcs
//! between the longest of these walks, and leave some with a surplus of arrivals and others with a shortfall. Nothing
//! has a capacity, so a surplus may as well drop to the walk's suffix and a shortfall be drawn from its prefix, where
//! those that meet cancel. What is left at length 0 is a flow problem on the graph itself.

use std::ops::Range;

use super::counts::{Counts, Exits};
use super::euler::{self, Moves, SILENT};
use super::flow::Network;
use super::region::{NONE, Region};
use super::{MOST_STEPS, Size, TooLarge, Tour};

/// Counting stops here.
const COUNTLESS: f64 = 1e30;

/// Marks the arc of the last walk among those with one prefix.
const YOUNGEST: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Walk {
    /// Its last arc, and [`YOUNGEST`].
    last: u32,
    suffix: u32,
    /// The walk to move to next, while there is one.
    next: u32,
    /// The surplus, or if negative the shortfall.
    balance: i32,
}

/// Every walk of fewer than k arcs, by length and then by its arcs. The first are the nodes themselves.
struct Walks<'a> {
    region: &'a Region<'a>,
    walks: Vec<Walk>,
    /// Where the walks of each length begin, and the last end.
    levels: Vec<u32>,
    /// Where the extensions of each walk but the longest begin, and the last end.
    extensions: Vec<u32>,
}

/// The cheapest way to bring one unit of surplus or shortfall to a walk, and the longest walk at which it begins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    weight: i64,
    origin: u32,
}

const NO_OFFER: Offer = Offer { weight: i64::MAX, origin: NONE };

impl Offer {
    fn plus(self, weight: i64) -> Self {
        if self == NO_OFFER { self } else { Self { weight: self.weight + weight, ..self } }
    }
}

/// The number of walks of `k` arcs, unless they or the shorter ones are more than `limit`.
pub fn count(region: &Region, k: usize, limit: u64) -> Result<u64, TooLarge> {
    let mut ending = vec![1.0; region.nodes()];
    let (mut longest, mut shorter) = (0.0, 0.0);
    for _ in 0..k {
        let mut longer = vec![0.0; region.nodes()];
        for &arc in &region.out.items {
            longer[region.head(arc) as usize] += ending[region.tail(arc) as usize];
        }
        shorter += longest;
        (longest, ending) = (longer.iter().sum::<f64>(), longer);
        if shorter > COUNTLESS {
            return Err(TooLarge { count: shorter, of: Size::ShorterWalks, limit });
        } else if longest == 0.0 {
            break;
        }
    }
    Size::Walks.check(longest, limit)?;
    Size::ShorterWalks.check(shorter, limit)?;
    Ok(longest as u64)
}

pub fn tour(region: &Region, k: usize) -> Result<(Tour, u64), TooLarge> {
    region.watch.progress("folding", 0, 1);
    let targets = count(region, k, MOST_STEPS / 2)?;
    let mut walks = Walks::new(region, k);
    let short = walks.short_tests();
    Size::Steps.check(short.iter().map(|&(length, _)| length as f64).sum(), MOST_STEPS)?;
    let mut tour = if targets == 0 { Tour::default() } else { walks.tour(targets)? };
    short.iter().for_each(|&(_, test)| tour.push(walks.arcs(test)));
    tour.lower_bound = region.cost(region.price(&tour));
    Ok((tour, targets + short.len() as u64))
}

impl<'a> Walks<'a> {
    fn new(region: &'a Region<'a>, k: usize) -> Self {
        let nodes = region.nodes();
        let walks = vec![Walk { last: NONE, suffix: NONE, next: NONE, balance: 0 }; nodes];
        let mut all = Self { region, walks, levels: vec![0, nodes as u32], extensions: Vec::new() };
        for length in 0..k - 1 {
            for prefix in all.level(length) {
                all.extensions.push(all.walks.len() as u32);
                let arcs = &region.out[all.end(prefix)];
                let shorter = all.walks[prefix as usize].suffix;
                all.walks.extend(arcs.iter().zip(0..).map(|(&arc, branch)| Walk {
                    last: if branch as usize + 1 == arcs.len() { arc | YOUNGEST } else { arc },
                    suffix: if length == 0 { region.head(arc) } else { all.extensions[shorter as usize] + branch },
                    next: NONE,
                    balance: 0,
                }));
            }
            all.levels.push(all.walks.len() as u32);
        }
        all.extensions.push(all.walks.len() as u32);
        all
    }

    /// The length of the longest walks: k - 1.
    fn top(&self) -> usize {
        self.levels.len() - 2
    }

    fn level(&self, length: usize) -> Range<u32> {
        self.levels[length]..self.levels[length + 1]
    }

    fn extensions(&self, prefix: u32) -> Range<u32> {
        self.extensions[prefix as usize]..self.extensions[prefix as usize + 1]
    }

    fn last(&self, walk: u32) -> u32 {
        self.walks[walk as usize].last & !YOUNGEST
    }

    fn end(&self, walk: u32) -> u32 {
        if walk < self.levels[1] { walk } else { self.region.head(self.last(walk)) }
    }

    fn weight_of_last(&self, walk: u32) -> i64 {
        self.region.weight(self.region.prices[self.last(walk) as usize])
    }

    fn arcs(&self, mut walk: u32) -> Vec<u32> {
        let mut arcs = Vec::new();
        while walk >= self.levels[1] {
            arcs.push(self.last(walk));
            walk = self.extensions.partition_point(|&first| first <= walk) as u32 - 1;
        }
        arcs.reverse();
        arcs
    }

    /// The walks of each length that begin at the start.
    fn openings(&self) -> impl Iterator<Item = Range<u32>> {
        let start = self.region.graph.start;
        let longer = |walks: &Range<u32>| {
            Some(*self.extensions.get(walks.start as usize)?..*self.extensions.get(walks.end as usize)?)
        };
        std::iter::successors(Some(start..start + 1), longer).take(self.top() + 1)
    }

    /// The tests of fewer than k arcs that can be extended at neither end, with their lengths.
    fn short_tests(&self) -> Vec<(usize, u32)> {
        let region = self.region;
        if region.out.items.iter().any(|&arc| region.head(arc) == region.graph.start) {
            return Vec::new();
        }
        let walks = self.openings().enumerate().skip(1).flat_map(|(length, walks)| walks.map(move |w| (length, w)));
        walks.filter(|&(_, walk)| region.out[self.end(walk)].is_empty()).collect()
    }

    fn tour(&mut self, targets: u64) -> Result<Tour, TooLarge> {
        let region = self.region;
        let mut climbs = self.fold(None);
        let mut counts = Counts::of(region, &self.network().solve(region.watch));
        let mut origin = region.graph.start;
        if counts.tests() > 0 {
            counts.leave_open();
        } else {
            // The cheapest closed tour needs no reset, but a suite has to begin and end.
            let (first, last) = self.cheapest_ends();
            climbs = self.fold(Some((first, last)));
            counts = Counts::of(region, &self.network().solve(region.watch));
            origin = first;
        }
        let size = targets + climbs + counts.steps() as u64;
        Size::Steps.check(size as f64, MOST_STEPS)?;
        let (nodes, longest) = (self.levels[1], self.levels[self.top()]);
        for walk in 0..self.walks.len() as u32 {
            let onward = self.extensions(if walk < longest { walk } else { self.walks[walk as usize].suffix });
            self.walks[walk as usize].next = if onward.is_empty() { NONE } else { onward.start };
        }
        let (lead, exits) = (self.arcs(origin), Exits::new(region, &counts));
        Ok(euler::trail(
            &mut Unfolded { walks: &mut self.walks, exits, nodes, longest },
            origin,
            lead,
            size as usize,
            region.watch,
        ))
    }

    /// Sets every balance, for a tour that begins and ends with the given longest walks, or else is closed. Gives the
    /// number of steps that make up shortfalls.
    fn fold(&mut self, ends: Option<(u32, u32)>) -> u64 {
        self.walks.iter_mut().for_each(|walk| walk.balance = 0);
        let (top, below) = (self.level(self.top()), self.level(self.top() - 1));
        let mut arrivals = vec![0; below.len()];
        top.for_each(|walk| arrivals[(self.walks[walk as usize].suffix - below.start) as usize] += 1);
        for (prefix, arrivals) in below.zip(arrivals) {
            for walk in self.extensions(prefix) {
                let departures = self.extensions(self.walks[walk as usize].suffix).len();
                self.walks[walk as usize].balance = arrivals - departures as i32;
            }
        }
        if let Some((first, last)) = ends {
            self.walks[first as usize].balance += 1;
            self.walks[last as usize].balance -= 1;
        }
        let mut climbs = 0;
        for prefix in (0..self.levels[self.top()]).rev() {
            for walk in self.extensions(prefix) {
                let Walk { suffix, balance, .. } = self.walks[walk as usize];
                self.walks[if balance > 0 { suffix } else { prefix } as usize].balance += balance;
                climbs += u64::from(balance.min(0).unsigned_abs());
            }
        }
        climbs
    }

    /// The flow problem that folding leaves.
    fn network(&self) -> Network {
        let mut network = self.region.network(0, |price| self.region.weight(price));
        self.level(0).for_each(|node| network.supply[node as usize] = self.walks[node as usize].balance.into());
        network
    }

    /// The longest walks with which one test best begins and ends: the shortest augmenting path of the line graph.
    /// The beginning is one more unit of surplus and the end one more of shortfall. Each folds like the rest, until
    /// they meet or reach the graph itself.
    fn cheapest_ends(&self) -> (u32, u32) {
        let top = self.level(self.top());
        let mut opening_weights = vec![0];
        let mut openings = 0..0;
        for prefixes in self.openings().take(self.top()) {
            openings = self.extensions[prefixes.start as usize]..self.extensions[prefixes.end as usize];
            let extend = |(prefix, weight)| self.extensions(prefix).map(move |walk| weight + self.weight_of_last(walk));
            opening_weights = prefixes.zip(opening_weights).flat_map(extend).collect();
        }
        let at_top = |origin: u32| {
            let offer = |weight| Offer { weight, origin };
            let begins = openings.contains(&origin).then(|| opening_weights[(origin - openings.start) as usize]);
            let ends = self.region.graph.finals[self.end(origin) as usize].then_some(0);
            [begins, ends].map(|weight| weight.map_or(NO_OFFER, offer))
        };
        let mut offers: Vec<[Offer; 2]> = Vec::new();
        let mut meeting = (i64::MAX, NONE, NONE);
        for length in (0..self.top()).rev() {
            let below = self.level(length);
            let mut folded = vec![[NO_OFFER; 2]; below.len()];
            let mut offer = |walk: u32, side: usize, offer: Offer| {
                let best = &mut folded[(walk - below.start) as usize][side];
                *best = offer.min(*best);
            };
            for prefix in below.clone() {
                for walk in self.extensions(prefix) {
                    let [begin, end] =
                        if walk >= top.start { at_top(walk) } else { offers[(walk - below.end) as usize] };
                    if begin == NO_OFFER && end == NO_OFFER {
                        continue;
                    }
                    meeting = meeting.min((begin.weight.saturating_add(end.weight), begin.origin, end.origin));
                    let (Walk { suffix, balance, .. }, weight) = (self.walks[walk as usize], self.weight_of_last(walk));
                    if balance < 0 {
                        offer(prefix, 0, begin.plus(-weight))
                    } else {
                        offer(suffix, 0, begin)
                    }
                    if balance > 0 { offer(suffix, 1, end) } else { offer(prefix, 1, end.plus(weight)) }
                }
            }
            offers = folded;
        }
        let mut network = self.network();
        let (source, sink) = (network.node(1), network.node(-1));
        let mut choices = Vec::new();
        for (node, [begin, end]) in (0..).zip(offers) {
            choices.extend((begin != NO_OFFER).then(|| (network.link(source, node, begin.weight), 0, begin.origin)));
            choices.extend((end != NO_OFFER).then(|| (network.link(node, sink, end.weight), 1, end.origin)));
        }
        if meeting.0 < i64::MAX {
            network.link(source, sink, meeting.0);
        }
        let flow = network.solve(self.region.watch);
        let mut ends = [meeting.1, meeting.2];
        choices.iter().filter(|choice| flow.amounts[choice.0] > 0).for_each(|&(_, side, walk)| ends[side] = walk);
        ends.into()
    }
}

/// The moves of the tour: every target once, the drops and climbs that the balances ask for, and the flow.
struct Unfolded<'a> {
    walks: &'a mut [Walk],
    exits: Exits,
    /// Where the walks of one arc begin, and where the longest do.
    nodes: u32,
    longest: u32,
}

impl Moves for Unfolded<'_> {
    fn nodes(&self) -> usize {
        self.walks.len()
    }

    fn peek(&self, walk: u32) -> u32 {
        let Walk { next, suffix, .. } = self.walks[walk as usize];
        self.walks.get(if next == NONE { suffix } else { next } as usize).map_or(0, |walk| walk.next)
    }

    #[inline]
    fn leave(&mut self, walk: u32) -> Option<(u32, u32)> {
        let (walks, here) = (&mut *self.walks, walk as usize);
        while walks[here].next != NONE {
            let next = walks[here].next;
            let Walk { last, balance, .. } = walks[next as usize];
            if walk < self.longest && balance < 0 {
                walks[next as usize].balance += 1;
                return Some((next, last & !YOUNGEST));
            }
            walks[here].next = if last & YOUNGEST == 0 { next + 1 } else { NONE };
            if walk >= self.longest {
                return Some((next, last & !YOUNGEST));
            }
        }
        if walk < self.nodes {
            return self.exits.leave(walk);
        }
        (walks[here].balance > 0).then(|| {
            walks[here].balance -= 1;
            (walks[here].suffix, SILENT)
        })
    }
}
