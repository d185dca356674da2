//! Shortens a suite by simulated annealing over the order of its steps.
//!
//! Each target is the duty of one step that covers it, and the other steps are only the way there. A proposal cuts the
//! walk in up to four places, perhaps dropping steps without a duty, and joins the pieces in another order. Distances
//! with guards ignored reject most proposals at once. The rest are walked in the model, with short searches to bridge
//! the joins, so every suite that is kept is valid.

use std::ops::Range;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::task::Task;
use super::walker::{RESET, Walker};
use crate::explore::{Goal, Limits, Route};
use crate::model::{StateId, TransitionId};
use crate::tour::Buckets;

/// In units of the mean cost of a step.
const TEMPERATURE: f64 = 0.25;
/// The search ends after this much work without a better suite: so much for each pair of duties and more for long walks,
/// within bounds, and twice what the best suite took.
const STALL_PER_PAIR: u64 = 400;
const STALL: Range<u64> = 150_000..4_000_000;
const MOST_WORK: u64 = 30_000_000;
/// Once the cost is the least possible, how much more work goes into waiting less.
const WORK_ON_WAITS: u64 = 100_000;

/// The current walk, indexed for proposals.
struct Layout {
    /// The state before each move.
    states: Vec<StateId>,
    /// The cost before each move, and after the last.
    costs: Vec<f64>,
    duties: Vec<Option<usize>>,
    /// The positions that have a duty or a reset.
    anchors: Vec<usize>,
    /// For each edge, and then for the reset, the positions that take it.
    by_edge: Buckets<usize>,
}

struct Annealer<'a> {
    task: &'a Task<'a>,
    rng: ChaCha8Rng,
    current: Walker<'a>,
    layout: Layout,
    /// The route to each target, and after those to each transition.
    routes: Vec<Option<Route>>,
    way_out: Route,
}

pub fn anneal<'a>(task: &'a Task<'a>, walker: Walker<'a>, bound: f64) -> Walker<'a> {
    let explorer = task.explorer;
    let is_least = |walker: &Walker| walker.cost <= bound * (1.0 + 1e-9);
    if walker.moves.is_empty() || is_least(&walker) && walker.wait == 0.0 {
        return walker;
    }
    let mut rng = ChaCha8Rng::seed_from_u64(task.seed);
    let (layout, routes) =
        (Layout::new(task, &walker, &mut rng), vec![None; task.targets.len() + explorer.model.transitions.len()]);
    let stall =
        (STALL_PER_PAIR * (layout.anchors.len().pow(2) + 10 * walker.moves.len()) as u64).clamp(STALL.start, STALL.end);
    let unit = TEMPERATURE * walker.cost / walker.moves.len() as f64;
    let (mut best, mut trial) = (walker.clone(), walker.clone());
    let mut annealer = Annealer { task, rng, current: walker, layout, routes, way_out: explorer.way_out() };
    let (began, mut improved) = (explorer.work(), explorer.work());
    for round in 0u64.. {
        let (work, patience) =
            (explorer.work(), if is_least(&best) { WORK_ON_WAITS } else { stall + 2 * (improved - began) });
        if round.is_multiple_of(1024) {
            explorer.watch.progress("shortening", work - began, MOST_WORK.min(improved - began + patience));
        }
        if work - improved > patience
            || work - began > MOST_WORK
            || is_least(&best) && best.wait == 0.0
            || explorer.watch.interrupted()
        {
            break;
        }
        explorer.spend(3);
        let allowance = -unit * (1.0 - annealer.rng.random::<f64>()).ln();
        if annealer.try_proposal(allowance, unit, &mut trial) && annealer.current.score() < best.score() {
            (best, improved) = (annealer.current.clone(), explorer.work());
        }
    }
    best
}

impl Layout {
    fn new(task: &Task, walker: &Walker, rng: &mut ChaCha8Rng) -> Self {
        let (model, moves) = (task.explorer.model, &walker.moves);
        let (mut states, mut costs) = (vec![task.explorer.origin.state], vec![0.0]);
        for (position, &(id, _)) in moves.iter().enumerate() {
            let (to, cost) = if id == RESET { (states[0], task.reset_cost) } else { (model[id].to, model[id].cost) };
            states.push(to);
            costs.push(costs[position] + cost);
        }
        // Each target picks one of the steps that cover it, all with the same chance.
        let mut picks = vec![(0u32, 0); task.targets.len()];
        for &(position, target) in &walker.hits {
            let (seen, pick) = &mut picks[target];
            *seen += 1;
            if *seen == 1 || rng.random_ratio(1, *seen) {
                *pick = position;
            }
        }
        let mut duties = vec![None; moves.len()];
        picks
            .iter()
            .enumerate()
            .filter(|(_, (seen, _))| *seen > 0)
            .for_each(|(target, &(_, position))| duties[position] = Some(target));
        let anchors =
            (0..moves.len()).filter(|&position| duties[position].is_some() || moves[position].0 == RESET).collect();
        let edge = |id: TransitionId| if id == RESET { model.edges.len() as u32 } else { model[id].edge.0 };
        let by_edge = Buckets::new(
            model.edges.len() + 1,
            moves.iter().enumerate().map(|(position, (id, _))| (edge(*id), position)),
        );
        task.explorer.spend(moves.len() + model.edges.len() / 4);
        Self { states, costs, duties, anchors, by_edge }
    }
}

