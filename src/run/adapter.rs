//! What passes between a run and the glue that knows the system, and the trait for glue that is written in Rust.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value as Json};

use crate::suite::{Element, Visit, number};

/// Drives a system that is written in Rust. A panic in [`Adapter::step`] fails that step.
///
/// ```
/// use traipse::{Adapter, Model, Reply, Request, Source};
///
/// #[derive(Default)]
/// struct Counter(u32);
///
/// impl Adapter for Counter {
///     fn reset(&mut self) {
///         self.0 = 0;
///     }
///
///     fn step(&mut self, request: &Request) -> Reply {
///         self.0 += request.arg::<u32>("n");
///         Reply::output("ok").returning("sum", self.0)
///     }
/// }
///
/// let yaml = "{initial: idle, variables: {sum: 0}, inputs: {add: {n: 1..9}},
///              transitions: [{id: add, from: idle, action: sum += n, output: ok, returns: {sum: sum}}]}";
/// let model = Model::read(&[Source::new("counter.yaml", yaml)], None)?;
/// traipse::run(&model, &Default::default(), Counter::default)?.assert_passed();
/// # Ok::<(), traipse::Diagnostic>(())
/// ```
pub trait Adapter: Send {
    /// Puts the system in its initial state.
    fn reset(&mut self);

    /// Lets the request's wait pass, applies its input if it has one, and tells what the system did.
    fn step(&mut self, request: &Request) -> Reply;

    /// The clock that waits pass on. By default, the first wait shows it.
    fn clock(&self) -> Option<Clock> {
        None
    }
}

/// What lets time pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// Time passes by itself, also between steps.
    Real,
    /// Only waits and reported response times pass.
    Fake,
}

/// One step to take.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// The transition that the test aims at.
    pub transition: Arc<str>,
    /// The milliseconds to let pass first.
    #[serde(serialize_with = "number")]
    pub wait: f64,
    /// None for a timeout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Arc<str>>,
    /// The input's data, with captured values filled in.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Json>,
    /// Conditions in prose, to be arranged before the input.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assume: Vec<Arc<str>>,
    /// The state that the system should reach.
    pub to: Arc<str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) visits: Vec<Visit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) elements: Option<Vec<Element>>,
}

impl Request {
    /// An argument as a Rust type.
    ///
    /// # Panics
    /// If it is missing or of another type, which fails the step.
    #[track_caller]
    pub fn arg<T: DeserializeOwned>(&self, name: &str) -> T {
        let json = self.args.get(name).unwrap_or(&Json::Null);
        T::deserialize(json).unwrap_or_else(|error| panic!("the argument `{name}` is {json}: {error}"))
    }
}

/// What the system did in one step. The default is silence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// Its one output.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    pub output: Option<Arc<str>>,
    /// All its outputs, where a step may have several.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "texts")]
    pub outputs: Option<Vec<Arc<str>>>,
    /// The data that it gave back.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub returns: Json,
    /// Its response time in milliseconds. By default that is measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub took: Option<f64>,
    /// Fails the step.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    pub error: Option<Arc<str>>,
    /// Shown if the step fails: a body, a screenshot's path.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    pub note: Option<Arc<str>>,
    /// New values for external variables.
    #[serde(skip_serializing_if = "Map::is_empty", deserialize_with = "or_default")]
    pub set: Map<String, Json>,
}

impl Reply {
    /// A reply with one output.
    pub fn output(name: impl ToString) -> Self {
        Self { output: Some(name.to_string().into()), ..Self::default() }
    }

    /// Adds a field to the data.
    pub fn returning(mut self, field: &str, value: impl Into<Json>) -> Self {
        self.returns[field] = value.into();
        self
    }

    /// States the response time, in milliseconds.
    pub fn took(self, milliseconds: f64) -> Self {
        Self { took: Some(milliseconds), ..self }
    }

    pub(super) fn error(message: impl Into<Arc<str>>) -> Self {
        Self { error: Some(message.into()), ..Self::default() }
    }
}

/// A status code, say, is as good a name as its digits.
fn as_text(json: Json) -> Arc<str> {
    if let Json::String(text) = json { text.into() } else { json.to_string().into() }
}

pub(super) fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Arc<str>>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(as_text))
}

fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Arc<str>>>, D::Error> {
    Ok(Option::<Vec<Json>>::deserialize(deserializer)?.map(|all| all.into_iter().map(as_text).collect()))
}

pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
