//! A group of invariants that share a filter, and the timed part of matching them.

use std::cell::Cell;
use std::cmp::Reverse;

use super::Options;
use super::attempts::Attempts;
use super::classes::Classes;
use super::filter::{Filter, Hit, Key, keep_rows};
use super::history::{History, Instant, NONE};
use super::layout::{Layout, Origin, Role, Station, bits};
use super::outcome::{Outcome, Violation};
use super::rule::{Match, Rule};
use crate::invariants::language::Invariant;
use crate::logs::{Sessions, Time};

/// What all banks read and none changes.
pub struct Scene<'a> {
    pub history: &'a History,
    pub sessions: &'a Sessions,
    pub classes: &'a Classes,
    pub options: &'a Options,
}

/// So many slots, and what they point at, stay in a processor's cache by themselves.
const CACHED_SLOTS: usize = 1 << 13;

thread_local! {
    /// Shared by the banks that a thread runs, so that it stays in the cache.
    static HITS: Cell<Vec<Hit>> = const { Cell::new(Vec::new()) };
}

#[derive(Default)]
pub struct Bank<'a> {
    rules: Vec<Rule<'a>>,
    /// For each rule, the number of its invariant.
    numbers: Vec<usize>,
    layout: Layout,
    filter: Filter,
    /// One row for each session: the list of attempts at each station that keeps any, and the state of each scope.
    slots: Vec<u32>,
    pub attempts: Attempts,
    pub longest_head: usize,
}

