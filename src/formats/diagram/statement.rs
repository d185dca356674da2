//! The statements of a state diagram. Mermaid took PlantUML's syntax, so one grammar reads both.

use std::sync::Arc;

use super::sketch::{Claim, Kind, NodeId, Sketch};
use super::{Dialect, Line, label};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::brackets;
use crate::source::{Place, Source};

struct Reader<'a> {
    source: &'a Arc<Source>,
    dialect: Dialect,
    sketch: Sketch,
    /// The state that a `{` would open.
    declared: Option<NodeId>,
}

pub fn read(source: &Arc<Source>, dialect: Dialect, lines: &[Line], head: Place) -> Result<Sketch> {
    let mut reader = Reader { source, dialect, sketch: Sketch::new(head), declared: None };
    for mut line in lines.iter().copied() {
        while !line.text.is_empty() {
            line = reader.statement(line)?;
        }
    }
    match reader.sketch.open_state() {
        Some(state) => Err(Diagnostic::new(format!("the `{{` of `{}` is never closed", state.id)).at(&state.place)),
        None => Ok(reader.sketch),
    }
}

impl Reader<'_> {
    fn error(&self, line: Line, message: &str) -> Diagnostic {
        Diagnostic::new(message).at(&line.place(self.source))
    }

    /// Reads one statement, and gives the rest of the line.
    fn statement<'a>(&mut self, line: Line<'a>) -> Result<Line<'a>> {
        let (declared, end) = (self.declared.take(), line.after(line.text.len()));
        let outside = || self.error(line, "this stands outside any state");
        match line.text {
            text if text.starts_with(';') => Ok(line.after(1)),
            text if text.starts_with('{') => {
                let state = declared.ok_or_else(|| self.error(line, "`{` must follow `state NAME`"))?;
                self.sketch.open(state).map(|()| line.after(1))
            }
            text if text.starts_with('}') || text.eq_ignore_ascii_case("end state") => {
                let (outside, rest) = (outside(), if text.starts_with('}') { line.after(1) } else { end });
                self.sketch.close().map(|()| rest).ok_or(outside)
            }
            text if text.len() > 1 && text.trim_matches(['-', '|']).is_empty() => {
                let outside = outside();
                self.sketch.divide().map(|()| end).ok_or(outside)
            }
            text if text.starts_with('!') => Err(self
                .error(line, "PlantUML's preprocessor is not supported")
                .help("`plantuml -preproc` writes the diagram without it")),
            text if text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("state"))
                && text[5..].starts_with(char::is_whitespace)
                && !line.after(5).text.starts_with(['-', ':']) =>
            {
                self.declaration(line.after(5))
            }
            _ => self.arrow_or_description(line),
        }
    }

    /// A name, perhaps in quotes, and the rest of the line.
    fn name<'a>(&self, line: Line<'a>) -> Result<(Line<'a>, Line<'a>)> {
        let text = line.text;
        if let Some(length) = text.strip_prefix('"').and_then(|inside| inside.find('"')).filter(|&length| length > 0) {
            return Ok((line.part(1..length + 1), line.after(length + 2)));
        }
        let ends = |&(at, c): &(usize, char)| match c {
            '-' => arrow(&text[at..]).is_some() || !text[at + 1..].starts_with(char::is_alphanumeric),
            _ => c.is_whitespace() || ":;{}[<>#\"".contains(c),
        };
        match text.char_indices().find(ends).map_or(text.len(), |(at, _)| at) {
            0 => Err(self.error(line, "expected the name of a state")),
            length => Ok((line.part(0..length), line.after(length))),
        }
    }

    /// Skips styles, colours and links, and gives the kind of node that a stereotype among them asks for.
    fn trimmings<'a>(&self, mut line: Line<'a>) -> (Option<Kind>, Line<'a>) {
        let mut kind = None;
        loop {
            let text = line.text;
            let word = |ends: &str| text[1..].find(|c: char| c.is_whitespace() || ends.contains(c)).map(|at| at + 1);
            let length = match text.get(..2) {
                Some(open @ ("<<" | "[[")) if let Some(end) = text.find(if open == "<<" { ">>" } else { "]]" }) => {
                    kind = stereotype(text[2..end].trim()).or(kind);
                    end + 2
                }
                Some("::") if let Some(class) = text.strip_prefix(":::") => match self.name(line.after(3)) {
                    Ok((_, rest)) => text.len() - rest.text.len(),
                    Err(_) => text.len() - class.len(),
                },
                _ if text.starts_with(['#', '$']) => word("{").unwrap_or(text.len()),
                _ => return (kind, line),
            };
            line = line.after(length);
        }
    }

    /// What follows `state`.
    fn declaration<'a>(&mut self, line: Line<'a>) -> Result<Line<'a>> {
        let (mut id, mut rest) = self.name(line)?;
        let mut title = None;
        if rest.text.strip_prefix("as").is_some_and(|after| after.starts_with([' ', '\t', '"'])) {
            let (is_quoted, other) = (rest.after(2).text.starts_with('"'), self.name(rest.after(2))?);
            (title, id, rest) = if is_quoted { (Some(other.0), id, other.1) } else { (Some(id), other.0, other.1) };
        }
        let (kind, rest) = self.trimmings(rest);
        let node = self.sketch.mention(id.text, Claim::Declared, || id.place(self.source))?;
        self.sketch.declare(node, kind, title.map(|title| label::one_line(&label::drawn(title.text, self.dialect))));
        self.declared = Some(node);
        match rest.text {
            text if text.starts_with(':') => Ok(self.describe(node, rest)),
            text if text.eq_ignore_ascii_case("begin") => self.sketch.open(node).map(|()| rest.after(text.len())),
            text if text.is_empty() || text.starts_with(['{', '}', ';']) => Ok(rest),
            _ => Err(self.error(rest, "a state's name has no spaces").help("write `state \"Long name\" as id`")),
        }
    }

    /// The text after `:`, up to a `}` that closes a state written on one line, and the rest.
    fn caption<'a>(&self, line: Line<'a>) -> (String, Line<'a>) {
        let closes = |rest: &str| rest.starts_with('}') && rest.trim_start_matches(['}', ' ']).is_empty();
        let end = line.text.ends_with('}').then(|| brackets::find(line.text, closes)).flatten();
        let end = end.unwrap_or(line.text.len());
        (label::drawn(line.part(1..end).text, self.dialect), line.after(end))
    }

    fn describe<'a>(&mut self, node: NodeId, line: Line<'a>) -> Line<'a> {
        let (text, rest) = self.caption(line);
        self.sketch.describe(node, text, line.after(1).place(self.source));
        rest
    }

    /// One end of an arrow: its name, which is empty for `[*]` and `[H]`, what it has in brackets, and the rest.
    fn end<'a>(&self, line: Line<'a>) -> Result<(End<'a>, Line<'a>)> {
        let (name, rest) = if line.text.starts_with('[') { (line.part(0..0), line) } else { self.name(line)? };
        let is_mark = |mark: &&str| rest.text.get(..mark.len()).is_some_and(|text| text.eq_ignore_ascii_case(mark));
        let mark = ["[*]", "[H]", "[H*]"].into_iter().find(is_mark).unwrap_or_default();
        if name.text.is_empty() == (mark == "[*]") || mark.starts_with("[H") {
            let whole = line.part(0..rest.at - line.at + mark.len());
            let (kind, rest) = self.trimmings(rest.after(mark.len()));
            return Ok((End { name, mark, kind, whole }, rest));
        }
        Err(self.error(line, "expected the name of a state, `[*]` or `[H]`"))
    }

    fn node(&mut self, end: &End, is_source: bool, claim: Claim) -> Result<NodeId> {
        let place = || end.whole.place(self.source);
        let named =
            (!end.name.text.is_empty()).then(|| self.sketch.mention(end.name.text, claim, place)).transpose()?;
        Ok(match (named, end.mark) {
            (Some(node), "") => {
                self.sketch.declare(node, end.kind, None);
                node
            }
            (_, "[*]") => self.sketch.mark(None, if is_source { Kind::Initial } else { Kind::Final }, place),
            (owner, mark) => self.sketch.mark(owner, Kind::History { is_deep: mark == "[H*]" }, place),
        })
    }

    fn arrow_or_description<'a>(&mut self, line: Line<'a>) -> Result<Line<'a>> {
        // Mermaid draws a state inside any other whose braces mention it. In PlantUML the first mention counts.
        let claim = if self.dialect == Dialect::Mermaid { Claim::Inward } else { Claim::None };
        let (first, rest) = self.end(line)?;
        let Some(length) = arrow(rest.text) else {
            let is_alone = rest.text.is_empty() || rest.text.starts_with(['}', ';']);
            if !first.mark.is_empty() || !(rest.text.starts_with(':') || is_alone && self.dialect == Dialect::Mermaid) {
                return Err(self
                    .error(line, "this is not a statement of a state diagram")
                    .help("expected `A --> B : label`, `A : description` or `state A`; a name has no spaces"));
            }
            let node = self.node(&first, true, claim)?;
            return Ok(if is_alone { rest } else { self.describe(node, rest) });
        };
        let (shaft, (second, rest)) = (&rest.text[..length], self.end(rest.after(length))?);
        let (text, rest) = match rest.text {
            text if text.starts_with(':') => self.caption(rest),
            text if text.is_empty() || text.starts_with(['}', ';']) => (String::new(), rest),
            _ => return Err(self.error(rest, "expected `:` before the label").help("a state's name has no spaces")),
        };
        let (from, to) = if shaft.starts_with('<') { (second, first) } else { (first, second) };
        let inward = if from.mark == "[*]" { Claim::Inward } else { claim };
        let ends = [self.node(&from, true, claim)?, self.node(&to, false, inward)?];
        if !shaft.contains("hidden") {
            self.sketch.connect(ends, text, line.part(0..rest.at - line.at).place(self.source));
        }
        Ok(rest)
    }
}

