//! `traipse generate`

use std::path::PathBuf;

use clap::Args;

use super::model::ModelFiles;
use super::output::Output;
use super::report::ReportFile;
use super::stopwatch::Stopwatch;
use super::terminal::{self, Terminal};
use super::{Status, suite};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::export::Template;
use crate::generate::{Criterion, Options, generate};
use crate::source::Source;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  traipse generate shop.yaml                           every transition, as a table
  traipse generate shop.yaml -k 2 -o suite.json        every pair of transitions, for `traipse run`
  traipse generate shop.yaml --cover states,requirements --max-steps 20
  traipse generate shop.yaml -o test_shop.py           as tests for pytest
  traipse generate shop.yaml --extend suite.json -o suite.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    #[command(flatten)]
    model: ModelFiles,
    #[command(flatten)]
    aims: Aims,
    /// Keep the tests of this JSON suite that still fit the model, and add what is missing
    #[arg(long, value_name = "SUITE")]
    extend: Option<PathBuf>,
    /// Say how long each phase took
    #[arg(long)]
    timings: bool,
    /// Write the suite through this Jinja template
    #[arg(long, value_name = "FILE", conflicts_with = "format")]
    template: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    output: Output<suite::Format>,
}

/// The options that say which suite is wanted.
#[derive(Args)]
pub struct Aims {
    /// What to cover; several may be given, with commas between them
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        default_value = "transitions",
        value_name = "WHAT"
    )]
    cover: Vec<Criterion>,
    /// Cover every walk of this many transitions
    #[arg(short, default_value_t = 1, value_name = "N")]
    k: usize,
    /// What each test costs on top of its steps
    #[arg(long, default_value_t = 1.0, value_name = "COST", allow_negative_numbers = true)]
    reset_cost: f64,
    /// The most steps in one test
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// How far waits stay from the limits of guards and timeouts
    #[arg(long, default_value = "100ms", value_parser = time::argument, value_name = "TIME")]
    margin: f64,
    /// Another seed gives another suite
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Aims {
    pub fn options(&self) -> Options {
        let Self { ref cover, k, reset_cost, max_steps, margin, seed } = *self;
        Options { cover: cover.clone(), k, reset_cost, max_steps, extend: None, margin, seed }
    }
}

impl Generate {
    pub fn run(self) -> Result<Status> {
        let Self { model, aims, extend, timings, template, report, output } = self;
        let stopwatch = Stopwatch::start("reading");
        let model = model.load()?;
        let extend = extend.map(Source::read).transpose()?;
        let options = Options { extend, ..aims.options() };
        let template = template.map(|file| Template::new(Source::read(file)?)).transpose()?;
        let suite = generate(&model, &options, &stopwatch.beside(Terminal::watch()))?;
        if suite.summary.targets == 0 {
            terminal::show(&Diagnostic::new("the model has nothing of this kind to cover").severity(Severity::Warning));
        }
        stopwatch.enter("writing");
        let status = match template {
            Some(template) => suite::write_text(&output, &template.render(&model, &suite)?, &suite),
            None => suite::write(&output, &model, &suite),
        }?;
        report.write(Some(&model), "", |report| report.add_suite(&suite))?;
        if timings {
            terminal::say(&stopwatch.report());
        }
        // The process is about to end, and freeing a large model piece by piece would only delay that.
        std::mem::forget(model);
        Ok(status)
    }
}
