//! Reports, news and previews for people.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;

use super::{Conformance, Preview, Report, Unexplained};
use crate::diagnostic::plural;
use crate::invariants::monitor::{Outcome, Verdict, Violation};
use crate::logs::{Entry, show_timestamp};
use crate::suite::printable;

/// So many uncovered transitions are listed.
const LISTED: usize = 20;

/// Writes rows in columns. Those whose number is in `numeric` are set flush right, and empty ones are left out.
fn columns<const N: usize>(
    f: &mut Formatter<'_>,
    indent: &str,
    numeric: &[usize],
    rows: &[[String; N]],
) -> fmt::Result {
    let widest = |column: usize| rows.iter().map(|row| printable(&row[column]).chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(|column| widest(column).min(80));
    for row in rows {
        let cells = row.iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0);
        let cells = cells.map(|(column, (cell, width))| match numeric.contains(&column) {
            true => format!("{:>width$}", printable(cell)),
            false => format!("{:width$}", printable(cell)),
        });
        writeln!(f, "{indent}{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

fn cells(entry: &Entry, place: String) -> [String; 5] {
    let duration = entry.duration.map(|duration| duration.to_string());
    let [output, duration, timestamp] =
        [entry.output.clone(), duration, entry.timestamp.map(show_timestamp)].map(Option::unwrap_or_default);
    [place, entry.input.clone(), output, duration, timestamp]
}

/// A finding: where, why, and the events that led to it.
fn finding(f: &mut Formatter<'_>, last: (&str, u64), session: &str, reason: &str, events: &[Entry]) -> fmt::Result {
    let session = if session.is_empty() { String::new() } else { format!(", session {session}") };
    writeln!(f, "  {}", printable(&format!("{}:{}{session}: {reason}", last.0, last.1)))?;
    let place = |entry: &Entry| if entry.file == last.0 { entry.line.to_string() } else { entry.place() };
    columns(f, "      ", &[0, 3], &events.iter().map(|entry| cells(entry, place(entry))).collect::<Vec<_>>())
}

fn more(f: &mut Formatter<'_>, all: u64, shown: usize) -> fmt::Result {
    match all - shown as u64 {
        0 => Ok(()),
        left => writeln!(f, "  and {} more", HumanCount(left)),
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        finding(f, (&self.file, self.line), &self.session, &self.reason, &self.events)
    }
}

impl Display for Unexplained {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let reason = format!("step {}: {}", self.step, self.reason);
        finding(f, (&self.event.file, self.event.line), &self.session, &reason, std::slice::from_ref(&self.event))
    }
}

/// The invariant and its first violations.
impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = if self.name == self.invariant { String::new() } else { format!("{}: ", self.name) };
        writeln!(f, "violated {}", printable(&format!("{name}{}", self.invariant)))?;
        self.examples.iter().try_for_each(|example| example.fmt(f))?;
        more(f, self.violations, self.examples.len())
    }
}

impl Display for Conformance {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let coverage = &self.coverage;
        let failed = if self.unexplained == 0 {
            "every session".into()
        } else {
            format!("all but {}", plural(self.unexplained, "session"))
        };
        writeln!(
            f,
            "the model explains {failed}; the log covers {} of {}",
            coverage.covered,
            plural(coverage.transitions, "transition")
        )?;
        if !coverage.uncovered.is_empty() {
            let listed = &coverage.uncovered[..coverage.uncovered.len().min(LISTED)];
            writeln!(f, "  not covered: {}", printable(&listed.join(", ")))?;
            more(f, coverage.uncovered.len() as u64, listed.len())?;
        }
        Ok(())
    }
}

fn totals(outcome: &Outcome) -> [String; 5] {
    let decided = outcome.matches - outcome.undecided;
    // Rounded down, so that a share which is just missed does not look met.
    let share = || ((decided - outcome.violations) as f64 / decided as f64 * 1e5).floor() / 1e3;
    let verdict = match outcome.verdict {
        Verdict::Passed if outcome.violations > 0 => format!("passed ({}% sound)", share()),
        Verdict::Passed => "passed".into(),
        Verdict::Violated if outcome.violations < decided => format!("VIOLATED ({}% sound)", share()),
        Verdict::Violated => "VIOLATED".into(),
        Verdict::Unmatched => "never matched".into(),
        Verdict::Undecided => "undecided".into(),
    };
    let [matches, violations, undecided] =
        [outcome.matches, outcome.violations, outcome.undecided].map(|count| HumanCount(count).to_string());
    [outcome.name.clone(), matches, violations, undecided, verdict]
}

/// With `{:#}`, the totals alone.
impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let violated: Vec<&Outcome> = self.invariants.iter().filter(|it| it.verdict == Verdict::Violated).collect();
        if !f.alternate() {
            violated.iter().try_for_each(|outcome| writeln!(f, "{outcome}"))?;
            if let Some(model) = self.model.as_ref().filter(|model| model.unexplained > 0) {
                writeln!(f, "not explained by the model")?;
                model.examples.iter().try_for_each(|example| example.fmt(f))?;
                more(f, model.unexplained, model.examples.len())?;
                writeln!(f)?;
            }
        }
        if !self.invariants.is_empty() {
            let header = ["invariant", "matches", "violations", "undecided", "verdict"].map(String::from);
            let mut rows: Vec<_> = std::iter::once(header).chain(self.invariants.iter().map(totals)).collect();
            if self.invariants.iter().all(|outcome| outcome.undecided == 0) {
                rows.iter_mut().for_each(|row| row[3].clear());
            }
            columns(f, "", &[1, 2, 3], &rows)?;
            writeln!(f)?;
        }
        self.model.iter().try_for_each(|model| model.fmt(f))?;
        write!(f, "{} in {}", plural(self.events, "event"), plural(self.sessions, "session"))?;
        if self.skipped > 0 {
            write!(f, ", {} skipped", plural(self.skipped, "line"))?;
        }
        if !self.invariants.is_empty() {
            write!(f, ": {} of {} violated", violated.len(), plural(self.invariants.len(), "invariant"))?;
        }
        writeln!(f)
    }
}

impl Display for Preview {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            writeln!(f, "{} is read as {}", printable(&file.file), file.format)?;
            let mut rows: Vec<_> = file.roles.iter().map(|(role, field)| [(*role).to_owned(), field.clone()]).collect();
            rows.extend((!file.other_fields.is_empty()).then(|| ["unused".into(), file.other_fields.join(", ")]));
            columns(f, "  ", &[], &rows)?;
        }
        let header = ["line", "session", "input", "output", "duration", "timestamp"].map(String::from);
        let rows = self.first.iter().map(|sample| {
            let [line, input, output, duration, timestamp] = cells(&sample.event, sample.event.line.to_string());
            [line, sample.session.clone(), input, output, duration, timestamp]
        });
        writeln!(f)?;
        columns(f, "", &[0, 4], &std::iter::once(header).chain(rows).collect::<Vec<_>>())?;
        let scope = if self.complete { "" } else { " so far" };
        writeln!(f, "\n{} and {} skipped{scope}", plural(self.events, "event"), plural(self.skipped, "line"))
    }
}
