//! `traipse solve`

use std::io::{self, Write};

use clap::Args;
use serde_json::json;

use super::model::ModelFiles;
use super::output::{self, Output, TextOrJson};
use super::terminal::Terminal;
use super::{Status, suite};
use crate::diagnostic::Result;
use crate::paths::{Solving, Trial, given, named_path, reach, trials};
use crate::solve::{Method, Solver};
use crate::time;

const EXAMPLES: &str = "\
Examples:
  traipse solve account.yaml --path login_ok,deposit*3,jackpot     the arguments and waits for this path
  traipse solve account.yaml --reach jackpot -o test.json          the shortest test that takes this transition
  traipse solve account.yaml --reach 'balance == 999'
  traipse solve account.yaml --path login_ok --search pso --trials 100";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Solve {
    #[command(flatten)]
    model: ModelFiles,
    /// Transitions from the initial state on, with commas between them; `name*3` repeats one
    #[arg(long, value_delimiter = ',', value_name = "T1,T2,...", required_unless_present = "reach")]
    path: Vec<String>,
    /// In place of a path: a state, a transition or an expression to get to
    #[arg(long, value_name = "WHAT", allow_hyphen_values = true, conflicts_with_all = ["path", "local", "budget", "trials"])]
    reach: Option<String>,
    /// How to look for data
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    search: Method,
    /// Combine `ga` or `sa` with local search
    #[arg(long)]
    local: bool,
    /// The constraint solver that `auto` asks
    #[arg(long, value_enum, ignore_case = true, default_value = "builtin")]
    solver: Solver,
    /// How many times the fitness may be evaluated
    #[arg(long, default_value_t = 1_000_000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    budget: u64,
    /// In place of a test, report how the search fares on this many seeds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    trials: Option<u64>,
    /// How far waits stay from the limits of guards and timeouts
    #[arg(long, default_value = "100ms", value_parser = time::argument, value_name = "TIME")]
    margin: f64,
    /// Another seed may give other data
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Solve {
    pub fn run(self) -> Result<Status> {
        let Self {
            model,
            path,
            reach: what,
            search: method,
            local,
            solver,
            budget,
            trials: count,
            margin,
            seed,
            output,
        } = self;
        let (model, solving) = (model.load()?, Solving { method, local, solver, budget, margin, seed });
        let suite = match (what, count) {
            (Some(what), _) => reach(&model, &what, &solving, &Terminal::watch())?,
            (None, None) => given(&model, &named_path(&model, &path)?, &solving, &Terminal::watch())?,
            (None, Some(count)) => {
                let trials = trials(&model, &named_path(&model, &path)?, &solving, count, &Terminal::watch())?;
                output.write(|out| match output.format() {
                    TextOrJson::Text => summarise(out, &trials),
                    TextOrJson::Json => output::json(out, &json!({"trials": trials})),
                })?;
                return Ok(Status::finding_if(trials.iter().any(|trial| !trial.solved)));
            }
        };
        suite::write(&output, &model, &suite)?;
        Ok(Status::finding_if(suite.summary.covered == 0))
    }
}

fn summarise(out: &mut dyn Write, trials: &[Trial]) -> io::Result<()> {
    let median = |measure: fn(&Trial) -> f64| {
        let mut all: Vec<f64> = trials.iter().map(measure).collect();
        all.sort_by(f64::total_cmp);
        all.get(all.len() / 2).copied().unwrap_or(0.0)
    };
    let solved = trials.iter().filter(|trial| trial.solved).count();
    let (evaluations, time) =
        (median(|trial| trial.evaluations as f64), time::show(median(|trial| trial.seconds) * 1000.0));
    writeln!(out, "solved on {solved} of {} seeds; the median took {evaluations} evaluations and {time}", trials.len())
}
