//! The searches of Derderian and others (2011): breed a sequence of inputs by its ranks alone, then try it out.

use indexmap::IndexSet;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::fittest::{Ground, PathSearch};
use crate::explore::Move;
use crate::model::{Model, StateId, TransitionId};
use crate::search::{Gene, Genetic, Operators, Random, Search, Trial, stream};
use crate::solve::{Method, Task};

/// How often a path is tried with random data before it counts as infeasible.
const VERIFICATIONS: u64 = 100;

/// The paper's encoding. A gene names an input and a predicate branch: which of a state's transitions with that input
/// is meant. In most states it names nothing.
struct Branches<'a> {
    model: &'a Model,
    /// By transition.
    labels: Vec<usize>,
    count: usize,
}

impl<'a> Branches<'a> {
    fn new(model: &'a Model) -> Self {
        let (mut all, mut labels) = (IndexSet::<_, FxBuildHasher>::default(), vec![0; model.transitions.len()]);
        for state in model.state_ids() {
            let mut branches = rustc_hash::FxHashMap::default();
            for &id in model.leaving(state) {
                let branch = branches.entry(model[id].input).and_modify(|branch| *branch += 1).or_insert(0);
                labels[id.index()] = all.insert_full((model[id].input, *branch)).0;
            }
        }
        Self { model, labels, count: all.len() }
    }

    /// The transition for each gene. One that names none leaves the state as it is.
    fn decode(&self, mut state: StateId, genome: &[f64]) -> impl Iterator<Item = Option<TransitionId>> {
        genome.iter().map(move |&gene| {
            let id = *self.model.leaving(state).iter().find(|id| self.labels[id.index()] == gene as usize)?;
            state = self.model[id].to;
            Some(id)
        })
    }
}

/// The trace of each attempt that gave a feasible path, the fittest first. Attempts run on all cores.
pub fn search(ground: &Ground) -> Vec<Vec<Move>> {
    let Ground { request, penalties, preamble, .. } = ground;
    let (model, watch) = (ground.explorer.model, ground.explorer.watch);
    let Some(start) = ground.explorer.replay(preamble) else { return Vec::new() };
    let search: &dyn Search = match request.search {
        PathSearch::Ga1 => &Genetic { operators: Operators::OnePoint, local: false },
        PathSearch::Ga2 => &Genetic { operators: Operators::MultiPoint, local: false },
        PathSearch::Random | PathSearch::Auto => &Random,
    };
    let branches = Branches::new(model);
    let genes = vec![Gene::whole(0.0, branches.count.max(1) as f64 - 1.0); request.length];
    // Each step costs at least 1, since a fitness of 0 would end a search before its effort is spent.
    let least = penalties.iter().copied().fold(0.0, f64::min) - 1.0;
    let invalid =
        penalties.iter().fold(1.0, |most, penalty| f64::max(most, penalty - least)) * request.length as f64 + 1.0;
    let attempt = |number: usize| {
        watch.progress("searching", number as u64, request.attempts as u64);
        let mut fitness = |genome: &[f64]| {
            branches.decode(start.state, genome).map(|id| id.map_or(invalid, |id| penalties[id.index()] - least)).sum()
        };
        let best =
            Trial::new(&genes, request.budget, &mut fitness).run(search, &mut stream(request.seed, number as u64));
        let path: Vec<TransitionId> = branches.decode(start.state, &best.genome).collect::<Option<_>>()?;
        let task =
            Task { budget: VERIFICATIONS, seed: request.seed ^ number as u64, ..Task::new(model, &start, &path) };
        let data = task.search(Method::Random, false, &()).data.ok()?;
        Some(preamble.iter().cloned().chain(path.into_iter().zip(data)).collect())
    };
    let attempts = (0..request.attempts).into_par_iter().filter(|_| !watch.interrupted());
    let mut verified: Vec<Vec<Move>> = attempts.filter_map(attempt).collect();
    let variety = |path: &[TransitionId]| FxHashSet::from_iter(path).len();
    verified.sort_by(|a, b| {
        let (a, b) = (ground.path(a), ground.path(b));
        ground.fitness(&a).total_cmp(&ground.fitness(&b)).then(variety(&b).cmp(&variety(&a)))
    });
    verified
}
