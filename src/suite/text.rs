//! A suite for people: a table for each test, and a summary.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use indicatif::{HumanCount, HumanFloatCount};
use serde_json::{Map, Value as Json};

use super::lines::{BUFFER_BYTES, Lines};
use super::{Replay, Step, Suite, Summary};
use crate::diagnostic::plural;
use crate::model::Model;
use crate::time;

const HEADINGS: [&str; 4] = ["do", "expect", "reach", "transition"];
/// How many steps are looked at to size the columns.
const SAMPLE: usize = 2000;
/// A longer cell pushes the rest of its own row aside, and not its whole column.
const WIDEST_COLUMN: usize = 48;

impl Suite {
    /// Writes the suite, which was made for `model`, for people to read.
    pub fn write_text(&self, model: &Model, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        let widths = self.column_widths(model);
        let lines = Lines::new(model, self, |step, line| row(&cells(step), widths, line));
        let headings = headings(widths);
        for (name, test) in self.named_tests() {
            let (steps, start) = (test.transitions().len(), printable(&model[model.initial].name));
            writeln!(out, "{}: {} from {start}", printable(&name), plural(steps, "step"))?;
            let mut number = vec![b' '; steps.to_string().len() + 2];
            if steps > 0 {
                out.write_all(&[&number[..], &headings].concat())?;
            }
            lines.each(test, |_, line| {
                count_up(&mut number);
                out.write_all(&number)?;
                out.write_all(line)
            })?;
            writeln!(out)?;
        }
        self.summary.lines(usize::MAX).iter().try_for_each(|line| writeln!(out, "{line}"))?;
        out.flush()
    }

    fn column_widths(&self, model: &Model) -> [usize; 4] {
        let steps = self.tests.iter().flat_map(|test| {
            let mut replay = Replay::new(model);
            test.steps().map_while(move |(id, data)| replay.step(id, data).ok())
        });
        column_widths(steps.take(SAMPLE).map(|step| cells(&step)))
    }
}

/// Numbered rows for a few steps.
pub fn table(steps: &[Step]) -> String {
    let (widths, mut text) = (column_widths(steps.iter().take(SAMPLE).map(cells)), Vec::new());
    let mut number = vec![b' '; steps.len().to_string().len() + 2];
    text.extend([number.clone(), headings(widths)].concat());
    for step in steps {
        count_up(&mut number);
        text.extend(&number);
        row(&cells(step), widths, &mut text);
    }
    String::from_utf8_lossy(&text).into_owned()
}

fn headings(widths: [usize; 4]) -> Vec<u8> {
    let mut line = Vec::new();
    row(&std::array::from_fn(|column| if widths[column] > 0 { HEADINGS[column] } else { "" }), widths, &mut line);
    line
}

/// 0 for a column that has nothing to show.
fn column_widths(rows: impl Iterator<Item = [String; 4]>) -> [usize; 4] {
    rows.fold([0; 4], |widths, cells| {
        std::array::from_fn(|column| match cells[column].chars().count() {
            0 => widths[column],
            width if width > WIDEST_COLUMN => widths[column].max(HEADINGS[column].len()),
            width => widths[column].max(width).max(HEADINGS[column].len()),
        })
    })
}

/// Adds one to a number that is padded with spaces.
fn count_up(digits: &mut [u8]) {
    for digit in digits.iter_mut().rev() {
        if *digit != b'9' {
            *digit = (*digit).max(b'0') + 1;
            return;
        }
        *digit = b'0';
    }
}

fn row(cells: &[impl AsRef<str>; 4], widths: [usize; 4], line: &mut Vec<u8>) {
    let mut gap = 2;
    for (cell, width) in cells.iter().map(AsRef::as_ref).zip(widths) {
        if !cell.is_empty() {
            line.extend(std::iter::repeat_n(b' ', std::mem::take(&mut gap)));
            line.extend(cell.as_bytes());
        }
        if width > 0 || !cell.is_empty() {
            gap += width.saturating_sub(cell.chars().count()) + 2;
        }
    }
    line.push(b'\n');
}

fn cells(step: &Step) -> [String; 4] {
    let id = if step.input.as_ref() == Some(&step.transition) { "" } else { &step.transition };
    [&step.action(), &step.expectation(), &*step.to, id].map(|cell| printable(cell).into_owned())
}

/// What the tester does in some steps, on one line.
pub fn in_brief(steps: &[Step]) -> String {
    const MOST_SHOWN: usize = 30;
    let shown: Vec<String> = steps
        .iter()
        .map(|step| Some(step.action()).filter(|it| !it.is_empty()).unwrap_or(step.transition.to_string()))
        .collect();
    let runs = shown
        .chunk_by(|a, b| a == b)
        .map(|run| if run.len() > 1 { format!("{} x {}", run[0], run.len()) } else { run[0].clone() });
    let mut runs: Vec<String> = runs.collect();
    if runs.len() > MOST_SHOWN {
        runs.splice(
            MOST_SHOWN / 2..runs.len() - MOST_SHOWN / 2,
            [format!("... ({} in all)", plural(steps.len(), "step"))],
        );
    }
    if runs.is_empty() { "the start".into() } else { printable(&runs.join("; ")).into_owned() }
}

