//! A test in progress. It keeps two accounts: the plan, in which no time is lost, and the belief, which is judged.

use std::time::Instant;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use super::adapter::{Reply, Request};
use super::driver::{Driver, End, Miss, Trial};
use super::journal::Journal;
use super::link::{self, Want};
use super::pace::{JITTER, Timing};
use crate::conform::{Args, Belief, Observation, Stimulus, Wrong};
use crate::diagnostic::Diagnostic;
use crate::model::{Attempt, Configuration, Data, Model, TransitionId};
use crate::script::{Interval, Type, Value};
use crate::suite::{Element, Replay, Step, Test};

/// The most ways through the model that are followed at once.
const MOST_THREADS: usize = 16;

pub struct Live<'d, 'a> {
    driver: &'d mut Driver<'a>,
    model: &'a Model,
    name: &'d str,
    excused: &'d FixedBitSet,
    wants: Vec<Want>,
    belief: Belief,
    /// The ways that explain the replies so far. Steps are planned for the first.
    threads: Vec<Thread<'a>>,
    /// Captured values as the system wrote them, by name.
    captured: FxHashMap<String, Json>,
    /// Whether the adapter has changed a variable, until someone takes note.
    pub has_changed: bool,
    journal: Option<Journal>,
    trial: Trial,
}

#[derive(Clone)]
struct Thread<'a> {
    replay: Replay<'a>,
    path: Test,
}

/// How a step that did not end the test went.
pub enum Turn {
    Planned,
    /// The system took a rival.
    Other,
    /// The model does not allow it here, so nothing was done.
    Refused,
}

impl<'d, 'a> Live<'d, 'a> {
    pub fn new(driver: &'d mut Driver<'a>, name: &'d str, excused: &'d FixedBitSet) -> Self {
        let (model, stage) = (driver.stage.hopeful, driver.stage);
        Self {
            driver,
            model,
            name,
            excused,
            wants: Vec::new(),
            belief: Belief::start(model),
            threads: vec![Thread { replay: Replay::new(model), path: Test::default() }],
            captured: FxHashMap::default(),
            has_changed: false,
            journal: stage.keeps_log.then(|| Journal::new(model, name)),
            trial: Trial::default(),
        }
    }

    /// Where the test stands, as planned.
    pub fn at(&self) -> &Configuration {
        &self.threads[0].replay.at
    }

    pub fn path(&self) -> &Test {
        &self.threads[0].path
    }

    /// Resets the system.
    pub fn begin(&mut self) -> Result<(), End> {
        let model = self.model;
        let ready = self.driver.call(|link| link.reset(self.name))?;
        if let Some(error) = ready.error {
            let note = ready.note.map_or(String::new(), |note| format!("\n{}", note.trim_end()));
            return Err(self
                .driver
                .stop(Diagnostic::new(format!("the adapter could not reset the system: {error}{note}"))));
        }
        self.wants = ready.wants;
        self.set(ready.set, None)?;
        if self.wants.contains(&Want::Elements) {
            let mut elements: Vec<Element> = Element::at_start(model).collect();
            elements.iter_mut().for_each(|element| element.show(model, &self.at().values));
            let request =
                Request { to: model[model.initial].name.clone(), elements: Some(elements), ..Request::default() };
            let reply = self.driver.call(|link| link.step(&request, 0.0))?;
            let set = failing_on_error(reply, "start", "before the first step")?.set;
            self.set(set, None)?;
        }
        self.driver.pace.start(ready.clock);
        Ok(())
    }

    pub fn finish(mut self, result: Result<(), End>) -> Trial {
        let mut end = result.err().unwrap_or_default();
        if self.wants.contains(&Want::End) {
            let farewell = self.driver.call(|link| link.end());
            if let (Err(worse), End::Passed) =
                (farewell.and_then(|it| failing_on_error(it, "end", "after the last step")), &end)
            {
                end = worse;
            }
        }
        let path = self.threads.swap_remove(0).path;
        self.threads.iter().for_each(|other| self.trial.doubtful.extend(differences(&path, &other.path)));
        Trial { path, end, events: self.journal.map(|journal| journal.lines).unwrap_or_default(), ..self.trial }
    }

