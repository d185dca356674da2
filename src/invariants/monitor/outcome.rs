//! What the monitor found.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::invariants::language::{Name, Window};
use crate::logs::{Entry, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No more matches failed than its share allows.
    Passed,
    Violated,
    /// The log never put it to the test.
    Unmatched,
    /// It matched, but no match has a verdict.
    Undecided,
}

/// How one invariant fared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    /// The invariant as it was written.
    pub invariant: String,
    pub verdict: Verdict,
    /// The events at which some match ends.
    pub matches: u64,
    /// The events at which some match fails.
    pub violations: u64,
    /// The matches without a verdict: the log lacks an output or a duration, or ends before a sequel is due.
    pub undecided: u64,
    /// The first violations.
    pub examples: Vec<Violation>,
    /// The names that it waits for and that are nowhere in the log.
    #[serde(skip)]
    pub absent: Vec<Name>,
}

/// One failed match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    pub file: String,
    /// The line of the last event of the match.
    pub line: u64,
    pub session: String,
    /// Everything in `missed`, in words.
    pub reason: String,
    pub missed: Vec<Missed>,
    /// The events that matched, in order, with the one that opened the scope of a reply or a sequel that came too late.
    pub events: Vec<Entry>,
    /// The number of the file, and the line.
    #[serde(skip)]
    pub(super) order: (u32, u64),
}

/// A part of a demand that was not met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "bound", rename_all = "lowercase")]
pub enum Missed {
    /// The match itself is forbidden.
    Never,
    Output {
        observed: String,
        expected: String,
    },
    Duration(Excess),
    Total(Excess),
    /// `observed` is when the sequel came, if it did.
    Sequel {
        expected: String,
        within: Time,
        observed: Option<Time>,
    },
}

/// A time outside its interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excess {
    pub observed: Time,
    pub low: Time,
    pub high: Option<Time>,
}

impl Excess {
    pub(super) fn new(observed: Time, Window { low, high }: Window) -> Self {
        Self { observed, low, high: (high != Time::FOREVER).then_some(high) }
    }
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, outside [{}, {}]", self.observed, self.low, self.high.unwrap_or(Time::FOREVER))
    }
}

impl fmt::Display for Missed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Never => f.write_str("this must never happen"),
            Self::Output { observed, expected } => write!(f, "the output was {observed}, expected {expected}"),
            Self::Duration(excess) => write!(f, "it took {excess}"),
            Self::Total(excess) => write!(f, "the total was {excess}"),
            Self::Sequel { expected, within, observed: None } => write!(f, "no {expected} came within {within}"),
            Self::Sequel { expected, within, observed: Some(late) } => {
                write!(f, "{expected} came after {late}, not within {within}")
            }
        }
    }
}
