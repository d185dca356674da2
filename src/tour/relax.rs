//! Lower bounds. A tour is a balanced flow that is also connected; forgetting the second makes it easy.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::buckets::Buckets;
use super::counts::Counts;
use super::demand::Demand;
use super::flow::{Flow, Link, Network};
use super::region::{Least, Price, Region};

/// The most links that the search for cuts looks at, in each direction.
const CUT_WORK: usize = 5_000_000;

/// Arcs of which a tour takes at least so many, beyond the required ones. No two quotas share an arc.
pub type Quota<'a> = (&'a [u32], i64);

/// The cheapest balanced flow that takes the required arcs and fills the quotas. A quota is a gate that is entered as
/// one of its arcs would be, and left from the head of any.
pub struct Relaxation {
    /// How often it takes each arc, an arc that enters a gate included.
    pub counts: Counts,
    network: Network,
    flow: Flow,
    /// The moves that every tour makes outside the flow.
    fixed: Vec<(u32, u32)>,
}

impl Relaxation {
    pub fn new(region: &Region, arcs: &[u32], quotas: &[Quota], tests: i64, weigh: impl Fn(Price) -> i64) -> Self {
        let mut network = region.network(tests, &weigh);
        let mut fixed: Vec<_> = arcs.iter().map(|&arc| (region.tail(arc), region.head(arc))).collect();
        fixed.iter().for_each(|&(from, to)| network.carry(from, to, 1));
        let mut entries = Vec::new();
        for &(arcs, times) in quotas {
            let (entry, exit) = (network.node(-times), network.node(times));
            fixed.push((entry, exit));
            for &arc in arcs {
                entries.push((network.link(region.tail(arc), entry, weigh(region.prices[arc as usize])), arc));
                network.link(exit, region.head(arc), 0);
            }
        }
        fixed.push((region.nodes() as u32, region.graph.start));
        let flow = network.solve(region.watch);
        let mut counts = Counts::of(region, &flow);
        arcs.iter().for_each(|&arc| counts.arcs[arc as usize] += 1);
        entries.iter().for_each(|&(link, arc)| counts.arcs[arc as usize] += flow.amounts[link]);
        Self { counts, network, flow, fixed }
    }

    /// What being connected adds at least. Every fixed move must be reached from the start and lead back to it, so
    /// the slack of the links across each cut around it is still to be paid: Wong's dual ascent (1984), added to the
    /// flow as in Fischetti and Toth (1989).
    fn connection(&self, start: u32) -> Price {
        let slack = self.network.links.iter().map(|link| Link { weight: self.flow.slack(link), ..*link });
        let mut links: Vec<Link> =
            slack.chain(self.fixed.iter().map(|&(from, to)| Link { from, to, weight: 0 })).collect();
        let inward = self.ascend(start, &mut links);
        links.iter_mut().for_each(|link| (link.from, link.to) = (link.to, link.from));
        inward + self.ascend(start, &mut links)
    }

    fn ascend(&self, start: u32, links: &mut [Link]) -> Price {
        let nodes = self.network.supply.len();
        let entering = Buckets::new(nodes, links.iter().zip(0u32..).map(|(link, id)| (link.to, id)));
        let leaving = Buckets::new(nodes, links.iter().zip(0u32..).map(|(link, id)| (link.from, id)));
        let mut free = vec![false; nodes];
        let flood = |from: u32, free: &mut [bool], links: &[Link]| {
            let mut stack = vec![from];
            while let Some(node) = stack.pop() {
                if !std::mem::replace(&mut free[node as usize], true) {
                    let onward = leaving[node].iter().map(|&id| links[id as usize]);
                    stack.extend(onward.filter(|link| link.weight == 0).map(|link| link.to));
                }
            }
        };
        flood(start, &mut free, links);
        let (mut gain, mut work) = (0, 0);
        for &(terminal, _) in &self.fixed {
            if free[terminal as usize] || work > CUT_WORK {
                continue;
            }
            let mut distances = FxHashMap::default();
            let mut inside = Vec::new();
            let mut queue = BinaryHeap::from([Reverse((0, terminal))]);
            let radius = loop {
                let Reverse((distance, node)) = queue.pop().expect("the start leads everywhere");
                if free[node as usize] {
                    break distance;
                }
                if let Entry::Vacant(unseen) = distances.entry(node) {
                    unseen.insert(distance);
                    inside.push(node);
                    work += entering[node].len();
                    let before = entering[node].iter().map(|&id| links[id as usize]);
                    queue.extend(before.map(|link| Reverse((distance + link.weight, link.from))));
                }
            };
            gain += radius;
            for &id in inside.iter().flat_map(|&node| &entering[node]) {
                let link = &mut links[id as usize];
                link.weight -= (distances.get(&link.from).unwrap_or(&radius) - distances[&link.to]).max(0);
            }
            for &id in inside.iter().flat_map(|&node| &entering[node]) {
                let link = links[id as usize];
                if link.weight == 0 && free[link.from as usize] {
                    flood(link.to, &mut free, links);
                }
            }
        }
        gain
    }
}

