//! Candidates from logs alone: what has always followed a short history, where that is unlikely to be luck.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::claim::{Claim, Reply, Term};
use crate::invariants::Window;
use crate::logs::{Event, Log, NameId, Time};

/// A longer history must rule out what the shorter one allows more surely than this.
const LUCK: f64 = 1e-6;
/// The slowest response so far is not the slowest to come.
const HEADROOM: f64 = 1.5;

/// Each with its number of matches, which is at least `support`. Shortest first, then by that number.
pub fn claims(log: &Log, length: usize, support: usize, tolerance: Time) -> Vec<(Claim, usize)> {
    let sessions = log.by_session();
    // A match is its session up to its last event.
    let all = sessions.iter().flat_map(|events| (1..=events.len()).map(|end| &events[..end]));
    let mut pending = VecDeque::from([(Vec::new(), all.collect::<Vec<&[Event]>>(), None::<Reply>)]);
    let mut claims = Vec::new();
    while let Some((body, matches, known)) = pending.pop_front() {
        let mut longer = BTreeMap::<_, Vec<&[Event]>>::new();
        for &events in matches.iter().filter(|events| events.len() > body.len()) {
            let first = events[events.len() - 1 - body.len()];
            let output = Some(first.output).filter(|&output| output != NameId::EMPTY && !body.is_empty());
            longer.entry((first.input, output)).or_default().push(events);
        }
        // `input/?` stands for the events without an output only if that input has no others.
        let answered: BTreeSet<NameId> = longer.keys().filter_map(|(input, output)| output.map(|_| *input)).collect();
        longer.retain(|(input, output), own| own.len() >= support && (output.is_some() || !answered.contains(input)));
        for ((input, output), own) in longer {
            let body = [&[Term { gap: false, input: Some(input), output, takes: Window::ANY }], &body[..]].concat();
            let mut reply = observed(&own, tolerance);
            if let Some(known) = &known {
                // Each part of the demand is kept only if it is news.
                let is_luck = |part: Reply| {
                    let share =
                        matches.iter().filter(|events| allows(&part, events)).count() as f64 / matches.len() as f64;
                    share.powf(own.len() as f64) > LUCK
                };
                if is_luck(Reply { takes: Window::ANY, ..reply.clone() }) {
                    reply.outputs.clone_from(&known.outputs);
                }
                if is_luck(Reply { outputs: None, ..reply.clone() }) {
                    reply.takes = known.takes;
                }
            }
            if !reply.is_trivial() && known.as_ref() != Some(&reply) {
                claims.push((Claim { body: body.clone(), reply: reply.clone(), total: Window::ANY }, own.len()));
            }
            if body.len() < length {
                pending.push_back((body, own, Some(reply)));
            }
        }
    }
    claims.sort_by_key(|(claim, support)| (claim.body.len(), std::cmp::Reverse(*support)));
    claims
}

fn allows(reply: &Reply, events: &[Event]) -> bool {
    events.last().is_some_and(|last| {
        let is_named =
            last.output == NameId::EMPTY || reply.outputs.as_ref().is_none_or(|all| all.contains(&last.output));
        is_named && last.duration().is_none_or(|took| reply.takes.contains(took))
    })
}

fn observed(matches: &[&[Event]], tolerance: Time) -> Reply {
    let last = || matches.iter().filter_map(|events| events.last());
    let outputs: BTreeSet<NameId> = last().map(|event| event.output).filter(|&it| it != NameId::EMPTY).collect();
    let slowest = last().filter_map(Event::duration).max().filter(|&slowest| slowest > Time::ZERO);
    let takes = slowest.map_or(Window::ANY, |slowest| Window::up_to(round_up(HEADROOM * slowest.millis()) + tolerance));
    Reply { outputs: (!outputs.is_empty()).then(|| outputs.into_iter().collect()), takes }
}

/// To two digits, and to whole milliseconds from one on.
fn round_up(millis: f64) -> Time {
    let grain = 10f64.powf(millis.log10().floor() - 1.0).max(if millis >= 1.0 { 1.0 } else { 1e-6 });
    Time::from_millis((millis / grain).ceil() * grain)
}
