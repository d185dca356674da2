//! The fittest feasible paths of a given length from a given state, each written as a test.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::complete::{Failure, ended, entries, shortest};
use super::{RESET_COST, beam, bred, ranks, states_named};
use crate::diagnostic::{Diagnostic, Result, plural};
use crate::explore::{Effort, Ending, Explorer, Goal, Move, Prover};
use crate::model::{Model, StateId, TransitionId};
use crate::script::Value;
use crate::solve::keep_margin;
use crate::suite::{Suite, Summary};
use crate::watch::Watch;

const LONGEST: usize = 10_000;
/// For all the paths together.
const MOST_STEPS: usize = 1_000_000;
/// The search gives up after so many paths from whose end it found no way to a final state.
const MOST_DEAD_ENDS: usize = 50;
/// After how many different preambles that is tried for one path.
const TRIES_TO_END: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum PathSearch {
    /// Extend only paths that have data, the fittest first
    Auto,
    /// A genetic algorithm with one-point crossover and mutation
    Ga1,
    /// A genetic algorithm with multi-point crossover and mutation
    Ga2,
    /// Random sequences of inputs
    Random,
}

pub struct Request {
    /// By default, the initial state.
    pub from: Option<String>,
    pub length: usize,
    pub count: usize,
    pub search: PathSearch,
    /// For the paper's searches: how many are made, and the evaluations of the fitness in each.
    pub attempts: usize,
    pub budget: u64,
    pub margin: f64,
    pub seed: u64,
}

/// What either kind of search is given.
pub struct Ground<'a> {
    pub explorer: &'a Explorer<'a>,
    pub request: &'a Request,
    /// Sorted.
    pub from: &'a [StateId],
    /// The shortest way to one of those states.
    pub preamble: Vec<Move>,
    /// By transition.
    pub penalties: Vec<f64>,
}

impl Ground<'_> {
    pub fn fitness(&self, path: &[TransitionId]) -> f64 {
        path.iter().map(|id| self.penalties[id.index()]).sum()
    }

    /// The path at the end of a trace.
    pub fn path(&self, moves: &[Move]) -> Vec<TransitionId> {
        moves[moves.len() - self.request.length..].iter().map(|(id, _)| *id).collect()
    }
}

/// The transitions that are proved to lie on no test that ends in a final state.
fn traps(model: &Model, watch: &dyn Watch) -> Vec<usize> {
    if model.states.iter().all(|state| state.is_final) {
        return Vec::new();
    }
    let (explorer, goals) = (Explorer::new(model, &[], watch), Vec::from_iter(model.transition_ids().map(Goal::from)));
    let mut prover = Prover::new(&explorer, Ending { in_final_state: true, max_steps: None });
    let reasons = prover.refute(&Vec::from_iter(goals.chunks(1)), Effort::Quick);
    (0..goals.len()).filter(|&id| reasons[id].as_ref().is_some_and(|it| !it.ends_with(Prover::UNLESS_SET))).collect()
}

pub fn fittest(model: &Model, request: &Request, watch: &dyn Watch) -> Result<Suite> {
    let (length, count) = (request.length, request.count);
    if !(1..=LONGEST).contains(&length) || !(1..=MOST_STEPS / length).contains(&count) {
        let error =
            format!("--length lies between 1 and {LONGEST}, and --count between 1 and {MOST_STEPS} divided by that");
        return Err(Diagnostic::new(error));
    }
    let name = request.from.as_deref().map_or(&*model[model.initial].name, str::trim);
    let from = if request.from.is_some() { states_named(model, name) } else { vec![model.initial] };
    if from.is_empty() {
        let known = model.states.iter().map(|state| &*state.name);
        return Err(Diagnostic::new(format!("the model has no state `{name}`")).suggest(name, known));
    }
    let (mut explorer, goals) =
        (Explorer::new(model, &[], watch), entries(model, |state| from.binary_search(&state).is_ok()));
    explorer.avoided.extend(traps(model, watch));
    let (mut tests, mut summary) = (Vec::new(), Summary { targets: count as u64, ..Summary::default() });
    let preamble = match from.contains(&model.initial) {
        true => Ok(Vec::new()),
        false => shortest(&explorer, &goals, |_| true).map(|found| found.moves),
    };
    let preamble = match preamble {
        Ok(preamble) => preamble,
        Err(failure) => {
            failure.record(format!("state {name}"), &mut summary);
            return Suite::new(model, tests, summary, RESET_COST, request.seed);
        }
    };
    let penalties = ranks(model).into_iter().map(|rank| rank.penalty()).collect();
    let ground = Ground { explorer: &explorer, request, from: &from, preamble, penalties };

    let (mut seen, mut paths, mut dead_ends) = (FxHashSet::default(), Vec::new(), FxHashMap::<_, usize>::default());
    let mut offer = |moves: Vec<Move>| {
        let (path, first) = (ground.path(&moves), moves.len() - length + 1);
        if !seen.contains(&path) && dead_ends.get(&path) != Some(&TRIES_TO_END) {
            match ended(&explorer, &moves, |_| true) {
                Some(all) => {
                    let fitness = Value::Number(ground.fitness(&path));
                    let mut test = keep_margin(model, &all.into_iter().collect(), request.margin);
                    let steps =
                        if length == 1 { format!("step {first}") } else { format!("steps {first} to {}", moves.len()) };
                    test.name = Some(format!("path {} ({steps}, fitness {fitness})", tests.len() + 1));
                    let ids: Vec<_> = path.iter().map(|&id| &model[id].id).collect();
                    paths.push(json!({"first_step": first, "fitness": fitness.to_json(), "transitions": ids}));
                    tests.push(test);
                    seen.insert(path);
                }
                None => *dead_ends.entry(path).or_default() += 1,
            }
        }
        tests.len() < count && dead_ends.len() < MOST_DEAD_ENDS
    };
    let is_complete = if request.search == PathSearch::Auto {
        beam::search(&ground, &mut offer)
    } else {
        let verified = bred::search(&ground);
        summary
            .details
            .extend([("attempts".into(), json!(request.attempts)), ("successes".into(), json!(verified.len()))]);
        summary.notes.push(format!(
            "{} of {} gave a feasible path",
            verified.len(),
            plural(request.attempts, "attempt")
        ));
        verified.into_iter().all(&mut offer);
        false
    };
    if tests.len() < count {
        let (is_proved, further) =
            (is_complete && dead_ends.is_empty(), if tests.is_empty() { "" } else { "further " });
        let reason = if is_proved { "it is proved that there is none" } else { "none was found within the budget" };
        let target = format!("a {further}path of {} from {name}", plural(length, "step"));
        Failure { is_proved, reason: reason.into() }.record(target, &mut summary);
    }
    summary.covered = tests.len() as u64;
    summary.details.insert("paths".into(), paths.into());
    Suite::new(model, tests, summary, RESET_COST, request.seed)
}
