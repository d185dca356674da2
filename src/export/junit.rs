//! JUnit XML, which CI servers show as a list of tests.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// A test, an invariant or a session.
pub struct Case {
    pub name: String,
    pub verdict: Verdict,
    /// How long it ran.
    pub time: Option<Duration>,
}

impl Case {
    pub fn new(name: String, verdict: Verdict) -> Self {
        Self { name, verdict, time: None }
    }
}

pub enum Verdict {
    Passed,
    Failed {
        message: String,
        details: String,
    },
    Skipped {
        message: String,
    },
    /// The tool could not judge it.
    Broken {
        message: String,
    },
}

/// Writes named suites of cases. The same cases give the same bytes.
pub fn write(out: &mut dyn Write, suites: impl IntoIterator<Item = (String, Vec<Case>)>) -> io::Result<()> {
    let mut report = Report::new("traipse");
    for (name, cases) in suites {
        let mut suite = TestSuite::new(name.as_str());
        for Case { name: title, verdict, time } in cases {
            let mut status = match verdict {
                Verdict::Passed => TestCaseStatus::success(),
                Verdict::Failed { .. } => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Verdict::Broken { .. } => TestCaseStatus::non_success(NonSuccessKind::Error),
                Verdict::Skipped { .. } => TestCaseStatus::skipped(),
            };
            if let Verdict::Failed { message, .. } | Verdict::Skipped { message } | Verdict::Broken { message } =
                &verdict
            {
                status.set_message(message.as_str());
            }
            if let Verdict::Failed { details, .. } = verdict {
                status.set_description(details);
            }
            let mut case = TestCase::new(title, status);
            case.time = time;
            case.set_classname(name.as_str());
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    // Through a string, so that a failure to write keeps its kind.
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}
