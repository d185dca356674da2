//! A model as logs see it, which gives any body the tightest demand that is sure to hold.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::claim::{Claim, Reply, Term};
use crate::invariants::Window;
use crate::invariants::verify::Graph;
use crate::logs::{NameId, Names, Time};
use crate::tour::Buckets;

#[derive(Clone, Copy, Default)]
pub struct Arrow {
    pub from: u32,
    pub to: u32,
    /// Its position in [`Machine::events`].
    pub event: u32,
}

/// Every run of the model is a walk of it, from node 0.
pub struct Machine {
    pub names: Names,
    /// The kinds of event. Their inputs are named, and an output that is not may be any.
    pub events: IndexSet<Term, FxBuildHasher>,
    pub nodes: usize,
    pub arrows: Vec<Arrow>,
    pub leaving: Buckets<Arrow>,
    by_input: Buckets<Arrow>,
}

/// A way to make a body match more.
#[derive(Clone, Copy)]
pub enum Loosening {
    AnyTime,
    AnyOutput,
    Gap,
    AnyInput,
}

impl Loosening {
    /// In the order that keeps invariants readable.
    pub const ALL: [Self; 4] = [Self::AnyTime, Self::Gap, Self::AnyOutput, Self::AnyInput];

    /// The body with this change to one term, unless that changes nothing or is not in the grammar.
    pub fn applied(self, body: &[Term], position: usize) -> Option<Vec<Term>> {
        let mut term = body[position];
        match self {
            Self::AnyTime => term.takes = Window::ANY,
            Self::AnyOutput => term.output = None,
            Self::Gap if position > 0 && term.input.is_some() => term.gap = true,
            Self::AnyInput if !term.gap && position + 1 < body.len() => term.input = None,
            _ => {}
        }
        (term != body[position]).then(|| [&body[..position], &[term], &body[position + 1..]].concat())
    }
}

impl Machine {
    /// Every response may miss its window by the tolerance.
    pub fn new(graph: &Graph, tolerance: Time) -> Self {
        let (mut names, mut events, mut arrows) = (Names::default(), IndexSet::default(), Vec::new());
        for from in 0..graph.0.len() {
            // The nodes that steps which no log shows lead to.
            let (mut near, mut done) = (IndexSet::<_, FxBuildHasher>::from_iter([from]), 0);
            while let Some(&node) = near.get_index(done) {
                for link in &graph.0[node].links {
                    let Some(input) = &link.input else {
                        near.insert(link.to);
                        continue;
                    };
                    let takes =
                        Window { low: (link.takes.low - tolerance).max(Time::ZERO), high: link.takes.high + tolerance };
                    for output in link.outputs.as_deref().unwrap_or(&[Default::default()]) {
                        let output = Some(names.intern(output)).filter(|_| !output.is_empty());
                        let (event, _) =
                            events.insert_full(Term { gap: false, input: Some(names.intern(input)), output, takes });
                        arrows.push(Arrow { from: from as u32, to: link.to as u32, event: event as u32 });
                    }
                }
                done += 1;
            }
        }
        let input = |arrow: &Arrow| events[arrow.event as usize].input.map_or(0, |input| input.0);
        let by_input = Buckets::new(names.count(), arrows.iter().map(|arrow| (input(arrow), *arrow)));
        let leaving = Buckets::new(graph.0.len(), arrows.iter().map(|arrow| (arrow.from, *arrow)));
        Self { names, events, nodes: graph.0.len(), arrows, leaving, by_input }
    }

    pub fn event(&self, arrow: &Arrow) -> &Term {
        &self.events[arrow.event as usize]
    }

    /// The arrows whose events may fit a term.
    fn fitting<'a>(&'a self, term: &'a Term) -> impl Iterator<Item = &'a Arrow> {
        term.input.map_or(&self.arrows[..], |input| &self.by_input[input.0]).iter().filter(|arrow| {
            let event = self.event(arrow);
            term.output.zip(event.output).is_none_or(|(a, b)| a == b) && term.takes.overlap(event.takes).is_some()
        })
    }

