//! Checks a stream of events against invariants, in memory that does not grow with its length.
//!
//! The invariants are dealt into banks of 64 positions, which run side by side. A bank first passes each event through
//! a bit-parallel filter that knows names but not times (`filter`). Only where the filter fires does it move timed
//! attempts along (`bank`, `attempts`). Attempts point into a `history` of events, which a collector trims to those
//! that a later verdict can still need.

mod attempts;
mod bank;
mod classes;
mod filter;
mod history;
mod layout;
mod outcome;
mod rule;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::bank::{Bank, Scene};
use self::classes::Classes;
use self::filter::Key;
use self::history::History;
pub use self::outcome::{Outcome, Verdict, Violation};
use super::language::Invariant;
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::{Event, Expiry, Log, NameId, Sessions, Time};

/// Events go through the banks in slices that fit a processor's cache.
const SLICE: usize = 1 << 14;

/// How much garbage is always tolerated, in events and attempts.
const SLACK: usize = if cfg!(test) { 8 } else { 1 << 16 };

/// How to monitor.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// How many violations of each invariant to keep in full: the first ones.
    pub examples: usize,
    pub expiry: Option<Expiry>,
    /// Whether to keep every violation until [`Monitor::news`] takes it.
    pub live: bool,
}

/// Checks events that are already in memory. There is one outcome for each invariant, in order.
pub fn check(invariants: &[Invariant], log: &Log, options: Options) -> Result<Vec<Outcome>> {
    let mut monitor = Monitor::new(invariants, options);
    monitor.feed(log)?;
    Ok(monitor.finish())
}

/// The state of every invariant in every session.
pub struct Monitor<'a> {
    invariants: &'a [Invariant],
    options: Options,
    banks: Vec<Bank<'a>>,
    classes: Classes,
    history: History,
    sessions: Sessions,
    /// An invariant that reads timestamps, if any does.
    on_wall: Option<&'a Invariant>,
    /// The size at which to collect garbage next.
    crowded: usize,
}

impl<'a> Monitor<'a> {
    pub fn new(invariants: &'a [Invariant], options: Options) -> Self {
        let mut classes = Classes::default();
        Self {
            invariants,
            options,
            banks: Bank::deal(invariants, &mut classes),
            classes,
            history: History::default(),
            sessions: Sessions::new(options.expiry),
            on_wall: invariants.iter().find(|invariant| invariant.wall && invariant.reads_clock()),
            crowded: SLACK,
        }
    }

    pub fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    /// Takes the next batch of the log.
    pub fn feed(&mut self, log: &Log) -> Result<()> {
        if log.events.is_empty() {
            return Ok(());
        }
        let sessions = self.sessions.assign(log)?;
        self.check_timestamps(log)?;
        self.history.files = log.files.clone();
        let names = self.history.names.adopt_all(&log.names);
        let classes = self.classes.of(&names, &self.history.names);
        let mut keys = Vec::with_capacity(SLICE.min(sessions.len()));
        self.history.make_room(self.sessions.count());
        for (events, sessions) in log.events.chunks(SLICE).zip(sessions.chunks(SLICE)) {
            keys.clear();
            keys.extend(events.iter().zip(sessions).map(|(event, &session)| Key {
                session,
                input: classes[event.input.index()],
                output: classes[event.output.index()],
            }));
            let first = self.history.seen.len() as u32;
            for (event, &session) in events.iter().zip(sessions) {
                let mut own = *event;
                (own.session, own.input, own.output) =
                    (NameId(session), names[event.input.index()], names[event.output.index()]);
                self.history.push(own).ok_or_else(|| too_long(log, event))?;
            }
            self.in_banks(|bank, scene| bank.feed(&keys, first, scene));
        }
        if self.size() > self.crowded {
            self.collect();
        }
        Ok(())
    }

    /// Reports the sequels that are overdue, given a time on the wall clock before which no event is still to come.
    pub fn pass(&mut self, now: Option<Time>) {
        self.in_banks(|bank, scene| bank.settle(scene, |_| now));
    }

