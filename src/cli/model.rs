//! The arguments that name a model.

use std::path::PathBuf;

use clap::Args;

use super::terminal;
use crate::diagnostic::{Result, Severity};
use crate::model::Model;

const MAX_WARNINGS: usize = 10;

#[derive(Args)]
pub struct ModelFiles {
    /// The model; a GraphWalker model may be several files, and FILE#2 picks one of several diagrams
    #[arg(required = true, value_name = "MODEL")]
    pub files: Vec<PathBuf>,
    /// Where tests begin, in place of what the files say
    #[arg(long, value_name = "ELEMENT")]
    pub start: Option<String>,
}

impl ModelFiles {
    pub fn load(&self) -> Result<Model> {
        Model::load_all(&self.files, self.start.as_deref()).map(warned)
    }
}

/// Shows what the reader had to say of a model.
pub fn warned(model: Model) -> Model {
    for warning in model.warnings.iter().take(MAX_WARNINGS) {
        terminal::show(&warning.clone().severity(Severity::Warning));
    }
    model
}
