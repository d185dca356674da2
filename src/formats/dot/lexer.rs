//! DOT's tokens.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A name, a number or a keyword.
    Word,
    Quoted,
    /// `<...>`
    Html,
    /// `->`
    Arrow,
    Sign(u8),
    /// A string or a comment that is never closed.
    Unclosed,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without quotes or outer angle brackets.
    pub text: Cow<'a, str>,
    pub bytes: Range<usize>,
}

impl Token<'_> {
    pub fn is_keyword(&self, keyword: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(keyword)
    }
}

/// The first token at or after `at`.
pub fn token(text: &str, mut at: usize) -> Token<'_> {
    loop {
        let rest = text[at..].trim_start();
        at = text.len() - rest.len();
        let (kind, length) = match rest.as_bytes() {
            [b'/', b'/', ..] | [b'#', ..] => {
                at += rest.find('\n').unwrap_or(rest.len());
                continue;
            }
            [b'/', b'*', ..] if let Some(end) = rest[2..].find("*/") => {
                at += end + 4;
                continue;
            }
            [] => (Kind::End, 0),
            [b'/', b'*', ..] => (Kind::Unclosed, 2),
            [b'-', b'>', ..] => (Kind::Arrow, 2),
            [b'"', ..] => quoted(rest.as_bytes()).map_or((Kind::Unclosed, 1), |length| (Kind::Quoted, length)),
            [b'<', ..] => html(rest.as_bytes()).map_or((Kind::Unclosed, 1), |length| (Kind::Html, length)),
            [b'-', b'0'..=b'9' | b'.', ..] => (Kind::Word, 1 + word(&rest[1..])),
            [sign, ..] => match word(rest) {
                0 => (Kind::Sign(*sign), 1),
                length => (Kind::Word, length),
            },
        };
        let text = match kind {
            Kind::Quoted => unescaped(&rest[1..length - 1]),
            Kind::Html => rest[1..length - 1].into(),
            _ => rest[..length].into(),
        };
        return Token { kind, text, bytes: at..at + length };
    }
}

fn word(text: &str) -> usize {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.' || !(c.is_ascii() || c.is_whitespace());
    text.find(|c| !is_letter(c)).unwrap_or(text.len())
}

fn quoted(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn html(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let end = memchr::memchr2_iter(b'<', b'>', bytes).find(|&at| {
        depth += if bytes[at] == b'<' { 1 } else { -1 };
        depth == 0
    });
    Some(end? + 1)
}

/// The language itself knows only `\"` and a continued line. Other escapes belong to labels.
fn unescaped(text: &str) -> Cow<'_, str> {
    match text.contains('\\') {
        true => text.replace("\\\"", "\"").replace("\\\r\n", "").replace("\\\n", "").into(),
        false => text.into(),
    }
}
