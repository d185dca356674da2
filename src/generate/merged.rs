//! A graph in which all copies of one element are one arc.
//!
//! Flattening copies an element to each state from which it can be taken, and any copy covers it. Choosing among them
//! is NP-hard. Merging their sources, and their targets, leaves a plain postman problem that is no dearer. Where the
//! merged nodes are interchangeable, as GraphWalker's shared states are, its tour can be walked as it is.

use crate::tour::{Access, Arc, Buckets, Graph, Needs, Tour};

pub struct Merged {
    /// Has an arc for each kind.
    pub graph: Graph,
    /// The kind of each arc of the original.
    pub kinds: Vec<u32>,
    /// The open arcs of each kind, by the node that they leave.
    copies: Buckets<(u32, u32)>,
}

impl Merged {
    pub fn has_copies(mut kinds: impl Iterator<Item = u32> + Clone) -> bool {
        let mut seen = vec![false; kinds.clone().max().map_or(0, |kind| kind as usize + 1)];
        kinds.any(|kind| std::mem::replace(&mut seen[kind as usize], true))
    }

    /// None if no two arcs are of one kind.
    pub fn new(original: &Graph, access: &[Access], kinds: Vec<u32>) -> Option<Self> {
        if !Self::has_copies(kinds.iter().copied()) {
            return None;
        }
        let count = kinds.iter().max()? + 1;
        let open = original.arcs.iter().zip(0u32..).filter(|&(_, id)| access[id as usize] == Access::Open);
        let mut copies = Buckets::new(count as usize, open.map(|(arc, id)| (kinds[id as usize], (arc.from, id))));
        let mut sets = Sets((0..original.finals.len() as u32).collect());
        let arc = |&(_, id): &(u32, u32)| original.arcs[id as usize];
        for kind in 0..count {
            copies[kind].sort_unstable();
            for pair in copies[kind].windows(2) {
                sets.unite(arc(&pair[0]).from, arc(&pair[1]).from);
                sets.unite(arc(&pair[0]).to, arc(&pair[1]).to);
            }
        }
        let nowhere = original.finals.len() as u32;
        let mut finals = vec![false; nowhere as usize + 1];
        (0..nowhere).for_each(|node| finals[sets.find(node) as usize] |= original.finals[node as usize]);
        let arcs = (0..count).map(|kind| match copies[kind].iter().map(arc).min_by(|a, b| a.cost.total_cmp(&b.cost)) {
            Some(Arc { from, to, cost }) => Arc { from: sets.find(from), to: sets.find(to), cost },
            None => Arc { from: nowhere, to: nowhere, cost: 1.0 },
        });
        let graph = Graph { arcs: arcs.collect(), start: sets.find(original.start), finals, ..*original };
        Some(Self { graph, kinds, copies })
    }

    /// Needs in the original, as needs here.
    pub fn needs(&self, needs: &Needs) -> Needs {
        let kinds = |arcs: &Vec<u32>| arcs.iter().map(|&arc| self.kinds[arc as usize]).collect();
        Needs { arcs: kinds(&needs.arcs), groups: needs.groups.iter().map(kinds).collect(), ..*needs }
    }

    /// The same tour in the original, if a copy of each arc leaves the node where it is needed.
    pub fn realize(&self, original: &Graph, mut tour: Tour) -> Option<Tour> {
        let mut start = 0;
        for &end in &tour.ends {
            let mut node = original.start;
            for step in &mut tour.steps[start..end] {
                let copies = &self.copies[*step];
                (_, *step) = *copies.get(copies.partition_point(|copy| copy.0 < node)).filter(|copy| copy.0 == node)?;
                node = original.arcs[*step as usize].to;
            }
            start = original.finals[node as usize].then_some(end)?;
        }
        Some(tour)
    }
}

/// Union-find: each node's parent.
struct Sets(Vec<u32>);

impl Sets {
    fn find(&mut self, mut node: u32) -> u32 {
        while self.0[node as usize] != node {
            self.0[node as usize] = self.0[self.0[node as usize] as usize];
            node = self.0[node as usize];
        }
        node
    }

    fn unite(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
