//! A first suite: follow a tour where guards allow, go to the nearest open target where they do not, and search far
//! for what is left.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::task::Task;
use super::walker::{RESET, Walker};
use crate::explore::{Goal, Limits, Move, NodeId, Route, Search};
use crate::model::{Configuration, Data, StateId, TransitionId};

/// How many configurations are looked through for the nearest open target, beyond a few for each state.
const NEARBY: usize = 2000;
/// Among so many, it is the very nearest.
const VERY_NEAR: usize = 200;
/// How many of a state's planned exits are tried before the plan is given up there.
const EXITS_TRIED: usize = 64;
/// A far search goes over the whole test so far. With many to come, a test longer than this is ended first.
const LONG_TEST: usize = 2000;
const MANY_TARGETS: usize = 50;
/// At how many places along the known tests a hunt solves the data anew.
const STEERINGS: usize = 4;

pub struct Builder<'a> {
    task: &'a Task<'a>,
    pub walker: Walker<'a>,
    /// Targets that are not gone after: those known to be infeasible, and those after which no test could end.
    pub shunned: Vec<bool>,
    /// Targets whose data no search nearby has led to.
    is_stubborn: Vec<bool>,
    way_out: Route,
    /// For each state, the exits that the guiding tour has still to take.
    exits: FxHashMap<StateId, VecDeque<TransitionId>>,
}

impl<'a> Builder<'a> {
    pub fn new(task: &'a Task<'a>, shunned: Vec<bool>, guide: &[Vec<TransitionId>]) -> Self {
        let (model, mut exits) = (task.explorer.model, FxHashMap::<_, VecDeque<_>>::default());
        for test in guide {
            test.iter().for_each(|&id| exits.entry(model[id].from).or_default().push_back(id));
            test.last().into_iter().for_each(|&last| exits.entry(model[last].to).or_default().push_back(RESET));
        }
        let (is_stubborn, way_out) = (vec![false; shunned.len()], task.explorer.way_out());
        Self { task, walker: Walker::new(task), shunned, is_stubborn, way_out, exits }
    }

    fn is_open(&self, target: usize) -> bool {
        !self.shunned[target] && !self.walker.has_covered(target)
    }

    pub fn open(&self) -> Vec<usize> {
        (0..self.shunned.len()).filter(|&target| self.is_open(target)).collect()
    }

    /// Adds tests until a new one covers nothing new. Each target gets one far search with this patience.
    pub fn extend(&mut self, patience: usize) {
        let mut far = self.open();
        far.reverse();
        loop {
            let (covered, shunned) = (self.walker.covered, self.shunned.iter().filter(|&&is| is).count());
            while self.advance()
                || std::iter::from_fn(|| far.pop()).any(|target| self.is_open(target) && self.go_far(target, patience))
            {
            }
            self.finish();
            let is_stuck = self.walker.covered == covered && self.shunned.iter().filter(|&&is| is).count() == shunned;
            if is_stuck || self.task.is_one_test {
                return;
            }
        }
    }

    /// Takes the next step of the guide, or else goes to the nearest open target.
    fn advance(&mut self) -> bool {
        let (explorer, total) = (self.task.explorer, self.shunned.len());
        if self.walker.moves.len().is_multiple_of(256) {
            explorer.watch.progress("planning", self.walker.covered as u64, total as u64);
        }
        self.walker.covered < total && !explorer.watch.interrupted() && (self.follow() || self.go_near())
    }

    fn follow(&mut self) -> bool {
        let (model, state) = (self.task.explorer.model, self.walker.at.state);
        let planned: Vec<TransitionId> =
            self.exits.get(&state).into_iter().flatten().copied().take(EXITS_TRIED).collect();
        // A guard that holds now may not at the next visit.
        let urgent = planned.iter().position(|&id| {
            id != RESET
                && model[id].rules.guard.is_some()
                && self.task.goals_of(id).any(|(target, _)| self.is_open(target))
                && self.take_best(id)
        });
        let taken = urgent.or_else(|| {
            planned.iter().enumerate().position(|(rank, &id)| match id {
                RESET => rank == 0 && !self.task.is_one_test && self.walker.reset(),
                _ => self.take_best(id) || rank == 0 && self.steer(id),
            })
        });
        taken.and_then(|position| self.exits.get_mut(&state)?.remove(position)).is_some()
    }

    fn take_best(&mut self, id: TransitionId) -> bool {
        let data = self
            .covering_data(&self.walker.at, id)
            .or_else(|| self.task.explorer.data_for(&self.walker.at, &Goal::from(id)));
        data.is_some_and(|data| self.walker.take(id, &data))
    }

