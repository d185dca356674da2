//! YAML to a [`Document`]. Tags are refused, because YAML would drop `!done` from `!done && ok` as one.

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::{Document, Node, Shape};
use crate::diagnostic::{Diagnostic, Result};

/// The most nodes that aliases may add to a file.
const MAX_EXPANSION: usize = 2_000_000;
const QUOTE_IT: &str = "put the value in quotes, as in `guard: \"!done && ok\"`";

pub fn read(document: &mut Document) -> Result<()> {
    let source = document.source.clone();
    let text = &source.text;
    // The parser counts characters.
    let offsets: Vec<u32> =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at as u32).collect() };
    let byte = |index: usize| match offsets.is_empty() {
        true => index.min(text.len()),
        false => offsets.get(index).map_or(text.len(), |&at| at as usize),
    };
    let (mut open, mut anchors, mut expansion, mut previous_end) = (Vec::new(), FxHashMap::default(), 0, 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let place = source.place(byte(error.marker().index())..byte(error.marker().index() + 1));
            let diagnostic = Diagnostic::new(format!("invalid YAML: {}", error.info())).at(&place);
            let line = text.lines().nth(place.position().0 - 1).unwrap_or_default();
            if line.contains(['!', '?', '*', '&', '[', '"', '\'']) { diagnostic.help(QUOTE_IT) } else { diagnostic }
        })?;
        let (start, end) = (byte(span.start.index()), byte(span.end.index()));
        let error = |message: &str| Diagnostic::new(message).at(&source.place(start..end));
        if let Event::Scalar(_, _, anchor, tag) | Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) =
            &event
        {
            if tag.is_some() {
                let mark =
                    text.get(previous_end..).and_then(|rest| rest.find('!')).map_or(start, |at| previous_end + at);
                let error = Diagnostic::new("YAML takes a leading `!` for a tag, and would drop it");
                return Err(error.at(&source.place(mark..mark + 1)).help(QUOTE_IT));
            }
            if *anchor != 0 {
                anchors.insert(*anchor, document.nodes.len());
            }
        }
        match event {
            Event::Scalar(_, ScalarStyle::Plain, ..) if text.get(start..end).is_none_or(str::is_empty) => {
                document.push(Shape::Bare, start..start, None);
            }
            Event::Scalar(value, style, ..) => {
                let shape = if style == ScalarStyle::Plain { Shape::Bare } else { Shape::Quoted };
                let spelling = text.get(start..end).unwrap_or_default();
                // A value left out has the place of the token after it.
                let value = if shape == Shape::Bare && value == "~" && spelling != "~" { "".into() } else { value };
                document.push(shape, start..end.max(start), (spelling != value).then(|| value.into_owned()));
            }
            Event::SequenceStart(..) => document.open(Shape::List, start, &mut open)?,
            Event::MappingStart(..) => document.open(Shape::Map, start, &mut open)?,
            Event::SequenceEnd | Event::MappingEnd => document.close(end, &mut open),
            Event::Alias(anchor) => {
                let index = anchors.get(&anchor).copied().filter(|index| !open.contains(index));
                let index = index.ok_or_else(|| error("this alias stands inside what it refers to"))?;
                let original = Node { document, index };
                let size = original.size();
                expansion += size;
                if expansion > MAX_EXPANSION || open.len() + depth(original) > super::MAX_DEPTH {
                    return Err(error("aliases expand past the limit of 2,000,000 values or 100 levels"));
                }
                document.nodes.extend_from_within(index..index + size);
            }
            Event::DocumentStart(_) if !document.nodes.is_empty() && text[end..].trim().is_empty() => break,
            Event::DocumentStart(_) if !document.nodes.is_empty() => {
                return Err(error("a second YAML document begins here"));
            }
            _ => {}
        }
        previous_end = end;
    }
    if document.nodes.is_empty() {
        return Err(Diagnostic::new(format!("{} holds only comments", source.name)));
    }
    Ok(())
}

fn depth(node: Node) -> usize {
    node.children().map(|child| depth(child) + 1).max().unwrap_or(0)
}
