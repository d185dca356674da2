//! Whether a model can violate an invariant.
//!
//! A proof is a search (`product`) that finds no violation in a graph of which every run is a walk (`graph`). A
//! refutation is a real trace that the monitor flags (`witness`). For a small finite model one graph serves both ends.

mod graph;
mod product;
#[cfg(test)]
mod tests;
mod text;
mod witness;

use std::cell::OnceCell;
use std::sync::Arc;

use serde::Serialize;

pub use self::graph::Graph;
use self::product::{Hop, Question};
use self::witness::{Traced, Witness, witness};
use super::{Demand, Invariant, Name, NameSet, Share};
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::explore::{Explorer, Goal, Move};
use crate::logs::Time;
use crate::model::{Model, Parts, TransitionId};
use crate::script::{Comparison, Kind, Script, Value};
use crate::users::Simulator;
use crate::watch::Watch;

/// How many violating walks of a sketch are tried as runs.
const MOST_WALKS: usize = 24;
/// How many configurations are searched for a way to one of their steps.
const PATIENCE: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No run violates it.
    Holds,
    Refuted,
    /// No run matches its body.
    Vacuous,
    Unknown,
}

#[derive(Serialize)]
pub struct Verified {
    pub name: String,
    pub invariant: String,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// From the initial state to the violation.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Traced>,
    /// Whether it is proved that no shorter trace violates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortest: Option<bool>,
}

#[derive(Serialize)]
pub struct Verification {
    pub model: String,
    pub invariants: Vec<Verified>,
}

/// Graphs of which every run of a model is a walk.
pub struct Runs {
    /// At least one. The first follows counters and flags most closely.
    pub graphs: Vec<Graph>,
    /// Whether there is one, of real steps.
    is_exact: bool,
}

impl Runs {
    pub fn new(model: &Model, watch: &dyn Watch) -> Result<Self> {
        let has_externals = !model.tester_picks && model.variables.values().any(|variable| variable.is_external);
        if !has_externals && let Some(graph) = Graph::of_steps(&Explorer::new(&model.hopeful(), &[], watch), true) {
            return Ok(Self { graphs: vec![graph], is_exact: true });
        }
        let unhurried = unhurried(model)?;
        let explorer = Explorer::new(&unhurried, &[], watch);
        let graphs: Vec<Graph> = explorer.sketches().iter().map(|sketch| Graph::of_sketch(&explorer, sketch)).collect();
        if graphs.is_empty() { Err(Diagnostic::new("interrupted")) } else { Ok(Self { graphs, is_exact: false }) }
    }

    /// Whether the invariant provably holds, and is not provably vacuous.
    pub fn prove(&self, invariant: &Invariant) -> bool {
        self.verdict(&Question::new(invariant)) == Verdict::Holds
    }

    /// Never `Refuted`.
    fn verdict(&self, question: &Question) -> Verdict {
        let is_ban = matches!(&question.invariant.demand, Demand::Reply { outputs, .. } if *outputs == NameSet::NONE);
        let mut verdict = Verdict::Unknown;
        for mut search in self.graphs.iter().map(|graph| question.search(graph)) {
            if search.next().is_none() && !search.is_partial {
                if !search.has_matched && !is_ban {
                    return Verdict::Vacuous;
                }
                verdict = Verdict::Holds;
            }
        }
        verdict
    }
}

/// The model in which a transition without `takes` lets any time pass on the clocks, as it may in a log.
fn unhurried(model: &Model) -> Result<Model> {
    let mut parts = Parts::clone(model);
    for transition in parts.transitions.iter_mut().filter(|it| it.rules.takes.is_none() && !model.clocks().is_empty()) {
        let any = Script::constant(Value::Unknown, "", &model[transition.edge].place);
        Arc::make_mut(&mut transition.rules).takes = Some([any.clone(), any]);
    }
    Model::new(parts)
}

pub fn verify(model: &Model, invariants: &[Invariant], watch: &dyn Watch) -> Result<Verification> {
    let (runs, open) = (Runs::new(model, watch)?, model.hopeful());
    let refuter = Refuter { runs: &runs, explorer: &Explorer::new(&open, &[], watch), some_runs: OnceCell::new() };
    let inputs = Simulator::inputs(model);
    let foreign = |invariant: &Invariant| {
        let names = invariant.patterns().flat_map(|pattern| &pattern.input.names);
        let name = names.into_iter().find(|name| !inputs.iter().any(|input| name.matches(input)))?;
        let near = if let Name::Exact(name) = name { nearest(name, inputs.iter().map(|input| &**input)) } else { None };
        Some(format!(
            "the model has no input {name}{}",
            near.map_or(String::new(), |near| format!("; did you mean `{near}`?"))
        ))
    };
    let one = |(number, invariant): (usize, &Invariant)| {
        watch.progress("verifying", number as u64, invariants.len() as u64);
        let question = Question::new(invariant);
        let verdict = if watch.interrupted() { Verdict::Unknown } else { runs.verdict(&question) };
        let (name, reason) = (invariant.title(), foreign(invariant));
        let verified =
            Verified { name, invariant: invariant.text(), verdict, reason, trace: Vec::new(), shortest: None };
        let doubt = match verdict {
            Verdict::Unknown if watch.interrupted() => "interrupted",
            Verdict::Unknown if let Some((Witness { trace, reason }, is_shortest)) = refuter.refute(&question) => {
                return Verified {
                    verdict: Verdict::Refuted,
                    reason: Some(reason),
                    trace,
                    shortest: Some(is_shortest),
                    ..verified
                };
            }
            Verdict::Unknown if invariant.share != Share::ALL => {
                "a match may fail, and how often depends on the traffic"
            }
            Verdict::Unknown => "no proof was found, and no trace that violates it",
            _ => return verified,
        };
        Verified { reason: Some(doubt.into()), ..verified }
    };
    Ok(Verification { model: model.name.clone(), invariants: invariants.iter().enumerate().map(one).collect() })
}

