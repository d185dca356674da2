//! The formats of logs: telling them apart, and splitting their records into cells.
//!
//! Formats whose records are not lines are first rewritten as JSON Lines, by `documents` and `xes`.

mod access;
pub mod documents;
mod json;
mod marks;
mod pattern;
mod table;
pub mod xes;

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub use self::access::{declared_fields, next_directive};
use self::json::Json;
use self::pattern::Patterns;
use self::table::Table;
use super::builder::Builder;
use super::mapping::{Format, Mapping};
use super::notes::Understanding;
use super::plan::Plan;
use super::sheet::Sheet;
use crate::diagnostic::{Diagnostic, Result};

/// How many lines may stand above a header, or before the first line that shows the format.
pub const PREAMBLE: usize = 50;

/// Whole records, which end with a line break.
#[derive(Clone, Default)]
pub struct Chunk {
    pub text: Vec<u8>,
    pub first_line: u64,
    /// How many events to make room for.
    pub line_count: usize,
    /// For a rewritten document, the line on which each record began.
    pub lines: Vec<u64>,
}

/// Where each line of a text is, without its line break. A last line without one is left out.
fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    memchr::memchr_iter(b'\n', text).map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        start..end - usize::from(end > start && text[end - 1] == b'\r')
    })
}

/// What a line is: a record, whose cells have been filled, or else nothing, with the reason if that is worth counting.
type Filled = Result<(), Option<&'static str>>;

/// Parses a format in which each line is a record.
fn by_lines(
    chunk: &Chunk,
    sheet: &mut Sheet,
    builder: &mut Builder,
    mut fill: impl FnMut(&[u8], Range<usize>, &mut [Range<usize>]) -> Filled,
) {
    for (range, line) in lines(&chunk.text).zip(chunk.first_line..) {
        if let Err(reason) = fill(&chunk.text, range.clone(), sheet.row(line)) {
            sheet.pop();
            reason.into_iter().for_each(|reason| builder.skip(line, &chunk.text[range.clone()], reason));
        } else if sheet.is_full() {
            builder.add(&chunk.text, sheet);
        }
    }
}

