//! `traipse paths`

use std::io::{self, Write};

use clap::Args;
use serde_json::json;

use super::model::ModelFiles;
use super::output::{self, Output, TextOrJson};
use super::terminal::Terminal;
use super::{Status, suite};
use crate::diagnostic::Result;
use crate::model::Model;
use crate::paths::{PathSearch, Request, fittest, ranks};
use crate::script::Value;
use crate::suite::printable;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  traipse paths inres.yaml --from sending --length 6             the fittest path, as a test
  traipse paths inres.yaml --from wait --length 8 --count 10 -o suite.json
  traipse paths inres.yaml --from wait --length 8 --search ga1
  traipse paths inres.yaml --ranks                               the penalties that make up the fitness";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Paths {
    #[command(flatten)]
    model: ModelFiles,
    /// The state in which the paths begin [default: the initial state]
    #[arg(long, value_name = "STATE")]
    from: Option<String>,
    /// The number of transitions in each path
    #[arg(long, value_name = "N", required_unless_present = "ranks")]
    length: Option<usize>,
    /// How many distinct paths to write
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: usize,
    /// How to look for paths
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    search: PathSearch,
    /// How many searches `ga1`, `ga2` and `random` make
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    attempts: u32,
    /// How many times each of those may evaluate the fitness
    #[arg(long, default_value_t = 1000, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    budget: u64,
    /// In place of paths, show each transition's feasibility and temporal rank
    #[arg(long)]
    ranks: bool,
    /// How far waits stay from the limits of guards and timeouts
    #[arg(long, default_value = "100ms", value_parser = time::argument, value_name = "TIME")]
    margin: f64,
    /// Another seed may give other paths
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Paths {
    pub fn run(self) -> Result<Status> {
        let Self { model, from, length, count, search, attempts, budget, ranks, margin, seed, output } = self;
        let model = model.load()?;
        let Some(length) = length.filter(|_| !ranks) else {
            return output.write(|out| write_ranks(out, &model, output.format())).map(|()| Status::Clean);
        };
        let request = Request { from, length, count, search, attempts: attempts as usize, budget, margin, seed };
        let suite = fittest(&model, &request, &Terminal::watch())?;
        let status = suite::write(&output, &model, &suite)?;
        Ok(if suite.summary.covered == 0 { Status::Finding } else { status })
    }
}

fn write_ranks(out: &mut dyn Write, model: &Model, format: TextOrJson) -> io::Result<()> {
    let rows = model.transitions.iter().zip(ranks(model));
    let rows =
        rows.map(|(transition, rank)| (&transition.id, Value::Number(rank.feasibility), Value::Number(rank.temporal)));
    if format == TextOrJson::Json {
        let rows =
            rows.map(|(id, a, b)| json!({"transition": id, "feasibility": a.to_json(), "temporal": b.to_json()}));
        return output::json(out, &json!({"ranks": Vec::from_iter(rows)}));
    }
    writeln!(out, "feasibility  temporal  transition")?;
    rows.into_iter()
        .try_for_each(|(id, a, b)| writeln!(out, "{:>11}  {:>8}  {}", a.to_string(), b.to_string(), printable(id)))
}