struct Refuter<'a> {
    runs: &'a Runs,
    explorer: &'a Explorer<'a>,
    /// A graph of real steps near the start, made when it is first needed.
    some_runs: OnceCell<Option<Graph>>,
}

impl Refuter<'_> {
    /// A witness, and whether none is shorter.
    fn refute(&self, question: &Question) -> Option<(Witness, bool)> {
        let (explorer, model) = (self.explorer, self.explorer.model);
        let confirm = |moves: &[Move]| witness(model, question, moves);
        let moves = |walk: &[Hop]| walk.iter().map(|(link, _)| (link.id, link.data.clone())).collect::<Vec<_>>();
        let suspects = self.runs.graphs.iter().map(|graph| question.search(graph).take(MOST_WALKS).collect::<Vec<_>>());
        if self.runs.is_exact {
            let mut walks = question.search(&self.runs.graphs[0]).take(MOST_WALKS).peekable();
            let at_least = walks.peek()?.len();
            return walks.find_map(|walk| Some((confirm(&moves(&walk))?, walk.len() == at_least)));
        }
        let suspects: Vec<Vec<Vec<Hop>>> = suspects.collect();
        let at_least = suspects.iter().filter_map(|walks| walks.first()).map(Vec::len).max()?;
        let mut suspects: Vec<Vec<Move>> = suspects
            .iter()
            .flatten()
            .map(|walk| walk.iter().map(|(link, _)| (link.id, model.plainest_data(link.id))).collect())
            .collect();
        suspects.sort_by_key(Vec::len);
        let steered = |path: &[Move]| {
            let ((last, _), before) = path.split_last()?;
            self.goals(question, *last).iter().find_map(|goal| confirm(&explorer.steer(before, goal)?))
        };
        let mut best = suspects.iter().filter(|path| path.len() >= at_least).find_map(|path| steered(path));
        if best.as_ref().is_none_or(|best| best.trace.len() > at_least) {
            let graph = self.some_runs.get_or_init(|| Graph::of_steps(explorer, false)).as_ref()?;
            let real = question.search(graph).take(MOST_WALKS).find_map(|walk| confirm(&moves(&walk)));
            best = best.into_iter().chain(real).min_by_key(|witness| witness.trace.len());
        }
        // A violation far from the start: a way to where a suspect's match may begin, and then the rest of it.
        let distant = || {
            let length = question.invariant.positions().count();
            let mut tails: Vec<&[Move]> =
                suspects.iter().map(|path| &path[path.len().saturating_sub(length)..]).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            tails.retain(|tail| seen.insert(tail.iter().map(|(id, _)| *id).collect::<Vec<_>>()));
            tails.into_iter().take(4).find_map(|tail| {
                let ends = [0, tail.len() - 1].into_iter().take(tail.len());
                ends.into_iter().find_map(|first| {
                    let goals = [Goal::from(tail[first].0)];
                    steered(&[&explorer.shortest(&goals, PATIENCE, |_| true)?.moves, &tail[first + 1..]].concat())
                })
            })
        };
        best.or_else(distant).map(|witness| {
            let is_shortest = witness.trace.len() <= at_least;
            (witness, is_shortest)
        })
    }

    /// The last step of a violation: as it comes, and with data that widens its response window past the demand.
    fn goals(&self, question: &Question, id: TransitionId) -> Vec<Goal> {
        let mut goals = vec![Goal::from(id)];
        if let (Demand::Reply { takes, .. }, Some([least, most])) =
            (&question.invariant.demand, &self.explorer.model[id].rules.takes)
        {
            for (script, comparison, bound) in
                [(most, Comparison::Greater, takes.high), (least, Comparison::Less, takes.low)]
            {
                let beyond = script
                    .root
                    .clone()
                    .with(script.root.replaced_by(bound.millis()), |pair| Kind::Compare(comparison, pair));
                let is_possible =
                    bound != Time::FOREVER && bound != Time::ZERO && !matches!(script.root.kind, Kind::Constant(_));
                goals.extend(is_possible.then(|| Goal { when: Some(script.with_root(beyond)), ..id.into() }));
            }
        }
        goals
    }
}
