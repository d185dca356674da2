//! Records that have been split into cells, a block at a time. Reading a block column by column keeps loops tight.

use std::ops::Range;

/// So many records stay in the fastest caches while their columns are read.
const BLOCK: usize = 256;

/// Where the cells of some records are in a text. A cell that a record lacks is empty.
pub struct Sheet {
    pub width: usize,
    pub lines: Vec<u64>,
    /// One row of `width` cells for each line.
    pub cells: Vec<Range<usize>>,
}

impl Sheet {
    pub fn new(width: usize) -> Self {
        Self { width, lines: Vec::with_capacity(BLOCK), cells: Vec::new() }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.lines.len() >= BLOCK
    }

    /// Appends an empty row, and gives its cells.
    #[inline]
    pub fn row(&mut self, line: u64) -> &mut [Range<usize>] {
        let start = self.cells.len();
        self.lines.push(line);
        self.cells.resize(start + self.width, 0..0);
        &mut self.cells[start..]
    }

    /// Takes back the last row.
    pub fn pop(&mut self) {
        self.lines.pop();
        self.cells.truncate(self.lines.len() * self.width);
    }

    pub fn clear(&mut self) {
        self.lines.clear();
        self.cells.clear();
    }

    /// Fills `column` with the values of some fields, joined by spaces. Gives the text that they are in.
    pub fn column<'a>(
        &self,
        text: &'a [u8],
        fields: &[usize],
        column: &'a mut Column,
    ) -> (&'a [u8], &'a [Range<usize>]) {
        let (rows, Column { text: joined, values }) = (self.cells.chunks_exact(self.width), column);
        values.clear();
        if let [field] = *fields {
            values.extend(rows.map(|row| trimmed(text, &row[field])));
            return (text, values);
        }
        joined.clear();
        values.extend(rows.map(|row| {
            let start = joined.len();
            for part in fields.iter().map(|&field| &text[trimmed(text, &row[field])]).filter(|part| !part.is_empty()) {
                if joined.len() > start {
                    joined.push(b' ');
                }
                joined.extend_from_slice(part);
            }
            start..joined.len()
        }));
        (joined, values)
    }

    /// All the cells of a row, with spaces between them.
    pub fn quote(&self, text: &[u8], row: usize) -> Vec<u8> {
        let cells = self.cells[row * self.width..][..self.width].iter();
        cells.map(|cell| &text[cell.clone()]).collect::<Vec<_>>().join(&b' ')
    }
}

/// Room for the values of one role.
#[derive(Default)]
pub struct Column {
    text: Vec<u8>,
    values: Vec<Range<usize>>,
}

/// Where a cell is, without the blanks around it.
#[inline(always)]
fn trimmed(text: &[u8], cell: &Range<usize>) -> Range<usize> {
    let is_graphic = |at: usize| text.get(at).is_some_and(|byte| matches!(byte, b'!'..=b'~'));
    let is_bare = cell.start == cell.end || (is_graphic(cell.start) && is_graphic(cell.end - 1));
    if is_bare { cell.clone() } else { trim(&text[cell.clone()], cell.start) }
}

#[inline(never)]
fn trim(bytes: &[u8], start: usize) -> Range<usize> {
    let kept = str::from_utf8(bytes).map_or(bytes.trim_ascii(), |text| text.trim().as_bytes());
    let start = start + (kept.as_ptr().addr() - bytes.as_ptr().addr());
    start..start + kept.len()
}
