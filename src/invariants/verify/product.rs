//! The walks of a graph that violate an invariant, shortest first.
//!
//! A search follows one attempt at a match, which may begin at any event. It keeps the attempt's times as two
//! intervals: the sum over the parts that are behind it, and the sum so far of the gap or span that it is in. The parts
//! do not overlap and each event's time is free within its window, so these intervals are exact. Times beyond every
//! bound are not told apart, which makes the search finite.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::graph::{Graph, Link};
use crate::invariants::{Demand, Invariant, Name, NameSet, Pattern, Position, Window};
use crate::logs::Time;

/// How many states a search may make and compare, beyond a few for each arc of its graph.
const BUDGET: usize = 20_000_000;
const ZERO: Window = Window::up_to(Time::ZERO);
/// An output that no model or invariant is likely to name.
const OTHER_OUTPUT: &str = "(another output)";

/// An invariant, ready to be searched for.
pub struct Question<'a> {
    pub invariant: &'a Invariant,
    positions: Vec<Position<'a>>,
    /// For each position, the bound on the span that it continues.
    spans: Vec<Option<Window>>,
    total: Window,
    /// Outputs for a transition that allows any: one for each way in which the invariant can see an output.
    outputs: Vec<Arc<str>>,
    /// Whether those are sure to be all the ways. Patterns with `*` can overlap in others.
    knows_all_outputs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    node: usize,
    /// The position that the attempt waits at: None before it begins, and past the last while it awaits a sequel.
    next: Option<usize>,
    in_scope: bool,
}

#[derive(Clone, Copy)]
struct Times {
    behind: Window,
    open: Window,
}

/// An arc of a walk, with its output.
pub type Hop<'a> = (&'a Link, &'a Arc<str>);

enum Progress {
    Ends,
    Waits(usize, Times),
    Fails,
}

/// The position of the state before, and the hop from there.
type Arrival<'a> = Option<(usize, Hop<'a>)>;

pub struct Search<'a> {
    question: &'a Question<'a>,
    graph: &'a Graph,
    /// In the order of their discovery.
    states: Vec<(Place, Times, Arrival<'a>)>,
    known: FxHashMap<Place, Vec<Times>>,
    expanded: usize,
    work: usize,
    /// Whether some walk so far has matched the body.
    pub has_matched: bool,
    /// Whether some walks were not looked at.
    pub is_partial: bool,
}

fn fits(pattern: &Pattern, input: &str, output: &str) -> bool {
    pattern.input.contains(input)
        && (pattern.output == NameSet::ANY || !output.is_empty() && pattern.output.contains(output))
}

impl<'a> Question<'a> {
    pub fn new(invariant: &'a Invariant) -> Self {
        let positions: Vec<Position> = invariant.positions().collect();
        let mut spans = vec![None; positions.len()];
        for (last, position) in positions.iter().enumerate() {
            position.span.into_iter().for_each(|(back, window)| spans[last + 1 - back..=last].fill(Some(window)));
        }
        let mut names: Vec<&Name> = invariant.outputs().flat_map(|set| &set.names).collect();
        names.sort_unstable();
        names.dedup();
        let members = names.iter().flat_map(|name| match name {
            Name::Exact(exact) => vec![exact.clone()],
            Name::Glob(pieces) => vec![pieces.concat(), pieces.join(OTHER_OUTPUT)],
            Name::Hundred(digit) => (0..100)
                .map(|rest| format!("{digit}{rest:02}"))
                .chain(["xx", "00 Other"].map(|rest| format!("{digit}{rest}")))
                .collect(),
        });
        let mut outputs: Vec<Arc<str>> =
            members.chain([OTHER_OUTPUT.into()]).filter(|it| !it.is_empty()).map(Arc::from).collect();
        let mut views = rustc_hash::FxHashSet::default();
        outputs.retain(|output| views.insert(invariant.outputs().map(|set| set.contains(output)).collect::<Vec<_>>()));
        let families = names.iter().filter(|name| !matches!(name, Name::Exact(_))).count();
        let knows_all_outputs = families < 2 || !names.iter().any(|name| matches!(name, Name::Glob(_)));
        let total = if let Demand::Reply { total, .. } = invariant.demand { total } else { Window::ANY };
        Self { invariant, positions, spans, total, outputs, knows_all_outputs }
    }