struct End<'a> {
    name: Line<'a>,
    mark: &'static str,
    kind: Option<Kind>,
    whole: Line<'a>,
}

/// The length of the arrow that the text begins with: `-->`, and PlantUML's `->`, `-up->`, `-[#red]->` or `<--`.
fn arrow(text: &str) -> Option<usize> {
    fn style(text: &str) -> &str {
        text.strip_prefix('[').and_then(|inside| inside.split_once(']')).map_or(text, |(_, rest)| rest)
    }
    let is_backward = text.starts_with('<');
    let rest = style(text[usize::from(is_backward)..].strip_prefix('-')?.trim_start_matches('-'));
    let word = &rest[..rest.bytes().take(6).take_while(u8::is_ascii_alphabetic).count()];
    let is_direction = ["up", "down", "left", "right"].iter().any(|way| way.starts_with(&word.to_lowercase()));
    let turned = style(&rest[word.len()..]);
    let rest = if is_direction && turned.starts_with(['-', '>']) { turned } else { rest }.trim_start_matches('-');
    Some(text.len() - if is_backward { rest } else { rest.strip_prefix('>')? }.len())
}

fn stereotype(name: &str) -> Option<Kind> {
    Some(match &*name.to_lowercase() {
        "choice" => Kind::Choice,
        "fork" => Kind::Fork,
        "join" => Kind::Join,
        "start" => Kind::Initial,
        "end" => Kind::Final,
        "history" => Kind::History { is_deep: false },
        "history*" => Kind::History { is_deep: true },
        "entrypoint" | "exitpoint" | "inputpin" | "outputpin" | "expansioninput" | "expansionoutput" => Kind::Point,
        _ => return None,
    })
}
