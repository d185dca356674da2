//! A YAML or JSON file as a flat tree in which every node knows its place. Scalars keep their spelling, so that the
//! reader decides what `010` or `no` means from the key that it stands under.

mod json;
mod yaml;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Result};
use crate::script::{Map, Value};
use crate::source::{Place, Source};

const MAX_DEPTH: usize = 100;
/// A text of more bytes than this is validated and read at the same time.
const WORTH_A_THREAD: usize = 1 << 20;

pub struct Document {
    pub source: Arc<Source>,
    /// Each node before its children. A map's children are its keys and values in turn.
    nodes: Vec<Stored>,
    /// The scalars whose text differs from their spelling in the file.
    unescaped: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A scalar without quotes: a number, `true`, `null` or, in YAML, any word.
    Bare,
    Quoted,
    List,
    Map,
}

#[derive(Clone, Copy)]
struct Stored {
    shape: Shape,
    start: u32,
    end: u32,
    /// For a list or map, the number of nodes inside it. For a scalar, 0 or its number in `unescaped`.
    extra: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    index: usize,
}

impl Document {
    /// JSON if the file's name says so, or if it is valid JSON; otherwise YAML.
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let mut document = Self { source: source.clone(), nodes: Vec::new(), unescaped: Vec::new() };
        if source.text.trim().is_empty() {
            return Err(Diagnostic::new(format!("{} is empty", source.name)));
        }
        let (validity, read) = match source.text.len() > WORTH_A_THREAD {
            true => rayon::join(|| json::validate(source), || json::read(&mut document)),
            false => (json::validate(source), json::read(&mut document)),
        };
        match validity {
            Ok(()) => read?,
            Err(error) if source.name.to_lowercase().ends_with(".json") => return Err(error),
            Err(_) => {
                (document.nodes, document.unescaped) = Default::default();
                yaml::read(&mut document)?;
            }
        }
        Ok(document)
    }

    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    fn push(&mut self, shape: Shape, bytes: std::ops::Range<usize>, unescaped: Option<String>) {
        let extra = unescaped.map_or(0, |text| {
            self.unescaped.push(text);
            self.unescaped.len() as u32
        });
        self.nodes.push(Stored { shape, start: bytes.start as u32, end: bytes.end as u32, extra });
    }

    /// Begins a list or map, and notes it among those that are `open`.
    fn open(&mut self, shape: Shape, at: usize, open: &mut Vec<usize>) -> Result<()> {
        if open.len() == MAX_DEPTH {
            let message = format!("this nests deeper than the limit of {MAX_DEPTH}");
            return Err(Diagnostic::new(message).at(&self.source.place(at..at + 1)));
        }
        open.push(self.nodes.len());
        self.push(shape, at..at, None);
        Ok(())
    }

    fn close(&mut self, end: usize, open: &mut Vec<usize>) {
        if let Some(index) = open.pop() {
            let inside = (self.nodes.len() - index - 1) as u32;
            (self.nodes[index].extra, self.nodes[index].end) = (inside, end as u32);
        }
    }
}

impl<'a> Node<'a> {
    fn stored(self) -> Stored {
        self.document.nodes[self.index]
    }

    pub fn shape(self) -> Shape {
        self.stored().shape
    }

