//! The constraint solver, for where search is weak: systems of equalities, and limits that several steps share.
//!
//! [`path`] takes steps with unknowns for data, and [`term`] reads their scripts as a [`System`] of formulas. What it
//! cannot express it leaves out, so a system allows at least all valid data. [`decide`] splits cases, and [`eliminate`]
//! solves each case in exact arithmetic. A solution is only a proposal, which the step function has to accept.

mod decide;
mod eliminate;
mod linear;
mod number;
mod path;
mod system;
mod term;
pub mod z3;

use super::Solver;
use super::repair::{Repair, Verdict, Window};
use linear::Linear;
use path::Condition;
use system::{Formula, System};

/// The most steps whose data is solved at once.
pub const LONGEST_WINDOW: usize = 4096;

enum Answer {
    /// A constant for each unknown.
    Values(Vec<Linear>),
    Impossible,
    Undecided,
}

impl Repair<'_> {
    /// Solves ever longer windows, of up to `longest` steps, that end where `slice` does. Also gives the first step
    /// that was changed.
    pub(super) fn constrain(&mut self, slice: &Window, longest: usize, allowance: u64) -> (Verdict, usize) {
        let (end, limit, mut length) = (slice.steps.end, self.work + allowance, longest.min(8));
        loop {
            let steps = end.saturating_sub(length)..end;
            let window = self.window(end - 1, steps.clone().flat_map(|position| self.task.sites(position)).collect());
            let condition = Condition::new(self, &window);
            self.work += 4 * window.steps.len() as u64;
            let facts = condition.theory.system.connected(condition.last_step);
            match self.ask(&condition.theory.system, &facts, limit) {
                Answer::Values(values) => {
                    let before = self.data[window.steps.clone()].to_vec();
                    condition.read(&values, &facts, &mut self.data);
                    // Search may supply what the formulas leave out.
                    if self.settle(&window, limit.max(self.work + 1)) == 0.0 {
                        self.simplify(&window, &before);
                        return (Verdict::Solved, window.steps.start);
                    }
                    self.data[window.steps.clone()].clone_from_slice(&before);
                    break;
                }
                // Whoever moves only waits wants to know when to stop, and claims no proof.
                Answer::Impossible if self.waits_only && steps.start <= slice.steps.start => {
                    return (Verdict::Refuted, 0);
                }
                Answer::Impossible if steps.start == 0 => {
                    let exact: Vec<Formula> = facts.iter().map(|fact| fact.exact_part()).collect();
                    let is_proved = facts.iter().copied().eq(&exact)
                        || matches!(
                            self.ask(&condition.theory.system, &Vec::from_iter(&exact), limit),
                            Answer::Impossible
                        );
                    return (if is_proved { Verdict::Refuted } else { Verdict::Open }, 0);
                }
                Answer::Impossible if length < longest => length *= 8,
                _ => break,
            }
        }
        (Verdict::Open, 0)
    }

    fn ask(&mut self, system: &System, facts: &[&Formula], limit: u64) -> Answer {
        if self.task.solver == Solver::Z3 {
            return z3::ask(system, facts).unwrap_or(Answer::Undecided);
        }
        let allowance = limit.saturating_sub(self.work);
        let (answer, left) = decide::decide(system, facts, allowance);
        self.work += allowance - left;
        answer
    }
}
