//! Events in memory: a whole log, or one batch of a long one.

use std::sync::Arc;

use super::names::{NameId, Names};
use crate::script::Value;
use crate::time::Time;

/// Stands for a time that the log lacks, to keep events small.
const UNKNOWN: Time = Time(i64::MIN);

/// One input, and what the system answered. Its numbers refer to the tables of its [`Log`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub session: NameId,
    pub input: NameId,
    /// [`NameId::EMPTY`] if the log does not say.
    pub output: NameId,
    pub file: u32,
    pub line: u64,
    duration: Time,
    timestamp: Time,
}

impl Event {
    /// An event without a place or times.
    #[inline]
    pub fn new(session: NameId, input: NameId, output: NameId) -> Self {
        Self { session, input, output, file: 0, line: 0, duration: UNKNOWN, timestamp: UNKNOWN }
    }

    #[inline]
    pub fn timed(self, duration: Option<Time>, timestamp: Option<Time>) -> Self {
        Self { duration: duration.unwrap_or(UNKNOWN), timestamp: timestamp.unwrap_or(UNKNOWN), ..self }
    }

    #[inline]
    pub fn duration(&self) -> Option<Time> {
        (self.duration != UNKNOWN).then_some(self.duration)
    }

    #[inline]
    pub fn timestamp(&self) -> Option<Time> {
        (self.timestamp != UNKNOWN).then_some(self.timestamp)
    }
}

/// What an event carries for a model to judge.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    pub wait: Option<Time>,
    pub args: Option<Value>,
    pub returns: Option<Value>,
    pub outputs: Option<Box<[Arc<str>]>>,

    pub error: Option<Box<str>>,
    pub tolerance: Time,
}

/// Events in the order in which they were logged, with the names that they use.
#[derive(Clone, Default)]
pub struct Log {
    pub files: Arc<[String]>,
    /// In a batch from a [`Reader`](super::Reader), a session may have several numbers: [`Sessions`](super::Sessions)
    /// and [`Log::append`] give it one.
    pub sessions: Names,
    /// Inputs and outputs.
    pub names: Names,
    pub events: Vec<Event>,
    /// One for each event if data was asked for, and otherwise none.
    pub data: Vec<Data>,
}

impl Log {
    /// Adds an event that comes from no file. Its line is its position, from 1.
    pub fn push(&mut self, session: &str, input: &str, output: &str, duration: Option<Time>, timestamp: Option<Time>) {
        let mut event = Event::new(self.sessions.intern(session), self.names.intern(input), self.names.intern(output));
        event.line = self.events.len() as u64 + 1;
        self.events.push(event.timed(duration, timestamp));
    }

    /// Adds a copy of the event at `index` of another log.
    pub fn copy(&mut self, other: &Self, index: usize) {
        let mut event = other.events[index];
        event.session = self.sessions.adopt(&other.sessions, event.session);
        event.input = self.names.adopt(&other.names, event.input);
        event.output = self.names.adopt(&other.names, event.output);
        self.events.push(event);
        self.data.extend(other.data.get(index).cloned());
        if self.files.is_empty() {
            self.files = other.files.clone();
        }
    }

    /// Adds all the events of another log.
    pub fn append(&mut self, other: &Self) {
        (0..other.events.len()).for_each(|index| self.copy(other, index));
    }

    /// The events of each session, in order of first appearance.
    pub fn by_session(&self) -> Vec<Vec<Event>> {
        let mut sessions = vec![Vec::new(); self.sessions.count()];
        self.events.iter().for_each(|event| sessions[event.session.index()].push(*event));
        sessions.retain(|events| !events.is_empty());
        sessions
    }

    /// An event with its names spelt out.
    pub fn entry(&self, event: &Event) -> Entry {
        Entry::new(event, &self.files, &self.names)
    }
}

/// An event as a report shows it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Entry {
    pub file: String,
    pub line: u64,
    pub input: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Time>,
}

impl Entry {
    pub fn new(event: &Event, files: &[String], names: &Names) -> Self {
        Self {
            file: files.get(event.file as usize).cloned().unwrap_or_default(),
            line: event.line,
            input: names[event.input].to_owned(),
            output: (event.output != NameId::EMPTY).then(|| names[event.output].to_owned()),
            duration: event.duration(),
            timestamp: event.timestamp(),
        }
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}
