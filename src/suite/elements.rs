//! A step as AltWalker sees it: the vertices and the edge whose test methods run, in order.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value as Json};

use crate::model::{Attempt, Configuration, Model, TransitionId, VertexId};
use crate::script::Value;

/// An edge or a vertex.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Element {
    pub id: Arc<str>,
    /// Empty if it has no test method.
    pub name: Arc<str>,
    pub model_name: Arc<str>,
    /// Its model's variables after its actions.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub data: Map<String, Json>,
}

impl Element {
    /// Where every test begins, without data.
    pub fn at_start(model: &Model) -> impl Iterator<Item = Self> {
        model[model.initial].vertices.iter().map(|&vertex| Self::vertex(model, vertex))
    }

    /// Those of a transition, without data.
    pub fn of(model: &Model, id: TransitionId) -> impl Iterator<Item = Self> {
        let (transition, vertex) = (&model[id], |&vertex: &VertexId| Self::vertex(model, vertex));
        let edge = &model[transition.edge];
        let name = transition.input.map(|input| model[input].name.clone());
        let name = name.or_else(|| transition.rules.timeout.as_ref().map(|_| transition.id.clone()));
        let edge = Self::new(model, edge.to, &edge.id, name.unwrap_or_default());
        transition.rules.passes.iter().map(vertex).chain([edge]).chain(model[transition.to].vertices.iter().map(vertex))
    }

    /// Those of a step, each with the data that its method sees.
    pub fn with_data(model: &Model, before: &Configuration, attempt: &Attempt) -> Vec<Self> {
        let mut elements: Vec<Self> = Self::of(model, attempt.id).collect();
        if model.variables.is_empty() {
            return elements;
        }
        let (rules, mut stages) = (&attempt.transition.rules, vec![before.values.clone()]);
        // The step was tried before, so its scripts do not fail.
        let _ = attempt.fire_with(&mut before.clone(), None, |env, script| {
            env.value(script).inspect(|_| stages.push(env.variables.to_vec()))
        });
        let last = stages.len() - 1;
        for (position, element) in elements.iter_mut().enumerate() {
            let stage = match position.cmp(&rules.passes.len()) {
                std::cmp::Ordering::Less if position + 1 < rules.passes.len() => 0,
                std::cmp::Ordering::Less => rules.prelude.len().min(last),
                std::cmp::Ordering::Equal => last.saturating_sub(rules.on_arrival),
                std::cmp::Ordering::Greater => last,
            };
            element.show(model, &stages[stage]);
        }
        elements
    }

    /// Fills in the data.
    pub fn show(&mut self, model: &Model, values: &[Value]) {
        let is_set = |(_, value): &(_, &Value)| **value != Value::Unset && value.is_certain();
        for (name, value) in model.variables.keys().zip(values).filter(is_set) {
            let own = name.strip_prefix(&*self.model_name).and_then(|rest| rest.strip_prefix('.'));
            if let Some(name) = if model.tester_picks { own } else { Some(&**name) } {
                self.data.insert(name.into(), Self::text(value));
            }
        }
    }

    /// GraphWalker hands every value to test code as a string.
    pub fn text(value: &Value) -> Json {
        Json::String(if let Value::Text(text) = value { text.to_string() } else { value.to_string() })
    }

    fn vertex(model: &Model, id: VertexId) -> Self {
        Self::new(model, id, &model[id].id, model[id].name.clone())
    }

    /// An element of the model that `owner` is in.
    fn new(model: &Model, owner: VertexId, id: &str, name: Arc<str>) -> Self {
        let model_name = model[owner].model.clone().unwrap_or_else(|| model.name.as_str().into());
        let id = id.strip_prefix(&*model_name).and_then(|rest| rest.strip_prefix('/')).unwrap_or(id).into();
        Self { id, name, model_name, data: Map::new() }
    }
}
