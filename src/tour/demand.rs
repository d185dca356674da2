//! Needs in their simplest form: only what can be met, and nothing that a required arc meets already.

use super::Needs;
use super::buckets::Buckets;
use super::dominators::returning_arcs;
use super::region::Region;

/// Needs are numbered: first the required arcs, then the groups.
pub struct Demand {
    pub arcs: Vec<u32>,
    /// Each has several arcs. The smallest come first.
    pub groups: Vec<Vec<u32>>,
}

impl Demand {
    pub fn new(region: &Region, needs: &Needs) -> Self {
        let open = |arc: &u32| region.open[*arc as usize];
        let mut groups: Vec<Vec<u32>> =
            needs.groups.iter().map(|group| group.iter().copied().filter(open).collect()).collect();
        for group in &mut groups {
            group.sort_unstable();
            group.dedup();
        }
        if !groups.is_empty() {
            keep_first_arrivals(region, &mut groups);
        }
        let mut required = vec![false; region.open.len()];
        let alone = groups.iter().filter(|group| group.len() == 1).flatten();
        needs.arcs.iter().chain(alone).copied().filter(open).for_each(|arc| required[arc as usize] = true);
        groups.retain(|group| !group.is_empty() && !group.iter().any(|&arc| required[arc as usize]));
        groups.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        groups.dedup();
        Self { arcs: (0..required.len() as u32).filter(|&arc| required[arc as usize]).collect(), groups }
    }

    pub fn len(&self) -> usize {
        self.arcs.len() + self.groups.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The arcs that meet a need.
    pub fn choices(&self, need: u32) -> &[u32] {
        match self.arcs.get(need as usize) {
            Some(arc) => std::slice::from_ref(arc),
            None => &self.groups[need as usize - self.arcs.len()],
        }
    }

    /// The needs that each arc meets.
    pub fn by_arc(&self, region: &Region) -> Buckets<u32> {
        let pairs = (0..self.len() as u32).flat_map(|need| self.choices(need).iter().map(move |&arc| (arc, need)));
        Buckets::new(region.open.len(), pairs)
    }

    /// Needs of which no two share an arc, so that each takes a step of its own.
    pub fn disjoint(&self, region: &Region) -> Vec<u32> {
        let mut taken = vec![false; region.open.len()];
        let mut claim = |arcs: &[u32]| {
            let free = arcs.iter().all(|&arc| !taken[arc as usize]);
            arcs.iter().for_each(|&arc| taken[arc as usize] |= free);
            free
        };
        (0..self.len() as u32).filter(|&need| claim(self.choices(need))).collect()
    }
}

/// Where a group holds every arc by which a node can first be reached, drops those that only return to that node.
/// In a tree of menus that leaves one arc for each node, and so an easy problem.
fn keep_first_arrivals(region: &Region, groups: &mut [Vec<u32>]) {
    let returning = returning_arcs(region);
    let count = |missing: &mut [i64], arcs: &[u32], change: i64| {
        let arrivals = arcs.iter().filter(|&&arc| !returning[arc as usize]);
        arrivals.for_each(|&arc| missing[region.head(arc) as usize] += change);
    };
    // For each node, the first arrivals that the current group lacks. No arc stands for the arrival at the start.
    let mut missing = vec![0; region.nodes()];
    missing[region.graph.start as usize] = 1;
    count(&mut missing, &region.out.items, 1);
    for group in groups {
        count(&mut missing, group, -1);
        group.retain(|&arc| !returning[arc as usize] || missing[region.head(arc) as usize] > 0);
        count(&mut missing, group, 1);
    }
}

/// Which needs some steps have met so far.
pub struct Progress {
    by_arc: Buckets<u32>,
    met: Vec<bool>,
}

impl Progress {
    pub fn new(region: &Region, demand: &Demand) -> Self {
        Self { by_arc: demand.by_arc(region), met: vec![false; demand.len()] }
    }

    pub fn gains(&self, arc: u32) -> bool {
        self.by_arc[arc].iter().any(|&need| !self.met[need as usize])
    }

    /// Takes a step, and tells whether it met something new.
    pub fn take(&mut self, arc: u32) -> bool {
        let gains = self.gains(arc);
        self.by_arc[arc].iter().for_each(|&need| self.met[need as usize] = true);
        gains
    }
}
