//! The planner for models whose guards, data or time matter.
//!
//! It builds a valid suite by following the tour that ignores guards (`build`), proves what is left infeasible, finds
//! a closer bound and guide by unfolding counters and flags, and shortens the suite until it meets its bound or
//! stops improving (`anneal`). `planner` runs these stages, and this file translates to and from them.

mod anneal;
mod build;
mod planner;
mod probes;
mod task;
#[cfg(test)]
mod tests;
mod verdicts;
mod walker;
mod walks;

use build::Builder;
use probes::Probe;
use task::{Guide, Task};
use walker::Walker;

use super::Options;
use super::job::{Job, Plan};
use super::targets::TargetId;
use crate::diagnostic::Result;
use crate::explore::{Explorer, Goal, Move};
use crate::model::{Configuration, Model, TransitionId};
use crate::solve::{self, Clause};
use crate::suite::{Summary, Test, Uncovered};
use crate::tour::{self, Access};
use crate::watch::Watch;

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
    let mut tests: Vec<Test> = planned
        .walker
        .tests()
        .map(|moves| keep_margin(&task, moves, options).into_iter().map(original).collect())
        .collect();
    let mut lower_bound = planned.bound;
    if options.k > 1 {
        add_short_tests(job, &mut tests, &mut further);
    }
    if tests.is_empty() && wanted.len() < job.wanted.len() {
        (tests, lower_bound) = (vec![Test::default()], options.reset_cost);
    }

    let mut plan = Plan { tests, lower_bound: Some(lower_bound), further, ..Plan::default() };
    let missed = (0..task.targets.len()).filter(|&target| !planned.walker.has_covered(target));
    let (refuted, open): (Vec<usize>, Vec<usize>) = missed.partition(|&target| planned.proofs[target].is_some());
    let goals: Vec<&[Goal]> = open.iter().map(|&target| &task.targets[target][..]).collect();
    let probe = |target: usize| &probes[target - wanted.len()];
    for (&target, reason) in open.iter().zip(verdicts::unknown(model, &goals, job.watch)) {
        match wanted.get(target) {
            Some(&id) => plan.unknown.push((id, reason)),
            None => plan.further.unknown.push(Uncovered { target: probe(target).0.clone(), reason }),
        }
    }
    let mut unanswered = Vec::new();
    for (target, reason) in refuted.into_iter().filter_map(|target| Some((target, planned.proofs[target].clone()?))) {
        match wanted.get(target) {
            Some(&id) => plan.infeasible.push((id, reason)),
            None if probe(target).1.refusals.is_empty() => {
                plan.further.infeasible.push(Uncovered { target: probe(target).0.clone(), reason })
            }
            None => unanswered.push(probe(target)),
        }
    }
    let proofs =
        verdicts::never_arises(model, &unanswered.iter().map(|(_, probe)| probe).collect::<Vec<_>>(), job.watch);
    for ((name, probe), proof) in unanswered.into_iter().zip(proofs) {
        let transition = &model[probe.refusals[0].transition];
        let trigger = transition.input.map_or("the timeout".into(), |input| format!("`{}`", model[input].name));
        let unspecified =
            format!("the model does not say what {trigger} does then in `{}`", model[transition.from].name);
        let list = if proof.is_some() { &mut plan.further.infeasible } else { &mut plan.further.unspecified };
        list.push(Uncovered { target: name.clone(), reason: proof.unwrap_or(unspecified) });
    }
    plan.further.covered +=
        (wanted.len()..task.targets.len()).filter(|&target| planned.walker.has_covered(target)).count() as u64;
    plan.further.targets = plan.further.covered + (plan.further.infeasible.len() + plan.further.unknown.len()) as u64;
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
    plan.tests = walker.tests().map(|moves| keep_margin(&task, moves, job.options).into_iter().collect()).collect();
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
            tests.push(
                keep_margin(&Task::new(&explorer, Vec::new(), job.options), &moves, job.options).into_iter().collect(),
            );
            further.covered += 1;
        }
    }
}

/// The same test with its waits moved away from the limits of guards and timeouts, and covering what it did.
fn keep_margin(task: &Task, moves: &[Move], options: &Options) -> Vec<Move> {
    let (model, mut walker) = (task.explorer.model, Walker::new(task));
    if model.clocks().is_empty() || !walker.take_all(moves) {
        return moves.to_vec();
    }
    // The solver keeps further conditions only for a last step, so the test is moved in pieces that end at those.
    let mut moved = Walker::new(task);
    let conditions = |position: usize| {
        let is_hit = |target| walker.hits.contains(&(position, target));
        let whens =
            task.goals_of(moves[position].0).filter(move |&(target, goal)| goal.when.is_some() && is_hit(target));
        whens
            .filter_map(|(_, goal)| goal.when.as_ref())
            .map(|when| Clause { script: when, expr: &when.root, wanted: true })
            .collect::<Vec<_>>()
    };
    for end in (1..=moves.len()).filter(|&end| end == moves.len() || !conditions(end - 1).is_empty()) {
        let (piece, clauses, start) =
            (moves[moved.test().len()..end].iter().cloned().collect::<Test>(), conditions(end - 1), moved.at.clone());
        let piece = solve::keep_margin_for(
            solve::Task {
                margin: options.margin,
                clauses: &clauses,
                ..solve::Task::new(model, &start, piece.transitions())
            },
            &piece,
        );
        if !piece.steps().all(|(id, data)| moved.take(id, data)) {
            return moves.to_vec();
        }
    }
    if moved.covers_all_of(&walker) { moved.moves } else { moves.to_vec() }
}

/// What is left to do when a run has left its suite.
pub struct Remainder<'a> {
    /// Where the running test stands. With this, the answer is at most one test, which goes on from there.
    pub from: Option<&'a Configuration>,
    /// Transitions that no test may take.
    pub avoided: &'a [TransitionId],
    /// Any one transition of each of these is to be taken.
    pub wanted: &'a [Vec<TransitionId>],
}

/// Tests that take as much as can be found of what is wanted, and end in final states.
pub fn replan(model: &Model, remainder: &Remainder, options: &Options, watch: &dyn Watch) -> Vec<Test> {
    let mut explorer = Explorer::new(model, &[], watch);
    explorer.avoided.extend(remainder.avoided.iter().map(|id| id.index()));
    explorer.origin = remainder.from.cloned().unwrap_or_else(|| model.start());
    let goals = |ids: &Vec<TransitionId>| {
        ids.iter().filter(|id| !explorer.avoided.contains(id.index())).map(|&id| Goal::from(id)).collect()
    };
    let mut task = Task::new(&explorer, remainder.wanted.iter().map(goals).collect(), options);
    task.is_one_test = remainder.from.is_some();
    let (guide, bound) = task.relaxed_tour(&vec![true; task.targets.len()]);
    let is_out_of_reach = |goals: &Vec<Goal>| goals.is_empty();
    let mut builder = Builder::new(&task, task.targets.iter().map(is_out_of_reach).collect(), &guide);
    builder.extend(planner::PATIENCE[0]);
    let walker = if task.is_one_test { builder.walker } else { anneal::anneal(&task, builder.walker, bound) };
    walker.tests().map(|moves| keep_margin(&task, moves, options).into_iter().collect()).collect()
}
