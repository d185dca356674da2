//! What a run found, as `--format json` writes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::adapter::Reply;
use crate::suite::Step;

/// The version of the JSON.
pub const FORMAT: u32 = 1;

/// The results of a run. Times are in milliseconds, and transitions go by the author's ids.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// The version of this structure.
    pub format: u32,
    /// The model's name.
    pub model: String,
    /// The seed of the run.
    pub seed: u64,
    /// Which shard this is, from 1, and of how many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<(usize, usize)>,
    /// How many tests passed.
    pub passed: usize,
    /// How many tests failed. Several may share a failure.
    pub failed: usize,
    /// How many tests could not be judged.
    pub inconclusive: usize,
    /// The steps of those tests.
    pub steps: u64,
    /// The steps that exploring took.
    pub explored: u64,
    /// Why the run ended early: Ctrl-C, or a broken adapter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// The distinct failures.
    pub failures: Vec<Failure>,
    /// How many transitions the model has.
    pub transitions: usize,
    /// How often each transition was certainly taken, and did as the model says.
    pub covered: BTreeMap<Arc<str>, u64>,
    /// The transitions that failed, and those that were aimed at and not covered.
    pub missed: Vec<Missed>,
    /// The response times of the transitions that have a window.
    pub times: Vec<Times>,
    /// Every test, in the order of the suite.
    pub tests: Vec<TestResult>,
    #[serde(skip)]
    pub(crate) error: Option<crate::Diagnostic>,
}

/// One way in which the system differs from the model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// What is wrong, in words.
    pub reason: String,
    /// `output`, `returns`, `capture`, `expect`, `takes` or `error`; `start` or `end` for an error outside the steps.
    pub kind: String,
    /// The transition that fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transition: Option<Arc<str>>,
    /// The first test that showed it.
    pub test: String,
    /// The number of the failing step in that test.
    pub step: usize,
    /// Whether the reproduction sometimes passes.
    pub flaky: bool,
    /// How often the reproduction failed when it was run again, and of how many runs.
    pub reproduced: (u32, u32),
    /// The reproduction. Its last step is the failing one, and holds what was expected.
    pub steps: Vec<Step>,
    /// The reply to that step.
    pub observed: Reply,
    /// The command that replays it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
}

/// How one test went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    /// Its name.
    pub name: String,
    /// Its verdict.
    pub outcome: Outcome,
    /// Why it did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The position of its failure in [`Results::failures`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<usize>,
    /// The steps that were taken, a failing one included. Replaying them on the model gives all else.
    #[serde(default)]
    pub steps: Vec<Done>,
    /// How long it ran. This is not saved, so that equal runs give equal files.
    #[serde(skip)]
    pub seconds: f64,
}

/// The verdict on a test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Every step did as the model says.
    Passed,
    /// Its last step did not.
    Failed,
    /// A step missed its moment on every attempt.
    Inconclusive,
    /// The run ended before it did.
    Stopped,
}

/// What the tester chose for a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Done {
    /// The transition that was taken.
    pub transition: Arc<str>,
    /// The wait that was planned before an input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait: Option<f64>,
    /// The arguments that the model does not fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Box<Map<String, Json>>>,
    /// What the adapter had set just before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<Box<Map<String, Json>>>,
}

/// A transition that did not pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Missed {
    /// Its id.
    pub transition: Arc<str>,
    /// Why, for programs.
    pub gap: Gap,
    /// Why, for people.
    pub reason: String,
}

/// Why a transition did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gap {
    /// It fails, at least with some data.
    Failed,
    /// No way to it was found that avoids the failures.
    Blocked,
    /// The system never chose it, or what leads to it.
    Unseen,
    /// It could not be judged.
    Inconclusive,
    /// No test can take it.
    Infeasible,
    /// No test for it was found.
    Unknown,
    /// The run ended first.
    Stopped,
}

/// The response times of one transition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Times {
    /// Its id.
    pub transition: Arc<str>,
    /// How many there were.
    pub count: usize,
    /// The least of them.
    pub least: f64,
    /// The middle one.
    pub median: f64,
    /// The greatest.
    pub most: f64,
    /// The one that came nearest to leaving its window, or left it farthest.
    pub worst: f64,
    /// The window of that one.
    pub window: [f64; 2],
}

impl Results {
    /// Whether the run came to its end, and every test passed.
    pub fn is_clean(&self) -> bool {
        self.failures.is_empty() && self.inconclusive == 0 && self.stopped.is_none()
    }

    /// For `cargo test`.
    ///
    /// # Panics
    /// With every reproduction, unless the run [is clean](Self::is_clean).
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.is_clean(), "\n{self}{}", self.stopped.as_deref().unwrap_or_default());
    }
}

impl Failure {
    /// The reproduction as a suite.
    pub fn to_suite(&self, model: &str) -> Json {
        serde_json::json!({"format": 1, "model": model, "tests": [{"name": self.test, "steps": self.steps}]})
    }
}
