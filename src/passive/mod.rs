//! Passive testing: one pass over some logs, against invariants, a model or both.

mod audit;
mod junit;
mod preview;
mod replay;
mod text;

use serde::{Deserialize, Serialize};

pub use self::preview::Preview;
use self::replay::Replay;
pub use self::replay::{Conformance, ModelCheck, Unexplained};
use crate::diagnostic::{Diagnostic, Result};
use crate::invariants::Invariant;
use crate::invariants::monitor::{self, Monitor, Outcome, Verdict, Violation};
use crate::logs::{Expiry, Reader, Request, Sessions};
use crate::watch::Watch;

/// What to check the logs against.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub invariants: &'a [Invariant],
    /// How many violations of each invariant to report in full.
    pub examples: usize,
    pub model: Option<ModelCheck<'a>>,
    pub expiry: Option<Expiry>,
}

/// What is told at once when logs are followed.
pub enum News<'a> {
    Violation(&'a Invariant, Violation),
    Unexplained(Unexplained),
    Warning(Diagnostic),
}

/// All that one pass found.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub events: u64,
    pub sessions: u64,
    /// Lines that gave no event, blank ones and headers aside.
    pub skipped: u64,
    pub invariants: Vec<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Conformance>,
    #[serde(serialize_with = "messages", deserialize_with = "warnings")]
    pub warnings: Vec<Diagnostic>,
}

fn messages<S: serde::Serializer>(warnings: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    let line = |warning: &Diagnostic| [std::slice::from_ref(&warning.message), &warning.help].concat().join("; ");
    serializer.collect_seq(warnings.iter().map(line))
}

fn warnings<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Diagnostic>, D::Error> {
    Ok(Vec::<String>::deserialize(deserializer)?.into_iter().map(Diagnostic::new).collect())
}

impl Report {
    pub fn has_findings(&self) -> bool {
        self.invariants.iter().any(|it| it.verdict == Verdict::Violated)
            || self.model.as_ref().is_some_and(|model| model.unexplained > 0)
    }
}

/// Checks the logs. When they are followed, `tell` hears of each finding at once, and says whether to go on.
pub fn check<'a>(
    request: Request,
    checks: Checks<'a>,
    watch: &dyn Watch,
    tell: &mut dyn FnMut(News<'a>) -> bool,
) -> Result<Report> {
    let Checks { invariants, examples, model, expiry } = checks;
    let live = request.follow;
    let mut reader = Reader::open(Request { data: model.is_some(), ..request })?;
    let mut monitor =
        (!invariants.is_empty()).then(|| Monitor::new(invariants, monitor::Options { examples, expiry, live }));
    let mut replay = model.map(|model| Replay::new(model, expiry, live));
    let mut doubts = audit::Doubts::default();
    while let Some(batch) = reader.next(watch)? {
        monitor.iter_mut().try_for_each(|monitor| monitor.feed(&batch))?;
        replay.iter_mut().try_for_each(|replay| replay.feed(&batch))?;
        if live {
            let mut news: Vec<News> = doubts.fresh(invariants, reader.reading()).map(News::Warning).collect();
            if let Some(monitor) = &mut monitor {
                reader.horizon().into_iter().for_each(|now| monitor.pass(Some(now)));
                news.extend(monitor.news().into_iter().map(|(invariant, it)| News::Violation(invariant, it)));
            }
            news.extend(replay.iter_mut().flat_map(Replay::news).map(News::Unexplained));
            if !news.into_iter().all(&mut *tell) {
                break;
            }
        }
    }
    let reading = reader.finish()?;
    audit::fields(invariants, &reading)?;
    let outcomes = monitor.as_mut().map_or_else(Vec::new, Monitor::finish);
    let sessions = monitor.as_ref().map(Monitor::sessions).or(replay.as_ref().map(Replay::sessions));
    let mut warnings = reading.warnings();
    warnings.extend(sessions.and_then(|sessions| audit::disorder(sessions, &checks)));
    warnings.extend(model.and_then(|check| audit::untimed(check.model, &reading)));
    warnings.extend(monitor.iter().flat_map(|monitor| audit::matches(invariants, &outcomes, monitor)));
    Ok(Report {
        events: reading.events,
        sessions: sessions.map_or(0, |sessions: &Sessions| sessions.begun),
        skipped: reading.skipped(),
        invariants: outcomes,
        model: replay.map(Replay::finish),
        warnings,
    })
}
