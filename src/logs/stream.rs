//! Cuts a stream of text into chunks of whole records, and has them parsed on all cores.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use super::builder::{Batch, Builder};
use super::bytes;
use super::follow::Follower;
use super::mapping::Format;
use super::reader::Request;
use super::syntax::{self, Chunk, PREAMBLE, Parser, documents, next_directive, xes};
use crate::diagnostic::{Diagnostic, Result};

pub const CHUNK_BYTES: usize = 1 << 20;
/// The longest line, or row of a table.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// The largest JSON document, which is read whole.
const MAX_DOCUMENT_BYTES: u64 = 1 << 30;

pub fn too_long(line: u64) -> io::Error {
    io::Error::other(format!("line {line} is longer than the limit of 16 MiB, or opens a quote that is never closed"))
}

/// What a stream tells the reader, in the order of the log.
pub enum Message {
    /// How the batches that follow are read.
    Parser(u32, Arc<Parser>),
    /// A batch that some core is working on.
    Batch(u32, Receiver<Result<Batch>>),
    Failure(Diagnostic),
}

/// What all streams of one reading share.
#[derive(Clone)]
pub struct Shared {
    pub request: Arc<Request>,
    pub files: Arc<[String]>,
    pub progress: Arc<AtomicU64>,
    pub spare: Arc<Spare>,
    pub messages: SyncSender<Message>,
}

/// The buffers of chunks that have been parsed. Fresh memory would cost as much as reading the file does.
type Spare = Mutex<Vec<Vec<u8>>>;

/// Reads one file. Says whether to go on with the next.
pub fn pump(shared: &Shared, file: u32) -> bool {
    let mut stream = Stream { shared, file, parser: None };
    let Err(mut error) = stream.read_path(&shared.request.paths[file as usize]) else { return true };
    error.message = format!("cannot read {}: {}", shared.files[file as usize], error.message);
    // If the reader has left, nobody is left to tell.
    let _ = shared.messages.send(Message::Failure(error));
    false
}

fn failed(error: io::Error) -> Diagnostic {
    Diagnostic::new(error.to_string())
}

/// Text that has been read and not yet cut off.
struct Buffer<R> {
    source: R,
    spare: Arc<Spare>,
    text: Vec<u8>,
    /// The line on which the text begins.
    line: u64,
    is_live: bool,
    has_ended: bool,
    /// Whether lines end in a carriage return alone, once a line has ended.
    has_bare_returns: Option<bool>,
}

