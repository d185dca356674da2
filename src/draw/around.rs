//! The part of a picture that lies around one state.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrow, Node, Picture, Shape, joined};
use crate::diagnostic::{Diagnostic, Result, plural};

impl Picture {
    /// The nodes with this id or, failing that, with this name.
    pub fn find(&self, state: &str) -> Result<Vec<usize>> {
        let named = |name: fn(&Node) -> &str| {
            let found: Vec<usize> = (0..self.nodes.len()).filter(|&node| name(&self.nodes[node]) == state).collect();
            Some(found).filter(|found| !found.is_empty() && !state.is_empty())
        };
        named(|node| &node.id).or_else(|| named(|node| &node.name)).ok_or_else(|| {
            let names = self.nodes.iter().map(|node| &*node.name).filter(|name| !name.is_empty());
            Diagnostic::new(format!("there is no state `{state}`")).suggest(state, names)
        })
    }

    /// The first states.
    pub fn beginning(&self) -> Vec<usize> {
        let starts = self.arrows.iter().filter(|arrow| self.nodes[arrow.from].shape == Shape::Start);
        starts.map(|arrow| arrow.to).collect()
    }

    /// The states at most `depth` arrows from `centre`, either way, or the nearest that `most_lines` can join. Each
    /// notes how many of its arrows were left out.
    pub fn around(&self, centre: &[usize], depth: usize, most_lines: usize) -> Self {
        let is_kept = self.nearest(centre, depth, most_lines);
        let mut cut = vec![0usize; self.nodes.len()];
        let (arrows, others): (Vec<_>, Vec<_>) = self.arrows.iter().partition(|it| is_kept[it.from] && is_kept[it.to]);
        others.iter().flat_map(|arrow| [arrow.from, arrow.to]).for_each(|end| cut[end] += 1);
        let kept = || (0..self.nodes.len()).filter(|&node| is_kept[node]);
        let place: FxHashMap<usize, usize> = kept().zip(0..).collect();
        let nodes = kept().map(|index| {
            let node = &self.nodes[index];
            let more = if cut[index] > 0 { format!("+ {}", plural(cut[index], "transition")) } else { String::new() };
            let parent = node.parent.map(|parent| place[&parent]);
            Node { note: joined([&node.note, &more], ", "), parent, ..node.clone() }
        });
        let arrows = arrows.into_iter().map(|it| Arrow { from: place[&it.from], to: place[&it.to], ..it.clone() });
        Self { title: self.title.clone(), nodes: nodes.collect(), arrows: arrows.collect() }
    }

    /// By node, whether it is kept. With a node come those that it lies in, and with the centre all that lies in it.
    fn nearest(&self, centre: &[usize], depth: usize, most_lines: usize) -> Vec<bool> {
        let mut neighbours = vec![Vec::new(); self.nodes.len()];
        for line in self.lines() {
            let Arrow { from, to, .. } = self.arrows[line[0]];
            neighbours[from].push(to);
            neighbours[to].extend((from != to).then_some(from));
        }
        let centre: FxHashSet<usize> = centre.iter().copied().collect();
        let mut is_met: Vec<bool> =
            (0..self.nodes.len()).map(|node| self.outward(node).any(|outer| centre.contains(&outer))).collect();
        let mut queue: VecDeque<_> = (0..self.nodes.len()).filter(|&node| is_met[node]).map(|node| (node, 0)).collect();
        let (mut is_kept, mut lines) = (vec![false; self.nodes.len()], 0);
        while let Some((node, distance)) = queue.pop_front() {
            lines += neighbours[node].iter().filter(|&&other| is_kept[other] || other == node).count().max(1);
            if lines > most_lines {
                break;
            }
            self.outward(node).for_each(|outer| is_kept[outer] = true);
            for &next in &neighbours[node] {
                let is_near = distance < depth || self.nodes[next].shape == Shape::Start;
                if is_near && !std::mem::replace(&mut is_met[next], true) {
                    queue.push_back((next, distance + 1));
                }
            }
        }
        is_kept
    }
}
