//! Any text, through regular expressions with named groups. The first one that matches a line reads it.

use std::ops::Range;

use indexmap::IndexSet;
use regex::bytes::Regex;

use super::Filled;
use crate::diagnostic::{Diagnostic, Result};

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

    pub fn filler(&self) -> impl FnMut(&[u8], Range<usize>, &mut [Range<usize>]) -> Filled {
        // A clone has its own scratch space, for which threads would otherwise contend.
        let mut patterns: Vec<_> =
            self.0.iter().map(|(it, groups)| (it.clone(), it.capture_locations(), groups)).collect();
        move |text, line, cells| {
            for (pattern, found, groups) in &mut patterns {
                if pattern.captures_read(found, &text[line.clone()]).is_some() {
                    for &(group, cell) in groups.iter() {
                        cells[cell] =
                            found.get(group).map_or(0..0, |(start, end)| line.start + start..line.start + end);
                    }
                    return Ok(());
                }
            }
            Err(Some("no pattern matches it"))
        }
    }
}