impl<'a> Annealer<'a> {
    /// Whether the proposal became the current walk.
    fn try_proposal(&mut self, allowance: f64, unit: f64, trial: &mut Walker<'a>) -> bool {
        let Some(pieces) = self.propose() else { return false };
        let mut joins = vec![0.0];
        for pair in pieces.windows(2) {
            joins.push(self.estimate(self.layout.states[pair[0].end], pair[1].start));
        }
        let kept: f64 = pieces.iter().map(|piece| self.layout.costs[piece.end] - self.layout.costs[piece.start]).sum();
        let (estimate, limit) = (kept + joins.iter().sum::<f64>(), self.current.cost + allowance);
        if estimate > limit || !self.walk(&pieces, &joins, limit - estimate, trial) {
            return false;
        }
        let waiting = unit * (trial.wait - self.current.wait) / (trial.wait + self.current.wait + 1.0);
        if trial.cost + 4.0 * waiting > limit && trial.cost >= self.current.cost || !trial.covers_all_of(&self.current)
        {
            return false;
        }
        std::mem::swap(&mut self.current, trial);
        self.layout = Layout::new(self.task, &self.current, &mut self.rng);
        true
    }

    /// The pieces of the current walk, in a new order. None if the joins would part it into several loops.
    fn propose(&mut self) -> Option<Vec<Range<usize>>> {
        let first = self.any_cut();
        // After cut i, the walk goes on behind cut `next[i]`.
        let (cuts, next): (Vec<Range<usize>>, &[usize]) = match self.rng.random_range(0..16) {
            0 => (Some(vec![first]).filter(|cuts| !cuts[0].is_empty())?, &[0]),
            1..=9 => {
                let second = self.partner(&first)?;
                let third = if self.rng.random_ratio(1, 3) { self.next_cut(&second)? } else { self.partner(&second)? };
                (vec![first, second, third], &[1, 2, 0])
            }
            _ => {
                let (second, third) = (self.partner(&first)?, self.any_cut());
                let fourth = self.partner(&third)?;
                (vec![first, second, third, fourth], &[1, 0, 3, 2])
            }
        };
        let mut order: Vec<usize> = (0..cuts.len()).collect();
        order.sort_by_key(|&cut| (cuts[cut].start, cuts[cut].end));
        if order.windows(2).any(|pair| cuts[pair[0]].end >= cuts[pair[1]].start) {
            return None;
        }
        let (mut pieces, mut start, mut rank) = (Vec::with_capacity(5), 0, 0);
        while let Some(&cut) = order.get(rank) {
            pieces.push(start..cuts[cut].start);
            (start, rank) = (cuts[next[cut]].end, order.iter().position(|&other| other == next[cut])? + 1);
        }
        pieces.push(start..self.current.moves.len());
        (pieces.len() == cuts.len() + 1).then_some(pieces)
    }

    fn any_cut(&mut self) -> Range<usize> {
        let position = match self.layout.anchors.choose(&mut self.rng) {
            Some(&anchor) if self.rng.random_ratio(7, 8) => anchor,
            _ => self.rng.random_range(0..self.current.moves.len()),
        };
        self.cut_at(position)
    }

    /// A cut a few steps after another, so that a short piece moves.
    fn next_cut(&mut self, cut: &Range<usize>) -> Option<Range<usize>> {
        let position = cut.end + self.rng.random_range(1..5);
        (position < self.current.moves.len()).then(|| self.cut_at(position))
    }

    /// A cut before a step that can be taken where `cut` begins, or nearly.
    fn partner(&mut self, cut: &Range<usize>) -> Option<Range<usize>> {
        let (model, mut state) = (self.task.explorer.model, self.layout.states[cut.start]);
        while self.rng.random_ratio(1, 4) {
            state = model.leaving(state).choose(&mut self.rng).map_or(self.layout.states[0], |&id| model[id].to);
        }
        let exits = model.leaving(state);
        let edge =
            exits.get(self.rng.random_range(0..=exits.len())).map_or(model.edges.len() as u32, |&id| model[id].edge.0);
        let position = *self.layout.by_edge[edge].choose(&mut self.rng)?;
        Some(self.cut_at(position))
    }

