//! The variables that a proof about one goal should follow. The fewer they are, the smaller the sketch.

use fixedbitset::FixedBitSet;

use crate::explore::Goal;
use crate::model::{Model, TransitionId};
use crate::script::{Expr, Slot};

const ROUNDS: usize = 3;

/// Ever larger sets of variables that may explain a goal.
pub fn slices(model: &Model, goal: &Goal) -> Vec<FixedBitSet> {
    let conditions = |id: TransitionId| model[id].rules.conditions().flat_map(|script| script.root.reads());
    let statements = |id: TransitionId| model[id].rules.effects().flat_map(|script| script.root.statements());
    let mut own = FixedBitSet::with_capacity(model.variables.len());
    own.extend(conditions(goal.transition).chain(goal.when.iter().chain(&goal.then).flat_map(|it| it.root.reads())));
    let changes = |statement: &Expr, slice: &FixedBitSet| statement.writes().any(|slot| slice.contains(slot));

    // First without time, and with only what the statements that change the goal's variables depend on.
    let mut timeless = own.clone();
    for _ in 0..ROUNDS {
        let causes = model.transition_ids().flat_map(|id| {
            let changing = statements(id).filter(|statement| changes(statement, &timeless));
            changing.flat_map(move |statement| statement.reads().into_iter().chain(conditions(id)))
        });
        timeless.extend(causes.filter(|&slot| !model.variables[slot].is_clock).collect::<Vec<Slot>>());
    }

    // Then with all that is read by the transitions that change them, or that lead to the goal.
    let (mut slices, mut slice) = (vec![timeless], own);
    slice.extend(model.clocks().iter().copied());
    for _ in 0..ROUNDS {
        slices.push(slice.clone());
        let matters = |&id: &TransitionId| {
            model[id].to == model[goal.transition].from || statements(id).any(|statement| changes(statement, &slice))
        };
        let reads = |id| conditions(id).chain(statements(id).flat_map(Expr::reads));
        slice.extend(model.transition_ids().filter(matters).flat_map(reads).collect::<Vec<Slot>>());
    }
    slices.sort_by_key(|slice| slice.count_ones(..));
    slices.dedup();
    slices
}
