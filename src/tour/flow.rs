//! Minimum-cost flow without capacities, by the primal-dual method.
//!
//! Each phase moves the potentials by a whole shortest-path forest, not just to the nearest sink, and then pushes all
//! that it can along the links that this made tight. Phases grow their forests from the sinks and from the sources in
//! turn, so that one early node cannot shadow the rest for long.

use super::buckets::Buckets;
use super::region::NONE;
use super::waves::Waves;
use crate::cache::{BATCH, warm};
use crate::watch::Watch;

#[derive(Clone, Copy)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    /// Not negative.
    pub weight: i64,
}

pub struct Network {
    pub links: Vec<Link>,
    /// What each node sends, or receives if negative. It sums to 0, and can all be delivered.
    pub supply: Vec<i64>,
}

pub struct Flow {
    /// For each link.
    pub amounts: Vec<i64>,
    /// A bit for each link whose amount is not 0. Searches ask nothing else, and these fit in the cache.
    carrying: Vec<u64>,
    potentials: Vec<i64>,
}

/// A link as one of its ends sees it.
#[derive(Clone, Copy, Default)]
struct End {
    other: u32,
    /// Twice the link's position, plus one at its head.
    code: u32,
}

impl End {
    fn link(self) -> usize {
        self.code as usize / 2
    }

    fn at_tail(self) -> bool {
        self.code.is_multiple_of(2)
    }
}

impl Network {
    pub fn node(&mut self, supply: i64) -> u32 {
        self.supply.push(supply);
        self.supply.len() as u32 - 1
    }

    pub fn link(&mut self, from: u32, to: u32, weight: i64) -> usize {
        self.links.push(Link { from, to, weight });
        self.links.len() - 1
    }

    /// Accounts for units that travel between two nodes outside the flow.
    pub fn carry(&mut self, from: u32, to: u32, units: i64) {
        self.supply[from as usize] -= units;
        self.supply[to as usize] += units;
    }

    pub fn solve(&self, watch: &dyn Watch) -> Flow {
        let mut flow = Flow {
            amounts: vec![0; self.links.len()],
            carrying: vec![0; self.links.len().div_ceil(64)],
            potentials: vec![0; self.supply.len()],
        };
        let mut excess = self.supply.clone();
        let weighed = |(link, id): (&Link, u32)| ends(link, id).map(|(node, end)| (node, (end, link.weight)));
        let all = Buckets::new(excess.len(), self.links.iter().zip(0..).flat_map(weighed));
        let mut from_sources = false;
        // What is left shrinks by a like factor in each phase, so its logarithm measures the progress.
        let left =
            |excess: &[i64]| (100.0 * (excess.iter().map(|&units| units.max(0)).sum::<i64>() as f64).ln_1p()) as u64;
        let total = left(&excess);
        while excess.iter().any(|&units| units != 0) {
            watch.progress("balancing", total - left(&excess), total);
            flow.reprice(&all, &excess, from_sources);
            let tight: Vec<_> = self.links.iter().zip(0..).filter(|(link, _)| flow.slack(link) == 0).collect();
            let tight = Buckets::new(excess.len(), tight.iter().flat_map(|&(link, id)| ends(link, id)));
            flow.saturate(&tight, &mut excess);
            from_sources = !from_sources;
        }
        flow
    }
}

fn ends(link: &Link, id: u32) -> [(u32, End); 2] {
    [(link.from, End { other: link.to, code: 2 * id }), (link.to, End { other: link.from, code: 2 * id + 1 })]
}

impl Flow {
    /// The reduced weight: the least by which each unit on this link makes any flow dearer than this one.
    pub fn slack(&self, link: &Link) -> i64 {
        link.weight + self.potentials[link.from as usize] - self.potentials[link.to as usize]
    }

    fn carries(&self, end: End) -> bool {
        self.carrying[end.link() / 64] >> (end.link() % 64) & 1 == 1
    }