    pub fn step(&mut self, id: TransitionId, data: &Data) -> Result<Turn, End> {
        if self.driver.stage.watch.interrupted() {
            return Err(self.driver.stop(link::interrupted()));
        }
        let (model, mut after) = (self.model, self.threads[0].replay.clone());
        let (Ok(mut step), Ok(attempt)) = (after.step(id, data), model.attempt(self.at(), id, data)) else {
            return Ok(Turn::Refused);
        };
        let (mut reply, timing) = self.exchange(&attempt, &mut step)?;
        let doubt = self.doubt(&attempt, &timing);
        let verdict = match &reply.error {
            Some(error) => Err(("error", format!("`{}` failed: {error}", step.transition), None)),
            None => self.judge(&attempt, &reply, &timing),
        };
        let taken =
            verdict.as_deref().ok().and_then(|taken| taken.iter().find(|&&it| it == id).or(taken.first()).copied());
        if let Some(journal) = &mut self.journal {
            let attempt =
                Attempt::new(model, &self.threads[0].replay.at, taken.unwrap_or(id), attempt.wait, &data.args);
            attempt
                .iter()
                .for_each(|attempt| journal.write(model, &self.threads[0].replay.at, attempt, &step, &reply, &timing));
        }
        if let Some([low, high]) = step.takes.filter(|_| taken.is_none_or(|taken| taken == id)) {
            self.trial.times.push((model[id].edge, timing.took, Interval::real(low, high)));
        }
        reply.took = reply.took.or(step.takes.map(|_| timing.took));
        let is_unclear =
            |taken: &[TransitionId]| taken != [id] && (self.driver.pace.clock.is_some() || !taken.contains(&id));
        let taken = match (verdict, doubt) {
            (Ok(taken), Some(Doubt::Time)) if is_unclear(&taken) => return Err(Doubt::Time.end(model, id)),
            (Ok(taken), _) => taken,
            (Err((kind, _, blamed)), Some(doubt)) if (kind, blamed) != ("takes", Some(id)) => {
                return Err(doubt.end(model, id));
            }
            (Err((kind, reason, _)), _) => {
                self.threads.truncate(1);
                self.threads[0].path.push(id, data.clone());
                return Err(End::Failed(Box::new(Miss { signature: (Some(model[id].edge), kind), reason, reply })));
            }
        };
        if self.threads.len() == 1 && taken == [id] {
            self.threads[0].replay = after;
            self.threads[0].path.push(id, data.clone());
        } else if let Some(captures) = self.branch(&attempt, &taken, data) {
            step.capture = captures;
        } else {
            return Err(Doubt::State.end(model, id));
        }
        for (name, field) in step.capture {
            self.captured.insert(name, reply.returns[field.as_str().unwrap_or_default()].clone());
        }
        self.set(std::mem::take(&mut reply.set), Some(id))?;
        self.trial.last =
            self.belief.candidates().first().filter(|_| !model.is_plain(id)).map(|after| (reply, after.clone()));
        Ok(if self.path().transitions().last() == Some(&id) { Turn::Planned } else { Turn::Other })
    }

    /// Sends the step, whose arguments are thereby resolved, and times the reply.
    fn exchange(&mut self, attempt: &Attempt, step: &mut Step) -> Result<(Reply, Timing), End> {
        let model = self.model;
        if let Some((_, script)) = attempt.transition.rules.args.iter().find(|(at, _)| !attempt.args[*at].is_certain())
        {
            let error = Diagnostic::new(format!("`{}` has no definite value", script.text)).at(&script.place);
            return Err(self.driver.stop(error.help("a captured value can only be stored, passed and compared")));
        }
        if !self.captured.is_empty() {
            step.args.values_mut().for_each(|json| resolve(json, &self.captured));
        }
        let elements = self.wants.contains(&Want::Elements).then(|| Element::with_data(model, self.at(), attempt));
        let mut request = Request {
            transition: step.transition.clone(),
            wait: 0.0,
            input: step.input.clone(),
            args: step.args.clone(),
            assume: std::mem::take(&mut step.assume),
            to: step.to.clone(),
            visits: if elements.is_some() { Vec::new() } else { std::mem::take(&mut step.visits) },
            elements,
        };
        let pace = &self.driver.pace;
        let (wait, gone) = pace.request(pace.aim(model, attempt, self.at(), &self.belief));
        let lasts = if pace.is_fake() { 0.0 } else { wait + step.takes.map_or(0.0, |window| window[1]) };
        request.wait = wait;
        let began = Instant::now();
        let reply = self.driver.call(|link| link.step(&request, lasts))?;
        if reply.took.is_some_and(|took| !(0.0..f64::INFINITY).contains(&took)) {
            return Err(self
                .driver
                .stop(Diagnostic::new(format!("the adapter gave `{}` a negative `took`", step.transition))));
        }
        let timing = self.driver.pace.account(began, (wait, gone), reply.took);
        self.trial.waited += if self.driver.pace.is_real() { wait } else { 0.0 };
        self.driver.count_step();
        Ok((reply, timing))
    }

