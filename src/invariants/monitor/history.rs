//! The events that a verdict or its evidence may still need, and the clocks that are read from them.

use std::ops::Sub;
use std::sync::Arc;

use super::filter::keep_rows;
use crate::invariants::language::Window;
use crate::logs::{Entry, Event, NameId, Names, Time};

/// No event, or no attempt.
pub const NONE: u32 = u32::MAX;

/// A reading of a session's clock.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Instant {
    time: Time,
    /// How many events without a duration the clock has passed.
    untimed: u32,
}

impl Instant {
    #[inline]
    pub fn on_wall(time: Time) -> Self {
        Self { time, untimed: 0 }
    }
}

/// The time between two instants. It is only a lower bound if it spans an event without a duration.
#[derive(Clone, Copy)]
pub struct Lapse {
    pub least: Time,
    pub is_exact: bool,
}

impl Sub for Instant {
    type Output = Lapse;

    #[inline]
    fn sub(self, earlier: Self) -> Lapse {
        Lapse { least: self.time - earlier.time, is_exact: self.untimed == earlier.untimed }
    }
}

impl Lapse {
    #[inline]
    pub fn surely_in(self, window: Window) -> bool {
        window.contains(self.least) & (self.is_exact | (window.high == Time::FOREVER))
    }

    #[inline]
    pub fn surely_outside(self, window: Window) -> bool {
        (self.least > window.high) | (self.is_exact & (self.least < window.low))
    }
}

/// An event in its session. Its names are those of the history, and its session is only valid until the next sweep.
#[derive(Clone, Copy)]
pub struct Seen {
    pub event: Event,
    /// The sum of the session's durations, this one included.
    elapsed: Time,
    untimed: u32,
    pub previous: u32,
}

impl Seen {
    #[inline]
    pub fn takes(&self) -> Lapse {
        let duration = self.event.duration();
        Lapse { least: duration.unwrap_or_default(), is_exact: duration.is_some() }
    }

    #[inline]
    pub fn beginning(&self, wall: bool) -> Instant {
        if wall {
            return self.end(wall);
        }
        let takes = self.takes();
        Instant { time: self.elapsed - takes.least, untimed: self.untimed.wrapping_sub(u32::from(!takes.is_exact)) }
    }

    #[inline]
    pub fn end(&self, wall: bool) -> Instant {
        match wall {
            true => Instant::on_wall(self.event.timestamp().unwrap_or_default()),
            false => Instant { time: self.elapsed, untimed: self.untimed },
        }
    }
}

/// The last event of a session, and its clock.
#[derive(Clone, Copy)]
struct Tail {
    last: u32,
    untimed: u32,
    elapsed: Time,
}

#[derive(Default)]
pub struct History {
    pub seen: Vec<Seen>,
    pub names: Names,
    pub files: Arc<[String]>,
    tails: Vec<Tail>,
}

impl History {
    pub fn make_room(&mut self, sessions: usize) {
        self.tails.resize(sessions, Tail { last: NONE, untimed: 0, elapsed: Time::ZERO });
    }

    /// Adds an event to its session, unless the clock overflows.
    #[inline]
    pub fn push(&mut self, event: Event) -> Option<()> {
        let tail = &mut self.tails[event.session.index()];
        let elapsed = Time(tail.elapsed.0.checked_add(event.duration().unwrap_or_default().0)?);
        let untimed = tail.untimed.wrapping_add(u32::from(event.duration().is_none()));
        let previous = std::mem::replace(tail, Tail { last: self.seen.len() as u32, untimed, elapsed }).last;
        self.seen.push(Seen { event, elapsed, untimed, previous });
        Some(())
    }

    #[inline]
    pub fn at(&self, event: u32) -> &Seen {
        &self.seen[event as usize]
    }

    /// An event and those before it in its session, newest first, as far as they are kept.
    #[inline]
    pub fn back_from(&self, event: u32) -> impl Iterator<Item = u32> {
        let known = |event: u32| (event != NONE).then_some(event);
        std::iter::successors(known(event), move |&event| known(self.at(event).previous))
    }

    /// Where the clock of a session stands.
    pub fn now(&self, session: usize, wall: bool) -> Instant {
        self.at(self.tails[session].last).end(wall)
    }

    pub fn entry(&self, event: u32) -> Entry {
        Entry::new(&self.at(event).event, &self.files, &self.names)
    }

    pub fn keep_sessions(&mut self, kept: &[usize]) {
        self.tails = keep_rows(&self.tails, 1, kept);
    }

    /// Keeps the last `lead_in` events of each session, at least one, and each needed run of events, which is given by
    /// its last event and its length. Returns where every kept event has moved.
    pub fn trim(&mut self, lead_in: usize, needed: impl Iterator<Item = (u32, usize)>) -> Vec<u32> {
        let mut depths = vec![0_u32; self.seen.len()];
        for (last, length) in self.tails.iter().map(|tail| (tail.last, lead_in.max(1))).chain(needed) {
            depths[last as usize] = depths[last as usize].max(length as u32);
        }
        for event in (0..depths.len()).rev() {
            if depths[event] > 1 && self.seen[event].previous != NONE {
                let previous = self.seen[event].previous as usize;
                depths[previous] = depths[previous].max(depths[event] - 1);
            }
        }
        let (mut moved, mut count) = (depths, 0);
        for event in 0..moved.len() {
            if std::mem::replace(&mut moved[event], NONE) > 0 {
                let seen = self.seen[event];
                self.seen[count] = Seen { previous: *moved.get(seen.previous as usize).unwrap_or(&NONE), ..seen };
                moved[event] = count as u32;
                count += 1;
            }
        }
        self.seen.truncate(count);
        self.tails.iter_mut().for_each(|tail| tail.last = moved[tail.last as usize]);
        moved
    }

    /// Drops the names that no event uses, if there are more than `slack` of them. Says whether it did.
    pub fn trim_names(&mut self, slack: usize) -> bool {
        if self.names.count() <= slack + 2 * self.seen.len() {
            return false;
        }
        let old = std::mem::take(&mut self.names);
        let mut keep = |name: &mut NameId| *name = self.names.adopt(&old, *name);
        for Seen { event, .. } in &mut self.seen {
            keep(&mut event.input);
            keep(&mut event.output);
        }
        true
    }
}