    /// Changes earlier data so that an open transition can be taken now.
    fn steer(&mut self, id: TransitionId) -> bool {
        let goal = self.task.goals_of(id).find(|&(target, _)| self.is_open(target) && self.task.is_steerable[target]);
        let moves = goal.and_then(|(_, goal)| self.task.explorer.steer(self.walker.test(), goal));
        moves.is_some_and(|moves| self.walker.adopt(&moves))
    }

    /// Data with which a transition covers an open target here, and as many more as go with it.
    fn covering_data(&self, at: &Configuration, id: TransitionId) -> Option<Data> {
        let mut best: Option<(Goal, Data)> = None;
        for (_, goal) in self.task.goals_of(id).filter(|&(target, _)| self.is_open(target)) {
            if goal.when.is_some() || best.is_none() {
                let both = best.as_ref().map_or_else(|| goal.clone(), |(known, _)| conjoin(known, goal));
                best = self.task.explorer.data_for(at, &both).map(|data| (both, data)).or(best);
            }
        }
        best.map(|(_, data)| data)
    }

    /// Looks around for an open target. If those nearby are all blocked by their guards, looking further is dear, so
    /// it first heads for the data that the nearest one needs.
    fn go_near(&mut self) -> bool {
        let mut blocked = None;
        let moves = self.nearest(None, Some(&mut blocked)).or_else(|| {
            let (target, goal) = blocked?;
            let moves = self.nearest(Some(goal), None);
            self.is_stubborn[target] = moves.is_none();
            moves.or_else(|| self.nearest(None, None))
        });
        let covered = self.walker.covered;
        moves.is_some_and(|moves| self.walker.take_all(&moves)) && self.walker.covered > covered
    }

