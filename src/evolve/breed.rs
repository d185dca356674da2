//! New claims from old ones, and from the logs of mutants that those miss.
//!
//! Every operator only proposes a body. The machine gives that its tightest demand and then loosens it, so a child is
//! correct by construction, and can find faults that neither parent does.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::sieve::Cell;
use crate::invariants::Window;
use crate::invariants::derive::{Claim, Loosening, Machine, Term};
use crate::logs::NameId;

/// The most steps in a child's body.
const LONGEST_BODY: usize = 6;

pub struct Breeder<'a> {
    pub machine: &'a Machine,
    pub random: ChaCha8Rng,
    /// The longest prefix that a crossover takes.
    pub gamma: usize,
}

impl Breeder<'_> {
    /// The paper's crossover, tightened.
    pub fn cross(&mut self, first: &Claim, second: &Claim) -> Option<Claim> {
        let child = first.cross(second, self.gamma).collect::<Vec<_>>().choose(&mut self.random)?.clone();
        self.finish(child.body)
    }

    /// One step is added, dropped, loosened or replaced.
    pub fn mutate(&mut self, parent: &Claim) -> Option<Claim> {
        let (mut body, other) =
            (parent.body.clone(), self.machine.events[self.random.random_range(0..self.machine.events.len())]);
        let (position, last) = (self.random.random_range(0..body.len()), body.len() - 1);
        match self.random.random_range(0..7) {
            0 => body.insert(position, other),
            1 => body = parent.whole().into_iter().chain([other]).collect(),
            2 if position < last => drop(body.remove(position)),
            3 => body = Loosening::ALL.choose(&mut self.random)?.applied(&body, position)?,
            4 => body[position] = Term { gap: body[position].gap, ..other },
            5 => body[last].input = other.input,
            _ => body.insert(0, other),
        }
        self.finish(body)
    }

    /// A claim about the last of these events, after some of those before it.
    pub fn explain(&mut self, events: &[Cell]) -> Option<Claim> {
        let known = |name: NameId| {
            Some(name).filter(|&name| name != NameId::EMPTY && name.index() < self.machine.names.count())
        };
        let term = |cell: &Cell| {
            let (input, output) = (known(cell.input), known(cell.output));
            let kind = self
                .machine
                .events
                .iter()
                .find(|it| (it.input, it.output) == (input, output) && it.takes.contains(cell.took));
            Term { gap: false, input, output, takes: kind.map_or(Window::ANY, |kind| kind.takes) }
        };
        let length = self.random.random_range(1..=events.len().clamp(1, LONGEST_BODY));
        let mut body: Vec<Term> = events[events.len().checked_sub(length)?..].iter().map(term).collect();
        if length > 2 && self.random.random_bool(0.5) {
            let end = self.random.random_range(2..length);
            body[end].gap = body[end].input.is_some();
            body.drain(self.random.random_range(1..end)..end);
        }
        for _ in 0..self.random.random_range(0..3) {
            let (loosening, position) =
                (Loosening::ALL.choose(&mut self.random)?, self.random.random_range(0..body.len()));
            body = loosening.applied(&body, position).unwrap_or(body);
        }
        self.finish(body)
    }

    /// The claim that a random walk makes, as it is.
    pub fn wander(&mut self) -> Option<Claim> {
        let (machine, length) = (self.machine, self.random.random_range(1..=4));
        let first = machine.arrows.choose(&mut self.random);
        let walk = std::iter::successors(first, |arrow| machine.leaving[arrow.to].choose(&mut self.random));
        machine.tighten(walk.take(length).map(|arrow| *machine.event(arrow)).collect())
    }

    fn finish(&mut self, body: Vec<Term>) -> Option<Claim> {
        let mut order = Loosening::ALL;
        order.shuffle(&mut self.random);
        Some(self.machine.loosen(self.machine.tighten(body)?, order)).filter(|claim| claim.body.len() <= LONGEST_BODY)
    }
}
