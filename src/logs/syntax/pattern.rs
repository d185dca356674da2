//! Any text, through regular expressions with named groups. The first one that matches a line reads it.

use indexmap::IndexSet;
use regex::bytes::Regex;

use super::{Chunk, lines};
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::builder::{Builder, Record};

/// Each expression, with the number and the cell of each of its named groups.
pub struct Patterns(Vec<(Regex, Vec<(usize, usize)>)>);

impl Patterns {
    /// Also gives the fields: the names of the groups of all the expressions.
    pub fn new(patterns: &[Regex]) -> Result<(Self, Vec<String>)> {
        let mut fields = IndexSet::new();
        let mut groups = |pattern: &Regex| {
            let named = pattern.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)));
            named.map(|(group, name)| (group, fields.insert_full(name.to_owned()).0)).collect()
        };
        let patterns = Self(patterns.iter().map(|pattern| (pattern.clone(), groups(pattern))).collect());
        if fields.is_empty() {
            let help = r"name them as in `--pattern '(?<input>\w+) (?<output>\d+)'`";
            return Err(Diagnostic::new("text needs a pattern with named groups").help(help));
        }
        Ok((patterns, fields.into_iter().collect()))
    }

    pub fn parse(&self, chunk: &Chunk, width: usize, builder: &mut Builder) {
        // A clone has its own scratch space, for which threads would otherwise contend.
        let mut patterns: Vec<_> =
            self.0.iter().map(|(it, groups)| (it.clone(), it.capture_locations(), groups)).collect();
        let mut cells = vec![0..0; width];
        for (range, line) in lines(&chunk.text).zip(chunk.first_line..) {
            let text = &chunk.text[range];
            let is_read = patterns.iter_mut().any(|(pattern, found, groups)| {
                let matches = pattern.captures_read(found, text).is_some();
                cells.fill(0..0);
                for &(group, cell) in groups.iter().filter(|_| matches) {
                    cells[cell] = found.get(group).map_or(0..0, |(start, end)| start..end);
                }
                matches
            });
            match is_read {
                true => builder.add(Record { line, text, cells: &cells }),
                false => builder.skip(line, text, "no pattern matches it"),
            }
        }
    }
}
