//! Files and standard input, as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;

/// The largest file that is read whole. Logs are streamed and have no such limit.
const MAX_BYTES: u64 = 1 << 30;

impl Source {
    /// Reads a file, or standard input for `-`: UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(path: impl AsRef<Path>) -> Result<Arc<Self>> {
        let path = path.as_ref();
        let name = name_of(path);
        let too_large = || Diagnostic::new(format!("{name} is larger than the limit of 1 GiB"));
        let size = path.metadata().map_or(0, |file| file.len());
        if size > MAX_BYTES {
            return Err(too_large());
        }
        let mut text = String::with_capacity(size as usize);
        let read = open(path).and_then(|file| decode(file).take(MAX_BYTES + 1).read_to_string(&mut text));
        match read {
            Ok(length) if length as u64 > MAX_BYTES => Err(too_large()),
            Ok(_) => Ok(Self::new(name, text)),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Err(Diagnostic::new(format!("{name} is not UTF-8 text")).help("save it as UTF-8"))
            }
            Err(error) => Err(Diagnostic::new(format!("cannot read {name}: {error}"))),
        }
    }

    /// The text as JSON, with a located error if it is not.
    pub(crate) fn json<T: serde::de::DeserializeOwned>(self: &Arc<Self>) -> Result<T> {
        serde_json::from_str(&self.text).map_err(|error| {
            let line: usize = self.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let (at, message) = (line + error.column().saturating_sub(1), error.to_string());
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let kind = if error.is_data() { "unexpected content" } else { "invalid JSON" };
            Diagnostic::new(format!("{kind}: {cause}")).at(&self.place(at..at + 1))
        })
    }
}

/// What messages call the file at `path`.
pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Turns bytes into UTF-8, as their byte-order mark says.
pub fn decode<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
