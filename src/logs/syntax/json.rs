//! JSON Lines. A nested field is named by its path, as in `http.request.method`.
//!
//! A program writes its lines in a few shapes: the same text around values that change. The first line of each shape is
//! parsed in full. The others are only compared with it, which is several times faster.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Chunk, lines};
use crate::diagnostic::Result;
use crate::logs::builder::Builder;
use crate::logs::mapping::{Format, Mapping};
use crate::logs::plan::Plan;
use crate::logs::sheet::Sheet;

/// How deep a field may be nested.
const DEPTH: usize = 16;
/// How many shapes are remembered.
const SHAPES: usize = 48;
/// How many lines, and how many fields of them, are looked at for well-known names.
const SAMPLE: usize = 2000;

pub struct Json {
    /// The cell of each path that has a role.
    wanted: FxHashMap<String, usize>,
    /// For each cell, whether some line has had it.
    seen: Vec<AtomicBool>,
}

impl Json {
    pub fn new(format: Format, head: &[u8], mapping: &Mapping) -> Result<(Self, Plan)> {
        let mut fields = IndexSet::new();
        for line in lines(head).take(SAMPLE).filter_map(|line| str::from_utf8(&head[line]).ok()) {
            walk(line, &mut String::new(), 0, &mut |path, _| {
                if fields.len() < SAMPLE && !fields.contains(path) {
                    fields.insert(path.to_owned());
                }
                true
            });
        }
        let sampled = fields.len();
        let mut plan = Plan::new(format, fields.into_iter().collect(), true, mapping)?;
        let seen = plan.put_used_first().into_iter().map(|old| (old < sampled).into()).collect();
        let wanted = plan.used().map(|cell| (plan.fields[cell].clone(), cell)).collect();
        Ok((Self { wanted, seen }, plan))
    }

    pub fn has_seen(&self, cell: usize) -> bool {
        self.seen[cell].load(Ordering::Relaxed)
    }

    pub fn parse(&self, chunk: &mut Chunk, sheet: &mut Sheet, builder: &mut Builder) {
        let (text, mut shapes, mut escaped) = (&mut chunk.text[..], Vec::<Shape>::new(), Vec::new());
        let (mut start, mut index) = (0, 0);
        while start < text.len() {
            let line = chunk.lines.get(index).copied().unwrap_or(chunk.first_line + index as u64);
            index += 1;
            let cells = sheet.row(line);
            let usual = shapes.first().and_then(|shape| shape.read(text, start, cells, &mut escaped));
            let Some(end) = usual.or_else(|| self.read_unusual(text, start, &mut shapes, cells, &mut escaped)) else {
                let end = start + memchr::memchr(b'\n', &text[start..]).unwrap_or(text.len() - start);
                builder.skip(line, &text[start..end], "it is not a JSON object");
                sheet.pop();
                start = end + 1;
                continue;
            };
            while let Some(cell) = escaped.pop() {
                unescape(text, &mut cells[cell]);
            }
            if sheet.is_full() {
                builder.add(text, sheet);
            }
            start = end;
        }
    }

    /// Reads a line that has not the shape of the one before, and moves its shape to the front.
    #[inline(never)]
    fn read_unusual(
        &self,
        text: &[u8],
        start: usize,
        shapes: &mut Vec<Shape>,
        cells: &mut [Range<usize>],
        escaped: &mut Vec<usize>,
    ) -> Option<usize> {
        let mut read = |shape: &Shape| {
            cells.fill(0..0);
            shape.read(text, start, cells, escaped)
        };
        if let Some((rank, end)) =
            shapes.iter().enumerate().skip(1).find_map(|(rank, shape)| Some((rank, read(shape)?)))
        {
            shapes[..=rank].rotate_right(1);
            return Some(end);
        }
        let length = memchr::memchr(b'\n', &text[start..])? + 1;
        let shape = self.learn(&text[start..start + length])?;
        let end = read(&shape)?;
        shapes.truncate(SHAPES - 1);
        shapes.insert(0, shape);
        Some(end)
    }

    fn learn(&self, line: &[u8]) -> Option<Shape> {
        // Bytes that are not UTF-8 matter only in fields that have a role, where the builder finds them.
        let stand_in = |part: std::str::Utf8Chunk| part.valid().to_owned() + &"?".repeat(part.invalid().len());
        let text: String = line.utf8_chunks().map(stand_in).collect();
        let (mut holes, mut done) = (Vec::new(), 0);
        walk(text.trim_start_matches('\u{feff}'), &mut String::new(), 0, &mut |path, value| {
            let cell = self.wanted.get(path).copied();
            let is_parent = |other: &String| other.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
            if value.starts_with('{') && self.wanted.keys().any(is_parent) {
                return true;
            }
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            holes.push(Hole { before: Literal::new(&line[done..start]), cell });
            done = start + value.len();
            false
        })?;
        holes.iter().filter_map(|hole| hole.cell).for_each(|cell| self.seen[cell].store(true, Ordering::Relaxed));
        Some(Shape { holes, end: Literal::new(&line[done..]) })
    }
}

