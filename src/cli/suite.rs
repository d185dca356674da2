//! How a command hands over a suite.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use super::Status;
use super::output::{Output, TextOrJson};
use super::terminal::{self, Terminal};
use crate::diagnostic::Result;
use crate::model::Model;
use crate::suite::Suite;
use crate::watch::Watch;

/// The most uncovered targets of each kind that are named on standard error.
const MOST_NAMED: usize = 10;

/// Writes the suite, and if that went to a file, shows its summary. An unknown target is a finding.
pub fn write(output: &Output, model: &Model, suite: &Suite) -> Result<Status> {
    let to_file = output.file.as_deref().is_some_and(|file| file != Path::new("-"));
    output.write(|out| {
        let terminal = Terminal::watch();
        let watch: &dyn Watch = if to_file || !io::stdout().is_terminal() { &terminal } else { &() };
        let out = &mut Metered { out, watch, lines: 0, total: suite.summary.steps, wound_up: terminal.interrupted() };
        match output.format() {
            TextOrJson::Text => suite.write_text(model, out),
            TextOrJson::Json => suite.write_json(model, out),
        }
    })?;
    if to_file {
        terminal::say(&suite.summary.lines(MOST_NAMED).join("\n"));
    }
    Ok(Status::finding_if(!suite.summary.unknown.is_empty()))
}

/// Reports the lines that pass, and fails at Ctrl-C.
struct Metered<'a> {
    out: &'a mut dyn Write,
    watch: &'a dyn Watch,
    lines: u64,
    total: u64,
    /// Ctrl-C came earlier, and asked for the best suite so far: this one.
    wound_up: bool,
}

impl Write for Metered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.wound_up && self.watch.interrupted() {
            return Err(io::Error::other("interrupted"));
        }
        self.out.write_all(bytes)?;
        self.lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.watch.progress("writing", self.lines.min(self.total), self.total);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