impl<R: Read> Buffer<R> {
    /// Reads a chunk's worth more or, from a live source, what it has now.
    fn fill(&mut self) -> io::Result<()> {
        let old = self.text.len();
        if old > MAX_RECORD_BYTES {
            return Err(too_long(self.line));
        }
        let length = old + if self.is_live { CHUNK_BYTES / 16 } else { CHUNK_BYTES } + 1;
        let spare = self.spare.lock().ok().and_then(|mut spare| spare.pop());
        let mut text = spare.unwrap_or_else(|| vec![0; length + CHUNK_BYTES / 16]);
        text.resize(length, 0);
        text[..old].copy_from_slice(&self.text);
        let (mut end, room) = (old, text.len() - 1);
        while !self.has_ended && end < room && !(self.is_live && end > old) {
            match self.source.read(&mut text[end..room]) {
                Ok(length) => (end, self.has_ended) = (end + length, length == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        text.truncate(end);
        if self.has_bare_returns.is_none() {
            let has_return = || text.split_last().is_some_and(|(_, rest)| rest.contains(&b'\r'));
            self.has_bare_returns = if text.contains(&b'\n') { Some(false) } else { has_return().then_some(true) };
        }
        if self.has_bare_returns == Some(true) {
            text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        text.extend((self.has_ended && text.last().is_some_and(|&byte| byte != b'\n')).then_some(b'\n'));
        self.text = text;
        Ok(())
    }

    fn cut(&mut self, length: usize) -> Chunk {
        let rest = self.text.split_off(length);
        let (text, first_line) = (std::mem::replace(&mut self.text, rest), self.line);
        let line_count = memchr::memchr_iter(b'\n', &text).count();
        self.line += line_count as u64;
        Chunk { text, first_line, line_count, lines: Vec::new() }
    }
}

struct Stream<'a> {
    shared: &'a Shared,
    file: u32,
    parser: Option<Arc<Parser>>,
}

impl Stream<'_> {
    fn read_path(&mut self, path: &Path) -> Result<()> {
        let is_gzip = path.extension().is_some_and(|extension| extension == "gz");
        if !self.shared.request.follow || !path.is_file() || is_gzip {
            return self.read(crate::files::open(path).map_err(failed)?);
        }
        let mut follower = Follower::open(path).map_err(failed)?;
        loop {
            self.read(Ended(Some(&mut follower)))?;
            follower.next_generation().map_err(failed)?;
        }
    }

    fn read(&mut self, bytes: impl Read) -> Result<()> {
        let Request { mapping, follow: is_live, .. } = &*self.shared.request;
        let source = bytes::text(bytes, self.shared.progress.clone()).map_err(failed)?;
        let mut buffer = Buffer {
            source,
            spare: self.shared.spare.clone(),
            text: Vec::new(),
            line: 1,
            is_live: *is_live,
            has_ended: false,
            has_bare_returns: None,
        };
        loop {
            buffer.fill().map_err(failed)?;
            let head = &buffer.text[..];
            let format = syntax::recognise(head, mapping);
            let lines = memchr::memchr_iter(b'\n', head).count();
            if head.trim_ascii().is_empty() {
                if buffer.has_ended {
                    return Ok(());
                }
                buffer.cut(head.len());
            } else if format.is_document() && *is_live {
                return Err(Diagnostic::new(format!("{} is a document, which cannot be followed", format.name())));
            } else if format.is_document() {
                return self.read_document(format, Cursor::new(buffer.text).chain(buffer.source));
            } else if lines > 0 {
                match Parser::new(format, head, mapping) {
                    Ok((parser, start)) => {
                        buffer.cut(start);
                        self.adopt(parser, &buffer.text)?;
                        break;
                    }
                    // A file that was truncated goes on without its header.
                    Err(_) if self.parser.is_some() => break,
                    Err(_) if *is_live && !buffer.has_ended && lines < PREAMBLE && format == Format::Table => {}
                    Err(error) => return Err(error),
                }
            }
        }
        self.read_records(buffer)
    }

    fn read_records(&mut self, mut buffer: Buffer<impl Read>) -> Result<()> {
        while let Some(parser) = self.parser.clone() {
            let whole = if buffer.has_ended { buffer.text.len() } else { parser.whole_records(&buffer.text) };
            let changed = (parser.plan.format == Format::W3c).then(|| changed_fields(&buffer.text[..whole], &parser));
            self.dispatch(buffer.cut(changed.flatten().unwrap_or(whole)))?;
            if changed.flatten().is_some() {
                self.adopt(Parser::new(Format::W3c, &buffer.text, &self.shared.request.mapping)?.0, &buffer.text)?;
            } else if buffer.has_ended {
                break;
            } else {
                buffer.fill().map_err(failed)?;
            }
        }
        Ok(())
    }

    fn read_document(&mut self, format: Format, source: impl Read) -> Result<()> {
        let mut emit = |chunk: Chunk| {
            if self.parser.is_none() && !chunk.text.is_empty() {
                self.adopt(Parser::new(format, &chunk.text, &self.shared.request.mapping)?.0, &chunk.text)?;
            }
            self.dispatch(chunk)
        };
        if format == Format::Xes {
            return xes::rewrite(source, &mut emit);
        }
        let mut text = String::new();
        if source.take(MAX_DOCUMENT_BYTES + 1).read_to_string(&mut text).map_err(failed)? as u64 > MAX_DOCUMENT_BYTES {
            return Err(Diagnostic::new("it is larger than the limit of 1 GiB").help("JSON Lines has no limit"));
        }
        emit(documents::rewrite(format, &text)?)
    }

    /// Reads from now on with this parser, once it has learnt the spelling of timestamps from the first records.
    fn adopt(&mut self, mut parser: Parser, head: &[u8]) -> Result<()> {
        let mut sample = CHUNK_BYTES / 64;
        loop {
            let part = &head[..head.len().min(sample)];
            let mut chunk = Chunk { text: part[..parser.whole_records(part)].to_vec(), ..Chunk::default() };
            let mut trial = Builder::new(&parser.plan, &self.shared.files, self.file, false, 0);
            parser.parse(&mut chunk, &mut trial);
            let is_settled = trial.has_a_timestamp();
            parser.plan.spelling = trial.stamps.spelling;
            if is_settled || sample >= head.len().min(CHUNK_BYTES) {
                break;
            }
            sample *= 64;
        }
        let parser = self.parser.insert(Arc::new(parser)).clone();
        self.send(Message::Parser(self.file, parser))
    }

    fn dispatch(&self, mut chunk: Chunk) -> Result<()> {
        let Some(parser) = self.parser.clone().filter(|_| !chunk.text.is_empty()) else { return Ok(()) };
        let (files, file, wants_data) = (self.shared.files.clone(), self.file, self.shared.request.data);
        let (spare, (sender, receiver)) = (self.shared.spare.clone(), sync_channel(1));
        rayon::spawn(move || {
            let mut builder = Builder::new(&parser.plan, &files, file, wants_data, chunk.line_count);
            parser.parse(&mut chunk, &mut builder);
            if chunk.lines.is_empty()
                && let Ok(mut spare) = spare.lock()
            {
                spare.push(chunk.text);
            }
            // The reader may have stopped early.
            let _ = sender.send(builder.finish());
        });
        self.send(Message::Batch(file, receiver))
    }

    fn send(&self, message: Message) -> Result<()> {
        self.shared.messages.send(message).map_err(|_| Diagnostic::new("the reader has stopped"))
    }
}

/// Where a W3C log names other fields than those of its parser.
fn changed_fields(text: &[u8], parser: &Parser) -> Option<usize> {
    let mut directives = std::iter::successors(next_directive(text, 0), |last| next_directive(text, last.end));
    let is_same = |line: &[u8]| syntax::declared_fields(line).is_ok_and(|fields| fields == parser.plan.fields);
    directives.find(|line| !is_same(&text[line.start..=line.end])).map(|line| line.start)
}

/// A reader that stays at its end once it has reached it.
struct Ended<R>(Option<R>);

impl<R: Read> Read for Ended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.as_mut().map_or(Ok(0), |inner| inner.read(buffer))?;
        self.0.take_if(|_| length == 0 && !buffer.is_empty());
        Ok(length)
    }
}