/// One step for each of some groups that share no arc.
pub fn quotas<'a>(region: &Region, demand: &'a Demand) -> Vec<Quota<'a>> {
    let groups = demand.disjoint(region).into_iter().skip(demand.arcs.len());
    groups.map(|need| (demand.choices(need), 1)).collect()
}

/// No tour that meets the demand has a lower price.
pub fn bound(region: &Region, demand: &Demand) -> Price {
    let groups = quotas(region, demand);
    let price = |quotas: &[Quota], tests| {
        let relaxation = Relaxation::new(region, &demand.arcs, quotas, tests, |price| price);
        relaxation.counts.price(region).saturating_add(relaxation.connection(region.graph.start))
    };
    if !region.capped() {
        return price(&groups, 1);
    }
    let (mut tests, layers) = layers(region, demand);
    let layers: Vec<Quota> = layers.iter().map(|(arcs, times)| (&arcs[..], *times)).collect();
    let neither = (layers.is_empty() && groups.is_empty()).then_some(&groups);
    let (by_steps, mut best) = (region.by_steps(), 0);
    for quotas in [&layers, &groups].into_iter().filter(|quotas| !quotas.is_empty()).chain(neither) {
        // More tests need more steps, which may need more tests.
        for _ in 0..region.rounds() {
            let steps = Relaxation::new(&by_steps, &demand.arcs, quotas, tests, |price| price).counts.steps();
            let needed = (steps as usize).div_ceil(region.cap) as i64;
            if needed <= tests {
                break;
            }
            tests = needed;
        }
        best = best.max(price(quotas, tests));
    }
    best
}

/// The fewest tests under the cap, and quotas on the arcs that lead one step further from the start. A test spends
/// some of its steps on getting deep and getting out, so the needs that lie deep take many tests, and each of those
/// passes every depth above them.
fn layers(region: &Region, demand: &Demand) -> (i64, Vec<(Vec<u32>, i64)>) {
    let (before, after) = (region.paths_from(region.graph.start, Least::Steps), region.paths_to_end(Least::Steps));
    let place = |need: u32| {
        let arcs = demand.choices(need).iter();
        let depth = arcs.clone().map(|&arc| before.steps(region.tail(arc))).min();
        (depth.unwrap_or(0), arcs.map(|&arc| after.steps(region.head(arc))).min().unwrap_or(0))
    };
    let mut places: Vec<(usize, usize)> = demand.disjoint(region).into_iter().map(place).collect();
    places.sort_unstable_by_key(|&place| Reverse(place));
    // How many tests reach each depth.
    let mut tests = vec![0; places[0].0 + 1];
    let mut way_out = usize::MAX;
    for (deeper, &(depth, out)) in places.iter().enumerate() {
        way_out = way_out.min(out);
        tests[depth] = (deeper + 1).div_ceil(region.cap - depth - way_out) as i64;
    }
    for depth in (1..tests.len()).rev() {
        tests[depth - 1] = tests[depth - 1].max(tests[depth]);
    }
    let mut layers: Vec<(Vec<u32>, i64)> = tests[1..].iter().map(|&times| (Vec::new(), times)).collect();
    let layer = |arc: u32| {
        let depth = before.steps(region.tail(arc));
        (before.steps(region.head(arc)) > depth && depth + 1 < tests.len()).then_some(depth)
    };
    region.out.items.iter().for_each(|&arc| layer(arc).into_iter().for_each(|depth| layers[depth].0.push(arc)));
    demand.arcs.iter().filter_map(|&arc| layer(arc)).for_each(|depth| layers[depth].1 -= 1);
    layers.retain(|&(_, times)| times > 0);
    (tests[0], layers)
}
