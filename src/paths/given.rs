//! A test for a path that the user spells out.

use std::time::Instant;

use serde::Serialize;
use serde_json::json;

use super::complete::{Failure, ended};
use super::{LONGEST_PATH, RESET_COST, is_named, takes_input};
use crate::diagnostic::{Diagnostic, Result, plural};
use crate::explore::{Explorer, Move};
use crate::model::{Configuration, Model, StateId, TransitionId};
use crate::solve::{Blocked, Method, Solver, Task, ensure_z3, keep_margin};
use crate::suite::{Suite, Summary};
use crate::watch::Watch;

/// How data is looked for.
#[derive(Clone, Copy)]
pub struct Solving {
    pub method: Method,
    /// Adds local search to the GA and to annealing.
    pub local: bool,
    pub solver: Solver,
    /// Evaluations of the fitness.
    pub budget: u64,
    pub margin: f64,
    pub seed: u64,
}

/// One search, for comparing methods.
#[derive(Serialize)]
pub struct Trial {
    pub seed: u64,
    pub solved: bool,
    pub evaluations: u64,
    pub transitions: u64,
    pub seconds: f64,
}

impl Solving {
    fn task<'a>(&self, model: &'a Model, start: &'a Configuration, path: &'a [TransitionId]) -> Result<Task<'a>> {
        if self.local && !matches!(self.method, Method::Ga | Method::Sa) {
            return Err(Diagnostic::new("--local goes with `--search ga` or `--search sa`"));
        }
        if self.solver == Solver::Z3 {
            ensure_z3()?;
        }
        Ok(Task { budget: self.budget, solver: self.solver, seed: self.seed, ..Task::new(model, start, path) })
    }
}

/// The path from the initial state that these names spell. `name*3` stands for three of it.
pub fn named_path(model: &Model, names: &[String]) -> Result<Vec<TransitionId>> {
    let (mut path, mut state) = (Vec::new(), model.initial);
    for word in names.iter().map(|word| word.trim()).filter(|word| !word.is_empty()) {
        let repeated = word.rsplit_once('*').and_then(|(name, times)| Some((name.trim(), times.trim().parse().ok()?)));
        let is_an_id = || model.transitions.iter().any(|transition| *transition.id == *word);
        let (name, times): (_, usize) = repeated.filter(|_| !is_an_id()).unwrap_or((word, 1));
        if times > LONGEST_PATH - path.len() {
            return Err(Diagnostic::new(format!("a path has at most {}", plural(LONGEST_PATH, "step"))));
        }
        for _ in 0..times {
            path.push(step_named(model, state, name, path.len() + 1)?);
            state = model[path[path.len() - 1]].to;
        }
    }
    if path.is_empty() { Err(Diagnostic::new("--path names no transition")) } else { Ok(path) }
}

/// An input's name will do where it leaves no doubt.
fn step_named(model: &Model, state: StateId, name: &str, number: usize) -> Result<TransitionId> {
    let leaving = || model.leaving(state).iter().copied();
    let list = |ids: &[TransitionId]| ids.iter().take(24).map(|&id| &*model[id].id).collect::<Vec<_>>().join(", ");
    if let Some(id) =
        leaving().find(|&id| *model[id].id == *name).or_else(|| leaving().find(|&id| is_named(model, id, name)))
    {
        return Ok(id);
    }
    let elsewhere = model.transition_ids().find(|&id| is_named(model, id, name));
    let by_input: Vec<_> = leaving().filter(|&id| takes_input(model, id, name)).collect();
    let here = &model[state].name;
    Err(match (&by_input[..], elsewhere) {
        ([id], None) => return Ok(*id),
        ([_, _, ..], None) => Diagnostic::new(format!("step {number}: `{name}` is the input of several transitions"))
            .help(format!("name one of: {}", list(&by_input))),
        _ => match elsewhere.or_else(|| model.transition_ids().find(|&id| takes_input(model, id, name))) {
            Some(id) => {
                let stands = if number == 1 { "a test begins in" } else { "the step before it ends in" };
                Diagnostic::new(format!(
                    "step {number}: `{name}` leaves `{}`, but {stands} `{here}`",
                    model[model[id].from].name
                ))
                .at(&model[model[id].edge].place)
                .help(match model.leaving(state) {
                    [] => format!("nothing leaves `{here}`"),
                    others => format!("these leave `{here}`: {}", list(others)),
                })
                .help(format!("`--reach {name}` finds a way there"))
            }
            None => Diagnostic::new(format!("step {number}: the model has no transition `{name}`"))
                .suggest(name, model.transitions.iter().map(|transition| &*transition.id)),
        },
    })
}

