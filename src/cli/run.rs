//! `traipse run`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::Status;
use super::generate::Aims;
use super::model::ModelFiles;
use super::output::{self, Output, TestFormat as Format};
use super::report::ReportFile;
use super::terminal::{self, Terminal};
use crate::diagnostic::{Diagnostic, Result, Severity, plural};
use crate::export::{junit, outcomes};
use crate::run::{Remote, Results, RunOptions, run_remote};
use crate::shell::quoted;
use crate::source::Source;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  traipse run orders.yaml --command 'python adapter.py'
  traipse run orders.yaml --command 'python adapter.py' --explore --junit results.xml --report report.html
  traipse run orders.yaml --command 'node adapter.mjs' -k 2 --max-steps 30 --jobs 4 --shard 1/3
  traipse run shop.json --command 'python -m traipse.altwalker tests'
  traipse run shop.json --url http://127.0.0.1:5000";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("system").required(true))]
pub struct Run {
    #[command(flatten)]
    model: ModelFiles,
    /// The adapter, as a command line for the shell
    #[arg(long, group = "system", value_name = "CMD")]
    command: Option<String>,
    /// The address of an AltWalker HTTP executor
    #[arg(long, group = "system", conflicts_with = "jobs")]
    url: Option<String>,
    /// The test code that the executor should load
    #[arg(long, conflicts_with = "command", value_name = "PATH")]
    tests: Option<String>,
    /// Run this JSON suite, or saved failure, in place of a generated one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["cover", "k", "max_steps"])]
    suite: Option<PathBuf>,
    #[command(flatten)]
    aims: Aims,
    /// After the suite, search for data on which system and model disagree
    #[arg(long)]
    explore: bool,
    /// How many steps --explore may take
    #[arg(long, default_value_t = 20_000, requires = "explore", value_name = "STEPS")]
    budget: u64,
    /// How many runs may go into shrinking each failure
    #[arg(long, default_value_t = RunOptions::default().shrink, value_name = "RUNS")]
    shrink: u64,
    /// Plan nothing more after this many distinct failures
    #[arg(long, default_value_t = RunOptions::default().max_failures, value_name = "N")]
    max_failures: usize,
    /// By how much a response may miss its window [default: 0 on a fake clock, otherwise 10ms]
    #[arg(long, value_parser = time::argument, value_name = "TIME")]
    tolerance: Option<f64>,
    /// How long the adapter may be silent, beyond a step's wait and window
    #[arg(long, default_value = "30s", value_parser = time::argument, value_name = "TIME")]
    timeout: f64,
    /// How many adapters run side by side
    #[arg(short, long, default_value_t = 1, value_name = "N")]
    jobs: usize,
    /// Run only part I of N of the suite
    #[arg(long, default_value = "1/1", value_parser = shard, value_name = "I/N")]
    shard: (usize, usize),
    /// Where each failure is saved
    #[arg(long, default_value = "traipse-failures", value_name = "FOLDER")]
    failures: PathBuf,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Record the steps as JSON lines, for `traipse monitor`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Show the adapter's standard error as it comes
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    output: Output<Format>,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
    numbers.ok_or_else(|| "write it as in 2/3".into())
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let model = self.model.load()?;
        let options = RunOptions {
            generate: self.aims.options(),
            suite: self.suite.as_ref().map(Source::read).transpose()?,
            tolerance: self.tolerance,
            explore: if self.explore { self.budget } else { 0 },
            shrink: self.shrink,
            max_failures: self.max_failures,
            jobs: self.jobs,
            shard: self.shard,
        };
        let remote = match &self.url {
            Some(url) => Remote::Executor { url, tests: self.tests.as_deref() },
            None => Remote::Command { line: self.command.as_deref().unwrap_or_default(), echo: self.verbose },
        };
        self.output.file.iter().chain(&self.junit).chain(&self.report.file).try_for_each(|file| check_folder(file))?;
        let mut log = self.log.as_deref().map(open_log).transpose()?;
        let log = log.as_mut().map(|log| &mut **log as &mut dyn Write);
        let mut results = run_remote(&model, &options, (&remote, self.timeout), log, &Terminal::watch())?;
        if let Err(error) = self.save_failures(&mut results) {
            terminal::show(&error.severity(Severity::Warning));
        }
        let as_junit = |out: &mut dyn Write| junit::write(out, [outcomes::cases(&results)]);
        self.output.write(|out| match self.output.format() {
            Format::Text => write!(out, "{results}"),
            Format::Json => writeln!(out, "{}", serde_json::to_string(&results)?),
            Format::Junit => as_junit(out),
        })?;
        self.junit.iter().try_for_each(|file| output::write(file, as_junit))?;
        if self.output.file.as_deref().is_some_and(|file| file != Path::new("-")) {
            terminal::say(results.to_string().trim_end());
        }
        self.report.write(Some(&model), "", |report| report.add_run(&results))?;
        match results.error {
            Some(error) => Err(error),
            None if results.failures.is_empty() && results.inconclusive > 0 => {
                Err(Diagnostic::new(format!("{} could not be judged", plural(results.inconclusive, "test")))
                    .help("give slow transitions a `takes`, or leave more room with --margin"))
            }
            None => Ok(Status::finding_if(!results.failures.is_empty())),
        }
    }

    /// Saves each reproduction as a suite, and notes the command that runs it.
    fn save_failures(&self, results: &mut Results) -> Result<()> {
        let mut names = std::collections::HashSet::new();
        for failure in &mut results.failures {
            fs::create_dir_all(&self.failures)
                .map_err(|error| Diagnostic::new(format!("cannot make {}: {error}", self.failures.display())))?;
            let words =
                format!("{} {} {}", results.model, failure.transition.as_deref().unwrap_or_default(), failure.kind);
            let words: Vec<_> =
                words.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
            let stem = words.join("-").to_lowercase();
            let stem = &stem[stem.ceil_char_boundary(stem.len().saturating_sub(120))..];
            let mut numbered = (1..).map(|n| if n == 1 { format!("{stem}.json") } else { format!("{stem}-{n}.json") });
            let file = self.failures.join(numbered.find(|name| names.insert(name.clone())).unwrap_or_default());
            output::write(&file, |out| output::json(out, &failure.to_suite(&results.model)))?;
            failure.replay = Some(self.replay_command(&file));
        }
        Ok(())
    }

    fn replay_command(&self, suite: &Path) -> String {
        let given = [
            ("--start", self.model.start.clone()),
            ("--suite", Some(suite.display().to_string())),
            ("--command", self.command.clone()),
            ("--url", self.url.clone()),
            ("--tests", self.tests.clone()),
            ("--tolerance", self.tolerance.map(time::show)),
        ];
        let options = given.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
        let words = self.model.files.iter().map(|file| file.display().to_string()).chain(options);
        words.fold("traipse run".into(), |line, word| format!("{line} {}", quoted(&word)))
    }
}

/// A long run should not end in finding that its results have nowhere to go.
fn check_folder(file: &Path) -> Result<()> {
    match file.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir()) {
        Some(folder) => {
            Err(Diagnostic::new(format!("cannot write {}: there is no folder {}", file.display(), folder.display())))
        }
        None => Ok(()),
    }
}

fn open_log(path: &Path) -> Result<Box<dyn Write>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdout()));
    }
    Ok(Box::new(
        File::create(path).map_err(|error| Diagnostic::new(format!("cannot write {}: {error}", path.display())))?,
    ))
}
