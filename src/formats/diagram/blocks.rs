//! The state diagrams in a file: the whole of it, its `@startuml` sections, or the fenced blocks of Markdown.

use std::sync::Arc;

use super::{Dialect, Line};
use crate::diagnostic::{Diagnostic, Result, plural};
use crate::formats::some_of;
use crate::source::Source;

pub struct Block<'a> {
    pub dialect: Dialect,
    /// `stateDiagram-v2` or `@startuml`.
    pub head: Line<'a>,
    pub body: Vec<Line<'a>>,
    /// Its own title, or else the heading that it stands under.
    pub title: Option<&'a str>,
}

/// Whether the text has a line that begins a diagram.
pub fn occurs_in(text: &str) -> bool {
    let begins_line =
        |at: usize| text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
    ["stateDiagram", "@startuml"].iter().any(|head| memchr::memmem::find_iter(text.as_bytes(), head).any(begins_line))
}

/// The only state diagram, or the one with the number or title `wanted`.
pub fn pick<'a>(source: &'a Arc<Source>, wanted: Option<&str>) -> Result<Block<'a>> {
    let mut blocks = find(source)?;
    let slug = |title: &str| -> String { title.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect() };
    let is_wanted = |&index: &usize| match wanted.map(|wanted| (wanted, wanted.parse::<usize>())) {
        None => true,
        Some((_, Ok(number))) => number == index + 1,
        Some((wanted, _)) => blocks[index].title.is_some_and(|title| slug(title) == slug(wanted)),
    };
    let name = &source.name;
    let error = match ((0..blocks.len()).filter(is_wanted).collect::<Vec<_>>().as_slice(), wanted) {
        (&[index], _) => return Ok(blocks.swap_remove(index)),
        _ if blocks.is_empty() => {
            return Err(Diagnostic::new(format!("{name} has no state diagram"))
                .help("in Mermaid, one begins with `stateDiagram-v2`")
                .help("in PlantUML, one begins with `@startuml`, and has `[*]` or `state` in it"));
        }
        ([], Some(wanted)) => format!("{name} has no state diagram `{wanted}`"),
        (several, _) => format!("{name} has {}", plural(several.len(), "state diagram")),
    };
    let choices = blocks.iter().enumerate().map(|(index, block)| {
        format!("#{}{}", index + 1, block.title.map(|title| format!(" {title}")).unwrap_or_default())
    });
    Err(Diagnostic::new(error).help(format!("pick one by number or title, as in `{name}#1`: {}", some_of(choices))))
}

fn find(source: &Arc<Source>) -> Result<Vec<Block<'_>>> {
    let mut at = 0;
    let lines = source.text.split_inclusive(['\n', '\r']).filter_map(|text| {
        at += text.len();
        let line = Line { text, at: at - text.len() };
        // A diagram may stand in a block quote.
        let line = line.after(text.len() - text.trim_start_matches(['>', ' ', '\t']).len());
        (!line.text.is_empty()).then_some(line)
    });
    let lines: Vec<Line> = lines.collect();
    if let Some(block) = mermaid(&lines) {
        return Ok(vec![block]);
    }
    let (mut blocks, mut heading, mut rest) = (Vec::new(), None, &lines[..]);
    while let [first, others @ ..] = rest {
        let found;
        (found, rest) = if let Some(fence) = fence(first.text) {
            let is_closing =
                |line: &Line| line.text.starts_with(fence) && line.text.trim_matches(['`', '~', ':']).is_empty();
            let (inside, after) = others.split_at(others.iter().position(is_closing).unwrap_or(others.len()));
            let language = first.text[fence.len()..].to_lowercase();
            let found = match inside.iter().position(|line| line.text.starts_with("@startuml")) {
                Some(head) => plantuml(inside[head], &inside[head + 1..]),
                None if language.contains("uml") => plantuml(*first, inside),
                None => mermaid(inside),
            };
            (found, after.get(1..).unwrap_or_default())
        } else if first.text.starts_with("@startuml") {
            let unfinished = || Diagnostic::new("this diagram has no `@enduml`").at(&first.place(source));
            let (inside, after) = others.split_at(end_of_plantuml(others).ok_or_else(unfinished)?);
            (plantuml(*first, inside), after)
        } else {
            heading = first.text.strip_prefix('#').map(|title| title.trim_matches(['#', ' '])).or(heading);
            (None, others)
        };
        blocks.extend(found.map(|block| Block { title: block.title.or(heading), ..block }));
    }
    Ok(blocks)
}

/// The marks that open a block of code: backticks, tildes, or the colons of Azure DevOps.
fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| "`~:".contains(*mark))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    let opens = if mark == ':' { language.contains("mermaid") } else { !language.contains('`') };
    (fence.len() >= 3 && opens).then_some(fence)
}

fn mermaid<'a>(mut lines: &[Line<'a>]) -> Option<Block<'a>> {
    let mut title = None;
    loop {
        let (first, rest) = lines.split_first()?;
        lines = if first.text == "---" {
            let end = rest.iter().position(|line| line.text == "---")?;
            title = rest[..end].iter().find_map(|line| line.text.strip_prefix("title:"));
            &rest[end + 1..]
        } else if first.text.starts_with("%%{") {
            &lines[lines.iter().position(|line| line.text.contains("}%%"))? + 1..]
        } else if first.text.starts_with("%%") {
            rest
        } else {
            let word = first.text.split([' ', '\t', ';', '%']).next()?;
            ["stateDiagram", "stateDiagram-v2"].iter().find(|head| head.eq_ignore_ascii_case(word))?;
            let body = std::iter::once(first.after(word.len())).chain(rest.iter().copied()).collect();
            let title = title.map(|title| title.trim().trim_matches(['"', '\'']));
            return Some(Block { dialect: Dialect::Mermaid, head: *first, body, title });
        };
    }
}

fn end_of_plantuml(lines: &[Line]) -> Option<usize> {
    lines.iter().position(|line| line.text.starts_with("@enduml"))
}

/// Arrows alone make a sequence diagram in PlantUML.
fn plantuml<'a>(head: Line<'a>, lines: &[Line<'a>]) -> Option<Block<'a>> {
    let body = &lines[..end_of_plantuml(lines).unwrap_or(lines.len())];
    let declares = |line: &Line| line.text.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("state "));
    body.iter().find(|line| line.text.contains("[*]") || declares(line) || line.text == "hide empty description")?;
    let name = head.text.strip_prefix("@startuml").filter(|name| !name.is_empty());
    let title = name.or_else(|| body.iter().find_map(|line| line.text.strip_prefix("title ")));
    Some(Block {
        dialect: Dialect::PlantUml,
        head,
        body: body.to_vec(),
        title: title.map(|title| title.trim().trim_matches('"')),
    })
}
