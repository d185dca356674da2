//! Drops the loops, endings and tests that meet no need which the rest of a tour does not.

use super::Tour;
use super::demand::Demand;
use super::region::{NONE, Region};

pub fn prune(region: &Region, demand: &Demand, tour: &Tour) -> Tour {
    let by_arc = demand.by_arc(region);
    let count = |served: &mut [i64], arcs: &[u32], change: i64| {
        arcs.iter().flat_map(|&arc| &by_arc[arc]).for_each(|&need| served[need as usize] += change);
    };
    let mut served = vec![0; demand.len()];
    count(&mut served, &tour.steps, 1);
    // How many steps of the test had been taken when it last stood at each node.
    let mut visits = vec![NONE; region.nodes()];
    let (mut pruned, mut kept) = (Tour::default(), Vec::new());
    for test in tour.tests() {
        let node =
            |kept: &[u32], steps: usize| steps.checked_sub(1).map_or(region.graph.start, |at| region.head(kept[at]));
        // The steps from here on are spare, and not counted in `served` until one that is needed follows.
        let mut spare = 0;
        visits[region.graph.start as usize] = 0;
        for &arc in test {
            let (head, visit) = (region.head(arc), visits[region.head(arc) as usize] as usize);
            kept.push(arc);
            count(&mut served, &[arc], -1);
            if by_arc[arc].iter().any(|&need| served[need as usize] == 0) {
                count(&mut served, &kept[spare..], 1);
                spare = kept.len();
            } else if (spare..kept.len()).contains(&visit) && node(&kept, visit) == head {
                kept.truncate(visit);
            }
            visits[head as usize] = kept.len() as u32;
        }
        if spare > 0 {
            let end = (spare..kept.len()).find(|&steps| region.graph.finals[node(&kept, steps) as usize]);
            kept.truncate(end.unwrap_or(kept.len()));
            count(&mut served, &kept[spare..], 1);
            pruned.push(kept.iter().copied());
        }
        kept.clear();
    }
    pruned
}
