//! The steps of a run of the model at which a mutant that has kept in step with it can first depart.

use crate::model::{Model, TransitionId};
use crate::mutants::Mutant;
use crate::tour::Buckets;

pub struct Chances<'a> {
    model: &'a Model,
    by_transition: Buckets<u32>,
    by_state: Buckets<u32>,
}

impl<'a> Chances<'a> {
    pub fn new(model: &'a Model, steps: impl Iterator<Item = TransitionId> + Clone) -> Self {
        let by_transition = Buckets::new(model.transitions.len(), steps.clone().map(|id| id.0).zip(0..));
        Self {
            model,
            by_transition,
            by_state: Buckets::new(model.states.len(), steps.map(|id| model[id].from.0).zip(0..)),
        }
    }

    /// The first such step from `position` on.
    pub fn next(&self, mutant: &Mutant, position: usize) -> Option<usize> {
        let steps = match mutant.shifts_trigger {
            true => &self.by_state[self.model[mutant.transition].from.0],
            false => &self.by_transition[mutant.transition.0],
        };
        steps.get(steps.partition_point(|&step| (step as usize) < position)).map(|&step| step as usize)
    }
}
