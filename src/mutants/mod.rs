//! Mutants: copies of a model with one fault each, which stand for faulty systems.
//!
//! No model is built for a single mutant. Every faulty transition is added to one copy of the model, where no state
//! leads to it, and a mutant is the model with one transition swapped for its faulty twin (`answer`).

mod answer;
mod rules;

use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::IndexSet;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

pub use answer::{Answer, Cue};

use crate::diagnostic::Result;
use crate::model::{Model, Parts, State, StateId, Transition, TransitionId};

/// What is wrong in a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// Another output
    Output,
    /// Another state after the transition
    NextState,
    /// Another comparison, limit or connective in a guard, or no guard
    Guard,
    /// A statement is left out, or stores a wrong value
    Action,
    /// A response, a timeout or a limit on a clock is late or early
    Time,
}

/// One of two parts into which a seed splits the mutants, so that a search can be scored on those that it never saw.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Half {
    First,
    Second,
}

/// Which mutants to make.
#[derive(Clone)]
pub struct Selection {
    /// All kinds, if it is empty.
    pub faults: Vec<Fault>,
    /// If there are more, so many are drawn at random.
    pub most: usize,
    pub half: Option<Half>,
    pub seed: u64,
}

pub struct Mutant {
    pub fault: Fault,
    /// The transition that is wrong.
    pub transition: TransitionId,
    /// What stands in its place.
    variant: TransitionId,
    /// For a change to a script, that change in words.
    change: Option<String>,
    /// Whether it changes when the transition fires, so that it can show in any step from the same state.
    pub shifts_trigger: bool,
}

pub struct Mutants<'a> {
    pub model: &'a Model,
    /// The model, and the faulty transitions after its own.
    variants: Model,
    /// By transition, then by fault.
    pub list: Vec<Mutant>,
    /// How many there would be if none were left out.
    pub possible: u64,
}

/// The output of a mutant, where the model has only one.
const OTHER_OUTPUT: &str = "(something else)";

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::NextState => "next state",
            Self::Guard => "guard",
            Self::Action => "action",
            Self::Time => "time",
        }
    }
}

impl Selection {
    /// The most that are ever made at once.
    pub const MOST: usize = 100_000;

    pub fn all(seed: u64) -> Self {
        Self { faults: Vec::new(), most: Self::MOST, half: None, seed }
    }

    fn wants(&self, fault: Fault) -> bool {
        self.faults.is_empty() || self.faults.contains(&fault)
    }

    /// Rising numbers below `count`.
    fn draw(&self, count: usize) -> Vec<usize> {
        let most = self.most.min(Self::MOST) * if self.half.is_some() { 2 } else { 1 };
        let mut numbers =
            rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(self.seed), count, most.min(count)).into_vec();
        let half_of = |number| {
            if FxBuildHasher.hash_one((self.seed, number, 0u8)).count_ones() % 2 == 0 {
                Half::First
            } else {
                Half::Second
            }
        };
        numbers.retain(|&number| self.half.is_none_or(|half| half == half_of(number)));
        numbers.sort_unstable();
        numbers
    }
}

impl<'a> Mutants<'a> {
    pub fn new(model: &'a Model, selection: &Selection) -> Result<Self> {
        let mut outputs: IndexSet<Arc<str>> = model.transitions.iter().flat_map(|it| &it.output).cloned().collect();
        if model.transitions.iter().any(|transition| transition.output.len() >= outputs.len()) {
            outputs.insert(OTHER_OUTPUT.into());
        }
        // The mutants of a large model are too many to list, so they are numbered and only the drawn ones are made.
        let edits = |transition: &Transition| {
            let mut edits = rules::edits(model, transition);
            edits.retain(|edit| selection.wants(edit.fault));
            edits
        };
        let counts = |transition: &Transition| {
            let is_checked = selection.wants(Fault::Output) && !transition.output.is_empty();
            let states = if selection.wants(Fault::NextState) { model.states.len() - 1 } else { 0 };
            [if is_checked { outputs.len() - transition.output.len() } else { 0 }, states]
        };
        let sizes: Vec<usize> =
            model.transitions.iter().map(|it| counts(it).iter().sum::<usize>() + edits(it).len()).collect();
        let possible = sizes.iter().sum();
        let mut drawn = selection.draw(possible).into_iter().peekable();

        let (mut parts, mut list, mut first) = (Parts::clone(model), Vec::new(), 0);
        let limbo = StateId::new(parts.states.len());
        parts.states.push(State { name: "".into(), is_final: false, vertices: Vec::new() });
        for (id, size) in model.transition_ids().zip(sizes) {
            let (original, mut own_edits) = (&model[id], None);
            let [wrong_outputs, wrong_states] = counts(original);
            while let Some(number) = drawn.next_if(|&number| number < first + size).map(|number| number - first) {
                let mut faulty = Transition { from: limbo, ..original.clone() };
                let variant = TransitionId::new(parts.transitions.len());
                let mut mutant =
                    Mutant { fault: Fault::Output, transition: id, variant, change: None, shifts_trigger: false };
                if number < wrong_outputs {
                    let mut others = outputs.iter().filter(|output| !original.output.contains(output));
                    faulty.output = others.nth(number).into_iter().cloned().collect();
                } else if number < wrong_outputs + wrong_states {
                    let state = number - wrong_outputs;
                    faulty.to = StateId::new(state + usize::from(state >= original.to.index()));
                    mutant.fault = Fault::NextState;
                } else {
                    let edit = &own_edits.get_or_insert_with(|| edits(original))[number - wrong_outputs - wrong_states];
                    faulty.rules = edit.rules.clone();
                    (mutant.fault, mutant.change, mutant.shifts_trigger) =
                        (edit.fault, Some(edit.change.clone()), edit.shifts_trigger);
                }
                parts.transitions.push(faulty);
                list.push(mutant);
            }
            first += size;
        }
        Ok(Self { model, variants: Model::new(parts)?, list, possible: possible as u64 })
    }

    /// The mutant's version of its transition.
    pub fn faulty(&self, mutant: &Mutant) -> &Transition {
        &self.variants[mutant.variant]
    }

    /// What the transition does wrong, as in "goes to `a`, not `b`".
    pub fn change(&self, mutant: &Mutant) -> String {
        let (model, faulty, original) = (self.model, self.faulty(mutant), &self.model[mutant.transition]);
        match (&mutant.change, mutant.fault) {
            (Some(change), _) => change.clone(),
            (_, Fault::NextState) => format!("goes to `{}`, not `{}`", model[faulty.to].name, model[original.to].name),
            _ => format!("answers `{}`, not `{}`", faulty.output.concat(), original.output.join("` or `")),
        }
    }
}
