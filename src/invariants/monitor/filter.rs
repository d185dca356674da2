//! The untimed part of matching: shift-and over all the positions of a bank, with one bit for each in every session.
//!
//! A bit is set while some attempt awaits its position. Times are not looked at, so a bit that fires is only a reason to
//! look at the attempts.

use rustc_hash::FxHashMap;

use super::classes::Classes;
use crate::invariants::language::NameSet;

/// An event as the filter sees it: its session, and the classes of its names.
#[derive(Clone, Copy)]
pub struct Key {
    pub session: u32,
    pub input: u32,
    pub output: u32,
}

/// The reported bits of one word that fired at one event.
#[derive(Clone, Copy, Default)]
pub struct Hit {
    pub bits: u64,
    pub word: u32,
    pub event: u32,
}

/// How one bit behaves.
#[derive(Clone, Copy, Default)]
pub struct Bit {
    /// It is awaited at every event, and not only after the bit before it has fired.
    pub always: bool,
    /// It stays awaited until it fires.
    pub waits: bool,
    /// It fires whatever the output.
    pub lenient: bool,
    /// An unknown output fits it. So it is for the events that can avert a violation.
    pub trusting: bool,
    /// Its firing is reported.
    pub reported: bool,
}

#[derive(Clone, Copy, Default)]
struct Word {
    always: u64,
    waits: u64,
    lenient: u64,
    reported: u64,
}

/// For inputs or for outputs: the bits that each class of names fits.
#[derive(Default)]
struct Masks {
    /// The bits whose set lists each member.
    listing: FxHashMap<usize, Vec<usize>>,
    negated: Vec<u64>,
    /// One row of words for each class. The first is that of unknown names.
    rows: Vec<u64>,
}

impl Masks {
    fn add(&mut self, bit: usize, set: &NameSet, classes: &mut Classes) {
        self.negated.resize(bit / 64 + 1, 0);
        self.rows.resize(bit / 64 + 1, 0);
        self.negated[bit / 64] |= u64::from(set.negated) << (bit % 64);
        self.rows[bit / 64] |= u64::from(*set == NameSet::ANY) << (bit % 64);
        set.names.iter().for_each(|name| self.listing.entry(classes.member(name)).or_default().push(bit));
    }

    fn learn(&mut self, classes: &Classes) {
        for members in classes.since(self.rows.len() / self.negated.len()) {
            let start = self.rows.len();
            self.rows.resize(start + self.negated.len(), 0);
            let row = &mut self.rows[start..];
            let bits = members.iter().filter_map(|member| self.listing.get(member)).flatten();
            bits.for_each(|bit| row[bit / 64] |= 1 << (bit % 64));
            row.iter_mut().zip(&self.negated).for_each(|(word, negated)| *word ^= negated);
        }
    }
}

#[derive(Default)]
pub struct Filter {
    length: usize,
    words: Vec<Word>,
    inputs: Masks,
    outputs: Masks,
    /// One row of words for each session.
    awaited: Vec<u64>,
}

impl Filter {
    /// Adds the next bit.
    pub fn add(&mut self, input: &NameSet, output: &NameSet, bit: Bit, classes: &mut Classes) {
        self.inputs.add(self.length, input, classes);
        self.outputs.add(self.length, output, classes);
        self.outputs.rows[self.length / 64] |= u64::from(bit.trusting) << (self.length % 64);
        self.words.resize(self.length / 64 + 1, Word::default());
        let (word, shift) = (&mut self.words[self.length / 64], self.length % 64);
        word.always |= u64::from(bit.always) << shift;
        word.waits |= u64::from(bit.waits) << shift;
        word.lenient |= u64::from(bit.lenient) << shift;
        word.reported |= u64::from(bit.reported) << shift;
        self.length += 1;
    }

    /// The bits of a word that an output fits.
    #[inline]
    pub fn fitting(&self, output: u32, word: u32) -> u64 {
        self.outputs.rows[output as usize * self.words.len() + word as usize]
    }

    /// Runs events through the filter, and says how many hits it has put at the start of `hits`. They come in the order of
    /// the events, and for each from the last word down.
    pub fn scan(&mut self, keys: &[Key], sessions: usize, classes: &Classes, hits: &mut Vec<Hit>) -> usize {
        self.inputs.learn(classes);
        self.outputs.learn(classes);
        self.awaited.resize(sessions * self.words.len(), 0);
        hits.resize(hits.len().max(keys.len() * self.words.len()), Hit::default());
        match self.words.len() {
            1 => self.scan_words(1, keys, hits),
            width => self.scan_words(width, keys, hits),
        }
    }

    /// Inlined so that the usual width of one word compiles to a loop without branches.
    #[inline(always)]
    fn scan_words(&mut self, width: usize, keys: &[Key], hits: &mut [Hit]) -> usize {
        let (words, inputs, outputs) = (&self.words[..width], &self.inputs.rows[..], &self.outputs.rows[..]);
        let all_awaited = &mut self.awaited[..];
        let mut count = 0;
        for (key, event) in keys.iter().zip(0..) {
            let (first, mut carry) = (count, 0);
            for (index, word) in words.iter().enumerate() {
                let awaited = &mut all_awaited[key.session as usize * width + index];
                let output = outputs[key.output as usize * width + index] | word.lenient;
                let fired = (*awaited | word.always) & inputs[key.input as usize * width + index] & output;
                *awaited = fired << 1 | carry | (*awaited & word.waits & !fired);
                carry = fired >> 63;
                hits[count] = Hit { bits: fired & word.reported, word: index as u32, event };
                count += usize::from(fired & word.reported != 0);
            }
            if width > 1 {
                hits[first..count].reverse();
            }
        }
        count
    }

    pub fn keep_sessions(&mut self, kept: &[usize]) {
        self.awaited = keep_rows(&self.awaited, self.words.len(), kept);
    }
}

/// The kept rows of a table with one row for each session.
pub fn keep_rows<T: Copy>(table: &[T], width: usize, kept: &[usize]) -> Vec<T> {
    kept.iter().flat_map(|row| &table[row * width..][..width]).copied().collect()
}