/// Shows each member of an object to `visit`, which says whether to go into it. Fails if the text is not an object.
fn walk<'a>(
    text: &'a str,
    path: &mut String,
    depth: usize,
    visit: &mut impl FnMut(&str, &'a str) -> bool,
) -> Option<()> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let members = parser.deserialize_map(Members).ok()?;
    parser.end().ok()?;
    let parent = path.len();
    for (key, value) in members {
        path.extend((depth > 0).then_some('.'));
        path.push_str(&key);
        if visit(path, value.get()) && value.get().starts_with('{') && depth < DEPTH {
            walk(value.get(), path, depth + 1, visit)?;
        }
        path.truncate(parent);
    }
    Some(())
}

/// Reads the members of an object in order, repeated ones too.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Text that all lines of a shape share.
struct Literal {
    bytes: Box<[u8]>,
    /// Its first 16 bytes, and which of those it has.
    start: u128,
    mask: u128,
}

impl Literal {
    fn new(bytes: &[u8]) -> Self {
        let word = |byte: fn(&u8) -> u8| u128::from_le_bytes(std::array::from_fn(|at| bytes.get(at).map_or(0, byte)));
        Self { bytes: bytes.into(), start: word(|byte| *byte), mask: word(|_| u8::MAX) }
    }

    /// Where it ends, if it stands at this place.
    #[inline(always)]
    fn skip(&self, text: &[u8], at: usize) -> Option<usize> {
        let rest = text.get(at..)?;
        let is_there = match rest.first_chunk() {
            Some(word) if u128::from_le_bytes(*word) & self.mask != self.start => false,
            Some(_) if self.bytes.len() <= 16 => true,
            _ => rest.starts_with(&self.bytes),
        };
        is_there.then_some(at + self.bytes.len())
    }
}

/// A value that changes from line to line.
struct Hole {
    before: Literal,
    cell: Option<usize>,
}

struct Shape {
    holes: Vec<Hole>,
    /// The rest of the line, with its line break.
    end: Literal,
}

impl Shape {
    /// Finds the cells of a line, those of them that are strings with escapes, and the start of the next line, if the line
    /// has this shape.
    #[inline(always)]
    fn read(&self, text: &[u8], mut at: usize, cells: &mut [Range<usize>], escaped: &mut Vec<usize>) -> Option<usize> {
        escaped.clear();
        for hole in &self.holes {
            let start = hole.before.skip(text, at)?;
            let value;
            (value, at) = match plain_value(text, start) {
                Some(plain) => plain,
                None => {
                    let end = any_value(text, start)?;
                    escaped.extend(hole.cell.filter(|_| text[start] == b'"'));
                    (if text[start] == b'n' { 0..0 } else { start..end }, end)
                }
            };
            if let Some(cell) = hole.cell {
                cells[cell] = value;
            }
        }
        self.end.skip(text, at)
    }
}

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGHS: u64 = ONES * 0x80;

/// The first place from `at` on whose byte has its high bit set by `flags`, which looks at eight bytes at once.
#[inline(always)]
fn first_flagged(text: &[u8], mut at: usize, flags: impl Fn(u64) -> u64) -> Option<usize> {
    loop {
        match flags(u64::from_le_bytes(*text.get(at..)?.first_chunk()?)) & HIGHS {
            0 => at += 8,
            flagged => return Some(at + flagged.trailing_zeros() as usize / 8),
        }
    }
}

/// The content and the end of a string without escapes or of an unsigned decimal number.
#[inline(always)]
fn plain_value(text: &[u8], start: usize) -> Option<(Range<usize>, usize)> {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let past_digits = |at| {
        let end = first_flagged(text, at, |word| (word ^ (ONES * 0x30)).wrapping_add(ONES * 0x76) | word)?;
        (end > at).then_some(end)
    };
    if *text.get(start)? == b'"' {
        let end = first_flagged(text, start + 1, |word| equal(word, b'"') | equal(word, b'\\') | below(word, b' '))?;
        return (text[end] == b'"').then_some((start + 1..end, end + 1));
    }
    let mut end = past_digits(start)?;
    if text[end] == b'.' {
        end = past_digits(end + 1)?;
    }
    (text[end] | 0x20 != b'e').then_some((start..end, end))
}

/// Where any value ends, if it does so on this line.
#[inline(never)]
fn any_value(text: &[u8], start: usize) -> Option<usize> {
    let rest = text.get(start..).filter(|rest| rest.first().is_some_and(|byte| !byte.is_ascii_whitespace()))?;
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
    let length = values.next()?.ok().map(|_| values.byte_offset())?;
    memchr::memchr(b'\n', &rest[..length]).is_none().then_some(start + length)
}

/// Replaces a string by its content, which is never longer.
#[cold]
fn unescape(text: &mut [u8], cell: &mut Range<usize>) {
    *cell = match serde_json::from_slice::<String>(&text[cell.clone()]) {
        Ok(content) => {
            text[cell.start..][..content.len()].copy_from_slice(content.as_bytes());
            cell.start..cell.start + content.len()
        }
        Err(_) if cell.len() >= 2 => cell.start + 1..cell.end - 1,
        Err(_) => cell.clone(),
    };
}
