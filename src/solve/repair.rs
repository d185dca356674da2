//! The default search: walk the path with plain data, and mend each step that blocks.
//!
//! The step's own data is tried first, then that of the earlier steps that it depends on. Each means gets a small
//! allowance at first and four times as much in the next round, so an easy step never pays for a hard one.

use std::ops::Range;

use super::constraints::LONGEST_WINDOW;
use super::sites::Site;
use super::{Blocked, Solver, Task};
use crate::model::{Configuration, Data};
use crate::script::Value;
use crate::search::stream;

const FIRST_ALLOWANCE: u64 = 1000;
/// The solver is asked in the first round, and with a greater allowance in this one.
const LAST_SOLVER_ROUND: usize = 3;

pub struct Repair<'a> {
    pub task: Task<'a>,
    pub data: Vec<Data>,
    pub margins: Vec<f64>,
    /// Whether the arguments are settled, and only waits may move.
    pub waits_only: bool,
    /// The configuration before each step, as far as the walk has come.
    pub trail: Vec<Configuration>,
    /// The steps evaluated so far.
    pub work: u64,
    /// The runs along the path, or a part of it, so far.
    pub evaluations: u64,
    scratch: Configuration,
}

/// Some consecutive steps, the last of which blocks, and the choices that may change among them.
pub struct Window<'a> {
    pub steps: Range<usize>,
    pub sites: Vec<Site<'a>>,
}

/// What came of one means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// The data now takes every step of the window.
    Solved,
    /// No data takes them, from the configuration before the window.
    Refuted,
    Open,
}

impl<'a> Repair<'a> {
    pub fn new(task: Task<'a>) -> Self {
        let data = task.path.iter().enumerate().map(|(position, &id)| {
            let mut data = task.model.plainest_data(id);
            if let Some(hint) = task.hint.get(position) {
                data.wait = if task.model.clocks().is_empty() { 0.0 } else { hint.wait.max(0.0) };
                for ((own, hinted), parameter) in data.args.iter_mut().zip(&hint.args).zip(task.model.parameters(id)) {
                    if parameter.domain.contains(hinted) {
                        own.clone_from(hinted);
                    }
                }
            }
            data
        });
        let (margins, trail, scratch) =
            (vec![task.margin; task.path.len()], vec![task.start.clone()], task.start.clone());
        Self { task, data: data.collect(), margins, waits_only: false, trail, work: 0, evaluations: 1, scratch }
    }

    /// Takes these steps, mending the data where it has to. The trail must reach their start.
    pub fn walk(&mut self, steps: Range<usize>) -> Result<(), Blocked> {
        let (mut position, mut mended) = (steps.start, None);
        self.trail.truncate(position + 1);
        while position < steps.end {
            let mut at = self.trail[position].clone();
            if at.state != self.task.model[self.task.path[position]].from {
                return Err(self.blocked(position, true));
            }
            if self.is_valid(&mut at, position) {
                self.trail.push(at);
                position += 1;
            } else if mended.is_some_and(|mended| position <= mended) {
                return Err(self.blocked(position, false));
            } else {
                mended = Some(position);
                position = self.mend(position)?;
                self.trail.truncate(position + 1);
            }
        }
        Ok(())
    }

    /// Takes every step with the data as it is.
    pub fn replay(&mut self) -> Result<(), Blocked> {
        for position in 0..self.data.len() {
            let mut at = self.trail[position].clone();
            if !self.is_valid(&mut at, position) {
                return Err(self.blocked(position, false));
            }
            self.trail.push(at);
        }
        Ok(())
    }

    /// Takes a step by the step function itself, so that no fault in a search can yield an invalid test.
    fn is_valid(&mut self, at: &mut Configuration, position: usize) -> bool {
        let task = &self.task;
        let has_more = position + 1 == task.path.len() && (!task.clauses.is_empty() || task.after.is_some());
        task.model.step_with_margin(at, task.path[position], &self.data[position], self.margins[position]).is_ok()
            && (!has_more || self.distance(position..position + 1) == 0.0)
    }

