//! The data of some sites as a vector of numbers, which is all that a search sees.
//!
//! A number is one gene, and a boolean or a choice is its index. A string or a list is its length and then a gene for
//! each character or item that it may have.

use std::ops::Range;
use std::sync::Arc;

use super::Task;
use super::sites::Site;
use crate::model::{Data, Domain};
use crate::script::{Builtin, Expr, Kind, Value};
use crate::search::Gene;

/// A character's gene is its distance from this one.
const PLAIN_CHARACTER: f64 = 'a' as u32 as f64;
/// A longer string repeats the plain character.
const MOST_CHARACTER_GENES: usize = 64;
const LONGEST_TEXT: f64 = 100_000.0;

#[derive(Clone, Default)]
pub struct Genome<'a> {
    sites: Vec<(Site<'a>, Range<usize>)>,
    pub genes: Vec<Gene>,
    /// What the data holds now.
    pub values: Vec<f64>,
    /// What a person would pick.
    pub plain: Vec<f64>,
    /// Whether it is a number that the tester will read, and so better round.
    pub is_quantity: Vec<bool>,
}

/// What the conditions on a path suggest about its strings.
#[derive(Clone, Copy)]
struct Texts {
    longest: f64,
    last_character: f64,
}

impl<'a> Genome<'a> {
    /// Encodes the data at `sites`, for the sake of the steps in `window`.
    pub fn new(task: &Task, sites: &[Site<'a>], window: Range<usize>, data: &[Data]) -> Self {
        let (mut genome, mut texts) = (Self::default(), None);
        for site in sites {
            let start = genome.genes.len();
            let mut texts = || *texts.get_or_insert_with(|| Texts::of(task, window.clone()));
            match site.argument {
                Some(_) => genome.encode(site.domain, &site.get(data), &mut texts),
                None => {
                    let microseconds = Gene { low: 0.0, high: super::sites::LONGEST_WAIT, decimals: 3 };
                    genome.push(microseconds, data[site.position].wait, 0.0, false);
                }
            }
            genome.sites.push((*site, start..genome.genes.len()));
        }
        genome
    }

    fn push(&mut self, gene: Gene, value: f64, plain: f64, is_quantity: bool) {
        self.genes.push(gene);
        self.values.push(value);
        self.plain.push(plain);
        self.is_quantity.push(is_quantity);
    }

    fn encode(&mut self, domain: &Domain, value: &Value, texts: &mut dyn FnMut() -> Texts) {
        let plain = || domain.plainest().to_number();
        match (domain, value) {
            (&Domain::Whole(low, high), _) => self.push(Gene::whole(low, high), value.to_number(), plain(), true),
            (&Domain::Real(low, high), _) => {
                let decimals = (6.0 - (high - low).log10().floor()).clamp(6.0, 300.0) as i32;
                self.push(Gene { low, high, decimals }, value.to_number(), plain(), true);
            }
            (Domain::Bool, _) => self.push(Gene::whole(0.0, 1.0), value.to_number(), 1.0, false),
            (Domain::Choice(choices), _) => {
                let index = choices.iter().position(|choice| choice == value).unwrap_or(0);
                self.push(Gene::whole(0.0, choices.len() as f64 - 1.0), index as f64, 0.0, false);
            }
            (Domain::List(member, least, most), Value::List(items)) => {
                self.push(
                    Gene::whole(*least as f64, *most as f64),
                    items.len() as f64,
                    1.clamp(*least, *most) as f64,
                    false,
                );
                // Every item takes the same number of genes.
                let mut texts = (**member == Domain::Text).then(&mut *texts).unwrap_or(Texts::SHORT);
                items.iter().for_each(|item| texts.admit(item));
                for index in 0..*most {
                    self.encode(member, items.get(index).unwrap_or(&member.plainest()), &mut || texts);
                }
            }
            _ => {
                let (text, mut texts) = (value.to_text(), texts());
                texts.admit(value);
                self.push(Gene::whole(0.0, texts.longest), text.chars().count() as f64, 1.0, false);
                let gene = Gene::whole(32.0 - PLAIN_CHARACTER, texts.last_character - PLAIN_CHARACTER);
                let codes = text.chars().map(|character| f64::from(u32::from(character)) - PLAIN_CHARACTER);
                for code in codes.chain(std::iter::repeat(0.0)).take(MOST_CHARACTER_GENES.min(texts.longest as usize)) {
                    self.push(gene, code, 0.0, false);
                }
            }
        }
    }

    /// Makes `data` hold `values`. Sites whose genes are unchanged are left alone, so nothing is lost by encoding.
    #[inline]
    pub fn write(&mut self, values: &[f64], data: &mut [Data]) {
        for (site, range) in &self.sites {
            let (old, new) = (&mut self.values[range.clone()], &values[range.clone()]);
            if old
                .iter_mut()
                .zip(new)
                .fold(false, |changed, (old, new)| changed | (std::mem::replace(old, *new) != *new))
            {
                site.set(data, decode(site.domain, new));
            }
        }
    }

    /// Whether decoding may not give back what was encoded, as with a very long string.
    pub fn is_lossy(&self) -> bool {
        self.sites.iter().any(|(_, range)| range.len() > 1)
    }

    /// Waits become whole milliseconds, up to `longest`.
    pub fn limit_waits(&mut self, longest: f64) {
        for (_, range) in self.sites.iter().filter(|(site, _)| site.argument.is_none()) {
            self.genes[range.start] = Gene::whole(0.0, longest);
        }
    }
}

#[inline]
fn decode(domain: &Domain, genes: &[f64]) -> Value {
    match domain {
        Domain::Whole(..) | Domain::Real(..) => Value::Number(genes[0]),
        Domain::Bool => Value::Bool(genes[0] != 0.0),
        Domain::Choice(choices) => choices[genes[0] as usize].clone(),
        Domain::List(member, _, most) => {
            let items = genes[1..].chunks(((genes.len() - 1) / (*most).max(1)).max(1)).take(genes[0] as usize);
            Value::List(Arc::new(items.map(|item| decode(member, item)).collect()))
        }
        Domain::Text | Domain::Absent => {
            let codes = genes[1..].iter().chain(std::iter::repeat(&0.0)).take(genes[0] as usize);
            let text: String =
                codes.map(|code| char::from_u32((code + PLAIN_CHARACTER) as u32).unwrap_or('a')).collect();
            text.as_str().into()
        }
    }
}

impl Texts {
    const SHORT: Self = Self { longest: 12.0, last_character: '~' as u32 as f64 };

    fn of(task: &Task, window: Range<usize>) -> Self {
        let mut texts = Self::SHORT;
        let is_length = |node: &Expr| matches!(node.kind, Kind::Call(Builtin::Length, _));
        for node in window.flat_map(|position| task.conditions(position)).flat_map(|script| script.root.walk()) {
            match &node.kind {
                Kind::Constant(value) => texts.admit(value),
                Kind::Compare(..) if node.walk().any(is_length) => {
                    let lengths = task.numbers_in(node).filter(|&length| length < LONGEST_TEXT);
                    texts.longest = lengths.fold(texts.longest, |longest, length| longest.max(length.ceil() + 1.0));
                }
                _ => {}
            }
        }
        texts
    }

    /// Makes room for this value, if it is a string.
    fn admit(&mut self, value: &Value) {
        if let Value::Text(text) = value {
            self.longest = self.longest.max(text.chars().count() as f64);
            self.last_character = text.chars().map(|own| u32::from(own).into()).fold(self.last_character, f64::max);
        }
    }
}
