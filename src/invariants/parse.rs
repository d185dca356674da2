//! Reads a file of invariants, one a line. The grammar is in `docs/invariant-language.md`.

use std::sync::Arc;

use super::language::{Demand, Invariant, Name, NameSet, Pattern, Share, Step, Window};
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::Time;
use crate::source::Source;

/// The most events in one match, repetitions included.
const MAX_POSITIONS: usize = 1000;

const REPLY: &[&str] = &["->", "|->", "↦", "⟼", "→"];
const SEQUEL: &[&str] = &["=>", "⇒"];
const TOTAL: &[&str] = &["|>", "▷", "⊳", "▹", "▶"];
const STAR: &[&str] = &["*", "⋆", "★", "∗"];
/// Word processors curl quotes.
const QUOTES: &[(char, &[char])] = &[('"', &['"']), ('\'', &['\'']), ('“', &['”']), ('„', &['“', '”']), ('‘', &['’'])];

/// Reads every invariant of a file, which must have at least one.
pub fn parse(source: &Arc<Source>) -> Result<Vec<Invariant>> {
    let mut invariants = Vec::new();
    let mut start = 0;
    for text in source.text.split(['\n', '\r']) {
        let mut line = Line { source, at: start, end: start + text.len(), consumed: start };
        line.advance(0);
        if !line.is_over() {
            invariants.push(line.invariant()?);
        }
        start += text.len() + 1;
    }
    if invariants.is_empty() {
        let example = "write one a line, such as `quick: login -> {200, 401}/[0, 300ms]`";
        return Err(Diagnostic::new(format!("{} holds no invariants", source.name)).help(example));
    }
    Ok(invariants)
}

/// The word at the start of a text.
fn word(text: &str) -> &str {
    let combining = |character| ('\u{300}'..='\u{36f}').contains(&character);
    let ends = |&(at, character): &(usize, char)| match character {
        '-' => text[at..].starts_with("->"),
        _ => !(character.is_alphanumeric() || matches!(character, '_' | '.') || combining(character)),
    };
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

/// Whether a name needs no quotes.
pub(super) fn is_word(name: &str) -> bool {
    !name.is_empty() && word(name) == name
}

/// What a word without quotes means.
pub(super) fn bare_name(word: &str) -> Name {
    match word.as_bytes() {
        [digit @ b'1'..=b'9', b'x' | b'X', b'x' | b'X'] => Name::Hundred(char::from(*digit)),
        _ => Name::Exact(word.to_owned()),
    }
}

/// A cursor in one line. It always rests on the next token.
#[derive(Clone, Copy)]
struct Line<'a> {
    source: &'a Arc<Source>,
    at: usize,
    end: usize,
    /// Where the last token ended.
    consumed: usize,
}

impl<'a> Line<'a> {
    fn invariant(&mut self) -> Result<Invariant> {
        let name = self.label();
        let start = self.at;
        let share = self.share()?;
        let (body, last) = self.body()?;
        let demand = self.demand(&body[body.len() - 1], last)?;
        let mut invariant = Invariant { name, share, ..Invariant::new(body, demand) };
        while !self.is_over() {
            if invariant.from.is_none() && self.keyword("from") {
                invariant.from = Some(self.pattern()?);
            } else if invariant.until.is_none() && self.keyword("until") {
                invariant.until = Some(self.pattern()?);
            } else if self.keyword("wall") {
                invariant.wall = true;
            } else {
                return Err(self.expected("`from`, `until`, `wall` or the end of the line"));
            }
        }
        let is_one_event = matches!(invariant.body[..], [Step { gap: None, .. }]);
        if invariant.wall
            && is_one_event
            && matches!(invariant.demand, Demand::Reply { total, .. } if total.is_bounded())
        {
            let help = "leave out `wall` to bound the duration, or demand a later event with `=>`";
            return Err(self.error(start, "no time passes on the wall clock within one event").help(help));
        }
        invariant.place = Some(self.source.place(start..self.consumed));
        Ok(invariant)
    }

