//! The results of a run as JUnit cases.

use std::time::Duration;

use super::junit::{Case, Verdict};
use crate::run::{Outcome, Results};

/// The name of the suite, and a case for each test.
pub fn cases(results: &Results) -> (String, Vec<Case>) {
    let stopped = || results.stopped.clone().unwrap_or_default();
    let cases = results.tests.iter().map(|test| {
        let message = test.reason.clone().unwrap_or_default();
        let verdict = match (test.outcome, test.failure) {
            (Outcome::Passed, _) => Verdict::Passed,
            (Outcome::Failed, failure) => Verdict::Failed {
                message,
                details: failure.map(|it| results.failures[it].to_string()).unwrap_or_default(),
            },
            (Outcome::Inconclusive, _) => Verdict::Skipped { message: format!("inconclusive: {message}") },
            (Outcome::Stopped, _) => Verdict::Skipped { message: "the run ended first".into() },
        };
        Case { name: test.name.clone(), verdict, time: Some(Duration::from_secs_f64(test.seconds)) }
    });
    let broken = results.stopped.is_some().then(|| Case::new("the run".into(), Verdict::Broken { message: stopped() }));
    let shard = results.shard.map_or(String::new(), |(index, count)| format!(" (shard {index} of {count})"));
    (format!("{}{shard}", results.model), cases.chain(broken).collect())
}