impl<'a> Bank<'a> {
    /// Deals invariants into banks of one word. A longer invariant has a bank to itself. Those of one kind go together,
    /// which lets the processor predict what a hit will need. The dearest kind comes first, in a bank for each thread.
    pub fn deal(invariants: &'a [Invariant], classes: &mut Classes) -> Vec<Self> {
        let kind = |invariant: &Invariant| (invariant.positions().any(|it| it.gap.is_some()), invariant.reads_clock());
        let mut order: Vec<(usize, &Invariant)> = invariants.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, invariant)| Reverse(kind(invariant)));
        let dearest = order.iter().filter(|(_, invariant)| kind(invariant) == (true, true)).count();
        let share = dearest.div_ceil(rayon::current_num_threads());
        let mut banks: Vec<Self> = Vec::new();
        for (position, (number, invariant)) in order.into_iter().enumerate() {
            let begins_share = position <= dearest && position.is_multiple_of(share);
            let has_room = |bank: &mut Self| !begins_share && bank.layout.stations.len() + bits(invariant) <= 64;
            let mut bank = banks.pop_if(has_room).unwrap_or_default();
            let rule = bank.layout.add(invariant, bank.rules.len(), &mut bank.filter, classes);
            bank.longest_head = bank.longest_head.max(rule.head.len());
            bank.rules.push(rule);
            bank.numbers.push(number);
            banks.push(bank);
        }
        banks
    }

    /// Takes the events that stand in the history from `first` on.
    pub fn feed(&mut self, keys: &[Key], first: u32, scene: &Scene) {
        self.slots.resize(scene.sessions.count() * self.layout.width, NONE);
        let mut hits = HITS.take();
        let count = self.filter.scan(keys, scene.sessions.count(), scene.classes, &mut hits);
        for hits in hits[..count].chunks_mut(256) {
            if self.slots.len() > CACHED_SLOTS {
                self.warm(hits, keys, scene.history);
            }
            // One loop over all bits, since the end of a loop over each hit's bits could not be predicted.
            let mut next = 0;
            while let Some(hit) = hits.get_mut(next) {
                let (bit, key) = (hit.bits.ilog2(), keys[hit.event as usize]);
                hit.bits ^= 1 << bit;
                next += usize::from(hit.bits == 0);
                let output_fits = self.filter.fitting(key.output, hit.word) >> bit & 1 == 1;
                self.fire((hit.word * 64 + bit) as usize, key.session as usize, first + hit.event, output_fits, scene);
            }
        }
        HITS.set(hits);
    }

    /// Loads what some hits will read. With many sessions that is scattered in memory, and in a loop without branches the
    /// waits for it overlap.
    fn warm(&self, hits: &[Hit], keys: &[Key], history: &History) {
        let sum = hits.iter().fold(0, |sum, hit| {
            let station = &self.layout.stations[(hit.word * 64 + (hit.bits | 1).ilog2()) as usize];
            let slot = station.slot.saturating_sub(usize::from(station.origin != Origin::Head));
            let slot = keys[hit.event as usize].session as usize * self.layout.width + slot;
            let event = self.attempts.near(self.slots[slot.min(self.slots.len() - 1)]);
            let seen = history.at(event.min(history.seen.len() as u32 - 1) * u32::from(station.gap.is_bounded()));
            sum ^ seen.previous ^ seen.event.file
        });
        std::hint::black_box(sum);
    }

    #[inline(always)]
    fn fire(&mut self, station: usize, session: usize, event: u32, output_fits: bool, scene: &Scene) {
        let station = &self.layout.stations[station];
        let (rule, attempts) = (&mut self.rules[station.rule], &mut self.attempts);
        let found = |parent| Match { session, event, parent, opener: NONE };
        if station.role == Role::Instant {
            return rule.judge([found(NONE); 2], output_fits, attempts, scene);
        }
        let slots = &mut self.slots[session * self.layout.width..][..self.layout.width];
        let parents = match (station.role, station.origin) {
            (Role::Scope { open }, _) => {
                slots[station.slot] = if rule.invariant.from.is_some() { NONE } else { 0 };
                if open {
                    attempts.push(&mut slots[station.slot], event, NONE);
                }
                return;
            }
            (Role::Sequel, _) => {
                let now = scene.history.at(event).end(rule.wall);
                for waiting in attempts.list(std::mem::replace(&mut slots[station.slot - 1], NONE)) {
                    rule.judge_wait(waiting_match(attempts, session, waiting), now, event, attempts, scene);
                }
                return;
            }
            (_, Origin::Head) => rule.head_fits(event, scene.history).then_some([NONE; 2]),
            (_, origin) => {
                let mut list = std::mem::replace(&mut slots[station.slot - 1], NONE);
                if origin == Origin::LeadingGap {
                    attempts.push(&mut list, event, NONE);
                }
                let fits = output_fits || station.role == Role::Judge;
                if fits { survivors(station, rule, list, event, attempts, scene.history) } else { None }
            }
        };
        if station.role == Role::Relay {
            slots[station.slot] = NONE;
        }
        let Some([newest, oldest]) = parents else { return };
        let in_scope = || rule.scope.is_none_or(|scope| (slots[scope] == NONE) == rule.invariant.from.is_none());
        match station.role {
            Role::Judge if in_scope() => {
                let opener = rule.scope.map_or(NONE, |scope| slots[scope]);
                rule.judge(
                    [newest, oldest].map(|parent| Match { opener, ..found(parent) }),
                    output_fits,
                    attempts,
                    scene,
                );
            }
            Role::Trigger if in_scope() => {
                rule.matches += 1;
                attempts.push(&mut slots[station.slot], event, newest);
            }
            Role::Relay | Role::Replace | Role::Queue => {
                let list = &mut slots[station.slot];
                *list = if station.role == Role::Replace { NONE } else { *list };
                if oldest != newest {
                    attempts.push(list, event, oldest);
                }
                attempts.push(list, event, newest);
            }
            _ => {}
        }
    }

    /// Reports the sequels that are overdue by the clock of their session, or by the wall clock if `wall` gives it for
    /// that session. Those of ended sessions that are not yet due stay undecided.
    pub fn settle(&mut self, scene: &Scene, wall: impl Fn(usize) -> Option<Time>) {
        for station in self.layout.stations.iter().filter(|station| station.role == Role::Trigger) {
            let rule = &mut self.rules[station.rule];
            for (session, slots) in self.slots.chunks_mut(self.layout.width).enumerate() {
                let list = &mut slots[station.slot];
                if *list == NONE {
                    continue;
                }
                let on_wall = wall(session).filter(|_| rule.wall).map(Instant::on_wall);
                let now = on_wall.unwrap_or_else(|| scene.history.now(session, rule.wall));
                let matches = self.attempts.list(*list).map(|waiting| waiting_match(&self.attempts, session, waiting));
                // The older a match, the sooner it is due, so those that still wait are the front of the list.
                let waiting =
                    matches.filter(|&found| !rule.judge_wait(found, now, NONE, &self.attempts, scene)).count();
                let has_ended = scene.sessions.has_ended(session);
                rule.abandon(if has_ended { waiting } else { 0 });
                self.attempts.shorten(list, if has_ended { 0 } else { waiting });
            }
        }
    }

    pub fn keep_sessions(&mut self, kept: &[usize]) {
        self.filter.keep_sessions(kept);
        self.slots = keep_rows(&self.slots, self.layout.width, kept);
    }

    /// Copies the attempts that can still change a verdict to a new arena.
    pub fn prune(&mut self, scene: &Scene) {
        let old = std::mem::take(&mut self.attempts);
        let stations: Vec<&Station> = self.layout.stations.iter().filter(|station| station.keeps_attempts()).collect();
        let mut kept = Vec::new();
        for (session, slots) in self.slots.chunks_mut(self.layout.width.max(1)).enumerate() {
            for station in &stations {
                let list = &mut slots[station.slot];
                if *list == NONE {
                    continue;
                }
                kept.extend(old.list(std::mem::replace(list, NONE)));
                if station.role == Role::Queue && kept.len() > 2 {
                    let wall = self.rules[station.rule].wall;
                    let leads =
                        station.origin == Origin::Head && self.rules[station.rule].invariant.body[0].gap.is_some();
                    let entered = |attempt| gap_start(leads, wall, old.at(attempt).event, scene.history);
                    thin(&mut kept, station, scene.history.now(session, wall), entered);
                }
                kept.drain(..).rev().for_each(|attempt| self.attempts.copy(list, &old, attempt));
            }
        }
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn news(&mut self) -> impl Iterator<Item = (&'a Invariant, Violation)> {
        self.rules.iter_mut().flat_map(|rule| std::iter::repeat(rule.invariant).zip(rule.news.drain(..)))
    }

    /// Each with the number of its invariant.
    pub fn outcomes(&self) -> impl Iterator<Item = (usize, Outcome)> {
        let mut waiting = vec![0; self.rules.len()];
        for station in self.layout.stations.iter().filter(|station| station.role == Role::Trigger) {
            let lists = self.slots.chunks(self.layout.width).map(|slots| slots[station.slot]);
            waiting[station.rule] = lists.flat_map(|list| self.attempts.list(list)).count();
        }
        self.numbers.iter().copied().zip(self.rules.iter().zip(waiting).map(|(rule, waiting)| rule.outcome(waiting)))
    }
}