    /// Changes data so that the step at `last` is valid, and gives the first step that was changed.
    fn mend(&mut self, last: usize) -> Result<usize, Blocked> {
        let limit = self.work.saturating_add(self.task.budget);
        let mut allowance = FIRST_ALLOWANCE.min(self.task.budget);
        let own = self.window(last, self.task.sites(last).collect());
        let mut nearest = self.data[last].clone();
        let mut locally = if own.sites.is_empty() { Verdict::Refuted } else { self.bisect(&own, 1) };
        // The solver is quick at all that is linear, so numbers get only a short descent before it.
        let asks = self.task.solver != Solver::None;
        let is_brief = asks && own.sites.iter().all(Site::is_numeric);
        if locally == Verdict::Open {
            locally = self.climb(&own, if is_brief { allowance / 10 } else { allowance }, None, &mut nearest);
        }
        if locally == Verdict::Open && asks {
            locally = self.constrain(&own, 1, allowance / 2).0;
        }
        if locally == Verdict::Open && !(asks && self.waits_only) {
            locally = self.bisect(&own, allowance);
        }
        let is_alone = (0..last).rev().all(|position| self.task.sites(position).next().is_none());
        match locally {
            Verdict::Solved => return Ok(last),
            Verdict::Refuted if is_alone => return Err(Blocked { data: nearest, ..self.blocked(last, true) }),
            _ => {}
        }

        let slice = self.window(last, self.task.slice(last));
        let whole = Window { steps: 0..last + 1, sites: slice.sites.clone() };
        let mut rng = stream(self.task.seed, last as u64);
        let (mut verdict, mut first) = (Verdict::Open, slice.steps.start);
        for round in 0.. {
            let share = allowance.saturating_mul(slice.steps.len() as u64).min(limit.saturating_sub(self.work) / 2);
            if asks && (round == 0 || round == LAST_SOLVER_ROUND && self.task.solver == Solver::BuiltIn) {
                let (answer, changed) = self.constrain(
                    &slice,
                    LONGEST_WINDOW,
                    share.saturating_mul(16).min(limit.saturating_sub(self.work) / 2),
                );
                (verdict, first) = (answer, if answer == Verdict::Solved { changed } else { first });
            }
            if verdict == Verdict::Open && (round > 0 || slice.steps.len() > 1) {
                verdict = self.climb(&slice, share, (round > 0).then_some(&mut rng), &mut Data::default());
            }
            if verdict == Verdict::Open {
                verdict = self.bisect(&whole, share);
            }
            if verdict != Verdict::Open || share < allowance || slice.sites.is_empty() || allowance == 0 {
                break;
            }
            allowance *= 4;
        }
        match verdict {
            Verdict::Solved => Ok(first),
            _ => Err(Blocked { data: nearest, ..self.blocked(last, verdict == Verdict::Refuted) }),
        }
    }

    /// The steps from the first of `sites` to `last`.
    pub fn window(&self, last: usize, mut sites: Vec<Site<'a>>) -> Window<'a> {
        sites.retain(|site| !self.waits_only || site.argument.is_none());
        Window { steps: sites.iter().map(|site| site.position).min().unwrap_or(last)..last + 1, sites }
    }

    /// The sum of the distances of these steps. Unlike the approach level, it lets a search trade one against another.
    #[inline]
    pub fn distance(&mut self, steps: Range<usize>) -> f64 {
        self.scratch.clone_from(&self.trail[steps.start]);
        self.work += steps.len() as u64;
        self.work += self.data[steps.clone()].iter().flat_map(|data| &data.args).map(weight).sum::<u64>();
        self.evaluations += 1;
        let last = steps.end - 1;
        let forced = |position| position < last || self.task.after.is_some();
        steps.map(|k| self.task.advance(&mut self.scratch, k, &self.data[k], self.margins[k], forced(k))).sum()
    }

    fn blocked(&self, position: usize, proved: bool) -> Blocked {
        Blocked { position, proved, at: self.trail[position].clone(), data: self.data[position].clone() }
    }
}

/// What an argument adds to the work of a step, in steps.
#[inline]
fn weight(value: &Value) -> u64 {
    match value {
        Value::Text(text) => text.len() as u64 / 16,
        Value::List(items) => items.len() as u64 / 4,
        _ => 0,
    }
}
