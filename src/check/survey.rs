//! A breadth-first look at the configurations nearest to the start, which notes whatever is wrong in each.

use fixedbitset::FixedBitSet;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Checker, hazards, overlaps};
use crate::explore::{Move, NodeId, Search};
use crate::model::{Configuration, TransitionId};

/// The most values in all configurations seen, beyond a few configurations for each state.
const MOST_VALUES: usize = 300_000;
/// For each transition of the model, the work that random walks may do without firing a new one.
const WANDERING_WORK: u64 = 30;
/// On average.
const LONGEST_WALK: u32 = 2000;

pub struct Survey {
    /// The transitions that were taken.
    pub fired: FixedBitSet,
    /// Configurations from which the survey saw all that can follow and no final state, nearest first.
    pub traps: Vec<(Configuration, Vec<Move>)>,
}

impl Checker<'_> {
    pub(super) fn survey(&mut self) -> Survey {
        let (model, explorer) = (self.model, self.explorer);
        let mut search = Search::new(explorer, &explorer.origin);
        search.counts_steps = true;
        let most = MOST_VALUES / (model.variables.len() + 8) + 4 * model.states.len();
        let (mut fired, mut arcs, mut order) =
            (FixedBitSet::with_capacity(model.transitions.len()), Vec::new(), Vec::new());
        let mut seen = FixedBitSet::with_capacity(model.transitions.len() + model.states.len());
        while let Some(node) = search.next().filter(|_| search.size() <= most && !explorer.watch.interrupted()) {
            if order.len().is_multiple_of(1024) {
                explorer.watch.progress("exploring", search.size() as u64, most as u64);
            }
            let children = search.expand(node);
            let state = search.at(node).state;
            for &id in model.leaving(state).iter().filter(|&&id| !model.is_plain(id)) {
                if !seen.contains(id.index()) && self.inspect(&search, node, id) {
                    seen.insert(id.index());
                }
            }
            if children.is_empty()
                && self.is_stuck(search.at(node))
                && !seen.put(model.transitions.len() + state.index())
            {
                let trace = search.trace(node);
                self.report_dead_end(&explorer.replay(&trace).unwrap_or_else(|| search.at(node).clone()), &trace);
            }
            fired.extend(children.iter().map(|(id, _)| id.index()));
            order.extend((!children.is_empty()).then_some(node));
            arcs.extend(children.into_iter().map(|(_, child)| (child as u32, node)));
        }

        let parents = crate::tour::Buckets::new(search.node_ids().len(), arcs.iter().copied());
        let mut may_end: Vec<bool> =
            search.node_ids().map(|node| model[search.at(node).state].is_final || !search.is_expanded(node)).collect();
        let mut pending: Vec<NodeId> = search.node_ids().filter(|&node| may_end[node]).collect();
        while let Some(node) = pending.pop() {
            pending
                .extend(parents[node as u32].iter().filter(|&&parent| !std::mem::replace(&mut may_end[parent], true)));
        }
        let mut trapped = FixedBitSet::with_capacity(model.states.len());
        let traps =
            order.into_iter().filter(|&node| !may_end[node] && !trapped.put(search.at(node).state.index())).take(20);
        self.wander(&mut fired);
        Survey { fired, traps: traps.map(|node| (search.at(node).clone(), search.trace(node))).collect() }
    }

    /// Random walks that prefer transitions which have not fired. In a large model they show many that can, each of
    /// which would otherwise need a search of its own.
    fn wander(&self, fired: &mut FixedBitSet) {
        let (model, explorer, mut rng) = (self.model, self.explorer, ChaCha8Rng::seed_from_u64(0));
        let (mut at, mut exits, mut left) = (model.start(), Vec::new(), fired.count_zeroes(..));
        let patience = WANDERING_WORK * model.transitions.len() as u64;
        let mut deadline = explorer.work() + patience;
        while left > 0 && explorer.work() < deadline && !explorer.watch.interrupted() {
            model.leaving(at.state).clone_into(&mut exits);
            exits.shuffle(&mut rng);
            exits.sort_by_key(|id| fired.contains(id.index()));
            explorer.spend(exits.len() + at.weight() / 8);
            let step = exits.iter().find_map(|&id| Some((id, explorer.data_for(&at, &id.into())?)));
            match step.filter(|(id, data)| model.step(&mut at, *id, data).is_ok()) {
                Some((id, _)) if !fired.put(id.index()) => (left, deadline) = (left - 1, explorer.work() + patience),
                Some(_) if !rng.random_ratio(1, LONGEST_WALK) => {}
                _ => at = model.start(),
            }
        }
    }

    /// Whether anything is wrong with a transition here.
    fn inspect(&mut self, search: &Search, node: NodeId, id: TransitionId) -> bool {
        let (model, at) = (self.model, search.at(node));
        let mut is_wrong = false;
        for data in self.explorer.choices(at, id).0.into_iter().chain([model.plainest_data(id)]) {
            let trace = || [search.trace(node), vec![(id, data.clone())]].concat();
            let timeouts = model
                .timeouts(at.state)
                .iter()
                .copied()
                .filter(|&other| other != id && model[id].rules.timeout.is_some());
            if let Some(rival) =
                model.rivals(id).chain(timeouts).find(|&rival| overlaps::is_enabled_too(model, at, id, &data, rival))
            {
                self.report_overlap(id, rival, &trace());
                is_wrong = true;
            }
            if let Some(error) = hazards::trouble(model, at, id, &data) {
                self.report("script-error", error, Some(&trace()));
                is_wrong = true;
            }
        }
        is_wrong
    }
}
