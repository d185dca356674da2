//! The events of a test, as JSON lines that `monitor` reads.
//!
//! A log has only waits and durations, so all other time, such as the adapter's own, is added to the next wait. A
//! timeout is logged at the moment when it was due, since the tester only sees that it has happened.

use serde_json::{Map, Value as Json, json};

use super::adapter::Reply;
use super::pace::Timing;
use crate::model::{Attempt, Configuration, Model};
use crate::script::{Interval, Value};
use crate::suite::Step;

pub struct Journal {
    pub lines: Vec<u8>,
    session: String,
    /// Milliseconds since 1970, on the system's clock.
    now: f64,
    /// Time that has passed, and is not yet in the log.
    carried: f64,
    /// The configuration whose clocks a reader of the log arrives at.
    read: Configuration,
}

impl Journal {
    pub fn new(model: &Model, session: &str) -> Self {
        let now = jiff::Timestamp::now().as_millisecond() as f64;
        Self { lines: Vec::new(), session: session.into(), now, carried: 0.0, read: model.start() }
    }

    /// `step` holds the arguments that were sent.
    pub fn write(
        &mut self,
        model: &Model,
        before: &Configuration,
        attempt: &Attempt,
        step: &Step,
        reply: &Reply,
        timing: &Timing,
    ) {
        let mut at = Configuration { late: 0.0, ..before.clone() };
        model.clocks().iter().for_each(|&clock| at.values[clock] = self.read.values[clock].clone());
        let (timeout, passed) = (attempt.transition.rules.timeout.as_ref(), timing.wait.low + self.carried);
        if timeout.is_none() && step.input.is_none() {
            self.carried = passed + timing.spent.low;
            return;
        }
        let due = timeout.and_then(|timeout| timeout.due(&at).ok());
        let wait = (due.map_or(passed.max(0.0), |due| due.high) * 1000.0).round() / 1000.0;
        let mut logged = attempt.clone();
        logged.wait = Interval::point(wait);
        if logged.fire(&mut at, Some(Interval::point(timing.took))).is_ok() {
            self.read = at;
        }
        self.carried = passed + timing.spent.low - wait - timing.took;
        let moment =
            jiff::Timestamp::from_microsecond(((self.now + wait) * 1000.0) as i64).unwrap_or(jiff::Timestamp::MAX);
        self.now += wait + timing.took;
        let fields = [
            ("session", json!(self.session)),
            ("timestamp", json!(moment.to_string())),
            ("wait", Value::Number(wait).to_json()),
            ("input", json!(step.input.as_deref().unwrap_or("after"))),
            ("args", Some(&step.args).filter(|args| !args.is_empty()).map_or(Json::Null, |args| json!(args))),
            ("output", json!(reply.output.as_deref().unwrap_or_default())),
            ("outputs", json!(reply.outputs)),
            ("returns", reply.returns.clone()),
            ("duration", Value::Number(timing.took).to_json()),
            ("error", json!(reply.error)),
        ];
        let event: Map<_, _> = fields
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.into(), value))
            .collect();
        self.lines.extend(Json::Object(event).to_string().bytes().chain([b'\n']));
    }
}