/// The format that the head of a file has.
pub fn recognise(head: &[u8], mapping: &Mapping) -> Format {
    static OPENINGS: LazyLock<[(Regex, Format); 4]> = LazyLock::new(|| {
        let openings = [
            (r#"\{\s*"log"\s*:\s*\{(?s:.)*?"(entries|creator)""#, Format::Har),
            (r#"\{\s*"resource(Spans|_spans)""#, Format::Otlp),
            (r#"(\{[ \t]*[\r\n]|\[\s*[{\]])"#, Format::Json),
            (r"<(\?xml|!--|!DOCTYPE|log[\s>])", Format::Xes),
        ];
        openings.map(|(opening, format)| (Regex::new(&format!(r"(?-u)\A{opening}")).expect("it is valid"), format))
    });
    if let Some(format) = mapping.format.or((!mapping.patterns.is_empty()).then_some(Format::Text)) {
        return format;
    }
    let head = head.trim_ascii_start();
    let is_plain_object = head.starts_with(b"{\"") && !head.starts_with(b"{\"log") && !head.starts_with(b"{\"resource");
    if matches!(head.first(), Some(b'{' | b'[' | b'<'))
        && !is_plain_object
        && let Some((_, format)) = OPENINGS.iter().find(|(opening, _)| opening.is_match(head))
    {
        return *format;
    }
    let shown = |line: &[u8]| match line.trim_ascii() {
        [b'{', .., b'}'] => Some(Format::JsonLines),
        line if line.starts_with(access::DIRECTIVE) => Some(Format::W3c),
        line => access::split(line, 0..line.len()).map(|_| Format::Access),
    };
    let is_json = head.starts_with(b"{").then_some(Format::JsonLines);
    let is_table = || Table::find(head, mapping).is_ok().then_some(Format::Table);
    let by_lines = || head.split(|&byte| byte == b'\n').take(PREAMBLE).find_map(shown);
    is_json.or_else(is_table).or_else(by_lines).unwrap_or(Format::Table)
}

enum Syntax {
    Table(Table),
    Json(Json),
    Access,
    W3c,
    Text(Patterns),
}

/// All that is needed to turn a chunk of one file into events.
pub struct Parser {
    pub plan: Plan,
    syntax: Syntax,
}

impl Parser {
    /// Settles how to read a file from its head, and says how many bytes of that are no records.
    pub fn new(format: Format, head: &[u8], mapping: &Mapping) -> Result<(Self, usize)> {
        let closed = |fields| Plan::new(format, fields, false, mapping);
        let (plan, syntax, start) = match format {
            Format::Table => {
                Table::find(head, mapping).map(|(table, plan, start)| (plan, Syntax::Table(table), start))?
            }
            Format::Access => (closed(access::FIELDS.map(String::from).into())?, Syntax::Access, 0),
            Format::W3c => (closed(declared_fields(head)?)?, Syntax::W3c, 0),
            Format::Text => {
                let (patterns, fields) = Patterns::new(&mapping.patterns)?;
                (closed(fields)?, Syntax::Text(patterns), 0)
            }
            _ => Json::new(format, head, mapping).map(|(json, plan)| (plan, Syntax::Json(json), 0))?,
        };
        Ok((Self { plan, syntax }, start))
    }

    /// The length of the whole records at the start of a text.
    pub fn whole_records(&self, text: &[u8]) -> usize {
        match &self.syntax {
            Syntax::Table(table) if memchr::memchr(b'"', text).is_some() => table.whole_records(text),
            _ => memchr::memrchr(b'\n', text).map_or(0, |end| end + 1),
        }
    }

    pub fn parse(&self, chunk: &mut Chunk, builder: &mut Builder) {
        let sheet = &mut Sheet::new(self.width());
        match &self.syntax {
            Syntax::Table(table) => table.parse(chunk, sheet, builder),
            Syntax::Json(json) => json.parse(chunk, sheet, builder),
            Syntax::Access => by_lines(chunk, sheet, builder, access::fill),
            Syntax::W3c => by_lines(chunk, sheet, builder, access::fill_w3c),
            Syntax::Text(patterns) => by_lines(chunk, sheet, builder, patterns.filler()),
        }
        builder.add(&chunk.text, sheet);
    }

    /// How many cells a record has. Of JSON, only the fields with a role are kept.
    fn width(&self) -> usize {
        if let Syntax::Json(_) = self.syntax {
            self.plan.used().max().map_or(0, |cell| cell + 1)
        } else {
            self.plan.fields.len()
        }
    }

    /// Whether some record so far has had this field.
    fn has_seen(&self, cell: usize) -> bool {
        if let Syntax::Json(json) = &self.syntax { json.has_seen(cell) } else { true }
    }

    /// The error for a field that the user named and that no record has had.
    pub fn broken_promise(&self) -> Option<Diagnostic> {
        let cell = *self.plan.promised.iter().find(|&&cell| !self.has_seen(cell))?;
        let known = self.plan.fields.iter().enumerate().filter(|&(cell, _)| self.has_seen(cell));
        Some(Plan::lacks(&self.plan.fields[cell], known.map(|(_, name)| name)))
    }

    pub fn understanding(&self, file: &str) -> Understanding {
        let others = (0..self.plan.fields.len()).filter(|cell| !self.plan.used().any(|used| used == *cell));
        Understanding {
            file: file.to_owned(),
            format: self.plan.format.name(),
            roles: self.plan.describe(|cell| self.has_seen(cell)),
            other_fields: others.map(|cell| self.plan.fields[cell].clone()).filter(|name| !name.is_empty()).collect(),
        }
    }
}
