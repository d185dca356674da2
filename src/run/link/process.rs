//! An adapter that is a process: one JSON object a line, on its standard input and output.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::ChildStdin;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::group::Group;
use super::{GLANCE, Link, Ready, duration, interrupted};
use crate::diagnostic::{Diagnostic, Result};
use crate::run::adapter::{Reply, Request};
use crate::suite::printable;
use crate::time;
use crate::watch::Watch;

const LONGEST_REPLY: usize = 16 << 20;
/// How much of the end of standard error is kept, and shown.
const KEPT_BYTES: usize = 8 << 10;
const SHOWN_LINES: usize = 30;
const QUOTED_CHARACTERS: usize = 200;
/// Any pipe takes this much at once, so writing it cannot block.
const PIPE_BYTES: usize = 4 << 10;
/// How long an adapter has to tidy up once its input is closed.
const FAREWELL: Duration = Duration::from_secs(5);

pub struct Process<'a> {
    group: Group,
    input: Option<Arc<ChildStdin>>,
    /// Each line of standard output, and whether more had arrived behind it.
    lines: Receiver<(Vec<u8>, bool)>,
    errors: Arc<Mutex<VecDeque<u8>>>,
    /// Ends when no process holds standard error any longer.
    error_reader: JoinHandle<()>,
    worker: usize,
    /// In milliseconds.
    timeout: f64,
    is_broken: bool,
    watch: &'a dyn Watch,
}

/// What went wrong with an exchange.
enum Trouble {
    Gone,
    Silent(f64),
    Unasked(Vec<u8>),
    Garbled(Vec<u8>, serde_json::Error),
    Interrupted,
}

impl<'a> Process<'a> {
    /// With `echo`, its standard error is passed on as it comes.
    pub fn start(command: &str, worker: usize, timeout: f64, echo: bool, watch: &'a dyn Watch) -> Result<Self> {
        let mut group = Group::spawn(command, &[("TRAIPSE_WORKER", worker.to_string())])
            .map_err(|error| Diagnostic::new(format!("cannot start `{command}`: {error}")))?;
        let child = &mut group.child;
        let (output, error) = child.stdout.take().zip(child.stderr.take()).expect("the streams are piped");
        let (sender, lines) = sync_channel(1);
        thread::spawn(move || read_lines(output, &sender));
        let errors = Arc::<Mutex<_>>::default();
        let kept = errors.clone();
        let error_reader = thread::spawn(move || keep_tail(error, &kept, echo));
        let input = child.stdin.take().map(Arc::new);
        Ok(Self { group, input, lines, errors, error_reader, worker, timeout, is_broken: false, watch })
    }

    fn exchange<T: DeserializeOwned>(&mut self, message: &impl Serialize, patience: f64) -> Result<T, Trouble> {
        if let Ok((line, _)) = self.lines.try_recv() {
            return Err(Trouble::Unasked(line));
        }
        let mut line = serde_json::to_vec(message).expect("a request is JSON");
        line.push(b'\n');
        let input = self.input.as_ref().ok_or(Trouble::Gone)?;
        // If writing fails, reading tells why.
        if line.len() <= PIPE_BYTES {
            let _ = (&**input).write_all(&line);
        } else {
            let input = input.clone();
            thread::spawn(move || (&*input).write_all(&line));
        }
        let (line, is_followed) = self.next_line(patience)?;
        let parsed = match line.trim_ascii_start().starts_with(b"{") && line.len() <= LONGEST_REPLY {
            true => serde_json::from_slice(&line),
            false => return Err(Trouble::Unasked(line)),
        };
        match parsed {
            Err(error) => Err(Trouble::Garbled(line, error)),
            Ok(_) if is_followed => Err(Trouble::Unasked([line, self.next_line(patience)?.0].concat())),
            Ok(reply) => Ok(reply),
        }
    }

    fn next_line(&mut self, patience: f64) -> Result<(Vec<u8>, bool), Trouble> {
        let (began, mut has_exited) = (Instant::now(), false);
        loop {
            match self.lines.recv_timeout(GLANCE) {
                Ok(line) => return Ok(line),
                Err(_) if self.watch.interrupted() => return Err(Trouble::Interrupted),
                Err(RecvTimeoutError::Disconnected) => return Err(Trouble::Gone),
                // A process that it started may still hold its output open.
                Err(_) if has_exited => return Err(Trouble::Gone),
                Err(_) if began.elapsed() > duration(patience) => return Err(Trouble::Silent(patience)),
                Err(_) => has_exited = self.group.wait(Duration::ZERO).is_some(),
            }
        }
    }

