//! A report as JUnit cases: one for each invariant, and one for each session that the model cannot explain.

use super::{Conformance, Report};
use crate::diagnostic::plural;
use crate::export::junit::{Case, Verdict};
use crate::invariants::monitor::{self, Outcome};

impl Report {
    pub fn junit(&self) -> impl Iterator<Item = (String, Vec<Case>)> {
        let invariants = ("invariants".to_owned(), self.invariants.iter().map(invariant).collect::<Vec<_>>());
        let model = self.model.iter().map(|model| (format!("model {}", model.name), sessions(model)));
        std::iter::once(invariants).filter(|(_, cases)| !cases.is_empty()).chain(model)
    }
}

fn invariant(outcome: &Outcome) -> Case {
    let verdict = match outcome.verdict {
        monitor::Verdict::Passed => Verdict::Passed,
        monitor::Verdict::Unmatched => Verdict::Skipped { message: "it never matched".into() },
        monitor::Verdict::Undecided => Verdict::Skipped { message: "no match has a verdict".into() },
        monitor::Verdict::Violated => {
            let first =
                outcome.examples.first().map(|it| format!("; the first is {}:{}: {}", it.file, it.line, it.reason));
            let message = plural(outcome.violations, "violation") + &first.unwrap_or_default();
            Verdict::Failed { message, details: outcome.to_string() }
        }
    };
    Case::new(outcome.name.clone(), verdict)
}

fn sessions(model: &Conformance) -> Vec<Case> {
    let message = format!("{} not explained", plural(model.unexplained, "session"));
    let verdict =
        if model.unexplained == 0 { Verdict::Passed } else { Verdict::Failed { message, details: model.to_string() } };
    let failures = model.examples.iter().map(|failure| Case {
        name: format!("session {}", failure.session),
        verdict: Verdict::Failed { message: failure.reason.clone(), details: failure.to_string() },
        time: None,
    });
    std::iter::once(Case::new("every session is explained".into(), verdict)).chain(failures).collect()
}
