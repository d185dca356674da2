//! The planner works with waits at their limits. This moves them away afterwards.

use super::task::Task;
use super::walker::Walker;
use crate::explore::Move;
use crate::solve::{self, Clause};
use crate::suite::Test;

/// The same test with its waits moved away from the limits of guards and timeouts, and covering what it did.
pub fn keep_margin(task: &Task, moves: &[Move]) -> Vec<Move> {
    let (model, mut walker) = (task.explorer.model, Walker::new(task));
    if model.clocks().is_empty() || !walker.take_all(moves) {
        return moves.to_vec();
    }
    // The solver keeps further conditions only for a last step, so the test is moved in pieces that end at those.
    let mut moved = Walker::new(task);
    let conditions = |position: usize| {
        let is_hit = |target| walker.hits.contains(&(position, target));
        let whens =
            task.goals_of(moves[position].0).filter(move |&(target, goal)| goal.when.is_some() && is_hit(target));
        whens
            .filter_map(|(_, goal)| goal.when.as_ref())
            .map(|when| Clause { script: when, expr: &when.root, wanted: true })
            .collect::<Vec<_>>()
    };
    for end in (1..=moves.len()).filter(|&end| end == moves.len() || !conditions(end - 1).is_empty()) {
        let (piece, clauses, start) =
            (moves[moved.test().len()..end].iter().cloned().collect::<Test>(), conditions(end - 1), moved.at.clone());
        let piece = solve::keep_margin_for(
            solve::Task {
                margin: task.margin,
                clauses: &clauses,
                ..solve::Task::new(model, &start, piece.transitions())
            },
            &piece,
        );
        if !piece.steps().all(|(id, data)| moved.take(id, data)) {
            return moves.to_vec();
        }
    }
    if moved.covers_all_of(&walker) { moved.moves } else { moves.to_vec() }
}
