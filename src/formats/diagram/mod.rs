//! State diagrams in Mermaid and PlantUML, alone or in Markdown.
//!
//! [`blocks`] finds a file's diagrams. [`statement`] reads the lines of one into a [`sketch`], which becomes a
//! [`chart`] once its [`label`]s are understood. [`step`] says what an event does in a chart, and [`flatten`] takes
//! every such step from the start. [`data`] decides which guards and actions are scripts, and which the tester's.

mod blocks;
mod chart;
mod data;
mod decoration;
mod flatten;
mod label;
mod sketch;
mod statement;
mod step;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use blocks::occurs_in;

use crate::diagnostic::Result;
use crate::model::Parts;
use crate::source::Source;

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Mermaid,
    PlantUml,
}

/// A line of a diagram, trimmed.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// Where it begins in its file.
    at: usize,
}

impl<'a> Line<'a> {
    /// A part of the line, trimmed.
    fn part(self, bytes: std::ops::Range<usize>) -> Self {
        let text = self.text[bytes.clone()].trim_start();
        Self { text: text.trim_end(), at: self.at + bytes.end - text.len() }
    }

    fn after(self, length: usize) -> Self {
        self.part(length..self.text.len())
    }

    fn place(self, source: &Arc<Source>) -> crate::source::Place {
        source.place(self.at..self.at + self.text.len())
    }
}

/// Reads the file's state diagram, or the one that `pick` names among several.
pub fn read(source: &Arc<Source>, pick: Option<&str>, start: Option<&str>) -> Result<Parts> {
    let block = blocks::pick(source, pick)?;
    let statements = decoration::strip(source, &block)?;
    let sketch = statement::read(source, block.dialect, &statements, block.head.place(source))?;
    let chart = chart::Chart::new(sketch, start)?;
    Ok(Parts {
        name: block.title.map_or_else(|| super::default_name(source), str::to_owned),
        ..flatten::flatten(&chart)?
    })
}
