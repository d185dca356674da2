//! A finite graph that every run of the model is a walk of. Its nodes are sets of configurations: single ones where
//! they are few, and widened intervals where they are not. What no walk does, no run does.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::image::Care;
use crate::explore::{Explorer, Goal};
use crate::model::{Configuration, Model, TransitionId};
use crate::script::{Interval, Type, Value};

/// What a sketch tells apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Detail {
    /// The variables that are followed at all.
    pub kept: FixedBitSet,
    /// How many nodes may differ only in numbers, lists and maps before they merge. With 0, each state is one node.
    pub patience: usize,
    /// See [`Care::spread`].
    pub spread: usize,
    /// The most values, over all configurations looked at, before the sketch is given up.
    pub budget: usize,
}

pub struct Sketch {
    /// The first is the start.
    pub nodes: Vec<Configuration>,
    /// For each node, its transitions and the nodes that they may lead to.
    pub arcs: Vec<Vec<(TransitionId, usize)>>,
    pub spread: usize,
}

/// The nodes that differ only in what may merge.
#[derive(Default)]
struct Family {
    size: usize,
    merged: Option<usize>,
}

struct Builder<'a> {
    detail: &'a Detail,
    limits: &'a [Vec<f64>],
    sketch: Sketch,
    known: FxHashMap<Configuration, usize>,
    families: FxHashMap<Configuration, Family>,
    pending: VecDeque<usize>,
}

impl Explorer<'_> {
    /// None if it takes more than its budget. The `impossible` transitions are left out.
    pub(super) fn sketch(&self, detail: &Detail, impossible: &FixedBitSet) -> Option<Sketch> {
        let sketch = Sketch { nodes: Vec::new(), arcs: Vec::new(), spread: detail.spread };
        let limits = limits(self.model);
        let (known, families, pending) = Default::default();
        let mut builder = Builder { detail, limits: &limits, sketch, known, families, pending };
        let mut spent = 0;
        builder.node(self, self.origin.clone());
        while let Some(node) = builder.pending.pop_front() {
            let (at, mut arcs) = (builder.sketch.nodes[node].clone(), Vec::new());
            for &id in self.model.leaving(at.state).iter().filter(|id| !impossible.contains(id.index())) {
                let outcomes = self
                    .image(&at, &Goal::from(id), &mut Care { spread: detail.spread, splits: 0 })
                    .unwrap_or_default();
                spent += outcomes.len().max(1) * at.weight();
                arcs.extend(outcomes.into_iter().map(|outcome| (id, builder.node(self, outcome))));
            }
            arcs.sort_unstable();
            arcs.dedup();
            builder.sketch.arcs[node] = arcs;
            if spent > detail.budget || self.watch.interrupted() {
                return None;
            }
        }
        Some(builder.sketch)
    }
}

impl Builder<'_> {
    fn node(&mut self, explorer: &Explorer, mut at: Configuration) -> usize {
        explorer.liveness.forget(&mut at);
        self.detail.kept.zeroes().for_each(|slot| at.values[slot] = Value::Unknown);
        if let Some(&node) = self.known.get(&at) {
            return node;
        }
        let mut kin = at.clone();
        for value in &mut kin.values {
            if self.detail.patience == 0 || matches!(Type::of(value), Type::Number | Type::List | Type::Map) {
                *value = Value::Unknown;
            }
        }
        let (family, fresh) = (self.families.entry(kin).or_default(), self.sketch.nodes.len());
        family.size += 1;
        let node = if family.size > self.detail.patience { *family.merged.get_or_insert(fresh) } else { fresh };
        if node == fresh {
            self.sketch.nodes.push(at.clone());
            self.sketch.arcs.push(Vec::new());
            self.pending.push_back(node);
        } else {
            let mut grew = false;
            for ((old, new), limits) in self.sketch.nodes[node].values.iter_mut().zip(&at.values).zip(self.limits) {
                let widened = widen(old, new, limits);
                grew |= widened != std::mem::replace(old, widened.clone());
            }
            self.pending.extend(grew.then_some(node));
        }
        self.known.insert(at, node);
        node
    }
}

/// A value that stands for both. A bound that moves jumps to the next limit, so that it moves only a few times.
fn widen(old: &Value, new: &Value, limits: &[f64]) -> Value {
    let (joined, old) = (old.join(new), old.to_interval().unwrap_or(Interval::ZERO));
    let Value::Between(mut range) = joined else { return joined };
    if range.low < old.low {
        range.low = limits.iter().rev().copied().find(|&limit| limit <= range.low).unwrap_or(f64::NEG_INFINITY);
    }
    if range.high > old.high {
        range.high = limits.iter().copied().find(|&limit| limit >= range.high).unwrap_or(f64::INFINITY);
    }
    range.within(range.low, range.high).unwrap_or(range).into()
}

/// For each variable, the numbers where its bounds may come to rest: those in the scripts that mention it.
fn limits(model: &Model) -> Vec<Vec<f64>> {
    const MOST: usize = 48;
    let mut limits = vec![vec![0.0]; model.variables.len()];
    for script in model.scripts() {
        let slots: Vec<_> = script.root.walk().filter_map(|node| node.slot()).collect();
        let initial = slots.iter().map(|&slot| &model.variables[slot].initial);
        let numbers = script
            .root
            .constants()
            .chain(initial)
            .filter(|value| Type::of(value) == Type::Number)
            .map(Value::to_number);
        let near: Vec<f64> = numbers.flat_map(|number| [number - 1.0, number, number + 1.0]).collect();
        slots.iter().for_each(|&slot| limits[slot].extend(&near));
    }
    for own in &mut limits {
        own.sort_by(f64::total_cmp);
        own.dedup();
        let stride = own.len().div_ceil(MOST);
        *own = own
            .iter()
            .enumerate()
            .filter(|&(at, &limit)| at % stride == 0 || limit == 0.0)
            .map(|(_, &limit)| limit)
            .collect();
    }
    limits
}

impl Sketch {
    /// Whether the goal's transition, which leaves this node, may meet the goal there.
    pub fn may_meet(&self, explorer: &Explorer, node: usize, goal: &Goal) -> bool {
        goal.when.is_none()
            || explorer.image(&self.nodes[node], goal, &mut Care { spread: self.spread, splits: 0 }).is_ok()
    }

    /// For each node, the fewest steps from the start, and the fewest to where a test may end.
    pub fn depths(&self, model: &Model) -> [Vec<Option<usize>>; 2] {
        let forward: Vec<Vec<usize>> = self.arcs.iter().map(|arcs| arcs.iter().map(|&(_, to)| to).collect()).collect();
        let mut backward = vec![Vec::new(); forward.len()];
        forward.iter().enumerate().for_each(|(from, all)| all.iter().for_each(|&to| backward[to].push(from)));
        let finals = (0..forward.len()).filter(|&node| model[self.nodes[node].state].is_final);
        [(forward, vec![0]), (backward, finals.collect())].map(|(neighbours, roots)| {
            let mut depths = vec![None; neighbours.len()];
            let mut pending: VecDeque<(usize, usize)> = roots.into_iter().map(|root| (root, 0)).collect();
            while let Some((node, depth)) = pending.pop_front() {
                if depths[node].is_none() {
                    depths[node] = Some(depth);
                    pending.extend(neighbours[node].iter().map(|&next| (next, depth + 1)));
                }
            }
            depths
        })
    }
}
