//! Traces that end in a goal's step: the cheapest nearby, a long one by following branch distance, or the shortest.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::distance::Distance;
use super::proof::Care;
use super::{Explorer, Goal, Move, NodeId, Route, Search};
use crate::model::{Configuration, TransitionId};

/// The most values that the configurations of one search may hold together, which is about 400 MB.
const MOST_VALUES: usize = 16_000_000;
/// Patience is for configurations of up to this many variables, and less for larger ones.
const USUAL_VARIABLES: usize = 12;

/// Patience also runs out by work, since a configuration is dear where the solver must find the data for it.
const WORK_PER_NODE: u64 = 50;
const LEAST_WORK: u64 = 1_000_000;

/// How far a search may go.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most that the new steps before the goal's may cost.
    pub cost: f64,
    /// The most new steps, the goal's included.
    pub steps: usize,
    /// How many configurations may be seen without getting nearer.
    pub patience: usize,
    /// How often the data of earlier steps may be solved anew.
    pub steerings: usize,
}

impl Limits {
    pub fn patient(patience: usize) -> Self {
        Self { cost: f64::INFINITY, steps: usize::MAX, patience, steerings: 4 + patience / 1000 }
    }
}

pub struct Shortest {
    pub moves: Vec<Move>,
    /// Whether it is proved that no trace has fewer steps.
    pub is_proved: bool,
}

impl<'a> Explorer<'a> {
    pub fn route_to(&self, goals: &[Goal]) -> Route {
        self.route(goals.iter().map(|goal| self.model[goal.transition].from))
    }

    fn scaled(&self, patience: usize) -> usize {
        (patience * USUAL_VARIABLES / self.model.variables.len().max(USUAL_VARIABLES)).max(patience.min(3000))
    }

