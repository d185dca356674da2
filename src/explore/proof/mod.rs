//! Proofs that no test reaches a goal, by abstract interpretation: ever finer [`Sketch`]es of the model, until one has
//! no walk to the goal or the budget is spent.

mod frame;
mod image;
mod linear;
mod reason;
mod runs;
mod sketch;
mod slices;

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

pub(super) use image::Care;
use image::Obstacle;
use sketch::Detail;
pub use sketch::Sketch;
use slices::slices;

use super::{Explorer, Goal};
use crate::diagnostic::plural;
use crate::model::StateId;
use crate::script::Value;

/// How hard to try.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// About as long as reading the model.
    Quick,
    /// Up to a second or so for the model, and a little more for each goal.
    Full,
}

/// What a test must do besides reaching the goal.
#[derive(Clone, Copy, Default)]
pub struct Ending {
    pub in_final_state: bool,
    pub max_steps: Option<usize>,
}

/// Budgets count values looked at, so that they take about the same time whatever the size of a configuration.
const SMALL_BUDGET: usize = 300_000;
const LARGE_BUDGET: usize = 12_000_000;
/// For all the sketches made for single goals together.
const SLICES_BUDGET: usize = 60_000_000;
const SPLITS_PER_GOAL: u32 = 100_000;
const SPLITS: u32 = 1_500_000;

/// A sketch, indexed for questions.
struct Survey {
    sketch: Sketch,
    /// The nodes of each state that a walk from the start reaches.
    by_state: FxHashMap<StateId, Vec<usize>>,
    from_start: Vec<Option<usize>>,
    to_end: Vec<Option<usize>>,
}

/// Proves goals infeasible, and keeps its sketches for the next goal.
pub struct Prover<'a> {
    explorer: &'a Explorer<'a>,
    ending: Ending,
    surveys: FxHashMap<Detail, Option<Rc<Survey>>>,
    /// Transitions that only a close look showed impossible. Sketches, which look less closely, leave them out.
    impossible: FixedBitSet,
    slices_left: usize,
    splits_left: u32,
}

impl<'a> Prover<'a> {
    /// Ends a reason that rests on a variable which the adapter may set.
    pub const UNLESS_SET: &'static str = "unless the test code sets it";

    /// Ends a reason that holds only of tests within [`Ending::max_steps`].
    pub const OVER_CAP: &'static str = "which is over --max-steps";

    pub fn new(explorer: &'a Explorer<'a>, ending: Ending) -> Self {
        let (surveys, impossible) =
            (FxHashMap::default(), FixedBitSet::with_capacity(explorer.model.transitions.len()));
        Self { explorer, ending, surveys, impossible, slices_left: SLICES_BUDGET, splits_left: SPLITS }
    }

    /// For each set of goals, why no test reaches any of them, if that can be proved.
    pub fn refute(&mut self, sets: &[&[Goal]], effort: Effort) -> Vec<Option<String>> {
        let mut reasons = vec![None; sets.len()];
        loop {
            let known = self.impossible.count_ones(..);
            for (goals, reason) in sets.iter().zip(&mut reasons).filter(|(_, reason)| reason.is_none()) {
                *reason = self.refute_all(goals, effort);
            }
            if self.impossible.count_ones(..) == known || reasons.iter().all(Option::is_some) {
                return reasons;
            }
            self.surveys.clear();
        }
    }

    fn refute_all(&mut self, goals: &[Goal], effort: Effort) -> Option<String> {
        let variables = &self.explorer.model.variables;
        let mut kept = self.everything();
        let reasons = goals.iter().map(|goal| self.refute_one(goal, &kept, effort)).collect::<Option<Vec<_>>>()?;
        let reason = reasons
            .into_iter()
            .max_by_key(|(rank, _)| *rank)
            .map_or("no transition leads to it".into(), |(_, reason)| reason);
        (0..variables.len()).filter(|&slot| variables[slot].is_external).for_each(|slot| kept.remove(slot));
        let stands = kept.is_full() || goals.iter().all(|goal| self.refute_one(goal, &kept, effort).is_some());
        Some(if stands { reason } else { format!("{reason}, {}", Self::UNLESS_SET) })
    }

