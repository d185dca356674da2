//! How the first lines of a log are understood.

use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::logs::{Entry, Reader, Request, Understanding};
use crate::watch::Watch;

/// A preview stops reading after about so many events.
const ENOUGH: u64 = 100_000;

#[derive(Serialize)]
pub struct Preview {
    pub files: Vec<Understanding>,
    /// The events and skipped lines so far.
    pub events: u64,
    pub skipped: u64,
    /// Whether that was the whole log.
    pub complete: bool,
    pub first: Vec<Sample>,
    #[serde(serialize_with = "super::messages")]
    pub warnings: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct Sample {
    pub session: String,
    #[serde(flatten)]
    pub event: Entry,
}

impl Preview {
    pub fn new(request: Request, length: usize, watch: &dyn Watch) -> Result<Self> {
        let (mut reader, mut first, mut complete) = (Reader::open(request)?, Vec::new(), true);
        while let Some(log) = reader.next(watch)? {
            let sample = |event| Sample { event: log.entry(event), session: log.sessions[event.session].to_owned() };
            first.extend(log.events.iter().take(length - first.len()).map(sample));
            if first.len() == length && reader.reading().events > ENOUGH {
                complete = false;
                break;
            }
        }
        let files = reader.understandings();
        let reading = if complete { reader.finish()? } else { reader.reading().clone() };
        Ok(Self {
            files,
            events: reading.events,
            skipped: reading.skipped(),
            complete,
            first,
            warnings: reading.warnings(),
        })
    }
}
