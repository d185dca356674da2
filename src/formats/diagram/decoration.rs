//! The lines of a diagram that say nothing about behaviour: comments, notes, titles and styles.

use std::sync::Arc;

use super::blocks::Block;
use super::{Dialect, Line};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;

const MERMAID_LINES: [&str; 8] = ["direction", "classdef", "class", "style", "click", "hide", "scale", "title"];
const PLANTUML_LINES: [&str; 15] = [
    "hide",
    "show",
    "scale",
    "skin",
    "skinparam",
    "title",
    "caption",
    "header",
    "footer",
    "mainframe",
    "set",
    "url",
    "!theme",
    "!pragma",
    "allowmixing",
];

enum Kind {
    Statement,
    Decoration,
    /// Decoration up to the line that is this, if written without spaces.
    Until(&'static str),
    /// Decoration up to the matching `}`.
    Braces,
}

/// The lines that are left.
pub fn strip<'a>(source: &Arc<Source>, block: &Block<'a>) -> Result<Vec<Line<'a>>> {
    let unclosed =
        |line: Line, end: &str| Diagnostic::new(format!("this is never closed by `{end}`")).at(&line.place(source));
    let uncommented = match block.dialect {
        Dialect::Mermaid => block.body.iter().map(|&line| without_mermaid_comment(line)).collect(),
        Dialect::PlantUml => without_plantuml_comments(&block.body).map_err(|line| unclosed(line, "'/"))?,
    };
    let (mut lines, mut statements) = (uncommented.into_iter().filter(|line| !line.text.is_empty()), Vec::new());
    let mut notes = rustc_hash::FxHashSet::default();
    while let Some(line) = lines.next() {
        let mut words = line.text.split(':').next().unwrap_or_default().split_whitespace();
        match kind(line.text, block.dialect) {
            // A line that ties a floating note to a state.
            Kind::Statement if !notes.is_empty() && words.any(|word| notes.contains(word)) => continue,
            Kind::Statement => {
                statements.push(line);
                continue;
            }
            Kind::Decoration => {}
            Kind::Until(end) => {
                let squeezed = |text: &str| text.to_lowercase().replace([' ', '\t'], "");
                lines.find(|next| squeezed(next.text) == squeezed(end)).ok_or_else(|| unclosed(line, end))?;
            }
            Kind::Braces => {
                let mut depth = 0;
                let closing = std::iter::once(line).chain(&mut lines).find(|next| {
                    depth += next.text.matches('{').count() as isize - next.text.matches('}').count() as isize;
                    depth <= 0
                });
                closing.ok_or_else(|| unclosed(line, "}"))?;
            }
        }
        if line.text.starts_with("note as ") || line.text.starts_with("note \"") {
            notes.extend(line.text.rsplit_once(" as ").and_then(|(_, name)| name.split_whitespace().next()));
        }
    }
    Ok(statements)
}

fn without_mermaid_comment(line: Line) -> Line {
    line.part(0..if line.text.starts_with('#') { 0 } else { line.text.find("%%").unwrap_or(line.text.len()) })
}

/// Fails with the line on which an unclosed comment begins.
fn without_plantuml_comments<'a>(body: &[Line<'a>]) -> Result<Vec<Line<'a>>, Line<'a>> {
    let (mut kept, mut open) = (Vec::new(), None);
    for mut line in body.iter().copied() {
        while open.is_some() || !line.text.starts_with('\'') {
            let mark = line.text.find(if open.is_some() { "'/" } else { "/'" });
            // In the middle of a line, `/'` begins a comment only if that ends on the same line.
            let mark = mark.filter(|&at| open.is_some() || at == 0 || line.text[at + 2..].contains("'/"));
            kept.extend(open.is_none().then(|| line.part(0..mark.unwrap_or(line.text.len()))));
            let Some(at) = mark else { break };
            (open, line) = (open.xor(Some(line)), line.after(at + 2));
        }
    }
    open.map_or(Ok(kept), Err)
}

fn kind(line: &str, dialect: Dialect) -> Kind {
    let (word, rest) = line.split_at(line.find(|c: char| c.is_whitespace() || ":{".contains(c)).unwrap_or(line.len()));
    let (word, rest) = (word.to_lowercase(), rest.trim_start());
    match (dialect, &*word) {
        (Dialect::Mermaid, "acctitle" | "accdescr") => Kind::Braces,
        (Dialect::PlantUml, "title" | "caption" | "header" | "footer") if rest.starts_with(':') => Kind::Decoration,
        // A state may have a keyword for its name.
        _ if rest.starts_with(['-', ':']) || rest.starts_with("<-") => Kind::Statement,
        (_, "note") if rest.starts_with('"') || rest.contains(':') => Kind::Decoration,
        (_, "note") if rest.ends_with('{') => Kind::Braces,
        (_, "note") => Kind::Until("end note"),
        (Dialect::Mermaid, word) if MERMAID_LINES.contains(&word) && !rest.is_empty() => Kind::Decoration,
        (Dialect::Mermaid, _) => Kind::Statement,
        (_, "center" | "left" | "right" | "top") if rest.ends_with("direction") => Kind::Decoration,
        (_, "center" | "left" | "right") if rest.starts_with("header") || rest.starts_with("footer") => {
            kind(&rest[..rest.floor_char_boundary(8)], dialect)
        }
        (_, "skinparam") => Kind::Braces,
        (_, "<style>") if !rest.ends_with("</style>") => Kind::Until("</style>"),
        (_, "<style>") => Kind::Decoration,
        (_, "legend") if rest.split_whitespace().all(is_alignment) => Kind::Until("end legend"),
        (_, "title") if rest.is_empty() => Kind::Until("end title"),
        (_, "header") if rest.is_empty() => Kind::Until("end header"),
        (_, "footer") if rest.is_empty() => Kind::Until("end footer"),
        (_, word) if word == "legend" || PLANTUML_LINES.contains(&word) => Kind::Decoration,
        _ => Kind::Statement,
    }
}

fn is_alignment(word: &str) -> bool {
    ["top", "bottom", "left", "right", "center"].contains(&word)
}
