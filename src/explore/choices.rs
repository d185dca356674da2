//! Arguments and waits worth trying for a step: the plain and the known first, the solver only after those.

use rustc_hash::FxHashMap;

use super::proof::Care;
use super::{Explorer, Goal, Move};
use crate::model::{Configuration, Data, Domain, TransitionId};
use crate::script::{Kind, Script, Value};
use crate::solve::{Clause, Solver, Task};

/// The most combinations of arguments that are simply all tried.
const FEW: usize = 32;
/// Evaluations for a solver that is called all the time, and for one that is not.
const QUICK_BUDGET: usize = 300;
const THOROUGH_BUDGET: usize = 30_000;
/// How many earlier steps may have their data changed for the sake of a later one.
const WINDOW: usize = 400;

/// What the solver has done for each transition.
#[derive(Default)]
pub(super) struct Lessons {
    /// How often it was asked at all.
    pub calls: u64,
    solutions: FxHashMap<TransitionId, Data>,
    failures: FxHashMap<(TransitionId, Option<u32>), u32>,
}

impl Explorer<'_> {
    /// The scripts that decide whether the goal's step is valid.
    fn deciders<'s>(&'s self, goal: &'s Goal) -> impl Iterator<Item = &'s Script> {
        let (model, id) = (self.model, goal.transition);
        let competing =
            std::iter::once(id).chain(model.rivals(id)).chain(model.timeouts(model[id].from).iter().copied());
        competing.flat_map(move |id| model[id].rules.conditions()).chain(&goal.when).chain(&goal.then)
    }

    fn may_wait(&self, goal: &Goal) -> bool {
        let reads_clock = |script: &Script| script.root.walk().any(|node| matches!(node.kind, Kind::Clock(_)));
        !self.model.clocks().is_empty()
            && self.model[goal.transition].rules.timeout.is_none()
            && self.deciders(goal).any(reads_clock)
    }

    /// Whether other data or waits in earlier steps might make the goal's step valid.
    pub fn is_steerable(&self, goal: &Goal) -> bool {
        self.deciders(goal)
            .any(|script| script.root.walk().filter_map(|node| node.slot()).any(|slot| self.liveness.is_steered(slot)))
    }

    /// Every list of arguments that differs at the chosen positions, if those are few.
    pub fn all_arguments(&self, id: TransitionId, is_chosen: impl Fn(usize) -> bool) -> Option<Vec<Data>> {
        let mut all = vec![self.model.plainest_data(id)];
        for (position, parameter) in self.model.parameters(id).iter().enumerate() {
            if self.model[id].rules.fixed(position).is_none() && is_chosen(position) {
                let members = parameter.domain.members(FEW / all.len())?;
                all = all
                    .iter()
                    .flat_map(|data| members.iter().map(|value| with(data, position, value.clone())))
                    .collect();
            }
        }
        Some(all)
    }

    fn suits(&self, at: &Configuration, goal: &Goal, data: &Data) -> bool {
        self.spend(2);
        let admitted = self.model.attempt(at, goal.transition, data).and_then(|attempt| attempt.admit(at, 0.0)).is_ok();
        admitted
            && if goal.then.is_some() {
                goal.take(self.model, at, data).is_some()
            } else {
                goal.holds_before(self.model, at, data)
            }
    }

    /// Data with which the goal's step is admitted here. Its action may still fail.
    pub fn data_for(&self, at: &Configuration, goal: &Goal) -> Option<Data> {
        let (model, id) = (self.model, goal.transition);
        let plainest = model.plainest_data(id);
        if model[id].from != at.state || self.suits(at, goal, &plainest) {
            return (model[id].from == at.state).then_some(plainest);
        }
        let may_wait = self.may_wait(goal);
        if plainest.args.is_empty() && !may_wait {
            return None;
        }
        if let Some(all) = self.all_arguments(id, |_| true) {
            let found = all.into_iter().find(|data| self.suits(at, goal, data));
            if found.is_some() || !may_wait {
                return found;
            }
        }
        let known = self.lessons.borrow().solutions.get(&id).map(|data| Data { wait: 0.0, ..data.clone() });
        known.filter(|data| self.suits(at, goal, data)).or_else(|| {
            let (_, data) = self.solve(at, vec![(id, plainest)], goal)?.pop()?;
            self.lessons.borrow_mut().solutions.insert(id, data.clone());
            Some(data)
        })
    }

    /// Data for a transition that lead to different configurations, and whether no other data could lead to more.
    pub fn choices(&self, at: &Configuration, id: TransitionId) -> (Vec<Data>, bool) {
        let (model, goal) = (self.model, Goal::from(id));
        let timeless = model.clocks().is_empty();
        if model.is_plain(id) {
            return (vec![Data::default()], timeless);
        }
        let stored: Vec<usize> =
            (0..model.parameters(id).len()).filter(|&position| self.liveness.stores(id, position)).collect();
        let few = self.all_arguments(id, |_| true);
        let is_exhaustive = timeless && few.is_some();
        let Some(first) = self.data_for(at, &goal) else {
            return (Vec::new(), is_exhaustive || self.is_hopeless(at, &[], &goal));
        };
        if stored.is_empty() {
            return (vec![first], timeless);
        }
        let others = few.unwrap_or_else(|| {
            let values = |position: usize| {
                telling_values(&model.parameters(id)[position].domain).into_iter().map(move |value| (position, value))
            };
            stored
                .iter()
                .flat_map(|&position| values(position))
                .map(|(position, value)| with(&first, position, value))
                .collect()
        });
        let others = others
            .into_iter()
            .map(|data| Data { wait: first.wait, ..data })
            .filter(|data| *data != first && self.suits(at, &goal, data));
        (std::iter::once(first.clone()).chain(others).collect(), is_exhaustive)
    }

    /// `moves` from the origin and then the goal's step, with the data and waits of all of them solved anew.
    pub fn steer(&self, moves: &[Move], goal: &Goal) -> Option<Vec<Move>> {
        let (settled, open) = moves.split_at(moves.len().saturating_sub(WINDOW));
        let path = open.iter().cloned().chain([(goal.transition, self.model.plainest_data(goal.transition))]).collect();
        Some([settled, &self.solve(&self.replay(settled)?, path, goal)?].concat())
    }

    /// Whether the transition cannot fire here, whatever the data, the wait and the response times so far.
    pub fn cannot_fire(&self, at: &Configuration, id: TransitionId) -> bool {
        self.image(at, &Goal::from(id), &mut Care { spread: FEW, splits: 64 }).is_err()
    }

    /// Whether no data at all lead along `path` and then through the goal.
    fn is_hopeless(&self, from: &Configuration, path: &[Move], goal: &Goal) -> bool {
        self.spend((path.len() + 1) * from.weight());
        let mut care = Care { spread: 1, splits: 0 };
        let end =
            path.iter().try_fold(from.clone(), |at, (id, _)| self.image(&at, &Goal::from(*id), &mut care).ok()?.pop());
        end.is_none_or(|end| self.image(&end, goal, &mut care).is_err())
    }

    /// Data for a path that ends in the goal's step. A goal that keeps failing is tried thoroughly ever more rarely.
    fn solve(&self, from: &Configuration, path: Vec<Move>, goal: &Goal) -> Option<Vec<Move>> {
        if self.is_hopeless(from, &path[..path.len() - 1], goal) {
            return None;
        }
        self.lessons.borrow_mut().calls += 1;
        let (ids, hint): (Vec<TransitionId>, Vec<Data>) = path.into_iter().unzip();
        let clauses: Vec<Clause> =
            goal.when.iter().map(|when| Clause { script: when, expr: &when.root, wanted: true }).collect();
        let task =
            Task { hint: &hint, clauses: &clauses, after: goal.then.as_ref(), ..Task::new(self.model, from, &ids) };
        let attempt = |budget: usize, solver| {
            let solved = Task { budget: budget as u64, solver, ..task }.solve().ok();
            self.spend(ids.len() + if solved.is_some() { budget.min(200) } else { 2 * budget });
            Some(ids.iter().copied().zip(solved?).collect())
        };
        attempt(QUICK_BUDGET + 20 * ids.len(), Solver::None).or_else(|| {
            let mut lessons = self.lessons.borrow_mut();
            let variant = goal.when.as_ref().map(|when| when.root.span.start);
            let failures = lessons.failures.entry((goal.transition, variant)).or_default();
            let solved = (*failures < 2 || failures.is_power_of_two() && *failures <= 256)
                .then(|| attempt(THOROUGH_BUDGET, Solver::BuiltIn))
                .flatten();
            *failures += u32::from(solved.is_none());
            solved
        })
    }
}

fn with(data: &Data, position: usize, value: Value) -> Data {
    let mut data = data.clone();
    data.args[position] = value;
    data
}

/// A few members of a domain that differ as much as they can.
fn telling_values(domain: &Domain) -> Vec<Value> {
    match domain {
        Domain::Whole(low, high) | Domain::Real(low, high) if domain.members(8).is_none() => {
            vec![(*low).into(), (*high).into()]
        }
        Domain::Text => vec!["a".into(), "b".into()],
        _ => domain.members(FEW).unwrap_or_default(),
    }
}
