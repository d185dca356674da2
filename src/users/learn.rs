//! Counts a user model from logs, in one pass and in memory that grows only with the sessions and the states.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Habit, Seen, Users};
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::{Expiry, Log, NameId, Names, Reader, Request, Sessions};
use crate::watch::Watch;

/// More than this means that names hold ids, and that the result would say nothing.
const MOST_ARCS: usize = 2_000_000;

type Event = (NameId, NameId);

pub(super) struct Counter {
    memory: usize,
    names: Names,
    sessions: Sessions,
    /// For each session, its state.
    current: Vec<u32>,
    states: IndexSet<Vec<Event>, FxBuildHasher>,
    /// For a state and an event: the next state, and how often that happened.
    arcs: FxHashMap<(u32, Event), (u32, u64)>,
}

/// The users of some logs, who look back on `memory` events, and the warnings from reading those.
pub fn learn(
    name: String,
    request: Request,
    memory: usize,
    expiry: Option<Expiry>,
    watch: &dyn Watch,
) -> Result<(Users, Vec<Diagnostic>)> {
    let (mut reader, mut counter) = (Reader::open(request)?, Counter::new(memory, expiry));
    while let Some(batch) = reader.next(watch)? {
        counter.feed(&batch)?;
    }
    let mut warnings = reader.finish()?.warnings();
    if counter.sessions.begun == 1 {
        let warning =
            Diagnostic::new("all events are in one session, so the log says little on how users begin and stop");
        warnings.push(
            warning.help("name the field with `--map session=FIELD`").severity(crate::diagnostic::Severity::Warning),
        );
    }
    Ok((counter.finish(name)?, warnings))
}

impl Counter {
    pub fn new(memory: usize, expiry: Option<Expiry>) -> Self {
        let (names, current, arcs) = Default::default();
        Self {
            memory,
            names,
            sessions: Sessions::new(expiry),
            current,
            states: IndexSet::from_iter([Vec::new()]),
            arcs,
        }
    }

    pub fn feed(&mut self, log: &Log) -> Result<()> {
        let (sessions, names) = (self.sessions.assign(log)?, self.names.adopt_all(&log.names));
        self.current.resize(self.sessions.count(), 0);
        for (event, session) in log.events.iter().zip(sessions) {
            let (state, event) =
                (&mut self.current[session as usize], (names[event.input.index()], names[event.output.index()]));
            let (next, count) = self.arcs.entry((*state, event)).or_insert_with(|| {
                let events = [&self.states[*state as usize][..], &[event]].concat();
                (self.states.insert_full(events[events.len().saturating_sub(self.memory)..].to_vec()).0 as u32, 0)
            });
            (*state, *count) = (*next, *count + 1);
        }
        if self.arcs.len() > MOST_ARCS {
            return Err(Diagnostic::new(
                "the logs hold over 2,000,000 different steps, which is too many for a user model",
            )
            .help("lower --memory, or take ids out of the inputs with `--ids` or `--route`"));
        }
        Ok(())
    }

    pub fn finish(self, name: String) -> Result<Users> {
        if self.arcs.is_empty() {
            return Err(Diagnostic::new("the logs hold no events"));
        }
        let names: Vec<Arc<str>> = self.names.ids().map(|id| self.names[id].into()).collect();
        let mut habits = vec![Habit::default(); self.states.len()];
        for &state in &self.current {
            habits[state as usize].visits += 1;
            habits[state as usize].stop += 1.0;
        }
        for (&(state, (input, _)), &(_, count)) in &self.arcs {
            habits[state as usize].visits += count;
            *habits[state as usize].next.entry(names[input.index()].clone()).or_default() += count as f64;
        }
        for habit in &mut habits {
            habit.next.values_mut().chain([&mut habit.stop]).for_each(|count| *count /= habit.visits as f64);
            habit.next.sort_by(|a, first, b, second| second.total_cmp(first).then(a.cmp(b)));
        }
        let seen = |&(input, output): &Event| (names[input.index()].clone(), names[output.index()].clone());
        let mut states: Vec<(Vec<Seen>, Habit)> =
            self.states.iter().map(|after| after.iter().map(seen).collect()).zip(habits).collect();
        states.sort_by_cached_key(|(after, habit)| (after.len(), Reverse(habit.visits), after.clone()));
        Ok(Users::new(name, states.into_iter().collect()))
    }
}
