//! An installed z3 in place of the built-in solver, spoken to in SMT-LIB.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;

use super::Answer;
use super::linear::Linear;
use super::system::{Formula, Sign, System};
use crate::diagnostic::{Diagnostic, Result};

/// z3's own count of its work, which unlike a time limit gives the same answer on every run.
const WORK_LIMIT: u64 = 5_000_000;
/// Some of its procedures count no work.
const LAST_RESORT: &str = "-T:30";

pub fn ensure_z3() -> Result<()> {
    match Command::new("z3").arg("-version").output() {
        Ok(_) => Ok(()),
        Err(error) => Err(Diagnostic::new(format!("cannot run z3: {error}"))
            .help("put it on the PATH, for example with `pip install z3-solver`, or leave out --solver")),
    }
}

/// Nothing if z3 fails, gives up, or answers with an irrational number.
pub(super) fn ask(system: &System, facts: &[&Formula]) -> Option<Answer> {
    let unknowns: BTreeSet<usize> = facts.iter().flat_map(|fact| fact.unknowns()).collect();
    let mut script = format!("(set-option :rlimit {WORK_LIMIT})\n");
    for &x in &unknowns {
        script += &format!("(declare-const x{x} {})\n", if system.unknowns[x].is_whole { "Int" } else { "Real" });
    }
    script.extend(facts.iter().map(|fact| format!("(assert {})\n", formula(fact))));
    script += "(check-sat)\n";
    script.extend(unknowns.iter().map(|x| format!("(eval x{x} :completion true)\n")));
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(script.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let output = Command::new("z3").args(["-in", LAST_RESORT]).stdin(input).output().ok()?.stdout;
    let mut lines = std::str::from_utf8(&output).ok()?.lines();
    match lines.next()? {
        "unsat" => Some(Answer::Impossible),
        "sat" => {
            let mut values = vec![Linear::ZERO; system.unknowns.len()];
            unknowns.iter().try_for_each(|&x| lines.next().and_then(constant).map(|value| values[x] = value))?;
            Some(Answer::Values(values))
        }
        _ => None,
    }
}

fn formula(fact: &Formula) -> String {
    let joined = |parts: &[Formula]| parts.iter().map(formula).collect::<Vec<_>>().join(" ");
    match fact {
        Formula::Atom(atom) => {
            let relation = match atom.sign {
                Sign::Zero => "=",
                Sign::NotNegative => ">=",
                Sign::Positive => ">",
            };
            format!("({relation} {} 0)", numerator(&atom.term))
        }
        Formula::All(parts) => format!("(and true {})", joined(parts)),
        Formula::Any(parts) => format!("(or false {})", joined(parts)),
        Formula::Product(terms) => {
            let [product, a, b] = &**terms;
            format!("(= (* {} {} {}) (* {} {}))", a.divisor, b.divisor, numerator(product), numerator(a), numerator(b))
        }
        Formula::Open => "true".into(),
    }
}

fn numerator(term: &Linear) -> String {
    let whole = |number: i128| if number < 0 { format!("(- {})", -number) } else { number.to_string() };
    let parts: String = term.terms.iter().map(|&(x, k)| format!(" (* {} x{x})", whole(k))).collect();
    format!("(+ 0 {}{parts})", whole(term.constant))
}

/// Reads `5`, `(- 5)`, `2.0`, or `(- (/ 1.0 3.0))`.
fn constant(text: &str) -> Option<Linear> {
    let words = text.split(['(', ')', ' ', '-', '/']).filter(|word| !word.is_empty());
    let numbers: Vec<i128> =
        words.map(|word| word.strip_suffix(".0").unwrap_or(word).parse().ok()).collect::<Option<_>>()?;
    Linear::ratio(
        if text.contains('-') { -*numbers.first()? } else { *numbers.first()? },
        *numbers.get(1).unwrap_or(&1),
    )
}
