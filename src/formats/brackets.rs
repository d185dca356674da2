//! Where the parts of a label end, given that a guard or an action has brackets and strings of its own.

/// The first place outside brackets and strings at which `is_end` accepts the rest of the text.
pub fn find(text: &str, is_end: impl Fn(&str) -> bool) -> Option<usize> {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(first) = text[at..].chars().next() {
        if depth == 0 && is_end(&text[at..]) {
            return Some(at);
        }
        match first {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let is_apostrophe = first == '\'' && text[..at].ends_with(char::is_alphanumeric);
        at += quoted(&text[at..]).filter(|_| !is_apostrophe).unwrap_or(first.len_utf8());
    }
    None
}

/// The trimmed parts between the separators that stand outside brackets and strings.
pub fn split<'a>(mut text: &'a str, separators: &[&str]) -> Vec<&'a str> {
    let separator = |rest: &str| separators.iter().find(|separator| rest.starts_with(**separator));
    let mut parts = Vec::new();
    while let Some(end) = find(text, |rest| separator(rest).is_some()) {
        parts.push(text[..end].trim());
        text = &text[end + separator(&text[end..]).map_or(1, |separator| separator.len())..];
    }
    parts.push(text.trim());
    parts
}

/// What stands inside, if the whole text is one pair of these brackets.
pub fn inside(text: &str, open: char, close: char) -> Option<&str> {
    let inner = text.strip_prefix(open)?;
    let end = find(inner, |rest| rest.starts_with(close))?;
    (end + 1 == inner.len()).then(|| inner[..end].trim())
}

/// The length of the string literal that the text begins with, if it is closed on its line.
pub fn quoted(text: &str) -> Option<usize> {
    /// Keeps a line of unclosed quotes from being searched again and again.
    const LONGEST: usize = 2000;
    let quote = text.bytes().next().filter(|quote| b"\"'".contains(quote))?;
    let mut bytes = text.bytes().enumerate().take(LONGEST).skip(1).take_while(|&(_, byte)| byte != b'\n');
    loop {
        match bytes.next()? {
            (_, b'\\') => drop(bytes.next()),
            (at, byte) if byte == quote => return Some(at + 1),
            _ => {}
        }
    }
}
