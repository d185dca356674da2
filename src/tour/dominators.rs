//! The arcs that can only lead back to a node: every path to their tail has passed their head already.
//!
//! Lengauer and Tarjan's algorithm (1979), in its simple form.

use super::buckets::Buckets;
use super::region::{NONE, Region};

/// For each arc, whether it is open and its head dominates its tail.
pub fn returning_arcs(region: &Region) -> Vec<bool> {
    // Nodes go by their order in a depth-first search.
    let (mut numbers, mut parents) = (vec![NONE; region.nodes()], Vec::new());
    let mut stack = vec![(region.graph.start, 0)];
    while let Some((node, parent)) = stack.pop() {
        if numbers[node as usize] == NONE {
            let number = parents.len() as u32;
            numbers[node as usize] = number;
            parents.push(parent as usize);
            stack.extend(region.out[node].iter().map(|&arc| (region.head(arc), number)));
        }
    }
    let ends = |&arc: &u32| (numbers[region.head(arc) as usize], numbers[region.tail(arc) as usize]);
    let dominators = immediate_dominators(&parents, &Buckets::new(parents.len(), region.out.items.iter().map(ends)));

    // Each subtree of the dominator tree gets a range, within that of its parent.
    let mut sizes = vec![1; parents.len()];
    (1..parents.len()).rev().for_each(|node| sizes[dominators[node]] += sizes[node]);
    let (mut firsts, mut free) = (vec![0; parents.len()], vec![1; parents.len()]);
    for node in 1..parents.len() {
        firsts[node] = free[dominators[node]];
        free[dominators[node]] += sizes[node];
        free[node] = firsts[node] + 1;
    }
    let mut returning = vec![false; region.open.len()];
    for arc in &region.out.items {
        let (head, tail) = ends(arc);
        let (first, size) = (firsts[head as usize], sizes[head as usize]);
        returning[*arc as usize] = (first..first + size).contains(&firsts[tail as usize]);
    }
    returning
}

fn immediate_dominators(parents: &[usize], predecessors: &Buckets<u32>) -> Vec<usize> {
    let count = parents.len();
    let (mut semi, mut least): (Vec<usize>, Vec<usize>) = ((0..count).collect(), (0..count).collect());
    let (mut ancestors, mut dominators, mut path) = (parents.to_vec(), vec![0; count], Vec::new());
    let mut waiting = vec![Vec::new(); count];
    // The node with the least semidominator on the way up from `node`, through those above `done`.
    let mut evaluate = |node: usize, done: usize, semi: &[usize]| {
        let mut at = node;
        while at > done && ancestors[at] > done {
            path.push(at);
            at = ancestors[at];
        }
        while let Some(below) = path.pop() {
            let above = ancestors[below];
            if semi[least[above]] < semi[least[below]] {
                least[below] = least[above];
            }
            ancestors[below] = ancestors[above];
        }
        least[node]
    };
    for node in (0..count).rev() {
        for other in std::mem::take(&mut waiting[node]) {
            let best = evaluate(other, node, &semi);
            dominators[other] = if semi[best] < semi[other] { best } else { node };
        }
        for &before in &predecessors[node as u32] {
            semi[node] = semi[node].min(semi[evaluate(before as usize, node, &semi)]);
        }
        waiting[semi[node]].push(node);
    }
    for node in 1..count {
        if dominators[node] != semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}
