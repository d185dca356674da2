//! `--cover mutants`: further tests, which kill the mutants that the others leave alive.
//!
//! For a Mealy machine, `growth` kills many mutants with each step. Any other model starts from its tour, and gets a
//! test for each survivor that no earlier test kills.

mod growth;
mod table;

use rayon::prelude::*;

use self::table::Table;
use super::job::{Job, Plan};
use super::{Criterion, Options, generate};
use crate::diagnostic::Result;
use crate::explore::{Explorer, Goal, Limits, Move};
use crate::model::Data;
use crate::mutants::{Mutant, Mutants, Selection};
use crate::score::{Hunter, Survivor, Trial};
use crate::solve::keep_margin;
use crate::suite::{Test, Uncovered};
use crate::tour::Needs;

/// How many configurations are searched for a way to a final state.
const PATIENCE: usize = 3000;

pub(super) fn extend(job: &Job, plan: &mut Plan) -> Result<()> {
    let (model, options) = (job.model, job.options);
    let mutants = Mutants::new(model, &Selection::all(options.seed))?;
    let mut alive: Vec<&Mutant> = mutants.list.iter().collect();
    let cull = |alive: &mut Vec<&Mutant>, tests: &[Test]| {
        let (trial, before) = (Trial::new(&mutants, tests), alive.len());
        *alive = alive.par_iter().copied().filter(|mutant| !trial.kills(mutant)).collect();
        alive.len() < before
    };
    cull(&mut alive, &[&job.reused.tests[..], &plan.tests].concat());
    let first = match Table::new(job) {
        Some(mut table) => {
            table.add_quarries(&mutants, &alive);
            growth::tests(&table)
        }
        None if options.covers(Criterion::Transitions) => Vec::new(),
        None => generate(model, &Options { cover: vec![Criterion::Transitions], ..options.clone() }, job.watch)?
            .tests
            .split_off(job.reused.tests.len()),
    };
    if cull(&mut alive, &first) {
        plan.tests.extend(first);
    }

    let explorer = Explorer::new(model, &[], job.watch);
    let (mut hunter, mut left, total) = (Hunter::new(&mutants, &explorer), Vec::new(), alive.len() as u64);
    alive.reverse();
    while let Some(mutant) = alive.pop() {
        job.watch.progress("killing mutants", total - alive.len() as u64, total);
        let moves = hunter.kill(mutant).and_then(|moves| ended(&explorer, moves));
        let fitting = moves.filter(|moves| options.max_steps.is_none_or(|most| moves.len() <= most));
        match fitting.and_then(|moves| steadied(&mutants, mutant, moves, options.margin)) {
            Some(test) => {
                cull(&mut alive, std::slice::from_ref(&test));
                plan.tests.push(test);
            }
            None => left.push(mutant),
        }
    }
    cull(&mut left, &plan.tests);

    plan.further.targets += mutants.list.len() as u64;
    plan.further.covered += (mutants.list.len() - left.len()) as u64;
    for &mutant in &left {
        let Survivor { transition, change, .. } = Survivor::new(&mutants, mutant);
        let target = format!("mutant `{transition}` {change}");
        match hunter.equivalence(mutant) {
            Some(reason) => plan.further.infeasible.push(Uncovered { target, reason: format!("equivalent: {reason}") }),
            None => plan.further.unknown.push(Uncovered { target, reason: "no test that kills it was found".into() }),
        }
    }
    if options.k == 1 && job.reused.tests.is_empty() {
        plan.lower_bound = Some(bound(job, &mutants, &left).max(plan.lower_bound.unwrap_or(0.0)));
    }
    Ok(())
}

/// A mutant whose transition fires as it should can only be killed by taking that transition.
fn bound(job: &Job, mutants: &Mutants, left: &[&Mutant]) -> f64 {
    let mut killed = vec![0usize; job.model.transitions.len()];
    mutants.list.iter().filter(|it| !it.shifts_trigger).for_each(|it| killed[it.transition.index()] += 1);
    left.iter().filter(|it| !it.shifts_trigger).for_each(|it| killed[it.transition.index()] -= 1);
    let arcs = (0..killed.len() as u32).filter(|&arc| killed[arc as usize] > 0).collect();
    job.relaxed.bound(&Needs { arcs, max_steps: job.options.max_steps, ..Needs::default() })
}

/// The moves, and then the cheapest way to a final state.
fn ended(explorer: &Explorer, moves: Vec<Move>) -> Option<Vec<Move>> {
    let (model, at) = (explorer.model, explorer.replay(&moves)?);
    if model[at.state].is_final {
        return Some(moves);
    }
    let goals: Vec<Goal> = model.transition_ids().filter(|&id| model[model[id].to].is_final).map(Goal::from).collect();
    let limits = Limits { steerings: 0, ..Limits::patient(PATIENCE + model.states.len()) };
    explorer.pursue(explorer.towards(&at, explorer.route_to(&goals), limits), &moves, &goals, limits, Some)
}

/// A test of these moves that kills the mutant, with waits that keep the margin if there are such.
fn steadied(mutants: &Mutants, mutant: &Mutant, moves: Vec<Move>, margin: f64) -> Option<Test> {
    let (model, found) = (mutants.model, moves.into_iter().collect::<Test>());
    let least = keep_margin(model, &found, margin);
    let waiting = |extra: f64| -> Test {
        let wait = |own: &Data, least: &Data| least.wait.max(if own.wait > 0.0 { own.wait + extra } else { 0.0 });
        found
            .steps()
            .zip(least.steps())
            .map(|((id, own), (_, least))| (id, Data { wait: wait(own, least), ..own.clone() }))
            .collect()
    };
    let kills = |test: &Test| test.walk(model).is_ok() && Trial::new(mutants, std::slice::from_ref(test)).kills(mutant);
    let longer = [waiting(margin), waiting(0.0)];
    std::iter::once(least.clone()).chain(longer).chain([found.clone()]).find(kills)
}