    fn ask<T: DeserializeOwned>(&mut self, message: &impl Serialize, expected: f64) -> Result<T> {
        self.exchange(message, self.timeout + expected).map_err(|trouble| {
            self.is_broken = true;
            self.explain(trouble, &quote(&serde_json::to_vec(message).unwrap_or_default()))
        })
    }

    fn explain(&mut self, trouble: Trouble, request: &str) -> Diagnostic {
        const ONE_LINE: &str = "standard output is for replies, one JSON object on one line for each request; \
                                print anything else to standard error";
        let (message, help) = match trouble {
            Trouble::Interrupted => return interrupted(),
            Trouble::Gone => match self.group.wait(Duration::from_secs(1)) {
                Some(status) => (format!("the adapter ended without replying ({status})"), None),
                None => ("the adapter closed its standard output".into(), None),
            },
            Trouble::Silent(patience) => (
                format!("the adapter did not reply within {}", time::show(patience.round())),
                Some("flush standard output after each reply; if the system is just slow, raise --timeout"),
            ),
            Trouble::Unasked(line) if line.len() > LONGEST_REPLY => {
                ("the adapter printed a line of more than 16 MiB".into(), Some(ONE_LINE))
            }
            Trouble::Unasked(line) => (format!("the adapter printed stray text: {}", quote(&line)), Some(ONE_LINE)),
            Trouble::Garbled(line, error) => {
                let help = (!error.is_data()).then_some(ONE_LINE);
                (format!("the adapter's reply is not valid ({error}): {}", quote(&line)), help)
            }
        };
        self.stop();
        let mut message = format!("{message}\nthe request was {request}");
        let errors = self.errors.lock().map(|kept| Vec::from(kept.clone())).unwrap_or_default();
        let errors = String::from_utf8_lossy(&errors);
        let lines: Vec<&str> = errors.trim_end().lines().collect();
        if !lines.is_empty() {
            message.push_str("\nits standard error ended with:");
            for line in &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
                message.push_str(&format!("\n  {}", printable(&line.replace('\t', "    "))));
            }
        }
        help.into_iter().fold(Diagnostic::new(message), Diagnostic::help)
    }

    fn stop(&mut self) {
        if self.input.take().is_some() {
            if !self.is_broken {
                self.group.wait(FAREWELL);
            }
            self.group.end(|| self.error_reader.is_finished());
        }
    }
}

impl Link for Process<'_> {
    fn reset(&mut self, test: &str) -> Result<Ready> {
        self.ask(&json!({"reset": true, "worker": self.worker, "test": test}), 0.0)
    }

    fn step(&mut self, request: &Request, expected: f64) -> Result<Reply> {
        self.ask(request, expected)
    }

    fn end(&mut self) -> Result<Reply> {
        self.ask(&json!({"end": true}), 0.0)
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Passes on every line that is not blank. The channel holds one, so a flood fills the pipe and not memory.
fn read_lines(output: impl Read, sender: &SyncSender<(Vec<u8>, bool)>) {
    let mut output = BufReader::with_capacity(1 << 16, output);
    loop {
        let mut line = Vec::new();
        if !matches!((&mut output).take(LONGEST_REPLY as u64 + 1).read_until(b'\n', &mut line), Ok(1..)) {
            return;
        }
        if line.starts_with("\u{feff}".as_bytes()) {
            line.drain(..3);
        }
        let is_followed = !output.buffer().trim_ascii().is_empty();
        if !line.trim_ascii().is_empty() && sender.send((line, is_followed)).is_err() {
            return;
        }
    }
}

fn keep_tail(mut errors: impl Read, kept: &Mutex<VecDeque<u8>>, echo: bool) {
    let mut buffer = [0; KEPT_BYTES];
    while let Ok(length @ 1..) = errors.read(&mut buffer) {
        if echo {
            let _ = std::io::stderr().write_all(&buffer[..length]);
        }
        let Ok(mut kept) = kept.lock() else { return };
        kept.extend(&buffer[..length]);
        let surplus = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..surplus);
    }
}

fn quote(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line.trim_ascii());
    let end = text.floor_char_boundary(QUOTED_CHARACTERS);
    format!("{}{}", printable(&text[..end]), if end < text.len() { "..." } else { "" })
}
