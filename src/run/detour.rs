//! Planning again: around failures, after a choice of the system's, and after the adapter has set a variable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::driver::{End, Stage};
use super::ledger::Knowledge;
use super::live::{Live, Turn};
use crate::explore::Move;
use crate::generate::{Remainder, replan};
use crate::model::{Configuration, Data, TransitionId};
use crate::suite::Test;

/// How often one test may be planned again after straying, and how often after a set variable.
const MOST_DETOURS: usize = 400;

/// Follows one test, and leaves it where the system does.
pub struct Detour<'a> {
    stage: &'a Stage<'a>,
    known: &'a Knowledge,
    /// Whether it takes up the edges that a set variable allows. Otherwise it leaves them to a later test.
    is_keen: bool,
    /// How often the system took a rival in this test, by the edge that was aimed at.
    pub declined: FxHashMap<usize, u32>,
    /// How many steps led to the first set variable that may allow more.
    pub opening: Option<usize>,
    /// The configurations that were looked at after a set variable.
    examined: FxHashSet<Configuration>,
    detours: usize,
}

impl<'a> Detour<'a> {
    pub fn new(stage: &'a Stage<'a>, known: &'a Knowledge, is_keen: bool) -> Self {
        Self {
            stage,
            known,
            is_keen,
            declined: FxHashMap::default(),
            opening: None,
            examined: FxHashSet::default(),
            detours: 0,
        }
    }

    pub fn follow(&mut self, live: &mut Live, test: &Test) -> Result<(), End> {
        let mut other = self.take(live, test, test)?;
        while let Some(plan) = other {
            other = self.take(live, &plan, test)?;
        }
        Ok(())
    }

    /// Takes the steps of `plan`, and gives the plan to go on with, if there is need for one.
    fn take(&mut self, live: &mut Live, plan: &Test, original: &Test) -> Result<Option<Test>, End> {
        let (model, mut steps, mut has_strayed) = (self.stage.hopeful, plan.steps(), false);
        loop {
            if let Some(better) = self.seize_opening(live, original) {
                return Ok(Some(better));
            }
            let Some((id, data)) = steps.next() else { break };
            match live.step(id, data)? {
                Turn::Planned => {}
                Turn::Other => {
                    *self.declined.entry(model[id].edge.index()).or_default() += 1;
                    has_strayed = true;
                }
                Turn::Refused => {
                    has_strayed = true;
                    break;
                }
            }
        }
        if !has_strayed || self.detours == MOST_DETOURS {
            return Ok(None);
        }
        self.detours += 1;
        let wanted = self.left(live, [original, plan].into_iter().flat_map(|test| self.edges(test)));
        let way_out = || {
            let exits = model.transition_ids().filter(|&id| model[model[id].to].is_final).collect();
            (!model[live.at().state].is_final).then(|| self.plan(Some(live.at()), &[exits]).pop()).flatten()
        };
        Ok(self.cover(Some(live.at()), &wanted).pop().or_else(way_out))
    }

    /// A plan that takes an edge which the variables that were just set allow, and the suite does not have.
    fn seize_opening(&mut self, live: &mut Live, original: &Test) -> Option<Test> {
        if !std::mem::take(&mut live.has_changed) || self.known.hoped.is_clear() || self.examined.len() == MOST_DETOURS
        {
            return None;
        }
        if !self.examined.insert(live.at().clone()) {
            return None;
        }
        let hoped = self.left(live, self.known.hoped.ones());
        if hoped.is_empty() {
            return None;
        }
        self.opening.get_or_insert(live.path().transitions().len());
        let is_gain = |plan: &Test| self.edges(plan).any(|edge| hoped.contains(&edge));
        let first = self.is_keen.then(|| self.cover(Some(live.at()), &hoped).pop())?.filter(is_gain)?;
        let all = &hoped | &self.left(live, self.edges(original));
        Some(self.cover(Some(live.at()), &all).pop().filter(is_gain).unwrap_or(first))
    }

    fn edges(&self, test: &Test) -> impl Iterator<Item = usize> {
        test.transitions().iter().flat_map(|&id| self.stage.model[id].edges()).map(|edge| edge.index())
    }

    /// Those of the edges that neither an earlier test nor this one has taken.
    fn left(&self, live: &Live, edges: impl Iterator<Item = usize>) -> FxHashSet<usize> {
        let mut left: FxHashSet<usize> = edges.filter(|&edge| self.known.is_open(edge)).collect();
        for edge in self.edges(live.path()) {
            left.remove(&edge);
        }
        left
    }

    /// Tests for the edges: one that goes on `from` a configuration, or any number from a reset.
    pub fn cover(&self, from: Option<&Configuration>, edges: &FxHashSet<usize>) -> Vec<Test> {
        let (model, mut copies) = (self.stage.model, std::collections::BTreeMap::<_, Vec<_>>::new());
        for id in model.transition_ids().filter(|_| !edges.is_empty()) {
            let wanted = model[id].edges().filter(|edge| edges.contains(&edge.index()));
            wanted.for_each(|edge| copies.entry(edge).or_default().push(id));
        }
        self.plan(from, &copies.into_values().collect::<Vec<_>>())
    }

    /// Relies on a choice of the system's only where nothing else gains anything.
    fn plan(&self, from: Option<&Configuration>, wanted: &[Vec<TransitionId>]) -> Vec<Test> {
        let Stage { model, hopeful, options, watch, .. } = *self.stage;
        let declined = |id: TransitionId| self.declined.get(&model[id].edge.index()).copied().unwrap_or(0);
        let avoided: Vec<_> = model.transition_ids().filter(|&id| self.known.shuns(model, id, declined(id))).collect();
        let remainder = Remainder { from, avoided: &avoided, wanted };
        let plan = |model| {
            let mut tests =
                if wanted.is_empty() { Vec::new() } else { replan(model, &remainder, &options.generate, watch) };
            tests.retain(|test| !test.transitions().is_empty());
            tests
        };
        let certain = plan(model);
        if certain.is_empty() && !std::ptr::eq(model, hopeful) { plan(hopeful) } else { certain }
    }

    /// What is left of some moves without those that are shunned, or that are then no longer valid.
    pub fn sift<'m>(&self, moves: impl Iterator<Item = (TransitionId, &'m Data)>) -> Vec<Move> {
        let (model, mut kept, mut closed) = (self.stage.hopeful, Vec::new(), 0);
        let mut at = model.start();
        for (id, data) in moves.filter(|&(id, _)| !self.known.shuns(model, id, 0)) {
            let mut next = at.clone();
            if model.step(&mut next, id, data).is_ok() {
                at = next;
                kept.push((id, data.clone()));
                closed = if model[at.state].is_final { kept.len() } else { closed };
            }
        }
        kept.truncate(closed);
        kept
    }
}
