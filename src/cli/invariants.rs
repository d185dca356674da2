//! `traipse invariants verify`, `derive` and `evolve`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, Subcommand, value_parser};

use super::Status;
use super::logs::LogMapping;
use super::model::ModelFiles;
use super::output::{self, Output, TextOrJson};
use super::report::ReportFile;
use super::terminal::{self, Terminal};
use super::users::UserFiles;
use crate::diagnostic::{Diagnostic, Result};
use crate::evolve::{self, Algorithm, Selection};
use crate::invariants::{self, derive, verify};
use crate::logs::Time;
use crate::model::Model;
use crate::mutants::Half;
use crate::source::Source;
use crate::suite::printable;
use crate::time;

const VERIFY_EXAMPLES: &str = "\
Examples:
  traipse invariants verify rules.txt --model shop.yaml
  traipse invariants verify -e 'pay -> {ok, declined}/[0, 2s]' --model shop.yaml";

const DERIVE_EXAMPLES: &str = "\
Examples:
  traipse invariants derive --model shop.yaml -o rules.txt                   from the model alone
  traipse invariants derive --model shop.yaml --users site.json --delta 0.8  for what these users do
  traipse invariants derive --log access.log --support 100                   unproved candidates";

const EVOLVE_EXAMPLES: &str = "\
Examples:
  traipse invariants evolve --model shop.yaml --size 20 -o rules.txt
  traipse invariants evolve --model shop.yaml --users eu.json --users us.json --tolerance 50ms
  traipse invariants evolve --model shop.yaml --users eu.json --users us.json --algorithm paper --gamma 2";

#[derive(Subcommand)]
pub enum Invariants {
    /// Prove invariants for a model, or refute them with a shortest trace
    Verify(Verify),
    /// Write invariants from a model, or mine candidates from logs
    Derive(Derive),
    /// Breed a small set of invariants that finds many faults
    Evolve(Evolve),
}

#[derive(Args)]
#[command(after_help = VERIFY_EXAMPLES, group(ArgGroup::new("rules").required(true).multiple(true).args(["files", "invariant"])))]
pub struct Verify {
    /// Files of invariants, one a line
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// An invariant to verify
    #[arg(short = 'e', long, value_name = "TEXT")]
    invariant: Vec<String>,
    /// The model; give it again for each file of a GraphWalker model
    #[arg(long, required = true, value_name = "MODEL")]
    model: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

/// What `derive` and `evolve` both take.
#[derive(Args)]
struct Making {
    /// The model, as with --model
    #[arg(value_name = "MODEL", conflicts_with = "model")]
    files: Vec<PathBuf>,
    /// The model; give it again for each file of a GraphWalker model
    #[arg(long, value_name = "MODEL")]
    model: Vec<PathBuf>,
    #[command(flatten)]
    users: UserFiles,
    /// The share of the users' sessions, likeliest first, to make invariants from
    #[arg(long, default_value_t = 0.9, value_parser = share, value_name = "SHARE")]
    delta: f64,
    /// The most invariants to write
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    size: Option<u32>,
    /// By how much each response may miss its time
    #[arg(long, default_value = "0", value_parser = time::argument, value_name = "TIME")]
    tolerance: f64,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
#[command(after_help = DERIVE_EXAMPLES, group(ArgGroup::new("origin").required(true).args(["files", "model", "log"])))]
pub struct Derive {
    #[command(flatten)]
    making: Making,
    /// Without --users, the most steps in an invariant [default: 6 from a model, 3 from logs]
    #[arg(long, value_name = "N", conflicts_with = "users", value_parser = value_parser!(u8).range(1..=20))]
    length: Option<u8>,
    /// Mine candidates from these logs, without a model
    #[arg(long, alias = "logs", value_name = "LOG", num_args = 1.., conflicts_with = "users")]
    log: Vec<PathBuf>,
    /// How often a candidate must have matched
    #[arg(long, default_value_t = 20, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    support: u32,
    #[command(flatten)]
    mapping: LogMapping,
}

#[derive(Args)]
#[command(after_help = EVOLVE_EXAMPLES, group(ArgGroup::new("origin").required(true).args(["files", "model"])))]
pub struct Evolve {
    #[command(flatten)]
    making: Making,
    /// How to search
    #[arg(long, value_enum, ignore_case = true, default_value = "nsga2")]
    algorithm: Algorithm,
    /// The longest prefix that a crossover takes
    #[arg(long, default_value_t = 2, value_name = "N", value_parser = value_parser!(u8).range(1..=100))]
    gamma: u8,
    /// How the paper's algorithm picks parents
    #[arg(long, value_enum, ignore_case = true, default_value = "tournament")]
    selection: Selection,
    /// Stop after this many generations; Ctrl-C stops at once, with the best so far
    #[arg(long, default_value_t = 40, value_name = "N")]
    generations: usize,
    /// Stop at this percentage of faults found, or in the paper's algorithm at this fitness
    #[arg(long, value_name = "NUMBER")]
    target: Option<f64>,
    /// Stop the paper's algorithm after this many looks at a user model
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    budget: Option<u64>,
    /// Learn from only one half of the mutants, so that `mutate` can score on the other
    #[arg(long, value_enum)]
    half: Option<Half>,
    /// Another seed gives another search
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    report: ReportFile,
}

fn share(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or_else(|| "write a number above 0 and up to 1".into())
}

fn write(output: &Output, result: &(impl Display + serde::Serialize)) -> Result<()> {
    output.write(
        |out| if output.format() == TextOrJson::Json { output::json(out, result) } else { write!(out, "{result}") },
    )
}

impl Making {
    fn model(&self) -> Result<Model> {
        ModelFiles { files: [&self.files[..], &self.model].concat(), start: None }.load()
    }

