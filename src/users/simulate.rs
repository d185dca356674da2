//! Sessions of some users on a model, with random data, waits and response times.

use std::io::{self, Write};
use std::sync::Arc;

use indexmap::IndexSet;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxBuildHasher;
use serde_json::{Map, Value as Json, json};

use super::{Seen, Users};
use crate::explore::Explorer;
use crate::logs::{Log, Time, show_timestamp};
use crate::model::{Attempt, Configuration, Data, Domain, Model, Transition, TransitionId};
use crate::script::{Interval, Kind, Truth, Value};
use crate::search::Gene;

/// The input of an event that is a timeout.
pub const TIMEOUT: &str = "after";
/// Sessions end here, even if their users would never stop.
const LONGEST_SESSION: usize = 10_000;
/// When a simulated log begins: with the year 2000.
const BEGINNING: Time = Time(946_684_800 * Time::SECOND.0);
/// How often random data is tried on a guard before the solver is.
const GUESSES: usize = 4;
/// How many sessions in a row may be without events before it is clear that all are.
const MOST_EMPTY: usize = 1000;

/// What a log shows of a step.
#[derive(Clone, Debug, PartialEq)]
pub struct Happening {
    pub input: Arc<str>,
    /// Empty if the model names none.
    pub output: Arc<str>,
    pub wait: Time,
    pub took: Time,
}

/// A simulated step, with all that is needed to give it to another version of the model.
pub struct Act {
    pub before: Configuration,
    pub id: TransitionId,
    pub wait: f64,
    pub args: Vec<Value>,
    /// From 0 to 1. It settles the system's choices: which output, and how long it takes.
    pub luck: f64,
    /// None for an edge without a name, which no log shows.
    pub event: Option<Happening>,
}

pub struct Simulator<'a> {
    /// On [`Model::hopeful`].
    explorer: &'a Explorer<'a>,
    users: &'a Users,
    random: ChaCha8Rng,
    /// The times that guards compare clocks with.
    limits: Vec<f64>,
}

/// The input under which a log shows a transition.
pub fn logged_input(model: &Model, transition: &Transition) -> Option<Arc<str>> {
    let timeout = || transition.rules.timeout.as_ref().map(|_| TIMEOUT.into());
    transition.input.map(|input| model[input].name.clone()).or_else(timeout)
}

impl Happening {
    /// Fires a transition, and gives its event if it has one. None if a script fails.
    pub fn play(model: &Model, attempt: &Attempt, at: &mut Configuration, luck: f64) -> Option<Option<Self>> {
        let transition = attempt.transition;
        let pick = |window: Option<Interval>| {
            let Interval { low, high, .. } = window.unwrap_or(Interval::ZERO);
            if high.is_finite() { (low + luck * (high - low)).round().clamp(low, high) } else { low }
        };
        let took = match model.clocks() {
            [] => pick(attempt.fire(at, None).ok()?),
            _ => {
                let took = pick(attempt.fire(&mut at.clone(), None).ok()?);
                attempt.fire(at, Some(Interval::point(took))).ok().map(|_| took)?
            }
        };
        let output = match (&transition.rules.outputs, transition.output.len()) {
            (Some(_), 0) => attempt
                .expected(at)
                .ok()?
                .outputs?
                .into_iter()
                .find(|(_, due)| *due == Truth::Yes)
                .map(|(name, _)| name),
            // Later digits than those that settled the time.
            (_, count) => transition.output.get(((luck * 1e4).fract() * count as f64) as usize).cloned(),
        };
        let (wait, took) = (Time::from_millis(attempt.wait.high), Time::from_millis(took));
        Some(logged_input(model, transition).map(|input| Self {
            input,
            output: output.unwrap_or_default(),
            wait,
            took,
        }))
    }

    /// Adds it to a log, stamped with the moment of its input, and moves `now` to its end.
    pub fn log(&self, log: &mut Log, session: &str, now: &mut Time) {
        log.push(session, &self.input, &self.output, Some(self.took), Some(*now + self.wait));
        *now = *now + self.wait + self.took;
    }
}

impl<'a> Simulator<'a> {
    /// The inputs that logs of a model can show.
    pub fn inputs(model: &Model) -> IndexSet<Arc<str>, FxBuildHasher> {
        model.transitions.iter().filter_map(|transition| logged_input(model, transition)).collect()
    }