    fn everything(&self) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.explorer.model.variables.len());
        all.insert_range(..);
        all
    }

    /// The reason, after a rank that is higher the more the reason says.
    fn refute_one(&mut self, goal: &Goal, known: &FixedBitSet, effort: Effort) -> Option<(u8, String)> {
        let model = self.explorer.model;
        let size = (model.transitions.len() + 1) * (model.variables.len() + 8);
        let whole = |patience, spread, budget| Detail { kept: known.clone(), patience, spread, budget };
        let mut details = vec![whole(0, 2, 200 * size + SMALL_BUDGET), whole(64, 64, SMALL_BUDGET)];
        if effort == Effort::Full {
            let slices = slices(model, goal).into_iter().map(|slice| &slice & known).filter(|slice| slice != known);
            details.extend(slices.map(|kept| Detail { kept, ..whole(300, 64, LARGE_BUDGET / 4) }));
            details.extend([whole(8, 8, LARGE_BUDGET / 4), whole(usize::MAX, 1024, LARGE_BUDGET)]);
        }
        let mut surveys = Vec::new();
        for detail in details {
            let Some(survey) = self.survey(detail) else { continue };
            if let Some(reason) = self.judge(&survey, goal, 0).0 {
                return Some(reason);
            }
            surveys.push(survey);
        }
        for survey in surveys.iter().take(2).filter(|_| effort == Effort::Full) {
            let (reason, spent) = self.judge(survey, goal, SPLITS_PER_GOAL.min(self.splits_left));
            self.splits_left -= spent;
            if let Some((rank, _)) = reason {
                if rank == GUARD
                    && goal.when.is_none()
                    && goal.then.is_none()
                    && known.is_full()
                    && self.has_no_externals()
                {
                    self.impossible.insert(goal.transition.index());
                }
                return reason;
            }
        }
        None
    }

    fn has_no_externals(&self) -> bool {
        self.explorer.model.variables.values().all(|variable| !variable.is_external)
    }

    fn survey(&mut self, detail: Detail) -> Option<Rc<Survey>> {
        if let Some(survey) = self.surveys.get(&detail) {
            return survey.clone();
        }
        let is_slice = detail.patience > 0 && !detail.kept.is_full();
        if is_slice && self.slices_left < detail.budget {
            return None;
        }
        let model = self.explorer.model;
        let survey = self.explorer.sketch(&detail, &self.impossible).map(|sketch| {
            let [from_start, to_end] = sketch.depths(model);
            let mut by_state = FxHashMap::<_, Vec<_>>::default();
            let reached = sketch.nodes.iter().enumerate().filter(|&(node, _)| from_start[node].is_some());
            reached.for_each(|(node, at)| by_state.entry(at.state).or_default().push(node));
            Rc::new(Survey { sketch, by_state, from_start, to_end })
        });
        if is_slice {
            let arcs = |survey: &Rc<Survey>| {
                survey.sketch.arcs.iter().map(Vec::len).sum::<usize>() * (model.variables.len() + 8)
            };
            self.slices_left -= survey.as_ref().map_or(detail.budget, arcs).min(self.slices_left);
        }
        self.surveys.entry(detail).or_insert(survey).clone()
    }

    /// The reason if this sketch refutes the goal, and how many of the `splits` that took.
    fn judge(&self, survey: &Survey, goal: &Goal, splits: u32) -> (Option<(u8, String)>, u32) {
        let (model, id) = (self.explorer.model, goal.transition);
        let Some(nodes) = survey.by_state.get(&model[id].from) else {
            return (Some((0, self.unreached(survey, model[id].from))), 0);
        };
        let mut care = Care { spread: survey.sketch.spread, splits };
        let (mut obstacle, mut fires, mut shortest) = (None, false, None::<usize>);
        for &node in nodes {
            if let Err(found) = self.explorer.image(&survey.sketch.nodes[node], goal, &mut care) {
                obstacle = obstacle.filter(|known| matches!(known, Obstacle::Fault(_))).or(Some(found));
                continue;
            }
            let onward = survey.sketch.arcs[node].iter().filter(|(arc, _)| *arc == id);
            fires |= onward.clone().next().is_some();
            let rest =
                onward.filter_map(|&(_, to)| if self.ending.in_final_state { survey.to_end[to] } else { Some(0) });
            let steps = survey.from_start[node].zip(rest.min()).map(|(before, after)| before + 1 + after);
            if steps.is_some_and(|steps| self.ending.max_steps.is_none_or(|most| steps <= most)) {
                return (None, splits - care.splits);
            }
            shortest = shortest.into_iter().chain(steps).min();
        }
        let reason = match (shortest, obstacle) {
            (Some(steps), _) => {
                (4, format!("a test needs at least {} for it, {}", plural(steps, "step"), Self::OVER_CAP))
            }
            _ if fires => (3, "no final state can be reached after it".into()),
            (_, obstacle) => (GUARD, self.obstructed(survey, goal, obstacle.unwrap_or(Obstacle::Guard))),
        };
        (Some(reason), splits - care.splits)
    }

    fn obstructed(&self, survey: &Survey, goal: &Goal, obstacle: Obstacle) -> String {
        let (model, id) = (self.explorer.model, goal.transition);
        let all: Vec<_> = survey.by_state[&model[id].from].iter().map(|&node| &survey.sketch.nodes[node]).collect();
        let free = model.parameters(id).iter().enumerate();
        let args: Vec<Value> =
            free.map(|(at, p)| model[id].rules.fixed(at).map_or(p.domain.any(), |_| Value::Unknown)).collect();
        let fires = survey.by_state[&model[id].from]
            .iter()
            .flat_map(|&node| &survey.sketch.arcs[node])
            .any(|(arc, _)| *arc == id);
        match (obstacle, &model[id].rules.guard) {
            _ if fires && (goal.when.is_some() || goal.then.is_some()) => {
                format!("`{}` never fires with such values", model[id].id)
            }
            (Obstacle::Fault(fault), _) => fault.diagnostic.message.clone(),
            (Obstacle::Timeout(timeout), _) => format!("the timeout `{}` always fires first", model[timeout].id),
            (Obstacle::Guard, Some(guard)) => reason::never_true(model, guard, &args, &all),
            (Obstacle::Guard, None) => "it can never fire".into(),
        }
    }

    /// Why no run gets to a state: the last transition on the way there that could have fired, if there is one.
    fn unreached(&self, survey: &Survey, state: StateId) -> String {
        let model = self.explorer.model;
        let name = &model[state].name;
        match self.explorer.first_entry(state, |state| survey.by_state.contains_key(&state)) {
            Some(id) => {
                let (goal, node) = (Goal::from(id), survey.by_state[&model[id].from][0]);
                let obstacle =
                    self.explorer.image(&survey.sketch.nodes[node], &goal, &mut Care { spread: 1, splits: 0 }).err();
                let cause = self.obstructed(survey, &goal, obstacle.unwrap_or(Obstacle::Guard));
                format!("`{name}` is never reached: `{}` is in the way, and {cause}", model[id].id)
            }
            None => format!("`{name}` cannot be reached from the start"),
        }
    }

    /// A sketch that follows every counter and flag exactly, if those have few enough values. It is close enough to
    /// the model for its tours to bound and to guide real ones.
    pub fn unfolding(&mut self, budget: usize) -> Option<Sketch> {
        let exact = Detail { kept: self.everything(), patience: usize::MAX, spread: 16, budget };
        let mut control = exact.clone();
        (0..control.kept.len())
            .filter(|&slot| self.explorer.liveness.is_steered(slot))
            .for_each(|slot| control.kept.remove(slot));
        let sketch = |detail| self.explorer.sketch(detail, &self.impossible);
        sketch(&exact).or_else(|| (control != exact).then(|| sketch(&control))?)
    }
}

/// The rank of a reason that lies in the transition itself.
const GUARD: u8 = 2;
