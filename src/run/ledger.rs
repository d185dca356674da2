//! What the trials of a run add up to.

use std::io::Write;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::driver::{End, Signature, Trial};
use super::results::{Done, Failure, Gap, Missed, Outcome, Results, TestResult, Times};
use crate::diagnostic::Diagnostic;
use crate::model::{EdgeId, Model, TransitionId};
use crate::script::{Interval, Value};
use crate::suite::{Replay, Summary};

/// How often a choice is tried for before it is given up: if it was never seen, and if it was.
const TRIES: [u32; 2] = [32, 256];

/// What is known of each edge.
#[derive(Clone)]
pub struct Knowledge {
    /// The edges that the run should cover.
    pub wanted: FixedBitSet,
    /// Those that it should cover if the adapter sets a variable that allows it.
    pub hoped: FixedBitSet,
    pub covered: Vec<u64>,
    /// Those that fail, or cannot be judged. Tests go around them.
    pub avoided: FixedBitSet,
    /// Those that are only too slow or too fast. Tests go through them.
    pub excused: FixedBitSet,
    /// How often the system took a rival when a test aimed at it.
    pub declined: Vec<u32>,
}

pub struct Ledger<'a, 'w> {
    model: &'a Model,
    pub known: Knowledge,
    pub failures: IndexMap<Signature, Failure>,
    pub results: Results,
    inconclusive: IndexMap<EdgeId, String>,
    times: Vec<(EdgeId, f64, Interval)>,
    log: Option<&'w mut dyn Write>,
}

impl Knowledge {
    /// Whether tests should keep away from a transition, after `more` further tries in vain.
    pub fn shuns(&self, model: &Model, id: TransitionId, more: u32) -> bool {
        let edge = model[id].edge.index();
        self.avoided.contains(edge) || self.declined[edge] + more >= TRIES[usize::from(self.covered[edge] > 0)]
    }

    /// Whether nothing is known yet of an edge, good or bad.
    pub fn is_open(&self, edge: usize) -> bool {
        self.covered[edge] == 0 && !self.avoided.contains(edge) && !self.excused.contains(edge)
    }

    /// A number that grows whenever something is learned.
    pub fn extent(&self) -> usize {
        let settled = (0..self.covered.len()).filter(|&edge| !self.is_open(edge)).count();
        settled + self.avoided.count_ones(..) + self.excused.count_ones(..) + self.declined.iter().sum::<u32>() as usize
    }
}

impl<'a, 'w> Ledger<'a, 'w> {
    pub fn new(model: &'a Model, log: Option<&'w mut dyn Write>) -> Self {
        let edges = model.edges.len();
        let none = || FixedBitSet::with_capacity(edges);
        let (covered, declined) = (vec![0; edges], vec![0; edges]);
        let known = Knowledge { wanted: none(), hoped: none(), covered, avoided: none(), excused: none(), declined };
        let (failures, inconclusive) = (IndexMap::new(), IndexMap::new());
        Self { model, known, failures, results: Results::default(), inconclusive, times: Vec::new(), log }
    }

    /// Takes in the coverage, the times and the events of a trial.
    pub fn note(&mut self, trial: &mut Trial) {
        let is_failing = trial.miss().is_some_and(|miss| miss.signature.0.is_some());
        let passed = &trial.path.transitions()[..trial.path.transitions().len() - usize::from(is_failing)];
        trial.doubtful.sort_unstable();
        for (position, &id) in passed.iter().enumerate() {
            if trial.doubtful.binary_search(&position).is_err() {
                self.model[id].edges().for_each(|edge| self.known.covered[edge.index()] += 1);
            } else {
                self.known.declined[self.model[id].edge.index()] += 1;
            }
        }
        self.times.append(&mut trial.times);
        let is_judged = !matches!(trial.end, End::Inconclusive(..));
        if let Some(Err(error)) = self.log.as_mut().filter(|_| is_judged).map(|log| log.write_all(&trial.events)) {
            self.results.error = Some(Diagnostic::new(format!("cannot write the log: {error}")));
            self.log = None;
        }
    }

    /// Records a test, and tells whether it shows a new failure.
    pub fn record(&mut self, name: &str, trial: &Trial) -> bool {
        let (model, known) = (self.model, self.failures.len());
        let (outcome, reason, failure) = match &trial.end {
            End::Passed | End::Diverged => (Outcome::Passed, None, None),
            End::Stopped => (Outcome::Stopped, None, None),
            End::Inconclusive(id, reason) => {
                self.known.avoided.insert(model[*id].edge.index());
                self.inconclusive.insert(model[*id].edge, reason.clone());
                (Outcome::Inconclusive, Some(reason.clone()), None)
            }
            End::Failed(miss) => {
                let (edge, kind) = miss.signature;
                let edges = if kind == "takes" { &mut self.known.excused } else { &mut self.known.avoided };
                edges.extend(edge.map(EdgeId::index));
                let entry = self.failures.entry(miss.signature);
                let position = entry.index();
                entry.or_insert_with(|| Failure {
                    kind: kind.into(),
                    transition: edge.map(|edge| model[edge].id.clone()),
                    test: name.into(),
                    step: trial.path.transitions().len(),
                    ..Failure::default()
                });
                (Outcome::Failed, Some(miss.reason.clone()), Some(position))
            }
        };
        let steps = done(model, trial);
        self.results.tests.push(TestResult {
            name: name.into(),
            outcome,
            reason,
            failure,
            steps,
            seconds: trial.seconds,
        });
        self.failures.len() > known
    }

