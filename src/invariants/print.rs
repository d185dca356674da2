//! Writes invariants so that they read back the same. Intervals are in plain milliseconds, as in the paper.

use std::fmt::{self, Display, Formatter, Write};

use super::language::{Demand, Invariant, Name, NameSet, Pattern, Share, Step, Window};
use super::parse::{bare_name, is_word};
use crate::logs::Time;

impl Display for Window {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let high = if self.high == Time::FOREVER { "inf".into() } else { self.high.in_units(Time::MILLISECOND) };
        write!(f, "[{}, {high}]", self.low.in_units(Time::MILLISECOND))
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name) if is_word(name) && name != "never" && bare_name(name) == *self => f.write_str(name),
            Self::Exact(name) => quote(f, std::slice::from_ref(name)),
            Self::Glob(pieces) => quote(f, pieces),
            Self::Hundred(digit) => write!(f, "{digit}xx"),
        }
    }
}

/// Writes pieces of text in quotes, with a `*` between them.
fn quote(f: &mut Formatter<'_>, pieces: &[String]) -> fmt::Result {
    for (index, piece) in pieces.iter().enumerate() {
        f.write_char(if index == 0 { '"' } else { '*' })?;
        for character in piece.chars() {
            match character {
                '"' | '\\' | '*' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                _ => f.write_char(character)?,
            }
        }
    }
    f.write_char('"')
}

/// With `{:#}`, a single name stands in braces too.
impl Display for NameSet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let not = if self.negated { "!" } else { "" };
        match self.names.as_slice() {
            [] => f.write_str(if self.negated { "?" } else { "never" }),
            [name] if !f.alternate() => write!(f, "{not}{name}"),
            names => write!(f, "{not}{{{}}}", names.iter().map(Name::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.output {
            output if *output == NameSet::ANY => write!(f, "{}", self.input),
            output => write!(f, "{}/{output}", self.input),
        }
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", f64::from(self.0) / 1e4)
    }
}

fn bound(f: &mut Formatter<'_>, sign: &str, window: Window) -> fmt::Result {
    if window.is_bounded() { write!(f, "{sign}{window}") } else { Ok(()) }
}

/// The paper's grammar wants `/?` on every step but the last.
fn step(f: &mut Formatter<'_>, step: &Step, is_last: bool) -> fmt::Result {
    if let Some(gap) = step.gap {
        f.write_char('*')?;
        bound(f, "/", gap)?;
        f.write_str(", ")?;
    }
    if step.times > 1 {
        write!(f, "{} times ", step.times)?;
    }
    if is_last && !step.takes.is_bounded() {
        write!(f, "{}", step.event)?;
    } else {
        write!(f, "{}/{}", step.event.input, step.event.output)?;
    }
    bound(f, "/", step.takes)?;
    if step.span.is_bounded() && step.span.low == Time::ZERO {
        return write!(f, " within {}", step.span.high);
    }
    bound(f, " |> ", step.span)
}

impl Display for Invariant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{}: ", Name::Exact(name.clone()))?;
        }
        if self.share != Share::ALL {
            write!(f, "{} of ", self.share)?;
        }
        for (index, each) in self.body.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            step(f, each, index + 1 == self.body.len())?;
        }
        match &self.demand {
            Demand::Reply { outputs, takes, total } => {
                write!(f, " -> {outputs:#}")?;
                bound(f, "/", *takes)?;
                bound(f, " |> ", *total)?;
            }
            Demand::Sequel { event, within } => write!(f, " => {event} within {within}")?,
        }
        for (word, pattern) in [("from", &self.from), ("until", &self.until)] {
            pattern.iter().try_for_each(|pattern| write!(f, " {word} {pattern}"))?;
        }
        f.write_str(if self.wall { " wall" } else { "" })
    }
}
