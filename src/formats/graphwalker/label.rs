//! The label of a vertex or an edge in yEd: `name [guard] / action; REQTAG: a, b`, its parts in any order.

use super::{Code, Element};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::brackets;

#[derive(Clone, Copy, PartialEq)]
pub enum Of {
    Vertex,
    Edge,
}

const KEYWORDS: [&str; 4] = ["SHARED", "INIT", "REQTAG", "BLOCKED"];

/// Fills in `element`. A vertex's `INIT` becomes its actions.
pub fn read(text: &str, of: Of, element: &mut Element) -> Result<()> {
    let text = without_comments(text);
    let mut label = Label { rest: text.trim_start(), element };
    while !label.rest.is_empty() {
        label.part(of)?;
        label.rest = label.rest.trim_start();
    }
    Ok(())
}

struct Label<'a> {
    rest: &'a str,
    element: &'a mut Element,
}

impl<'a> Label<'a> {
    fn part(&mut self, of: Of) -> Result<()> {
        let word = word(self.rest);
        let value = self.rest[word.len()..].trim_start().strip_prefix([':', '=']).map(str::trim_start);
        let is_weight = of == Of::Edge && ["weight", "dependency"].iter().any(|key| key.eq_ignore_ascii_case(word));
        match (word, value) {
            ("BLOCKED", _) => (self.element.is_blocked, self.rest) = (true, &self.rest[word.len()..]),
            ("REQTAG", Some(value)) => self.requirements(value),
            ("SHARED", Some(value)) if of == Of::Vertex && self.element.shared_state.is_none() => {
                self.rest = value;
                self.element.shared_state = Some(self.name()?.into());
            }
            ("INIT", Some(value)) if of == Of::Vertex => self.actions(value)?,
            // These steer GraphWalker's random walks, and change nothing about what can be covered.
            (_, Some(value)) if is_weight => {
                self.rest = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            }
            ("", _) if of == Of::Edge && self.rest.starts_with('/') => self.actions(&self.rest[1..])?,
            ("", _) if of == Of::Edge && self.rest.starts_with('[') && self.element.guard.is_none() => self.guard()?,
            (_, None) if self.element.name.is_empty() => self.element.name = self.name()?.into(),
            _ => return Err(self.unexpected()),
        }
        Ok(())
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.code(self.rest.lines().next().unwrap_or_default()).place)
    }

    fn unexpected(&self) -> Diagnostic {
        let quoted: String = self.rest.lines().next().unwrap_or_default().chars().take(40).collect();
        self.error(format!("`{quoted}` is not a part of a GraphWalker label"))
            .help("a vertex is `name SHARED: name INIT: statements;`, and an edge is `name [guard] / statements;`")
            .help("either may add `REQTAG: a, b` or `BLOCKED`; a name has no spaces, and keywords are in capitals")
    }

    fn code(&self, text: &str) -> Code {
        Code { text: text.into(), place: self.element.place.narrow(text, 0..text.len()) }
    }

    /// Several names joined by `;` are one.
    fn name(&mut self) -> Result<&'a str> {
        let mut end = word(self.rest).len();
        if end == 0 {
            return Err(self.unexpected());
        }
        while let Some(next) = self.rest[end..].strip_prefix(';').map(word).filter(|next| !next.is_empty()) {
            end += 1 + next.len();
        }
        let name;
        (name, self.rest) = self.rest.split_at(end);
        Ok(name)
    }

    fn requirements(&mut self, mut list: &'a str) {
        loop {
            let end = list.find(|c: char| c.is_whitespace() || c == ',' || c == '[').unwrap_or(list.len());
            self.element.requirements.extend((end > 0).then(|| list[..end].into()));
            self.rest = list[end..].trim_start();
            let Some(more) = self.rest.strip_prefix(',') else { return };
            list = more.trim_start();
        }
    }

    fn guard(&mut self) -> Result<()> {
        let inside = &self.rest[1..];
        let end = brackets::find(inside, |rest| rest.starts_with(']'))
            .ok_or_else(|| self.error("this guard has no closing `]`"))?;
        self.element.guard = Some(inside[..end].trim()).filter(|text| !text.is_empty()).map(|text| self.code(text));
        self.rest = &inside[end + 1..];
        Ok(())
    }

    /// Each statement is a script of its own, which matters to `global.`.
    fn actions(&mut self, statements: &'a str) -> Result<()> {
        self.rest = statements.trim_start();
        let before = self.element.actions.len();
        while !self.rest.starts_with('[') && !KEYWORDS.contains(&word(self.rest)) {
            let (rest, is_if) = (self.rest, word(self.rest) == "if");
            // A statement ends with `;`, or with the block of an `if`, unless `else` follows.
            let end = brackets::find(rest, |next| {
                let before = &rest[..rest.len() - next.len()];
                let has_ended = before.ends_with(';') || is_if && before.ends_with('}') && !next.starts_with(';');
                has_ended && word(next.trim_start()) != "else"
            });
            let end = end.or_else(|| (rest.ends_with(';') || is_if && rest.ends_with('}')).then_some(rest.len()));
            let Some(end) = end else { break };
            let code = self.code(&self.rest[..end]);
            self.element.actions.push(code);
            self.rest = self.rest[end..].trim_start();
        }
        match self.element.actions.len() == before && !self.rest.is_empty() {
            true => Err(self.error("this action does not end with `;`")),
            false => Ok(()),
        }
    }
}

/// The identifiers, joined by `.`, that the text begins with.
fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && !"_$.".contains(c)).unwrap_or(text.len())]
}

/// Drops `/* */`, and `//` where it follows white space.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some(first) = text.chars().next() {
        let (length, is_comment) = if let Some(inside) = text.strip_prefix("/*") {
            (inside.find("*/").map_or(text.len(), |end| end + 4), true)
        } else if text.starts_with("//") && kept.chars().next_back().is_none_or(char::is_whitespace) {
            (text.find('\n').unwrap_or(text.len()), true)
        } else {
            (brackets::quoted(text).unwrap_or(first.len_utf8()), false)
        };
        kept.push_str(if is_comment { " " } else { &text[..length] });
        text = &text[length..];
    }
    kept
}
