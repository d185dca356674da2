//! Follows each session of a log through a model, up to the first step that the model cannot explain.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::conform::{ANY_TIME, Args, Belief, Judge, Observation, Stimulus};
use crate::diagnostic::{Result, nearest};
use crate::logs::{Data, Entry, Event, Expiry, Log, NameId, Sessions, Time};
use crate::model::{InputId, Model, TransitionId};
use crate::script::{Interval, Value};
use crate::users::TIMEOUT;

/// How to check a log against a model.
#[derive(Clone, Copy)]
pub struct ModelCheck<'a> {
    pub model: &'a Model,
    /// Whether sessions may begin in any state, with any data.
    pub anywhere: bool,
    /// By how many milliseconds a response or a timeout may miss its time.
    pub tolerance: f64,
    /// How many unexplained sessions to report in full.
    pub examples: usize,
}

/// How a log fared against a model.
#[derive(Default, Serialize, Deserialize)]
pub struct Conformance {
    pub name: String,
    /// The events that the model explains.
    pub explained: u64,
    /// The sessions with a step that it cannot explain.
    pub unexplained: u64,
    pub examples: Vec<Unexplained>,
    pub coverage: Coverage,
}

/// The first step of a session that the model cannot explain.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unexplained {
    pub session: String,
    /// Its number in the session, from 1.
    pub step: u64,
    #[serde(flatten)]
    pub event: Entry,
    pub reason: String,
    /// The state, and the transition, that came nearest to explaining it.
    pub state: Option<String>,
    pub transition: Option<String>,
}

/// What the log certainly exercised. A step that several transitions could have made counts for none.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    pub transitions: usize,
    pub covered: usize,
    pub uncovered: Vec<String>,
    /// How often each covered transition was taken.
    pub taken: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default)]
struct Session {
    /// Empty before the first step, and after one that was not explained.
    belief: Belief,
    steps: u64,
    /// The timestamp and the duration of the last event.
    last: (Option<Time>, Option<Time>),
}

pub struct Replay<'a> {
    check: ModelCheck<'a>,
    /// For a log that does not show timeouts, and for one that does.
    judges: [Judge<'a>; 2],
    shows_timeouts: bool,
    has_windows: bool,
    inputs: FxHashMap<&'a str, InputId>,
    first_belief: Belief,
    numbering: Sessions,
    sessions: Vec<Session>,
    /// The number of sessions at which to drop the ended ones next.
    crowded: usize,
    /// How often each of the author's transitions was taken.
    taken: Vec<u64>,
    result: Conformance,
    news: Option<Vec<Unexplained>>,
}

impl<'a> Replay<'a> {
    pub fn new(check: ModelCheck<'a>, expiry: Option<Expiry>, live: bool) -> Self {
        let model = check.model;
        let inputs = model.inputs.iter().enumerate().map(|(index, input)| (&*input.name, InputId::new(index)));
        Self {
            check,
            judges: [false, true].map(|shows_timeouts| Judge::of_logs(model, shows_timeouts)),
            shows_timeouts: false,
            has_windows: model.transitions.iter().any(|transition| transition.rules.takes.is_some()),
            inputs: inputs.collect(),
            first_belief: if check.anywhere { Belief::anywhere(model) } else { Belief::start(model) },
            numbering: Sessions::new(expiry),
            sessions: Vec::new(),
            crowded: 0,
            taken: vec![0; model.edges.len()],
            result: Conformance { name: model.name.clone(), ..Conformance::default() },
            news: live.then(Vec::new),
        }
    }

    pub fn sessions(&self) -> &Sessions {
        &self.numbering
    }

    /// Takes the next batch of the log.
    pub fn feed(&mut self, log: &Log) -> Result<()> {
        let numbers = self.numbering.assign(log)?;
        self.sessions.resize_with(self.numbering.count(), Session::default);
        let stimulus = |name| {
            let input = self.inputs.get(name).copied().map(Stimulus::Input);
            input.or((name == TIMEOUT).then_some(Stimulus::Timeout))
        };
        let names: Vec<(&str, Option<Stimulus>)> =
            log.names.ids().map(|id| &log.names[id]).map(|it| (it, stimulus(it))).collect();
        let is_timeout = |event: &Event| names[event.input.index()].1 == Some(Stimulus::Timeout);
        self.shows_timeouts = self.shows_timeouts || log.events.iter().any(is_timeout);
        let no_data = Data::default();
        for (index, (event, session)) in log.events.iter().zip(numbers).enumerate() {
            let session = session as usize;
            if self.sessions[session].steps == 0 {
                self.sessions[session].belief = self.first_belief.clone();
            } else if self.sessions[session].belief.candidates().is_empty() {
                continue;
            }
            self.sessions[session].steps += 1;
            let output = (event.output != NameId::EMPTY).then(|| names[event.output.index()].0);
            let judged = match names[event.input.index()] {
                (_, Some(stimulus)) => {
                    self.step(session, event, log.data.get(index).unwrap_or(&no_data), stimulus, output)
                }
                (name, None) => Err(self.unknown_input(name)),
            };
            match judged {
                Ok(()) => self.result.explained += 1,
                Err(failure) => self.give_up(session, log, event, failure),
            }
        }
        if self.sessions.len() > self.crowded {
            if let Some(kept) = self.numbering.sweep() {
                self.sessions = kept.into_iter().map(|session| std::mem::take(&mut self.sessions[session])).collect();
            }
            self.crowded = 2 * self.sessions.len();
        }
        Ok(())
    }