    /// Dijkstra's algorithm from all sources, or backward from all sinks, until it has met all of the others.
    fn reprice(&mut self, ends: &Buckets<(End, i64)>, excess: &[i64], from_sources: bool) {
        let sign = if from_sources { 1 } else { -1 };
        // Each node's distance, and beside it in the cache, its potential.
        let mut marks: Vec<(i64, i64)> =
            self.potentials.iter().map(|&potential| (i64::MAX, sign * potential)).collect();
        let mut wave: Vec<u32> = (0..excess.len() as u32).filter(|&node| sign * excess[node as usize] > 0).collect();
        wave.iter().for_each(|&node| marks[node as usize].0 = 0);
        let mut waves = Waves::new(std::mem::take(&mut wave));
        let mut unmet = excess.iter().filter(|&&units| sign * units < 0).count();
        let mut radius = 0;
        while unmet > 0 {
            radius = waves.next(&mut wave).expect("the supply can be delivered");
            wave.retain(|&node| marks[node as usize].0 == radius);
            unmet -= wave.iter().filter(|&&node| sign * excess[node as usize] < 0).count();
            for batch in wave.chunks(BATCH).take_while(|_| unmet > 0) {
                ends.warm(batch, |&(end, _)| marks[end.other as usize].0);
                for &node in batch {
                    let potential = marks[node as usize].1;
                    for &(end, weight) in &ends[node] {
                        let mark = &mut marks[end.other as usize];
                        let along = end.at_tail() == from_sources;
                        // Only a link that carries something can be taken backward, and such a link is tight.
                        let slack = if along { weight + potential - mark.1 } else { 0 };
                        if (radius + slack < mark.0) & (along | self.carries(end)) {
                            mark.0 = radius + slack;
                            waves.push(mark.0, end.other);
                        }
                    }
                }
            }
        }
        for (potential, (distance, _)) in self.potentials.iter_mut().zip(marks) {
            *potential += sign * distance.min(radius);
        }
    }

    /// A maximum preflow on the tight links, by push and relabel. What cannot arrive stays where it got stuck.
    fn saturate(&mut self, tight: &Buckets<End>, excess: &mut [i64]) {
        loop {
            let (mut heights, reached) = self.heights(tight, excess);
            let mut active: Vec<u32> = reached.iter().rev().copied().filter(|&n| excess[n as usize] > 0).collect();
            if active.is_empty() {
                return;
            }
            // Heights go stale as sinks fill. Once this much is spent, measuring them afresh is cheaper.
            let mut patience = (2 * reached.len() + tight.items.len() / 8) as i64;
            let (mut done, mut batch) = (0, Vec::new());
            while done < active.len() && patience > 0 {
                batch.clear();
                batch.extend(active[done..].iter().take(BATCH));
                done += batch.len();
                tight.warm(&batch, |end| i64::from(heights[end.other as usize]) ^ excess[end.other as usize]);
                for &node in &batch {
                    patience -= self.discharge(node, &tight[node], &mut heights, excess, &mut active) as i64;
                }
            }
            if done == active.len() {
                return;
            }
        }
    }

    /// Pushes a node's excess downhill, and raises the node if some is left. Gives how many links it looked at.
    fn discharge(
        &mut self,
        node: u32,
        ends: &[End],
        heights: &mut [u32],
        excess: &mut [i64],
        active: &mut Vec<u32>,
    ) -> usize {
        let (here, mut lowest) = (node as usize, NONE);
        for (looked, &end) in ends.iter().enumerate() {
            let there = end.other as usize;
            if (there == here) | !(end.at_tail() | self.carries(end)) {
                continue;
            }
            if heights[there] >= heights[here] {
                lowest = lowest.min(heights[there]);
                continue;
            }
            let (amount, carrying) = (&mut self.amounts[end.link()], &mut self.carrying[end.link() / 64]);
            let units = if end.at_tail() { excess[here] } else { excess[here].min(*amount) };
            *amount += if end.at_tail() { units } else { -units };
            *carrying = *carrying & !(1 << (end.link() % 64)) | u64::from(*amount > 0) << (end.link() % 64);
            if excess[there] <= 0 && excess[there] + units > 0 {
                active.push(end.other);
            }
            excess[there] += units;
            excess[here] -= units;
            if excess[here] == 0 {
                return looked + 1;
            }
        }
        heights[here] = lowest.saturating_add(1);
        active.extend((lowest != NONE).then_some(node));
        ends.len()
    }

    /// How many tight links each node is from a sink, and the nodes that have a way there, nearest first.
    fn heights(&self, tight: &Buckets<End>, excess: &[i64]) -> (Vec<u32>, Vec<u32>) {
        let mut heights = vec![NONE; excess.len()];
        let mut reached: Vec<u32> = (0..excess.len() as u32).filter(|&node| excess[node as usize] < 0).collect();
        reached.iter().for_each(|&sink| heights[sink as usize] = 0);
        let (mut done, mut found) = (0, reached.len());
        reached.resize(excess.len() + 1, 0);
        while done < found {
            let batch = done..found.min(done + BATCH);
            warm(reached[batch.clone()].iter().map(|&node| tight[node].first().map_or(0, |end| end.other)));
            done = batch.end;
            for position in batch {
                let node = reached[position];
                let above = heights[node as usize] + 1;
                // Without branches, which no processor could predict here.
                for &end in &tight[node] {
                    let height = &mut heights[end.other as usize];
                    let is_new = (*height == NONE) & (!end.at_tail() | self.carries(end));
                    *height = std::hint::select_unpredictable(is_new, above, *height);
                    reached[found] = end.other;
                    found += usize::from(is_new);
                }
            }
        }
        reached.truncate(found);
        (heights, reached)
    }
}
