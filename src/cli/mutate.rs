//! `traipse mutate`

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Status;
use super::model::ModelFiles;
use super::output::{self, Output, TextOrJson};
use super::report::ReportFile;
use super::terminal::{self, Terminal};
use super::users::UserFiles;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::invariants;
use crate::mutants::{Fault, Half, Mutants, Selection};
use crate::score::{self, Traffic};
use crate::source::Source;

const EXAMPLES: &str = "\
Examples:
  traipse mutate shop.yaml --suite suite.json                  which faults would the suite miss?
  traipse mutate shop.yaml --suite suite.json --min-score 90   fail in CI below 90%
  traipse mutate shop.yaml --invariants rules.txt --users site.json
  traipse generate shop.yaml --extend suite.json --cover mutants -o suite.json   kill the survivors";

/// How many mutants invariants are scored on, unless the user says.
const SAMPLE_FOR_INVARIANTS: usize = 2000;

#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("subject").required(true).args(["suite", "invariants"])))]
pub struct Mutate {
    #[command(flatten)]
    model: ModelFiles,
    /// Score this JSON suite
    #[arg(long, value_name = "FILE", conflicts_with_all = ["users", "events"])]
    suite: Option<PathBuf>,
    /// Score these invariants, on simulated traffic
    #[arg(long, value_name = "FILE")]
    invariants: Option<PathBuf>,
    #[command(flatten)]
    users: UserFiles,
    /// How many events to simulate
    #[arg(long, default_value_t = 10_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=5_000_000))]
    events: u32,
    /// Only these kinds of fault, with commas between them
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true, value_name = "KIND")]
    faults: Vec<Fault>,
    /// Draw this many mutants, if there are more [default: 100000 for a suite, 2000 for invariants]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=Selection::MOST as i64))]
    sample: Option<u32>,
    /// Only one half of the mutants, as the seed splits them; `invariants evolve` can be given the other
    #[arg(long, value_enum)]
    half: Option<Half>,
    /// A lower score, in percent, is a finding
    #[arg(long, default_value_t = 0.0, value_name = "PERCENT")]
    min_score: f64,
    /// List every survivor
    #[arg(long)]
    all: bool,
    /// Another seed gives another sample and other traffic
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    report: ReportFile,
}

impl Mutate {
    pub fn run(self) -> Result<Status> {
        let model = self.model.load()?;
        let usual = if self.suite.is_some() { Selection::MOST } else { SAMPLE_FOR_INVARIANTS };
        let most = self.sample.map_or(usual, |most| most as usize);
        let mutants = Mutants::new(&model, &Selection { faults: self.faults, most, half: self.half, seed: self.seed })?;
        let score = match (&self.suite, &self.invariants) {
            (Some(suite), _) => score::of_suite(&mutants, &Source::read(suite)?, &Terminal::watch())?,
            (_, file) => {
                let invariants = invariants::parse(&Source::read(file.clone().unwrap_or_default())?)?;
                let traffic =
                    Traffic::simulate(&mutants, &self.users.load(&model)?, self.events as usize, self.seed, 0)?;
                score::of_invariants(&traffic, &invariants, &Terminal::watch())?
            }
        };
        for name in &score.false_alarms {
            let warning = Diagnostic::new(format!("the model's own traffic violates `{name}`, so it was left out"));
            terminal::show(&warning.severity(Severity::Warning).help("`traipse invariants verify` shows how"));
        }
        self.output.write(|out| match self.output.format() {
            TextOrJson::Text => score.write_text(out, self.all),
            TextOrJson::Json => output::json(out, &score),
        })?;
        self.report.write(Some(&model), "", |report| report.add_score(&score))?;
        Ok(Status::finding_if(100.0 * score.all.score < self.min_score || !score.false_alarms.is_empty()))
    }
}
