//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::signals::{self, UntilSignal};
use crate::diagnostic::{Diagnostic, Result};

const BUFFER_BYTES: usize = 1 << 18;

/// The formats that a command writes.
pub trait Format: ValueEnum + Default + Copy + Send + Sync + 'static {
    /// The format that a file's extension, in lower case, asks for.
    fn of_extension(extension: &str) -> Option<Self> {
        Self::from_str(extension, true).ok()
    }
}

/// The formats that every command has.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TextOrJson {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
}

impl Format for TextOrJson {}

/// The formats of commands that test a system.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TestFormat {
    /// For people
    #[default]
    Text,
    /// For programs
    Json,
    /// For CI servers
    #[value(alias = "xml")]
    Junit,
}

impl Format for TestFormat {}

/// The `-o` and `--format` options.
#[derive(Args)]
pub struct Output<F: Format = TextOrJson> {
    /// Write the result to this file; its extension picks the format
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// The format of the result
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<F>,
}

impl<F: Format> Output<F> {
    pub fn format(&self) -> F {
        let extension = || F::of_extension(&self.file.as_ref()?.extension()?.to_str()?.to_lowercase());
        self.format.or_else(extension).unwrap_or_default()
    }

    pub fn write(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(self.file.as_deref().unwrap_or(Path::new("-")), content)
    }
}

/// Writes to a file, or to standard output for `-`. A reader that has left, such as `head`, is no error.
pub fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let standard = path == Path::new("-");
    let written = if standard { buffered(io::stdout().lock(), content) } else { replace(path, content) };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let name = if standard { "standard output".into() } else { path.display().to_string() };
            Err(Diagnostic::new(format!("cannot write {name}: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a value as indented JSON and a line break.
pub fn json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

fn buffered(sink: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, sink);
    content(&mut out)?;
    out.flush()
}

/// Writes beside the file and renames, so that a failure leaves the old one whole.
fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return buffered(File::create(path)?, content); // a device or a pipe
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    // A signal that ended the process would leave the draft behind.
    let is_unwatched = signals::catch();
    let mut draft = tempfile::Builder::new().prefix(".traipse-").make_in(folder, |draft| File::create_new(draft))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    let file = draft.as_file_mut();
    if is_unwatched { buffered(UntilSignal(file), content) } else { buffered(file, content) }?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