    /// The moves to an open target, by way of configurations in which the guard of `aim` is ever nearer to holding.
    /// With `blocked`, it notes there the first target that it could not take, and then stays near.
    fn nearest(&self, aim: Option<&Goal>, mut blocked: Option<&mut Option<(usize, &'a Goal)>>) -> Option<Vec<Move>> {
        let explorer = self.task.explorer;
        let mut search = Search::new(explorer, &self.walker.at);
        search.most_steps = self.walker.room().checked_sub(1)?;
        aim.into_iter().for_each(|goal| explorer.head_for_data(&mut search, goal));
        let (mut least, mut size_then, mut examined) = (f64::INFINITY, 0, 0);
        while let Some(best) = search.next() {
            // Most nodes wait long for their turn. Far off, it is not worth that to find the very nearest.
            let seen = search.node_ids().end;
            let nodes = if seen < VERY_NEAR { best..best + 1 } else { std::mem::replace(&mut examined, seen)..seen };
            for node in nodes {
                if let Some(last) = self.open_step(&search, node, blocked.as_deref_mut().unwrap_or(&mut None)) {
                    return Some([search.trace(node), vec![last]].concat());
                }
            }
            if let Some(distance) = search.distance_of(best).filter(|&distance| distance < least) {
                // What takes longer to get to is left to a far search.
                (least, size_then) = (distance, search.size().min(NEARBY));
            }
            let stays_near = matches!(blocked, Some(Some(_))) || aim.is_some() && least > 0.0;
            if search.size() > size_then + NEARBY + if stays_near { 0 } else { 4 * explorer.model.states.len() } {
                break;
            }
        }
        None
    }

    /// A step from a node that covers an open target.
    fn open_step(&self, search: &Search, node: NodeId, blocked: &mut Option<(usize, &'a Goal)>) -> Option<Move> {
        let (task, model, at) = (self.task, self.task.explorer.model, search.at(node));
        // With a cap, it must be possible to end the test. That cost stands in for steps here is only a guess.
        let room = (self.walker.room() - search.depth(node)) as f64;
        let fits = |id: TransitionId| task.is_dear || self.way_out.from(model[id].to) < room;
        let is_open = |id: TransitionId| task.goals_of(id).any(|(target, _)| self.is_open(target));
        let exits = model.leaving(at.state).iter().copied();
        exits.filter(|&id| is_open(id) && !task.explorer.avoided.contains(id.index()) && fits(id)).find_map(|id| {
            let is_worth_it = |&(target, _): &(usize, _)| self.is_open(target) && !self.is_stubborn[target];
            *blocked = blocked.or_else(|| task.goals_of(id).find(is_worth_it));
            Some((id, self.covering_data(at, id).filter(|data| Goal::from(id).take(model, at, data).is_some())?))
        })
    }

    /// Searches for the cheapest way to a target, and then for any.
    fn go_far(&mut self, target: usize, patience: usize) -> bool {
        let (task, explorer, goals) = (self.task, self.task.explorer, &self.task.targets[target]);
        if self.walker.test().len() > LONG_TEST
            && task.targets.len() - self.walker.covered > MANY_TARGETS
            && !task.is_one_test
        {
            self.finish();
        }
        let limits = Limits { steps: self.walker.room(), ..Limits::patient(patience) };
        let before = self.walker.test().to_vec();
        let searched = |is_greedy| {
            let mut search = explorer.towards(&self.walker.at, explorer.route_to(goals), limits);
            if is_greedy {
                explorer.make_greedy(&mut search, goals);
            }
            explorer.pursue(search, &before, goals, limits, |moves| self.walker.adopt(&moves).then_some(())).is_some()
        };
        task.if_affordable(|| [false, true].into_iter().any(searched))
    }

    /// Ends the current test after the last step that covered something new and lets it end.
    fn finish(&mut self) {
        let mut dropped = 1;
        while !self.walker.test().is_empty() {
            let (begun, mut firsts) = (self.walker.begun, self.walker.first_hits());
            firsts.retain(|&(position, _)| position >= begun);
            let length = firsts.last().map_or(0, |(position, _)| position + 1 - begun);
            // Steps that covered nothing may be just what lets the test end.
            let whole = self.walker.test().to_vec();
            self.walker.cut(length);
            if self.walker.close(f64::INFINITY) {
                return;
            }
            if whole.len() > length && self.walker.take_all(&whole[length..]) && self.walker.close(f64::INFINITY) {
                return;
            }
            let (position, target) = firsts[firsts.len().saturating_sub(dropped)];
            self.walker.cut(position - begun);
            if self.walker.close(f64::INFINITY) {
                self.shunned[target] |=
                    self.task.max_steps.is_none() || position + 1 - begun == length && firsts[0].0 == position;
                return;
            }
            dropped *= 2;
        }
    }

    /// Looks for a whole test for one target, from the origin and from anywhere along the tests so far.
    pub fn hunt(&mut self, target: usize, patience: usize) -> bool {
        let (task, explorer, goals) = (self.task, self.task.explorer, &self.task.targets[target]);
        let limits = Limits { steps: task.max_steps.unwrap_or(usize::MAX), ..Limits::patient(patience) };
        let known: Vec<Vec<Move>> = self.walker.tests().take(20).map(<[Move]>::to_vec).collect();
        let mut tries = 200;
        let mut accept = |moves: &[Move]| {
            let mut trial = Walker::new(task);
            tries -= 1;
            let is_test = tries > 0 && trial.take_all(moves) && trial.close(f64::INFINITY) && trial.has_covered(target);
            is_test && self.walker.take_all(trial.tests().next().unwrap_or_default()) && self.walker.reset()
        };
        let searched = |is_greedy, accept: &mut dyn FnMut(&[Move]) -> bool| {
            let mut search = explorer.towards(&explorer.origin, explorer.route_to(goals), limits);
            if is_greedy {
                explorer.make_greedy(&mut search, goals);
            }
            known.iter().for_each(|test| search.graft(test.iter().cloned()));
            explorer.pursue(search, &[], goals, limits, |moves| accept(&moves).then_some(())).is_some()
        };
        // Where a test already passes a goal's state, other data on the way there may be all that is needed.
        let passing =
            known.iter().flat_map(|test| (1..=test.len()).rev().map(|length| &test[..length])).flat_map(|way| {
                let end = explorer.model[way[way.len() - 1].0].to;
                goals
                    .iter()
                    .filter(move |goal| explorer.model[goal.transition].from == end)
                    .map(move |goal| (way, goal))
            });
        let mut steered = passing.take(if task.is_steerable[target] { STEERINGS } else { 0 });
        task.if_affordable(|| {
            explorer.shortest(goals, patience, &mut accept).is_some()
                || steered.any(|(way, goal)| explorer.steer(way, goal).is_some_and(|moves| accept(&moves)))
                || searched(true, &mut accept)
                || searched(false, &mut accept)
        })
    }
}

/// A goal that meets both of two for one transition.
fn conjoin(a: &Goal, b: &Goal) -> Goal {
    let when = match (&a.when, &b.when) {
        (Some(a), Some(b)) => Some(a.with_root(a.root.clone().and(b.root.clone()))),
        (a, b) => a.clone().or_else(|| b.clone()),
    };
    Goal { when, ..a.clone() }
}