    /// So many events, in sessions of which the last may be cut short. Each `stream` of a seed gives others.
    pub fn traffic(model: &Model, users: &Users, events: usize, seed: u64, stream: u64) -> Vec<Vec<Act>> {
        let open = model.hopeful();
        let explorer = Explorer::new(&open, &[], &());
        let (mut simulator, mut left) = (Simulator::new(&explorer, users, seed), events);
        simulator.random.set_stream(stream);
        let next = || {
            let session = simulator.session(left)?;
            left -= session.iter().filter(|act| act.event.is_some()).count();
            Some(session)
        };
        std::iter::from_fn(next).collect()
    }

    /// The explorer's model must come from [`Model::hopeful`].
    pub fn new(explorer: &'a Explorer<'a>, users: &'a Users, seed: u64) -> Self {
        let nodes = explorer.model.scripts().flat_map(|script| script.root.walk());
        let timed = nodes.filter(|node| node.operands().iter().any(|operand| matches!(operand.kind, Kind::Clock(_))));
        let limits =
            timed.flat_map(|node| node.constants()).map(Value::to_number).filter(|&limit| limit > 0.0 && limit < 1e12);
        Self { explorer, users, random: ChaCha8Rng::seed_from_u64(seed), limits: limits.collect() }
    }

    /// A session with at least one event and at most `most`. None if the users can do nothing on this model.
    pub fn session(&mut self, most: usize) -> Option<Vec<Act>> {
        (0..MOST_EMPTY).take_while(|_| most > 0).find_map(|_| {
            let (mut at, mut acts, mut history) = (self.explorer.model.start(), Vec::new(), Vec::<Seen>::new());
            let mut stopped = None;
            while history.len() < most && acts.len() < LONGEST_SESSION {
                let chosen = stopped.is_none().then(|| self.next(&mut at, &history)).flatten();
                let unattended = || self.time_out(&mut at, &acts, *stopped.get_or_insert(acts.len()));
                let Some(act) = chosen.or_else(unattended) else { break };
                history.extend(act.event.iter().map(|event| (event.input.clone(), event.output.clone())));
                acts.push(act);
            }
            (!history.is_empty()).then_some(acts)
        })
    }

    /// Timeouts still fire once the user has `stopped` after so many acts. One that repeats ends the session.
    fn time_out(&mut self, at: &mut Configuration, acts: &[Act], stopped: usize) -> Option<Act> {
        let is_new = |id: &&TransitionId| stopped > 0 && acts[stopped..].iter().all(|act| act.id != **id);
        self.explorer.model.timeouts(at.state).iter().filter(is_new).find_map(|&id| self.act(at, id))
    }

    /// Users choose among the inputs that the model accepts, in proportion to their chances.
    fn next(&mut self, at: &mut Configuration, history: &[Seen]) -> Option<Act> {
        let (model, habit) = (self.explorer.model, self.users.after(history));
        if self.random.random::<f64>() < habit.stop {
            return None;
        }
        let mut open = model.leaving(at.state).to_vec();
        open.sort_by_key(|&id| (model[id].input, model[id].rules.timeout.is_some()));
        let same = |a: &TransitionId, b: &TransitionId| {
            (model[*a].input, model[*a].rules.timeout.is_some()) == (model[*b].input, model[*b].rules.timeout.is_some())
        };
        let chance = |id: TransitionId| match model[id].input {
            Some(input) => habit.chance(&model[input].name),
            None if model[id].rules.timeout.is_some() => habit.chance(TIMEOUT),
            None => 1.0 / model.leaving(at.state).len() as f64,
        };
        let mut inputs: Vec<(f64, &mut [TransitionId])> =
            open.chunk_by_mut(same).map(|ids| (chance(ids[0]), ids)).collect();
        loop {
            let (chance, ids) =
                rand::seq::IndexedMutRandom::choose_weighted_mut(&mut inputs[..], &mut self.random, |(chance, _)| {
                    *chance
                })
                .ok()?;
            ids.shuffle(&mut self.random);
            if let Some(act) = ids.iter().find_map(|&id| self.act(at, id)) {
                return Some(act);
            }
            *chance = 0.0;
        }
    }

