//! Steps as the page steps through them. Each distinct step is written once, as a [`Move`], and a test is a list of
//! their positions, so a million steps take a few megabytes.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, Serializer};

use super::coverage::foreign;
use crate::diagnostic::Result;
use crate::model::{Data, Model, TransitionId};
use crate::script::Value;
use crate::suite::{Replay, Step, Test};
use crate::time;

/// Past so many distinct steps, new ones are shown without their data. Reproductions come first, and so keep theirs.
const MOST_MOVES: usize = 50_000;
/// Past so many steps in all, tests show only their beginnings, of so many steps.
const MOST_STEPS: usize = 2_000_000;
const BEGINNING: usize = 100;
/// The most characters of a variable's value.
const LONGEST_VALUE: usize = 300;

#[derive(Default, Serialize)]
pub struct Trace {
    steps: Vec<u32>,
    pub length: usize,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Move {
    transitions: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passes: Vec<u32>,
    reaches: Vec<u32>,
    action: String,
    expectation: String,
    to: Arc<str>,
    /// The bits of the least and the most time that passes.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "milliseconds")]
    time: Option<[u64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<(usize, String)>>,
}

pub struct Tracer<'a> {
    /// The model in which the tester picks among the system's choices, as the steps of a run show that it did.
    model: Cow<'a, Model>,
    book: Book,
}

#[derive(Default)]
struct Book {
    moves: IndexSet<Move, FxBuildHasher>,
    /// By transition: its move without data and, if it is plain, its one move with data.
    known: Vec<[Option<u32>; 2]>,
    /// How often each transition was taken.
    counts: Vec<u64>,
    written: usize,
}

/// One test on its way into the book.
struct Walk<'a> {
    model: &'a Model,
    book: &'a mut Book,
    replay: Replay<'a>,
    /// The variables as the page has them, until it no longer follows them.
    shown: Option<Vec<Value>>,
    trace: Trace,
}

impl<'a> Tracer<'a> {
    pub fn new(model: &'a Model) -> Self {
        let count = model.transitions.len();
        Self {
            model: model.hopeful(),
            book: Book { known: vec![[None; 2]; count], counts: vec![0; count], ..Book::default() },
        }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn moves(&self) -> Vec<&Move> {
        self.book.moves.iter().collect()
    }

    pub fn planned(&mut self, test: &Test) -> Trace {
        let mut walk = self.walk();
        test.steps().for_each(|(id, data)| walk.step(id, data, false));
        walk.trace
    }

    pub fn named<'s>(&mut self, steps: impl Iterator<Item = Cow<'s, Step>>) -> Result<Trace> {
        let mut walk = self.walk();
        for step in steps {
            let (id, data) = step.choice(walk.model, walk.replay.at.state).map_err(foreign)?;
            walk.replay.set(&step.set);
            walk.step(id, &data, !step.set.is_empty());
        }
        Ok(walk.trace)
    }

    /// How often each edge was taken since the last call.
    pub fn take_counts(&mut self) -> Vec<u64> {
        let mut taken = vec![0; self.model.edges.len()];
        for (transition, count) in self.model.transitions.iter().zip(self.book.counts.iter_mut().map(std::mem::take)) {
            transition.edges().for_each(|edge| taken[edge.index()] += count);
        }
        taken
    }

    fn walk(&mut self) -> Walk<'_> {
        let replay = Replay::new(&self.model);
        Walk {
            model: &self.model,
            book: &mut self.book,
            shown: Some(replay.at.values.clone()),
            replay,
            trace: Trace::default(),
        }
    }
}

impl Walk<'_> {
    fn step(&mut self, id: TransitionId, data: &Data, follows_set: bool) {
        self.book.counts[id.index()] += 1;
        self.trace.length += 1;
        if self.book.written < MOST_STEPS || self.trace.length <= BEGINNING {
            let is_plain = self.model.is_plain(id) && data.wait == 0.0 && !follows_set;
            let position = match self.book.known[id.index()][1].filter(|_| is_plain && self.shown.is_some()) {
                Some(known) => {
                    self.replay.skip_to(self.model[id].to);
                    known
                }
                None => self.with_data(id, data, is_plain).unwrap_or_else(|| self.without_data(id)),
            };
            self.trace.steps.push(position);
            self.book.written += 1;
        }
        self.replay.at.state = self.model[id].to;
    }

    fn with_data(&mut self, id: TransitionId, data: &Data, is_plain: bool) -> Option<u32> {
        let shown = self.shown.as_mut()?;
        let step = self.replay.step(id, data).ok()?;
        let mut changes = Vec::new();
        for (slot, (old, new)) in
            shown.iter_mut().zip(&self.replay.at.values).enumerate().filter(|(_, it)| it.0 != it.1)
        {
            changes.push((slot, spelled(self.model, slot, new)));
            old.clone_from(new);
        }
        let time = step.takes.unwrap_or_default().map(|takes| takes + step.wait.unwrap_or(0.0));
        let time = (time[1] > 0.0).then(|| time.map(f64::to_bits));
        let new = Move { time, changes: Some(changes), ..Move::new(self.model, id, &step) };
        let position = match self.book.moves.len() < MOST_MOVES || is_plain {
            true => self.book.moves.insert_full(new).0,
            false => self.book.moves.get_index_of(&new)?,
        };
        if is_plain {
            self.book.known[id.index()][1] = Some(position as u32);
        }
        Some(position as u32)
    }

    fn without_data(&mut self, id: TransitionId) -> u32 {
        self.shown = None;
        *self.book.known[id.index()][0].get_or_insert_with(|| {
            let step = Step { output: self.model[id].output.to_vec(), ..Step::tried(self.model, id, Data::NONE) };
            self.book.moves.insert_full(Move::new(self.model, id, &step)).0 as u32
        })
    }
}

impl Move {
    fn new(model: &Model, id: TransitionId, step: &Step) -> Self {
        let transition = &model[id];
        Self {
            transitions: transition.edges().map(|edge| edge.0).collect(),
            passes: transition.rules.passes.iter().map(|vertex| vertex.0).collect(),
            reaches: model[transition.to].vertices.iter().map(|vertex| vertex.0).collect(),
            action: step.action(),
            expectation: step.expectation(),
            to: step.to.clone(),
            time: None,
            changes: None,
        }
    }
}

/// A variable's value, for people.
pub fn spelled(model: &Model, slot: usize, value: &Value) -> String {
    let text = match value.to_interval().filter(|_| model.variables[slot].is_clock) {
        Some(clock) if clock.low == clock.high => time::show(clock.low),
        Some(clock) if clock.high.is_finite() => format!("{} to {}", time::show(clock.low), time::show(clock.high)),
        _ => value.to_string(),
    };
    text.char_indices().nth(LONGEST_VALUE).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

fn milliseconds<S: Serializer>(time: &Option<[u64; 2]>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|ends| ends.map(|end| Value::Number(f64::from_bits(end)).to_json())).serialize(serializer)
}
