//! `traipse convert`

use clap::{Args, ValueEnum};

use super::Status;
use super::model::ModelFiles;
use super::output::{Format, Output};
use crate::diagnostic::Result;
use crate::export::model::Native;

const EXAMPLES: &str = "\
Examples:
  traipse convert login.graphml cart.json -o shop.yaml
  traipse convert README.md#2 --format json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Convert {
    #[command(flatten)]
    model: ModelFiles,
    #[command(flatten)]
    output: Output<Notation>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Notation {
    #[default]
    #[value(aliases = ["yml", "text"])]
    Yaml,
    Json,
}

impl Format for Notation {}

impl Convert {
    pub fn run(self) -> Result<Status> {
        let model = self.model.load()?;
        let native = Native::new(&model)?;
        self.output.write(|out| match self.output.format() {
            Notation::Yaml => native.write_yaml(out),
            Notation::Json => native.write_json(out),
        })?;
        Ok(Status::Clean)
    }
}
