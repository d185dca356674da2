//! The configurations that a model can reach, explored lazily and under budgets that count work.
//!
//! There are two sides. [`Search`] takes real steps with real data, so what it finds can be run. [`Prover`] takes
//! steps from sets of configurations with all data at once, so what it cannot find is impossible.

mod choices;
mod distance;
mod liveness;
mod proof;
mod reach;
mod routes;
mod search;
#[cfg(test)]
pub mod tests;

use std::cell::{Cell, RefCell};

use fixedbitset::FixedBitSet;

use liveness::Liveness;
pub use proof::{Effort, Ending, Prover, Sketch};
pub use reach::{Limits, Shortest};
pub use routes::Route;
pub use search::{NodeId, Search};

use crate::model::{Configuration, Data, Model, Refusal, TransitionId};
use crate::script::{Env, Script, Truth};
use crate::watch::Watch;

/// A transition with what the tester chose for it.
pub type Move = (TransitionId, Data);

/// A step worth getting to.
#[derive(Clone, Debug)]
pub struct Goal {
    pub transition: TransitionId,
    /// Must hold beside the guard, and sees what the guard sees.
    pub when: Option<Script>,
    /// Must hold of the variables after the step.
    pub then: Option<Script>,
}

/// A model, with what has been learned about getting around in it.
pub struct Explorer<'a> {
    pub model: &'a Model,
    pub watch: &'a dyn Watch,
    /// Where every trace begins: by default, after a reset.
    pub origin: Configuration,
    /// Transitions that searches do not take. Proofs ignore this. Set it before the first search.
    pub avoided: FixedBitSet,
    liveness: Liveness,
    lessons: RefCell<choices::Lessons>,
    routes: RefCell<routes::Routes>,
    work: Cell<u64>,
}

impl From<TransitionId> for Goal {
    fn from(transition: TransitionId) -> Self {
        Self { transition, when: None, then: None }
    }
}

impl Goal {
    /// Whether `when` surely holds for a step with this data.
    pub fn holds_before(&self, model: &Model, at: &Configuration, data: &Data) -> bool {
        let truth = |when| Ok::<_, Refusal>(model.attempt(at, self.transition, data)?.guard_env(at)?.truth(when)?);
        self.when.as_ref().is_none_or(|when| matches!(truth(when), Ok(Truth::Yes)))
    }

    /// Whether `then` surely holds.
    pub fn holds_after(&self, after: &Configuration) -> bool {
        self.then.as_ref().is_none_or(|then| matches!(Env::new(&after.values, &[]).truth(then), Ok(Truth::Yes)))
    }

    /// The configuration after the step, if it is valid and meets the goal.
    pub fn take(&self, model: &Model, at: &Configuration, data: &Data) -> Option<Configuration> {
        let mut after = self.holds_before(model, at, data).then(|| at.clone())?;
        (model.step(&mut after, self.transition, data).is_ok() && self.holds_after(&after)).then_some(after)
    }
}

impl<'a> Explorer<'a> {
    /// Configurations forget variables that no guard needs, except those that the `watched` scripts read. The `then`
    /// of every goal must be among these, and so must a `when` that is no part of a guard of its state.
    pub fn new(model: &'a Model, watched: &[&Script], watch: &'a dyn Watch) -> Self {
        Self {
            model,
            watch,
            origin: model.start(),
            avoided: FixedBitSet::with_capacity(model.transitions.len()),
            liveness: Liveness::new(model, watched),
            lessons: RefCell::default(),
            routes: RefCell::default(),
            work: Cell::new(0),
        }
    }

    /// The work done so far, in units of about one plain step.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    pub fn spend(&self, work: usize) {
        self.work.set(self.work.get() + work as u64);
    }

    /// Makes `at` stand for all configurations that behave as it does.
    pub fn forget(&self, at: &mut Configuration) {
        self.liveness.forget(at);
    }

    /// Where valid moves lead from the origin.
    pub fn replay(&self, moves: &[Move]) -> Option<Configuration> {
        self.spend(moves.len());
        let mut at = self.origin.clone();
        moves.iter().all(|(id, data)| self.model.step(&mut at, *id, data).is_ok()).then_some(at)
    }
}
