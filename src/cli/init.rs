//! `traipse init`

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Status, output, terminal};
use crate::diagnostic::{Diagnostic, Result};
use crate::init::{Existing, Language, Project};
use crate::model::Model;
use crate::shell::quoted;

const EXAMPLES: &str = "\
Examples:
  traipse init demo                                   a small project in Python that runs as it is
  traipse init demo --language node
  traipse init model-tests --model shop.yaml          stubs for your own model";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    /// Where the project goes
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// What the adapter is written in
    #[arg(short, long, visible_alias = "lang", value_enum, ignore_case = true, default_value = "python")]
    language: Language,
    /// Write stubs for this model, in place of the example
    #[arg(long, value_name = "MODEL")]
    model: Vec<PathBuf>,
    /// Where tests begin, in place of what the model says
    #[arg(long, requires = "model", value_name = "ELEMENT")]
    start: Option<String>,
}

impl Init {
    pub fn run(self) -> Result<Status> {
        let (folder, start) = (&self.folder, self.start.as_deref());
        if folder.is_file() {
            return Err(Diagnostic::new(format!("{} is a file, not a folder", folder.display()))
                .help("a model to write stubs for goes after --model"));
        }
        let model = (!self.model.is_empty()).then(|| Model::load_all(&self.model, start)).transpose()?;
        let existing = model.as_ref().map(|model| Existing { model, files: &self.model, start });
        let project = Project::new(folder, self.language, existing)?;
        project.check_room(folder)?;
        for (name, text) in &project.files {
            let file = folder.join(name);
            let parent = file.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent)
                .map_err(|error| Diagnostic::new(format!("cannot make {}: {error}", parent.display())))?;
            output::write(&file, |out| out.write_all(text.as_bytes()))?;
        }
        let mut names: Vec<&str> =
            project.files.iter().filter_map(|(name, _)| name.split_inclusive('/').next()).collect();
        names.sort_unstable();
        names.dedup();
        let next =
            if model.is_some() { "Each stub fails until you write it. To see which are left" } else { "To test it" };
        let enter = if folder == Path::new(".") {
            String::new()
        } else {
            format!("  cd {}\n", quoted(&folder.to_string_lossy()))
        };
        terminal::say(&format!("wrote {}\n\n{next}:\n{enter}  {}", names.join(", "), project.command));
        Ok(Status::Clean)
    }
}
