//! Sketches of all runs, for questions about sequences of steps and not about one goal.

use fixedbitset::FixedBitSet;

use super::frame::Frame;
use super::sketch::{Detail, Sketch};
use crate::explore::Explorer;
use crate::model::{Configuration, TransitionId};
use crate::script::{Interval, Value};

const BUDGET: usize = 600_000;

impl Explorer<'_> {
    /// The closest sketch if it is small, and else some that are close in different ways. Variables that are declared
    /// external may hold anything. There is none only after an interruption.
    pub fn sketches(&self) -> Vec<Sketch> {
        let model = self.model;
        let mut kept = FixedBitSet::with_capacity(model.variables.len());
        kept.extend((0..kept.len()).filter(|&slot| model.tester_picks || !model.variables[slot].is_external));
        let exact = Detail { kept, patience: usize::MAX, spread: 1024, budget: BUDGET };
        let sketch = |detail: &Detail| self.sketch(detail, &FixedBitSet::new());
        if let Some(sketch) = sketch(&exact) {
            return vec![sketch];
        }
        let mut control = Detail { spread: 16, ..exact.clone() };
        (0..control.kept.len())
            .filter(|&slot| self.liveness.is_steered(slot))
            .for_each(|slot| control.kept.remove(slot));
        let merging = |patience, spread, budget| sketch(&Detail { patience, spread, budget, ..exact.clone() });
        let merged = merging(64, 16, BUDGET).or_else(|| merging(0, 2, usize::MAX));
        sketch(&control).into_iter().chain(merged).collect()
    }

    /// Arguments that stand for all.
    pub fn any_arguments(&self, id: TransitionId) -> Vec<Value> {
        let free = self.model.parameters(id).iter().enumerate();
        free.map(|(at, parameter)| self.model[id].rules.fixed(at).map_or(parameter.domain.any(), |_| Value::Unknown))
            .collect()
    }

    /// Every response time that a transition may have from a node of a sketch, given that its guard holds.
    pub fn response_window(&self, at: &Configuration, id: TransitionId) -> Option<Interval> {
        let rules = &self.model[id].rules;
        let [least, most] = rules.takes.as_ref().filter(|_| rules.prelude.is_empty())?;
        let mut frame = Frame::new(at.values.clone(), self.any_arguments(id));
        self.model.clocks().iter().for_each(|&clock| frame.values[clock] = Value::Unknown);
        if let Some(guard) = &rules.guard {
            frame.assume(guard);
        }
        let low = frame.number(least, &least.root).map_or(0.0, |least| least.low.max(0.0));
        Some(Interval::real(low, frame.number(most, &most.root).map_or(f64::INFINITY, |most| most.high.max(low))))
    }
}
