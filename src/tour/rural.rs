//! The rural postman: balance the required arcs with a flow, and join the pieces that this leaves apart.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::buckets::Buckets;
use super::counts::{Counts, Exits};
use super::demand::{Demand, Progress};
use super::euler;
use super::prune::prune;
use super::region::{NONE, Price, Region};
use super::relax::{self, Quota, Relaxation};
use super::{MOST_STEPS, Size, TooLarge, Tour};

/// A tour that meets the demand but may pass the cap, and a lower bound on its price.
pub fn tour(region: &Region, demand: &Demand) -> Result<(Tour, Price), TooLarge> {
    let relaxed = balance(region, &demand.arcs, &relax::quotas(region, demand));
    let bound = relaxed.price(region);
    if demand.groups.is_empty() {
        return Ok((connect(region, demand.arcs.clone(), relaxed)?, bound));
    }
    let through = |arcs: Vec<u32>| {
        let counts = balance(region, &arcs, &[]);
        connect(region, arcs, counts).map(|tour| prune(region, demand, &tour))
    };
    let mut tour = through([&demand.arcs[..], &representatives(region, demand, &relaxed)].concat())?;
    // The tour may meet a group earlier than by the arc that was chosen for it, and can then do without that arc.
    for _ in 0..region.rounds() {
        let price = region.price(&tour);
        if price <= bound || region.watch.interrupted() {
            break;
        }
        let mut progress = Progress::new(region, demand);
        match through(tour.steps.iter().copied().filter(|&arc| progress.take(arc)).collect()) {
            Ok(shorter) if region.price(&shorter) < price => tour = shorter,
            _ => break,
        }
    }
    Ok((tour, bound))
}

fn balance(region: &Region, arcs: &[u32], quotas: &[Quota]) -> Counts {
    Relaxation::new(region, arcs, quotas, 1, |price| region.weight(price)).counts
}

/// A tour of the required arcs, from the flow that balances them.
fn connect(region: &Region, mut required: Vec<u32>, mut counts: Counts) -> Result<Tour, TooLarge> {
    for round in 1.. {
        let joins = joins(region, &counts);
        if joins.is_empty() {
            break;
        }
        // The flow may rearrange itself around new joins, and come apart elsewhere. In the end it is held in place.
        if round > region.rounds() {
            required = region.out.items.iter().copied().filter(|&arc| counts.arcs[arc as usize] > 0).collect();
        }
        required.extend(joins);
        counts = balance(region, &required, &[]);
    }
    let size = counts.steps();
    Size::Steps.check(size as f64, MOST_STEPS)?;
    counts.leave_open();
    let mut exits = Exits::new(region, &counts);
    let mut tour = euler::trail(&mut exits, region.graph.start, Vec::new(), size as usize, region.watch);
    tour.ends.dedup();
    tour.ends.retain(|&end| end > 0);
    Ok(tour)
}

/// An arc for every group: one that the relaxed flow takes if possible, and the one that serves most groups.
fn representatives(region: &Region, demand: &Demand, relaxed: &Counts) -> Vec<u32> {
    let by_arc = demand.by_arc(region);
    let mut met = vec![false; demand.len()];
    let mut chosen = Vec::new();
    for need in demand.arcs.len()..demand.len() {
        if met[need] {
            continue;
        }
        let merit = |&&arc: &&u32| {
            (relaxed.arcs[arc as usize] > 0, by_arc[arc].len(), Reverse(region.prices[arc as usize]), Reverse(arc))
        };
        let arc = *demand.choices(need as u32).iter().max_by_key(merit).expect("a group has arcs");
        by_arc[arc].iter().for_each(|&need| met[need as usize] = true);
        chosen.push(arc);
    }
    chosen
}

/// Arcs that lead from the start to every piece of a balanced flow: Prim's algorithm, by shortest paths.
fn joins(region: &Region, counts: &Counts) -> Vec<u32> {
    let taken = region.out.items.iter().filter(|&&arc| counts.arcs[arc as usize] > 0);
    let taken = Buckets::new(region.nodes(), taken.map(|&arc| (region.tail(arc), region.head(arc))));
    let mut distances = vec![i64::MAX; region.nodes()];
    let mut apart = taken.items.len();
    let mut via = vec![NONE; region.nodes()];
    let (mut joins, mut queue) = (Vec::new(), BinaryHeap::new());
    let mut joined = vec![region.graph.start];
    loop {
        let mut fresh = Vec::new();
        while let Some(node) = joined.pop() {
            if std::mem::replace(&mut distances[node as usize], 0) != 0 {
                apart -= taken[node].len();
                joined.extend(&taken[node]);
                fresh.push(Reverse((0, node)));
            }
        }
        if apart == 0 {
            return joins;
        }
        queue.extend(fresh);
        while joined.is_empty() {
            let Reverse((distance, mut node)) = queue.pop().expect("the start leads everywhere");
            if distance > distances[node as usize] {
                continue;
            }
            if distance > 0 && !taken[node].is_empty() {
                while distances[node as usize] > 0 {
                    joined.push(node);
                    joins.push(via[node as usize]);
                    node = region.tail(via[node as usize]);
                }
                break;
            }
            for &arc in &region.out[node] {
                let (next, further) = (region.head(arc), distance + region.weight(region.prices[arc as usize]));
                if further < distances[next as usize] {
                    (distances[next as usize], via[next as usize]) = (further, arc);
                    queue.push(Reverse((further, next)));
                }
            }
        }
    }
}
