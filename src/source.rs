//! The text of an input file, and places in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A named text: a model, a suite, a file of invariants.
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// A text that is already in memory. The name appears in messages, and its extension may pick the format.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into() })
    }

    /// The place of a range of bytes.
    pub(crate) fn place(self: &Arc<Self>, bytes: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(bytes.start);
        let end = self.text.floor_char_boundary(bytes.end).max(start);
        Place { source: self.clone(), start: start as u32, end: end as u32 }
    }
}

/// A stretch of a [`Source`].
#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Place {
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.bytes()]
    }

    /// The place of `part` of `text`, where `text` was read from this place. If quoting or escapes changed `text`,
    /// this is the whole place.
    pub fn narrow(&self, text: &str, part: Range<usize>) -> Place {
        match self.text().find(text) {
            Some(offset) => {
                let origin = self.start as usize + offset;
                self.source.place(origin + part.start..origin + part.end)
            }
            None => self.clone(),
        }
    }

    /// The line and column, both from 1.
    pub fn position(&self) -> (usize, usize) {
        let before = &self.source.text[..self.start as usize];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1, line.chars().count() + 1)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
