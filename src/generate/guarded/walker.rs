//! A suite in the making: one walk through the model, with resets between its tests, every step of it valid.

use super::task::Task;
use crate::explore::{Goal, Limits, Move, Route};
use crate::model::{Configuration, Data, Refusal, TransitionId};

/// Stands in a walk for the end of a test.
pub const RESET: TransitionId = TransitionId(u32::MAX);

/// How many configurations are looked through for a way to a final state.
const CLOSING_PATIENCE: usize = 20_000;

#[derive(Clone)]
pub struct Walker<'a> {
    task: &'a Task<'a>,
    pub at: Configuration,
    pub moves: Vec<Move>,
    /// Where in `moves` the current test begins.
    pub begun: usize,
    /// Of the moves, resets included.
    pub cost: f64,
    pub wait: f64,
    /// Each time that a target was covered: the position of the move, and the target.
    pub hits: Vec<(usize, usize)>,
    counts: Vec<u32>,
    pub covered: usize,
    /// The cost and the wait before the current test.
    settled: (f64, f64),
}

impl<'a> Walker<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        let (at, counts) = (task.explorer.origin.clone(), vec![0; task.targets.len()]);
        Self {
            task,
            at,
            moves: Vec::new(),
            begun: 0,
            cost: 0.0,
            wait: 0.0,
            hits: Vec::new(),
            counts,
            covered: 0,
            settled: (0.0, 0.0),
        }
    }

    /// Starts over, keeping its allocations.
    pub fn clear(&mut self) {
        (self.begun, self.settled) = (0, (0.0, 0.0));
        self.abandon();
    }

    /// Takes back the current test, and gives its moves.
    fn abandon(&mut self) -> std::vec::Drain<'_, Move> {
        while let Some((_, target)) = self.hits.pop_if(|(position, _)| *position >= self.begun) {
            self.counts[target] -= 1;
            self.covered -= usize::from(self.counts[target] == 0);
        }
        self.at.clone_from(&self.task.explorer.origin);
        (self.cost, self.wait) = self.settled;
        self.moves.drain(self.begun..)
    }

    /// The current test.
    pub fn test(&self) -> &[Move] {
        &self.moves[self.begun..]
    }

    pub fn has_covered(&self, target: usize) -> bool {
        self.counts[target] > 0
    }

    /// The hits that covered a target for the first time.
    pub fn first_hits(&self) -> Vec<(usize, usize)> {
        let mut seen = vec![false; self.counts.len()];
        self.hits.iter().copied().filter(|&(_, target)| !std::mem::replace(&mut seen[target], true)).collect()
    }

    pub fn covers_all_of(&self, other: &Self) -> bool {
        self.counts.iter().zip(&other.counts).all(|(&own, &other)| own > 0 || other == 0)
    }

    /// How many more steps the current test may have.
    pub fn room(&self) -> usize {
        self.task.max_steps.map_or(usize::MAX, |most| most - self.test().len())
    }

    /// Takes a step if it is valid.
    #[inline]
    pub fn take(&mut self, id: TransitionId, data: &Data) -> bool {
        let (task, model) = (self.task, self.task.explorer.model);
        if model[id].from != self.at.state || self.room() == 0 {
            return false;
        }
        let (hits, position) = (self.hits.len(), self.moves.len());
        let met = task.goals_of(id).filter(|(_, goal)| goal.holds_before(model, &self.at, data));
        self.hits.extend(met.map(|(target, _)| (position, target)));
        task.explorer.spend(1);
        match model.step(&mut self.at, id, data) {
            Ok(taken) => (self.cost, self.wait) = (self.cost + model[id].cost, self.wait + taken.attempt.wait.high),
            Err(refusal) => {
                self.hits.truncate(hits);
                // These can come when the step is half taken.
                if matches!(refusal, Refusal::Script(_)) || model.reply_may_fail(id) {
                    self.cut(self.test().len());
                }
                return false;
            }
        }
        for &(_, target) in &self.hits[hits..] {
            self.covered += usize::from(self.counts[target] == 0);
            self.counts[target] += 1;
        }
        self.moves.push((id, data.clone()));
        true
    }

    pub fn take_goal(&mut self, goal: &Goal) -> bool {
        self.task.explorer.data_for(&self.at, goal).is_some_and(|data| self.take(goal.transition, &data))
    }

    /// Keeps only the first steps of the current test.
    pub fn cut(&mut self, length: usize) {
        let kept: Vec<Move> = self.abandon().take(length).collect();
        self.take_all(&kept);
    }

    pub fn take_all(&mut self, moves: &[Move]) -> bool {
        moves.iter().all(|(id, data)| self.take(*id, data))
    }

    /// Makes these moves the current test, if they are valid and cover more than it does.
    pub fn adopt(&mut self, moves: &[Move]) -> bool {
        let (covered, length) = (self.covered, self.test().len());
        if moves.starts_with(self.test()) {
            let is_gain = self.take_all(&moves[length..]) && self.covered > covered;
            if !is_gain {
                self.cut(length);
            }
            return is_gain;
        }
        let old: Vec<Move> = self.abandon().collect();
        let is_gain = self.take_all(moves) && self.covered > covered;
        if !is_gain {
            self.abandon();
            self.take_all(&old);
        }
        is_gain
    }

    /// Goes the cheapest way to a target that is within the limits.
    pub fn go(&mut self, target: usize, route: &Route, limits: Limits) -> bool {
        let (explorer, goals) = (self.task.explorer, &self.task.targets[target]);
        let limits = Limits { steps: self.room(), ..limits };
        let search = explorer.towards(&self.at, route.clone(), limits);
        // Only steering needs the moves so far, and copying them is not cheap.
        let before = if self.task.is_steerable[target] { self.test().to_vec() } else { Vec::new() };
        let is_whole = before.len() == self.test().len();
        explorer
            .pursue(search, &before, goals, limits, |moves| {
                if is_whole { self.adopt(&moves) } else { self.take_all(&moves) }.then_some(())
            })
            .is_some()
    }

    /// Ends the current test here, if it may end here.
    pub fn reset(&mut self) -> bool {
        if !self.test().is_empty() && self.task.explorer.model[self.at.state].is_final {
            self.moves.push((RESET, Data::default()));
            self.cost += self.task.reset_cost;
            (self.begun, self.settled) = (self.moves.len(), (self.cost, self.wait));
            self.at.clone_from(&self.task.explorer.origin);
        }
        self.test().is_empty()
    }

    /// Leads the current test to a final state, at no more than this cost, and ends it.
    pub fn close(&mut self, most_cost: f64) -> bool {
        if self.reset() {
            return true;
        }
        let (explorer, model) = (self.task.explorer, self.task.explorer.model);
        let patience = if most_cost.is_finite() { 300 } else { CLOSING_PATIENCE + model.states.len() };
        let limits = Limits { cost: most_cost, steps: self.room(), ..Limits::patient(patience) };
        let (at, before) = (self.at.clone(), self.test().to_vec());
        let mut found = None;
        for is_greedy in [false, true].into_iter().take(if most_cost.is_finite() { 1 } else { 2 }) {
            let mut search = explorer.towards(&at, explorer.route_to(&self.task.exits), limits);
            // Fewest steps, where those are what is short.
            search.counts_steps = self.task.max_steps.is_some() && most_cost.is_infinite();
            if is_greedy {
                explorer.make_greedy(&mut search, &self.task.exits);
            }
            found = found.or_else(|| explorer.pursue(search, &before, &self.task.exits, limits, Some));
        }
        let Some(moves) = found else { return false };
        let kept = if moves.starts_with(&before) { before.len() } else { 0 };
        if kept == 0 {
            self.abandon();
        }
        self.take_all(&moves[kept..]) && self.reset()
    }

    /// The tests that have ended.
    pub fn tests(&self) -> impl Iterator<Item = &[Move]> {
        self.moves[..self.begun].split(|(id, _)| *id == RESET).filter(|test| !test.is_empty())
    }

    /// Lower is better.
    pub fn score(&self) -> (isize, f64, f64) {
        (-(self.covered as isize), (self.cost * 1e6).round(), self.wait)
    }
}
