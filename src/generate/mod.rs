//! The cheapest suite that covers a model.
//!
//! A [`Job`] says what is to be covered. Its tour with guards ignored is the answer if the model accepts it. Otherwise
//! the planner for guards takes the same job.

mod direct;
mod extend;
mod guarded;
mod job;
mod killing;
mod merged;
mod obstacles;
mod relaxed;
mod targets;

use std::sync::Arc;

pub use guarded::{Remainder, replan};
use job::Job;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::source::Source;
use crate::suite::Suite;
use crate::tour::LONGEST_WALK;
use crate::watch::Watch;

/// A kind of thing to cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Criterion {
    /// Every transition, or with -k every walk of that many
    Transitions,
    /// Every state
    States,
    /// Every requirement, by any transition or state that names it
    Requirements,
    /// Every clause of every guard, true and false
    Conditions,
    /// The values at each limit in a guard
    Boundaries,
    /// Every mutant that `mutate` makes, by a test that kills it
    Mutants,
}

/// What [`generate`] is asked for.
#[derive(Clone)]
pub struct Options {
    /// The suite meets all of these.
    pub cover: Vec<Criterion>,
    /// The length of the walks that [`Criterion::Transitions`] asks for.
    pub k: usize,
    /// What each test costs on top of its steps.
    pub reset_cost: f64,
    /// The most steps in one test.
    pub max_steps: Option<usize>,
    /// A suite in JSON. Those of its tests that still fit the model are kept.
    pub extend: Option<Arc<Source>>,
    /// How many milliseconds waits keep from the limits of guards and timeouts.
    pub margin: f64,
    /// The same seed gives the same suite.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let cover = vec![Criterion::Transitions];
        Self { cover, k: 1, reset_cost: 1.0, max_steps: None, extend: None, margin: 100.0, seed: 0 }
    }
}

impl Options {
    fn covers(&self, criterion: Criterion) -> bool {
        self.cover.contains(&criterion)
    }

    /// Whether some targets are values of data, and not parts of the graph.
    fn covers_data(&self) -> bool {
        self.covers(Criterion::Conditions) || self.covers(Criterion::Boundaries)
    }

    fn check(&self) -> Result<()> {
        let mistake = if !(1..=LONGEST_WALK).contains(&self.k) {
            Diagnostic::new(format!("-k lies between 1 and {LONGEST_WALK}"))
        } else if self.k > 1 && !self.covers(Criterion::Transitions) {
            Diagnostic::new("-k counts transitions, and --cover leaves those out").help("add `transitions` to --cover")
        } else if !(0.0..=1e9).contains(&self.reset_cost) {
            Diagnostic::new("--reset-cost lies between 0 and 1e9")
        } else if self.max_steps.is_some_and(|cap| cap < self.k) {
            Diagnostic::new(format!("--max-steps must be at least {}, or no test could cover anything", self.k))
        } else {
            return Ok(());
        };
        Err(mistake)
    }
}

/// The cheapest suite that can be found for a model, with a proved bound on how much cheaper one could be.
pub fn generate(model: &Model, options: &Options, watch: &dyn Watch) -> Result<Suite> {
    options.check()?;
    watch.progress("listing", 0, 1);
    if let Some(suite) = direct::all_walks(model, options, watch)? {
        return Ok(suite);
    }
    let job = Job::new(model, options, watch)?;
    let mut plan = match direct::plan(&job)? {
        Some(plan) => guarded::wait_less(&job, plan),
        None => guarded::plan(&job)?,
    };
    if options.covers(Criterion::Mutants) {
        killing::extend(&job, &mut plan)?;
    }
    job.finish(plan)
}
