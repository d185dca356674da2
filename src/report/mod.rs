//! The HTML report: one file that holds a model's picture, some results, and the page that shows them.
//!
//! Results are added one by one, from memory or from files (`saved`). `coverage` sums up what they say of each
//! transition, and `trace` packs their steps. `html` writes all that as JSON beside the sources in `page/`, whose
//! `types.d.ts` describes it.

mod coverage;
mod html;
mod saved;
mod trace;

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value as Json, json};

pub use saved::SavedResults;

use crate::diagnostic::{Diagnostic, Result};
use crate::evolve::Evolution;
use crate::model::Model;
use crate::passive;
use crate::run::{self, Outcome, Reply, Results, Times};
use crate::score::Score;
use crate::suite::{Step, Suite, Summary};
use coverage::Coverage;
use trace::{Trace, Tracer};

pub struct Report<'a> {
    model: Option<&'a Model>,
    /// The page's heading.
    title: String,
    coverage: Coverage<'a>,
    tracer: Option<Tracer<'a>>,
    found: Findings,
}

#[derive(Default, Serialize)]
struct Findings {
    tests: Vec<Test>,
    suites: Vec<Summary>,
    runs: Vec<Run>,
    failures: Vec<Failure>,
    times: Vec<Times>,
    logs: Vec<Json>,
    scores: Vec<Json>,
    searches: Vec<Json>,
}

#[derive(Default, Serialize)]
struct Test {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<usize>,
    #[serde(flatten)]
    trace: Trace,
}

#[derive(Serialize)]
struct Run {
    shard: Option<(usize, usize)>,
    explored: u64,
    #[serde(skip)]
    seed: u64,
    #[serde(skip)]
    stopped: Option<String>,
}

#[derive(Serialize)]
struct Failure {
    reason: String,
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    transition: Option<usize>,
    test: String,
    step: usize,
    reproduced: (u32, u32),
    replay: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected: Option<Step>,
    observed: Reply,
    #[serde(flatten)]
    trace: Trace,
}

impl<'a> Report<'a> {
    /// `title` serves where there is no model.
    pub fn new(model: Option<&'a Model>, title: &str) -> Self {
        Self {
            model,
            title: model.map_or(title, |model| &model.name).into(),
            coverage: Coverage::new(model),
            tracer: model.map(Tracer::new),
            found: Findings::default(),
        }
    }

    pub fn add_suite(&mut self, suite: &Suite) -> Result<()> {
        let tracer = self.tracer()?;
        let tests =
            suite.named_tests().map(|(name, test)| Test { name, trace: tracer.planned(test), ..Test::default() });
        let tests = tests.collect();
        self.add_plan(tests, Some(suite.summary.clone()))
    }

    fn add_plan(&mut self, tests: Vec<Test>, summary: Option<Summary>) -> Result<()> {
        let taken = self.tracer()?.take_counts();
        self.coverage.add_plan(&taken, summary.as_ref());
        self.found.tests.extend(tests);
        self.found.suites.extend(summary);
        Ok(())
    }

    /// Shards that failed in the same way share one failure, with the shortest of their reproductions.
    pub fn add_run(&mut self, results: &Results) -> Result<()> {
        self.tracer()?;
        let Results { shard, explored, seed, .. } = *results;
        if let Some((index, count)) = shard.filter(|_| self.found.runs.iter().any(|run| run.shard == shard)) {
            return Err(Diagnostic::new(format!("shard {index} of {count} is given twice")));
        }
        self.coverage.add_run(results)?;
        let named = |test: &str| shard.map_or(test.into(), |(index, _)| format!("{test} (shard {index})"));
        let failures = results.failures.iter().map(|failure| self.add_failure(failure, named(&failure.test)));
        let failures = failures.collect::<Result<Vec<usize>>>()?;
        for test in &results.tests {
            let trace = self.tracer()?.named(test.steps.iter().map(|done| Cow::Owned(chosen(done))))?;
            let failure = test.failure.and_then(|failure| failures.get(failure).copied());
            let (name, outcome, reason) = (named(&test.name), Some(test.outcome), test.reason.clone());
            self.found.tests.push(Test { name, outcome, reason, failure, trace });
        }
        // What a run covered is what it says, which is less than its steps where the system had a choice.
        self.tracer()?.take_counts();
        self.found.times.extend_from_slice(&results.times);
        self.found.runs.push(Run { shard, explored, seed, stopped: results.stopped.clone() });
        Ok(())
    }

