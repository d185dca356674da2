//! A step in full, as suites and adapters see it: what to do and what to expect.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value as Json};

use crate::model::{Configuration, Data, Model, Refusal, StateId, TransitionId, VertexId};
use crate::script::{Truth, Value};

/// Times are in milliseconds. Captured values appear as `{"$ref": name}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub transition: Arc<str>,
    /// In a reproduction: the external variables that the adapter had set just before.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub set: Map<String, Json>,
    /// Left out for a model that knows no time.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "optional_number")]
    pub wait: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assume: Vec<Arc<str>>,
    /// Any one of these is right.
    #[serde(skip_serializing_if = "Vec::is_empty", with = "one_or_many")]
    pub output: Vec<Arc<str>>,
    /// Exactly these, in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Vec<Arc<str>>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub returns: Map<String, Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Arc<str>>,
    /// For each name that a later `$ref` may use, the field of the reply that it stands for.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub capture: Map<String, Json>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "window")]
    pub takes: Option<[f64; 2]>,
    pub to: Arc<str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub visits: Vec<Visit>,
}

/// A GraphWalker vertex that a step passes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub model: Arc<str>,
    pub vertex: Arc<str>,
    pub id: Arc<str>,
    /// It comes before the step's edge: the start, or a jump's target.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub before: bool,
}

/// Takes the steps of one test, and spells each out.
#[derive(Clone)]
pub struct Replay<'a> {
    model: &'a Model,
    pub at: Configuration,
    is_first: bool,
}

impl Step {
    /// What the tester does in a step that the model cannot finish, and so expects nothing of.
    pub fn tried(model: &Model, id: TransitionId, data: &Data) -> Self {
        let names = model.parameters(id).iter().map(|parameter| &parameter.name);
        Self {
            transition: model[id].id.clone(),
            wait: Some(data.wait).filter(|&wait| wait > 0.0),
            input: model[id].input.map(|input| model[input].name.clone()),
            args: stated(names.zip(&data.args)),
            to: model[model[id].to].name.clone(),
            ..Self::default()
        }
    }
}

impl<'a> Replay<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, at: model.start(), is_first: true }
    }

    /// Passes over plain steps that end in `state`.
    pub fn skip_to(&mut self, state: StateId) {
        (self.at.state, self.at.late, self.is_first) = (state, 0.0, false);
    }

    /// Gives variables the values that an adapter gave them. Names that the model lacks are passed over.
    pub fn set(&mut self, values: &Map<String, Json>) {
        for (name, json) in values {
            if let Some(slot) = self.model.variables.get_index_of(name.as_str()) {
                self.at.values[slot] = Value::from_json(json);
            }
        }
    }

    pub fn step(&mut self, id: TransitionId, data: &Data) -> Result<Step, Refusal> {
        let (model, transition) = (self.model, &self.model[id]);
        let rules = &transition.rules;
        let captures =
            if rules.capture.is_empty() { Vec::new() } else { model.attempt(&self.at, id, data)?.captures(&self.at) };
        let taken = model.step(&mut self.at, id, data)?;
        let expected = taken.attempt.expected(&self.at)?;
        let names = model.parameters(id).iter().map(|parameter| &parameter.name);
        let start = if std::mem::take(&mut self.is_first) { &model[model.initial].vertices[..] } else { &[] };
        let before = start.iter().chain(&rules.passes).filter_map(|&vertex| visit(model, vertex, true));
        let after = model[transition.to].vertices.iter().filter_map(|&vertex| visit(model, vertex, false));
        let due = |(name, truth)| (truth == Truth::Yes).then_some(name);
        Ok(Step {
            transition: transition.id.clone(),
            set: Map::new(),
            wait: Some(taken.attempt.wait.high).filter(|&wait| wait > 0.0 || model.is_timed()),
            input: transition.input.map(|input| model[input].name.clone()),
            args: stated(names.zip(&*taken.attempt.args)),
            assume: rules.assume.clone(),
            output: transition.output.to_vec(),
            outputs: expected.outputs.map(|outputs| outputs.into_iter().filter_map(due).collect()),
            returns: stated(expected.returns.iter().map(|(name, value)| (name, value))),
            expect: rules.expect.as_ref().map(|script| script.text.clone()),
            capture: captures.iter().map(|(name, field)| (name.to_string(), Json::from(&**field))).collect(),
            takes: taken.takes.map(|window| [window.low, window.high]),
            to: model[transition.to].name.clone(),
            visits: before.chain(after).collect(),
        })
    }
}

/// The fields that have one definite value.
fn stated<'a>(fields: impl Iterator<Item = (&'a Arc<str>, &'a Value)>) -> Map<String, Json> {
    let definite = fields.filter(|(_, value)| value.is_certain() && **value != Value::Undefined);
    definite.map(|(name, value)| (name.to_string(), value.to_json())).collect()
}

fn visit(model: &Model, id: VertexId, before: bool) -> Option<Visit> {
    let vertex = &model[id];
    Some(Visit { model: vertex.model.clone()?, vertex: vertex.name.clone(), id: vertex.id.clone(), before })
}

/// Writes a whole number without `.0`.
pub fn number<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    Value::Number(*number).to_json().serialize(serializer)
}

fn optional_number<S: Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    number.map(|number| Value::Number(number).to_json()).serialize(serializer)
}

fn window<S: Serializer>(window: &Option<[f64; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    window.map(|ends| ends.map(|end| Value::Number(end).to_json())).serialize(serializer)
}

/// A list of one name is written as that name.
mod one_or_many {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use serde_json::Value as Json;

    pub fn serialize<S: Serializer>(names: &[Arc<str>], serializer: S) -> Result<S::Ok, S::Error> {
        if let [name] = names { name.serialize(serializer) } else { names.serialize(serializer) }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Arc<str>>, D::Error> {
        let name = |json: &Json| json.as_str().map_or_else(|| json.to_string().into(), Arc::from);
        Ok(match Json::deserialize(deserializer)? {
            Json::Null => Vec::new(),
            Json::Array(names) => names.iter().map(name).collect(),
            one => vec![name(&one)],
        })
    }
}
