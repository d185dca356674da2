//! Tests for a model. In memory a test is only what the tester chooses; replaying it gives what to expect.

mod elements;
mod json;
mod lines;
mod saved;
mod step;
#[cfg(test)]
mod tests;
mod text;

use serde::{Deserialize, Serialize};

pub use elements::Element;
pub use saved::{Saved, SavedTest};
pub use step::{Replay, Step, Visit, number};
pub(crate) use text::printable;
pub use text::{in_brief, table};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Configuration, Data, Model, Refusal, TransitionId};

/// The version of the JSON that suites are saved in.
const FORMAT: u32 = 1;

/// Tests, and what they achieve.
#[derive(Clone, Debug)]
pub struct Suite {
    pub(crate) seed: u64,
    /// Size, cost and coverage.
    pub summary: Summary,
    pub(crate) tests: Vec<Test>,
}

/// A sequence of steps from a reset. Four bytes a step, where steps carry no data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Test {
    /// By default, its number in the suite.
    pub name: Option<String>,
    transitions: Vec<TransitionId>,
    /// The steps that have a wait or arguments, by rising position.
    data: Vec<(usize, Data)>,
}

/// What a suite costs and covers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// How many tests there are.
    pub tests: usize,
    /// Their steps together.
    pub steps: u64,
    /// The cost of the steps, and of a reset for each test.
    #[serde(serialize_with = "step::number")]
    pub cost: f64,
    /// No suite that covers the same targets costs less.
    #[serde(serialize_with = "step::number")]
    pub lower_bound: f64,
    /// How many things there are to cover.
    pub targets: u64,
    /// How many of them the tests cover.
    pub covered: u64,
    /// The targets that provably no test can cover.
    pub infeasible: Vec<Uncovered>,
    /// The targets that are neither covered nor proved infeasible.
    pub unknown: Vec<Uncovered>,
    /// Inputs for which the model does not say what happens, so that no test can make a clause false with them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unspecified: Vec<Uncovered>,
    /// What became of the suite that this one extends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension: Option<Extension>,
    /// What a search has to add, for programs.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
    /// The same for people, a line each.
    #[serde(skip)]
    pub notes: Vec<String>,
}

/// How a suite came from an earlier one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extension {
    /// How many tests were kept. They come first.
    pub kept: usize,
    /// The tests that no longer fit.
    pub dropped: Vec<Dropped>,
    /// The cost of the new tests.
    #[serde(serialize_with = "step::number")]
    pub added_cost: f64,
    /// No tests that add the same targets cost less.
    #[serde(serialize_with = "step::number")]
    pub added_lower_bound: f64,
}

/// A test of an earlier suite that no longer fits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dropped {
    /// Its name.
    pub test: String,
    /// Why, in a tester's words.
    pub reason: String,
}

/// A target that no test covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uncovered {
    /// Its name.
    pub target: String,
    /// Why, in a tester's words.
    pub reason: String,
}

impl Test {
    pub fn push(&mut self, transition: TransitionId, data: Data) {
        if data != *Data::NONE {
            self.data.push((self.transitions.len(), data));
        }
        self.transitions.push(transition);
    }

    pub fn named(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn transitions(&self) -> &[TransitionId] {
        &self.transitions
    }

    pub fn steps(&self) -> impl Iterator<Item = (TransitionId, &Data)> + Clone {
        let mut data = self.data.iter().peekable();
        self.transitions.iter().enumerate().map(move |(position, &transition)| {
            (transition, data.next_if(|(at, _)| *at == position).map_or(Data::NONE, |(_, data)| data))
        })
    }

    pub fn moves(&self) -> Vec<(TransitionId, Data)> {
        self.steps().map(|(id, data)| (id, data.clone())).collect()
    }

    /// Where the test ends, or the position of the first step that the model refuses.
    pub fn walk(&self, model: &Model) -> Result<Configuration, (usize, Refusal)> {
        let mut at = model.start();
        for (position, (id, data)) in self.steps().enumerate() {
            model.step(&mut at, id, data).map_err(|refusal| (position, refusal))?;
        }
        Ok(at)
    }
}

/// The cost of some tests and their resets, without the noise of binary fractions: 0.1 and 0.2 cost 0.3.
pub fn total_cost(model: &Model, tests: &[Test], reset_cost: f64) -> f64 {
    let mut times = vec![0u32; model.transitions.len()];
    tests.iter().flat_map(Test::transitions).for_each(|id| times[id.index()] += 1);
    let terms = model.transitions.iter().zip(times).map(|(transition, times)| transition.cost * f64::from(times));
    // Kahan's summation.
    let (sum, _) = terms.fold((reset_cost * tests.len() as f64, 0.0), |(sum, error), term| {
        let next = sum + (term - error);
        (next, (next - sum) - (term - error))
    });
    format!("{sum:.14e}").parse().unwrap_or(sum)
}

impl From<Vec<TransitionId>> for Test {
    fn from(transitions: Vec<TransitionId>) -> Self {
        Self { transitions, ..Self::default() }
    }
}

impl FromIterator<(TransitionId, Data)> for Test {
    fn from_iter<I: IntoIterator<Item = (TransitionId, Data)>>(steps: I) -> Self {
        let mut test = Self::default();
        steps.into_iter().for_each(|(transition, data)| test.push(transition, data));
        test
    }
}

impl Suite {
    /// Checks every test against the step function, and fills in the summary's `tests`, `steps` and `cost`.
    pub(crate) fn new(
        model: &Model,
        tests: Vec<Test>,
        mut summary: Summary,
        reset_cost: f64,
        seed: u64,
    ) -> Result<Self> {
        for (number, test) in tests.iter().enumerate() {
            let flaw = match test.walk(model) {
                Ok(end) if model[end.state].is_final => continue,
                Ok(end) => format!("it ends in `{}`, which is not final", model[end.state].name),
                Err((position, refusal)) => {
                    format!("step {}: {}", position + 1, model.explain(test.transitions[position], &refusal))
                }
            };
            return Err(Diagnostic::new(format!("test {} does not fit the model: {flaw}", number + 1))
                .help("this is a fault in traipse; please report it with the model"));
        }
        summary.tests = tests.len();
        summary.steps = tests.iter().map(|test| test.transitions.len() as u64).sum();
        summary.cost = total_cost(model, &tests, reset_cost);
        summary.lower_bound = summary.lower_bound.min(summary.cost);
        Ok(Self { seed, summary, tests })
    }

    /// Each test with its name.
    pub(crate) fn named_tests(&self) -> impl Iterator<Item = (String, &Test)> {
        self.tests
            .iter()
            .zip(1..)
            .map(|(test, number)| (test.name.clone().unwrap_or_else(|| format!("test {number}")), test))
    }
}