fn waiting_match(attempts: &Attempts, session: usize, attempt: u32) -> Match {
    Match { session, event: attempts.at(attempt).event, parent: attempts.at(attempt).parent, opener: NONE }
}

/// When the gap after an event begins. A leading gap covers that event too.
#[inline]
fn gap_start(is_leading: bool, wall: bool, event: u32, history: &History) -> Instant {
    if is_leading { history.at(event).beginning(wall) } else { history.at(event).end(wall) }
}

/// The newest and the oldest attempt of a list that pass a station with this event. From here on they all share one fate
/// but for the total, so those between them cannot matter.
#[inline(always)]
fn survivors(
    station: &Station,
    rule: &Rule,
    list: u32,
    event: u32,
    attempts: &Attempts,
    history: &History,
) -> Option<[u32; 2]> {
    let (seen, wall) = (history.at(event), rule.wall);
    if list == NONE || !seen.takes().surely_in(station.takes) {
        return None;
    }
    if let Some((back, span)) = station.span {
        let first = attempts.trail(list).nth(back - 1)?;
        (seen.end(wall) - history.at(first).beginning(wall)).surely_in(span).then_some(())?;
    }
    let mut found: Option<[u32; 2]> = None;
    for attempt in attempts.list(list) {
        if station.gap.is_bounded() {
            let start = gap_start(station.origin == Origin::LeadingGap, wall, attempts.at(attempt).event, history);
            let waited = seen.beginning(wall) - start;
            if waited.least > station.gap.high {
                break;
            } else if !waited.surely_in(station.gap) {
                continue;
            }
        }
        found = Some([found.map_or(attempt, |[newest, _]| newest), attempt]);
        if !rule.total.is_bounded() {
            break;
        }
    }
    found
}

/// Drops the queued attempts that have waited too long, and the inner ones of each run that the gap cannot tell apart.
fn thin(queue: &mut Vec<u32>, station: &Station, now: Instant, entered: impl Fn(u32) -> Instant) {
    let gap = station.next_gap;
    let is_endless = gap.high == Time::FOREVER;
    let waited = |attempt| now - entered(attempt);
    queue.retain(|&attempt| is_endless || (waited(attempt).is_exact && waited(attempt).least <= gap.high));
    let alike = |&newer: &u32, &older: &u32| {
        waited(newer).least == waited(older).least || (is_endless && waited(newer).least >= gap.low)
    };
    let ends = |run: &[u32]| [run[0], run[run.len() - 1]].into_iter().take(run.len());
    *queue = queue.chunk_by(alike).flat_map(ends).collect();
}
