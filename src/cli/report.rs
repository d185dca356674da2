//! `traipse report`, and the `--report` option of other commands.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{Status, output, terminal};
use crate::diagnostic::Result;
use crate::model::Model;
use crate::report::{Report, SavedResults};
use crate::source::Source;

const EXAMPLES: &str = "\
Examples:
  traipse report shop.yaml results.json -o report.html      what `traipse run -o results.json` found
  traipse report shop.yaml shard-*.json -o report.html      the shards of a run, merged
  traipse report shop.yaml suite.json mutants.json -o report.html
  traipse report violations.json -o report.html             `monitor` needs no model";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The model, and JSON from generate, run, monitor, mutate or invariants evolve, in any order
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The model, if it is not among the files
    #[arg(long, value_name = "MODEL")]
    model: Vec<PathBuf>,
    /// Where tests begin, in place of what the model says
    #[arg(long, value_name = "ELEMENT")]
    start: Option<String>,
    /// Write the page to this file
    #[arg(short, long, default_value = "-", hide_default_value = true, value_name = "FILE")]
    output: PathBuf,
}

impl Merge {
    pub fn run(self) -> Result<Status> {
        let (mut models, mut texts, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for file in self.model.into_iter().chain(self.files) {
            // `FILE#2` names a diagram, and no file.
            let is_diagram = !file.exists() && file.to_string_lossy().contains('#');
            let source = (!is_diagram).then(|| Source::read(&file)).transpose()?;
            match source.as_ref().map(SavedResults::recognise).transpose()?.flatten() {
                Some(saved) => results.push(saved),
                None => {
                    models.push(file);
                    texts.push(source);
                }
            }
        }
        // A pipe cannot be read again.
        let load = || match texts.into_iter().collect::<Option<Vec<_>>>() {
            Some(texts) => Model::read(&texts, self.start.as_deref()),
            None => Model::load_all(&models, self.start.as_deref()),
        };
        let hint = "a file that is not the JSON of a command is read as the model";
        let model = (!models.is_empty()).then(load).transpose().map_err(|error| error.help(hint))?;
        let mut report = Report::new(model.as_ref(), results.first().map_or("", SavedResults::name));
        results.iter().try_for_each(|saved| report.add_saved(saved))?;
        output::write(&self.output, |out| report.write_html(out))?;
        Ok(Status::Clean)
    }
}

/// The `--report` option.
#[derive(Args)]
pub struct ReportFile {
    /// Also write an HTML report
    #[arg(id = "report", long = "report", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl ReportFile {
    /// `title` serves where there is no model.
    pub fn write(&self, model: Option<&Model>, title: &str, add: impl FnOnce(&mut Report) -> Result<()>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let mut report = Report::new(model, title);
        add(&mut report)?;
        output::write(file, |out| report.write_html(out))?;
        if file != Path::new("-") {
            terminal::say(&format!("report: {}", file.display()));
        }
        Ok(())
    }
}
