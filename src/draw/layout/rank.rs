//! Ranks for the nodes of a graph, such that the ends of every arc differ, and most arcs are short and point down.

use std::collections::VecDeque;

/// How many ranks of length an arc that points up is as bad as.
const UPWARD_PENALTY: usize = 1;
const TIGHTENING_ROUNDS: usize = 8;

/// `starts` come first. Nodes without arcs are dealt out in a square.
pub fn ranks(count: usize, arcs: &[(usize, usize)], starts: &[usize]) -> Vec<usize> {
    let (mut onward, mut neighbours) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    let mut is_entered = vec![false; count];
    for &(from, to) in arcs {
        onward[from].push(to);
        neighbours[from].push(to);
        neighbours[to].push(from);
        is_entered[to] = true;
    }
    let sources = (0..count).filter(|&node| !is_entered[node]);
    let roots: Vec<usize> = starts.iter().copied().chain(sources).chain(0..count).collect();
    let cost = |ranks: &Vec<usize>| -> usize {
        let of = |from: usize, to: usize| from.abs_diff(to) + UPWARD_PENALTY * usize::from(from > to);
        arcs.iter().map(|&(from, to)| of(ranks[from], ranks[to])).sum()
    };
    // Depth first follows a workflow; breadth first keeps a dense machine shallow.
    let orders = [depth_first(&onward, &roots), breadth_first(&onward, &roots)];
    let mut ranks = orders.iter().map(|order| along(order, &neighbours)).min_by_key(cost).unwrap_or_default();
    let alone: Vec<usize> = (0..count).filter(|&node| neighbours[node].is_empty()).collect();
    let columns = (alone.len() as f64).sqrt().ceil() as usize;
    alone.iter().enumerate().for_each(|(position, &node)| ranks[node] = position / columns);
    ranks
}

/// The reverse of the order in which the search leaves the nodes.
fn depth_first(onward: &[Vec<usize>], roots: &[usize]) -> Vec<usize> {
    let (mut is_met, mut order) = (vec![false; onward.len()], Vec::new());
    for &root in roots {
        let mut path =
            Vec::from_iter((!std::mem::replace(&mut is_met[root], true)).then(|| (root, onward[root].iter())));
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut is_met[next], true)) {
                Some(&next) => path.push((next, onward[next].iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}

fn breadth_first(onward: &[Vec<usize>], roots: &[usize]) -> Vec<usize> {
    let (mut is_met, mut order) = (vec![false; onward.len()], Vec::new());
    for &root in roots {
        let mut queue = VecDeque::from([root]);
        while let Some(node) = queue.pop_front() {
            if !std::mem::replace(&mut is_met[node], true) {
                order.push(node);
                queue.extend(&onward[node]);
            }
        }
    }
    order
}

/// Ranks that put each node below its neighbours that come earlier in `order`.
fn along(order: &[usize], neighbours: &[Vec<usize>]) -> Vec<usize> {
    let (mut position, mut ranks) = (vec![0; order.len()], vec![0; order.len()]);
    order.iter().enumerate().for_each(|(at, &node)| position[node] = at);
    let position = &position;
    let side = |node: usize, is_earlier: bool| {
        neighbours[node].iter().copied().filter(move |&other| (position[other] < position[node]) == is_earlier)
    };
    for &node in order {
        ranks[node] = side(node, true).map(|above| ranks[above] + 1).max().unwrap_or(0);
    }
    // A node with more arcs below it than above shortens them by sinking.
    for &node in std::iter::repeat_n(order, TIGHTENING_ROUNDS).flat_map(|order| order.iter().rev()) {
        if side(node, false).count() > side(node, true).count() {
            ranks[node] = side(node, false).map(|below| ranks[below] - 1).min().unwrap_or(0);
        }
    }
    ranks
}