    pub fn place(self) -> Place {
        self.document.source.place(self.stored().start as usize..self.stored().end as usize)
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.place())
    }

    fn size(self) -> usize {
        1 + if matches!(self.shape(), Shape::List | Shape::Map) { self.stored().extra as usize } else { 0 }
    }

    fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let (mut index, end) = (self.index + 1, self.index + self.size());
        std::iter::from_fn(move || {
            let child = (index < end).then_some(Node { index, ..self })?;
            index += child.size();
            Some(child)
        })
    }

    /// A scalar's text.
    pub fn scalar(self) -> Option<&'a str> {
        let Stored { shape, start, end, extra } = self.stored();
        match (shape, extra) {
            (Shape::List | Shape::Map, _) => None,
            (_, 0) => Some(&self.document.source.text[start as usize..end as usize]),
            _ => Some(&self.document.unescaped[extra as usize - 1]),
        }
    }

    pub fn is_null(self) -> bool {
        self.shape() == Shape::Bare && matches!(self.scalar(), Some("" | "~" | "null"))
    }

    /// A name, or any other single text. `what` is how an error calls it.
    pub fn text(self, what: &str) -> Result<&'a str> {
        match self.scalar() {
            Some(text) if !self.is_null() && !text.trim().is_empty() => Ok(text),
            Some(_) => Err(self.error(format!("{what} is empty"))),
            None => Err(self.error(format!("{what} must be a single text")).help("put it in quotes if it is one")),
        }
    }

    pub fn number(self, what: &str) -> Result<f64> {
        self.scalar().and_then(number_in).ok_or_else(|| self.error(format!("{what} must be a number")))
    }

    /// The items of a list. A single value counts as a list of one, and null as none.
    pub fn items(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let is_list = self.shape() == Shape::List;
        let single = (!is_list && !self.is_null()).then_some(self);
        self.children().take_while(move |_| is_list).chain(single)
    }

    /// The value under a key, if this is a map that has it, and it is not null.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.pairs()
            .find(|(name, _)| name.scalar() == Some(key))
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    }

    fn pairs(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut children = self.children().take_while(move |_| self.shape() == Shape::Map);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// Visits a map's keys and values, and then those that YAML's `<<` merges into it, with `true`.
    fn visit(
        self,
        what: &str,
        visit: &mut impl FnMut(Node<'a>, Node<'a>, bool) -> Result<()>,
        merged: bool,
    ) -> Result<()> {
        if self.shape() != Shape::Map && !self.is_null() {
            return Err(self.error(format!("{what} must be a map of keys and values")));
        }
        let mut merges = None;
        for (key, value) in self.pairs() {
            match key.shape() == Shape::Bare && key.scalar() == Some("<<") {
                true => merges = Some(value),
                false => visit(key, value, merged)?,
            }
        }
        merges.into_iter().flat_map(Node::items).try_for_each(|map| map.visit(what, visit, true))
    }

    /// The name, key and value of each entry of a map whose keys the author chooses.
    pub fn entries(self, what: &str) -> Result<Vec<(&'a str, Node<'a>, Node<'a>)>> {
        let (mut entries, mut seen) = (Vec::new(), FxHashSet::default());
        let mut add = |key: Node<'a>, value, merged: bool| {
            let name = key.scalar().ok_or_else(|| key.error("a key must be a single text"))?;
            match seen.insert(name) {
                true => entries.push((name, key, value)),
                false if merged => {}
                false => return Err(key.error(format!("`{name}` is given twice"))),
            }
            Ok(())
        };
        self.visit(what, &mut add, false)?;
        Ok(entries)
    }

    /// The values of a map that may have only the `known` keys, in the order of those.
    pub fn fields<const N: usize>(self, what: &str, known: &[&str; N]) -> Result<[Option<Node<'a>>; N]> {
        let mut values = [None; N];
        let mut add = |key: Node<'a>, value: Node<'a>, merged: bool| {
            let name = key.scalar().unwrap_or_default();
            match known.iter().position(|known| *known == name) {
                Some(index) if values[index].is_none() => values[index] = Some(value),
                Some(_) if merged => {}
                Some(_) => return Err(key.error(format!("`{name}` is given twice"))),
                None => {
                    let error = key.error(format!("unknown key `{name}` in {what}"));
                    return Err(match value.scalar() {
                        Some("") => error.help("inside `{ }`, a comma ends a value: put the whole value in quotes"),
                        _ => error.suggest(name, known.iter().copied()),
                    });
                }
            }
            Ok(())
        };
        self.visit(what, &mut add, false)?;
        Ok(values)
    }

    /// The node as data.
    pub fn value(self) -> Result<Value> {
        Ok(match (self.shape(), self.scalar().unwrap_or_default()) {
            (Shape::List, _) => Value::List(Arc::new(self.children().map(Node::value).collect::<Result<_>>()?)),
            (Shape::Map, _) => {
                let entries =
                    self.entries("a value")?.into_iter().map(|(name, _, value)| Ok((name.into(), value.value()?)));
                Value::Map(Arc::new(entries.collect::<Result<Map>>()?))
            }
            (Shape::Quoted, text) => text.into(),
            _ if self.is_null() => Value::Null,
            (_, "true" | "True" | "TRUE") => Value::Bool(true),
            (_, "false" | "False" | "FALSE") => Value::Bool(false),
            (_, text) if text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                return Err(self
                    .error(format!("`{text}` could be a number or a string"))
                    .help("drop the 0, or add quotes"));
            }
            (_, text) => number_in(text).map_or_else(|| text.into(), Value::Number),
        })
    }
}

/// A finite number in decimal or hexadecimal, perhaps with `_` between its digits.
pub fn number_in(text: &str) -> Option<f64> {
    let text = text.trim();
    let digits = if text.starts_with('_') { text.to_owned() } else { text.replace('_', "") };
    Some(Value::from(digits.as_str()).to_number()).filter(|number| number.is_finite() && !digits.is_empty())
}