    /// `name:`, where the name is quoted or is any text without quotes and arrows.
    fn label(&mut self) -> Option<String> {
        let mut ahead = *self;
        let name = match ahead.quoted() {
            Ok(Some(pieces)) => pieces.join("*"),
            _ => {
                let (name, _) = self.rest().split_once(':')?;
                let mut arrows = REPLY.iter().chain(SEQUEL);
                // An apostrophe, as in `a user's login`, opens no quote.
                let opens = |(at, _)| !name[..at].ends_with(char::is_alphanumeric);
                let has_quote = name.contains(['"', '“', '„']) || name.match_indices(['\'', '‘']).any(opens);
                if has_quote || arrows.any(|arrow| name.contains(arrow)) {
                    return None;
                }
                ahead.advance(name.len());
                name.trim().to_owned()
            }
        };
        ahead.sign(&[":"]).then(|| *self = ahead)?;
        Some(name).filter(|name| !name.is_empty())
    }

    fn share(&mut self) -> Result<Share> {
        let (start, mut ahead) = (self.at, *self);
        let number = ahead.take_while(|character| character.is_ascii_digit() || matches!(character, '.' | ','));
        if number.is_empty() || !ahead.sign(&["%"]) {
            return Ok(Share::ALL);
        }
        *self = ahead;
        let millionths = Time::count(number.replace(',', ".").as_bytes(), Time(10_000)).map(|share| share.0);
        let millionths = millionths.filter(|share| (1..=Share::ALL.0.into()).contains(share));
        let millionths = millionths.ok_or_else(|| self.error(start, "a share is above 0% and at most 100%"))?;
        self.keyword("of");
        Ok(Share(millionths as u32))
    }

    /// The steps, and where the last one starts.
    fn body(&mut self) -> Result<(Vec<Step>, usize)> {
        let (mut body, mut positions) = (Vec::new(), 0);
        loop {
            let gap = self.gap()?;
            let start = self.at;
            let step = Step { gap, ..self.step()? };
            if gap.is_some() && step.event.input == NameSet::ANY {
                let help = "`*` runs up to the first occurrence of the next input, so name that input";
                return Err(self.error(start, "`?` cannot follow `*`").help(help));
            }
            positions += step.times.min(MAX_POSITIONS + 1);
            if positions > MAX_POSITIONS {
                return Err(self.error(start, &format!("an invariant has at most {MAX_POSITIONS} steps")));
            }
            body.push(step);
            if !self.sign(&[","]) {
                return Ok((body, start));
            }
        }
    }

    fn gap(&mut self) -> Result<Option<Window>> {
        let start = self.at;
        if !self.sign(STAR) {
            return Ok(None);
        }
        let window = self.bound()?;
        if !self.sign(&[","]) {
            let help = "end with an input, or with `?` for any input; a wildcard in a name needs quotes";
            return Err(self.error(start, "`*` must be followed by a comma and an input").help(help));
        }
        if self.sign(STAR) {
            return Err(self.error(start, "`*` cannot follow `*`").help("write one `*` with the sum of the intervals"));
        }
        Ok(Some(window))
    }

    fn step(&mut self) -> Result<Step> {
        let (start, mut ahead) = (self.at, *self);
        let mut times = 1;
        let count = ahead.take_while(|character| character.is_ascii_digit());
        if !count.is_empty() && (ahead.keyword("times") || ahead.sign(&["×"])) {
            (*self, times) = (ahead, count.parse().unwrap_or(usize::MAX));
        }
        let step = Step { gap: None, event: self.pattern()?, takes: self.bound()?, times, span: self.total()? };
        match times {
            0 => Err(self.error(start, "a step comes at least once")),
            1 if step.span.is_bounded() => Err(self
                .error(start, "in the body, `within` bounds a repeated step")
                .help("bound one step as `input/output/[0, 5s]`, and the whole match after the outputs")),
            _ => Ok(step),
        }
    }

