//! What was odd about a log: counted, with the first case of each kind, so that nothing is dropped in silence.

use std::collections::BTreeMap;

use super::log::{Event, Log};
use super::names::NameId;
use crate::diagnostic::{Diagnostic, Severity, plural};

/// How much of an odd line is quoted, in characters.
const QUOTED: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    /// The line gave no event, for this reason.
    Skipped(&'static str),
    Duration,
    Timestamp,
    AmbiguousDate,
    NoSession,
    NotUtf8,
    Unanswered,
}

impl Oddity {
    fn describe(self, count: u64) -> String {
        let (lines, events) = (plural(count, "line"), plural(count, "event"));
        match self {
            Self::Skipped(reason) => format!("skipped {lines}: {reason}"),
            Self::Duration => format!("{events} with a duration that cannot be read, and counts as unknown"),
            Self::Timestamp => format!("{events} with a timestamp that cannot be read; see `--time-format`"),
            Self::AmbiguousDate => format!(
                "{events} with a date whose day and month could be swapped; say which, as in \
                 `--time-format '%d/%m/%Y %H:%M:%S'`"
            ),
            Self::NoSession => format!("{events} without a session, taken together as one"),
            Self::NotUtf8 => format!("{events} with bytes that are not UTF-8, which are written as `\\xE9` is"),
            Self::Unanswered => format!("{} without a reply", plural(count, "request")),
        }
    }
}

#[derive(Clone)]
struct Note {
    count: u64,
    place: String,
    text: String,
}

#[derive(Clone, Default)]
pub struct Notes(BTreeMap<Oddity, Note>);

impl Notes {
    pub fn add(&mut self, oddity: Oddity, file: &str, line: u64, text: &[u8]) {
        let first = || {
            let text = String::from_utf8_lossy(&text[..text.len().min(4 * QUOTED)]);
            let shown = |character: char| if character.is_control() { ' ' } else { character };
            Note { count: 0, place: format!("{file}:{line}"), text: text.chars().take(QUOTED).map(shown).collect() }
        };
        self.0.entry(oddity).or_insert_with(first).count += 1;
    }

    pub fn add_event(&mut self, oddity: Oddity, log: &Log, event: &Event) {
        self.add(oddity, &log.files[event.file as usize], event.line, log.names.bytes(event.input));
    }

    /// Adds the notes of a later part of the log.
    pub fn absorb(&mut self, later: Self) {
        for (oddity, note) in later.0 {
            self.0.entry(oddity).and_modify(|known| known.count += note.count).or_insert(note);
        }
    }

    pub fn skipped(&self) -> u64 {
        self.0.iter().filter(|(oddity, _)| matches!(oddity, Oddity::Skipped(_))).map(|(_, note)| note.count).sum()
    }

    pub fn describe(&self) -> impl Iterator<Item = (Oddity, String, String)> {
        let example = |note: &Note| format!("the first is {}: {}", note.place, note.text.trim());
        self.0.iter().map(move |(&oddity, note)| (oddity, oddity.describe(note.count), example(note)))
    }
}

/// How one file was understood.
#[derive(Clone, serde::Serialize)]
pub struct Understanding {
    pub file: String,
    pub format: &'static str,
    /// Each role that has a field, with that field.
    pub roles: BTreeMap<&'static str, String>,
    /// The fields that have no role.
    pub other_fields: Vec<String>,
}

/// What reading has found so far, besides events.
#[derive(Clone, Default)]
pub struct Reading {
    pub events: u64,
    pub has_sessions: bool,
    pub has_outputs: bool,
    pub has_durations: bool,
    pub(super) notes: Notes,
}

impl Reading {
    pub(super) fn count(&mut self, log: &Log) {
        self.events += log.events.len() as u64;
        self.has_sessions = self.has_sessions || log.sessions.count() > 1;
        self.has_outputs = self.has_outputs || log.events.iter().any(|event| event.output != NameId::EMPTY);
        self.has_durations = self.has_durations || log.events.iter().any(|event| event.duration().is_some());
    }

    /// How many lines gave no event, blank ones and headers aside.
    pub fn skipped(&self) -> u64 {
        self.notes.skipped()
    }

    /// How many kinds of oddity there have been.
    pub fn oddities(&self) -> usize {
        self.notes.0.len()
    }

    /// One warning for each kind of oddity.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let notes = self.notes.describe().filter(|(oddity, ..)| *oddity != Oddity::NoSession || self.has_sessions);
        notes.map(|(_, message, example)| Diagnostic::new(message).severity(Severity::Warning).help(example)).collect()
    }
}
