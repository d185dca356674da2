//! Results that a command saved as JSON. Which command it was shows in their fields.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::coverage::foreign;
use super::{Report, Test};
use crate::diagnostic::{Diagnostic, Result};
use crate::run::Results;
use crate::source::Source;
use crate::suite::{Saved, Summary};

pub struct SavedResults {
    source: Arc<Source>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Run,
    Suite,
    Log,
    Score,
    Search,
}

/// The fields that tell each kind, in the order in which they are tried.
const KINDS: &[(&[&str], Kind)] = &[
    (&["passed", "failures"], Kind::Run),
    (&["tests"], Kind::Suite),
    (&["events", "invariants"], Kind::Log),
    (&["killed", "survivors"], Kind::Score),
    (&["front", "generations"], Kind::Search),
];

#[derive(Deserialize)]
struct Summed {
    summary: Option<Summary>,
}

impl SavedResults {
    /// None for anything else, such as a model.
    pub fn recognise(source: &Arc<Source>) -> Result<Option<Self>> {
        let fields: HashMap<String, IgnoredAny> = match source.json() {
            Ok(fields) => fields,
            Err(error) if source.name.to_lowercase().ends_with(".json") && !source.text.trim().is_empty() => {
                return Err(error);
            }
            Err(_) => return Ok(None),
        };
        let kind = KINDS.iter().find(|(telling, _)| telling.iter().all(|field| fields.contains_key(*field)));
        Ok(kind.map(|&(_, kind)| Self { source: source.clone(), kind }))
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }
}

impl Report<'_> {
    pub fn add_saved(&mut self, SavedResults { source, kind }: &SavedResults) -> Result<()> {
        let added = match kind {
            Kind::Run => self.add_saved_run(&source.json()?),
            Kind::Suite => self.add_saved_suite(Saved::read(source)?, source.json::<Summed>()?.summary),
            Kind::Log => self.add_log(&source.json()?),
            Kind::Score => self.add_score(&source.json()?),
            Kind::Search => self.add_search(&source.json()?),
        };
        added.map_err(|error| Diagnostic { message: format!("{}: {}", source.name, error.message), ..error })
    }

    fn add_saved_run(&mut self, results: &Results) -> Result<()> {
        match results.format {
            crate::run::FORMAT => self.add_run(results),
            format => Err(Diagnostic::new(format!("this release does not read results of format {format}"))),
        }
    }

    fn add_saved_suite(&mut self, saved: Saved, summary: Option<Summary>) -> Result<()> {
        let tracer = self.tracer()?;
        let tests = saved.tests.into_iter().zip(1..).map(|(test, number)| {
            let name = test.name.clone().unwrap_or_else(|| format!("test {number}"));
            test.fit_given(tracer.model(), true).map_err(|misfit| {
                foreign(format!("step {} of {name} does not fit the model: {}", misfit.position + 1, misfit.reason))
            })?;
            Ok(Test { name, trace: tracer.named(test.steps.iter().map(Cow::Borrowed))?, ..Test::default() })
        });
        let tests = tests.collect::<Result<_>>()?;
        self.add_plan(tests, summary)
    }
}