/// A suite with one test, which takes `path` and then goes on to a final state; or with none, and the reason.
pub fn given(model: &Model, path: &[TransitionId], solving: &Solving, watch: &dyn Watch) -> Result<Suite> {
    let start = model.start();
    let task = solving.task(model, &start, path)?;
    let searched = task.search(solving.method, solving.local, watch);
    let (mut tests, mut summary) = (Vec::new(), Summary { targets: 1, ..Summary::default() });
    summary.details.insert("evaluations".into(), json!(searched.evaluations));
    match searched.data {
        Ok(data) => {
            let moves: Vec<Move> = path.iter().copied().zip(data).collect();
            let is_ended = model[model[path[path.len() - 1]].to].is_final;
            match if is_ended { Some(moves) } else { ended(&Explorer::new(model, &[], watch), &moves, |_| true) } {
                Some(moves) => {
                    let more = moves.len() - path.len();
                    summary
                        .notes
                        .extend((more > 0).then(|| format!("added {} to end in a final state", plural(more, "step"))));
                    summary.covered = 1;
                    tests.push(keep_margin(model, &moves.into_iter().collect(), solving.margin));
                }
                None => Failure::unknown("it has data, but no way was found from its end to a final state")
                    .record("the path".into(), &mut summary),
            }
        }
        // The paper's searches prove nothing, but the user should still learn that there is nothing to find.
        Err(blocked) if solving.method != Method::Auto => {
            let proof = Task { budget: 100_000, ..task }.solve().err().filter(|blocked| blocked.proved);
            report(&task, &proof.unwrap_or(blocked), searched.evaluations, &mut summary);
        }
        Err(blocked) => report(&task, &blocked, searched.evaluations, &mut summary),
    }
    Suite::new(model, tests, summary, RESET_COST, solving.seed)
}

fn report(task: &Task, blocked: &Blocked, evaluations: u64, summary: &mut Summary) {
    let (step, transition) = (blocked.position + 1, &task.model[task.path[blocked.position]].id);
    let obstacle = blocked.obstacle(task);
    let verdict = match blocked.proved {
        true => "it is proved that no data gets past this step".into(),
        false => format!("the budget ran out after {}", plural(evaluations, "evaluation")),
    };
    let (line, _) = obstacle.place.position();
    let details = json!({"step": step, "transition": transition, "clause": obstacle.clause, "line": line, "proved": blocked.proved});
    summary.details.insert("blocked".into(), details);
    let failure = Failure { is_proved: blocked.proved, reason: format!("{}; {verdict}", obstacle.reason) };
    failure.record(format!("step {step}, {transition}"), summary);
}

/// Searches with `count` seeds, one after another, and times each.
pub fn trials(
    model: &Model,
    path: &[TransitionId],
    solving: &Solving,
    count: u64,
    watch: &dyn Watch,
) -> Result<Vec<Trial>> {
    let start = model.start();
    let task = solving.task(model, &start, path)?;
    let trial = |number: u64| {
        watch.progress("searching", number, count);
        let (seed, began) = (solving.seed.wrapping_add(number), Instant::now());
        let searched = Task { seed, ..task }.search(solving.method, solving.local, &());
        let seconds = began.elapsed().as_secs_f64();
        Trial {
            seed,
            solved: searched.data.is_ok(),
            evaluations: searched.evaluations,
            transitions: searched.steps,
            seconds,
        }
    };
    Ok((0..count).take_while(|_| !watch.interrupted()).map(trial).collect())
}
