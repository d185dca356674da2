//! How a command hands over a suite.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;

use super::Status;
use super::output::{self, Output, TextOrJson};
use super::terminal::{self, Terminal};
use crate::diagnostic::{Diagnostic, Result};
use crate::export;
use crate::model::Model;
use crate::suite::{Suite, Test};
use crate::watch::Watch;

/// The most uncovered targets of each kind that are named on standard error.
const MOST_NAMED: usize = 10;

/// The formats of a suite.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// For programs, and for `traipse run --suite`
    Json,
    /// Tests in Python
    #[value(alias = "py")]
    Pytest,
    /// Tests in JavaScript
    #[value(aliases = ["js", "mjs", "ts"])]
    Playwright,
    /// Checklists for manual testers
    #[value(alias = "md")]
    Markdown,
    /// A row for each step
    Csv,
    /// The steps file of `altwalker walk`
    Altwalker,
}

impl output::Format for Format {}

impl From<TextOrJson> for Format {
    fn from(format: TextOrJson) -> Self {
        if format == TextOrJson::Json { Self::Json } else { Self::Text }
    }
}

/// Writes the suite, and if that went to a file, shows its summary. An unknown target is a finding.
pub fn write<F: output::Format + Into<Format>>(output: &Output<F>, model: &Model, suite: &Suite) -> Result<Status> {
    let (format, file) = (output.format().into(), file_of(output));
    if format == Format::Altwalker && suite.tests.len() > 1 {
        write_walks(file, model, suite)?;
        return Ok(sum_up(output, suite));
    }
    output.write(|out| {
        let terminal = Terminal::watch();
        let watch: &dyn Watch = if file.is_some() || !io::stdout().is_terminal() { &terminal } else { &() };
        let out = &mut Metered { out, watch, lines: 0, total: suite.summary.steps, wound_up: terminal.interrupted() };
        match format {
            Format::Text => suite.write_text(model, out),
            Format::Json => suite.write_json(model, out),
            Format::Pytest => export::code::pytest(model, suite, out),
            Format::Playwright => export::code::playwright(model, suite, out),
            Format::Markdown => export::manual::markdown(model, suite, out),
            Format::Csv => export::manual::csv(model, suite, out),
            Format::Altwalker => export::altwalker::steps(model, suite.tests.first().unwrap_or(&Test::default()), out),
        }
    })?;
    Ok(sum_up(output, suite))
}

/// [`write`], for a suite that is already text.
pub fn write_text(output: &Output<Format>, text: &str, suite: &Suite) -> Result<Status> {
    output.write(|out| out.write_all(text.as_bytes()))?;
    Ok(sum_up(output, suite))
}

fn file_of<F: output::Format>(output: &Output<F>) -> Option<&Path> {
    output.file.as_deref().filter(|file| *file != Path::new("-"))
}

fn sum_up<F: output::Format>(output: &Output<F>, suite: &Suite) -> Status {
    if file_of(output).is_some() {
        terminal::say(&suite.summary.lines(MOST_NAMED).join("\n"));
    }
    Status::finding_if(!suite.summary.unknown.is_empty())
}

/// A steps file has no reset, so each test gets its own: `steps.json`, `steps-2.json` and so on.
fn write_walks(file: Option<&Path>, model: &Model, suite: &Suite) -> Result<()> {
    let count = suite.tests.len();
    let file = file.ok_or_else(|| {
        Diagnostic::new(format!("a steps file holds one test, and this suite has {count}"))
            .help("with -o, each gets a file")
    })?;
    let numbered = |number: usize| {
        let extension = file.extension().map_or(String::new(), |extension| format!(".{}", extension.display()));
        let name = format!("{}-{number}{extension}", file.file_stem().unwrap_or_default().display());
        if number == 1 { file.to_owned() } else { file.with_file_name(name) }
    };
    for (test, number) in suite.tests.iter().zip(1..) {
        output::write(&numbered(number), |out| export::altwalker::steps(model, test, out))?;
    }
    terminal::say(&format!("wrote a file for each test: {} to {}", file.display(), numbered(count).display()));
    Ok(())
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
