//! What the user says about a log: which fields are what, and how to read them. Flags and saved files share its keys.

use std::sync::Arc;

use regex::bytes::Regex;

use super::routes::Routes;
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;
use crate::time::Time;

/// What a field means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Session,
    Input,
    Output,
    Duration,
    Timestamp,
    /// A second timestamp, from which the duration follows.
    End,
    /// Pairs a request with its reply.
    Id,
    Wait,
    Args,
    Returns,
    Outputs,
    /// Why a step failed.
    Error,
    /// How far off the times of a step may be.
    Tolerance,
}

impl Role {
    pub const ALL: [(Self, &str); 13] = [
        (Self::Session, "session"),
        (Self::Input, "input"),
        (Self::Output, "output"),
        (Self::Duration, "duration"),
        (Self::Timestamp, "timestamp"),
        (Self::End, "end"),
        (Self::Id, "id"),
        (Self::Wait, "wait"),
        (Self::Args, "args"),
        (Self::Returns, "returns"),
        (Self::Outputs, "outputs"),
        (Self::Error, "error"),
        (Self::Tolerance, "tolerance"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    JsonLines,
    Json,
    Access,
    W3c,
    Text,
    Har,
    Otlp,
    Xes,
}

impl Format {
    const ALL: [(Self, &str); 9] = [
        (Self::Table, "csv"),
        (Self::JsonLines, "jsonl"),
        (Self::Json, "json"),
        (Self::Access, "access"),
        (Self::W3c, "w3c"),
        (Self::Text, "text"),
        (Self::Har, "har"),
        (Self::Otlp, "otlp"),
        (Self::Xes, "xes"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// Whether its records are not lines, so that it cannot be followed.
    pub fn is_document(self) -> bool {
        matches!(self, Self::Json | Self::Har | Self::Otlp | Self::Xes)
    }
}

/// How to read a log. The default reads every log whose fields have well-known names.
#[derive(Clone, Default)]
pub struct Mapping {
    pub(super) format: Option<Format>,
    pub(super) patterns: Vec<Regex>,
    /// For each role, the field that the user named, or several joined by `+`.
    pub(super) fields: [Option<String>; Role::ALL.len()],
    pub(super) duration_unit: Option<Time>,
    pub(super) time_format: Option<String>,
    pub(super) routes: Routes,
    /// How far out of order events may be.
    pub(super) sort: Option<Time>,
    /// Whether the roles from `wait` on are read, which only a model needs.
    pub(super) reads_data: bool,
}

const SETTINGS: [&str; 8] =
    ["log-format", "pattern", "duration-unit", "time-format", "route", "ids", "keep-query", "sort"];

/// A value in a saved file, without its quotes or a comment after it. In a pattern, `"` and `#` are ordinary.
fn bare(value: &str) -> &str {
    unquoted(unquoted(value.split(" #").next().unwrap_or_default(), '"'), '\'')
}

fn unquoted(value: &str, quote: char) -> &str {
    value.trim().strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).unwrap_or(value.trim())
}

impl Mapping {
    /// Takes the settings of a saved file: one `key = value` a line.
    pub fn load(&mut self, source: &Arc<Source>) -> Result<()> {
        for line in source.text.split(['\n', '\r']).map(str::trim) {
            if !line.is_empty() && !line.starts_with('#') {
                let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
                let start = line.as_ptr().addr() - source.text.as_ptr().addr();
                let value =
                    if key.trim().eq_ignore_ascii_case("pattern") { unquoted(value, '\'') } else { bare(value) };
                self.set(key, value).map_err(|error| error.at(&source.place(start..start + line.len())))?;
            }
        }
        Ok(())
    }

    /// Takes one setting: a role with its field, or a flag's name with its value.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let key = key.trim().to_lowercase().replace('_', "-");
        let wrong = |expected: &str| Diagnostic::new(format!("`{value}` is no value for `{key}`: expected {expected}"));
        let flag = || match value.to_lowercase().as_str() {
            "" | "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            _ => Err(wrong("true or false")),
        };
        match key.as_str() {
            "log-format" => {
                let name = value.to_lowercase().replace("tsv", "csv");
                let format = Format::ALL.iter().find(|(_, known)| *known == name);
                self.format = Some(format.ok_or_else(|| wrong(&Format::ALL.map(|(_, name)| name).join(", ")))?.0);
            }
            "pattern" => {
                let pattern = Regex::new(value);
                self.patterns.push(pattern.map_err(|error| Diagnostic::new(format!("in the pattern: {error}")))?);
            }
            "duration-unit" => self.duration_unit = Some(Time::unit(value).ok_or_else(|| wrong("ns, us, ms or s"))?),
            "time-format" if value.contains('%') || Time::unit(value).is_some() => {
                self.time_format = Some(value.into())
            }
            "time-format" => return Err(wrong("a unit such as s or ms, or a layout such as %d/%m/%Y %H:%M:%S")),
            "route" if value.starts_with('/') => self.routes.add(value),
            "route" => return Err(wrong("a path such as /orders/{id}")),
            "ids" => self.routes.hides_ids = flag()?,
            "keep-query" => self.routes.keeps_query = flag()?,
            "sort" => {
                let lag = Time::parse(value, Time::MILLISECOND).map(|lag| Ok(Some(lag)));
                let whole =
                    || flag().map(|sorts| sorts.then_some(Time::FOREVER)).map_err(|_| wrong("a time such as 5s"));
                self.sort = lag.unwrap_or_else(whole)?;
            }
            _ => {
                let Some((role, _)) = Role::ALL.iter().find(|(_, name)| *name == key) else {
                    let known = Role::ALL.map(|(_, name)| name).into_iter().chain(SETTINGS);
                    return Err(Diagnostic::new(format!("`{key}` is nothing that a log maps")).suggest(&key, known));
                };
                self.fields[*role as usize] = Some(value.to_owned());
            }
        }
        Ok(())
    }
}