    /// Fills in the reproduction of a failure that was recorded.
    pub fn reproduce(&mut self, trial: &Trial, reproduced: (u32, u32)) {
        let Some(miss) = trial.miss() else { return };
        let (failure, mut replay) = (&mut self.failures[&miss.signature], Replay::new(self.model));
        let spelled = trial.path.steps().zip(sets(trial)).map_while(|((id, data), set)| {
            replay.set(&set);
            replay.step(id, data).ok().map(|step| crate::suite::Step { set, ..step })
        });
        (failure.steps, failure.reason, failure.observed) =
            (spelled.collect(), miss.reason.clone(), miss.reply.clone());
        (failure.reproduced, failure.flaky) = (reproduced, reproduced.0 < reproduced.1);
    }

    /// `planned` is the summary of a suite that was generated.
    pub fn close(mut self, planned: Option<&Summary>) -> Results {
        let model = self.model;
        let count = |outcome| self.results.tests.iter().filter(|test| test.outcome == outcome).count();
        let covered = model.edges.iter().zip(&self.known.covered).filter(|(_, count)| **count > 0);
        self.times.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Results {
            format: super::results::FORMAT,
            model: model.name.clone(),
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            inconclusive: count(Outcome::Inconclusive),
            steps: self.results.tests.iter().map(|test| test.steps.len() as u64).sum(),
            stopped: self.results.error.as_ref().map(|error| error.message.clone()),
            transitions: model.edges.len(),
            covered: covered.map(|(edge, count)| (edge.id.clone(), *count)).collect(),
            missed: self.missed(planned),
            times: self.times.chunk_by(|a, b| a.0 == b.0).map(|times| summarise(model, times)).collect(),
            failures: self.failures.into_values().collect(),
            ..self.results
        }
    }

    fn missed(&self, planned: Option<&Summary>) -> Vec<Missed> {
        let (model, known) = (self.model, &self.known);
        let mut verdicts = rustc_hash::FxHashMap::default();
        for (gap, targets) in
            planned.iter().flat_map(|it| [(Gap::Infeasible, &it.infeasible), (Gap::Unknown, &it.unknown)])
        {
            verdicts.extend(targets.iter().map(|it| (it.target.as_str(), (gap, it.reason.as_str()))));
        }
        let failing: IndexMap<_, _> = self.failures.iter().filter_map(|(key, it)| Some((key.0?, &it.reason))).collect();
        let (is_troubled, has_declined) =
            (!known.avoided.is_clear() || !self.failures.is_empty(), known.declined.iter().any(|&n| n > 0));
        let gap = |index: usize| {
            let (edge, planned) = (EdgeId::new(index), verdicts.get(&*model.edges[index].id));
            Some(match (failing.get(&edge), self.inconclusive.get(&edge), planned) {
                (Some(reason), ..) => (Gap::Failed, reason.to_string()),
                _ if known.covered[index] > 0 => return None,
                (_, Some(reason), _) => (Gap::Inconclusive, reason.clone()),
                _ if known.declined[index] > 0 && self.results.error.is_none() => (
                    Gap::Unseen,
                    format!(
                        "the system was not seen to choose it in {}",
                        crate::diagnostic::plural(known.declined[index], "attempt")
                    ),
                ),
                (.., Some(&(gap, reason))) if gap == Gap::Infeasible || !has_declined => (gap, reason.into()),
                _ if !known.wanted.contains(index) => return None,
                _ if self.results.error.is_some() => (Gap::Stopped, "the run ended first".into()),
                _ if is_troubled => (Gap::Blocked, "no way to it was found around the steps that did not pass".into()),
                _ => (Gap::Unseen, "the system never went a way that leads to it".into()),
            })
        };
        let missed =
            |index| gap(index).map(|(gap, reason)| Missed { transition: model.edges[index].id.clone(), gap, reason });
        (0..model.edges.len()).filter_map(missed).collect()
    }
}

/// What the adapter had set just before each step.
fn sets(trial: &Trial) -> impl Iterator<Item = Map<String, Json>> {
    let mut sets = trial.sets.iter().peekable();
    (0..).map(move |position| {
        std::iter::from_fn(|| sets.next_if(|(at, _)| *at == position)).flat_map(|(_, set)| set.clone()).collect()
    })
}

fn done(model: &Model, trial: &Trial) -> Vec<Done> {
    let boxed = |map: Map<_, _>| (!map.is_empty()).then(|| Box::new(map));
    let steps = trial.path.steps().zip(sets(trial)).map(|((id, data), set)| {
        let args = model.parameters(id).iter().zip(&data.args).enumerate();
        let free = args
            .filter(|(position, (_, value))| model[id].rules.fixed(*position).is_none() && **value != Value::Undefined);
        Done {
            transition: model[id].id.clone(),
            wait: Some(data.wait).filter(|&wait| wait > 0.0 && model[id].rules.timeout.is_none()),
            args: boxed(free.map(|(_, (parameter, value))| (parameter.name.to_string(), value.to_json())).collect()),
            set: boxed(set),
        }
    });
    steps.collect()
}

/// `times` are those of one edge, sorted.
fn summarise(model: &Model, times: &[(EdgeId, f64, Interval)]) -> Times {
    let excess = |(_, took, window): &&(EdgeId, f64, Interval)| {
        (took - window.high).max(if window.low > 0.0 { window.low - took } else { f64::NEG_INFINITY })
    };
    let &(edge, worst, window) = times.iter().max_by(|a, b| excess(a).total_cmp(&excess(b))).unwrap_or(&times[0]);
    let [least, median, most] = [0, times.len() / 2, times.len() - 1].map(|position| times[position].1);
    Times {
        transition: model[edge].id.clone(),
        count: times.len(),
        least,
        median,
        most,
        worst,
        window: [window.low, window.high],
    }
}
