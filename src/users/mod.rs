//! User models: the chance of each next input, and of stopping, after the last few events of a session.
//!
//! This is the probabilistic state machine of Andrés, Merayo and Núñez, whose states here are those last events.
//! `learn` counts one from logs, `file` saves and reads it, and `simulate` lets it loose on a model.

mod file;
mod learn;
mod simulate;
#[cfg(test)]
pub mod tests;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use file::title;
pub use learn::learn;
pub use simulate::{Act, Happening, Simulator, TIMEOUT, logged_input};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;

/// The most events that a user model may look back on.
pub const LONGEST_MEMORY: usize = 8;
/// The chance that a user of whom nothing is known stops after an event.
const USUAL_STOP: f64 = 0.05;

/// An input and its output, which is empty where it is unknown or plays no part.
pub type Seen = (Arc<str>, Arc<str>);

/// What users do in one state. The chances add up to 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Habit {
    /// How often the logs were in this state.
    pub visits: u64,
    pub next: IndexMap<Arc<str>, f64, FxBuildHasher>,
    pub stop: f64,
}

#[derive(Clone, Debug)]
pub struct Users {
    pub name: String,
    /// By the last events. Fewer than the longest of these are the first events of a session.
    pub states: IndexMap<Vec<Seen>, Habit, FxBuildHasher>,
    /// The most events that a state looks back on.
    pub memory: usize,
    /// The states merged whatever their outputs, for an output that these users never saw.
    by_inputs: FxHashMap<Vec<Arc<str>>, Habit>,
    /// For a state that they were never in.
    overall: Habit,
}

impl Habit {
    /// The mean, by visits.
    fn mean<'a>(habits: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut mean = Self::default();
        for habit in habits {
            let weight = habit.visits.max(1);
            mean.visits += weight;
            mean.stop += habit.stop * weight as f64;
            habit
                .next
                .iter()
                .for_each(|(input, chance)| *mean.next.entry(input.clone()).or_default() += chance * weight as f64);
        }
        mean.next.values_mut().chain([&mut mean.stop]).for_each(|sum| *sum /= mean.visits as f64);
        mean
    }

    pub fn chance(&self, input: &str) -> f64 {
        self.next.get(input).copied().unwrap_or(0.0)
    }
}

impl Users {
    /// There must be at least one state.
    pub fn new(name: String, states: IndexMap<Vec<Seen>, Habit, FxBuildHasher>) -> Self {
        let mut kin = FxHashMap::<Vec<Arc<str>>, Vec<&Habit>>::default();
        for (after, habit) in &states {
            kin.entry(after.iter().map(|(input, _)| input.clone()).collect()).or_default().push(habit);
        }
        let by_inputs = kin.into_iter().map(|(inputs, habits)| (inputs, Habit::mean(habits))).collect();
        let (memory, overall) = (states.keys().map(Vec::len).max().unwrap_or(0), Habit::mean(states.values()));
        Self { name, states, memory, by_inputs, overall }
    }

    /// Users who give every input of a model the same chance, and wait for timeouts as often.
    pub fn uniform(model: &Model) -> Self {
        let inputs = Simulator::inputs(model);
        let next = inputs.iter().map(|input| (input.clone(), (1.0 - USUAL_STOP) / inputs.len() as f64)).collect();
        Self::new("uniform".into(), [(Vec::new(), Habit { visits: 0, next, stop: USUAL_STOP })].into_iter().collect())
    }

    /// What users do after these events of a session.
    pub fn after(&self, history: &[Seen]) -> &Habit {
        let last = &history[history.len().saturating_sub(self.memory)..];
        let by_inputs = || self.by_inputs.get(&last.iter().map(|(input, _)| input.clone()).collect::<Vec<_>>());
        self.states.get(last).or_else(by_inputs).unwrap_or(&self.overall)
    }

    /// The chance that a session begins with these events, given their outputs.
    pub fn chance_of_beginning(&self, events: &[Seen]) -> f64 {
        events.iter().enumerate().map(|(position, (input, _))| self.after(&events[..position]).chance(input)).product()
    }

    /// The error for users whose sessions on a model are all empty.
    pub fn idle(&self) -> Diagnostic {
        Diagnostic::new(format!("the users `{}` never begin with an input that the model accepts", self.name))
    }

    /// A warning if they give inputs that the model lacks, and an error if they give no others.
    pub fn fit(&self, model: &Model) -> Result<Option<Diagnostic>> {
        let known = Simulator::inputs(model);
        let foreign: Vec<&Arc<str>> = self.overall.next.keys().filter(|input| !known.contains(*input)).collect();
        let Some(first) = foreign.first() else { return Ok(None) };
        let (count, all) = (foreign.len(), self.overall.next.len());
        let message =
            format!("the model lacks {count} of the {all} inputs of the users `{}`, such as `{first}`", self.name);
        let diagnostic = Diagnostic::new(message).suggest(first, known.iter().map(|input| &**input));
        if count == all { Err(diagnostic) } else { Ok(Some(diagnostic.severity(crate::diagnostic::Severity::Warning))) }
    }
}
