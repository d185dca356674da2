//! What a step needs to look up quickly: the transitions that leave a state, and which of them compete.

use std::ops::Range;

use super::{Model, Parts, StateId, Timeout, TransitionId};
use crate::script::{Kind, Slot};

#[derive(Clone, Debug)]
pub struct Index {
    /// Where each state's transitions begin in `leaving` and in `grouped`.
    starts: Vec<u32>,
    /// By state, in the author's order.
    leaving: Vec<TransitionId>,
    /// By state: its timeouts, then its other transitions by input.
    grouped: Vec<TransitionId>,
    timeout_counts: Vec<u32>,
    facts: Vec<Facts>,
    clocks: Vec<Slot>,
    is_timed: bool,
}

#[derive(Clone, Debug, Default)]
struct Facts {
    /// The transitions in `grouped` with the same state and input.
    same_input: Range<u32>,
    is_plain: bool,
    reply_may_fail: bool,
}

impl Index {
    pub fn new(parts: &Parts) -> Self {
        let transitions = &parts.transitions;
        let mut starts = vec![0u32; parts.states.len() + 1];
        let mut timeout_counts = vec![0u32; parts.states.len()];
        for transition in transitions {
            starts[transition.from.index() + 1] += 1;
            timeout_counts[transition.from.index()] += u32::from(transition.rules.timeout.is_some());
        }
        (1..starts.len()).for_each(|state| starts[state] += starts[state - 1]);
        let (mut leaving, mut next) = (vec![TransitionId(0); transitions.len()], starts.clone());
        for (index, transition) in transitions.iter().enumerate() {
            leaving[next[transition.from.index()] as usize] = TransitionId::new(index);
            next[transition.from.index()] += 1;
        }

        let (mut grouped, mut facts) = (leaving.clone(), vec![Facts::default(); transitions.len()]);
        let trigger =
            |id: &TransitionId| (transitions[id.index()].rules.timeout.is_none(), transitions[id.index()].input);
        for (state, range) in starts.windows(2).enumerate() {
            let own = &mut grouped[range[0] as usize..range[1] as usize];
            own.sort_by_key(trigger);
            let mut start = range[0];
            for group in own.chunk_by(|a, b| trigger(a) == trigger(b)) {
                let end = start + group.len() as u32;
                for id in group {
                    let (input, rules) = (transitions[id.index()].input, &transitions[id.index()].rules);
                    let competes = input.is_some() && !parts.tester_picks && group.len() > 1;
                    let has_data = input.is_some_and(|input| !parts.inputs[input.index()].parameters.is_empty());
                    let is_bare = rules.scripts().next().is_none() && rules.capture.is_empty();
                    let mut nodes = rules.expectations().flat_map(|script| script.root.walk());
                    facts[id.index()] = Facts {
                        same_input: if competes { start..end } else { 0..0 },
                        is_plain: is_bare && !competes && !has_data && timeout_counts[state] == 0,
                        reply_may_fail: rules.outputs.is_some()
                            || nodes.any(|node| match node.kind {
                                Kind::Variable(slot) => parts.variables[slot].initial.is_nullish(),
                                Kind::Call(builtin, _) => !builtin.is_math(),
                                _ => matches!(node.kind, Kind::Index(_)),
                            }),
                    };
                }
                start = end;
            }
        }

        let clocks: Vec<Slot> = (0..parts.variables.len()).filter(|&slot| parts.variables[slot].is_clock).collect();
        let is_timed =
            !clocks.is_empty() || transitions.iter().any(|t| t.rules.timeout.is_some() || t.rules.takes.is_some());
        Self { starts, leaving, grouped, timeout_counts, facts, clocks, is_timed }
    }
}

impl Model {
    /// The transitions that leave a state, in the author's order.
    pub(crate) fn leaving(&self, state: StateId) -> &[TransitionId] {
        let starts = &self.index.starts[state.index()..];
        &self.index.leaving[starts[0] as usize..starts[1] as usize]
    }

    pub(crate) fn timeouts(&self, state: StateId) -> &[TransitionId] {
        let start = self.index.starts[state.index()] as usize;
        &self.index.grouped[start..start + self.index.timeout_counts[state.index()] as usize]
    }

    /// The other transitions that the system might take in place of this one, given its input.
    #[inline]
    pub(crate) fn rivals(&self, id: TransitionId) -> impl Iterator<Item = TransitionId> {
        let range = &self.index.facts[id.index()].same_input;
        let same_input = self.index.grouped[range.start as usize..range.end as usize].iter().copied();
        same_input.filter(move |&other| other != id && self[other].rules.assume == self[id].rules.assume)
    }

    /// Whether taking it needs nothing but being in its state, and changes nothing but the state.
    #[inline]
    pub(crate) fn is_plain(&self, id: TransitionId) -> bool {
        self.index.facts[id.index()].is_plain
    }

    /// Whether working out the expected reply can fail, so that a step has to try it.
    pub(crate) fn reply_may_fail(&self, id: TransitionId) -> bool {
        self.index.facts[id.index()].reply_may_fail
    }

    pub(crate) fn clocks(&self) -> &[Slot] {
        &self.index.clocks
    }

    /// The clocks that a transition's scripts may set.
    pub(crate) fn clocks_set_by(&self, id: TransitionId) -> impl Iterator<Item = Slot> {
        let is_set =
            move |&clock: &Slot| self[id].rules.effects().any(|script| script.root.writes().any(|slot| slot == clock));
        self.clocks().iter().copied().filter(is_set)
    }

    /// The clocks that decide whether a transition is the one to fire: those that it, its rivals and its state's
    /// timeouts read.
    pub(crate) fn clocks_read_by(&self, id: TransitionId) -> impl Iterator<Item = Slot> {
        let contenders = move || self.rivals(id).chain([id]).chain(self.timeouts(self[id].from).iter().copied());
        let reads = move |other: TransitionId, clock: Slot| {
            let rules = &self[other].rules;
            matches!(rules.timeout, Some(Timeout::At(own, _)) if own == clock)
                || rules.guard.as_ref().is_some_and(|guard| guard.root.reads().contains(&clock))
        };
        self.clocks().iter().copied().filter(move |&clock| contenders().any(|other| reads(other, clock)))
    }

    /// Whether it has clocks, timeouts or response times.
    pub(crate) fn is_timed(&self) -> bool {
        self.index.is_timed
    }
}
