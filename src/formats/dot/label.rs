//! What the label of an edge says: one or more inputs, each with its output.

use std::borrow::Cow;

use super::parse::Attributes;

/// The label as it is drawn, with line breaks.
pub fn text<'a>(attributes: &'a Attributes) -> Cow<'a, str> {
    match attributes.label.as_deref().unwrap_or_default() {
        label if attributes.is_html => entities(&without_tags(label)).into(),
        label if label.contains(['\\', '&']) => entities(&unescaped(label)).into(),
        label => label.into(),
    }
}

/// Where a file's labels divide. If all have a slash between spaces, another slash is part of a name: `GET /a / 200`.
pub fn separator<'a>(mut labels: impl Iterator<Item = &'a str>) -> &'static str {
    if labels.all(|label| label.contains(" / ") || !label.contains('/')) { " / " } else { "/" }
}

/// Visits each input of a label with its output, which may be empty.
pub fn visit(label: &str, is_html: bool, separator: &str, mut visit: impl FnMut(&str, &str)) {
    // Tools that write HTML labels also merge parallel edges, as `a | b`.
    let mut pair = |inputs: &str, output: &str| match is_html {
        true => inputs.split(" | ").for_each(|input| visit(input.trim(), output.trim())),
        false => visit(inputs.trim(), output.trim()),
    };
    let mut line = |line: &str| {
        let (input, output) = line.split_once(separator).unwrap_or((line, ""));
        pair(input, output);
    };
    if !label.contains('\n') {
        return line(label);
    }
    let lines: Vec<&str> = label.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_whole = |line: &&str| line.split_once(separator).is_some_and(|(input, _)| !input.trim().is_empty());
    let joined = |lines: &[&str]| lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ");
    match &lines[..] {
        [_, ..] if lines.iter().all(is_whole) => lines.into_iter().for_each(line),
        [inputs, output @ ..] if is_html && !inputs.contains('/') && !joined(output).starts_with('/') => {
            pair(inputs, &joined(output));
        }
        _ => line(&joined(&lines)),
    }
}

fn unescaped(label: &str) -> String {
    let (mut text, mut characters) = (String::new(), label.chars());
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => characters.next().map_or('\\', |next| if "nlr".contains(next) { '\n' } else { next }),
            other => other,
        });
    }
    text
}

/// A line break or a table's row ends a line, and a cell ends a word.
fn without_tags(html: &str) -> String {
    let mut text = String::new();
    for (index, piece) in html.split('<').enumerate() {
        let (tag, content) = piece.split_once('>').filter(|_| index > 0).unwrap_or(("", piece));
        match &*tag.trim_end_matches('/').split_whitespace().next().unwrap_or_default().to_lowercase() {
            "br" | "/tr" => text.push('\n'),
            "/td" => text.push(' '),
            _ => {}
        }
        text.push_str(&content.replace(['\r', '\n'], " "));
    }
    text
}

fn entities(text: &str) -> String {
    let text = text.replace("&nbsp;", " ");
    quick_xml::escape::unescape(&text).map(Cow::into_owned).unwrap_or(text)
}