    fn demand(&mut self, last: &Step, start: usize) -> Result<Demand> {
        let before = *self;
        if self.sign(REPLY) {
            if *last != (Step { gap: last.gap, ..Step::new(last.event.input.clone(), NameSet::ANY) }) {
                let help = "its outputs and its time go after the arrow; to demand a later event, use `=>`";
                return Err(before.error(start, "the step before `->` is one input and nothing more").help(help));
            }
            let outputs = self.names("an output, `{...}`, `?` or `never`")?;
            Ok(Demand::Reply { outputs, takes: self.bound()?, total: self.total()? })
        } else if self.sign(SEQUEL) {
            let event = self.pattern()?;
            if !self.keyword("within") {
                return Err(self.expected("`within` and a time").help("without a deadline, no log could break it"));
            }
            Ok(Demand::Sequel { event, within: self.time()? })
        } else {
            Err(self.expected("`,`, `->` or `=>`").help("a name with spaces or signs needs quotes: \"GET /cart\"/200"))
        }
    }

    fn pattern(&mut self) -> Result<Pattern> {
        let start = self.at;
        let input = self.names("an input")?;
        let mut ahead = *self;
        let has_output = ahead.sign(&["/"]) && !ahead.rest().starts_with('[');
        let output = if has_output {
            *self = ahead;
            self.names("an output")?
        } else {
            NameSet::ANY
        };
        if input == NameSet::NONE || output == NameSet::NONE {
            return Err(self.error(start, "no event fits this").help("if `never` is a name, put it in quotes"));
        }
        Ok(Pattern { input, output })
    }

    fn names(&mut self, what: &str) -> Result<NameSet> {
        if self.sign(&["?"]) {
            return Ok(NameSet::ANY);
        }
        if word(self.rest()) == "never" && self.keyword("never") {
            return Ok(NameSet::NONE);
        }
        let negated = self.sign(&["!", "¬"]);
        if !self.sign(&["{"]) {
            return Ok(NameSet { negated, names: vec![self.name(what)?] });
        }
        let mut names = Vec::new();
        while !self.sign(&["}"]) {
            if !names.is_empty() && !self.sign(&[","]) {
                return Err(self.expected("`,` or `}`"));
            }
            if names.is_empty() && !negated && self.sign(&["?"]) {
                return if self.sign(&["}"]) { Ok(NameSet::ANY) } else { Err(self.expected("`}`")) };
            }
            names.push(self.name("a name")?);
        }
        Ok(NameSet { negated, names })
    }

    fn name(&mut self, what: &str) -> Result<Name> {
        match (self.quoted()?, word(self.rest())) {
            (Some(mut pieces), _) if pieces.len() == 1 => Ok(Name::Exact(pieces.remove(0))),
            (Some(pieces), _) => Ok(Name::Glob(pieces)),
            (None, "") => Err(self.expected(what)),
            (None, word) => {
                self.advance(word.len());
                Ok(bare_name(word))
            }
        }
    }

    /// A text in quotes, cut at each `*` that is not escaped.
    fn quoted(&mut self) -> Result<Option<Vec<String>>> {
        let mut characters = self.rest().chars();
        let first = characters.next();
        let Some((_, closers)) = QUOTES.iter().find(|(opener, _)| Some(*opener) == first) else { return Ok(None) };
        let (mut pieces, mut piece) = (Vec::new(), String::new());
        while let Some(character) = characters.next() {
            match character {
                '*' => pieces.push(std::mem::take(&mut piece)),
                '\\' => match characters.next() {
                    Some('n') => piece.push('\n'),
                    Some('r') => piece.push('\r'),
                    Some(sign @ ('"' | '\'' | '\\' | '*')) => piece.push(sign),
                    other => piece.extend(std::iter::once('\\').chain(other)),
                },
                _ if closers.contains(&character) => {
                    pieces.push(piece);
                    self.advance(self.rest().len() - characters.as_str().len());
                    return Ok(Some(pieces));
                }
                _ => piece.push(character),
            }
        }
        Err(Diagnostic::new("this quote is never closed").at(&self.source.place(self.at..self.end)))
    }

