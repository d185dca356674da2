//! The tour of the relaxed graph, as the suite itself. That works whenever guards play no part.

use super::job::{Job, Plan};
use super::merged::Merged;
use super::obstacles::obstacles;
use super::relaxed::{self, too_large};
use super::{Criterion, Options};
use crate::diagnostic::Result;
use crate::model::{Model, TransitionId};
use crate::suite::{Suite, Summary, Test, total_cost};
use crate::tour::{self, Graph, Needs, Tour};
use crate::watch::Watch;

/// The suite for all walks of several transitions, where nothing else is asked for and the model accepts it. The
/// walks may be many millions, and are never listed.
pub fn all_walks(model: &Model, options: &Options, watch: &dyn Watch) -> Result<Option<Suite>> {
    let nothing_else = options.cover.iter().all(|&criterion| criterion == Criterion::Transitions)
        && options.max_steps.is_none()
        && options.extend.is_none();
    if options.k == 1 || !nothing_else || !obstacles(model).is_empty() {
        return Ok(None);
    }
    let graph = relaxed::bare(model, options);
    let merged = Merged::new(&graph, &graph.access(None), relaxed::kinds(model));
    let walked = tour::walks(merged.as_ref().map_or(&graph, |merged| &merged.graph), options.k, options.seed, watch);
    watch.progress("checking", 0, 1);
    let (tour, targets) = match (walked, &merged) {
        (Ok((tour, targets)), Some(merged)) => (merged.realize(&graph, tour), targets),
        (Ok((tour, targets)), None) => (Some(tour), targets),
        // Merging may have added walks that the model does not have.
        (Err(_), Some(_)) => return Ok(None),
        (Err(size), None) => return Err(too_large(options, size)),
    };
    let Some((lower_bound, tests)) =
        tour.and_then(|tour| Some((tour.lower_bound, tests(model, options, &tour, TransitionId)?)))
    else {
        return Ok(None);
    };
    let summary = Summary { lower_bound, targets, covered: targets, ..Summary::default() };
    Suite::new(model, tests, summary, options.reset_cost, options.seed).map(Some)
}

/// A plan for all wanted targets, unless the model refuses a step of it.
pub fn plan(job: &Job) -> Result<Option<Plan>> {
    let (model, options, relaxed) = (job.model, job.options, &job.relaxed);
    if options.covers_data() {
        return Ok(None);
    }
    let needs = job.targets.needs(&job.wanted, relaxed);
    let cover = |graph: &Graph, needs: &Needs| {
        let tour = tour::cover(graph, needs, options.seed, job.watch);
        job.watch.progress("checking", 0, 1);
        tour.map_err(|size| too_large(options, size))
    };
    let accepted = |tour: &Tour| tests(model, options, tour, |arc| relaxed.transition(arc));
    let cost = |tests: &Vec<Test>| total_cost(model, tests, options.reset_cost);
    let (mut best, mut bound) = (None, 0.0);
    if let Some(merged) = &relaxed.merged {
        let tour = cover(&merged.graph, &merged.needs(&needs))?;
        bound = tour.lower_bound;
        // Which copy is taken decides which states are visited.
        best = merged.realize(&relaxed.graph, tour).as_ref().and_then(accepted).filter(|tests| {
            let covered = job.covered_by(tests);
            job.wanted.iter().all(|id| covered[id.index()])
        });
    }
    if best.as_ref().is_none_or(|tests| cost(tests) > bound) {
        let tour = cover(&relaxed.graph, &needs)?;
        bound = tour.lower_bound.max(bound);
        best = best.into_iter().chain(accepted(&tour)).min_by(|a, b| cost(a).total_cmp(&cost(b)));
    }
    Ok(best.map(|mut tests| {
        if tests.is_empty() && !job.wanted.is_empty() {
            (tests, bound) = (vec![Test::default()], options.reset_cost);
        }
        Plan { tests, lower_bound: Some(bound), ..Plan::default() }
    }))
}

/// A tour as tests with the plainest data, if the model accepts every step.
fn tests(model: &Model, options: &Options, tour: &Tour, transition: impl Fn(u32) -> TransitionId) -> Option<Vec<Test>> {
    let all_plain = model.transition_ids().all(|id| model.is_plain(id));
    // Without clocks, the tester has no wait to choose and so no margin to keep.
    let margin = if model.clocks().is_empty() { 0.0 } else { options.margin };
    let test = |arcs: &[u32]| {
        let transitions = arcs.iter().map(|&arc| transition(arc));
        if all_plain {
            return Some(Test::from(transitions.collect::<Vec<_>>()));
        }
        let mut at = model.start();
        let step = |id| {
            let data = model.plainest_data(id);
            model.step_with_margin(&mut at, id, &data, margin).is_ok().then_some((id, data))
        };
        transitions.map(step).collect()
    };
    tour.tests().map(test).collect()
}
