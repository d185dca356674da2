//! What the planner's stages share: the model to explore, and targets that are nothing but goals.

use std::cell::Cell;

use crate::explore::{Explorer, Goal};
use crate::generate::Options;
use crate::model::TransitionId;
use crate::tour::{self, Arc, Buckets, Graph, Needs};

/// The work that fruitless searches for single targets may do together, in each of two rounds.
const HUNTING_WORK: u64 = 30_000_000;

/// Tests as bare transitions, which guards may not allow, and a lower bound on the cost of real ones that do as much.
pub type Guide = (Vec<Vec<TransitionId>>, f64);

pub struct Task<'a> {
    pub explorer: &'a Explorer<'a>,
    /// Any one of a target's goals covers it.
    pub targets: Vec<Vec<Goal>>,
    pub reset_cost: f64,
    pub max_steps: Option<usize>,
    pub margin: f64,
    pub seed: u64,
    /// There is no reset: the origin is the middle of a test that is running.
    pub is_one_test: bool,
    /// For each target, whether the data of earlier steps can matter to it.
    pub is_steerable: Vec<bool>,
    /// The steps into a final state.
    pub exits: Vec<Goal>,
    /// For each edge, the transitions that are copies of it.
    pub copies: Buckets<TransitionId>,
    /// Whether some step costs more than 1, so that a cost is no bound on a number of steps.
    pub is_dear: bool,
    /// For each transition, the positions of its goals.
    by_transition: Buckets<(usize, usize)>,
    wasted: Cell<u64>,
}

impl<'a> Task<'a> {
    pub fn new(explorer: &'a Explorer<'a>, targets: Vec<Vec<Goal>>, options: &Options) -> Self {
        let model = explorer.model;
        let usable = || model.transition_ids().filter(|id| !explorer.avoided.contains(id.index()));
        let goals = targets.iter().enumerate().flat_map(|(target, goals)| {
            goals.iter().enumerate().map(move |(position, goal)| (goal.transition.0, (target, position)))
        });
        let is_exit = |&id: &TransitionId| model[model[id].to].is_final && !model[model[id].from].is_final;
        Self {
            explorer,
            reset_cost: options.reset_cost,
            max_steps: options.max_steps,
            margin: options.margin,
            seed: options.seed,
            is_one_test: false,
            is_steerable: targets.iter().map(|goals| goals.iter().any(|goal| explorer.is_steerable(goal))).collect(),
            exits: usable().filter(is_exit).map(Goal::from).collect(),
            copies: Buckets::new(model.edges.len(), usable().map(|id| (model[id].edge.0, id))),
            is_dear: model.transitions.iter().any(|transition| transition.cost > 1.0),
            by_transition: Buckets::new(model.transitions.len(), goals),
            targets,
            wasted: Cell::new(0),
        }
    }

    /// The goals that a transition may meet, each with its target.
    #[inline]
    pub fn goals_of(&self, id: TransitionId) -> impl Iterator<Item = (usize, &Goal)> {
        self.by_transition[id.0].iter().map(|&(target, position)| (target, &self.targets[target][position]))
    }

    /// Runs a search for a single target, unless too many have failed. Whether it found what it looked for.
    pub fn if_affordable(&self, search: impl FnOnce() -> bool) -> bool {
        let began = self.explorer.work();
        let is_found = self.wasted.get() < HUNTING_WORK && !self.explorer.watch.interrupted() && search();
        self.wasted.update(|wasted| wasted + if is_found { 0 } else { self.explorer.work() - began });
        is_found
    }

    pub fn renew_budget(&self) {
        self.wasted.set(0);
    }

    /// The cheapest tour that may cover the chosen targets, in a graph of which every test is a walk.
    pub fn tour(
        &self,
        finals: Vec<bool>,
        start: usize,
        arcs: impl Iterator<Item = (usize, TransitionId, usize)>,
        mut may_cover: impl FnMut(usize, usize, &Goal) -> bool,
    ) -> Option<Guide> {
        let mut graph = Graph { start: start as u32, finals, arcs: Vec::new(), reset_cost: self.reset_cost };
        let (mut transitions, mut groups) = (Vec::new(), vec![Vec::new(); self.targets.len()]);
        for (from, id, to) in arcs.filter(|(_, id, _)| !self.explorer.avoided.contains(id.index())) {
            let covered = self.goals_of(id).filter(|&(target, goal)| may_cover(from, target, goal));
            covered.for_each(|(target, _)| groups[target].push(transitions.len() as u32));
            graph.arcs.push(Arc { from: from as u32, to: to as u32, cost: self.explorer.model[id].cost });
            transitions.push(id);
        }
        groups.retain(|group| !group.is_empty());
        let needs = Needs { groups, max_steps: self.max_steps, ..Needs::default() };
        let tour = tour::cover(&graph, &needs, self.seed, self.explorer.watch).ok()?;
        Some((
            tour.tests().map(|arcs| arcs.iter().map(|&arc| transitions[arc as usize]).collect()).collect(),
            tour.lower_bound,
        ))
    }

    /// The tour for the chosen targets with guards ignored.
    pub fn relaxed_tour(&self, chosen: &[bool]) -> Guide {
        let model = self.explorer.model;
        let finals = model.states.iter().map(|state| state.is_final).collect();
        let arcs = model.transition_ids().map(|id| (model[id].from.index(), id, model[id].to.index()));
        self.tour(finals, self.explorer.origin.state.index(), arcs, |_, target, _| chosen[target]).unwrap_or_default()
    }
}
