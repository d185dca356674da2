//! What a planner is asked for, what it hands back, and how that becomes a suite.

use rustc_hash::FxHashMap;

use super::Options;
use super::extend::Reused;
use super::relaxed::Relaxed;
use super::targets::{TargetId, Targets};
use crate::diagnostic::Result;
use crate::model::Model;
use crate::suite::{Suite, Summary, Test, Uncovered};
use crate::watch::Watch;

pub struct Job<'a> {
    pub model: &'a Model,
    pub options: &'a Options,
    pub watch: &'a dyn Watch,
    /// The model with its guards ignored.
    pub relaxed: Relaxed,
    /// Every transition or walk, state and requirement that is asked for.
    pub targets: Targets,
    /// The tests that `--extend` keeps. They come first in the suite, and are no part of a [`Plan`].
    pub reused: Reused,
    /// What is left to plan for: the targets that no kept test covers, and that the relaxed graph allows.
    pub wanted: Vec<TargetId>,
}

/// A planner's answer. Which targets the tests cover is worked out from the tests.
#[derive(Default)]
pub struct Plan {
    pub tests: Vec<Test>,
    /// A proved bound on the cost of new tests that cover what these do. With `None`, the relaxed graph's is taken.
    pub lower_bound: Option<f64>,
    /// Wanted targets that provably no test covers, with the reason.
    pub infeasible: Vec<(TargetId, String)>,
    /// Why other wanted targets are not covered.
    pub unknown: Vec<(TargetId, String)>,
    /// The counts and lists for targets that only the planner knows: conditions and boundaries.
    pub further: Summary,
}

impl<'a> Job<'a> {
    pub fn new(model: &'a Model, options: &'a Options, watch: &'a dyn Watch) -> Result<Self> {
        let reused = Reused::read(model, options)?;
        let relaxed = Relaxed::new(model, options)?;
        let targets = Targets::new(model, options, &relaxed);
        let mut job = Self { model, options, watch, relaxed, targets, reused, wanted: Vec::new() };
        let covered = job.covered_by(&job.reused.tests);
        let is_wanted = |&id: &TargetId| !covered[id.index()] && job.targets.is_open(id, &job.relaxed);
        job.wanted = job.targets.ids().filter(is_wanted).collect();
        Ok(job)
    }

    /// For each target, whether one of these tests covers it.
    pub fn covered_by(&self, tests: &[Test]) -> Vec<bool> {
        let mut taken = vec![false; self.relaxed.graph.arcs.len()];
        tests
            .iter()
            .flat_map(|test| self.relaxed.follow(test.transitions()))
            .for_each(|arc| taken[arc as usize] = true);
        let is_covered = |id| self.targets.arcs(id).iter().any(|&arc| taken[arc as usize]);
        self.targets.ids().map(|id| is_covered(id) || !tests.is_empty() && self.targets.is_at_start(id)).collect()
    }

    /// No tests that cover these targets cost less, whatever the guards.
    pub fn lower_bound(&self, targets: &[TargetId]) -> f64 {
        let one_test = if targets.is_empty() { 0.0 } else { self.options.reset_cost };
        self.relaxed.bound(&self.targets.needs(targets, &self.relaxed)).max(one_test)
    }

    pub fn finish(self, mut plan: Plan) -> Result<Suite> {
        let (model, options) = (self.model, self.options);
        let (old, new) = (self.covered_by(&self.reused.tests), self.covered_by(&plan.tests));
        let is_covered = |id: &TargetId| old[id.index()] || new[id.index()];
        let gained = || self.wanted.iter().copied().filter(is_covered).collect::<Vec<_>>();
        let added_bound = plan.lower_bound.unwrap_or_else(|| self.lower_bound(&gained()));
        let covered: Vec<TargetId> = self.targets.ids().filter(is_covered).collect();
        let lower_bound = if self.reused.tests.is_empty() { added_bound } else { self.lower_bound(&covered) };

        let mut summary = Summary { lower_bound, ..Summary::default() };
        let proved = plan.infeasible.into_iter().map(|(id, reason)| (id, (true, reason)));
        let mut verdicts: FxHashMap<_, _> =
            plan.unknown.into_iter().map(|(id, reason)| (id, (false, reason))).chain(proved).collect();
        let mut blame = None;
        for id in self.targets.ids().filter(|id| !is_covered(id)) {
            let (is_proved, reason) = match self.targets.is_open(id, &self.relaxed) {
                true => verdicts.remove(&id).unwrap_or_else(|| (false, "no test for it was found".into())),
                false => blame.get_or_insert_with(|| self.relaxed.blame(model)).explain(&self, id),
            };
            let list = if is_proved { &mut summary.infeasible } else { &mut summary.unknown };
            list.push(Uncovered { target: self.name(id), reason });
        }
        summary.targets = self.targets.ids().len() as u64 + plan.further.targets;
        summary.covered = covered.len() as u64 + plan.further.covered;
        summary.infeasible.append(&mut plan.further.infeasible);
        summary.unknown.append(&mut plan.further.unknown);
        summary.unspecified = plan.further.unspecified;
        let tests;
        (tests, summary.extension) = self.reused.join(plan.tests, added_bound, model, options);
        Suite::new(model, tests, summary, options.reset_cost, options.seed)
    }

    /// What the summary calls a target.
    pub fn name(&self, id: TargetId) -> String {
        self.targets.name(id, self.model, &self.relaxed)
    }
}
