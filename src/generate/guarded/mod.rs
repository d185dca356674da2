//! The planner for models whose guards, data or time matter.
//!
//! It builds a valid suite by following the tour that ignores guards (`build`), proves what is left infeasible, finds
//! a closer bound and guide by unfolding counters and flags, and shortens the suite until it meets its bound or
//! stops improving (`anneal`). `planner` runs these stages, and this file translates to and from them.

mod anneal;
mod build;
mod margin;
mod planner;
mod probes;
mod replan;
mod task;
#[cfg(test)]
mod tests;
mod verdicts;
mod walker;
mod walks;

use margin::keep_margin;
use probes::Probe;
pub use replan::{Remainder, replan};
use task::{Guide, Task};
use walker::Walker;

use super::job::{Job, Plan};
use super::targets::TargetId;
use crate::diagnostic::Result;
use crate::explore::{Explorer, Goal, Move};
use crate::model::TransitionId;
use crate::suite::{Summary, Test};
use crate::tour::{self, Access};

pub(super) fn plan(job: &Job) -> Result<Plan> {
    let (options, relaxed) = (job.options, &job.relaxed);
    let remembering = (options.k > 1).then(|| walks::remembering(job.model, relaxed)).transpose()?;
    let model = remembering.as_ref().unwrap_or(job.model);
    let mut explorer = Explorer::new(model, &[], job.watch);
    explorer.avoided.extend((0..model.transitions.len()).filter(|&arc| relaxed.access.get(arc) != Some(&Access::Open)));

    let is_free = |id: TargetId| job.targets.is_at_start(id) && model[model.initial].is_final;
    let wanted: Vec<TargetId> = job.wanted.iter().copied().filter(|&id| !is_free(id)).collect();
    let mut further = Summary::default();
    let probes = open_probes(job, &explorer, &mut further);
    let targets = wanted.iter().map(|&id| goals(job, id));
    let task =
        Task::new(&explorer, targets.chain(probes.iter().map(|(_, probe)| probe.goals.clone())).collect(), options);
    let planned =
        planner::plan(&task, |chosen| merged_tour(job, &task, chosen).unwrap_or_else(|| task.relaxed_tour(chosen)));

    let original = |(id, data): Move| (relaxed.transition(id.0), data);
    let mut tests: Vec<Test> =
        planned.walker.tests().map(|moves| keep_margin(&task, moves).into_iter().map(original).collect()).collect();
    let mut lower_bound = planned.bound;
    if options.k > 1 {
        add_short_tests(job, &mut tests, &mut further);
    }
    if tests.is_empty() && wanted.len() < job.wanted.len() {
        (tests, lower_bound) = (vec![Test::default()], options.reset_cost);
    }

    let mut plan = Plan { tests, lower_bound: Some(lower_bound), further, ..Plan::default() };
    verdicts::file(&mut plan, &task, &planned, &wanted, &probes);
    Ok(plan)
}

/// Rearranges a plan that the model accepts as it is, so that it waits for fewer timeouts at no more cost.
pub(super) fn wait_less(job: &Job, mut plan: Plan) -> Plan {
    let model = job.model;
    let mut steps = plan.tests.iter().flat_map(Test::transitions);
    if job.options.k > 1 || !model.is_timed() || steps.all(|&id| model[id].rules.timeout.is_none()) {
        return plan;
    }
    let explorer = Explorer::new(model, &[], job.watch);
    let task = Task::new(&explorer, job.wanted.iter().map(|&id| goals(job, id)).collect(), job.options);
    let mut walker = Walker::new(&task);
    for test in &plan.tests {
        walker.take_all(&test.steps().map(|(id, data)| (id, data.clone())).collect::<Vec<_>>());
        walker.reset();
    }
    let cost = walker.cost;
    let walker = anneal::anneal(&task, walker, cost);
    plan.tests = walker.tests().map(|moves| keep_margin(&task, moves).into_iter().collect()).collect();
    plan
}

fn goals(job: &Job, id: TargetId) -> Vec<Goal> {
    job.targets.arcs(id).iter().map(|&arc| Goal::from(TransitionId(arc))).collect()
}

/// The conditions and boundaries that are asked for. Those that kept tests cover are only counted.
fn open_probes(job: &Job, explorer: &Explorer, further: &mut Summary) -> Vec<(String, Probe)> {
    let probes = probes::probes(explorer.model, job.options);
    let task = Task::new(explorer, probes.values().map(|probe| probe.goals.clone()).collect(), job.options);
    let mut kept = Walker::new(&task);
    for test in job.reused.tests.iter().filter(|_| !probes.is_empty()) {
        let arcs = job.relaxed.follow(test.transitions()).map(TransitionId);
        kept.take_all(&arcs.zip(test.steps()).map(|(id, (_, data))| (id, data.clone())).collect::<Vec<_>>());
        kept.reset();
    }
    further.covered += kept.covered as u64;
    probes.into_iter().enumerate().filter(|&(target, _)| !kept.has_covered(target)).map(|(_, probe)| probe).collect()
}

/// Where elements have copies, the tour of the graph that merges them is found exactly, and often can be walked.
fn merged_tour(job: &Job, task: &Task, chosen: &[bool]) -> Option<Guide> {
    let merged = job.relaxed.merged.as_ref()?;
    let arcs = |goals: &Vec<Goal>| {
        goals.iter().map(|goal| goal.transition.0).filter(|&arc| (arc as usize) < merged.kinds.len()).collect()
    };
    let groups = task.targets.iter().zip(chosen).filter(|(_, chosen)| **chosen).map(|(goals, _)| arcs(goals)).collect();
    let needs = tour::Needs { groups, max_steps: task.max_steps, ..tour::Needs::default() };
    let tour = tour::cover(&merged.graph, &merged.needs(&needs), task.seed, job.watch).ok()?;
    let (bound, tour) = (tour.lower_bound, merged.realize(&job.relaxed.graph, tour));
    Some(match tour {
        Some(tour) => (tour.tests().map(|arcs| arcs.iter().copied().map(TransitionId).collect()).collect(), bound),
        None => Some(task.relaxed_tour(chosen)).map(|(guide, other)| (guide, bound.max(other)))?,
    })
}

/// Adds the tests of fewer than k steps that guards keep from being part of any longer one.
fn add_short_tests(job: &Job, tests: &mut Vec<Test>, further: &mut Summary) {
    let (model, explorer) = (job.model, Explorer::new(job.model, &[], job.watch));
    let planned = tests.len();
    for path in walks::short_paths(model, job.options.k, &job.reused.tests.iter().chain(&*tests).collect::<Vec<_>>()) {
        let is_taken =
            tests[planned..].iter().any(|test| test.transitions().windows(path.len()).any(|part| part == path));
        let Some((&last, before)) = path.split_last().filter(|_| !is_taken) else { continue };
        let before: Vec<Move> = before.iter().map(|&id| (id, model.plainest_data(id))).collect();
        if let Some(moves) = explorer.steer(&before, &Goal::from(last)) {
            tests.push(keep_margin(&Task::new(&explorer, Vec::new(), job.options), &moves).into_iter().collect());
            further.covered += 1;
        }
    }
}
