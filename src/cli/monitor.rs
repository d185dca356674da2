//! `traipse monitor`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use serde_json::json;

use super::Status;
use super::logs::LogMapping;
use super::model::ModelFiles;
use super::output::{self, Output, TestFormat as Format};
use super::report::ReportFile;
use super::terminal::{self, Terminal};
use crate::diagnostic::Result;
use crate::export::junit;
use crate::files::name_of;
use crate::logs::{Expiry, Request};
use crate::passive::{self, Checks, ModelCheck, News, Preview};
use crate::time;

const EXAMPLES: &str = r#"Examples:
  traipse monitor access.log --preview                  how the log is understood
  traipse monitor access.log.gz -e '? -> !5xx'          no request gives 5xx
  traipse monitor app.jsonl --invariants rules.txt --map session=user.id,input=method+uri -o report.xml
  traipse monitor app.log --pattern '(?<input>\w+) took (?<duration>\d+ms)' -e '? -> ? within 1s'
  traipse monitor run.jsonl --model shop.yaml --unknown-start
  traipse monitor access.log --invariants rules.txt --follow --expire 30min"#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("job").required(true).multiple(true).args(["invariants", "invariant", "model", "preview"])))]
pub struct Monitor {
    /// The logs, oldest first; `-` is standard input
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// A file of invariants to check, one a line
    #[arg(long, value_name = "FILE")]
    invariants: Vec<PathBuf>,
    /// An invariant to check
    #[arg(short = 'e', long, value_name = "TEXT")]
    invariant: Vec<String>,
    /// A model that must explain every session
    #[arg(long, value_name = "MODEL")]
    model: Vec<PathBuf>,
    /// Sessions may begin in any state of the model, with any data
    #[arg(long, requires = "model")]
    unknown_start: bool,
    /// By how much a response or a timeout may miss its time in the model
    #[arg(long, default_value = "0", value_parser = time::argument, value_name = "TIME")]
    tolerance: f64,
    /// Only show how the first events are understood
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "10", conflicts_with = "report")]
    preview: Option<usize>,
    /// Keep reading as the logs grow, across rotations, until Ctrl-C
    #[arg(short, long, conflicts_with = "preview")]
    follow: bool,
    /// End a session that has been idle for a time such as 30min, or a count such as 100000events
    #[arg(long, value_name = "IDLE")]
    expire: Option<Expiry>,
    /// How many findings to show in full [default: 5 of each invariant, and 100 sessions]
    #[arg(long, value_name = "N")]
    examples: Option<usize>,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    mapping: LogMapping,
}

impl Monitor {
    pub fn run(self) -> Result<Status> {
        let request = Request { follow: self.follow, ..self.mapping.request(&self.logs)? };
        if let Some(length) = self.preview {
            return self.show_preview(Request { data: !self.model.is_empty(), ..request }, length);
        }
        let invariants = super::invariants::read(&self.invariants, &self.invariant)?;
        let files = ModelFiles { files: self.model.clone(), start: None };
        let model = (!self.model.is_empty()).then(|| files.load()).transpose()?;
        let (anywhere, tolerance, examples) = (self.unknown_start, self.tolerance, self.examples.unwrap_or(100));
        let model = model.as_ref().map(|model| ModelCheck { model, anywhere, tolerance, examples });
        let checks =
            Checks { invariants: &invariants, examples: self.examples.unwrap_or(5), model, expiry: self.expire };
        let report = passive::check(request, checks, &Terminal::watch(), &mut |news| self.tell(news).is_ok())?;
        report.warnings.iter().for_each(terminal::show);
        let is_streamed = self.follow && self.output.file.is_none();
        self.output.write(|out| match self.output.format() {
            Format::Text if is_streamed => write!(out, "\n{report:#}"),
            Format::Text => write!(out, "{report}"),
            Format::Json if is_streamed => writeln!(out, "{}", json!(report)),
            Format::Json => output::json(out, &report),
            Format::Junit => junit::write(out, report.junit()),
        })?;
        let title = name_of(&self.logs[0]);
        self.report.write(model.map(|check| check.model), &title, |page| page.add_log(&report))?;
        Ok(Status::finding_if(report.has_findings()))
    }

    fn show_preview(&self, request: Request, length: usize) -> Result<Status> {
        let preview = Preview::new(request, length, &Terminal::watch())?;
        preview.warnings.iter().for_each(terminal::show);
        let is_json = self.output.format() == Format::Json;
        self.output.write(|out| if is_json { output::json(out, &preview) } else { write!(out, "{preview}") })?;
        Ok(Status::Clean)
    }

    /// Shows a finding in a followed log at once.
    fn tell(&self, news: News) -> io::Result<()> {
        let format = if self.output.file.is_some() { Format::Text } else { self.output.format() };
        let text = match (news, format) {
            (News::Warning(warning), _) => {
                terminal::show(&warning);
                String::new()
            }
            (News::Violation(invariant, it), Format::Json) => {
                format!("{}\n", json!({"name": invariant.title(), "violation": it}))
            }
            (News::Unexplained(step), Format::Json) => format!("{}\n", json!({"unexplained": step})),
            (News::Violation(invariant, violation), _) => format!("violated {invariant}\n{violation}"),
            (News::Unexplained(step), _) => format!("not explained by the model\n{step}"),
        };
        if format == Format::Junit {
            io::stderr().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        }
    }
}
