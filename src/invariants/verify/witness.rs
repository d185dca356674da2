//! A trace with definite outputs and times, which the model accepts and the monitor flags.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::graph::Graph;
use super::product::Question;
use crate::explore::Move;
use crate::invariants::monitor::{self, Verdict};
use crate::invariants::{Demand, Window};
use crate::logs::{Log, Time};
use crate::model::{Data, Model};
use crate::script::Interval;
use crate::suite::Step;
use crate::users::Happening;

/// A step of a trace. Its fields are those of a log that `monitor` reads.
#[derive(Clone, Debug, Serialize)]
pub struct Traced {
    pub transition: Arc<str>,
    pub wait: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Json>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub output: Arc<str>,
    pub duration: Time,
    pub to: Arc<str>,
}

pub struct Witness {
    pub trace: Vec<Traced>,
    /// What the monitor says of it.
    pub reason: String,
}

/// The shortest beginning of valid moves that violates the invariant, with the least times that do.
pub fn witness(model: &Model, question: &Question, moves: &[Move]) -> Option<Witness> {
    let mut line = Graph::of_moves(model, moves)?;
    let outputs: Vec<Arc<str>> = question.search(&line).next()?.into_iter().map(|(_, output)| output.clone()).collect();
    line.0.truncate(outputs.len() + 1);
    line.0[outputs.len()].links.clear();
    line.0.iter_mut().zip(&outputs).for_each(|(node, output)| node.links[0].outputs = Some([output.clone()].into()));
    let mut least = line.clone();
    for link in least.0.iter_mut().flat_map(|node| &mut node.links) {
        (link.wait.high, link.takes.high) = (link.wait.low, link.takes.low);
    }
    if question.search(&least).next().is_some() {
        line = least;
    }
    for step in 0..outputs.len() {
        pin(question, &mut line, |line| &mut line.0[step].links[0].wait);
        pin(question, &mut line, |line| &mut line.0[step].links[0].takes);
    }

    let (mut at, mut trace, mut log, mut now) = (model.start(), Vec::new(), Log::default(), Time::ZERO);
    for (link, output) in line.0.iter().flat_map(|node| &node.links).zip(outputs) {
        let (data, took) = (Data { wait: link.wait.low.millis(), ..link.data.clone() }, link.takes.low);
        let attempt = model.attempt(&at, link.id, &data).ok().filter(|attempt| attempt.admit(&at, 0.0).is_ok())?;
        attempt.fire(&mut at, Some(Interval::point(took.millis()))).ok()?;
        let (wait, output) =
            (Time::from_millis(attempt.wait.high), if link.input.is_some() { output } else { Arc::default() });
        if let Some(input) = link.input.clone() {
            Happening { input, output: output.clone(), wait, took }.log(&mut log, "trace", &mut now);
        }
        let Step { transition, args, to, .. } =
            Step::tried(model, link.id, &Data { wait: 0.0, args: attempt.args.to_vec() });
        trace.push(Traced { transition, wait, input: link.input.clone(), args, output, duration: took, to });
    }
    if let Demand::Sequel { within, .. } = question.invariant.demand
        && line.0[trace.len()].may_idle
    {
        log.push("time passes", "", "", Some(Time::ZERO), Some(now + within + Time::MILLISECOND));
    }
    let options = monitor::Options { examples: 1, ..Default::default() };
    let outcome = monitor::check(std::slice::from_ref(question.invariant), &log, options).ok()?.pop()?;
    let violation =
        outcome.examples.into_iter().find(|it| it.session == "trace" && outcome.verdict == Verdict::Violated)?;
    Some(Witness { trace, reason: violation.reason })
}

/// Narrows a window to its least time with which the line still violates: a whole millisecond if one serves.
fn pin(question: &Question, line: &mut Graph, window: impl Fn(&mut Graph) -> &mut Window) {
    let Window { low, high } = *window(line);
    let mut serves = |low, high| {
        *window(line) = Window { low, high };
        question.search(line).next().is_some()
    };
    if low == high || serves(low, low) {
        return;
    }
    let (mut bad, mut good) = (low.0, high.0);
    while good - bad > 1 {
        let middle = bad + (good - bad) / 2;
        *(if serves(low, Time(middle)) { &mut good } else { &mut bad }) = middle;
    }
    let whole = Time((good as u64).next_multiple_of(Time::MILLISECOND.0 as u64).min(high.0 as u64) as i64);
    if !serves(whole, whole) {
        serves(Time(good), Time(good));
    }
}
