//! The arithmetic of time within a step. A clock is an interval once response times have blurred it.

use super::step::Outcome;
use super::{Configuration, Model, Timeout};
use crate::script::{Env, Fault, Interval, Script, Slot, Value};

impl Timeout {
    /// When it falls due, from now.
    pub fn due(&self, at: &Configuration) -> Outcome<Interval> {
        let limit = time(&mut Env::new(&at.values, &[]), self.limit())?;
        let gone = match self {
            Self::After(_) => Interval::real(0.0, at.late),
            Self::At(clock, _) => reading(&at.values[*clock]),
        };
        Ok(Interval::real((limit.low - gone.high).max(0.0), (limit.high - gone.low).max(0.0)))
    }
}

/// What a clock shows when the timeout that waits for it falls due.
pub(super) fn reading_at(at: &Configuration, clock: Slot, limit: &Script) -> Outcome<Interval> {
    Ok(time(&mut Env::new(&at.values, &[]), limit)?.extreme(reading(&at.values[clock]), f64::max))
}

const ANY_TIME: Interval = Interval::real(0.0, f64::INFINITY);

fn reading(clock: &Value) -> Interval {
    clock.to_interval().unwrap_or(ANY_TIME)
}

pub(super) fn after(clock: &Value, time: Interval) -> Value {
    clock.to_interval().map_or(Value::Unknown, |clock| clock.later(time).into())
}

#[inline]
pub(super) fn pass(model: &Model, values: &mut [Value], time: Interval) {
    if time.high > 0.0 {
        model.clocks().iter().for_each(|&clock| values[clock] = after(&values[clock], time));
    }
}

#[inline]
fn time(env: &mut Env, script: &Script) -> Outcome<Interval> {
    match env.value(script)? {
        Value::Number(time) if time >= 0.0 && time.is_finite() => Ok(Interval::point(time)),
        Value::Between(time) if time.high >= 0.0 => Ok(Interval::real(time.low.max(0.0), time.high)),
        Value::Unknown => Ok(ANY_TIME),
        other => Err(Fault::new(script, script.root.span, format!("`{}` is {other}, which is no time", script.text))),
    }
}

pub(super) fn window(env: &mut Env, least: &Script, most: &Script) -> Outcome<Interval> {
    match (time(env, least)?.low, time(env, most)?.high) {
        (low, high) if low <= high => Ok(Interval::real(low, high)),
        (low, high) => Err(Fault::new(most, most.root.span, format!("the response window {low}..{high} is empty"))),
    }
}
