//! Planning again in the middle of a run: around a transition that fails, or from where the system went.

use super::build::Builder;
use super::margin::keep_margin;
use super::task::Task;
use super::{anneal, planner};
use crate::explore::{Explorer, Goal};
use crate::generate::Options;
use crate::model::{Configuration, Model, TransitionId};
use crate::suite::Test;
use crate::watch::Watch;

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
    walker.tests().map(|moves| keep_margin(&task, moves).into_iter().collect()).collect()
}
