//! Suites for people who test by hand: Markdown tables, and CSV for a spreadsheet or a test manager.

use std::io::{self, Write};

use crate::model::{Model, TransitionId};
use crate::suite::{Replay, Step, Suite, Test, printable};

/// What to do, what to expect, the state that is reached, the transition and its requirements.
fn rows<'a>(model: &'a Model, test: &'a Test) -> impl Iterator<Item = io::Result<[String; 5]>> {
    let mut replay = Replay::new(model);
    test.steps().map(move |(id, data)| {
        let step: Step = replay.step(id, data).map_err(|refusal| io::Error::other(model.explain(id, &refusal)))?;
        Ok([
            step.action(),
            step.expectation(),
            step.to.to_string(),
            step.transition.to_string(),
            requirements(model, id),
        ])
    })
}

fn requirements(model: &Model, id: TransitionId) -> String {
    let of_edges = model[id].edges().flat_map(|edge| &model[edge].requirements);
    let all = of_edges.chain(model.visits(id).flat_map(|vertex| &model[vertex].requirements)).map(|name| &**name);
    Vec::from_iter(all.collect::<indexmap::IndexSet<_>>()).join(", ")
}

pub fn markdown(model: &Model, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# {}\n", escaped(&model.name))?;
    suite.summary.lines(usize::MAX).iter().try_for_each(|line| writeln!(out, "- {}", escaped(line)))?;
    for (name, test) in suite.named_tests() {
        writeln!(out, "\n## {}\n\nStart in {}.\n", escaped(&name), escaped(&model[model.initial].name))?;
        writeln!(
            out,
            "| Step | Do | Expect | Reach | Transition | Requirements | Result |\n|--:|---|---|---|---|---|---|"
        )?;
        for (row, number) in rows(model, test).zip(1..) {
            writeln!(out, "| {number} | {} | |", row?.map(|cell| escaped(&cell)).join(" | "))?;
        }
    }
    Ok(())
}

/// The text on one line, with nothing in it that Markdown or HTML would act on. `_` within a word is harmless.
fn escaped(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let is_word = |position: usize| characters.get(position).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (position, &c) in characters.iter().enumerate() {
        if "\\`*[]<>|&~#$".contains(c) || c == '_' && !(is_word(position.wrapping_sub(1)) && is_word(position + 1)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub fn csv(model: &Model, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    // Keeps the kind of a failure to write.
    let plain = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    table.write_record(["test", "step", "do", "expect", "reach", "transition", "requirements"]).map_err(plain)?;
    for (name, test) in suite.named_tests() {
        for (row, number) in rows(model, test).zip(1usize..) {
            table.write_record([name.clone(), number.to_string()].into_iter().chain(row?).map(inert)).map_err(plain)?;
        }
    }
    table.flush()
}

/// Keeps a spreadsheet from taking a cell for a formula.
fn inert(cell: String) -> String {
    let is_formula = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !cell.parse::<f64>().is_ok_and(f64::is_finite) { format!("'{cell}") } else { cell }
}