    /// Why the system might rightly have done something else than what was planned.
    fn doubt(&self, planned: &Attempt, timing: &Timing) -> Option<Doubt> {
        let (model, candidates) = (self.model, self.belief.candidates());
        let margin = if self.driver.pace.is_real() { JITTER } else { 0.0 };
        let wait = Interval::real(timing.wait.low, timing.wait.high + timing.blur);
        let admits = |at: &Configuration, id| {
            Attempt::new(model, at, id, wait, &planned.args).is_ok_and(|attempt| attempt.admit(at, margin).is_ok())
        };
        let mut here = candidates.iter().filter(|one| one.at.state == planned.transition.from);
        if model.is_timed() && !here.any(|one| admits(&one.at, planned.id)) {
            return Some(Doubt::Time);
        }
        let is_specified = |at: &Configuration| {
            model.leaving(at.state).iter().any(|&id| model[id].input == planned.transition.input && admits(at, id))
        };
        (candidates.len() > 1 && !candidates.iter().all(|one| is_specified(&one.at))).then_some(Doubt::State)
    }

    /// The transitions that explain the reply, or the kind of mismatch, its words and its transition.
    fn judge(&mut self, attempt: &Attempt, reply: &Reply, timing: &Timing) -> Result<Vec<TransitionId>, Blame> {
        let rules = &attempt.transition.rules;
        let returns = match &reply.returns {
            Json::Null if rules.expect.is_some() => Value::Map(Default::default()),
            json => Value::from_json(json),
        };
        let seen = Observation {
            stimulus: Stimulus::Aimed(attempt.id),
            args: Args::Chosen(&attempt.args),
            wait: timing.wait,
            took: Some(Interval::point(timing.took)),
            spent: Some(timing.spent),
            blur: timing.blur,
            output: reply.output.as_deref(),
            outputs: reply.outputs.as_deref(),
            returns: &returns,
            is_complete: true,
        };
        let is_excused = self.excused.contains(attempt.transition.edge.index());
        self.driver.judge.jitter = if self.driver.pace.is_real() { JITTER } else { 0.0 };
        self.driver.judge.tolerance = if is_excused { f64::INFINITY } else { timing.tolerance };
        match self.driver.judge.step(&mut self.belief, &seen) {
            Ok(taken) => Ok(taken.to_vec()),
            Err(mismatch) => {
                let kind =
                    if matches!(mismatch.wrong, Wrong::Outputs { .. }) { "output" } else { mismatch.wrong.kind().0 };
                Err((kind, mismatch.explain(self.model), mismatch.transition))
            }
        }
    }

    /// Extends every thread by every transition that explains the step, the planned one first. Gives what the first
    /// captures, unless no thread is left.
    fn branch(&mut self, planned: &Attempt, taken: &[TransitionId], data: &Data) -> Option<Map<String, Json>> {
        let data = Data { wait: data.wait, args: planned.args.to_vec() };
        let ids = taken.iter().filter(|&&id| id == planned.id).chain(taken.iter().filter(|&&id| id != planned.id));
        let is_believed = |at: &Configuration| {
            self.belief.candidates().iter().any(|one| {
                let mut values = one.at.values.iter().zip(&at.values).zip(self.model.variables.values());
                one.at.state == at.state
                    && values.all(|((a, b), variable)| a == b || variable.is_clock || !a.is_certain())
            })
        };
        let (mut next, mut captures): (Vec<Thread>, _) = (Vec::new(), None);
        for (thread, &id) in self.threads.iter().flat_map(|thread| ids.clone().map(move |id| (thread, id))) {
            let mut replay = thread.replay.clone();
            let Some(step) = replay.step(id, &data).ok().filter(|_| is_believed(&replay.at)) else { continue };
            let mut path = thread.path.clone();
            path.push(id, data.clone());
            captures.get_or_insert(step.capture);
            match next.iter().position(|kept| kept.replay.at == replay.at).or((next.len() == MOST_THREADS).then_some(0))
            {
                Some(same) => self.trial.doubtful.extend(differences(&next[same].path, &path)),
                None => next.push(Thread { replay, path }),
            }
        }
        captures.inspect(|_| self.threads = next)
    }