    fn step(
        &mut self,
        session: usize,
        event: &Event,
        data: &Data,
        stimulus: Stimulus,
        output: Option<&str>,
    ) -> Result<(), Failure> {
        if let (Some(error), None) = (&data.error, output) {
            return Err(Failure { reason: format!("the step failed: {error}"), state: None, transition: None });
        }
        let (model, session) = (self.check.model, &mut self.sessions[session]);
        let last = std::mem::replace(&mut session.last, (event.timestamp(), event.duration()));
        let point = |time: Time| Interval::point(time.millis());
        let wait = data.wait.map(point).or_else(|| wait_between(last, session.last, self.has_windows));
        // Where a wait is the whole distance between two timestamps, it includes the time of the step before.
        let counted =
            (data.wait.is_none() && event.timestamp().is_some() && !self.has_windows).then_some(Interval::ZERO);
        let seen = Observation {
            args: Args::Logged(data.args.as_ref().unwrap_or(&Value::Unknown)),
            wait: wait.unwrap_or(ANY_TIME),
            took: event.duration().map(point).or(counted),
            output,
            outputs: data.outputs.as_deref(),
            returns: data.returns.as_ref().unwrap_or(&Value::Unknown),
            ..Observation::of(stimulus)
        };
        let judge = &mut self.judges[usize::from(self.shows_timeouts || data.wait.is_some())];
        judge.jitter = self.check.tolerance.max(data.tolerance.millis());
        // Times are read to the nanosecond, and the model's are not rounded.
        judge.tolerance = judge.jitter + Time::NANOSECOND.millis();
        let taken = judge.step(&mut session.belief, &seen).map_err(|mismatch| Failure {
            reason: mismatch.explain(model),
            state: Some(model[mismatch.state].name.to_string()),
            transition: mismatch.transition.map(|id| model[id].id.to_string()),
        })?;
        if let [first, others @ ..] = taken {
            let is_shared =
                |edge: &_| others.iter().all(|&id: &TransitionId| model[id].edges().any(|own| own == *edge));
            model[*first].edges().filter(is_shared).for_each(|edge| self.taken[edge.index()] += 1);
        }
        Ok(())
    }

    fn unknown_input(&self, name: &str) -> Failure {
        let is_shown = self.news.is_some() || self.result.examples.len() < self.check.examples;
        let known = self.check.model.inputs.iter().map(|input| &*input.name).filter(|_| is_shown);
        let hint = nearest(name, known).map_or(String::new(), |near| format!("; the nearest is `{near}`"));
        Failure { reason: format!("the model has no input `{name}`{hint}"), state: None, transition: None }
    }

    fn give_up(&mut self, session: usize, log: &Log, event: &Event, Failure { reason, state, transition }: Failure) {
        self.sessions[session].belief = Belief::default();
        self.result.unexplained += 1;
        let (step, session) = (self.sessions[session].steps, self.numbering.name(session).to_owned());
        let found = Unexplained { session, step, event: log.entry(event), reason, state, transition };
        self.news.iter_mut().for_each(|news| news.push(found.clone()));
        if self.result.examples.len() < self.check.examples {
            self.result.examples.push(found);
        }
    }

    /// The steps that were not explained since the last call.
    pub fn news(&mut self) -> Vec<Unexplained> {
        self.news.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn finish(self) -> Conformance {
        let mut coverage = Coverage { transitions: self.taken.len(), ..Coverage::default() };
        for (edge, count) in self.check.model.edges.iter().zip(self.taken) {
            match count {
                0 => coverage.uncovered.push(edge.id.to_string()),
                _ => drop(coverage.taken.insert(edge.id.to_string(), count.into())),
            }
        }
        coverage.covered = coverage.transitions - coverage.uncovered.len();
        Conformance { coverage, ..self.result }
    }
}

struct Failure {
    reason: String,
    state: Option<String>,
    transition: Option<String>,
}

/// The wait between two events, each given by its timestamp and duration. A log may stamp the start or the end of an
/// event, and may cut timestamps to whole seconds or milliseconds, so this is an interval that allows for all of that.
fn wait_between(
    last: (Option<Time>, Option<Time>),
    next: (Option<Time>, Option<Time>),
    has_windows: bool,
) -> Option<Interval> {
    let (from, to) = (last.0?, next.0?);
    let distance = Some(to - from).filter(|distance| *distance >= Time::ZERO)?;
    let is_dated = from > Time(365 * Time::DAY.0);
    let grains = [Time::SECOND, Time::MILLISECOND, Time::MICROSECOND].into_iter().skip(usize::from(!is_dated));
    let grain = grains.into_iter().find(|grain| from.0 % grain.0 == 0 && to.0 % grain.0 == 0).unwrap_or_default();
    let most = |duration: Option<Time>| duration.unwrap_or(if has_windows { Time::FOREVER } else { Time::ZERO });
    let (shortest, longest) = (last.1.min(next.1).unwrap_or_default(), most(last.1).max(most(next.1)));
    let millis = |time: Time| time.max(Time::ZERO).millis();
    Some(Interval::real(millis(distance - longest - grain), millis(distance - shortest + grain)))
}
