//! Which mutants a suite, or a set of invariants, detects.
//!
//! A mutant is run only from the steps at which its fault can show, and only until it is back in step with the model
//! (`chances`). `suite` judges it as a test would, `traffic` records what a log of it would hold, and `hunt` looks for
//! a test that kills a survivor or a proof that none does.

mod chances;
mod hunt;
mod suite;
#[cfg(test)]
pub mod tests;
mod text;
mod traffic;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use hunt::Hunter;
pub use suite::Trial;
pub use traffic::{Deviation, Traffic};

use crate::diagnostic::{Diagnostic, Result};
use crate::explore::Explorer;
use crate::invariants::Invariant;
use crate::mutants::{Fault, Mutant, Mutants};
use crate::source::Source;
use crate::suite::{Saved, Test};
use crate::watch::Watch;

/// How some tests or invariants fared against the mutants of a model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Score {
    pub model: String,
    #[serde(flatten)]
    pub all: Tally,
    /// How many mutants the model has. Where that is more than were tried, those were drawn at random.
    pub possible: u64,
    pub faults: BTreeMap<Fault, Tally>,
    /// Neither killed nor proved equivalent.
    pub survivors: Vec<Survivor>,
    /// Proved equivalent, and so no part of the score.
    pub set_aside: Vec<Survivor>,
    /// The invariants that the model's own traffic violates. They kill nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub false_alarms: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub mutants: usize,
    pub killed: usize,
    pub survived: usize,
    pub equivalent: usize,
    /// The killed share of the mutants that are not proved equivalent: 1 if there are none.
    pub score: f64,
}

/// A mutant that was not killed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Survivor {
    pub transition: Arc<str>,
    /// The state that the transition leaves.
    pub from: Arc<str>,
    pub fault: Fault,
    /// What the transition does wrong.
    pub change: String,
    /// Why it is equivalent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Scores a suite in JSON, all of whose tests must fit the model.
pub fn of_suite(mutants: &Mutants, suite: &Arc<Source>, watch: &dyn Watch) -> Result<Score> {
    let tests = Saved::read(suite)?.tests.into_iter().zip(1..).map(|(saved, number)| {
        saved.fit(mutants.model).map_err(|misfit| {
            let (name, step) = (saved.name.clone().unwrap_or_else(|| format!("test {number}")), misfit.position + 1);
            Diagnostic::new(format!(
                "{}: step {step} of `{name}` does not fit the model: {}",
                suite.name, misfit.reason
            ))
            .help("`generate --extend` keeps the tests that still fit, and replaces the others")
        })
    });
    let trial = Trial::new(mutants, &tests.collect::<Result<Vec<Test>>>()?);
    Score::new(mutants, |mutant| Ok(trial.kills(mutant)), watch)
}

/// Scores invariants by whether the monitor flags the log that each mutant writes under this traffic.
pub fn of_invariants(traffic: &Traffic, invariants: &[Invariant], watch: &dyn Watch) -> Result<Score> {
    let alarms = traffic.violated(invariants, None)?;
    let those = |wanted| invariants.iter().zip(&alarms).filter(move |(_, alarm)| **alarm == wanted).map(|(it, _)| it);
    let sound: Vec<Invariant> = those(false).cloned().collect();
    let is_killed = |mutant: &Mutant| Ok(traffic.violated(&sound, Some(mutant))?.contains(&true));
    Ok(Score {
        false_alarms: those(true).map(Invariant::title).collect(),
        ..Score::new(traffic.mutants, is_killed, watch)?
    })
}

impl Score {
    fn new(mutants: &Mutants, is_killed: impl Fn(&Mutant) -> Result<bool> + Sync, watch: &dyn Watch) -> Result<Self> {
        let (model, total) = (mutants.model, mutants.list.len() as u64);
        let check = |phase, done: usize| {
            watch.progress(phase, done as u64, total);
            if watch.interrupted() { Err(Diagnostic::new("interrupted")) } else { Ok(()) }
        };
        let mut killed = Vec::new();
        for batch in mutants.list.chunks(512) {
            check("running mutants", killed.len())?;
            killed.append(&mut batch.par_iter().map(&is_killed).collect::<Result<_>>()?);
        }
        let (all, faults, survivors, set_aside, false_alarms) = Default::default();
        let mut score = Self {
            model: model.name.clone(),
            all,
            possible: mutants.possible,
            faults,
            survivors,
            set_aside,
            false_alarms,
        };
        let explorer = Explorer::new(model, &[], watch);
        let mut hunter = Hunter::new(mutants, &explorer);
        for (number, (mutant, is_killed)) in mutants.list.iter().zip(killed).enumerate() {
            let reason = if is_killed { None } else { hunter.equivalence(mutant) };
            for tally in [&mut score.all, score.faults.entry(mutant.fault).or_default()] {
                tally.count(is_killed, reason.is_some());
            }
            if !is_killed {
                check("examining survivors", number)?;
                let list = if reason.is_some() { &mut score.set_aside } else { &mut score.survivors };
                list.push(Survivor { reason, ..Survivor::new(mutants, mutant) });
            }
        }
        if total == 0 {
            score.all.score = 1.0;
        }
        Ok(score)
    }
}

impl Tally {
    fn count(&mut self, is_killed: bool, is_equivalent: bool) {
        self.mutants += 1;
        self.killed += usize::from(is_killed);
        self.equivalent += usize::from(is_equivalent);
        self.survived = self.mutants - self.killed - self.equivalent;
        self.score = if self.survived == 0 { 1.0 } else { self.killed as f64 / (self.killed + self.survived) as f64 };
    }
}

impl Survivor {
    pub fn new(mutants: &Mutants, mutant: &Mutant) -> Self {
        let transition = &mutants.model[mutant.transition];
        let from = mutants.model[transition.from].name.clone();
        Self {
            transition: transition.id.clone(),
            from,
            fault: mutant.fault,
            change: mutants.change(mutant),
            reason: None,
        }
    }
}
