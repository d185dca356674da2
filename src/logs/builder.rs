//! Turns the cells of records into a batch of events.

use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::durations::{Cell, Units, is_absent, short_number};
use super::log::{Data, Event, Log};
use super::mapping::{Format, Role};
use super::names::{NameId, Names};
use super::notes::{Notes, Oddity};
use super::plan::Plan;
use super::stamps::{Fault, Stamps};
use super::time::Time;
use crate::diagnostic::{Diagnostic, Result};
use crate::script::Value;

/// One record: where each of its cells is in a text. A cell that it lacks is empty.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub line: u64,
    pub text: &'a [u8],
    pub cells: &'a [Range<usize>],
}

impl<'a> Record<'a> {
    /// Where a cell is, without the blanks around it.
    #[inline(always)]
    fn cell(&self, cell: usize) -> Range<usize> {
        let range = self.cells[cell].clone();
        let is_graphic = |at: usize| self.text.get(at).is_some_and(|byte| matches!(byte, b'!'..=b'~'));
        let is_bare = is_graphic(range.start) && is_graphic(range.end.wrapping_sub(1));
        if is_bare || range.start == range.end { range } else { trimmed(&self.text[range.clone()], range.start) }
    }

    /// A text and the part of it that holds these cells, joined by spaces.
    #[inline(always)]
    fn joined<'b>(&self, cells: &[usize], scratch: &'b mut Vec<u8>) -> (&'b [u8], Range<usize>)
    where
        'a: 'b,
    {
        match *cells {
            [] => (self.text, 0..0),
            [cell] => (self.text, self.cell(cell)),
            _ => self.join(cells, scratch),
        }
    }

    #[inline(never)]
    fn join<'b>(&self, cells: &[usize], scratch: &'b mut Vec<u8>) -> (&'b [u8], Range<usize>) {
        scratch.clear();
        for part in cells.iter().map(|&cell| &self.text[self.cell(cell)]).filter(|part| !part.is_empty()) {
            if !scratch.is_empty() {
                scratch.push(b' ');
            }
            scratch.extend_from_slice(part);
        }
        (scratch, 0..scratch.len())
    }

    fn whole(&self) -> Vec<u8> {
        self.cells.iter().map(|cell| &self.text[cell.clone()]).collect::<Vec<_>>().join(&b' ')
    }
}

#[inline(never)]
fn trimmed(bytes: &[u8], start: usize) -> Range<usize> {
    let kept = str::from_utf8(bytes).map_or(bytes.trim_ascii(), |text| text.trim().as_bytes());
    let start = start + (kept.as_ptr().addr() - bytes.as_ptr().addr());
    start..start + kept.len()
}

/// The events of one chunk, before pairing and sorting.
#[derive(Default)]
pub struct Batch {
    pub log: Log,
    /// If requests are paired with replies, the id of each event.
    pub ids: Vec<Box<[u8]>>,
    pub notes: Notes,
}

