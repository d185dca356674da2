//! An Euler trail, by Hierholzer's algorithm with many walkers.
//!
//! One walker in a large graph waits for memory at every step. Several that take turns wait together. Each walks a leg
//! from a node that was reached before until it is stuck, which happens only where another leg began or at the trail's
//! end. So the legs chain into the main trail and into cycles, and each cycle is spliced in where its first leg began.

use rustc_hash::FxHashMap;

use super::Tour;
use super::buckets::Buckets;
use super::region::NONE;
use crate::cache::warm;
use crate::watch::Watch;

/// A move that ends a test and begins the next.
pub const RESET: u32 = u32::MAX;
/// A move that is no step.
pub const SILENT: u32 = u32::MAX - 1;

const MOST_WALKERS: usize = 32;

/// Moves between nodes. They are connected, and balanced except at the two ends of the trail.
pub trait Moves {
    fn nodes(&self) -> usize;

    /// Reads anything from the memory that [`Self::leave`] is about to need.
    fn peek(&self, node: u32) -> u32;

    /// Uses up a move, and gives where it leads and its arc, [`RESET`] or [`SILENT`].
    fn leave(&mut self, node: u32) -> Option<(u32, u32)>;
}

struct Walker {
    node: u32,
    /// Its current leg, unless it is idle.
    leg: u32,
    /// The moves of all its legs.
    log: Vec<u32>,
}

/// A point on a leg: a position in its walker's log.
#[derive(Clone, Copy)]
struct Point {
    leg: u32,
    at: u32,
}

struct Leg {
    walker: u32,
    start: u32,
    end: u32,
    /// Where it branches off an earlier leg.
    fork: Point,
    /// The leg that begins where this one ends.
    next: u32,
}

/// The trail from `origin` that makes every move, of which `size` are steps. The first test begins with `lead`.
pub fn trail(moves: &mut impl Moves, origin: u32, lead: Vec<u32>, size: usize, watch: &dyn Watch) -> Tour {
    let (walkers, legs) = walk(moves, origin, size, watch);
    let mut tour = Tour { steps: lead, ..Tour::default() };
    let size = size + tour.steps.len();
    tour.steps.reserve_exact(size);
    splice(&legs, |leg, from, to| {
        let mut tests = walkers[leg.walker as usize].log[from as usize..to as usize].split(|&step| step == RESET);
        tour.steps.extend(tests.next().into_iter().flatten());
        for test in tests {
            tour.ends.push(tour.steps.len());
            tour.steps.extend(test);
        }
    });
    assert_eq!(tour.steps.len(), size, "the moves are connected");
    tour.ends.push(size);
    tour
}

fn walk(moves: &mut impl Moves, origin: u32, size: usize, watch: &dyn Watch) -> (Vec<Walker>, Vec<Leg>) {
    let walkers = (size / 16).clamp(1, MOST_WALKERS);
    let mut walkers: Vec<_> = (0..walkers).map(|_| Walker { node: origin, leg: NONE, log: Vec::new() }).collect();
    let root = Point { leg: 0, at: 0 };
    let mut legs = vec![Leg { walker: 0, start: 0, end: 0, fork: root, next: NONE }];
    walkers[0].leg = 0;
    // The first visit to each node, and how many of these nodes are known to have no moves left.
    let (mut visits, mut drained) = (vec![(origin, root)], 0);
    let mut visited = vec![0u64; moves.nodes().div_ceil(64)];
    // The legs that began at each node and follow no other yet.
    let mut loose: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    let (mut busy, mut rounds) = (true, 0u64);
    while std::mem::take(&mut busy) {
        if rounds.is_multiple_of(1 << 14) {
            watch.progress("ordering", walkers.iter().map(|walker| walker.log.len() as u64).sum(), size as u64);
        }
        rounds += 1;
        warm(walkers.iter().map(|walker| moves.peek(walker.node)));
        for (walker, number) in walkers.iter_mut().zip(0..) {
            let at = walker.log.len() as u32;
            let mut made = if walker.leg == NONE { None } else { moves.leave(walker.node) };
            if made.is_none() && walker.leg != NONE {
                let leg = &mut legs[std::mem::replace(&mut walker.leg, NONE) as usize];
                (leg.end, leg.next) = (at, loose.get_mut(&walker.node).and_then(Vec::pop).unwrap_or(NONE));
            }
            while let Some(&(node, fork)) = visits.get(drained).filter(|_| made.is_none()) {
                made = moves.leave(node);
                if made.is_none() {
                    drained += 1;
                } else {
                    walker.leg = legs.len() as u32;
                    loose.entry(node).or_default().push(walker.leg);
                    legs.push(Leg { walker: number, start: at, end: at, fork, next: NONE });
                }
            }
            let Some((node, step)) = made else { continue };
            (busy, walker.node) = (true, node);
            if step != SILENT {
                walker.log.push(step);
            }
            let (word, bit) = (&mut visited[node as usize / 64], 1 << (node % 64));
            if *word & bit == 0 {
                *word |= bit;
                visits.push((node, Point { leg: walker.leg, at: walker.log.len() as u32 }));
            }
        }
    }
    (walkers, legs)
}

/// Gives the stretches of the legs in the order of the trail.
fn splice(legs: &[Leg], mut stretch: impl FnMut(&Leg, u32, u32)) {
    let mut chained = vec![false; legs.len()];
    let mut firsts = Vec::new();
    for first in 0..legs.len() as u32 {
        firsts.extend((!chained[first as usize]).then_some(first));
        let mut leg = first;
        while leg != NONE && !std::mem::replace(&mut chained[leg as usize], true) {
            leg = legs[leg as usize].next;
        }
    }
    let cycles = Buckets::new(legs.len(), firsts[1..].iter().map(|&first| (legs[first as usize].fork.leg, first)));
    let begin = |leg: u32, first: u32| (Point { leg, at: legs[leg as usize].start }, &cycles[leg], first);
    // For each open chain: how far it has come, the cycles still to splice into that leg, and its first leg.
    let mut stack = vec![begin(0, 0)];
    while let Some((point, forks, first)) = stack.pop() {
        let leg = &legs[point.leg as usize];
        if let Some((&cycle, later)) = forks.split_first() {
            let fork = legs[cycle as usize].fork;
            stretch(leg, point.at, fork.at);
            stack.extend([(fork, later, first), begin(cycle, cycle)]);
        } else {
            stretch(leg, point.at, leg.end);
            stack.extend((leg.next != NONE && leg.next != first).then(|| begin(leg.next, first)));
        }
    }
}
