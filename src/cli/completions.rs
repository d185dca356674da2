//! `traipse completions` and `traipse schema`: what shells and editors need to complete what is typed.

use std::path::Path;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Status, output};
use crate::diagnostic::Result;
use crate::init::SCHEMA;

const EXAMPLES: &str = "\
Examples:
  traipse completions bash > ~/.local/share/bash-completion/completions/traipse
  traipse completions zsh > ~/.zfunc/_traipse
  traipse completions fish > ~/.config/fish/completions/traipse.fish";

const SCHEMA_EXAMPLES: &str = "\
Examples:
  traipse schema > model.schema.json

A model that begins with `# yaml-language-server: $schema=model.schema.json` then gets completion in editors.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that is to read it
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

#[derive(Args)]
#[command(after_help = SCHEMA_EXAMPLES)]
pub struct Schema {}

impl Completions {
    pub fn run(self) -> Result<Status> {
        // Into memory first, since the generator panics when its reader has left.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "traipse", &mut script);
        print(&script)
    }
}

impl Schema {
    pub fn run(self) -> Result<Status> {
        print(SCHEMA.as_bytes())
    }
}

fn print(text: &[u8]) -> Result<Status> {
    output::write(Path::new("-"), |out| out.write_all(text)).map(|()| Status::Clean)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    /// The words of an example, up to the gap before its explanation or to the shell's own syntax.
    fn words(example: &str) -> Vec<String> {
        let word = regex::Regex::new(r#"'([^']*)'|"([^"]*)"|(\S+)"#).unwrap();
        let words = word.captures_iter(example.trim().split("  ").next().unwrap());
        let words = words.map(|found| found.iter().skip(1).flatten().next().unwrap().as_str().to_owned());
        words.take_while(|word| ![">", "|", "&&"].contains(&word.as_str())).collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let mut pending: Vec<clap::Command> = Cli::command().get_subcommands().cloned().collect();
        while let Some(command) = pending.pop() {
            pending.extend(command.get_subcommands().cloned());
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("  traipse ")).collect();
            assert!(command.has_subcommands() || !examples.is_empty(), "`{}` has no examples", command.get_name());
            for example in examples {
                Cli::try_parse_from(words(example)).map_err(|error| format!("{example}\n{error}")).unwrap();
            }
        }
    }
}
