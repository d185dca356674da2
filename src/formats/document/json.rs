//! JSON to a [`Document`]. `serde_json` judges the text, but gives no places, so a second pass notes those.

use std::sync::Arc;

use super::{Document, Shape};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;

pub fn validate(source: &Arc<Source>) -> Result<()> {
    source.json::<serde::de::IgnoredAny>().map(drop)
}

/// Reads any text, but the outcome means something only if [`validate`] accepts it.
pub fn read(document: &mut Document) -> Result<()> {
    let source = document.source.clone();
    let (text, bytes) = (&source.text, source.text.as_bytes());
    let (mut at, mut open) = (0, Vec::new());
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'{' => document.open(Shape::Map, start, &mut open)?,
            b'[' => document.open(Shape::List, start, &mut open)?,
            b'}' | b']' => document.close(at, &mut open),
            b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => {}
            b'"' => {
                let mut escaped = false;
                while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
                    escaped |= byte == b'\\';
                    at += 1 + usize::from(byte == b'\\');
                }
                if at >= bytes.len() {
                    break;
                }
                at += 1;
                let unescaped = escaped.then(|| serde_json::from_str(&text[start..at])).transpose();
                let broken = |_| Diagnostic::new("this string holds half of a character").at(&source.place(start..at));
                document.push(Shape::Quoted, start + 1..at - 1, unescaped.map_err(broken)?);
            }
            _ if open.is_empty() && !document.nodes.is_empty() => break,
            _ => {
                at +=
                    bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
                document.push(Shape::Bare, start..at, None);
            }
        }
    }
    Ok(())
}
