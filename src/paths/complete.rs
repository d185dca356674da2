//! Makes a whole test of a path: a way to its first state before it, and a way to a final state after it.

use crate::explore::{Effort, Ending, Explorer, Goal, Limits, Move, Prover, Shortest};
use crate::model::{Model, StateId};
use crate::suite::{Summary, Uncovered};

/// How many configurations a search may see without getting nearer.
pub const PATIENCE: usize = 100_000;

/// Why there is no test.
pub struct Failure {
    pub is_proved: bool,
    pub reason: String,
}

impl Failure {
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self { is_proved: false, reason: reason.into() }
    }

    pub fn record(self, target: String, summary: &mut Summary) {
        let list = if self.is_proved { &mut summary.infeasible } else { &mut summary.unknown };
        list.push(Uncovered { target, reason: self.reason });
    }
}

/// The steps into any of these states.
pub fn entries(model: &Model, is_meant: impl Fn(StateId) -> bool) -> Vec<Goal> {
    model.transition_ids().filter(|&id| is_meant(model[id].to)).map(Goal::from).collect()
}

/// The fewest steps that end in a goal and that `accept` takes.
pub fn shortest<'a>(
    explorer: &'a Explorer<'a>,
    goals: &'a [Goal],
    accept: impl FnMut(&[Move]) -> bool,
) -> Result<Shortest, Failure> {
    let mut prover = Prover::new(explorer, Ending { in_final_state: true, max_steps: None });
    let mut refute = |effort| {
        let reason = prover.refute(&[goals], effort).pop().flatten()?;
        Some(Failure { is_proved: true, reason: format!("{reason}; this is proved") })
    };
    if let Some(failure) = refute(Effort::Quick) {
        return Err(failure);
    }
    let budget_ran_out = || Failure::unknown("the budget ran out before a test or a proof was found");
    explorer.shortest(goals, PATIENCE, accept).ok_or_else(|| refute(Effort::Full).unwrap_or_else(budget_ran_out))
}

/// `moves`, and then a cheap way to a final state that `accept` takes. The data of `moves` may change to allow that.
pub fn ended<'a>(explorer: &'a Explorer<'a>, moves: &[Move], accept: impl Fn(&[Move]) -> bool) -> Option<Vec<Move>> {
    let (model, at) = (explorer.model, explorer.replay(moves)?);
    if model[at.state].is_final {
        return Some(moves.to_vec());
    }
    let (goals, limits) = (entries(model, |state| model[state].is_final), Limits::patient(PATIENCE / 5));
    [false, true].into_iter().find_map(|is_greedy| {
        let mut search = explorer.towards(&at, explorer.route_to(&goals), limits);
        if is_greedy {
            explorer.make_greedy(&mut search, &goals);
        }
        explorer.pursue(search, moves, &goals, limits, |moves| accept(&moves).then_some(moves))
    })
}
