//! Model-based testing: the cheapest suite that covers a state machine with guards, data and time.
//!
//! Read a [`Model`], and then [`generate()`] a suite for it, or [`run()`] one against your [`Adapter`] inside `cargo test`.
//! Logs, invariants and reports belong to the `traipse` command.
//!
//! ```
//! use traipse::{Model, Options, Source};
//!
//! let yaml = "{initial: empty, variables: {coins: 0}, inputs: {pay: {n: 1..9}}, transitions: [
//!     {id: pay, from: empty, action: coins += n},
//!     {id: vend, from: empty, guard: coins == 15, output: tea, to: served}]}";
//! let model = Model::read(&[Source::new("machine.yaml", yaml)], None)?;
//! let suite = traipse::generate(&model, &Options::default(), &())?;
//! assert_eq!((suite.summary.covered, suite.summary.steps), (2, 3));
//! suite.write_text(&model, &mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod check;
#[doc(hidden)]
pub mod cli;
mod conform;
mod diagnostic;
mod draw;
mod evolve;
mod explore;
mod export;
mod files;
mod formats;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzz;
mod generate;
mod init;
mod invariants;
mod logs;
mod model;
mod mutants;
mod passive;
mod paths;
mod report;
mod run;
mod score;
mod script;
mod search;
mod shell;
mod solve;
mod source;
mod suite;
mod time;
mod tour;
mod users;
mod watch;

pub use diagnostic::{Diagnostic, Result};
pub use generate::{Criterion, Options, generate};
pub use model::Model;
pub use run::{
    Adapter, Clock, Done, Failure, Gap, Missed, Outcome, Reply, Request, Results, RunOptions, TestResult, Times, run,
};
pub use source::Source;
pub use suite::{Dropped, Extension, Suite, Summary, Uncovered};
pub use watch::Watch;