    /// Takes over what the adapter has set. A GraphWalker model's variable may be named without its model.
    fn set(&mut self, values: Map<String, Json>, during: Option<TransitionId>) -> Result<(), End> {
        let (model, mut known) = (self.model, Map::new());
        for (name, json) in values {
            let state = during.map_or(model.initial, |id| model[id].to);
            let vertex = model[state].vertices.first().map(|&vertex| &model[vertex]).or(model.vertices.first());
            let scopes = vertex.and_then(|vertex| vertex.model.as_deref()).into_iter().chain(["global"]);
            let bare = name.strip_prefix(&model.name).and_then(|rest| rest.strip_prefix('.')).map(String::from);
            let mut spellings =
                std::iter::once(name.clone()).chain(bare).chain(scopes.map(|scope| format!("{scope}.{name}")));
            match spellings.find_map(|spelling| model.variables.get_full(spelling.as_str())) {
                Some((slot, full_name, variable)) if variable.is_external => {
                    let value = Value::from_json(&json);
                    let (given, wanted) = (Type::of(&value), variable.of_type);
                    if wanted != Type::Any && given != wanted && !self.driver.stage.model.tester_picks {
                        let error = Diagnostic::new(format!("the adapter set `{name}` to {json}, but it is {wanted}"));
                        return Err(self.driver.stop(error.at(&variable.place)));
                    }
                    self.has_changed |= self.at().values[slot] != value;
                    self.belief.set(slot, &value);
                    known.insert(full_name.to_string(), json);
                }
                None if self.driver.stage.model.tester_picks || self.wants.contains(&Want::Elements) => {}
                _ => {
                    let error = Diagnostic::new(format!("the adapter set `{name}`, which is not an external variable"));
                    return Err(self
                        .driver
                        .stop(error.help("declare it under `variables`, and list it under `external`")));
                }
            }
        }
        if !known.is_empty() {
            self.threads.iter_mut().for_each(|thread| thread.replay.set(&known));
            self.trial.sets.push((self.path().transitions().len(), known));
        }
        Ok(())
    }
}

type Blame = (&'static str, String, Option<TransitionId>);

#[derive(Clone, Copy)]
enum Doubt {
    Time,
    State,
}

impl Doubt {
    fn end(self, model: &Model, id: TransitionId) -> End {
        let name = &model[id].id;
        End::Inconclusive(
            id,
            match self {
                Self::Time => format!("too much time had passed to be sure that `{name}` was due"),
                Self::State => format!("the replies do not show whether the system was ready for `{name}`"),
            },
        )
    }
}

fn failing_on_error(reply: Reply, kind: &'static str, when: &str) -> Result<Reply, End> {
    let Some(error) = &reply.error else { return Ok(reply) };
    Err(End::Failed(Box::new(Miss { signature: (None, kind), reason: format!("{when}: {error}"), reply })))
}

/// The positions at which two ways differ.
fn differences(a: &Test, b: &Test) -> impl Iterator<Item = usize> {
    a.transitions().iter().zip(b.transitions()).enumerate().filter(|(_, (a, b))| a != b).map(|(position, _)| position)
}

/// Replaces each reference by the value that was captured under its name.
fn resolve(json: &mut Json, captured: &FxHashMap<String, Json>) {
    if let Some(value) = json["$ref"].as_str().and_then(|name| captured.get(name)) {
        return json.clone_from(value);
    }
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| resolve(item, captured)),
        Json::Object(map) => {
            let entry = |(key, mut value): (String, Json)| {
                resolve(&mut value, captured);
                match key.strip_prefix("$ref:").and_then(|name| captured.get(name)) {
                    Some(key) => (key.as_str().map_or_else(|| key.to_string(), String::from), value),
                    None => (key, value),
                }
            };
            *map = std::mem::take(map).into_iter().map(entry).collect();
        }
        _ => {}
    }
}
