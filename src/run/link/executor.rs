//! AltWalker's HTTP executor: a server that holds test code, and runs one fixture or method for each request.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json, json};
use ureq::Agent;

use super::{GLANCE, Link, Ready, Want, duration, interrupted};
use crate::diagnostic::{Diagnostic, Result};
use crate::run::adapter::{Clock, Reply, Request};
use crate::script::Value;
use crate::suite::Element;
use crate::watch::Watch;

type Data = Map<String, Json>;

pub struct Executor<'a> {
    url: String,
    /// The calls are made on a thread of their own, so that Ctrl-C need not wait for one.
    calls: Sender<Call>,
    answers: Receiver<Result<(u16, Vec<u8>), ureq::Error>>,
    /// Whether each fixture or method exists, by model and name. It is asked once.
    known: FxHashMap<(Option<Arc<str>>, Arc<str>), bool>,
    /// The models that this test has set up, each with its data as the test code last saw it.
    entered: Vec<(Arc<str>, Data)>,
    watch: &'a dyn Watch,
}

enum Call {
    Load(String),
    Reset,
    HasStep(Vec<(&'static str, Arc<str>)>),
    Execute(Vec<(&'static str, Arc<str>)>, Json),
}

impl<'a> Executor<'a> {
    /// `tests` is the path of the test code that the server should load, if it has not done so.
    pub fn connect(url: &str, tests: Option<&str>, timeout: f64, watch: &'a dyn Watch) -> Result<Self> {
        if !url.starts_with("http://") {
            return Err(Diagnostic::new(format!("`{url}` is not an http:// address")));
        }
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        let agent = config.timeout_global(Some(duration(timeout))).build().new_agent();
        let base = format!("{}/altwalker", url.trim_end_matches('/').trim_end_matches("/altwalker"));
        let ((calls, inbox), (outbox, answers)) = (channel::<Call>(), channel());
        std::thread::spawn(move || inbox.iter().try_for_each(|call| outbox.send(call.make(&agent, &base)).ok()));
        let executor =
            Self { url: url.into(), calls, answers, known: FxHashMap::default(), entered: Vec::new(), watch };
        tests.map(|path| executor.call(Call::Load(path.into()))).transpose()?;
        Ok(executor)
    }

    /// The payload of the answer.
    fn call(&self, call: Call) -> Result<Json> {
        let (url, name) = (&self.url, call.name());
        let _ = self.calls.send(call);
        let answer = loop {
            match self.answers.recv_timeout(GLANCE) {
                Ok(answer) => break answer,
                Err(_) if self.watch.interrupted() => return Err(interrupted()),
                Err(_) => {}
            }
        };
        let (status, body) = answer
            .map_err(|error| Diagnostic::new(format!("the executor at {url} did not answer `{name}`: {error}")))?;
        let body: Json = serde_json::from_slice(&body).unwrap_or_default();
        if status == 200 {
            return Ok(body["payload"].clone());
        }
        let said: String = ["message", "trace"]
            .iter()
            .filter_map(|key| body["error"][key].as_str())
            .flat_map(|text| ["\n", text])
            .collect();
        let error = Diagnostic::new(format!("the executor at {url} answered `{name}` with status {status}{said}"));
        Err(if status == 465 { error.help("name the test code with --tests") } else { error })
    }

    /// A field that the payload must have.
    fn demand<T>(&self, field: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| Diagnostic::new(format!("the answer of the executor at {} lacks `{field}`", self.url)))
    }

    /// Runs a fixture or method, and tells whether it exists. Its first error and its changes to data go in `reply`.
    fn execute(&mut self, call: Invocation, reply: &mut Reply) -> Result<bool> {
        let Invocation { model, name, during } = call;
        let mut query = Vec::from_iter(model.map(|model| ("modelName", model.clone())));
        query.push(("name", name.into()));
        let key = (model.cloned(), Arc::from(name));
        if !self.known.contains_key(&key) {
            let exists = self.demand("hasStep", self.call(Call::HasStep(query.clone()))?["hasStep"].as_bool())?;
            self.known.insert(key.clone(), exists);
        }
        if !self.known[&key] {
            return Ok(false);
        }
        let scope = during.map(|element| &element.model_name).or(model);
        let entered = self.entered.iter().position(|(own, _)| Some(own) == scope);
        let step = during.filter(|_| name != "setUpModel").map_or_else(
            || json!({"type": "fixture", "name": name, "modelName": model}),
            |element| json!({"id": element.id, "name": element.name, "modelName": element.model_name}),
        );
        let data = entered.map(|entered| self.entered[entered].1.clone()).unwrap_or_default();
        let payload = self.call(Call::Execute(query, json!({"data": data, "step": step})))?;
        let printed = self.demand("output", payload["output"].as_str())?;
        if let (Some(entered), Some(after)) = (entered, payload["data"].as_object()) {
            let (scope, seen) = &mut self.entered[entered];
            for (key, value) in after.iter().filter(|&(key, value)| data.get(key) != Some(value)) {
                seen.insert(key.clone(), Element::text(&Value::from_json(value)));
                reply.set.insert(format!("{scope}.{key}"), value.clone());
            }
        }
        if let Some(error) = payload["error"].as_object().filter(|_| reply.error.is_none()) {
            let [message, trace] = ["message", "trace"].map(|key| error.get(key).and_then(Json::as_str).unwrap_or(""));
            reply.error = Some(format!("{name}: {message}").into());
            reply.note = Some(format!("{printed}{trace}").into());
        }
        Ok(true)
    }

    /// Runs an element's method between its fixtures.
    fn visit(&mut self, element: &Element, reply: &mut Reply) -> Result<()> {
        let (model, name) = (&element.model_name, &*element.name);
        let of = |model, name| Invocation { model, name, during: Some(element) };
        let entered = self.entered.iter().position(|(own, _)| own == model);
        if entered.is_none() {
            self.entered.push((model.clone(), Data::new()));
        }
        let last = self.entered.len() - 1;
        let unchanged = element.data.iter().filter(|(key, _)| !reply.set.contains_key(&format!("{model}.{key}")));
        self.entered[entered.unwrap_or(last)].1.extend(unchanged.map(|(key, value)| (key.clone(), value.clone())));
        if entered.is_none() {
            self.execute(of(Some(model), "setUpModel"), reply)?;
            if reply.error.is_some() {
                self.entered.pop();
            }
        }
        for scope in [None, Some(model)] {
            if name.is_empty() || reply.error.is_some() {
                return Ok(());
            }
            self.execute(of(scope, "beforeStep"), reply)?;
        }
        if reply.error.is_none() {
            if !self.execute(of(Some(model), name), reply)? {
                reply.error = Some(format!("the test code has no method `{model}.{name}`").into());
            }
            self.execute(of(Some(model), "afterStep"), reply)?;
            self.execute(of(None, "afterStep"), reply)?;
        }
        Ok(())
    }
}

/// A fixture or method, with its class unless it is global, and the element that it runs for.
struct Invocation<'a> {
    model: Option<&'a Arc<str>>,
    name: &'a str,
    during: Option<&'a Element>,
}

impl Link for Executor<'_> {
    fn reset(&mut self, _test: &str) -> Result<Ready> {
        self.entered.clear();
        self.call(Call::Reset)?;
        let mut reply = Reply::default();
        self.execute(Invocation { model: None, name: "setUpRun", during: None }, &mut reply)?;
        let (clock, wants) = (Some(Clock::Real), vec![Want::End, Want::Elements]);
        Ok(Ready { clock, wants, set: reply.set, error: reply.error, note: reply.note })
    }

    fn step(&mut self, request: &Request, _expected: f64) -> Result<Reply> {
        let (began, mut reply) = (Instant::now(), Reply::default());
        while let Some(left) = duration(request.wait).checked_sub(began.elapsed()) {
            if self.watch.interrupted() {
                return Err(interrupted());
            }
            std::thread::sleep(left.min(GLANCE));
        }
        for element in request.elements.iter().flatten() {
            if reply.error.is_none() {
                self.visit(element, &mut reply)?;
            }
        }
        Ok(reply)
    }

    fn end(&mut self) -> Result<Reply> {
        let mut reply = Reply::default();
        let models: Vec<_> = self.entered.iter().map(|(model, _)| model.clone()).collect();
        for model in &models {
            self.execute(Invocation { model: Some(model), name: "tearDownModel", during: None }, &mut reply)?;
        }
        self.execute(Invocation { model: None, name: "tearDownRun", during: None }, &mut reply)?;
        Ok(reply)
    }
}

impl Call {
    fn name(&self) -> &'static str {
        match self {
            Self::Load(_) => "load",
            Self::Reset => "reset",
            Self::HasStep(_) => "hasStep",
            Self::Execute(..) => "executeStep",
        }
    }

    /// The status and the body of the answer.
    fn make(self, agent: &Agent, base: &str) -> Result<(u16, Vec<u8>), ureq::Error> {
        let url = format!("{base}/{}", self.name());
        let post = || agent.post(&url).content_type("application/json");
        let mut answer = match self {
            Self::Load(path) => post().send(json!({"path": path}).to_string()),
            Self::Reset => agent.put(&url).send_empty(),
            Self::HasStep(query) => agent.get(&url).query_pairs(query).call(),
            Self::Execute(query, body) => post().query_pairs(query).send(body.to_string()),
        }?;
        Ok((answer.status().as_u16(), answer.body_mut().read_to_vec()?))
    }
}
