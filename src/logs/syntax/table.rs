//! CSV and its kin: a header, and rows of cells between commas, tabs, semicolons or bars.
//!
//! Rows are split here, and not by the `csv` crate, so that cells stay where they are and every row knows its line.
//! A quote opens a cell only at its start, so a stray one is just a character.

use std::ops::Range;

use super::marks::Marks;
use super::{Chunk, PREAMBLE, lines};
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::builder::Builder;
use crate::logs::mapping::{Format, Mapping, Role};
use crate::logs::plan::Plan;
use crate::logs::sheet::Sheet;

pub struct Table {
    separator: u8,
    /// As it was written, since files that were joined repeat it.
    header: Vec<u8>,
    /// How many cells a row must have. Those that only a model reads may be left off the end.
    needed: usize,
}

impl Table {
    /// Finds the header: the first line that names an input. Also says where the rows begin.
    pub fn find(head: &[u8], mapping: &Mapping) -> Result<(Self, Plan, usize)> {
        let mut likeliest: Option<(usize, Diagnostic)> = None;
        for line in lines(head).take(PREAMBLE) {
            let header = &head[line.clone()];
            let readings = b"|;\t,".map(|separator| (separator, names(header, separator)));
            let (separator, names) = readings.into_iter().max_by_key(|(_, names)| names.len()).unwrap_or_default();
            let named = names.iter().filter(|name| !name.is_empty()).count();
            let is_prose = names.iter().any(|name| name.len() >= 60);
            match Plan::new(Format::Table, names, false, mapping) {
                Ok(mut plan) => {
                    plan.units.has_semicolons = separator == b';';
                    let roles = Role::ALL[..Role::Wait as usize].iter();
                    let needed = roles.flat_map(|(role, _)| plan.cells(*role)).max().map_or(0, |cell| cell + 1);
                    let start = line.end + if head[line.end] == b'\r' { 2 } else { 1 };
                    return Ok((Self { separator, header: header.to_vec(), needed }, plan, start));
                }
                Err(error) if !is_prose && named > likeliest.as_ref().map_or(1, |(most, _)| *most) => {
                    likeliest = Some((named, error))
                }
                Err(_) => {}
            }
        }
        let unknown = || Diagnostic::new("no line is a header, or in any format that traipse knows");
        let error = likeliest.map_or_else(unknown, |(_, error)| error);
        Err(error
            .help(r"other text needs a pattern with named groups, such as `--pattern '(?<input>\w+) (?<output>\d+)'`"))
    }

    /// The length of the whole rows at the start of a text.
    pub fn whole_records(&self, text: &[u8]) -> usize {
        let (mut marks, mut whole) = (Marks::new(*b"\"\n"), 0);
        while let Some(at) = marks.next(text) {
            if text[at] == b'\n' {
                whole = at + 1;
            } else if opens(text, at, self.separator) && close(text, &mut marks).is_none() {
                break;
            }
        }
        whole
    }

    pub fn parse(&self, chunk: &mut Chunk, sheet: &mut Sheet, builder: &mut Builder) {
        let (mut rows, text) = (Rows::new(self.separator, chunk.first_line), &mut chunk.text[..]);
        while rows.start < text.len() {
            let (line, start, first) = (rows.line, rows.start, sheet.cells.len());
            sheet.lines.push(line);
            if rows.next(text, &mut sheet.cells).is_none() {
                builder.fail(line, "a quote that opens here is not closed where a cell ends", "close or double it");
                return sheet.pop();
            }
            let row = &text[start..rows.start];
            if sheet.cells.len() != first + sheet.width {
                self.even_out(text, row, sheet, builder);
            } else if row.len() > self.header.len() && self.is_header(row) {
                sheet.pop();
            }
            if sheet.is_full() {
                builder.add(text, sheet);
            }
        }
    }

    /// Gives the last row the width of the header, or skips it.
    #[cold]
    fn even_out(&self, text: &[u8], row: &[u8], sheet: &mut Sheet, builder: &mut Builder) {
        let rows = sheet.lines.len();
        let cells = &sheet.cells[(rows - 1) * sheet.width..];
        let is_blank = |cell: &Range<usize>| text[cell.clone()].trim_ascii().is_empty();
        if cells.len() >= self.needed && cells.iter().skip(sheet.width).all(is_blank) {
            return sheet.cells.resize(rows * sheet.width, 0..0);
        } else if !cells.iter().all(is_blank) {
            builder.skip(sheet.lines[rows - 1], row, "it has not as many cells as the header");
        }
        sheet.pop();
    }

    #[inline]
    fn is_header(&self, row: &[u8]) -> bool {
        let row = if let [0xEF, 0xBB, 0xBF, rest @ ..] = row { rest } else { row };
        row.first() == self.header.first()
            && row.len() <= self.header.len() + 2
            && row.trim_ascii_end() == self.header.trim_ascii_end()
    }
}

