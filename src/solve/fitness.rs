//! How far data is from taking a step: a reading of all that the step function demands.

use super::Task;
use crate::model::{Attempt, Configuration, Data, Demand};
use crate::script::{Env, Fault, Interval, MISS, Truth};

/// The distance of a step whose scripts fault. Nothing shows the way out, so any other miss should be better.
const FAULT: f64 = 1e18;

impl Task<'_> {
    /// The distance of `data` from taking the step at `position`, which is 0 just when it is valid. With `forced`, the
    /// step is taken whatever its distance.
    #[inline]
    pub(super) fn advance(
        &self,
        at: &mut Configuration,
        position: usize,
        data: &Data,
        margin: f64,
        forced: bool,
    ) -> f64 {
        self.try_advance(at, position, data, margin, forced).unwrap_or_else(|_| {
            at.state = self.model[self.path[position]].to;
            FAULT
        })
    }

    #[inline]
    fn try_advance(
        &self,
        at: &mut Configuration,
        position: usize,
        data: &Data,
        margin: f64,
        forced: bool,
    ) -> Result<f64, Box<Fault>> {
        let (id, is_last) = (self.path[position], position + 1 == self.path.len());
        let attempt = Attempt::new(self.model, at, id, Interval::point(data.wait), &data.args)?;
        let mut total = 0.0;
        attempt.demands(at, margin, |demand| distance(demand).map(|distance| total += distance))?;
        if is_last {
            for clause in self.clauses {
                total += attempt.guard_env(at)?.distance_of(clause.script, clause.expr, clause.wanted)?;
            }
        }
        if total > 0.0 && (!forced || is_last && self.after.is_none()) {
            return Ok(total);
        }
        match self.conclude(&attempt, at, margin, is_last) {
            Ok(rest) => Ok(total + rest),
            // An action may well fault where its guard is false.
            Err(_) if total > 0.0 => {
                at.state = attempt.transition.to;
                Ok(total + MISS)
            }
            Err(fault) => Err(fault),
        }
    }

    /// Takes the step, and gives the distance of what must hold afterwards.
    #[inline]
    fn conclude(
        &self,
        attempt: &Attempt,
        at: &mut Configuration,
        margin: f64,
        is_last: bool,
    ) -> Result<f64, Box<Fault>> {
        attempt.fire_with_margin(at, margin)?;
        if self.model.reply_may_fail(attempt.id) {
            let expected = attempt.expected(at)?;
            if expected.outputs.iter().flatten().any(|(_, truth)| *truth == Truth::Maybe) {
                return Ok(MISS);
            }
        }
        self.after.filter(|_| is_last).map_or(Ok(0.0), |after| Env::new(&at.values, &[]).distance(after, true))
    }
}

/// A timeout is avoided by its guard or by a shorter wait, whichever is nearer.
#[inline]
pub fn distance(mut demand: Demand) -> Result<f64, Box<Fault>> {
    let by_guard = demand.guard.map(|guard| demand.env.distance(guard, demand.wanted)).transpose()?;
    Ok(match (by_guard, demand.overdue) {
        (Some(distance), None) | (Some(distance @ 0.0), _) => distance,
        // The guard's own distance would be a plateau for the wait, so the two are blended.
        (Some(distance), Some(overdue)) => MISS + distance * overdue / (distance + overdue),
        (None, overdue) => MISS + overdue.unwrap_or(0.0),
    })
}
