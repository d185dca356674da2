//! What a label says: `input [guard] / effects`, or prose, all of which is then the input.

use super::Dialect;
use crate::formats::brackets;
use crate::time;

#[derive(Debug, Default, PartialEq)]
pub struct Label {
    /// The `2.` by which StateSmith orders the handlers of one event.
    pub order: Option<u32>,
    pub trigger: String,
    pub guard: Option<String>,
    pub effects: Vec<String>,
}

/// The text as the picture shows it.
pub fn drawn(text: &str, dialect: Dialect) -> String {
    let mut text = text.to_owned();
    if text.contains(['\\', '<']) {
        let alignments = if dialect == Dialect::PlantUml { &["\\l", "\\r"][..] } else { &[] };
        for line_break in ["\\n", "<br>", "<br/>", "<br />"].iter().chain(alignments) {
            text = text.replace(line_break, "\n");
        }
    }
    // Mermaid writes `&lt;` as `#lt;`, and `&#59;` as `#59;`.
    let mut pieces = text.split_inclusive(['#', '&']);
    let mut drawn = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))) {
            Some((character, rest)) if dialect == Dialect::Mermaid || drawn.ends_with("&#") => {
                drawn.truncate(drawn.len() - if drawn.ends_with("&#") { 2 } else { 1 });
                drawn.push(character);
                drawn.push_str(rest);
            }
            _ => drawn.push_str(piece),
        }
    }
    drawn
}

fn entity(name: &str) -> Option<char> {
    const NAMED: [(&str, char); 12] = [
        ("lt", '<'),
        ("gt", '>'),
        ("amp", '&'),
        ("quot", '"'),
        ("apos", '\''),
        ("nbsp", ' '),
        ("ast", '*'),
        ("colon", ':'),
        ("semi", ';'),
        ("num", '#'),
        ("le", '≤'),
        ("ge", '≥'),
    ];
    let named = NAMED.iter().find(|(known, _)| *known == name).map(|&(_, character)| character);
    named.or_else(|| char::from_u32(name.parse().ok()?))
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn parse(text: &str) -> Label {
    let text = text.trim().trim_end_matches(';');
    let text =
        text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|it| !it.contains('"')).unwrap_or(text);
    let numbered = text.split_once(". ").and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
    let (order, text) = numbered.map_or((None, text), |(number, rest)| (Some(number), rest));
    let (head, effects) = slash(text).map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let head = head.trim();
    let open = brackets::find(head, |rest| rest.starts_with('[') && brackets::inside(rest, '[', ']').is_some());
    let guard = open.and_then(|at| brackets::inside(&head[at..], '[', ']')).filter(|guard| !guard.is_empty());
    let trigger = one_line(&head[..open.unwrap_or(head.len())]);
    Label { order, trigger, guard: guard.map(one_line), effects: statements(effects) }
}

/// Where the effects begin. The slashes of prose, as in `failure/slow rate rises` or `GET /cart`, do not count.
fn slash(text: &str) -> Option<usize> {
    let divides = |rest: &str| {
        let (head, Some(tail)) = (&text[..text.len() - rest.len()], rest.strip_prefix('/')) else { return false };
        let is_spaced = head.ends_with(char::is_whitespace) && tail.chars().next().is_none_or(char::is_whitespace);
        is_spaced || head.is_empty() || head.trim_end().ends_with(']')
    };
    brackets::find(text, divides).or_else(|| {
        let at = brackets::find(text, |rest| rest.starts_with('/'))?;
        let (head, tail) = (&text[..at], &text[at + 1..]);
        let is_code = tail.contains(['=', '(', ';']) || tail.ends_with("++") || tail.ends_with("--");
        (is_word(head) && (is_code || is_word(tail.trim())) && !tail.starts_with('/')).then_some(at)
    })
}

/// A name or a call, as opposed to prose.
pub fn is_word(text: &str) -> bool {
    brackets::find(text, |rest| rest.starts_with(|c: char| c.is_whitespace() || c == '/')).is_none()
}

pub fn statements(text: &str) -> Vec<String> {
    let text = brackets::inside(text.trim(), '{', '}').unwrap_or(text);
    let mut statements = Vec::new();
    for statement in brackets::split(text, &[";"]) {
        let parts: Vec<&str> =
            brackets::split(statement, &[",", "\n"]).into_iter().filter(|it| !it.is_empty()).collect();
        // In prose, a comma or a line break ends nothing.
        match parts.iter().all(|part| is_word(part) || part.contains('=')) {
            true => statements.extend(parts.into_iter().map(one_line)),
            false => statements.push(one_line(statement)),
        }
    }
    statements
}

/// The milliseconds of `after 5s`, `after(500ms)` or `after 2 minutes`.
pub fn timeout(trigger: &str) -> Option<f64> {
    let rest = trigger.get(..5).filter(|word| word.eq_ignore_ascii_case("after")).map(|_| trigger[5..].trim())?;
    let time = brackets::inside(rest, '(', ')').unwrap_or(rest).to_lowercase();
    let words =
        [("millisecond", "ms"), ("second", "s"), ("sec", "s"), ("minute", "min"), ("min", "min"), ("hour", "h")];
    let spelled =
        words.iter().find_map(|(word, unit)| Some(format!("{}{unit}", time.trim_end_matches('s').strip_suffix(word)?)));
    time::parse(&spelled.unwrap_or(time))
}

/// The condition that `guard` asserts or denies, so that `!x` is known to exclude `x`, and `n <= 3` to exclude `n > 3`.
pub fn polarity(guard: &str) -> (String, bool) {
    let key = |text: &str| brackets::inside(text.trim(), '(', ')').unwrap_or(text).replace(' ', "");
    if brackets::split(guard, &["&&", "||", "?", " and ", " or "]).len() > 1 {
        return (key(guard), true);
    }
    if let Some(denied) = guard.strip_prefix("not ").or_else(|| guard.strip_prefix('!').filter(|it| is_atom(it))) {
        return (key(denied), false);
    }
    for (sign, opposite) in [("!==", "==="), ("!=", "=="), ("<=", ">"), (">=", "<")] {
        if let [left, right] = brackets::split(guard, &[sign])[..] {
            return (key(&[left, opposite, right].concat()), false);
        }
    }
    (key(guard), true)
}

fn is_atom(text: &str) -> bool {
    brackets::find(text, |rest| rest.starts_with(['=', '<', '>'])).is_none()
}