pub struct Builder<'a> {
    plan: &'a Plan,
    file: u32,
    wants_data: bool,
    batch: Batch,
    pub stamps: Stamps,
    scratch: [Vec<u8>; 2],
    has_decimal_commas: bool,
    /// The first duration that reads differently among decimal commas.
    dotted: Option<Diagnostic>,
    fault: Option<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, files: &Arc<[String]>, file: u32, wants_data: bool, capacity: usize) -> Self {
        let log = Log { files: files.clone(), events: Vec::with_capacity(capacity), ..Log::default() };
        let (batch, stamps) = (Batch { log, ..Batch::default() }, Stamps::new(plan.spelling.clone()));
        let (scratch, has_decimal_commas, dotted, fault) = Default::default();
        Self { plan, file, wants_data, batch, stamps, scratch, has_decimal_commas, dotted, fault }
    }

    #[inline(always)]
    pub fn add(&mut self, record: Record) {
        let (plan, log, [scratch, rewritten]) = (self.plan, &mut self.batch.log, &mut self.scratch);
        let (text, part) = record.joined(plan.cells(Role::Input), scratch);
        let input = match &plan.routes {
            None => log.names.intern_part(text, part),
            Some(routes) => {
                rewritten.clear();
                routes.rewrite(&text[part], rewritten);
                log.names.intern_part(rewritten, 0..rewritten.len())
            }
        };
        let pairs = !plan.cells(Role::Id).is_empty();
        if pairs || input == NameId::EMPTY {
            let (text, part) = record.joined(plan.cells(Role::Id), scratch);
            if input == NameId::EMPTY && part.is_empty() {
                return self.skip(record.line, &record.whole(), "it has no input");
            }
            self.batch.ids.push(text[part].into());
        }
        let (text, part) = record.joined(plan.cells(Role::Session), scratch);
        let session = log.sessions.intern_part(text, part);
        let (text, part) = record.joined(plan.cells(Role::Output), scratch);
        let output = log.names.intern_part(text, part);
        let timestamp = self.timestamp(record, Role::Timestamp);
        let mut duration = self.duration(record, Role::Duration, plan.units);
        if duration.is_none() && !plan.cells(Role::End).is_empty() {
            duration = self.until_end(record, timestamp);
        }
        let mut event = Event::new(session, input, output).timed(duration, timestamp);
        (event.file, event.line) = (self.file, record.line);
        self.batch.log.events.push(event);
        if self.wants_data {
            self.add_data(record);
        }
    }

    /// Counts a line that gives no event, unless it is blank.
    #[cold]
    pub fn skip(&mut self, line: u64, text: &[u8], reason: &'static str) {
        if !text.trim_ascii().is_empty() {
            self.note(Oddity::Skipped(reason), line, text);
        }
    }

    /// Stops the reading with an error at a line.
    #[cold]
    pub fn fail(&mut self, line: u64, message: &str, help: &str) {
        self.fault = self.fault.take().or(Some(self.error(line, message, help)));
    }

    fn error(&self, line: u64, message: &str, help: &str) -> Diagnostic {
        Diagnostic::new(format!("{}:{line}: {message}", self.batch.log.files[self.file as usize])).help(help)
    }

    fn note(&mut self, oddity: Oddity, line: u64, text: &[u8]) {
        self.batch.notes.add(oddity, &self.batch.log.files[self.file as usize], line, text);
    }

    #[inline(always)]
    fn timestamp(&mut self, record: Record, role: Role) -> Option<Time> {
        let (text, part) = record.joined(self.plan.cells(role), &mut self.scratch[0]);
        if part.is_empty() {
            return None;
        }
        let oddity = match self.stamps.read(&text[part.clone()]) {
            Ok(time) => return Some(time),
            Err(_) if is_absent(&text[part.clone()]) => return None,
            Err(Fault::Unreadable) => Oddity::Timestamp,
            Err(Fault::Ambiguous) => Oddity::AmbiguousDate,
        };
        self.batch.notes.add(oddity, &self.batch.log.files[self.file as usize], record.line, &text[part]);
        None
    }

    #[inline(always)]
    fn duration(&mut self, record: Record, role: Role, units: Units) -> Option<Time> {
        let (text, part) = record.joined(self.plan.cells(role), &mut self.scratch[0]);
        match short_number(text, &part).and_then(|count| units.whole.0.checked_mul(count as i64)) {
            Some(nanos) => Some(Time(nanos)),
            None if part.is_empty() => None,
            None => self.other_duration(record, role, units),
        }
    }

    #[inline(never)]
    fn other_duration(&mut self, record: Record, role: Role, units: Units) -> Option<Time> {
        let mut scratch = Vec::new();
        let (text, part) = record.joined(self.plan.cells(role), &mut scratch);
        let cell = &text[part];
        let doubt =
            || format!("the duration `{}` may have a decimal sign or a thousands separator", cell.escape_ascii());
        let help = "save the file without thousands separators, or with decimal points";
        match units.read(cell) {
            Cell::Time(time) => return Some(time),
            Cell::Comma(time) => {
                self.has_decimal_commas = true;
                return Some(time);
            }
            Cell::Dotted(time) => {
                self.dotted = self.dotted.take().or_else(|| Some(self.error(record.line, &doubt(), help)));
                return Some(time);
            }
            Cell::Ambiguous => self.fail(record.line, &doubt(), help),
            Cell::Unreadable if is_absent(cell) => {}
            Cell::Unreadable => self.note(Oddity::Duration, record.line, cell),
        }
        None
    }

    #[inline(never)]
    fn until_end(&mut self, record: Record, start: Option<Time>) -> Option<Time> {
        let duration = self.timestamp(record, Role::End)? - start?;
        if duration < Time::ZERO {
            self.note(Oddity::Duration, record.line, b"it ends before it starts");
        }
        Some(duration).filter(|duration| *duration >= Time::ZERO)
    }

    #[inline(never)]
    fn add_data(&mut self, record: Record) {
        let units = Units { has_semicolons: self.plan.units.has_semicolons, ..Units::default() };
        let wait = self.duration(record, Role::Wait, units);
        let [args, returns] = [Role::Args, Role::Returns]
            .map(|role| self.json(record, role, "object").map(|fields| Value::from_json(&Json::Object(fields))));
        let outputs = self.json(record, Role::Outputs, "list of names");
        self.batch.log.data.push(Data { wait, args, returns, outputs });
    }

    fn json<T: DeserializeOwned>(&mut self, record: Record, role: Role, kind: &str) -> Option<T> {
        let (text, part) = record.joined(self.plan.cells(role), &mut self.scratch[0]);
        let value = serde_json::from_slice(Some(&text[part]).filter(|cell| !is_absent(cell))?).ok();
        if value.is_none() {
            let help = format!("`--map {}=` leaves the field out", role.name());
            self.fail(record.line, &format!("`{}` is not a JSON {kind}", role.name()), &help);
        }
        value
    }

    pub fn has_a_timestamp(&self) -> bool {
        self.batch.log.events.iter().any(|event| event.timestamp().is_some())
    }

    pub fn finish(mut self) -> Result<Batch> {
        self.mend_names();
        let Batch { log, notes, ids } = &mut self.batch;
        if ids.is_empty() && log.sessions.count() > 1 {
            let strays = log.events.iter().filter(|event| event.session == NameId::EMPTY);
            strays.for_each(|event| notes.add_event(Oddity::NoSession, log, event));
        }
        match self.fault.or(self.dotted.filter(|_| self.has_decimal_commas)) {
            Some(fault) => Err(fault),
            None => Ok(self.batch),
        }
    }

    /// Stray bytes are usual in a server's log. In a table they mean that it was saved in another encoding.
    fn mend_names(&mut self) {
        let Batch { log, notes, .. } = &mut self.batch;
        let (names, sessions) = (log.names.mend(), log.sessions.mend());
        if names.is_none() && sessions.is_none() {
            return;
        }
        let is_text = |names: &Names, id| str::from_utf8(names.bytes(id)).is_ok();
        let is_sound = |event: &&Event| {
            is_text(&log.names, event.input)
                && is_text(&log.names, event.output)
                && is_text(&log.sessions, event.session)
        };
        let unsound: Vec<&Event> = log.events.iter().filter(|event| !is_sound(event)).collect();
        unsound.iter().for_each(|event| notes.add_event(Oddity::NotUtf8, log, event));
        let first = unsound.first().map(|event| event.line);
        if let Some((names, ids)) = names {
            log.events
                .iter_mut()
                .for_each(|it| (it.input, it.output) = (ids[it.input.index()], ids[it.output.index()]));
            log.names = names;
        }
        if let Some((sessions, ids)) = sessions {
            log.events.iter_mut().for_each(|event| event.session = ids[event.session.index()]);
            log.sessions = sessions;
        }
        if let Some(line) = first.filter(|_| !matches!(self.plan.format, Format::Access | Format::W3c | Format::Text)) {
            self.fail(line, "this is not UTF-8 text", "save it as UTF-8");
        }
    }
}