    /// A search from `at` towards the goals, cheapest first.
    pub fn towards(&'a self, at: &Configuration, route: Route, limits: Limits) -> Search<'a> {
        let mut search = Search::new(self, at);
        (search.route, search.most_cost, search.most_steps) =
            (Some(route), limits.cost, limits.steps.saturating_sub(1));
        search
    }

    /// Makes a search prefer configurations in which the guards on the way to a goal are nearer to holding.
    pub fn make_greedy(&'a self, search: &mut Search<'a>, goals: &'a [Goal]) {
        search.distance = Some(Distance::new(self, goals, Some(self.route_to(goals))));
    }

    /// Makes a search prefer configurations in which a goal's guard is nearer to holding, in whichever state.
    pub fn head_for_data(&'a self, search: &mut Search<'a>, goal: &Goal) {
        search.distance = Some(Distance::new(self, std::slice::from_ref(goal), None));
    }

    /// Runs a search, which begins where `before` leads, until `accept` takes a trace that ends in a goal's step.
    /// That trace begins at the origin, since it may have other data than `before`.
    pub fn pursue<T>(
        &self,
        mut search: Search,
        before: &[Move],
        goals: &[Goal],
        mut limits: Limits,
        mut accept: impl FnMut(Vec<Move>) -> Option<T>,
    ) -> Option<T> {
        limits.patience = self.scaled(limits.patience);
        let most_nodes = MOST_VALUES / (self.model.variables.len() + 8);
        let deadlines =
            |size| (size + limits.patience, self.work() + LEAST_WORK + WORK_PER_NODE * limits.patience as u64);
        let (mut nearest, mut deadline, mut visits) = (f64::INFINITY, deadlines(0), 0usize);
        while let Some(node) = search.next().filter(|_| limits.steps > 0 && !self.watch.interrupted()) {
            let at = search.at(node);
            let trace = |node: NodeId| [before, &search.trace(node)].concat();
            for goal in goals.iter().filter(|goal| self.model[goal.transition].from == at.state) {
                let data = self.data_for(at, goal).filter(|data| goal.take(self.model, at, data).is_some());
                let mut moves = data.map(|data| [trace(node), vec![(goal.transition, data)]].concat());
                visits += 1;
                // Early visits are the cheapest traces, and later ones may be the first that are long enough.
                if moves.is_none()
                    && limits.steerings > 0
                    && (visits <= 64 || visits.is_power_of_two())
                    && self.is_steerable(goal)
                {
                    let solved = self.lessons.borrow().calls;
                    moves = self.steer(&trace(node), goal);
                    limits.steerings -= usize::from(self.lessons.borrow().calls > solved);
                }
                if let Some(accepted) = moves.and_then(&mut accept) {
                    return Some(accepted);
                }
            }
            if let Some(distance) = search.distance_of(node).filter(|&distance| distance < nearest) {
                (nearest, deadline) = (distance, deadlines(search.size()));
            }
            if search.size() > deadline.0.min(most_nodes) || self.work() > deadline.1 {
                break;
            }
        }
        None
    }

    /// The trace from the origin with the fewest steps that ends in a goal's step and that `accept` takes. Where that
    /// is too far to find, another.
    pub fn shortest(
        &'a self,
        goals: &'a [Goal],
        patience: usize,
        mut accept: impl FnMut(&[Move]) -> bool,
    ) -> Option<Shortest> {
        let (found, at_least) = self.by_outline(goals, patience, &mut accept);
        let limits = Limits::patient(patience);
        let mut searched = |is_greedy, steps| {
            let limits = Limits { steps, ..limits };
            let mut search = self.towards(&self.origin, self.route_to(goals), limits);
            search.counts_steps = true;
            if is_greedy {
                self.make_greedy(&mut search, goals);
            }
            self.pursue(search, &[], goals, limits, |moves| accept(&moves).then_some(moves))
        };
        let moves = match found {
            Some(moves) if moves.len() == at_least => moves,
            Some(moves) => searched(false, moves.len() - 1).unwrap_or(moves),
            None if at_least == usize::MAX => return None,
            None => searched(false, usize::MAX).or_else(|| searched(true, usize::MAX))?,
        };
        Some(Shortest { is_proved: moves.len() == at_least, moves })
    }

    /// A trace from the origin that ends in a goal's step, by the search that leaves data open, and the fewest steps
    /// that any can have.
    pub fn outline(&self, goals: &[Goal], patience: usize) -> (Option<Vec<Move>>, usize) {
        self.by_outline(goals, patience, &mut |_| true)
    }

    /// Searches breadth first with the data left open, and solves the data of each path that may reach a goal. Also
    /// gives the fewest steps that any trace to a goal can have.
    fn by_outline(
        &self,
        goals: &[Goal],
        patience: usize,
        accept: &mut impl FnMut(&[Move]) -> bool,
    ) -> (Option<Vec<Move>>, usize) {
        let (model, route) = (self.model, self.route_to(goals));
        let mut nodes =
            IndexMap::<_, _, FxBuildHasher>::from_iter([(self.origin.clone(), None::<(usize, TransitionId)>)]);
        let (mut pending, mut at_least, mut tries) = (VecDeque::from([(0, 1)]), usize::MAX, 12);
        let mut weight = 0;
        let care = &mut Care { spread: 2, splits: 0 };
        while let Some((node, steps)) = pending.pop_front() {
            if weight / (model.variables.len() + 8) > self.scaled(patience) / 4
                || tries == 0
                || self.watch.interrupted()
            {
                return (None, at_least.min(steps));
            }
            let at = nodes.get_index(node).expect("nodes are never removed").0.clone();
            for goal in goals
                .iter()
                .filter(|goal| model[goal.transition].from == at.state && self.image(&at, goal, care).is_ok())
            {
                (at_least, tries) = (at_least.min(steps), tries.max(1) - 1);
                let ancestors = std::iter::successors(nodes[node], |&(parent, _)| nodes[parent]);
                let mut path: Vec<Move> = ancestors.map(|(_, id)| (id, model.plainest_data(id))).collect();
                path.reverse();
                if let Some(moves) = self.steer(&path, goal).filter(|moves| accept(moves)) {
                    return (Some(moves), at_least);
                }
            }
            for &id in model
                .leaving(at.state)
                .iter()
                .filter(|&&id| !self.avoided.contains(id.index()) && route.from(model[id].to).is_finite())
            {
                for mut next in self.image(&at, &Goal::from(id), care).unwrap_or_default() {
                    self.liveness.forget(&mut next);
                    if !nodes.contains_key(&next) {
                        weight += next.weight();
                        pending.push_back((nodes.insert_full(next, Some((node, id))).0, steps + 1));
                    }
                }
            }
        }
        (None, at_least)
    }
}
