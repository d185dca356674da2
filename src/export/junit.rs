//! JUnit XML, which CI servers show as a list of tests.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// A test, an invariant or a session.
pub struct Case {
    pub name: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    Failed { message: String, details: String },
    Skipped { message: String },
}

/// Writes named suites of cases. The same cases give the same bytes.
pub fn write(out: &mut dyn Write, suites: impl IntoIterator<Item = (String, Vec<Case>)>) -> io::Result<()> {
    let mut report = Report::new("traipse");
    for (name, cases) in suites {
        let mut suite = TestSuite::new(name.as_str());
        for Case { name: title, verdict } in cases {
            let mut status = match verdict {
                Verdict::Passed => TestCaseStatus::success(),
                Verdict::Failed { .. } => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Verdict::Skipped { .. } => TestCaseStatus::skipped(),
            };
            if let Verdict::Failed { message, .. } | Verdict::Skipped { message } = &verdict {
                status.set_message(message.as_str());
            }
            if let Verdict::Failed { details, .. } = verdict {
                status.set_description(details);
            }
            let mut case = TestCase::new(title, status);
            case.set_classname(name.as_str());
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    // Through a string, so that a failure to write keeps its kind.
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}
