//! Files to a [`Model`].

mod document;
mod native;

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::source::Source;
use document::Document;

impl Model {
    /// Reads a model from a file in any format that traipse knows.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&[Source::read(path)?], None)
    }

    /// Reads a model from texts. Only GraphWalker models come in several. `start` names where tests begin, in place
    /// of what the files say.
    pub fn read(sources: &[Arc<Source>], start: Option<&str>) -> Result<Self> {
        let [source] = sources else {
            return Err(Diagnostic::new("a model is one file"));
        };
        Self::new(native::read(&Document::parse(source)?, start)?)
    }
}

/// The name of a model that does not give one: its file's.
fn default_name(source: &Source) -> String {
    Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