    /// A cut before a position, which drops none, some or all of the steps without a duty around it.
    fn cut_at(&mut self, position: usize) -> Range<usize> {
        let duties = &self.layout.duties[..self.current.moves.len() - 1];
        let reach = match self.rng.random_range(0..8) {
            0 | 1 => [0, 0],
            2 | 3 => [self.rng.random_range(0..4), self.rng.random_range(0..4)],
            _ => [200, 200],
        };
        let before = duties[..position].iter().rev().take(reach[0]).take_while(|duty| duty.is_none()).count();
        let after = duties[position..].iter().take(reach[1]).take_while(|duty| duty.is_none()).count();
        position - before..position + after
    }

    /// The route to where the move at a position, or whatever else does its duty, can be taken.
    fn route(&mut self, position: usize) -> &Route {
        let (task, id) = (self.task, self.current.moves[position].0);
        match self.layout.duties[position] {
            _ if id == RESET => &self.way_out,
            Some(target) => self.routes[target].get_or_insert_with(|| task.explorer.route_to(&task.targets[target])),
            None => self.routes[task.targets.len() + id.index()].get_or_insert_with(|| {
                let model = task.explorer.model;
                task.explorer.route(task.copies[model[id].edge.0].iter().map(|&copy| model[copy].from))
            }),
        }
    }

    /// The least cost of getting from a state to the move at a position: directly, and by way of a reset.
    fn ways(&mut self, state: StateId, position: usize) -> [f64; 2] {
        let (ending, origin) = (self.way_out.from(state) + self.task.reset_cost, self.layout.states[0]);
        let route = self.route(position);
        [route.from(state), ending + route.from(origin)]
    }

    fn estimate(&mut self, state: StateId, position: usize) -> f64 {
        let [directly, by_reset] = self.ways(state, position);
        directly.min(by_reset)
    }

    /// Walks the pieces in the model. `slack` is what detours may cost beyond the estimated `joins`.
    fn walk(&mut self, pieces: &[Range<usize>], joins: &[f64], slack: f64, trial: &mut Walker<'a>) -> bool {
        trial.clear();
        let mut allowed = slack;
        for (piece, join) in pieces.iter().zip(joins) {
            allowed += join;
            for position in piece.clone() {
                let duty = self.layout.duties[position].filter(|&target| !trial.has_covered(target));
                let is_taken = self.repeat(position, duty, trial);
                if let Some(target) = duty.filter(|_| !is_taken)
                    && !self.bridge(position, target, allowed - trial.cost, trial)
                {
                    return false;
                }
                allowed += self.layout.costs[position + 1] - self.layout.costs[position];
            }
        }
        trial.close(allowed - trial.cost - self.task.reset_cost)
    }

    /// Takes the move at a position again, or a copy of it, with other data if need be. False if its duty is not done.
    #[inline]
    fn repeat(&self, position: usize, duty: Option<usize>, trial: &mut Walker) -> bool {
        let (model, (id, data)) = (self.task.explorer.model, &self.current.moves[position]);
        if *id == RESET {
            return trial.reset();
        }
        let state = trial.at.state;
        let is_copy = |&copy: &TransitionId| model[copy].from == state;
        let Some(id) =
            Some(*id).filter(is_copy).or_else(|| self.task.copies[model[*id].edge.0].iter().copied().find(is_copy))
        else {
            return false;
        };
        let goal = duty.and_then(|target| self.task.goals_of(id).find(|&(own, _)| own == target)).map(|(_, goal)| goal);
        match goal {
            None if duty.is_some() => false,
            // A wait that was needed may no longer be.
            _ if data.wait == 0.0
                && goal.is_none_or(|goal| goal.holds_before(model, &trial.at, data))
                && trial.take(id, data) =>
            {
                true
            }
            _ => {
                trial.take_goal(goal.unwrap_or(&Goal::from(id)))
                    || goal.is_none() && data.wait > 0.0 && trial.take(id, data)
            }
        }
    }

    /// Gets to a duty by a short search, from here or from a reset, at no more than `budget`.
    fn bridge(&mut self, position: usize, target: usize, budget: f64, trial: &mut Walker<'a>) -> bool {
        let ([directly, by_reset], route) = (self.ways(trial.at.state, position), self.route(position).clone());
        let limits = |cost| Limits { cost, steerings: 1, ..Limits::patient(150) };
        let (before, onward) = (trial.cost, route.from(self.layout.states[0]));
        directly <= budget.min(by_reset) && trial.go(target, &route, limits(budget))
            || by_reset <= budget
                && !trial.test().is_empty()
                && trial.close(budget - onward - self.task.reset_cost)
                && (trial.has_covered(target) || trial.go(target, &route, limits(budget - (trial.cost - before))))
    }
}
