//! Lays an invariant out as bits of a filter, and says what is to be done when each of them fires.
//!
//! The bits of one event are handled from the last to the first, so that an attempt moves one position at most. They
//! stand in this order: `from`, a leading `*`, the positions of the body, the sequel, `until`.

use super::classes::Classes;
use super::filter::{Bit, Filter};
use super::rule::Rule;
use crate::invariants::language::{Demand, Invariant, NameSet, Pattern, Position, Window};
use crate::logs::Time;

/// Where the attempts come from that a bit moves on.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The head has just been completed.
    Head,
    /// The slot before this one.
    Slot,
    /// The slot before this one, where a leading `*` has begun an attempt at every event.
    LeadingGap,
}

/// What a bit does.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Nothing: it is inside the head.
    Silent,
    /// Keeps its attempts for the very next event.
    Relay,
    /// Keeps the newest attempt for a gap, since that one matches whenever an older one would.
    Replace,
    /// Queues its attempts for a gap.
    Queue,
    /// Ends the body, and judges the reply.
    Judge,
    /// The same for a body that the filter decides alone.
    Instant,
    /// Ends the body, and starts the wait for a sequel.
    Trigger,
    /// Ends those waits.
    Sequel,
    /// Opens or closes the scope.
    Scope { open: bool },
}

/// A bit with all that its handling needs.
#[derive(Clone, Copy)]
pub struct Station {
    pub rule: usize,
    pub role: Role,
    pub origin: Origin,
    /// Where, among the slots of a session, it keeps its attempts.
    pub slot: usize,
    /// The gap before it, and the one after it.
    pub gap: Window,
    pub next_gap: Window,
    pub takes: Window,
    pub span: Option<(usize, Window)>,
}

impl Station {
    #[inline]
    pub fn keeps_attempts(&self) -> bool {
        matches!(self.role, Role::Relay | Role::Replace | Role::Queue | Role::Trigger | Role::Scope { open: true })
    }
}

/// The fixed part of a bank.
#[derive(Default)]
pub struct Layout {
    pub stations: Vec<Station>,
    /// How many slots each session has.
    pub width: usize,
}

/// How many bits an invariant takes.
pub fn bits(invariant: &Invariant) -> usize {
    let repeats: usize = invariant.body.iter().map(|step| step.times - 1).sum();
    invariant.patterns().count() + repeats + usize::from(invariant.body[0].gap.is_some())
}

impl Layout {
    /// Adds an invariant as the rule of this number.
    pub fn add<'a>(
        &mut self,
        invariant: &'a Invariant,
        rule: usize,
        filter: &mut Filter,
        classes: &mut Classes,
    ) -> Rule<'a> {
        let any = Window::ANY;
        let scope = (invariant.from.is_some() || invariant.until.is_some()).then_some(self.width);
        self.width += usize::from(scope.is_some() && invariant.from.is_none());
        let (role, origin) = (Role::Silent, Origin::Head);
        let plain = Station { rule, role, origin, slot: 0, gap: any, next_gap: any, takes: any, span: None };
        let mut add = |layout: &mut Self, input: &NameSet, output: &NameSet, bit: Bit, station: Station| {
            filter.add(input, output, Bit { reported: station.role != Role::Silent, ..bit }, classes);
            let slot = if let Role::Scope { .. } = station.role { scope.unwrap_or(0) } else { layout.width };
            layout.stations.push(Station { slot, ..station });
            layout.width += usize::from(station.keeps_attempts());
        };
        let always = Bit { always: true, ..Bit::default() };
        if let Some(Pattern { input, output }) = &invariant.from {
            add(self, input, output, always, Station { role: Role::Scope { open: true }, ..plain });
        }

        // A leading `*` is a position of its own, which every event fits that does not end it.
        let first = &invariant.body[0];
        let others = NameSet { negated: !first.event.input.negated, ..first.event.input.clone() };
        let covered = Pattern { input: others, output: NameSet::ANY };
        let leading = first.gap.map(|_| Position { gap: None, event: &covered, takes: any, span: None });
        let positions: Vec<Position> = leading.into_iter().chain(invariant.positions()).collect();
        let head = positions.iter().take_while(|position| position.gap.is_none()).count();
        let has_total = matches!(invariant.demand, Demand::Reply { total, .. } if total.is_bounded());
        let is_instant = scope.is_none() && positions.iter().all(|it| it.gap.is_none() && !it.takes.is_bounded());
        for (index, position) in positions.iter().enumerate() {
            let next_gap = positions.get(index + 1).map(|next| next.gap);
            let (role, output) = match (next_gap, &invariant.demand) {
                _ if index + 1 < head => (Role::Silent, &position.event.output),
                (None, Demand::Reply { outputs, .. }) => {
                    (if is_instant { Role::Instant } else { Role::Judge }, outputs)
                }
                (None, Demand::Sequel { .. }) => (Role::Trigger, &position.event.output),
                (Some(None), _) => (Role::Relay, &position.event.output),
                (Some(Some(gap)), _) if gap.low == Time::ZERO && !has_total => (Role::Replace, &position.event.output),
                (Some(Some(_)), _) => (Role::Queue, &position.event.output),
            };
            let origin = match index {
                1 if leading.is_some() => Origin::LeadingGap,
                _ if index < head => Origin::Head,
                _ => Origin::Slot,
            };
            let waits = position.gap.is_some();
            let always = index == 0 || origin == Origin::LeadingGap;
            let bit =
                Bit { always, waits, lenient: waits || matches!(role, Role::Judge | Role::Instant), ..Bit::default() };
            let (gap, next_gap) = (position.gap.unwrap_or(any), next_gap.flatten().unwrap_or(any));
            let station = Station { role, origin, gap, next_gap, takes: position.takes, span: position.span, ..plain };
            add(self, &position.event.input, output, bit, station);
        }

        if let Demand::Sequel { event: Pattern { input, output }, .. } = &invariant.demand {
            add(
                self,
                input,
                output,
                Bit { waits: true, trusting: true, ..Bit::default() },
                Station { role: Role::Sequel, ..plain },
            );
        }
        if let Some(Pattern { input, output }) = &invariant.until {
            add(
                self,
                input,
                output,
                Bit { trusting: true, ..always },
                Station { role: Role::Scope { open: false }, ..plain },
            );
        }
        Rule::new(invariant, positions[..head].iter().map(|position| position.takes).collect(), scope)
    }
}