    /// The violations found since the last call, in the order of the log, each with its invariant.
    pub fn news(&mut self) -> Vec<(&'a Invariant, Violation)> {
        let mut news: Vec<_> = self.banks.iter_mut().flat_map(Bank::news).collect();
        // Ties go by the order of the invariants, since that of the banks depends on the number of threads.
        news.sort_by_key(|(invariant, violation)| (violation.order, std::ptr::from_ref(*invariant)));
        news
    }

    /// Ends the log. There is one outcome for each invariant, in order.
    pub fn finish(&mut self) -> Vec<Outcome> {
        self.pass(self.sessions.newest());
        let mut outcomes: Vec<_> = self.banks.iter().flat_map(Bank::outcomes).collect();
        outcomes.sort_by_key(|(number, _)| *number);
        let outcomes = outcomes.into_iter().map(|(_, outcome)| outcome).zip(self.invariants);
        outcomes.map(|(outcome, invariant)| Outcome { absent: self.classes.absent(invariant), ..outcome }).collect()
    }

    /// The inputs and outputs of the log, or the recent ones if they are very many.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.history.names.ids().skip(1).map(|id| &self.history.names[id])
    }

    fn check_timestamps(&self, log: &Log) -> Result<()> {
        let Some(invariant) = self.on_wall else { return Ok(()) };
        let (entry, fault, help) = if let Some(event) = log.events.iter().find(|event| event.timestamp().is_none()) {
            let help = "name the field with `--map timestamp=FIELD`, and its spelling with `--time-format`";
            (log.entry(event), "has no timestamp that can be read", help)
        } else if let Some((_, entry)) = &self.sessions.disorder {
            let help = "`--sort` puts the log in the order of its timestamps; if they lack a date or a year, cut the log \
                        at midnight or New Year instead";
            (entry.clone(), "has a timestamp out of order in its session", help)
        } else {
            return Ok(());
        };
        let message = format!("{} {fault}, and `{}` reads the wall clock", entry.place(), invariant.title());
        Err(Diagnostic::new(message).help(help))
    }

    fn in_banks(&mut self, work: impl Fn(&mut Bank<'a>, &Scene) + Sync) {
        let Self { banks, history, sessions, classes, options, .. } = self;
        let scene = Scene { history, sessions, classes, options };
        match banks.as_mut_slice() {
            [bank] => work(bank, &scene),
            banks => banks.par_iter_mut().with_max_len(1).for_each(|bank| work(bank, &scene)),
        }
    }

    fn size(&self) -> usize {
        self.history.seen.len() + self.banks.iter().map(|bank| bank.attempts.len()).sum::<usize>()
    }

    /// Drops ended sessions, attempts that no longer matter, and the events that only those needed.
    fn collect(&mut self) {
        self.in_banks(|bank, scene| {
            bank.settle(scene, |session| scene.sessions.newest().filter(|_| scene.sessions.has_ended(session)));
        });
        if let Some(kept) = self.sessions.sweep() {
            self.history.keep_sessions(&kept);
            self.in_banks(|bank, _| bank.keep_sessions(&kept));
        }
        self.in_banks(Bank::prune);
        let lead_in = self.banks.iter().map(|bank| bank.longest_head).max().unwrap_or(1) - 1;
        let needed = self.banks.iter().flat_map(|bank| bank.attempts.events(bank.longest_head));
        let moved = self.history.trim(lead_in, needed);
        self.in_banks(|bank, _| bank.attempts.repoint(&moved));
        if self.history.trim_names(SLACK) {
            self.classes.forget_names();
        }
        self.crowded = SLACK + 4 * self.size() + self.banks.iter().map(Bank::slot_count).sum::<usize>();
    }
}

#[cold]
fn too_long(log: &Log, event: &Event) -> Diagnostic {
    let message = format!("{}: the durations of this session add up to more than 292 years", log.entry(event).place());
    Diagnostic::new(message).help("if they are not milliseconds, say so with `--duration-unit`")
}