    fn act(&mut self, at: &mut Configuration, id: TransitionId) -> Option<Act> {
        let model = self.explorer.model;
        let is_valid = |data: &Data| model.step(&mut at.clone(), id, data).is_ok();
        let guessed = (0..GUESSES).map(|_| self.guess(id)).find(is_valid);
        let data = guessed.or_else(|| self.explorer.data_for(at, &id.into()).filter(is_valid))?;
        let (attempt, before, luck) = (model.attempt(at, id, &data).ok()?, at.clone(), self.random.random());
        let event = Happening::play(model, &attempt, at, luck)?;
        Some(Act { before, id, wait: attempt.wait.high, args: attempt.args.to_vec(), luck, event })
    }

    fn guess(&mut self, id: TransitionId) -> Data {
        let args = self.explorer.model.parameters(id).iter().map(|parameter| self.member(&parameter.domain)).collect();
        let limit = self.limits.choose(&mut self.random).copied().filter(|_| self.random.random_bool(0.25));
        Data { wait: limit.map_or(0.0, |limit| (1.5 * limit * self.random.random::<f64>()).round()), args }
    }

    fn member(&mut self, domain: &Domain) -> Value {
        match domain {
            &Domain::Whole(low, high) => Gene::whole(low, high).sample(&mut self.random).into(),
            &Domain::Real(low, high) => Gene { low, high, decimals: 3 }.sample(&mut self.random).into(),
            Domain::Text => ["a", "b", "c"][self.random.random_range(0..3)].into(),
            Domain::List(member, least, most) => {
                let length = self.random.random_range(*least..=(*most).min(least + 4));
                Value::List(Arc::new((0..length).map(|_| self.member(member)).collect()))
            }
            few => {
                few.members(usize::MAX).and_then(|all| all.choose(&mut self.random).cloned()).unwrap_or(few.plainest())
            }
        }
    }

    /// Writes a log of so many sessions that `monitor` reads without flags: CSV, or else JSON lines.
    pub fn write(&mut self, sessions: u64, is_csv: bool, out: &mut dyn Write) -> io::Result<()> {
        let model = self.explorer.model;
        let has_args = model.inputs.iter().any(|input| !input.parameters.is_empty());
        let fields = [
            ("session", true),
            ("input", true),
            ("output", true),
            ("duration", true),
            ("wait", model.is_timed()),
            ("args", has_args),
            ("timestamp", true),
        ];
        let mut sink = if is_csv { Sink::Table(Box::new(csv::Writer::from_writer(out))) } else { Sink::Lines(out) };
        if let Sink::Table(table) = &mut sink {
            table.write_record(fields.iter().filter(|(_, is_shown)| *is_shown).map(|(name, _)| name))?;
        }
        let mut now = BEGINNING;
        for (session, acts) in (1..=sessions).map_while(|number| Some((number, self.session(usize::MAX)?))) {
            for (act, event) in acts.iter().filter_map(|act| Some((act, act.event.as_ref()?))) {
                let named = model.parameters(act.id).iter().zip(&act.args);
                let known = named.filter(|(_, value)| !matches!(value, Value::Undefined | Value::Captured(_)));
                let args: Map<String, Json> =
                    known.map(|(parameter, value)| (parameter.name.to_string(), value.to_json())).collect();
                let stamp = Some(now + event.wait).filter(|&stamp| stamp < Time::FOREVER).map(show_timestamp);
                now = now + event.wait + event.took;
                let values = [
                    json!(session),
                    json!(event.input),
                    json!(event.output),
                    json!(event.took),
                    json!(event.wait),
                    args.into(),
                    json!(stamp),
                ];
                let cells = fields
                    .iter()
                    .zip(values)
                    .filter(|((_, is_shown), _)| *is_shown)
                    .map(|((name, _), value)| (*name, value));
                match &mut sink {
                    Sink::Table(table) => table.write_record(
                        cells.map(|(_, value)| value.as_str().map_or_else(|| value.to_string(), String::from)),
                    )?,
                    Sink::Lines(out) => {
                        writeln!(out, "{}", Json::Object(cells.map(|(name, value)| (name.into(), value)).collect()))?
                    }
                }
            }
        }
        if let Sink::Table(mut table) = sink { table.flush() } else { Ok(()) }
    }
}

enum Sink<'a> {
    Table(Box<csv::Writer<&'a mut dyn Write>>),
    Lines(&'a mut dyn Write),
}