    /// Writes the result, and if that went to a file, shows its summary.
    fn deliver(&self, result: &(impl Display + serde::Serialize), summary: &[String]) -> Result<Status> {
        write(&self.output, result)?;
        if self.output.file.as_deref().is_some_and(|file| file != Path::new("-")) {
            summary.iter().for_each(|line| terminal::say(&printable(line)));
        }
        Ok(Status::Clean)
    }
}

impl Invariants {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Verify(command) => command.run(),
            Self::Derive(command) => command.run(),
            Self::Evolve(command) => command.run(),
        }
    }
}

/// The invariants of some files, and those given on the command line.
pub fn read(files: &[PathBuf], inline: &[String]) -> Result<Vec<invariants::Invariant>> {
    let sources = files.iter().map(Source::read).chain(inline.iter().map(|text| Ok(Source::new("--invariant", text))));
    Ok(sources.map(|source| invariants::parse(&source?)).collect::<Result<Vec<_>>>()?.concat())
}

impl Verify {
    fn run(self) -> Result<Status> {
        let invariants = read(&self.files, &self.invariant)?;
        let model = ModelFiles { files: self.model, start: None }.load()?;
        let verification = verify::verify(&model, &invariants, &Terminal::watch())?;
        write(&self.output, &verification)?;
        Ok(Status::finding_if(verification.has_findings()))
    }
}

impl Derive {
    fn run(self) -> Result<Status> {
        let Self { making, length, log, support, mapping } = self;
        let options = derive::Options {
            delta: making.delta,
            length: length.unwrap_or(if log.is_empty() { 6 } else { 3 }).into(),
            support: support as usize,
            size: making.size.map(|size| size as usize),
            tolerance: Time::from_millis(making.tolerance),
        };
        let derivation = if log.is_empty() {
            let model = making.model()?;
            let users = if making.users.users.is_empty() { Vec::new() } else { making.users.load(&model)? };
            derive::from_model(&model, &users, options, &Terminal::watch())?
        } else {
            let (log, reading) = mapping.request(&log)?.load(&Terminal::watch())?;
            reading.warnings().iter().for_each(terminal::show);
            derive::from_log(&log, options)?
        };
        making.deliver(&derivation, &derivation.notes)
    }
}

impl Evolve {
    fn run(self) -> Result<Status> {
        let Self { making, algorithm, gamma, selection, generations, target, budget, half, seed, report } = self;
        if budget.is_some() && algorithm != Algorithm::Paper {
            return Err(Diagnostic::new("--budget belongs to `--algorithm paper`").help("use --generations"));
        }
        let (delta, size, gamma) = (making.delta, making.size.map(|size| size as usize), gamma.into());
        let tolerance = Time::from_millis(making.tolerance);
        let options = evolve::Options {
            algorithm,
            size,
            delta,
            gamma,
            selection,
            generations,
            budget,
            target,
            tolerance,
            half,
            seed,
        };
        let model = making.model()?;
        let evolution = evolve::evolve(&model, &making.users.load(&model)?, &options, &Terminal::watch())?;
        making.deliver(&evolution, &evolution.summary())?;
        report.write(Some(&model), "", |report| report.add_search(&evolution))?;
        Ok(Status::Clean)
    }
}
