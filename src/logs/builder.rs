//! Turns the cells of records into a batch of events.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::durations::{Cell, Units, is_absent, short_number};
use super::log::{Data, Event, Log};
use super::mapping::{Format, Role};
use super::names::{NameId, Names};
use super::notes::{Notes, Oddity};
use super::plan::Plan;
use super::sheet::{Column, Sheet};
use super::stamps::{Fault, Stamps};
use crate::diagnostic::{Diagnostic, Result};
use crate::script::Value;
use crate::time::Time;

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
    column: Column,
    /// Whether some record lacks a session.
    has_strays: bool,
    has_decimal_commas: bool,
    /// The first duration that reads differently among decimal commas.
    dotted: Option<Diagnostic>,
    fault: Option<Diagnostic>,
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, files: &Arc<[String]>, file: u32, wants_data: bool, capacity: usize) -> Self {
        let log = Log { files: files.clone(), events: Vec::with_capacity(capacity), ..Log::default() };
        let (batch, stamps) = (Batch { log, ..Batch::default() }, Stamps::new(plan.spelling.clone()));
        let (column, has_strays, has_decimal_commas, dotted, fault) = Default::default();
        Self { plan, file, wants_data, batch, stamps, column, has_strays, has_decimal_commas, dotted, fault }
    }

    /// Turns the rows of a sheet into events, and empties it.
    pub fn add(&mut self, text: &[u8], sheet: &mut Sheet) {
        let (plan, first, mut column) = (self.plan, self.batch.log.events.len(), std::mem::take(&mut self.column));
        let has = |role| !plan.cells(role).is_empty();
        self.add_names(text, sheet, &mut column);
        for role in [Role::Timestamp, Role::Duration, Role::End].into_iter().filter(|&role| has(role)) {
            let (text, values) = sheet.column(text, plan.cells(role), &mut column);
            let mut events = std::mem::take(&mut self.batch.log.events);
            let cells = events[first..].iter_mut().zip(values).filter(|(_, value)| value.start < value.end);
            match role {
                Role::Timestamp => cells.for_each(|(event, value)| {
                    *event = event.timed(None, self.timestamp(event.line, &text[value.clone()]));
                }),
                Role::Duration => cells.for_each(|(event, value)| {
                    let nanos =
                        short_number(text, value).and_then(|count| plan.units.whole.0.checked_mul(count as i64));
                    let duration =
                        nanos.map(Time).or_else(|| self.duration(event.line, &text[value.clone()], plan.units));
                    *event = event.timed(duration, event.timestamp());
                }),
                _ => cells.filter(|(event, _)| event.duration().is_none()).for_each(|(event, value)| {
                    *event = event.timed(self.until(event, &text[value.clone()]), event.timestamp());
                }),
            }
            self.batch.log.events = events;
        }
        if has(Role::Id) {
            let (text, values) = sheet.column(text, plan.cells(Role::Id), &mut column);
            self.batch.ids.extend(values.iter().map(|value| text[value.clone()].into()));
        }
        if self.wants_data {
            self.add_data(text, sheet, &mut column);
        }
        if self.batch.log.events[first..].iter().any(|event| event.input == NameId::EMPTY) {
            self.drop_inputless(text, sheet);
        }
        self.column = column;
        sheet.clear();
    }

    /// Adds an event for each row, with its session, input and output.
    fn add_names(&mut self, text: &[u8], sheet: &Sheet, column: &mut Column) {
        let (plan, Log { events, names, sessions, .. }) = (self.plan, &mut self.batch.log);
        let (first, mut blank) = (events.len(), Event::new(NameId::EMPTY, NameId::EMPTY, NameId::EMPTY));
        blank.file = self.file;
        events.extend(sheet.lines.iter().map(|&line| {
            blank.line = line;
            blank
        }));
        let mut rewritten = Vec::new();
        for role in [Role::Session, Role::Input, Role::Output].into_iter().filter(|&role| !plan.cells(role).is_empty())
        {
            let (text, values) = sheet.column(text, plan.cells(role), column);
            self.has_strays |= role == Role::Session && values.iter().any(|value| value.start == value.end);
            let cells = events[first..].iter_mut().zip(values.iter().cloned());
            match (role, &plan.routes) {
                (Role::Session, _) => cells.for_each(|(event, value)| event.session = sessions.list_part(text, value)),
                (Role::Input, None) => cells.for_each(|(event, value)| event.input = names.intern_part(text, value)),
                (Role::Input, Some(routes)) => cells.for_each(|(event, value)| {
                    rewritten.clear();
                    routes.rewrite(&text[value], &mut rewritten);
                    event.input = names.intern_part(&rewritten, 0..rewritten.len());
                }),
                _ => cells.for_each(|(event, value)| event.output = names.intern_part(text, value)),
            }
        }
    }

    /// Takes back the events of this sheet that have no input, unless they may be replies.
    #[cold]
    fn drop_inputless(&mut self, text: &[u8], sheet: &Sheet) {
        fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
            let recent = items.split_off(items.len().saturating_sub(kept.len()));
            items.extend(recent.into_iter().zip(kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item));
        }
        let Batch { log, ids, .. } = &mut self.batch;
        let is_kept = |at: usize| log.events[at].input != NameId::EMPTY || ids.get(at).is_some_and(|id| !id.is_empty());
        let kept: Vec<bool> = (log.events.len() - sheet.lines.len()..log.events.len()).map(is_kept).collect();
        retain(&mut log.events, &kept);
        retain(&mut log.data, &kept);
        retain(ids, &kept);
        for row in (0..kept.len()).filter(|&row| !kept[row]) {
            self.skip(sheet.lines[row], &sheet.quote(text, row), "it has no input");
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

    #[inline]
    fn timestamp(&mut self, line: u64, cell: &[u8]) -> Option<Time> {
        match self.stamps.read(cell) {
            Ok(time) => return Some(time),
            Err(_) if is_absent(cell) => {}
            Err(Fault::Unreadable) => self.note(Oddity::Timestamp, line, cell),
            Err(Fault::Ambiguous) => self.note(Oddity::AmbiguousDate, line, cell),
        }
        None
    }

    #[inline(never)]
    fn duration(&mut self, line: u64, cell: &[u8], units: Units) -> Option<Time> {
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
                self.dotted = self.dotted.take().or_else(|| Some(self.error(line, &doubt(), help)));
                return Some(time);
            }
            Cell::Ambiguous => self.fail(line, &doubt(), help),
            Cell::Unreadable if is_absent(cell) => {}
            Cell::Unreadable => self.note(Oddity::Duration, line, cell),
        }
        None
    }

    /// The time from an event's timestamp to that in a cell.
    fn until(&mut self, event: &Event, cell: &[u8]) -> Option<Time> {
        let duration = self.timestamp(event.line, cell)? - event.timestamp()?;
        if duration < Time::ZERO {
            self.note(Oddity::Duration, event.line, b"it ends before it starts");
        }
        Some(duration).filter(|duration| *duration >= Time::ZERO)
    }

    fn add_data(&mut self, text: &[u8], sheet: &Sheet, column: &mut Column) {
        let mut data = vec![Data::default(); sheet.lines.len()];
        let units = Units { has_semicolons: self.plan.units.has_semicolons, ..Units::default() };
        for role in Role::ALL.map(|(role, _)| role).into_iter().skip(Role::Wait as usize) {
            if self.plan.cells(role).is_empty() {
                continue;
            }
            let (text, values) = sheet.column(text, self.plan.cells(role), column);
            for ((data, &line), value) in data.iter_mut().zip(&sheet.lines).zip(values) {
                let cell = &text[value.clone()];
                let map = |fields| Value::from_json(&Json::Object(fields));
                match role {
                    _ if cell.is_empty() => {}
                    Role::Wait => data.wait = self.duration(line, cell, units),
                    Role::Tolerance => data.tolerance = self.duration(line, cell, units).unwrap_or_default(),
                    Role::Error if is_absent(cell) || cell == b"false" || cell == b"0" => {}
                    Role::Error => data.error = Some(String::from_utf8_lossy(cell).into()),
                    Role::Args => data.args = self.json(line, cell, role, "object").map(map),
                    Role::Returns => data.returns = self.json(line, cell, role, "object").map(map),
                    _ => data.outputs = self.json(line, cell, role, "list of names"),
                }
            }
        }
        if self.plan.format == Format::JsonLines
            && let [field] = *self.plan.cells(Role::Output)
        {
            // Beside a wait, `""` says that there was no output. A cell that a record lacks is `0..0`.
            for (data, row) in data.iter_mut().zip(sheet.cells.chunks(sheet.width)) {
                if data.wait.is_some() && row[field].is_empty() && row[field].start > 0 {
                    data.outputs.get_or_insert_default();
                }
            }
        }
        self.batch.log.data.append(&mut data);
    }

    fn json<T: DeserializeOwned>(&mut self, line: u64, cell: &[u8], role: Role, kind: &str) -> Option<T> {
        let value = serde_json::from_slice(cell).ok();
        if value.is_none() && !is_absent(cell) {
            let help = format!("`--map {}=` leaves the field out", role.name());
            self.fail(line, &format!("`{}` is not a JSON {kind}", role.name()), &help);
        }
        value
    }

    pub fn has_a_timestamp(&self) -> bool {
        self.batch.log.events.iter().any(|event| event.timestamp().is_some())
    }

    pub fn finish(mut self) -> Result<Batch> {
        self.mend_names();
        let Batch { log, notes, ids } = &mut self.batch;
        if ids.is_empty() && self.has_strays && log.sessions.count() > 1 {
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
