//! The command line: arguments, progress and printing. One file for each command, and no logic.

mod check;
mod completions;
mod convert;
mod draw;
mod generate;
mod init;
mod invariants;
mod logs;
mod model;
mod monitor;
mod mutate;
mod output;
mod paths;
mod report;
mod run;
mod signals;
mod solve;
mod stopwatch;
mod suite;
mod terminal;
mod users;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::Result;

#[derive(Parser)]
#[command(version, about, after_help = "Exit status: 0 all is well, 1 a finding, 2 the command could not do its job.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find mistakes in a model
    Check(check::Check),
    /// Write the cheapest suite that covers a model
    Generate(generate::Generate),
    /// Find the data and waits that drive a path, or the shortest test that gets somewhere
    Solve(solve::Solve),
    /// Find feasible paths of a given length that exercise timing
    Paths(paths::Paths),
    /// Test a live system
    Run(Box<run::Run>),
    /// Write any model in traipse's own format
    Convert(convert::Convert),
    /// Test a system from its logs
    Monitor(Box<monitor::Monitor>),
    /// Draw a model or a user model, as SVG, DOT or Mermaid
    Draw(draw::Draw),
    /// Show saved results as one HTML page, and merge those of shards
    Report(report::Merge),
    /// Write a small project that runs, or adapter stubs for a model
    Init(init::Init),
    /// Write the script that completes commands in a shell
    Completions(completions::Completions),
    /// Write the JSON Schema of a model, for editors
    Schema(completions::Schema),
    /// Learn a user model from logs, or simulate users on a model
    Users(Box<users::Users>),
    /// Prove, write and breed invariants
    #[command(subcommand)]
    Invariants(Box<invariants::Invariants>),
    /// Score a suite or invariants by the faults that they find
    Mutate(mutate::Mutate),
}

/// How a command that did its job ended.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Clean,
    Finding,
}

impl Status {
    fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Clean }
    }
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Check(command) => command.run(),
        Command::Generate(command) => command.run(),
        Command::Solve(command) => command.run(),
        Command::Paths(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Monitor(command) => command.run(),
        Command::Draw(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Users(command) => command.run(),
        Command::Invariants(command) => command.run(),
        Command::Mutate(command) => command.run(),
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match dispatch(Cli::parse().command) {
        Ok(Status::Clean) => ExitCode::SUCCESS,
        Ok(Status::Finding) => ExitCode::from(1),
        Err(diagnostic) => {
            terminal::show(&diagnostic);
            ExitCode::from(2)
        }
    }
}
