//! A suite that was saved earlier, and whether it still fits a model.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::{FORMAT, Replay, Step, Test};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Data, Model, StateId, TransitionId};
use crate::script::Value;
use crate::source::Source;

#[derive(Deserialize)]
pub struct Saved {
    format: Option<u32>,
    pub tests: Vec<SavedTest>,
}

#[derive(Deserialize)]
pub struct SavedTest {
    pub name: Option<String>,
    #[serde(default)]
    pub steps: Vec<Step>,
}

/// The first step of a saved test that the model no longer agrees with.
#[derive(Debug)]
pub struct Misfit {
    /// From 0.
    pub position: usize,
    pub reason: String,
}

impl Saved {
    pub fn read(source: &Arc<Source>) -> Result<Self> {
        let saved: Self =
            source.json().map_err(|error| error.help("a suite is what `generate --format json` writes"))?;
        match saved.format {
            None | Some(FORMAT) => Ok(saved),
            Some(format) => Err(Diagnostic::new(format!("{} is a suite of format {format}", source.name))
                .help(format!("this release reads format {FORMAT}; a later one needs a newer traipse"))),
        }
    }
}

impl SavedTest {
    /// The test, if the model allows each step and expects what the step states. It need not end in a final state.
    pub fn fit(&self, model: &Model) -> Result<Test, Misfit> {
        self.fit_given(model, false)
    }

    /// With `is_live`, the test may count on what an adapter `set` when it was saved.
    pub fn fit_given(&self, model: &Model, is_live: bool) -> Result<Test, Misfit> {
        let (mut test, mut replay) = (Test { name: self.name.clone(), ..Test::default() }, Replay::new(model));
        for (position, saved) in self.steps.iter().enumerate() {
            if is_live {
                replay.set(&saved.set);
            }
            let (id, data) = fit(model, &mut replay, saved).map_err(|reason| Misfit { position, reason })?;
            test.push(id, data);
        }
        Ok(test)
    }
}

impl Step {
    /// What the tester chooses by this step, in `state`.
    pub fn choice(&self, model: &Model, state: StateId) -> Result<(TransitionId, Data), String> {
        let id = model.leaving(state).iter().copied().find(|&id| model[id].id == self.transition);
        let id = id.ok_or_else(|| format!("no transition `{}` leaves `{}`", self.transition, model[state].name))?;
        let given = model.parameters(id).iter().map(|parameter| self.args.get(&*parameter.name));
        let wait = self.wait.filter(|_| model[id].rules.timeout.is_none()).unwrap_or(0.0);
        Ok((id, Data { wait, args: given.map(|json| json.map_or(Value::Undefined, Value::from_json)).collect() }))
    }
}

fn fit(model: &Model, replay: &mut Replay, saved: &Step) -> Result<(TransitionId, Data), String> {
    let (id, data) = saved.choice(model, replay.at.state)?;
    let mut now = replay.step(id, &data).map_err(|refusal| model.explain(id, &refusal))?;
    if now == *saved {
        return Ok((id, data));
    }
    now.wait.get_or_insert(0.0);
    let (saved, now) = (json!(saved), json!(now));
    let mut stated = saved
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, value)| !["visits", "set"].contains(&field.as_str()) && *value != "");
    match stated.find(|(field, value)| Value::from_json(value) != Value::from_json(&now[field])) {
        Some((field, value)) => Err(format!("its `{field}` is {value}, but the model now gives {}", now[field])),
        None => Ok((id, data)),
    }
}
