//! XES, the event logs of process mining. The attributes of a trace are fields of its events, named `case:KEY`.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::Chunk;
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::stream::{CHUNK_BYTES, MAX_RECORD_BYTES, too_long};

type Fields = BTreeMap<String, String>;

/// Rewrites a document as JSON Lines, a few traces at a time.
pub fn rewrite(bytes: impl Read, emit: &mut dyn FnMut(Chunk) -> Result<()>) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(Lines { inner: BufReader::new(bytes), line: 1, taken: 0 });
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut chunk, mut open) = (Vec::new(), Chunk::default(), Vec::<Element>::new());
    let (mut case, mut events, mut traces) = (Fields::new(), Vec::<(u64, Fields)>::new(), 0);
    loop {
        buffer.clear();
        reader.get_mut().taken = 0;
        let line = reader.get_ref().line;
        let invalid = |error: quick_xml::Error| Diagnostic::new(format!("line {line} is not valid XML: {error}"));
        match reader.read_event_into(&mut buffer).map_err(invalid)? {
            Event::Start(tag) => {
                let element = match (open.last(), tag.local_name().as_ref()) {
                    (None, "log") => Element::Log,
                    (None, _) => return Err(Diagnostic::new("this XML is not XES, whose root is `<log>`")),
                    (Some(Element::Log), "trace") => Element::Trace,
                    (Some(Element::Log | Element::Trace), "event") => Element::Event,
                    _ => Element::Other,
                };
                match (open.last(), element, events.last_mut()) {
                    (_, Element::Event, _) => events.push((line, Fields::new())),
                    (Some(Element::Event), _, Some((_, event))) => event.extend(attribute(&tag, "").map_err(invalid)?),
                    (Some(Element::Trace), ..) => case.extend(attribute(&tag, "case:").map_err(invalid)?),
                    _ if open.len() > 1000 => return Err(Diagnostic::new(format!("line {line} is nested too deep"))),
                    _ => {}
                }
                open.push(element);
            }
            Event::End(_) => {
                let closed = open.pop();
                if open.len() > 1 {
                    continue;
                } else if closed == Some(Element::Trace) {
                    traces += 1;
                    case.entry("case:concept:name".into()).or_insert_with(|| format!("trace {traces}"));
                }
                for (line, mut event) in events.drain(..) {
                    event.extend(case.clone());
                    chunk.push(line, &event);
                }
                case.clear();
                if chunk.text.len() >= CHUNK_BYTES {
                    emit(std::mem::take(&mut chunk))?;
                }
            }
            Event::Eof if open.is_empty() => return emit(chunk),
            Event::Eof => return Err(Diagnostic::new(format!("the XML breaks off at line {line}"))),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Log,
    Trace,
    Event,
    Other,
}

/// The key, after a prefix, and the value of an element such as `<string key="a" value="b"/>`.
fn attribute(tag: &BytesStart, prefix: &str) -> quick_xml::Result<Option<(String, String)>> {
    let (Some(key), Some(value)) = (tag.try_get_attribute("key")?, tag.try_get_attribute("value")?) else {
        return Ok(None);
    };
    let version = XmlVersion::Implicit1_0;
    Ok(Some((format!("{prefix}{}", key.normalized_value(version)?), value.normalized_value(version)?.into_owned())))
}

/// Counts the lines that the parser has taken, and stops it in a tag or a text that has no end.
struct Lines<R> {
    inner: BufReader<R>,
    line: u64,
    taken: usize,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&length| self.consume(length))
    }
}

impl<R: Read> BufRead for Lines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken > MAX_RECORD_BYTES { Err(too_long(self.line)) } else { self.inner.fill_buf() }
    }

    fn consume(&mut self, length: usize) {
        self.line += self.inner.buffer()[..length].iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.taken += length;
        self.inner.consume(length);
    }
}
