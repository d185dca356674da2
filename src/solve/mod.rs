//! Arguments and waits that drive a given path.
//!
//! [`Task::solve`] walks the path and mends each step that blocks, by the cheapest means that works. [`keep_margin`]
//! moves the waits of a valid test away from their limits.

mod bisect;
mod blocked;
mod climb;
mod constraints;
mod fitness;
mod genome;
mod margin;
mod method;
mod repair;
mod simplify;
mod sites;
#[cfg(test)]
mod tests;

pub use blocked::Blocked;
pub use constraints::z3::ensure_z3;
pub use margin::{keep_margin, keep_margin_for};
pub use method::Method;

use crate::model::{Configuration, Data, Model, TransitionId};
use crate::script::{Expr, Script};
use repair::Repair;

/// A path that needs data. Start from [`Task::new`].
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub model: &'a Model,
    pub start: &'a Configuration,
    /// Each transition leaves the state that the one before it enters.
    pub path: &'a [TransitionId],
    /// Data for the first steps, which is kept where it serves.
    pub hint: &'a [Data],
    /// Every step must also be valid this many milliseconds earlier and later.
    pub margin: f64,
    /// About how many steps may be evaluated to get past any one step that blocks.
    pub budget: u64,
    /// These must hold where the last step's guard is tested.
    pub clauses: &'a [Clause<'a>],
    /// This must hold after the last step.
    pub after: Option<&'a Script>,
    pub solver: Solver,
    pub seed: u64,
}

/// A part of a guard, and the truth that it should have.
#[derive(Clone, Copy)]
pub struct Clause<'a> {
    pub script: &'a Script,
    pub expr: &'a Expr,
    pub wanted: bool,
}

/// The constraint solver that is asked where search is weak.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Solver {
    /// Search alone
    None,
    /// Exact linear arithmetic, with case splitting
    #[value(name = "builtin", alias = "built-in")]
    BuiltIn,
    /// The z3 on the PATH
    Z3,
}

impl<'a> Task<'a> {
    /// No margin, no further conditions, no constraint solver, and a budget of well under a millisecond.
    pub fn new(model: &'a Model, start: &'a Configuration, path: &'a [TransitionId]) -> Self {
        let solver = Solver::None;
        Self { model, start, path, hint: &[], margin: 0.0, budget: 4000, clauses: &[], after: None, solver, seed: 0 }
    }

    /// Readable data for each step, which the step function has accepted. Deterministic, and on one thread.
    pub fn solve(&self) -> Result<Vec<Data>, Blocked> {
        let mut repair = Repair::new(*self);
        repair.walk(0..self.path.len())?;
        Ok(repair.data)
    }
}
