//! `traipse users`

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};

use super::Status;
use super::logs::LogMapping;
use super::model::ModelFiles;
use super::output::{self, Output};
use super::terminal::{self, Terminal};
use crate::diagnostic::{Diagnostic, Result};
use crate::explore::Explorer;
use crate::files;
use crate::logs::Expiry;
use crate::model::Model;
use crate::source::Source;
use crate::users::{self, LONGEST_MEMORY, Simulator};

const EXAMPLES: &str = "\
Examples:
  traipse users access.log access.log.1.gz -o site.json        the users of one installation
  traipse users access.log --expire 30min --format text        as a table
  traipse users --simulate shop.yaml -o log.csv                a log, before there is a system
  traipse users --simulate shop.yaml --users site.json --sessions 5000 -o log.jsonl";

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// A user model that other commands read, or a log with an event on each line
    #[default]
    #[value(alias = "jsonl")]
    Json,
    /// A user model as a table
    Text,
    /// A log
    Csv,
}

impl output::Format for Format {}

/// The arguments that name user models.
#[derive(Args)]
pub struct UserFiles {
    /// A user model from `traipse users`; give one for each installation [default: every input alike]
    #[arg(long, value_name = "FILE")]
    pub users: Vec<PathBuf>,
}

impl UserFiles {
    /// At least one user model.
    pub fn load(&self, model: &Model) -> Result<Vec<users::Users>> {
        let mut all = Vec::new();
        for path in &self.users {
            let users = users::Users::read(&Source::read(path)?)?;
            users.fit(model)?.iter().for_each(terminal::show);
            all.push(users);
        }
        Ok(if all.is_empty() { vec![users::Users::uniform(model)] } else { all })
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("job").required(true).args(["logs", "simulate"])))]
pub struct Users {
    /// The logs of one installation, oldest first; `-` is standard input
    #[arg(value_name = "LOG", conflicts_with_all = ["users", "sessions"])]
    logs: Vec<PathBuf>,
    /// How many events the next input may depend on
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=LONGEST_MEMORY as i64))]
    memory: u8,
    /// End a session that has been idle for a time such as 30min, or a count such as 100000events
    #[arg(long, value_name = "IDLE")]
    expire: Option<Expiry>,
    /// What reports call these users [default: the name of the first log]
    #[arg(long)]
    name: Option<String>,
    /// Write a log of simulated sessions on this model, and learn nothing
    #[arg(long, value_name = "MODEL", num_args = 1..)]
    simulate: Vec<PathBuf>,
    #[command(flatten)]
    users: UserFiles,
    /// How many sessions to simulate
    #[arg(long, default_value_t = 1000, value_name = "N")]
    sessions: u64,
    /// Another seed gives other sessions
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    mapping: LogMapping,
}

impl Users {
    pub fn run(self) -> Result<Status> {
        if self.logs.is_empty() { self.simulate() } else { self.learn() }.map(|()| Status::Clean)
    }

    fn learn(self) -> Result<()> {
        if self.output.format() == Format::Csv {
            return Err(Diagnostic::new("a user model cannot be written as CSV").help("use JSON, or `--format text`"));
        }
        let file = self.logs[0].file_name().map_or_else(|| self.logs[0].clone(), PathBuf::from);
        let (name, request) = (self.name.unwrap_or_else(|| files::name_of(&file)), self.mapping.request(&self.logs)?);
        let (users, warnings) = users::learn(name, request, self.memory.into(), self.expire, &Terminal::watch())?;
        warnings.iter().for_each(terminal::show);
        self.output.write(|out| {
            if self.output.format() == Format::Text { users.write_text(out) } else { users.write_json(out) }
        })
    }

    fn simulate(self) -> Result<()> {
        let model = ModelFiles { files: self.simulate, start: None }.load()?;
        let model = model.hopeful();
        let [users] = &self.users.load(&model)?[..] else {
            return Err(Diagnostic::new("a log is simulated for one user model at a time"));
        };
        let explorer = Explorer::new(&model, &[], &());
        Simulator::new(&explorer, users, self.seed).session(1).ok_or_else(|| users.idle())?;
        let is_csv = self.output.format() != Format::Json;
        self.output.write(|out| Simulator::new(&explorer, users, self.seed).write(self.sessions, is_csv, out))
    }
}