    /// `/[low, high]`, if it is there. The paper sometimes leaves out the slash.
    fn bound(&mut self) -> Result<Window> {
        if self.sign(&["/"]) || self.rest().starts_with('[') { self.window() } else { Ok(Window::ANY) }
    }

    /// `|> [low, high]` or `within high`, if either is there.
    fn total(&mut self) -> Result<Window> {
        if self.keyword("within") {
            return self.time().map(Window::up_to);
        }
        if self.sign(TOTAL) { self.window() } else { Ok(Window::ANY) }
    }

    fn window(&mut self) -> Result<Window> {
        let start = self.at;
        if !self.sign(&["["]) {
            return Err(self.expected("an interval such as `[0, 300ms]`"));
        }
        let low = self.time()?;
        if !self.sign(&[",", ";"]) {
            return Err(self.expected("`,` and an upper bound"));
        }
        let is_endless = self.keyword("inf") || self.keyword("infinity") || self.sign(&["∞"]);
        let high = if is_endless { Time::FOREVER } else { self.time()? };
        if !(self.sign(&["]"]) || is_endless && self.sign(&[")"])) {
            return Err(self.expected("`]`").help("intervals are closed, and decimals take a point: `[0, 1.5s]`"));
        }
        if low > high {
            return Err(self.error(start, &format!("this interval is empty: {low} is more than {high}")));
        }
        Ok(Window { low, high })
    }

    fn time(&mut self) -> Result<Time> {
        let start = self.at;
        let number = self.take_while(|character| character.is_ascii_digit() || character == '.');
        if number.is_empty() {
            return Err(self.expected("a time such as `300`, `300ms` or `1.5s`"));
        }
        let is_attached = self.at == self.consumed;
        let mut ahead = *self;
        let word = ahead.take_while(char::is_alphabetic);
        let unit = match Time::unit(word) {
            Some(unit) => {
                *self = ahead;
                unit
            }
            None if is_attached && !word.is_empty() => {
                let help = "the units are ns, us, ms, s, min, h and d";
                return Err(ahead.error(self.at, &format!("`{word}` is not a unit of time")).help(help));
            }
            None => Time::MILLISECOND,
        };
        Time::count(number.as_bytes(), unit).ok_or_else(|| self.error(start, "this is not a time of under 292 years"))
    }

    fn rest(&self) -> &'a str {
        &self.source.text[self.at..self.end]
    }

    fn is_over(&self) -> bool {
        self.rest().is_empty() || self.rest().starts_with('#')
    }

    fn advance(&mut self, bytes: usize) {
        self.consumed = self.at + bytes;
        let is_blank = |character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}');
        self.at = self.end - self.rest()[bytes..].trim_start_matches(is_blank).len();
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let taken = self.rest().split(|character| !wanted(character)).next().unwrap_or_default();
        self.advance(taken.len());
        taken
    }

    fn sign(&mut self, spellings: &[&str]) -> bool {
        spellings.iter().find(|sign| self.rest().starts_with(**sign)).map(|sign| self.advance(sign.len())).is_some()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        word(self.rest()).eq_ignore_ascii_case(keyword).then(|| self.advance(keyword.len())).is_some()
    }

    /// An error at everything read since `start`.
    fn error(&self, start: usize, message: &str) -> Diagnostic {
        Diagnostic::new(message).at(&self.source.place(start..self.consumed))
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let length = word(self.rest()).len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        Diagnostic::new(format!("expected {what}")).at(&self.source.place(self.at..self.at + length))
    }
}

#[cfg(test)]
mod tests;