    fn add_failure(&mut self, failure: &run::Failure, test: String) -> Result<usize> {
        let transition = failure.transition.as_deref().map(|id| self.coverage.position(id)).transpose()?;
        let new = Failure {
            reason: failure.reason.clone(),
            kind: failure.kind.clone(),
            transition,
            test,
            step: failure.step,
            reproduced: failure.reproduced,
            replay: failure.replay.clone(),
            expected: transition.and(failure.steps.last()).cloned(),
            observed: failure.observed.clone(),
            trace: self.tracer()?.named(failure.steps.iter().map(Cow::Borrowed))?,
        };
        let failures = &mut self.found.failures;
        let same = failures.iter().position(|old| (old.transition, &old.kind) == (new.transition, &new.kind));
        match same {
            Some(same) if new.trace.length < failures[same].trace.length => failures[same] = new,
            Some(_) => {}
            None => failures.push(new),
        }
        Ok(same.unwrap_or(failures.len() - 1))
    }

    pub fn add_log(&mut self, log: &passive::Report) -> Result<()> {
        log.model.iter().filter(|_| self.model.is_some()).try_for_each(|it| self.coverage.add_log(it))?;
        self.found.logs.push(json!(log));
        Ok(())
    }

    pub fn add_score(&mut self, score: &Score) -> Result<()> {
        if self.model.is_some() {
            self.coverage.add_score(score)?;
        }
        self.found.scores.push(json!(score));
        Ok(())
    }

    pub fn add_search(&mut self, search: &Evolution) -> Result<()> {
        if search.chosen >= search.front.len() {
            return Err(Diagnostic::new("the chosen set of invariants is not on the front"));
        }
        self.found.searches.push(json!(search));
        Ok(())
    }

    fn tracer(&mut self) -> Result<&mut Tracer<'a>> {
        let error = || {
            Diagnostic::new("tests are shown on their model").help("name the model too: `traipse report MODEL RESULTS`")
        };
        self.tracer.as_mut().ok_or_else(error)
    }

    /// Why the runs are not the whole story.
    fn notes(&self) -> Vec<String> {
        let runs = &self.found.runs;
        let mut notes =
            Vec::from_iter(runs.iter().filter_map(|run| Some(format!("A run ended early: {}", run.stopped.as_ref()?))));
        let shards: Vec<_> = runs.iter().filter_map(|run| Some((run.shard?, run.seed))).collect();
        let Some(&((_, count), seed)) = shards.first() else { return notes };
        if shards.iter().any(|&((_, of), other)| (of, other) != (count, seed)) {
            notes.push("The shards are not parts of one run: their seeds or their numbers differ.".into());
        } else if shards.len() < count {
            let missing = (1..=count).filter(|&index| shards.iter().all(|&((given, _), _)| given != index));
            let missing: Vec<String> = missing.take(20).map(|index| index.to_string()).collect();
            notes.push(format!("This shows {} of {count} shards. Missing: {}.", shards.len(), missing.join(", ")));
        }
        notes
    }
}

/// A step of a run, with only what the tester chose.
fn chosen(done: &run::Done) -> Step {
    let [args, set] = [&done.args, &done.set].map(|fields| fields.as_deref().cloned().unwrap_or_default());
    Step { transition: Arc::clone(&done.transition), wait: done.wait, args, set, ..Step::default() }
}
