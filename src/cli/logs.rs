//! The arguments that say how to read logs.

use std::path::PathBuf;

use clap::Args;

use crate::diagnostic::{Diagnostic, Result};
use crate::logs::{Mapping, Request};
use crate::source::Source;

/// How to read logs. A log whose fields have well-known names needs none of this.
#[derive(Args)]
#[command(next_help_heading = "Reading logs")]
pub struct LogMapping {
    /// Which field is the session, input, output, duration, timestamp, end, id, wait, args or returns; `+` joins fields
    #[arg(long, value_name = "ROLE=FIELD", value_delimiter = ',')]
    map: Vec<String>,
    /// Read text through a regular expression with named groups; of several, the first that matches a line
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Vec<String>,
    /// The unit of durations that have none: ns, us, ms or s [default: ms]
    #[arg(long, value_name = "UNIT")]
    duration_unit: Option<String>,
    /// The unit of timestamps that are numbers, or a layout such as '%d/%m/%Y %H:%M:%S' [default: recognised]
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<String>,
    /// Name the paths that fit a route, such as '/orders/{id}', by that route
    #[arg(long, value_name = "PATH")]
    route: Vec<String>,
    /// Turn numbers and UUIDs in paths into {id}
    #[arg(long)]
    ids: bool,
    /// Keep the query strings of paths
    #[arg(long)]
    keep_query: bool,
    /// Order events by timestamp: all of them, or those that come at most LAG late
    #[arg(long, value_name = "LAG", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sort: Option<String>,
    /// csv, jsonl, json, access, w3c, har, otlp or xes [default: recognised]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<String>,
    /// A file of these settings, one `key = value` a line; flags come on top of it
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
}

impl LogMapping {
    /// The request to read these files once, without the data that only a model needs.
    pub fn request(&self, paths: &[PathBuf]) -> Result<Request> {
        let mut mapping = Mapping::default();
        if let Some(path) = &self.mapping {
            mapping.load(&Source::read(path)?)?;
        }
        for pair in &self.map {
            let wrong = || Diagnostic::new(format!("`--map {pair}` is not ROLE=FIELD")).help("join fields with `+`");
            pair.split_once('=').ok_or_else(wrong).and_then(|(role, field)| mapping.set(role, field))?;
        }
        let on = [String::new()];
        let settings: [(&str, &[String]); 8] = [
            ("pattern", &self.pattern),
            ("duration-unit", self.duration_unit.as_slice()),
            ("time-format", self.time_format.as_slice()),
            ("route", &self.route),
            ("ids", if self.ids { &on } else { &[] }),
            ("keep-query", if self.keep_query { &on } else { &[] }),
            ("sort", self.sort.as_slice()),
            ("log-format", self.log_format.as_slice()),
        ];
        for (key, values) in settings {
            values.iter().try_for_each(|value| mapping.set(key, value))?;
        }
        Ok(Request { paths: paths.to_vec(), mapping, ..Request::default() })
    }
}
