//! Located messages in the manner of rustc's: the place, the cause, and what to do.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::source::Place;

/// The result of anything that a user's mistake can stop.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Lines longer than this, as in minified JSON, are named by position and not quoted.
const LONGEST_QUOTED_LINE: usize = 2000;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A message for the user, with its place where it has one.
#[derive(Clone)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) place: Option<Place>,
    pub(crate) help: Vec<String>,
}

impl Diagnostic {
    /// An error.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), place: None, help: Vec::new() }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn at(self, place: &Place) -> Self {
        Self { place: Some(place.clone()), ..self }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds the name that the user may have meant by `wrong`, or else the choices if they are few.
    pub(crate) fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(wrong, known.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=24).contains(&known.len()) => self.help(format!("expected one of: {}", known.join(", "))),
            None => self,
        }
    }

    /// The message with its quoted source line, for a terminal.
    pub(crate) fn render(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(place) = &self.place {
            let (source, bytes) = (&place.source, place.bytes());
            let (line, column) = place.position();
            let start = source.text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
            let rest = &source.text[bytes.start..];
            let end = bytes.start + rest.find(['\r', '\n']).unwrap_or(rest.len());
            group = if end - start > LONGEST_QUOTED_LINE || start == end {
                group.element(Origin::path(&source.name).line(line).char_column(column))
            } else {
                let marked = AnnotationKind::Primary.span(bytes.start - start..bytes.end.min(end) - start);
                let snippet = Snippet::source(&source.text[start..end]).line_start(line).path(&source.name);
                group.element(snippet.annotation(marked))
            };
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The known name that `wrong` is most likely a misspelling of.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let allowed = wrong.chars().count().div_ceil(3).min(8);
    let comparable =
        known.into_iter().filter(|name| name.len().abs_diff(wrong.len()) <= 4 * allowed && name.len() < 500);
    let distances = comparable.map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    distances.filter(|&(distance, _)| distance <= allowed).min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// `3 steps`, `1 step`, `12,000 steps`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
