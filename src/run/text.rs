//! The results of a run, for people.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;

use super::results::{Failure, Gap, Outcome, Results};
use crate::diagnostic::plural;
use crate::suite::{printable, table};

/// The most transitions that are named for each kind of gap, and the most steps shown of a reproduction.
const MOST_NAMED: usize = 10;
const MOST_STEPS: usize = 200;

impl Display for Results {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (failure, number) in self.failures.iter().zip(1..) {
            writeln!(f, "failure {number}: {failure}")?;
        }
        for test in self.tests.iter().filter(|test| test.outcome == Outcome::Inconclusive) {
            let reason = test.reason.as_deref().unwrap_or_default();
            writeln!(f, "inconclusive: {}: {}", printable(&test.name), printable(reason))?;
        }
        let gaps = [
            (Gap::Blocked, "blocked"),
            (Gap::Unseen, "never seen"),
            (Gap::Infeasible, "infeasible"),
            (Gap::Unknown, "unknown"),
        ];
        for (gap, label) in gaps {
            let mut missed = self.missed.iter().filter(|missed| missed.gap == gap);
            for missed in missed.by_ref().take(MOST_NAMED) {
                writeln!(f, "{label}: {}: {}", printable(&missed.transition), printable(&missed.reason))?;
            }
            if let more @ 1.. = missed.count() {
                writeln!(f, "{label}: {} more", HumanCount(more as u64))?;
            }
        }
        writeln!(f, "{}", self.summary())
    }
}

impl Results {
    /// The totals, in two lines.
    pub fn summary(&self) -> String {
        let stopped = self.tests.iter().filter(|test| test.outcome == Outcome::Stopped).count();
        let others = [(self.failed, "failed"), (self.inconclusive, "inconclusive"), (stopped, "not finished")];
        let others: String =
            others.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!(", {count} {kind}")).collect();
        let explored =
            if self.explored > 0 { format!(", and {} exploring", HumanCount(self.explored)) } else { String::new() };
        let spoilt = self.missed.iter().filter(|it| it.gap == Gap::Failed && self.covered.contains_key(&it.transition));
        format!(
            "{} passed{others}; {}{explored}\ncovered {} of {}",
            plural(self.passed, "test"),
            plural(self.steps, "step"),
            HumanCount((self.covered.len() - spoilt.count()) as u64),
            plural(self.transitions, "transition")
        )
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut reason = self.reason.lines();
        writeln!(f, "{}", printable(reason.next().unwrap_or_default()))?;
        reason.try_for_each(|line| writeln!(f, "    {}", printable(line)))?;
        let skipped = self.steps.len().saturating_sub(MOST_STEPS);
        if skipped > 0 {
            writeln!(f, "  after {}:", plural(skipped, "step"))?;
        }
        if !self.steps.is_empty() {
            f.write_str(&table(&self.steps[skipped..]))?;
        }
        let observed = super::Reply { error: None, note: None, ..self.observed.clone() };
        if self.observed.error.is_none() {
            writeln!(f, "  observed: {}", printable(&serde_json::to_string(&observed).unwrap_or_default()))?;
        }
        for (line, position) in self.observed.note.iter().flat_map(|note| note.trim_end().lines()).zip(0..) {
            writeln!(f, "  {} {}", if position == 0 { "note:" } else { "     " }, printable(line))?;
        }
        write!(f, "  found at step {} of {}", self.step, printable(&self.test))?;
        match self.reproduced {
            (_, 0) => writeln!(f)?,
            (failed, runs) => {
                writeln!(f, "; {}: failed {failed} of {runs} reruns", if self.flaky { "flaky" } else { "steady" })?
            }
        }
        self.replay.iter().try_for_each(|command| writeln!(f, "  replay: {}", printable(command)))
    }
}
