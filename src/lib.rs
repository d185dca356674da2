//! Model-based testing: the cheapest suite that covers a state machine with guards, data and time.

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
