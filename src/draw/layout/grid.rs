//! Slots in layers, joined only to those of the next layer: their order, for few crossings, and their places.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// About how many slots are visited in looking for an order, and in placing them.
const EFFORT: usize = 400_000;
const SWEEPS: usize = 6;
const STRAIGHTENINGS: usize = 3;
const MOST_TRIES: usize = 40;

#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub layer: usize,
    /// The room that it needs on either side of `x`.
    pub left: f64,
    pub right: f64,
    pub height: f64,
    /// A link passes through it, and should do so in a straight line.
    pub is_passage: bool,
    pub x: f64,
}

#[derive(Default)]
pub struct Grid {
    pub slots: Vec<Slot>,
    pub layers: Vec<Vec<usize>>,
    /// By slot: those that it is joined to in the layer above, and in the layer below.
    joins: Vec<[Vec<usize>; 2]>,
}

impl Grid {
    pub fn add(&mut self, slot: Slot) -> usize {
        self.layers.resize(self.layers.len().max(slot.layer + 1), Vec::new());
        self.layers[slot.layer].push(self.slots.len());
        self.slots.push(slot);
        self.joins.push(Default::default());
        self.slots.len() - 1
    }

    pub fn join(&mut self, upper: usize, lower: usize) {
        self.joins[upper][1].push(lower);
        self.joins[lower][0].push(upper);
    }

    /// Sorts each layer by where its slots' neighbours lie, down and up in turn, from several beginnings.
    pub fn order(&mut self) {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let mut position = self.depth_first();
        let (mut best, mut fewest) = (self.layers.clone(), usize::MAX);
        for _ in 0..(EFFORT / (SWEEPS * self.slots.len().max(1))).clamp(1, MOST_TRIES) {
            for layer in &mut self.layers {
                layer.sort_by_key(|&slot| position[slot]);
                layer.iter().enumerate().for_each(|(at, &slot)| position[slot] = at);
            }
            for sweep in 0..SWEEPS {
                let crossings = self.crossings(&position);
                if crossings < fewest {
                    (best, fewest) = (self.layers.clone(), crossings);
                }
                self.sweep(sweep % 2, &mut position);
            }
            if fewest == 0 {
                break;
            }
            position.shuffle(&mut random);
        }
        self.layers = best;
    }

    /// By slot, when a search along the joins meets it. This order draws a tree without crossings.
    fn depth_first(&self) -> Vec<usize> {
        let (mut met, mut count) = (vec![usize::MAX; self.slots.len()], 0..);
        let mut pending: Vec<usize> = self.layers.iter().flatten().rev().copied().collect();
        while let Some(slot) = pending.pop() {
            if met[slot] == usize::MAX {
                met[slot] = count.next().unwrap_or_default();
                pending.extend(self.joins[slot].iter().flat_map(|side| side.iter().rev()));
            }
        }
        met
    }

    /// Slots without a neighbour on `side` stay where they are.
    fn sweep(&mut self, side: usize, position: &mut [usize]) {
        let count = self.layers.len();
        for step in 0..count {
            let layer = &mut self.layers[if side == 0 { step } else { count - 1 - step }];
            let joined = |slot: usize| &self.joins[slot][side];
            let mean =
                |slot| joined(slot).iter().map(|&it| position[it] as f64).sum::<f64>() / joined(slot).len() as f64;
            let mut moving: Vec<(f64, usize)> =
                layer.iter().filter(|&&slot| !joined(slot).is_empty()).map(|&slot| (mean(slot), slot)).collect();
            moving.sort_by(|a, b| a.0.total_cmp(&b.0));
            layer.iter_mut().filter(|slot| !joined(**slot).is_empty()).zip(moving).for_each(|(at, it)| *at = it.1);
            layer.iter().enumerate().for_each(|(at, &slot)| position[slot] = at);
        }
    }