impl Step {
    /// What the tester does, in words.
    pub fn action(&self) -> String {
        let wait = self.wait.filter(|&wait| wait > 0.0).map(|wait| format!("wait {}", time::show(wait)));
        let input = self.input.as_ref().map(|input| match self.args.is_empty() {
            true => input.to_string(),
            false => format!("{input}({})", fields(&self.args)),
        });
        let assumed = self.assume.iter().map(|condition| format!("given {condition}"));
        assumed.chain(wait).chain(input).collect::<Vec<_>>().join(", ")
    }

    /// What the system should do, in words.
    pub fn expectation(&self) -> String {
        let parts = [
            (!self.output.is_empty()).then(|| self.output.join(" or ")),
            self.outputs
                .as_ref()
                .map(|outputs| if outputs.is_empty() { "silence".into() } else { outputs.join(" and ") }),
            (!self.returns.is_empty()).then(|| format!("{{{}}}", fields(&self.returns))),
            self.expect.as_ref().map(|condition| format!("with {condition}")),
            self.takes.map(|window| match window.map(time::show) {
                [least, most] if least == most => format!("in {most}"),
                [_, most] if window[0] == 0.0 => format!("within {most}"),
                [least, most] => format!("in {least}..{most}"),
            }),
        ];
        let kept =
            self.capture.iter().map(|(name, field)| format!("(keep {} as ${name})", field.as_str().unwrap_or("")));
        parts.into_iter().flatten().chain(kept).collect::<Vec<_>>().join(" ")
    }
}

fn fields(fields: &Map<String, Json>) -> String {
    fields.iter().map(|(name, json)| format!("{name}: {}", value(json))).collect::<Vec<_>>().join(", ")
}

fn value(json: &Json) -> String {
    match (json, json["$ref"].as_str()) {
        (_, Some(captured)) => format!("${captured}"),
        (Json::Object(map), _) => format!("{{{}}}", fields(map)),
        (Json::Array(items), _) => format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", ")),
        _ => json.to_string(),
    }
}

/// The text on one line, and without anything that a terminal would obey.
pub fn printable(text: &str) -> Cow<'_, str> {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    if text.contains(char::is_control) { text.chars().map(escape).collect::<String>().into() } else { text.into() }
}

impl Summary {
    /// The summary in words. Each list stops after `most` entries.
    pub(crate) fn lines(&self, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let mut list = |label: &str, entries: &mut dyn ExactSizeIterator<Item = (&String, &String)>| {
            let more = entries.len().saturating_sub(most);
            let entry = |(name, reason)| printable(&format!("{label}: {name}: {reason}")).into_owned();
            lines.extend(entries.take(most).map(entry));
            lines.extend((more > 0).then(|| format!("{label}: {} more", HumanCount(more as u64))));
        };
        if let Some(extension) = &self.extension {
            list("dropped", &mut extension.dropped.iter().map(|dropped| (&dropped.test, &dropped.reason)));
        }
        for (label, targets) in
            [("infeasible", &self.infeasible), ("unknown", &self.unknown), ("unspecified", &self.unspecified)]
        {
            list(label, &mut targets.iter().map(|uncovered| (&uncovered.target, &uncovered.reason)));
        }
        if let Some(extension) = &self.extension {
            let added = self.tests - extension.kept;
            let price = price(extension.added_cost, extension.added_lower_bound);
            lines.push(match added {
                0 => format!("kept {}, added none", plural(extension.kept, "test")),
                _ => format!("kept {}, added {added} at {price}", plural(extension.kept, "test")),
            });
        }
        lines.extend(self.notes.iter().cloned());
        let size = format!("{}, {}", plural(self.tests, "test"), plural(self.steps, "step"));
        lines.push(format!("{size}, {}", price(self.cost, self.lower_bound)));
        if let Some(permille) = (1000 * self.covered).checked_div(self.targets) {
            let rest = [(self.infeasible.len(), "infeasible"), (self.unknown.len(), "unknown")];
            let rest = rest.iter().filter(|(count, _)| *count > 0);
            let rest: String = rest.map(|&(count, kind)| format!(", {} {kind}", HumanCount(count as u64))).collect();
            let percent = permille as f64 / 10.0;
            lines.push(format!(
                "covered {} of {} ({percent}%){rest}",
                HumanCount(self.covered),
                plural(self.targets, "target")
            ));
        }
        lines
    }
}

/// A cost, and its distance from the bound if there is one.
fn price(cost: f64, bound: f64) -> String {
    let shown = HumanFloatCount(cost);
    if bound <= 0.0 {
        format!("cost {shown}")
    } else if cost <= bound {
        format!("cost {shown} (optimal)")
    } else {
        let percent = 100.0 * (cost - bound) / bound;
        let above = if percent < 0.1 { "under 0.1".into() } else { format!("{percent:.1}") };
        format!("cost {shown} ({above}% above the lower bound of {})", HumanFloatCount(bound))
    }
}
