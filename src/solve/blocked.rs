//! Why a path has no data, in a tester's words.

use super::Task;
use crate::model::{Configuration, Data, Refusal, TransitionId};
use crate::script::{Env, Expr, Kind, Logic, Script, Truth, Value};
use crate::search::round;
use crate::source::Place;

/// The first step that no data was found for.
#[derive(Clone, Debug)]
pub struct Blocked {
    /// Its position on the path.
    pub position: usize,
    /// Whether no data at all takes the path up to and including it. Otherwise the budget ran out.
    pub proved: bool,
    /// The nearest miss: where it stood before the step, and its data.
    pub at: Configuration,
    pub data: Data,
}

/// What stood in the way of the nearest miss.
pub struct Obstacle {
    /// The text of the clause, if a clause is to blame.
    pub clause: Option<String>,
    pub place: Place,
    /// Such as "`balance < 0` is false (balance = 1)".
    pub reason: String,
}

impl Blocked {
    pub fn obstacle(&self, task: &Task) -> Obstacle {
        let (model, id) = (task.model, task.path[self.position]);
        let mut after = self.at.clone();
        let refusal = model.step_with_margin(&mut after, id, &self.data, task.margin).err();
        let attempt = model.attempt(&self.at, id, &self.data).ok();
        let env = || attempt.as_ref()?.guard_env(&self.at).ok();
        let blame = |script: &Script, expr: &Expr, wanted, mut env: Env| {
            let clause = unmet(&mut env, script, expr, wanted);
            let text = script.quote(clause.span).trim();
            let verdict = match env.clone().truth_of(script, clause) {
                Ok(Truth::Yes) => "is true",
                Ok(Truth::No) => "is false",
                _ => "depends on how fast the system responds",
            };
            let reason = format!("`{text}` {verdict}{}", readings(&mut env, script, clause));
            Obstacle { clause: Some(text.into()), place: script.locate(clause.span), reason }
        };
        let guard = |of: TransitionId| model[of].rules.guard.as_ref();
        let found = match &refusal {
            Some(Refusal::Guard(_)) => guard(id).zip(env()).map(|(guard, env)| blame(guard, &guard.root, true, env)),
            Some(refusal @ Refusal::Rival(rival)) => guard(*rival).zip(env()).map(|(guard, env)| {
                let own = blame(guard, &guard.root, false, env);
                Obstacle { reason: format!("{}: {}", model.explain(id, refusal), own.reason), ..own }
            }),
            Some(_) => None,
            None => {
                let mut clauses = task.clauses.iter().filter_map(|clause| Some((clause, env()?)));
                let unmet = clauses
                    .find(|(own, env)| env.clone().truth_of(own.script, own.expr).ok() != Some(own.wanted.into()));
                let at_end =
                    || task.after.map(|script| blame(script, &script.root, true, Env::new(&after.values, &[])));
                unmet.map(|(own, env)| blame(own.script, own.expr, own.wanted, env)).or_else(at_end)
            }
        };
        found.unwrap_or_else(|| {
            let culprit = if let Some(Refusal::Rival(other) | Refusal::Timeout(other)) = refusal { other } else { id };
            let reason = refusal.map_or("no data was found".into(), |refusal| model.explain(id, &refusal));
            Obstacle { clause: None, place: model[model[culprit].edge].place.clone(), reason }
        })
    }
}

/// The smallest part of `expr` that keeps it from being `wanted`.
fn unmet<'e>(env: &mut Env, script: &Script, expr: &'e Expr, wanted: bool) -> &'e Expr {
    match &expr.kind {
        Kind::Logic(logic, pair) if *logic == if wanted { Logic::And } else { Logic::Or } => {
            let first_is_met = env.clone().truth_of(script, &pair[0]).is_ok_and(|truth| truth == wanted.into());
            unmet(env, script, &pair[usize::from(first_is_met)], wanted)
        }
        _ => expr,
    }
}

/// The values of the names in a clause, in brackets.
fn readings(env: &mut Env, script: &Script, clause: &Expr) -> String {
    let mut readings = Vec::new();
    for name in clause.walk().filter(|node| matches!(node.kind, Kind::Variable(_) | Kind::Clock(_) | Kind::Argument(_)))
    {
        let value = match env.value_of(script, name) {
            Ok(Value::Between(time)) => {
                format!("{}..{}", round(time.low, 3, f64::round), round(time.high, 3, f64::round))
            }
            value => value.unwrap_or(Value::Unset).to_string(),
        };
        let reading = format!("{} = {value}", script.quote(name.span));
        if value.len() <= 60 && !readings.contains(&reading) {
            readings.push(reading);
        }
    }
    if readings.is_empty() { String::new() } else { format!(" ({})", readings.join(", ")) }
}
