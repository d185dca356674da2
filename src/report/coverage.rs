//! What the results, taken together, say of each of the author's transitions.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result, plural};
use crate::model::Model;
use crate::passive::Conformance;
use crate::run::{Gap, Results};
use crate::score::Score;
use crate::suite::Summary;

/// Where results differ, the later of these holds.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Untested,
    Unknown,
    Infeasible,
    Covered,
    /// Some of its mutants were not killed.
    Survived,
    Failed,
}

#[derive(Clone, Default, Serialize)]
pub struct Standing {
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    count: u64,
}

#[derive(Default)]
pub struct Coverage<'a> {
    /// The edges by their own ids, and by those of their copies.
    positions: FxHashMap<&'a str, usize>,
    /// The ids of states and requirements, which a suite's targets may share with transitions.
    other_names: FxHashSet<&'a str>,
    standings: Vec<Standing>,
    /// How often suites take each edge. That counts only if nothing shows what a system really did.
    planned: Vec<u64>,
    is_observed: bool,
}

impl<'a> Coverage<'a> {
    pub fn new(model: Option<&'a Model>) -> Self {
        let Some(model) = model else { return Self::default() };
        let copies = model.transitions.iter().map(|transition| (&*transition.id, transition.edge.index()));
        let of_states = model.vertices.iter().flat_map(|vertex| vertex.requirements.iter().chain([&vertex.id]));
        let of_edges = model.edges.iter().flat_map(|edge| &edge.requirements);
        Self {
            positions: copies.chain(model.edges.iter().map(|edge| &*edge.id).zip(0..)).collect(),
            other_names: of_states.chain(of_edges).map(|name| &**name).collect(),
            standings: vec![Standing::default(); model.edges.len()],
            planned: vec![0; model.edges.len()],
            is_observed: false,
        }
    }

    pub fn position(&self, id: &str) -> Result<usize> {
        self.positions.get(id).copied().ok_or_else(|| foreign(format!("the model has no transition `{id}`")))
    }

    fn note(&mut self, id: &str, status: Status, reason: Option<&str>, count: u64) -> Result<()> {
        let position = self.position(id)?;
        let standing = &mut self.standings[position];
        standing.count = standing.count.saturating_add(count);
        if status > standing.status {
            (standing.status, standing.reason) = (status, reason.map(String::from));
        }
        Ok(())
    }

    pub fn add_plan(&mut self, taken: &[u64], summary: Option<&Summary>) {
        self.planned.iter_mut().zip(taken).for_each(|(all, more)| *all += more);
        let Some(summary) = summary else { return };
        let covered = taken.iter().filter(|&&count| count > 0).count();
        let aims_at_edges = (summary.targets, summary.covered) == (taken.len() as u64, covered as u64);
        for (status, targets) in [(Status::Infeasible, &summary.infeasible), (Status::Unknown, &summary.unknown)] {
            for it in targets {
                if aims_at_edges || !self.other_names.contains(&*it.target) {
                    // A target that is no transition is listed by the page itself.
                    let _ = self.note(&it.target, status, Some(&it.reason), 0);
                }
            }
        }
    }

    pub fn add_run(&mut self, results: &Results) -> Result<()> {
        self.observe(results.transitions)?;
        results.covered.iter().try_for_each(|(id, &count)| self.note(id, Status::Covered, None, count))?;
        results.missed.iter().try_for_each(|missed| {
            let status = match missed.gap {
                Gap::Failed => Status::Failed,
                Gap::Infeasible => Status::Infeasible,
                Gap::Blocked | Gap::Unseen | Gap::Inconclusive | Gap::Unknown | Gap::Stopped => Status::Unknown,
            };
            self.note(&missed.transition, status, Some(&missed.reason), 0)
        })
    }

    pub fn add_log(&mut self, Conformance { coverage, examples, .. }: &Conformance) -> Result<()> {
        self.observe(coverage.transitions)?;
        let mut taken = coverage.taken.iter();
        taken.try_for_each(|(id, count)| self.note(id, Status::Covered, None, count.as_u64().unwrap_or(0)))?;
        let mut blamed = examples.iter().filter_map(|step| Some((step.transition.as_ref()?, &step.reason)));
        blamed.try_for_each(|(id, reason)| self.note(id, Status::Failed, Some(reason), 0))
    }

    pub fn add_score(&mut self, score: &Score) -> Result<()> {
        score.survivors.iter().try_for_each(|survivor| {
            self.note(
                &survivor.transition,
                Status::Survived,
                Some(&format!("a mutant survives: {}", survivor.change)),
                0,
            )
        })
    }

    fn observe(&mut self, transitions: usize) -> Result<()> {
        self.is_observed = true;
        if transitions == self.standings.len() {
            return Ok(());
        }
        let (theirs, ours) = (plural(transitions, "transition"), self.standings.len());
        Err(foreign(format!("the results are of a model with {theirs}, and this one has {ours}")))
    }

    pub fn standings(&self) -> impl Iterator<Item = Standing> {
        self.standings.iter().zip(&self.planned).map(|(standing, &count)| match standing.status {
            _ if self.is_observed || count == 0 => standing.clone(),
            status if status > Status::Covered => Standing { count, ..standing.clone() },
            _ => Standing { status: Status::Covered, reason: None, count },
        })
    }
}

/// The error for results that do not fit the model.
pub fn foreign(message: String) -> Diagnostic {
    Diagnostic::new(message).help("give the model that the results were made with, as it was then")
}
