//! What keeps a test from a target whatever the data, and how to say so.

use rustc_hash::FxHashMap;

use super::job::Job;
use super::targets::{Target, TargetId};
use crate::diagnostic::plural;
use crate::model::{Model, Timeout, TransitionId};
use crate::script::{Kind, Value};
use crate::tour::Access;

/// Why no test may take a transition.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The system may always take this other transition in its place.
    Choice(TransitionId),
    /// This timeout always fires earlier.
    Preempted(TransitionId),
}

impl Obstacle {
    /// Whether the system never takes it either.
    pub fn is_proof(self) -> bool {
        matches!(self, Self::Preempted(_))
    }
}

pub fn obstacles(model: &Model) -> FxHashMap<TransitionId, Obstacle> {
    let is_certain = |id: TransitionId| model[id].rules.guard.is_none() && model[id].rules.args.is_empty();
    let delay = |id: TransitionId| match &model[id].rules.timeout {
        Some(Timeout::After(script)) => match script.root.kind {
            Kind::Constant(Value::Number(delay)) => Some(delay),
            _ => None,
        },
        _ => None,
    };
    let mut obstacles = FxHashMap::default();
    for state in model.state_ids() {
        let timeouts = model.timeouts(state).iter().filter_map(|&id| Some((delay(id)?, id)));
        let mut certain: Vec<_> = timeouts.clone().filter(|&(_, id)| is_certain(id)).collect();
        certain.sort_by(|a, b| a.0.total_cmp(&b.0));
        obstacles.extend(timeouts.filter_map(|(own, id)| {
            let &(least, first) = certain.iter().find(|other| other.1 != id).filter(|first| first.0 <= own)?;
            Some((id, if least < own { Obstacle::Preempted(first) } else { Obstacle::Choice(first) }))
        }));
    }
    let unfixed = model.transition_ids().filter(|&id| !model.is_plain(id) && model[id].rules.args.is_empty());
    let rival = |id| Some((id, Obstacle::Choice(model.rivals(id).find(|&rival| is_certain(rival))?)));
    obstacles.extend(unfixed.filter_map(rival));
    obstacles
}

/// Explains the targets that the relaxed graph rules out.
pub struct Blame<'a> {
    model: &'a Model,
    obstacles: &'a FxHashMap<TransitionId, Obstacle>,
    /// The access to each arc if tests had no cap, and the system made every choice in their favour.
    at_best: Vec<Access>,
}

impl<'a> Blame<'a> {
    pub fn new(model: &'a Model, obstacles: &'a FxHashMap<TransitionId, Obstacle>, at_best: Vec<Access>) -> Self {
        Self { model, obstacles, at_best }
    }

    /// Whether the target is proved infeasible, and the reason. Its most promising arc decides.
    pub fn explain(&self, job: &Job, id: TargetId) -> (bool, String) {
        let (model, relaxed) = (self.model, &job.relaxed);
        let start = &model[model.initial].name;
        if job.targets.is_at_start(id) && !self.at_best.contains(&Access::Open) {
            return (true, format!("no final state can be reached from `{start}`"));
        }
        let promise = |&arc: &u32| match (relaxed.access[arc as usize], self.at_best[arc as usize]) {
            (Access::TooFar(steps), _) => (0, steps),
            (_, Access::Open) => (1, 0),
            (_, Access::NoWayOut) => (2, 0),
            _ => (3, 0),
        };
        let Some(arc) = job.targets.arcs(id).iter().copied().min_by_key(promise) else {
            return (true, format!("no path from `{start}` leads to it"));
        };
        let obstacle = relaxed.walk(arc).into_iter().find_map(|id| Some((id, *self.obstacles.get(&id)?)));
        let transition = &model[relaxed.transition(arc)];
        match (relaxed.access[arc as usize], self.at_best[arc as usize], obstacle) {
            (Access::TooFar(steps), ..) => {
                (false, format!("a test for it needs at least {}, which is over --max-steps", plural(steps, "step")))
            }
            (_, Access::Open, Some((own, Obstacle::Choice(other)))) => {
                (false, format!("the system chooses between `{}` and `{}`", model[own].id, model[other].id))
            }
            (_, Access::Open, _) => (false, "every test for it depends on a choice that the system makes".into()),
            (_, Access::NoWayOut, _) => {
                (true, format!("no final state can be reached from `{}`", model[transition.to].name))
            }
            (.., Some((own, Obstacle::Preempted(first)))) => {
                (true, format!("the timeout `{}` always fires before `{}`", model[first].id, model[own].id))
            }
            _ if matches!(job.targets[id], Target::Edge(_)) => {
                (true, format!("no path from `{start}` leads to `{}`", model[transition.from].name))
            }
            _ => (true, format!("no path from `{start}` leads to it")),
        }
    }
}