    fn crossings(&self, position: &[usize]) -> usize {
        let mut crossings = 0;
        for layer in &self.layers {
            // The lower ends of the joins further left, sorted.
            let mut ends: Vec<usize> = Vec::new();
            for &slot in layer {
                let own = || self.joins[slot][1].iter().map(|&lower| position[lower]);
                crossings += own().map(|end| ends.len() - ends.partition_point(|&it| it <= end)).sum::<usize>();
                own().for_each(|end| ends.insert(ends.partition_point(|&it| it <= end), end));
            }
        }
        crossings
    }

    /// Moves each layer in turn as near to its neighbours as its order allows. The first half of the rounds minimise
    /// squared distances, which centres; the others reweight towards absolute ones, which straightens.
    pub fn place(&mut self) {
        let (rounds, count) = ((5 * EFFORT / self.slots.len().max(1)).clamp(12, 120), self.layers.len());
        for round in 0..rounds {
            for step in 0..count {
                let layer = &self.layers[if round % 2 == 0 { step } else { count - 1 - step }];
                let wishes = layer.iter().map(|&slot| self.wish(slot, round >= rounds / 2));
                for (&slot, x) in layer.iter().zip(spread(wishes)) {
                    self.slots[slot].x = x;
                }
            }
        }
    }

    /// Lines up the passages of each chain, in runs as long as their neighbours leave room for.
    pub fn straighten(&mut self, chains: &[Vec<usize>]) {
        let mut beside = vec![[None; 2]; self.slots.len()];
        for pair in self.layers.iter().flat_map(|layer| layer.windows(2)) {
            (beside[pair[0]][1], beside[pair[1]][0]) = (Some(pair[1]), Some(pair[0]));
        }
        for chain in std::iter::repeat_n(chains, STRAIGHTENINGS).flatten() {
            let mut rest = &chain[1..chain.len() - 1];
            while !rest.is_empty() {
                let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
                let fits = |&&index: &&usize| {
                    let (slot, [left, right]) = (self.slots[index], beside[index].map(|it| Some(self.slots[it?])));
                    let least = left.map_or(low, |left| low.max(left.x + left.right + slot.left));
                    let most = right.map_or(high, |right| high.min(right.x - right.left - slot.right));
                    (least <= most + 1e-6).then(|| (low, high) = (least, most)).is_some()
                };
                let (run, later) = rest.split_at(rest.iter().take_while(fits).count().max(1));
                let x = self.slots[run[run.len() / 2]].x.max(low).min(high);
                run.iter().for_each(|&slot| self.slots[slot].x = x);
                rest = later;
            }
        }
    }

    fn wish(&self, index: usize, straightens: bool) -> Wish {
        let slot = self.slots[index];
        let (mut weight, mut sum) = (1e-6, 0.0);
        for other in self.joins[index].iter().flatten().map(|&other| self.slots[other]) {
            let pull = if slot.is_passage && other.is_passage { 4.0 } else { 1.0 };
            let pull = if straightens { pull / (other.x - slot.x).abs().max(0.2) } else { pull };
            (weight, sum) = (weight + pull, sum + pull * other.x);
        }
        Wish { x: sum / weight, weight, left: slot.left, right: slot.right }
    }
}

/// Where something would like to be, how much so, and the room that it needs on either side.
pub struct Wish {
    pub x: f64,
    pub weight: f64,
    pub left: f64,
    pub right: f64,
}

/// The places nearest to the wishes, by least squares, that keep their order and room: adjacent violators are pooled.
pub fn spread(wishes: impl Iterator<Item = Wish>) -> Vec<f64> {
    let (mut offsets, mut edge) = (Vec::new(), 0.0);
    // The shift of each pool, its weight, and the end of its members.
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    for wish in wishes {
        let offset = edge + wish.left;
        edge = offset + wish.right;
        offsets.push(offset);
        let (mut shift, mut weight) = (wish.x - offset, wish.weight);
        while let Some((other, more, _)) = pools.pop_if(|last| last.0 > shift) {
            (shift, weight) = ((shift * weight + other * more) / (weight + more), weight + more);
        }
        pools.push((shift, weight, offsets.len()));
    }
    let mut start = 0;
    for (shift, _, end) in pools {
        offsets[std::mem::replace(&mut start, end)..end].iter_mut().for_each(|offset| *offset += shift);
    }
    offsets
}
