//! Testing a live system.
//!
//! A `link` reaches the system, and a `driver` takes one test through it while `conform` judges each step. A
//! `campaign` runs a suite on a `crew` of drivers, and plans again around failures and the system's own choices.
//! `shrink` makes each failure small, and `hunt` looks for more in the data.

mod adapter;
mod campaign;
mod crew;
mod detour;
mod driver;
mod gradient;
mod hunt;
mod journal;
mod ledger;
mod link;
mod live;
mod pace;
mod probes;
mod results;
mod shrink;
#[cfg(test)]
mod tests;
mod text;

use std::io::Write;
use std::sync::Arc;

pub use adapter::{Adapter, Clock, Reply, Request};
pub use results::{Done, FORMAT, Failure, Gap, Missed, Outcome, Results, TestResult, Times};

use crate::diagnostic::{Diagnostic, Result};
use crate::generate::Options;
use crate::model::Model;
use crate::source::Source;
use crate::watch::Watch;
use link::{Executor, InProcess, Link, Process};

const MOST_JOBS: usize = 256;

/// What [`run`] is asked for. Times are in milliseconds.
#[derive(Clone)]
pub struct RunOptions {
    /// What the suite should cover, and the seed and margin of all that is planned.
    pub generate: Options,
    /// A suite in JSON, to be run in place of a generated one.
    pub suite: Option<Arc<Source>>,
    /// By how much a response may miss its window. By default 0 if the adapter states the time and its clock is not
    /// real, and otherwise 10.
    pub tolerance: Option<f64>,
    /// How many steps to spend on searching for faults after the suite has run.
    pub explore: u64,
    /// How many tests to spend on shrinking each failure.
    pub shrink: u64,
    /// Nothing more is planned after so many distinct failures.
    pub max_failures: usize,
    /// How many adapters run side by side.
    pub jobs: usize,
    /// Which part of the suite to run, from 1, and of how many.
    pub shard: (usize, usize),
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            generate: Options::default(),
            suite: None,
            tolerance: None,
            explore: 0,
            shrink: 500,
            max_failures: 100,
            jobs: 1,
            shard: (1, 1),
        }
    }
}

impl RunOptions {
    fn check(&self) -> Result<()> {
        if !(1..=MOST_JOBS).contains(&self.jobs) {
            return Err(Diagnostic::new(format!("--jobs lies between 1 and {MOST_JOBS}")));
        }
        match self.shard {
            (index, count) if (1..=count).contains(&index) => Ok(()),
            (index, count) => {
                Err(Diagnostic::new(format!("there is no shard {index} of {count}")).help("shards count from 1"))
            }
        }
    }
}

/// A system outside this process.
pub enum Remote<'a> {
    /// With `echo`, the command's standard error is passed on.
    Command { line: &'a str, echo: bool },
    /// AltWalker's HTTP executor, and the path of the test code that it should load.
    Executor { url: &'a str, tests: Option<&'a str> },
}

/// Tests a system that is written in Rust. `adapter` is called once for each job. See [`Adapter`] for an example.
pub fn run<A: Adapter>(model: &Model, options: &RunOptions, adapter: impl Fn() -> A + Sync) -> Result<Results> {
    campaign::run(model, options, &|_| Ok(Box::new(InProcess(adapter()))), None, &())
}

/// Tests a system that has `timeout` milliseconds for each reply, on top of the step's own time.
pub fn run_remote(
    model: &Model,
    options: &RunOptions,
    (remote, timeout): (&Remote, f64),
    log: Option<&mut dyn Write>,
    watch: &dyn Watch,
) -> Result<Results> {
    let connect = |worker| -> Result<Box<dyn Link>> {
        Ok(match *remote {
            Remote::Command { line, echo } => Box::new(Process::start(line, worker, timeout, echo, watch)?),
            Remote::Executor { url, tests } => Box::new(Executor::connect(url, tests, timeout, watch)?),
        })
    };
    campaign::run(model, options, &connect, log, watch)
}
