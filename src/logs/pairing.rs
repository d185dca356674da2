//! Joins each request with the reply that bears its id. The event stands where the request stood.
//!
//! A line is a reply if it has an output or has no input. Batches are held back until their requests are answered.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::builder::Batch;
use super::log::{Event, Log};
use super::names::NameId;
use super::notes::{Notes, Oddity};
use crate::time::Time;

/// A request goes on without a reply when so many lines have come after it, or so much time under `--follow`.
const PATIENCE: (usize, Duration) = (1_000_000, Duration::from_secs(60));

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Complete,
    /// A reply, which is no event of its own.
    Spent,
}

struct Held {
    log: Log,
    /// Both are empty if the log has no ids.
    ids: Vec<Box<[u8]>>,
    states: Vec<State>,
    waiting: usize,
    since: Instant,
}

/// The number of a batch, and an index in it.
type Spot = (usize, usize);

#[derive(Default)]
pub struct Pairing {
    held: VecDeque<Held>,
    /// How many batches have been released, and how many lines are held.
    released: usize,
    lines: usize,
    /// The unanswered requests of each id, by session. A request that is sent again replaces the earlier one.
    requests: FxHashMap<Box<[u8]>, FxHashMap<String, Spot>>,
}

impl Pairing {
    pub fn add(&mut self, Batch { log, ids, .. }: Batch, notes: &mut Notes) {
        let (number, length) = (self.released + self.held.len(), ids.len());
        let states = vec![State::Complete; ids.len()];
        self.lines += states.len();
        self.held.push_back(Held { log, ids, states, waiting: 0, since: Instant::now() });
        for index in 0..length {
            let held = &mut self.held[number - self.released];
            let event = held.log.events[index];
            let Some(id) = held.ids.get(index).filter(|id| !id.is_empty()).cloned() else { continue };
            let session = held.log.sessions[event.session].to_owned();
            if event.output == NameId::EMPTY && event.input != NameId::EMPTY {
                (held.states[index], held.waiting) = (State::Waiting, held.waiting + 1);
                self.requests.entry(id).or_default().insert(session, (number, index));
                continue;
            }
            held.states[index] = State::Spent;
            match self.take(&id, |requests| partner(requests, &session)) {
                Some(request) => self.answer(request, (number, index)),
                None => {
                    let file = &self.held[number - self.released].log.files[event.file as usize];
                    notes.add(Oddity::Skipped("it replies to no request"), file, event.line, &id);
                }
            }
        }
    }

    /// Removes the request of an id whose session `choose` picks.
    fn take(&mut self, id: &[u8], choose: impl Fn(&FxHashMap<String, Spot>) -> Option<String>) -> Option<Spot> {
        let requests = self.requests.get_mut(id)?;
        let spot = requests.remove(&choose(requests)?);
        if requests.is_empty() {
            self.requests.remove(id);
        }
        spot
    }

    fn answer(&mut self, (batch, index): Spot, reply: Spot) {
        let source = &self.held[reply.0 - self.released].log;
        let (event, data) = (source.events[reply.1], source.data.get(reply.1).cloned());
        let output = source.names[event.output].to_owned();
        let held = &mut self.held[batch - self.released];
        let request: &mut Event = &mut held.log.events[index];
        let elapsed = || Some(event.timestamp()? - request.timestamp()?).filter(|time| *time >= Time::ZERO);
        *request = request.timed(event.duration().or_else(elapsed), request.timestamp());
        request.output = held.log.names.intern(&output);
        if let (Some(own), Some(data)) = (held.log.data.get_mut(index), data) {
            (own.returns, own.outputs, own.error) = (data.returns, data.outputs, data.error);
        }
        (held.states[index], held.waiting) = (State::Complete, held.waiting - 1);
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// The oldest batch, if nothing in it is still worth waiting for.
    pub fn release(&mut self, has_ended: bool, is_live: bool, notes: &mut Notes) -> Option<Log> {
        let is_due = |held: &mut Held| {
            let is_stale =
                self.lines - held.states.len() > PATIENCE.0 || (is_live && held.since.elapsed() > PATIENCE.1);
            held.waiting == 0 || has_ended || is_stale
        };
        let Held { mut log, ids, states, .. } = self.held.pop_front_if(is_due)?;
        for (index, event) in
            log.events.iter().enumerate().take(states.len()).filter(|(index, _)| states[*index] == State::Waiting)
        {
            notes.add_event(Oddity::Unanswered, &log, event);
            let (session, spot) = (&log.sessions[event.session], (self.released, index));
            self.take(&ids[index], |requests| (requests.get(session) == Some(&spot)).then(|| session.to_owned()));
        }
        (self.released, self.lines) = (self.released + 1, self.lines - states.len());
        if !states.is_empty() {
            let mut kept = states.iter().cycle().map(|state| *state != State::Spent);
            log.events.retain(|_| kept.next() == Some(true));
            log.data.retain(|_| kept.next() == Some(true));
        }
        Some(log)
    }
}

/// The session whose request a reply answers. A reply that names none answers the newest request with its id.
fn partner(requests: &FxHashMap<String, Spot>, session: &str) -> Option<String> {
    let newest = || requests.iter().max_by_key(|(_, spot)| **spot).map(|(session, _)| session.clone());
    if session.is_empty() { newest() } else { Some(session.to_owned()) }
}