/// The cells of one line, as text.
fn names(line: &[u8], separator: u8) -> Vec<String> {
    let (mut text, mut cells) = ([line, b"\n"].concat(), Vec::new());
    Rows::new(separator, 0).next(&mut text, &mut cells);
    cells.into_iter().map(|cell| String::from_utf8_lossy(&text[cell]).trim().to_owned()).collect()
}

/// Whether a quote stands at the start of a cell.
fn opens(text: &[u8], quote: usize, separator: u8) -> bool {
    text[..quote].iter().rfind(|&&byte| byte != b' ').is_none_or(|&byte| byte == separator || byte == b'\n')
}

/// A quoted cell.
struct Quoted {
    /// Where its closing quote is.
    end: usize,
    line_breaks: u64,
    has_quotes: bool,
}

/// Moves past the quote that closes an open cell.
#[inline(always)]
fn close<const N: usize>(text: &[u8], marks: &mut Marks<N>) -> Option<Quoted> {
    let (mut line_breaks, mut has_quotes) = (0, false);
    loop {
        let end = marks.next(text)?;
        match text[end] {
            b'"' if text.get(end + 1) == Some(&b'"') => has_quotes = marks.next(text).is_some(),
            b'"' => return Some(Quoted { end, line_breaks, has_quotes }),
            byte => line_breaks += u64::from(byte == b'\n'),
        }
    }
}

/// A cursor over the rows of a text.
struct Rows {
    marks: Marks<3>,
    separator: u8,
    /// Where the next row starts, and on which line.
    start: usize,
    line: u64,
}

impl Rows {
    fn new(separator: u8, line: u64) -> Self {
        Self { marks: Marks::new([separator, b'\n', b'"']), separator, start: 0, line }
    }

    /// Appends the cells of the next row, and undoes doubled quotes in place. Fails if a quote runs away.
    #[inline(always)]
    fn next(&mut self, text: &mut [u8], cells: &mut Vec<Range<usize>>) -> Option<()> {
        loop {
            let mut at = self.marks.next(text)?;
            let mut cell = self.start..at;
            if text[at] == b'"' {
                if !opens(text, at, self.separator) {
                    continue;
                }
                (cell, at) = self.quoted(text, at)?;
            } else if text[at] == b'\n' && at > cell.start && text[at - 1] == b'\r' {
                cell.end -= 1;
            }
            cells.push(cell);
            self.start = at + 1;
            if text[at] == b'\n' {
                self.line += 1;
                return Some(());
            }
        }
    }

    /// The cell that opens with a quote, and the mark that ends it.
    #[inline(always)]
    fn quoted(&mut self, text: &mut [u8], quote: usize) -> Option<(Range<usize>, usize)> {
        let Quoted { mut end, line_breaks, has_quotes } = close(text, &mut self.marks)?;
        self.line += line_breaks;
        let mut mark = self.marks.next(text)?;
        while text[mark] == b'"' {
            mark = self.marks.next(text)?;
        }
        if !text[end + 1..mark].trim_ascii().is_empty() {
            return (line_breaks == 0).then_some((quote..mark, mark));
        }
        if has_quotes {
            let (mut from, mut to) = (quote + 1, quote + 1);
            while from < end {
                text[to] = text[from];
                (from, to) = (from + 1 + usize::from(text[from] == b'"'), to + 1);
            }
            end = to;
        }
        Some((quote + 1..end, mark))
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn rows_that_the_csv_crate_writes_read_back() {
        let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let mut cell = || -> String {
            (0..random.random_range(0..6))
                .map(|_| *["a", "é", ",", "\"", "\n", "\r\n", ";"].choose(random).unwrap())
                .collect()
        };
        let written: Vec<[String; 3]> = (0..2000).map(|_| [cell(), cell(), cell()]).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        written.iter().for_each(|row| writer.write_record(row).unwrap());
        let mut text = writer.into_inner().unwrap();
        let table = Table { separator: b',', header: Vec::new(), needed: 3 };
        let cuts: Vec<usize> = (0..1500).map(|length| table.whole_records(&text[..length])).collect();
        let (mut rows, mut cells, mut starts, mut line) = (Rows::new(b',', 0), Vec::new(), vec![0], 0);
        for row in &written {
            cells.clear();
            rows.next(&mut text, &mut cells).unwrap();
            assert!(cells.iter().map(|cell| &text[cell.clone()]).eq(row.iter().map(String::as_bytes)), "{row:?}");
            line += 1 + row.concat().matches('\n').count() as u64;
            assert_eq!(rows.line, line);
            starts.push(rows.start);
        }
        for (length, cut) in cuts.into_iter().enumerate() {
            assert_eq!(Some(&cut), starts.iter().rfind(|&&start| start <= length));
        }
    }
}
