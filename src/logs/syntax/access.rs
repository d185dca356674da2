//! The logs of web servers: the common and combined formats, and the W3C extended format.

use std::ops::Range;

use super::Filled;
use crate::diagnostic::{Diagnostic, Result};

/// `last` is the last word of a line that goes on after the standard fields. Servers put the response time there.
pub const FIELDS: [&str; 10] =
    ["host", "user", "time", "method", "path", "status", "bytes", "referer", "agent", "last"];

/// The line of a W3C log that names its fields.
pub const DIRECTIVE: &[u8] = b"#Fields:";

pub fn fill(text: &[u8], line: Range<usize>, cells: &mut [Range<usize>]) -> Filled {
    cells.clone_from_slice(&split(text, line).ok_or("it is not in the common or combined format")?);
    Ok(())
}

/// The cells of `host ident user [time] "method path protocol" status bytes "referer" "agent"`.
pub fn split(text: &[u8], line: Range<usize>) -> Option<[Range<usize>; FIELDS.len()]> {
    let bracket = line.start + memchr::memchr(b'[', &text[line.clone()])?;
    // Counted from the right, since a virtual host or a syslog header may come first.
    let mut before = words(text, line.start..bracket);
    let (user, _ident, host) = (before.next_back()?, before.next_back()?, before.next_back()?);
    let time = bracket + 1..bracket + memchr::memchr(b']', &text[bracket..line.end])?;
    let mut rest = time.end + 1..line.end;
    let request = quoted(text, &mut rest)?;
    let (status, bytes) = (word(text, &mut rest)?, word(text, &mut rest)?);
    if !matches!(text[status.clone()], [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']) {
        return None;
    }
    let mut path = request.clone();
    let method = word(text, &mut path).unwrap_or(request);
    if let Some(protocol) =
        words(text, path.clone()).next_back().filter(|last| text[last.clone()].starts_with(b"HTTP/"))
    {
        path.end = protocol.start;
    }
    let [referer, agent] = [(); 2].map(|()| quoted(text, &mut rest).unwrap_or_default());
    let mut last = words(text, rest).next_back().unwrap_or_default();
    last.start += text[last.clone()].iter().rposition(|&byte| byte == b'=').map_or(0, |sign| sign + 1);
    Some([host, user, time, method, path, status, bytes, referer, agent, last])
}

fn words(text: &[u8], part: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> {
    text[part].split(|&byte| byte == b' ').filter(|word| !word.is_empty()).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

/// Takes the next word off the rest of a line.
fn word(text: &[u8], rest: &mut Range<usize>) -> Option<Range<usize>> {
    words(text, rest.clone()).next().inspect(|word| rest.start = word.end)
}

/// Takes the text between the quotes that come next off the rest of a line. Its closing quote is followed by a space.
fn quoted(text: &[u8], rest: &mut Range<usize>) -> Option<Range<usize>> {
    let start = rest.end - text[rest.clone()].trim_ascii_start().strip_prefix(b"\"")?.len();
    let is_escaped = |quote: usize| text[start..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr::memchr_iter(b'"', &text[start..rest.end]).map(|at| start + at);
    let end = quotes.find(|&quote| (quote + 1 == rest.end || text[quote + 1] == b' ') && !is_escaped(quote))?;
    rest.start = end + 1;
    Some(start..end)
}

/// Where the next `#Fields:` line is, from some byte on.
pub fn next_directive(text: &[u8], from: usize) -> Option<Range<usize>> {
    let mut starts = memchr::memmem::find_iter(&text[from..], DIRECTIVE).map(|at| from + at);
    let start = starts.find(|&start| start == 0 || text[start - 1] == b'\n')?;
    Some(start..start + memchr::memchr(b'\n', &text[start..])?)
}

pub fn declared_fields(head: &[u8]) -> Result<Vec<String>> {
    let line = next_directive(head, 0).ok_or_else(|| Diagnostic::new("there is no `#Fields:` line"))?;
    Ok(String::from_utf8_lossy(&head[line][DIRECTIVE.len()..]).split_whitespace().map(String::from).collect())
}

pub fn fill_w3c(text: &[u8], line: Range<usize>, cells: &mut [Range<usize>]) -> Filled {
    if text[line.start] == b'#' {
        return Err(None);
    }
    let (has_tabs, mut rest) = (memchr::memchr(b'\t', &text[line.clone()]).is_some(), line.clone());
    let mut next = || match has_tabs {
        true => {
            let end = memchr::memchr(b'\t', text.get(rest.clone())?).map_or(line.end, |at| rest.start + at);
            Some(std::mem::replace(&mut rest.start, end + 1)..end)
        }
        false => quoted(text, &mut rest).or_else(|| word(text, &mut rest)),
    };
    let uneven = Some("it has not as many fields as `#Fields:` names");
    for cell in cells {
        *cell = Some(next().ok_or(uneven)?).filter(|cell| text[cell.clone()] != *b"-").unwrap_or_default();
    }
    next().map_or(Ok(()), |_| Err(uneven))
}
