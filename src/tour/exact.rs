//! The optimum for a few needs: A* over the node, the needs that are left, and the steps of the current test.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Tour;
use super::demand::Demand;
use super::region::{Least, NONE, Price, Region};

/// The most moves that are tried.
const WORK: usize = 1_000_000;
const MOST_NEEDS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    node: u32,
    left: u32,
    /// Always 0 without a cap.
    steps: u32,
}

/// Replaces the tour if it finds a cheaper one, and gives a lower bound: the optimum, unless the work ran out.
pub fn improve(region: &Region, demand: &Demand, tour: &mut Tour) -> Price {
    if demand.len() > MOST_NEEDS {
        return 0;
    }
    let (by_arc, after) = (demand.by_arc(region), region.paths_to_end(Least::Steps));
    let mut own_step = [0; MOST_NEEDS];
    for need in demand.disjoint(region) {
        own_step[need as usize] =
            demand.choices(need).iter().map(|&arc| region.prices[arc as usize]).min().unwrap_or(0);
    }
    let to_beat = region.price(tour);
    let first = Position { node: region.graph.start, left: u32::MAX >> (MOST_NEEDS - demand.len()), steps: 0 };
    // Prices here include a step for each need that is left. An entry is a position, its parent and the arc between.
    let least = region.reset + own_step.iter().sum::<Price>();
    let mut entries = vec![(first, 0, NONE)];
    let mut prices = FxHashMap::from_iter([(first, least)]);
    let mut queue = BinaryHeap::from([(Reverse(least), 0)]);
    let mut work = 0;
    while let Some((Reverse(price), entry)) = queue.pop() {
        let here = entries[entry].0;
        if price > prices[&here] {
            continue;
        }
        let may_end = region.graph.finals[here.node as usize];
        if here.left == 0 && may_end {
            let path = std::iter::successors(Some(entry), |&entry| Some(entries[entry].1));
            let mut moves: Vec<u32> = path.take_while(|&entry| entry > 0).map(|entry| entries[entry].2).collect();
            moves.reverse();
            *tour = Tour::default();
            let tests = moves.split(|&arc| arc == NONE).filter(|test| !test.is_empty());
            tests.for_each(|test| tour.push(test.iter().copied()));
            return price;
        }
        work += region.out[here.node].len() + 1;
        if work > WORK {
            return price;
        }
        let in_time = |&&arc: &&u32| here.steps as usize + after.steps(region.head(arc)) < region.cap;
        let steps = region.out[here.node].iter().filter(in_time).map(|&arc| {
            let met = by_arc[arc].iter().filter(|&&need| here.left >> need & 1 == 1);
            let (left, paid) =
                met.fold((here.left, 0), |(left, paid), &need| (left ^ 1 << need, paid + own_step[need as usize]));
            let next = Position { node: region.head(arc), left, steps: here.steps + u32::from(region.capped()) };
            (next, arc, price + region.prices[arc as usize] - paid)
        });
        let reset = may_end.then_some((Position { left: here.left, ..first }, NONE, price + region.reset));
        for (next, arc, price) in reset.into_iter().chain(steps) {
            if price < *prices.get(&next).unwrap_or(&to_beat) {
                prices.insert(next, price);
                queue.push((Reverse(price), entries.len()));
                entries.push((next, entry, arc));
            }
        }
    }
    to_beat
}
