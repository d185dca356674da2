//! Mistakes in a model. An error is proved, or shown by a trace; a warning is a likely slip.

mod breaches;
mod hazards;
mod overlaps;
mod reachability;
mod slips;
mod survey;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::explore::{Effort, Ending, Explorer, Goal, Move, Prover};
use crate::model::{Model, Parts, TransitionId};
use crate::script::Script;
use crate::suite::{Replay, Step};
use crate::watch::Watch;

/// How many configurations the search for one finding may see without getting nearer.
const PATIENCE: usize = 20_000;
/// The work after which no more such searches begin.
const MOST_WORK: u64 = 100_000_000;

pub struct Finding {
    /// For programs, such as `unreachable-state`.
    pub kind: &'static str,
    pub diagnostic: Diagnostic,
    /// The steps from a reset that show it.
    pub trace: Option<Vec<Step>>,
}

pub struct Report {
    /// Errors first, then by place.
    pub findings: Vec<Finding>,
    /// The questions that neither a trace nor a proof settled.
    pub undecided: Vec<String>,
}

struct Checker<'a> {
    model: &'a Model,
    /// Explores the model as the system may run it: where several transitions are enabled, it takes each.
    explorer: &'a Explorer<'a>,
    prover: Prover<'a>,
    /// Whether some states are not final.
    names_finals: bool,
    /// By kind and place, so that copies of a transition give one finding.
    findings: IndexMap<(&'static str, String), Finding>,
    undecided: Vec<String>,
}

/// What became of a question.
enum Answer {
    Trace(Vec<Move>),
    Never(String),
    Undecided,
}

pub fn check(model: &Model, watch: &dyn Watch) -> Result<Report> {
    let mut parts = Parts { tester_picks: true, ..Parts::clone(model) };
    let suspects = hazards::suspects(model, &mut parts);
    let lenient = Model::new(parts)?;
    let watched: Vec<&Script> = model
        .always
        .iter()
        .chain(suspects.iter().flat_map(|suspect| suspect.goal.when.iter().chain(&suspect.goal.then)))
        .collect();
    let mut explorer = Explorer::new(&lenient, &watched, watch);
    explorer.avoided.insert_range(model.transitions.len()..);
    let (prover, names_finals) =
        (Prover::new(&explorer, Ending::default()), model.states.iter().any(|state| !state.is_final));
    let mut checker =
        Checker { model, explorer: &explorer, prover, names_finals, findings: IndexMap::new(), undecided: Vec::new() };

    checker.breaches();
    checker.hazards(&suspects);
    checker.overlaps();
    checker.dead_ends();
    let survey = checker.survey();
    checker.reachability(&survey);
    checker.slips();

    let mut findings: Vec<Finding> = checker.findings.into_values().collect();
    findings.sort_by_key(|finding| {
        let place = finding.diagnostic.place.as_ref();
        (finding.diagnostic.severity, place.map(|place| (place.source.name.clone(), place.bytes().start)))
    });
    Ok(Report { findings, undecided: checker.undecided })
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.diagnostic.severity == severity).count()
    }
}

impl Checker<'_> {
    /// Notes a finding, unless it is known with a trace that is no longer.
    fn report(&mut self, kind: &'static str, diagnostic: Diagnostic, trace: Option<&[Move]>) {
        let place = diagnostic.place.as_ref().map(|place| (&place.source.name, place.bytes()));
        let key = (kind, format!("{place:?} {}", if trace.is_some() { "" } else { &diagnostic.message }));
        let known = self.findings.get(&key).map(|known| known.trace.as_ref().map_or(0, Vec::len));
        if known.is_none_or(|known| trace.is_some_and(|trace| trace.len() < known)) {
            let mut replay = Replay::new(self.explorer.model);
            let trace = trace.map(|moves| {
                moves
                    .iter()
                    .map(|(id, data)| replay.step(*id, data).unwrap_or_else(|_| Step::tried(self.model, *id, data)))
                    .collect()
            });
            self.findings.insert(key, Finding { kind, diagnostic, trace });
        }
    }

    /// Whether some trace ends in a goal's step.
    fn ask(&mut self, goals: &[Goal]) -> Answer {
        let explorer = self.explorer;
        for (effort, patience) in [(Effort::Quick, PATIENCE / 20), (Effort::Full, PATIENCE)] {
            if let Some(reason) = self.prover.refute(&[goals], effort).pop().flatten() {
                return Answer::Never(reason);
            }
            if explorer.work() > MOST_WORK {
                break;
            }
            if let Some(found) = explorer.shortest(goals, patience, |_| true) {
                // The first search may have settled for a long trace.
                let shorter = (!found.is_proved && patience < PATIENCE)
                    .then(|| explorer.shortest(goals, PATIENCE, |_| true))
                    .flatten();
                return Answer::Trace(
                    shorter.filter(|other| other.moves.len() < found.moves.len()).unwrap_or(found).moves,
                );
            }
        }
        let last = (explorer.work() <= MOST_WORK).then(|| explorer.outline(goals, 5 * PATIENCE).0).flatten();
        last.map_or(Answer::Undecided, Answer::Trace)
    }

    /// A trace that ends in a goal's step and is accepted, for where it makes no difference why there is none.
    fn find(&mut self, goals: &[Goal], accept: impl FnMut(&[Move]) -> bool) -> Option<Vec<Move>> {
        let is_open = self.explorer.work() < MOST_WORK && self.prover.refute(&[goals], Effort::Quick)[0].is_none();
        Some(is_open.then(|| self.explorer.shortest(goals, PATIENCE / 4, accept))??.moves)
    }

    /// The author's name for a transition, in quotes.
    fn name(&self, id: TransitionId) -> String {
        format!("`{}`", self.model[id].id)
    }
}
