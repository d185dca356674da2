//! A mutant in production: it gets the inputs, data and waits of sessions that were simulated on the model.

use std::ops::Range;

use super::chances::Chances;
use super::suite::MOST_TIMEOUTS;
use crate::diagnostic::Result;
use crate::invariants::monitor::{self, Verdict};
use crate::invariants::{Invariant, Share};
use crate::logs::{Log, Time};
use crate::model::Configuration;
use crate::mutants::{Answer, Cue, Mutant, Mutants};
use crate::users::{Act, Happening, Simulator, Users};

/// The output of a mutant that has no transition for an input.
const REFUSED: &str = "(refused)";

pub struct Traffic<'a> {
    pub mutants: &'a Mutants<'a>,
    /// All sessions, end to end.
    acts: Vec<Act>,
    sessions: Vec<Range<usize>>,
    chances: Chances<'a>,
}

/// A session whose log differs from the model's.
pub struct Deviation {
    session: usize,
    pub events: Vec<Happening>,
    /// From the first event that differs to the last.
    pub differing: Range<usize>,
}

impl<'a> Traffic<'a> {
    /// So many events, shared equally among the users. Each `stream` of a seed gives others.
    pub fn simulate(mutants: &'a Mutants<'a>, users: &[Users], events: usize, seed: u64, stream: u32) -> Result<Self> {
        let mut simulated = Vec::new();
        for (number, own) in (u64::from(stream) << 32..).zip(users) {
            let sessions = Simulator::traffic(mutants.model, own, events.div_ceil(users.len()), seed, number);
            if sessions.is_empty() {
                return Err(own.idle());
            }
            simulated.extend(sessions.into_iter().enumerate());
        }
        // In turns, so that any stretch of the traffic has some of each.
        simulated.sort_by_key(|(turn, _)| *turn);
        let (mut acts, mut sessions) = (Vec::new(), Vec::new());
        for (_, mut session) in simulated {
            sessions.push(acts.len()..acts.len() + session.len());
            acts.append(&mut session);
        }
        Ok(Self { mutants, chances: Chances::new(mutants.model, acts.iter().map(|act| act.id)), acts, sessions })
    }

    fn logged(&self, steps: Range<usize>) -> impl Iterator<Item = &Happening> {
        self.acts[steps].iter().filter_map(|act| act.event.as_ref())
    }

    /// The sessions in which the mutant's log is not the model's, in order.
    pub fn deviations(&self, mutant: &Mutant) -> impl Iterator<Item = Deviation> {
        let mut position = 0;
        std::iter::from_fn(move || {
            loop {
                let first = self.chances.next(mutant, position)?;
                let session = self.sessions.partition_point(|session| session.end <= first);
                position = self.sessions[session].end;
                if let Some(deviation) = self.replay(mutant, session, first) {
                    return Some(deviation);
                }
            }
        })
    }

    fn replay(&self, mutant: &Mutant, session: usize, first: usize) -> Option<Deviation> {
        let Range { start, end } = self.sessions[session];
        let (mut events, mut differing, mut copied) = (Vec::new(), None::<Range<usize>>, start);
        let (mut step, mut at, mut own) = (first, self.acts[first].before.clone(), Vec::new());
        while step < end {
            let is_alive = self.act(mutant, &self.acts[step], &mut at, &mut own);
            if is_alive && own == self.acts[step].event.as_slice() {
                own.clear();
            } else {
                events.extend(self.logged(copied..step).cloned());
                let begin = differing.map_or(events.len(), |known| known.start);
                events.append(&mut own);
                (differing, copied) = (Some(begin..events.len()), if is_alive { step + 1 } else { end });
            }
            step = if is_alive { step + 1 } else { end };
            if step < end && at == self.acts[step].before {
                step = self.chances.next(mutant, step).unwrap_or(end);
                self.acts.get(step).into_iter().for_each(|act| at.clone_from(&act.before));
            }
        }
        let differing = differing?;
        events.extend(self.logged(copied..end).cloned());
        Some(Deviation { session, events, differing })
    }

    /// Adds what the mutant logs for one act. False if its scripts fail, which ends the session.
    fn act(&self, mutant: &Mutant, act: &Act, at: &mut Configuration, events: &mut Vec<Happening>) -> bool {
        let (model, mut cue) = (self.mutants.model, Cue { aim: act.id, wait: act.wait, args: &act.args });
        for _ in 0..MOST_TIMEOUTS {
            let (attempt, is_early) = match self.mutants.answer(mutant, at, cue) {
                Answer::Takes(attempt) => (attempt, false),
                Answer::Early(attempt) => (attempt, true),
                Answer::Refuses => {
                    events.extend(act.event.iter().map(|event| Happening { output: REFUSED.into(), ..event.clone() }));
                    return true;
                }
                Answer::Sleeps => return true,
                Answer::Undecided => return false,
            };
            let Some(event) = Happening::play(model, &attempt, at, act.luck) else { return false };
            events.extend(event);
            if !is_early {
                return true;
            }
            cue.wait -= attempt.wait.high;
        }
        false
    }

    /// For each invariant, whether the log of a mutant, or else of the model, violates it. For a mutant, the model's
    /// own log must violate none.
    pub fn violated(&self, invariants: &[Invariant], mutant: Option<&Mutant>) -> Result<Vec<bool>> {
        let needs_all = mutant.is_none() || invariants.iter().any(|invariant| invariant.share != Share::ALL);
        let mut deviations = mutant.into_iter().flat_map(|mutant| self.deviations(mutant)).peekable();
        let (mut log, mut now, mut size, mut session) = (Log::default(), Time::ZERO, 64, 0);
        while !invariants.is_empty() && (needs_all || deviations.peek().is_some()) && session < self.sessions.len() {
            let mut add = |event: &Happening| event.log(&mut log, &session.to_string(), &mut now);
            match deviations.next_if(|deviation| !needs_all || deviation.session == session) {
                Some(deviation) => deviation.events.iter().for_each(&mut add),
                None => self.logged(self.sessions[session].clone()).for_each(&mut add),
            }
            session += 1;
            // Most mutants that are flagged at all are flagged early.
            let is_over = if needs_all { session == self.sessions.len() } else { deviations.peek().is_none() };
            if is_over || !needs_all && log.events.len() >= size {
                let outcomes = monitor::check(invariants, &log, monitor::Options::default())?;
                let violated: Vec<bool> = outcomes.iter().map(|outcome| outcome.verdict == Verdict::Violated).collect();
                if violated.contains(&true) {
                    return Ok(violated);
                }
                (log, size) = (Log::default(), 8 * size);
            }
        }
        Ok(vec![false; invariants.len()])
    }
}
