//! The steps file that `altwalker walk` runs.

use std::io::{self, Write};

use crate::model::Model;
use crate::suite::{Element, Test};

/// Every edge and vertex of one test, in order.
pub fn steps(model: &Model, test: &Test, out: &mut dyn Write) -> io::Result<()> {
    let lines = |elements: &mut dyn Iterator<Item = Element>| -> Vec<u8> {
        elements
            .flat_map(|element| [b",\n".to_vec(), serde_json::to_vec(&element).unwrap_or_default()])
            .flatten()
            .collect()
    };
    let (mut spelled, mut is_first) = (vec![None; model.transitions.len()], true);
    let mut write = |lines: &[u8]| match lines {
        [_comma, rest @ ..] if std::mem::take(&mut is_first) => out.write_all(&[b"[", rest].concat()),
        _ => out.write_all(lines),
    };
    write(&lines(&mut Element::at_start(model)))?;
    for &id in test.transitions() {
        write(spelled[id.index()].get_or_insert_with(|| lines(&mut Element::of(model, id))))?;
    }
    out.write_all(if is_first { b"[]\n" } else { b"\n]\n" })
}