    pub fn search(&'a self, graph: &'a Graph) -> Search<'a> {
        let start = Place { node: 0, next: None, in_scope: self.invariant.from.is_none() };
        let states = vec![(start, Times { behind: ZERO, open: ZERO }, None)];
        let known = FxHashMap::from_iter([(start, vec![states[0].1])]);
        Search { question: self, graph, states, known, expanded: 0, work: 0, has_matched: false, is_partial: false }
    }

    /// What an event does to an attempt that waits at a position. `lead` is the time before the event begins.
    fn advance(
        &self,
        next: usize,
        times: Times,
        lead: Window,
        (link, output): Hop,
        in_scope: bool,
        has_matched: &mut bool,
    ) -> Option<Progress> {
        let (input, wall) = (link.input.as_deref()?, self.invariant.wall);
        let Times { mut behind, open } = times;
        let mut open = open + lead;
        // On the wall clock, an event is the instant of its input, and its duration comes after that.
        let inside_and_after = |takes| if wall { (ZERO, takes) } else { (takes, ZERO) };
        let Some(position) = self.positions.get(next) else {
            let Demand::Sequel { event, within } = &self.invariant.demand else { return None };
            if (open + inside_and_after(link.takes).0).high > *within {
                return Some(Progress::Fails);
            }
            return (!fits(event, input, output))
                .then(|| Progress::Waits(next, Times { behind, open: open + link.takes }));
        };
        if position.gap.is_some() && !position.event.input.contains(input) {
            return Some(Progress::Waits(next, Times { behind, open: open + link.takes }));
        }
        let takes = link.takes.overlap(position.takes).filter(|_| fits(position.event, input, output))?;
        let (inside, after) = inside_and_after(takes);
        if self.spans[next].is_none() {
            (behind, open) = (behind + open.overlap(position.gap.unwrap_or(Window::ANY))?, ZERO);
        }
        open = open + inside;
        if self.spans.get(next + 1).is_none_or(Option::is_none) {
            (behind, open) = (behind + open.overlap(self.spans[next].unwrap_or(Window::ANY))?, ZERO);
        }
        let onward = Progress::Waits(next + 1, Times { behind, open: open + after });
        if next + 1 < self.positions.len() {
            return Some(onward);
        }
        *has_matched |= in_scope;
        match &self.invariant.demand {
            _ if !in_scope => None,
            Demand::Sequel { .. } => Some(onward),
            Demand::Reply { outputs, takes: allowed, total } => {
                let is_right = if output.is_empty() { *outputs != NameSet::NONE } else { outputs.contains(output) };
                Some(if is_right && allowed.covers(takes) && total.covers(behind) {
                    Progress::Ends
                } else {
                    Progress::Fails
                })
            }
        }
    }

    /// The same times with what no bound can notice forgotten. None if the attempt is past its bound.
    fn settled(&self, next: usize, Times { mut behind, mut open }: Times) -> Option<Times> {
        let Some(position) = self.positions.get(next) else {
            return Some(Times { behind: ZERO, open: Window::up_to(open.high) });
        };
        let (bound, total) = (self.spans[next].or(position.gap).unwrap_or(Window::ANY), self.total);
        let is_beyond_total = |time| total.high == Time::FOREVER || time > total.high;
        behind.low = behind.low.min(total.low);
        if is_beyond_total(behind.high) {
            behind.high = Time::FOREVER;
        }
        if bound.high == Time::FOREVER {
            open.low = open.low.min(total.low);
        }
        if open.high >= bound.high || open.high >= bound.low && is_beyond_total(open.high) {
            open.high = Time::FOREVER;
        }
        (open.low <= bound.high).then_some(Times { behind, open })
    }
}

impl<'a> Search<'a> {
    fn add(&mut self, place: Place, times: Times, parent: usize, hop: Hop<'a>) {
        let known = self.known.entry(place).or_default();
        let covers = |a: &Times, b: &Times| a.behind.covers(b.behind) && a.open.covers(b.open);
        self.work += known.len().saturating_sub(1);
        if !known.iter().any(|old| covers(old, &times)) {
            self.work += if known.is_empty() { 0 } else { 16 };
            known.retain(|old| !covers(&times, old));
            known.push(times);
            self.states.push((place, times, Some((parent, hop))));
        }
    }

    /// Takes every arc from a state, and gives one that completes a violation.
    fn expand(&mut self, state: usize) -> Option<Hop<'a>> {
        let (question, graph, (place, times, _)) = (self.question, self.graph, self.states[state]);
        let (invariant, mut failing) = (question.invariant, None);
        for link in &graph.0[place.node].links {
            let Some(input) = &link.input else {
                self.add(Place { node: link.to, ..place }, times, state, (link, &question.outputs[0]));
                continue;
            };
            self.is_partial |= link.outputs.is_none() && !question.knows_all_outputs;
            for output in link.outputs.as_deref().unwrap_or(&question.outputs) {
                let is =
                    |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|pattern| fits(pattern, input, output));
                let (counts, hop) = (place.in_scope && !is(&invariant.until), (link, output));
                let onward = Place { node: link.to, next: None, in_scope: counts || is(&invariant.from) };
                if place.next.is_none() {
                    self.add(onward, times, state, hop);
                }
                let lead = if invariant.wall && place.next.is_some() { link.wait } else { ZERO };
                match question.advance(place.next.unwrap_or(0), times, lead, hop, counts, &mut self.has_matched) {
                    Some(Progress::Fails) => failing = failing.or(Some(hop)),
                    // On the wall clock, a sequel is overdue whether or not anything else happens.
                    Some(Progress::Waits(next, _))
                        if next == question.positions.len() && invariant.wall && graph.0[link.to].may_idle =>
                    {
                        failing = failing.or(Some(hop));
                    }
                    Some(Progress::Waits(next, times)) => {
                        let settled = question.settled(next, times);
                        settled
                            .into_iter()
                            .for_each(|times| self.add(Place { next: Some(next), ..onward }, times, state, hop));
                    }
                    Some(Progress::Ends) | None => {}
                }
            }
        }
        failing
    }
}

impl<'a> Iterator for Search<'a> {
    type Item = Vec<Hop<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.expanded < self.states.len() {
            if self.work > BUDGET {
                self.is_partial = true;
                break;
            }
            self.expanded += 1;
            if let Some(last) = self.expand(self.expanded - 1) {
                let before = std::iter::successors(Some((self.expanded - 1, last)), |&(state, _)| self.states[state].2);
                let mut walk: Vec<Hop> = before.map(|(_, hop)| hop).collect();
                walk.reverse();
                return Some(walk);
            }
        }
        None
    }
}
