//! The shortest test that gets to a state, takes a transition, or makes an expression true.

use serde_json::json;

use super::complete::{Failure, ended, shortest};
use super::{RESET_COST, Solving, is_named, states_named, takes_input};
use crate::diagnostic::{Diagnostic, Result, nearest, plural};
use crate::explore::{Explorer, Goal, Move, Shortest};
use crate::model::{Model, TransitionId};
use crate::script::{Env, Scope, Script, Truth, Value};
use crate::solve::{Method, Solver, Task, keep_margin, keep_margin_for};
use crate::source::Source;
use crate::suite::{Suite, Summary, Test};
use crate::watch::Watch;

struct Destination {
    goals: Vec<Goal>,
    is_at_start: bool,
    condition: Option<Script>,
}

/// A suite with one test, or with none and the reason.
pub fn reach(model: &Model, what: &str, solving: &Solving, watch: &dyn Watch) -> Result<Suite> {
    let Solving { method, solver, margin, seed, .. } = *solving;
    if method != Method::Auto || solver != Solver::BuiltIn {
        return Err(Diagnostic::new("--reach has a search of its own").help("--search and --solver go with --path"));
    }
    let Destination { goals, is_at_start, condition } = Destination::new(model, what.trim())?;
    let explorer = Explorer::new(model, &Vec::from_iter(&condition), watch);
    let holds = |moves: &[Move]| {
        let is_true = |script| explorer.replay(moves).is_some_and(|at| is_true(script, &at.values));
        condition.as_ref().is_none_or(is_true)
    };
    let end = |moves: &[Move]| ended(&explorer, moves, |all| holds(&all[..moves.len()]));
    let found = match is_at_start {
        true => Ok(Shortest { moves: Vec::new(), is_proved: true }),
        false => shortest(&explorer, &goals, |moves| end(moves).is_some()),
    };
    let no_ending = || Failure::unknown("no way was found from there to a final state");
    let (mut tests, mut summary) = (Vec::new(), Summary { targets: 1, ..Summary::default() });
    match found.and_then(|found| Ok((end(&found.moves).ok_or_else(no_ending)?, found))) {
        Ok((all, Shortest { moves, is_proved })) => {
            let plain: Test = all.into_iter().collect();
            let mut test = keep_margin(model, &plain, margin);
            // Other waits may undo a condition on a clock.
            if !holds(&Vec::from_iter(test.steps().take(moves.len()).map(|(id, data)| (id, data.clone())))) {
                let (start, after) = (model.start(), condition.as_ref());
                let task = Task { margin, after, ..Task::new(model, &start, plain.transitions()) };
                test = if task.path.len() == moves.len() { keep_margin_for(task, &plain) } else { plain.clone() };
            }
            let claim = if is_proved { "no test gets there sooner" } else { "a shorter way is not ruled out" };
            summary.notes.push(format!("reached after {}; {claim}", plural(moves.len(), "step")));
            summary.details.insert("reached".into(), json!({"step": moves.len(), "shortest": is_proved}));
            summary.covered = 1;
            tests.push(test);
        }
        Err(failure) => failure.record(what.trim().into(), &mut summary),
    }
    Suite::new(model, tests, summary, RESET_COST, seed)
}

fn is_true(script: &Script, values: &[Value]) -> bool {
    matches!(Env::new(values, &[]).truth(script), Ok(Truth::Yes))
}

impl Destination {
    /// A name is a state's if it can be, then a transition's, then a variable's, then an input's.
    fn new(model: &Model, what: &str) -> Result<Self> {
        let steps = |is_meant: &dyn Fn(TransitionId) -> bool| {
            let goals: Vec<Goal> = model.transition_ids().filter(|&id| is_meant(id)).map(Goal::from).collect();
            Self { goals, is_at_start: false, condition: None }
        };
        let states = states_named(model, what);
        if !states.is_empty() {
            let passes = |id: TransitionId| model[id].rules.passes.iter().any(|&vertex| *model[vertex].name == *what);
            let entering = steps(&|id| states.binary_search(&model[id].to).is_ok() || passes(id));
            return Ok(Self { is_at_start: states.contains(&model.initial), ..entering });
        }
        let (named, by_input) = (steps(&|id| is_named(model, id, what)), steps(&|id| takes_input(model, id, what)));
        if !named.goals.is_empty() {
            return Ok(named);
        }
        let condition = match expression(model, what) {
            Ok(condition) => condition,
            Err(_) if !by_input.goals.is_empty() => return Ok(by_input),
            Err(_) if what.chars().all(|c| c.is_alphanumeric() || "_ -@/".contains(c)) => {
                return Err(unknown(model, what));
            }
            Err(error) => return Err(error),
        };
        let reads = condition.root.reads();
        let may_change = |id: TransitionId| {
            let rules = &model[id].rules;
            let written =
                rules.effects().flat_map(|script| script.root.writes()).chain(rules.capture.iter().map(|own| own.0));
            written.chain(model.clocks().iter().copied()).any(|slot| reads.contains(&slot))
        };
        let mut goals = steps(&may_change).goals;
        goals.iter_mut().for_each(|goal| goal.then = Some(condition.clone()));
        Ok(Self { goals, is_at_start: is_true(&condition, &model.start().values), condition: Some(condition) })
    }
}

/// GraphWalker's variables belong to its models. The first model that has all the names is taken.
fn expression(model: &Model, text: &str) -> Result<Script> {
    let place = Source::new("--reach", text).place(0..text.len());
    let parse = |namespace| {
        let mut variables = model.variables.clone();
        let script = Scope { namespace, ..Scope::new(&mut variables) }.parse_expression(text, &place)?;
        Ok((script, variables.len() == model.variables.len()))
    };
    let mut namespaces = model.variables.keys().filter_map(|name| Some(name.rsplit_once('.')?.0));
    let found = namespaces.find_map(|namespace| parse(Some(namespace)).ok().filter(|(_, is_known)| *is_known));
    let (script, _) = found.map_or_else(|| parse(None), Ok::<_, Diagnostic>)?;
    if script.root.writes().next().is_some() {
        return Err(Diagnostic::new("this changes a variable").at(&place).help("to compare, write `==`"));
    }
    Ok(script)
}

fn unknown(model: &Model, name: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("the model has no state, transition or variable `{name}`"));
    let states = model.states.iter().map(|state| &*state.name);
    let known =
        states.chain(model.transitions.iter().map(|own| &*own.id)).chain(model.variables.keys().map(|own| &**own));
    match nearest(name, known) {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error,
    }
}
