//! `traipse check`

use std::io::{self, IsTerminal, Write};

use clap::Args;
use serde_json::json;

use super::Status;
use super::model::ModelFiles;
use super::output::{self, Output, TextOrJson};
use super::terminal::Terminal;
use crate::check::{Report, check};
use crate::diagnostic::{Result, Severity, plural};
use crate::suite;

const EXAMPLES: &str = "\
Examples:
  traipse check shop.yaml
  traipse check login.json cart.json --format json";

const SEVERITIES: [(Severity, &str); 3] =
    [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    model: ModelFiles,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let report = check(&self.model.load()?, &Terminal::watch())?;
        let colour = self.output.file.is_none() && io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        self.output.write(|out| match self.output.format() {
            TextOrJson::Text => write_text(&report, colour, out),
            TextOrJson::Json => write_json(&report, out),
        })?;
        Ok(Status::finding_if(report.count(Severity::Error) > 0))
    }
}

fn write_text(report: &Report, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let trace = finding.trace.iter().map(|steps| format!("trace: {}", suite::in_brief(steps)));
        writeln!(out, "{}\n", trace.fold(finding.diagnostic.clone(), |all, trace| all.help(trace)).render(colour))?;
    }
    report.undecided.iter().try_for_each(|question| writeln!(out, "unknown: {question}"))?;
    let counts =
        SEVERITIES.iter().map(|&(severity, noun)| (report.count(severity), noun)).filter(|(count, _)| *count > 0);
    let counts: Vec<String> = counts.map(|(count, noun)| plural(count, noun)).collect();
    write!(out, "{}", if counts.is_empty() { "no mistakes found".into() } else { counts.join(", ") })?;
    match report.undecided.len() {
        0 => writeln!(out),
        open => writeln!(out, "; {} left open", plural(open, "question")),
    }
}

fn write_json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let findings = report.findings.iter().map(|finding| {
        let diagnostic = &finding.diagnostic;
        let mut entry = json!({"kind": finding.kind, "severity": diagnostic.severity, "message": diagnostic.message});
        if let Some(place) = &diagnostic.place {
            let (line, column) = place.position();
            (entry["file"], entry["line"], entry["column"]) = (json!(place.source.name), json!(line), json!(column));
        }
        if !diagnostic.help.is_empty() {
            entry["help"] = json!(diagnostic.help.join("; "));
        }
        if let Some(trace) = &finding.trace {
            entry["trace"] = json!(trace);
        }
        entry
    });
    let [errors, warnings, notes] = SEVERITIES.map(|(severity, _)| report.count(severity));
    let findings: Vec<_> = findings.collect();
    output::json(
        out,
        &json!({"errors": errors, "warnings": warnings, "notes": notes, "findings": findings, "unknown": report.undecided}),
    )
}
