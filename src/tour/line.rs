//! The line graph written out, for when only some walks of k arcs are needed, or tests have a cap.

use std::ops::Range;

use super::region::{NONE, Region};
use super::{Arc, Graph, TooLarge, fold};

/// The most walks that are written out.
pub const MOST_LISTED_WALKS: u64 = 10_000_000;

/// What the arcs of a line graph stand for.
pub struct LineGraph {
    /// The arcs that complete a walk of k arcs, or a shorter test that cannot be made longer.
    pub targets: Vec<u32>,
    /// The original's arc that each arc takes.
    pub originals: Vec<u32>,
    /// The arcs that leave each node, ordered as their originals are.
    leaving: Vec<Range<u32>>,
    /// For each node, the walk that it remembers.
    memories: Vec<u32>,
    /// Each walk's prefix and last arc.
    walks: Vec<(u32, u32)>,
}

impl LineGraph {
    /// A graph whose nodes remember the last k - 1 arcs of the original. Both have the same tests, step for step.
    pub fn new(original: &Graph, k: usize) -> Result<(Graph, Self), TooLarge> {
        let region = Region::new(original, None, 0);
        fold::count(&region, k, MOST_LISTED_WALKS)?;
        // Every walk of fewer than k arcs, by length. The first are the nodes themselves.
        let mut walks = vec![(NONE, NONE); region.nodes()];
        let mut ends: Vec<u32> = (0..region.nodes() as u32).collect();
        let (mut suffixes, mut extensions) = (vec![NONE; region.nodes()], Vec::new());
        for length in 0..k - 1 {
            for prefix in extensions.len()..walks.len() {
                extensions.push(walks.len() as u32);
                for (&arc, branch) in region.out[ends[prefix]].iter().zip(0..) {
                    walks.push((prefix as u32, arc));
                    ends.push(region.head(arc));
                    let suffix =
                        if length == 0 { region.head(arc) } else { extensions[suffixes[prefix] as usize] + branch };
                    suffixes.push(suffix);
                }
            }
        }
        let closed = region.out.items.iter().any(|&arc| region.head(arc) == original.start);
        let mut graph = Graph { start: 0, finals: Vec::new(), arcs: Vec::new(), reset_cost: original.reset_cost };
        let mut nodes = vec![NONE; walks.len()];
        nodes[original.start as usize] = 0;
        let (targets, originals, leaving, memories) = (Vec::new(), Vec::new(), Vec::new(), vec![original.start]);
        let mut line = Self { targets, originals, leaving, memories, walks };
        while let Some(&walk) = line.memories.get(line.leaving.len()) {
            let (from, walk, first) = (line.leaving.len() as u32, walk as usize, line.originals.len() as u32);
            let full = walk >= extensions.len();
            for (&arc, branch) in region.out[ends[walk]].iter().zip(0..) {
                let next = extensions[if full { suffixes[walk] as usize } else { walk }] + branch;
                if nodes[next as usize] == NONE {
                    nodes[next as usize] = line.memories.len() as u32;
                    line.memories.push(next);
                }
                if full || !closed && region.out[region.head(arc)].is_empty() {
                    line.targets.push(first + branch);
                }
                graph.arcs.push(Arc { from, to: nodes[next as usize], ..original.arcs[arc as usize] });
                line.originals.push(arc);
            }
            graph.finals.push(original.finals[ends[walk] as usize]);
            line.leaving.push(first..line.originals.len() as u32);
        }
        Ok((graph, line))
    }

    /// The original's arcs that an arc completes.
    pub fn walk(&self, arc: u32) -> Vec<u32> {
        let memory = self.walks[self.memories[self.leaving.partition_point(|arcs| arcs.end <= arc)] as usize];
        let earlier = std::iter::successors(Some(memory), |&(prefix, _)| self.walks.get(prefix as usize).copied());
        let mut arcs: Vec<u32> = earlier.map(|(_, arc)| arc).take_while(|&arc| arc != NONE).collect();
        arcs.reverse();
        arcs.push(self.originals[arc as usize]);
        arcs
    }

    /// The arc that leaves a node by an arc of the original.
    pub fn arc(&self, node: u32, original: u32) -> Option<u32> {
        let Range { start, end } = self.leaving[node as usize];
        Some(start + self.originals[start as usize..end as usize].binary_search(&original).ok()? as u32)
    }
}
