//! Many short logs side by side, against which one claim is checked 64 events at a time.
//!
//! The monitor takes many invariants through one log. A search needs the opposite, so here each test on an event is a
//! row of bits. A step of a body is a shift and some `&`, and a `*` is an addition whose carry runs to the next input
//! (Cameron and others, "Bitwise data parallelism in regular expression matching", 2014).

use std::ops::Range;
use std::sync::{Arc, Mutex};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::invariants::Window;
use crate::invariants::derive::{Claim, Term};
use crate::logs::{NameId, Names, Time};
use crate::users::Happening;

/// An event. With the empty input, a blank that no match can cross.
#[derive(Clone, Copy)]
pub struct Cell {
    pub input: NameId,
    pub output: NameId,
    pub took: Time,
}

const BLANK: Cell = Cell { input: NameId::EMPTY, output: NameId::EMPTY, took: Time::ZERO };
/// The most words that are kept in rows, which is 256 MB.
const MOST_WORDS: usize = 1 << 25;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Test {
    IsEvent,
    Input(NameId),
    Output(NameId),
    Takes(Window),
}

#[derive(Default)]
pub struct Sieve {
    pub cells: Vec<Cell>,
    /// The words of each log.
    pub lanes: Vec<Range<usize>>,
    rows: Mutex<FxHashMap<Test, Arc<[u64]>>>,
}

impl Sieve {
    /// Adds a stretch of a session to the lane that is being filled.
    pub fn push<'a>(&mut self, events: impl IntoIterator<Item = &'a Happening>, names: &mut Names) {
        let cell = |event: &Happening| Cell {
            input: names.intern(&event.input),
            output: names.intern(&event.output),
            took: event.took,
        };
        self.cells.extend(events.into_iter().map(cell).chain([BLANK]));
    }

    pub fn end_lane(&mut self) {
        self.cells.resize(self.cells.len().next_multiple_of(64), BLANK);
        self.lanes.push(self.lanes.last().map_or(0, |lane| lane.end)..self.cells.len() / 64);
    }

    fn row(&self, test: Test) -> Arc<[u64]> {
        let rows = || self.rows.lock().expect("nothing panics while it holds the rows");
        if let Some(row) = rows().get(&test) {
            return row.clone();
        }
        let passes = |cell: &Cell| match test {
            Test::IsEvent => cell.input != NameId::EMPTY,
            Test::Input(input) => cell.input == input,
            Test::Output(output) => cell.output == output,
            Test::Takes(window) => window.contains(cell.took),
        };
        let word = |cells: &[Cell]| cells.iter().rev().fold(0, |word, cell| word << 1 | u64::from(passes(cell)));
        let (row, mut rows): (Arc<[u64]>, _) = (self.cells.chunks(64).map(word).collect(), rows());
        if rows.len() * row.len() < MOST_WORDS {
            rows.insert(test, row.clone());
        }
        row
    }

    /// The events at which a match of the body ends.
    pub fn matches(&self, body: &[Term]) -> Vec<u64> {
        let (events, mut marks) = (self.row(Test::IsEvent), Vec::new());
        for term in body {
            let input = term.input.map_or_else(|| events.clone(), |input| self.row(Test::Input(input)));
            let (mut before, mut carry) = (0, false);
            let mut moved = |mark: u64| mark << 1 | std::mem::replace(&mut before, mark) >> 63;
            if marks.is_empty() {
                marks = input.to_vec();
            } else if term.gap {
                for ((mark, input), events) in marks.iter_mut().zip(&*input).zip(&*events) {
                    let (next, others) = (moved(*mark), events & !input);
                    let sum;
                    (sum, carry) = (next & others).carrying_add(others, carry);
                    *mark = (sum | next) & input;
                }
            } else {
                marks.iter_mut().zip(&*input).for_each(|(mark, input)| *mark = moved(*mark) & input);
            }
            for test in term
                .output
                .map(Test::Output)
                .into_iter()
                .chain(term.takes.is_bounded().then_some(Test::Takes(term.takes)))
            {
                marks.iter_mut().zip(&*self.row(test)).for_each(|(mark, row)| *mark &= row);
            }
        }
        marks
    }

    /// The lanes in which a match ends in a wrong output or duration. Totals play no part.
    pub fn violated(&self, claim: &Claim) -> FixedBitSet {
        let (marks, reply) = (self.matches(&claim.body), &claim.reply);
        let outputs: Option<Vec<_>> = reply
            .outputs
            .as_ref()
            .map(|all| all.iter().chain([&NameId::EMPTY]).map(|&it| self.row(Test::Output(it))).collect());
        let takes = reply.takes.is_bounded().then(|| self.row(Test::Takes(reply.takes)));
        let right = |word: usize| {
            let named = outputs.as_ref().map_or(!0, |rows| rows.iter().fold(0, |any, row| any | row[word]));
            named & takes.as_ref().map_or(!0, |row| row[word])
        };
        let mut lanes = FixedBitSet::with_capacity(self.lanes.len());
        for (number, lane) in self.lanes.iter().enumerate() {
            lanes.set(number, lane.clone().any(|word| marks[word] != 0 && marks[word] & !right(word) != 0));
        }
        lanes
    }
}