    /// Adds the nodes that a `*` before this input may lead to.
    fn pass_gap(&self, at: &mut FixedBitSet, input: Option<NameId>) {
        let mut pending: Vec<usize> = at.ones().collect();
        while let Some(node) = pending.pop() {
            let onward = self.leaving[node as u32].iter().filter(|arrow| self.event(arrow).input != input);
            pending.extend(onward.map(|arrow| arrow.to as usize).filter(|&to| !at.put(to)));
        }
    }

    /// All that the model may reply at the end of a match, wherever that begins. None if there is no match.
    pub fn reply(&self, body: &[Term]) -> Option<Reply> {
        let (mut at, mut next) = (FixedBitSet::with_capacity(self.nodes), FixedBitSet::with_capacity(self.nodes));
        at.insert_range(..);
        let (last, before) = body.split_last()?;
        for (term, following) in before.iter().zip(&body[1..]) {
            next.clear();
            self.fitting(term).filter(|arrow| at[arrow.from as usize]).for_each(|arrow| next.insert(arrow.to as usize));
            std::mem::swap(&mut at, &mut next);
            if following.gap {
                self.pass_gap(&mut at, following.input);
            }
        }
        let events = self.fitting(last).filter(|arrow| at[arrow.from as usize]).map(|arrow| self.event(arrow));
        let (mut outputs, mut takes) = (Some(Vec::new()), None);
        for event in events {
            takes = Some(event.takes.hull(takes.unwrap_or(event.takes)));
            match (&mut outputs, event.output) {
                (Some(outputs), Some(output)) => {
                    outputs.binary_search(&output).err().into_iter().for_each(|at| outputs.insert(at, output))
                }
                _ => outputs = None,
            }
        }
        Some(Reply { outputs, takes: takes? })
    }

    /// The body with its tightest demand, if it can match and there is anything to demand.
    pub fn tighten(&self, mut body: Vec<Term>) -> Option<Claim> {
        body.first_mut()?.gap = false;
        let last = body.last_mut().filter(|last| last.input.is_some())?;
        *last = last.as_last();
        let reply = self.reply(&body).filter(|reply| !reply.is_trivial())?;
        Some(Claim { body, reply, total: Window::ANY })
    }

    /// The same demand after as short and loose a body as still ensures it, which subsumes the claim.
    pub fn loosen(&self, mut claim: Claim, order: [Loosening; 4]) -> Claim {
        let ensures = |body: &[Term]| self.reply(body).is_some_and(|reply| claim.reply.covers(&reply));
        let mut body = claim.body.clone();
        let shorten = |body: &mut Vec<Term>| {
            let first = (1..body.len()).rev().find(|&first| ensures(&body[first..])).unwrap_or(0);
            body.drain(..first);
            body[0].gap = false;
        };
        shorten(&mut body);
        for loosening in order {
            for position in (0..body.len()).rev() {
                body = loosening.applied(&body, position).filter(|looser| ensures(looser)).unwrap_or(body);
            }
        }
        shorten(&mut body);
        (claim.body, claim.total) = (body, Window::ANY);
        claim
    }

    /// The least and the most time that a match of a body without gaps may take.
    pub fn total(&self, body: &[Term]) -> Window {
        let start = vec![Some(Window::up_to(Time::ZERO)); self.nodes];
        let ends = body.iter().fold(start, |sums, term| {
            let mut next = vec![None::<Window>; self.nodes];
            for arrow in self.fitting(term) {
                if let Some((sum, takes)) = sums[arrow.from as usize].zip(self.event(arrow).takes.overlap(term.takes)) {
                    let own = sum + takes;
                    next[arrow.to as usize] = Some(own.hull(next[arrow.to as usize].unwrap_or(own)));
                }
            }
            next
        });
        ends.into_iter().flatten().reduce(Window::hull).unwrap_or(Window::ANY)
    }
}
