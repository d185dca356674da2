//! Follows sessions from batch to batch, and forgets the idle ones.

use std::str::FromStr;

use super::log::{Entry, Event, Log};
use super::names::{NameId, Names};
use crate::diagnostic::{Diagnostic, Result};
use crate::time::Time;

/// How long a session may be idle. After that it has ended, and its name begins a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expiry {
    /// By the newest timestamp in the log.
    After(Time),
    /// By the events of other sessions.
    Events(u64),
}

impl FromStr for Expiry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expiry = match text.strip_suffix("events") {
            Some(count) => count.trim().parse().ok().map(Self::Events),
            None => Time::literal(text).map(Self::After),
        };
        expiry.ok_or("expected a time such as 30min, or a count such as 100000events")
    }
}

#[derive(Clone, Copy)]
struct Session {
    name: NameId,
    /// Its newest timestamp.
    newest: Time,
    /// The reading of [`Sessions::now`] at its last event.
    active: i64,
}

const NONE: u32 = u32::MAX;
const LONG_AGO: Time = Time(i64::MIN);

/// Numbers sessions densely, so that whoever follows them keeps their state in vectors.
pub struct Sessions {
    expiry: Option<Expiry>,
    names: Names,
    /// For each name, the session that now bears it.
    bearers: Vec<u32>,
    sessions: Vec<Session>,
    newest: Time,
    pub events: u64,
    /// How many sessions have begun.
    pub begun: u64,
    /// How many events were dated before an earlier one of their session, and the first of them.
    pub disorder: Option<(u64, Entry)>,
}

impl Sessions {
    pub fn new(expiry: Option<Expiry>) -> Self {
        let (names, bearers, sessions) = Default::default();
        Self { expiry, names, bearers, sessions, newest: LONG_AGO, events: 0, begun: 0, disorder: None }
    }

    /// One more than the highest number in use.
    pub fn count(&self) -> usize {
        self.sessions.len()
    }

    pub fn name(&self, session: usize) -> &str {
        &self.names[self.sessions[session].name]
    }

    /// The newest timestamp of the whole log.
    pub fn newest(&self) -> Option<Time> {
        (self.newest != LONG_AGO).then_some(self.newest)
    }

    /// The number of the session of each event of the next batch.
    pub fn assign(&mut self, log: &Log) -> Result<Vec<u32>> {
        if let Some(Expiry::After(_)) = self.expiry
            && self.newest().is_none()
            && let Some(event) = log.events.first().filter(|event| event.timestamp().is_none())
        {
            let message = format!("{}: sessions cannot expire by time without a timestamp", log.entry(event).place());
            return Err(Diagnostic::new(message).help("name the field with `--map timestamp=FIELD`, or count events"));
        }
        let names = self.names.adopt_all(&log.sessions);
        self.bearers.resize(self.names.count(), NONE);
        Ok(log.events.iter().map(|event| self.admit(names[event.session.index()], event, log)).collect())
    }

    #[inline]
    fn admit(&mut self, name: NameId, event: &Event, log: &Log) -> u32 {
        self.newest = self.newest.max(event.timestamp().unwrap_or(LONG_AGO));
        let mut number = self.bearers[name.index()];
        if number == NONE || self.has_ended(number as usize) {
            number = self.sessions.len() as u32;
            self.bearers[name.index()] = number;
            self.sessions.push(Session { name, newest: LONG_AGO, active: 0 });
            self.begun += 1;
        }
        self.events += 1;
        if self.expiry.is_some() {
            self.sessions[number as usize].active = self.now();
        }
        if let Some(timestamp) = event.timestamp() {
            let newest = &mut self.sessions[number as usize].newest;
            if timestamp < *newest {
                self.disorder.get_or_insert_with(|| (0, log.entry(event))).0 += 1;
            }
            *newest = timestamp.max(*newest);
        }
        number
    }

    fn now(&self) -> i64 {
        if let Some(Expiry::After(_)) = self.expiry { self.newest.0 } else { self.events as i64 }
    }

    #[inline]
    pub fn has_ended(&self, session: usize) -> bool {
        let idle = || self.now().abs_diff(self.sessions[session].active);
        match self.expiry {
            None => false,
            Some(Expiry::After(time)) => idle() > time.0.unsigned_abs(),
            Some(Expiry::Events(count)) => idle() > count,
        }
    }

    /// Forgets the sessions that have ended. If there were any, gives the old numbers of the others, in their new order.
    pub fn sweep(&mut self) -> Option<Vec<usize>> {
        self.expiry?;
        let kept: Vec<usize> = (0..self.count()).filter(|&session| !self.has_ended(session)).collect();
        if kept.len() == self.count() {
            return None;
        }
        let mut names = Names::default();
        let renamed = |session: Session| Session { name: names.adopt(&self.names, session.name), ..session };
        self.sessions = kept.iter().map(|&session| self.sessions[session]).map(renamed).collect();
        self.bearers = vec![NONE; names.count()];
        self.sessions.iter().zip(0..).for_each(|(session, number)| self.bearers[session.name.index()] = number);
        self.names = names;
        Some(kept)
    }
}
