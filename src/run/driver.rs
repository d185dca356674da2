//! One adapter, and the tests that it runs: from the reset to the verdict, again if that is inconclusive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use fixedbitset::FixedBitSet;
use serde_json::{Map, Value as Json};

use super::RunOptions;
use super::adapter::Reply;
use super::crew::Connect;
use super::link::Link;
use super::live::{Live, Turn};
use super::pace::{Pace, since};
use crate::conform::{Candidate, Judge};
use crate::diagnostic::{Diagnostic, Result};
use crate::explore::Move;
use crate::model::{EdgeId, Model, TransitionId};
use crate::script::Interval;
use crate::suite::Test;
use crate::watch::Watch;

/// How often a test is run before it counts as inconclusive.
pub const ATTEMPTS: usize = 3;

/// What all the drivers of a run share.
pub struct Stage<'a> {
    pub model: &'a Model,
    /// The model as if the tester made the system's choices. A test is a walk of this one.
    pub hopeful: &'a Model,
    pub options: &'a RunOptions,
    pub keeps_log: bool,
    pub watch: &'a dyn Watch,
    /// What is being done, and how many steps that should take.
    pub phase: Mutex<(String, u64)>,
    pub steps_in_phase: AtomicU64,
}

pub struct Driver<'a> {
    pub stage: &'a Stage<'a>,
    connect: &'a Connect<'a>,
    worker: usize,
    link: Option<Box<dyn Link + 'a>>,
    pub pace: Pace,
    pub judge: Judge<'a>,
    /// Why the link is of no more use.
    pub stopped: Option<Diagnostic>,
    last_report: Instant,
}

/// One run of one test.
#[derive(Default)]
pub struct Trial {
    /// The steps that were taken, a failing one included.
    pub path: Test,
    /// The positions at which the system may have taken another transition, to the same effect.
    pub doubtful: Vec<usize>,
    /// What the adapter set, each with the number of steps before that.
    pub sets: Vec<(usize, Map<String, Json>)>,
    /// Each response time that has a window.
    pub times: Vec<(EdgeId, f64, Interval)>,
    /// The lines for `--log`.
    pub events: Vec<u8>,
    /// The last reply, with its response time, and the configuration after it.
    pub last: Option<(Reply, Candidate)>,
    /// The milliseconds that passed in waits on a real clock.
    pub waited: f64,
    pub seconds: f64,
    pub end: End,
}

#[derive(Default)]
pub enum End {
    #[default]
    Passed,
    Failed(Box<Miss>),
    /// It cannot be told whether this transition was due.
    Inconclusive(TransitionId, String),
    /// The system went another way that the model allows.
    Diverged,
    /// The link broke.
    Stopped,
}

/// What a failing step did wrong.
pub struct Miss {
    pub signature: Signature,
    pub reason: String,
    pub reply: Reply,
}

/// Failures are the same if they are of one kind at one edge. A failure before or after the steps has no edge.
pub type Signature = (Option<EdgeId>, &'static str);

impl Stage<'_> {
    pub fn begin_phase(&self, name: String, steps: u64) {
        self.steps_in_phase.store(0, Ordering::Relaxed);
        if let Ok(mut phase) = self.phase.lock() {
            *phase = (name, steps);
        }
    }
}

impl Trial {
    pub fn miss(&self) -> Option<&Miss> {
        if let End::Failed(miss) = &self.end { Some(miss) } else { None }
    }
}

impl<'a> Driver<'a> {
    pub fn new(stage: &'a Stage<'a>, connect: &'a Connect<'a>, worker: usize) -> Self {
        let pace = Pace::new(stage.options.tolerance, stage.options.generate.margin);
        let (judge, last_report) = (Judge::new(stage.model), Instant::now());
        Self { stage, connect, worker, link: None, pace, judge, stopped: None, last_report }
    }

    /// Uses the link, which is opened when it is first needed.
    pub fn call<T>(&mut self, call: impl FnOnce(&mut dyn Link) -> Result<T>) -> Result<T, End> {
        let result = match (&self.stopped, &mut self.link) {
            (Some(_), _) => return Err(End::Stopped),
            (_, Some(link)) => call(&mut **link),
            (_, none) => (self.connect)(self.worker).and_then(|link| call(&mut **none.insert(link))),
        };
        result.map_err(|error| self.stop(error))
    }

    pub fn stop(&mut self, error: Diagnostic) -> End {
        self.stopped.get_or_insert(error);
        End::Stopped
    }

    pub fn count_step(&mut self) {
        let done = self.stage.steps_in_phase.fetch_add(1, Ordering::Relaxed) + 1;
        if since(self.last_report) > 20.0
            && let Ok(phase) = self.stage.phase.lock()
        {
            self.stage.watch.progress(&phase.0, done.min(phase.1), phase.1);
            self.last_report = Instant::now();
        }
    }

    /// Runs a test whose steps `steer` takes. The response times of the `excused` edges are not judged.
    pub fn drive(
        &mut self,
        name: &str,
        excused: &FixedBitSet,
        mut steer: impl FnMut(&mut Live) -> Result<(), End>,
    ) -> Trial {
        let mut attempts = 0;
        loop {
            let began = Instant::now();
            let mut live = Live::new(self, name, excused);
            let result = live.begin().and_then(|()| steer(&mut live));
            let mut trial = live.finish(result);
            trial.seconds = began.elapsed().as_secs_f64();
            attempts += 1;
            match trial.end {
                End::Failed(_) | End::Inconclusive(..) if self.pace.has_misled() => attempts -= 1,
                End::Inconclusive(..) if attempts < ATTEMPTS => {}
                _ => return trial,
            }
        }
    }

    /// Runs these moves as far as they go. Where the system's choices or set variables rule one out, it gives the same
    /// input for another transition, or passes over it.
    pub fn roam(&mut self, name: &str, excused: &FixedBitSet, moves: &[Move]) -> Trial {
        let model = self.stage.hopeful;
        self.drive(name, excused, |live| {
            for (id, data) in moves {
                let leaving = model.leaving(live.at().state).iter();
                let others = leaving.filter(|&other| other != id && model[*other].input == model[*id].input);
                for &id in std::iter::once(id).chain(others) {
                    if !matches!(live.step(id, data)?, Turn::Refused) {
                        break;
                    }
                }
            }
            Ok(())
        })
    }

    /// Runs just these moves.
    pub fn replay(&mut self, name: &str, excused: &FixedBitSet, moves: &[Move]) -> Trial {
        self.drive(name, excused, |live| {
            moves.iter().try_for_each(|(id, data)| match live.step(*id, data)? {
                Turn::Planned => Ok(()),
                Turn::Other | Turn::Refused => Err(End::Diverged),
            })
        })
    }
}
