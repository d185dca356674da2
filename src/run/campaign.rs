//! A whole run: the suite, then round after round of tests for what it left uncovered, then the hunt.

use std::io::Write;

use super::crew::{Connect, Crew};
use super::detour::Detour;
use super::driver::{End, Stage, Trial};
use super::ledger::Ledger;
use super::results::{Outcome, Results};
use super::{RunOptions, hunt, link, shrink};
use crate::diagnostic::{Diagnostic, Result, plural};
use crate::generate::{Criterion, generate};
use crate::model::Model;
use crate::suite::{Saved, Summary, Test};
use crate::watch::Watch;

/// How many tests of a round take up the edges that set variables allow. The others would only repeat them.
const KEEN_TESTS: usize = 4;
/// After a failure, the steps before it are run again for the sake of those after it, unless they are more than this.
const LONGEST_RERUN: usize = 2000;
/// How many blocked edges are tried by way of one that fails only sometimes.
const LAST_TRIES: usize = 100;

pub struct Campaign<'a, 'w> {
    pub stage: &'a Stage<'a>,
    pub crew: Crew<'a>,
    pub ledger: Ledger<'a, 'w>,
    /// The trials that passed, as far as the hunt needs them.
    pub passed: Vec<Test>,
    detours: usize,
}

pub fn run<'a>(
    model: &'a Model,
    options: &'a RunOptions,
    connect: &Connect<'a>,
    log: Option<&mut dyn Write>,
    watch: &'a dyn Watch,
) -> Result<Results> {
    options.check()?;
    let hopeful = &*model.hopeful();
    let (tests, planned) = suite(model, hopeful, options, watch)?;
    let (phase, steps_in_phase) = Default::default();
    let stage = &Stage { model, hopeful, options, keeps_log: log.is_some(), watch, phase, steps_in_phase };
    let connect: &Connect = &|worker| connect(worker).map(|adapter| adapter as _);
    let (crew, ledger) = (Crew::new(stage, connect), Ledger::new(hopeful, log));
    let mut campaign = Campaign { stage, crew, ledger, passed: Vec::new(), detours: 0 };
    let mut tests = campaign.share(tests, planned.as_ref());
    let has_steps = tests.iter().any(|test| !test.transitions().is_empty());
    loop {
        let extent = campaign.ledger.known.extent();
        let follow_ups = campaign.round(&tests);
        if campaign.is_over() || campaign.ledger.known.extent() == extent {
            break;
        }
        tests = campaign.plan(follow_ups);
    }
    if !campaign.is_over() {
        let tests = campaign.plan_through_failures();
        campaign.round(&tests);
    }
    if options.explore > 0 && !campaign.is_over() {
        hunt::hunt(&mut campaign)?;
    }
    let Campaign { crew, mut ledger, .. } = campaign;
    let stopped = crew.stopped().cloned().or_else(|| watch.interrupted().then(link::interrupted));
    let is_idle =
        has_steps && ledger.results.tests.iter().all(|it| it.outcome == Outcome::Passed && it.steps.is_empty());
    let idle =
        is_idle.then(|| Diagnostic::new("nothing was tested: no step is valid after what the adapter sets at a reset"));
    ledger.results.error = stopped.or(ledger.results.error).or(idle);
    let shard = Some(options.shard).filter(|&(_, count)| count > 1);
    Ok(Results { seed: options.generate.seed, shard, ..ledger.close(planned.as_ref()) })
}

/// Named tests, and their summary if they were generated.
fn suite(
    model: &Model,
    hopeful: &Model,
    options: &RunOptions,
    watch: &dyn Watch,
) -> Result<(Vec<Test>, Option<Summary>)> {
    let Some(source) = &options.suite else {
        let suite = generate(model, &options.generate, watch)?;
        let names: Vec<String> = suite.named_tests().map(|(name, _)| name).collect();
        let named = suite.tests.into_iter().zip(names).map(|(test, name)| test.named(name));
        return Ok((named.collect(), Some(suite.summary)));
    };
    let saved = Saved::read(source)?;
    if saved.tests.is_empty() {
        return Err(Diagnostic::new(format!("{} has no tests", source.name)));
    }
    let fitted = saved.tests.iter().zip(1..).map(|(saved, number)| {
        let name = saved.name.clone().unwrap_or_else(|| format!("test {number}"));
        let test = saved.fit_given(hopeful, true).map_err(|misfit| {
            let (step, transition) = (misfit.position + 1, &saved.steps[misfit.position].transition);
            Diagnostic::new(format!(
                "{} no longer fits the model: {name}, step {step} (`{transition}`): {}",
                source.name, misfit.reason
            ))
            .help("`traipse generate --extend` keeps the tests that still fit, and replaces the others")
        })?;
        Ok(test.named(name))
    });
    Ok((fitted.collect::<Result<_>>()?, None))
}

impl Campaign<'_, '_> {
    pub fn is_over(&self) -> bool {
        let is_stopped =
            self.crew.stopped().is_some() || self.stage.watch.interrupted() || self.ledger.results.error.is_some();
        is_stopped || self.ledger.failures.len() >= self.stage.options.max_failures
    }

    /// This shard's tests: the longest are dealt first, each to the shard with the fewest steps. The first shard also
    /// answers for the transitions that no test has.
    fn share(&mut self, tests: Vec<Test>, planned: Option<&Summary>) -> Vec<Test> {
        let (Stage { model, options, .. }, known) = (self.stage, &mut self.ledger.known);
        let edges = |test: &Test| {
            Vec::from_iter(test.transitions().iter().flat_map(|&id| model[id].edges()).map(|edge| edge.index()))
        };
        let (index, count) = options.shard;
        if let Some(planned) =
            planned.filter(|_| index == 1 && options.generate.cover.contains(&Criterion::Transitions))
        {
            known.hoped.insert_range(..);
            tests.iter().flat_map(edges).for_each(|edge| known.hoped.remove(edge));
            let infeasible: rustc_hash::FxHashSet<&str> =
                planned.infeasible.iter().map(|it| it.target.as_str()).collect();
            let is_possible =
                |&edge: &usize| !planned.unknown.is_empty() && !infeasible.contains(&*model.edges[edge].id);
            known.wanted.extend(known.hoped.ones().filter(is_possible));
        }
        let mut order: Vec<usize> = (0..tests.len()).collect();
        order.sort_by_key(|&position| std::cmp::Reverse(tests[position].transitions().len()));
        let (mut loads, mut is_own) = (vec![0; count.min(tests.len())], vec![false; tests.len()]);
        for position in order {
            let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or_default();
            loads[lightest] += tests[position].transitions().len() + 1;
            is_own[position] = lightest + 1 == index;
        }
        let mut own: Vec<Test> =
            tests.into_iter().zip(is_own).filter(|(_, is_own)| *is_own).map(|(test, _)| test).collect();
        known.wanted.extend(own.iter().flat_map(edges));
        if own.is_empty() && index == 1 {
            // Even so, the system may choose a way, or the adapter set what a first step needs.
            own = self.plan(Vec::new());
            own.extend(own.is_empty().then(|| Test::default().named("test 1".into())));
        }
        own
    }

    /// Runs tests and shrinks their failures. Gives the tests that take up what these had to leave.
    fn round(&mut self, tests: &[Test]) -> Vec<Test> {
        let (stage, known) = (self.stage, self.ledger.known.clone());
        let failures = Some(self.ledger.failures.len()).filter(|&count| count > 0);
        let phase = failures.map_or("running".into(), |count| format!("running around {}", plural(count, "failure")));
        stage.begin_phase(phase, tests.iter().map(|test| test.transitions().len() as u64).sum());
        let numbered: Vec<(usize, &Test)> = tests.iter().enumerate().collect();
        let mut ran = self.crew.map(&numbered, |driver, &(position, test)| {
            let fresh = || Detour::new(stage, &known, position < KEEN_TESTS);
            let mut detour = fresh();
            let trial = driver.drive(test.name.as_deref().unwrap_or_default(), &known.excused, |live| {
                detour = fresh();
                detour.follow(live, test)
            });
            (trial, detour.declined, detour.opening)
        });
        ran.resize_with(tests.len(), || (Trial { end: End::Stopped, ..Trial::default() }, Default::default(), None));
        let (mut failing, mut broken_off, mut openings) = (Vec::new(), Vec::new(), Vec::<Test>::new());
        for (test, (mut trial, declined, opening)) in tests.iter().zip(ran) {
            declined.into_iter().for_each(|(edge, times)| self.ledger.known.declined[edge] += times);
            openings.extend(opening.map(|steps| trial.path.moves().into_iter().take(steps).collect()));
            self.ledger.note(&mut trial);
            let taken = trial.path.transitions().len();
            if matches!(trial.end, End::Failed(_) | End::Inconclusive(..)) && taken < test.transitions().len() {
                broken_off.push((test, if taken > LONGEST_RERUN { taken } else { 0 }, taken));
            }
            if stage.options.explore > 0 {
                self.passed.push(
                    trial
                        .path
                        .moves()
                        .into_iter()
                        .take(taken - usize::from(trial.miss().is_some() && taken > 0))
                        .collect(),
                );
            }
            if self.ledger.record(test.name.as_deref().unwrap_or_default(), &trial) {
                failing.push(trial);
            }
        }
        self.shrink(failing);
        let (options, known) = (stage.options, &self.ledger.known);
        // The planner covers transitions. A suite with other aims keeps as much of its own data and order as it can.
        let is_plain =
            options.suite.is_none() && options.generate.k == 1 && options.generate.cover == [Criterion::Transitions];
        let detour = Detour::new(stage, known, false);
        let sifted = broken_off.into_iter().filter(|_| !is_plain).filter_map(|(test, skipped, taken)| {
            let rest = detour.sift(test.steps().skip(skipped));
            (rest.len() > detour.sift(test.steps().take(taken).skip(skipped)).len()).then(|| rest.into_iter().collect())
        });
        openings.dedup();
        openings.retain(|_| known.hoped.ones().any(|edge| known.is_open(edge)));
        openings.into_iter().take(KEEN_TESTS).chain(sifted).collect()
    }

    /// The next round: `tests`, and tests for the wanted edges that those do not have.
    fn plan(&mut self, mut tests: Vec<Test>) -> Vec<Test> {
        let (model, known) = (self.stage.model, &self.ledger.known);
        let mut open: rustc_hash::FxHashSet<usize> = known.wanted.ones().filter(|&edge| known.is_open(edge)).collect();
        for edge in tests.iter().flat_map(Test::transitions).flat_map(|&id| model[id].edges()) {
            open.remove(&edge.index());
        }
        tests.extend(Detour::new(self.stage, known, false).cover(None, &open));
        self.number(tests)
    }

    /// A last round, for what lies behind an edge that has failed but has also passed. Each edge gets a short test
    /// of its own, since any of them may fail there again.
    fn plan_through_failures(&mut self) -> Vec<Test> {
        let (model, known, mut hopeful) = (self.stage.model, &self.ledger.known, self.ledger.known.clone());
        known.avoided.ones().filter(|&edge| known.covered[edge] > 0).for_each(|edge| hopeful.avoided.remove(edge));
        let (detour, mut tests) = (Detour::new(self.stage, &hopeful, false), Vec::<Test>::new());
        let blocked = known.wanted.ones().filter(|&edge| known.is_open(edge) && hopeful.avoided != known.avoided);
        for edge in blocked.take(LAST_TRIES) {
            let mut planned = tests.iter().flat_map(Test::transitions).flat_map(|&id| model[id].edges());
            if planned.all(|other| other.index() != edge) {
                tests.extend(detour.cover(None, &[edge].into_iter().collect()));
            }
        }
        self.number(tests)
    }

    fn number(&mut self, tests: Vec<Test>) -> Vec<Test> {
        let named = tests.into_iter().map(|test| {
            self.detours += 1;
            test.named(format!("detour {}", self.detours))
        });
        named.collect()
    }

    /// Shrinks the trials of newly recorded failures.
    pub fn shrink(&mut self, failing: Vec<Trial>) {
        let (known, budget) = (&self.ledger.known, self.stage.options.shrink);
        let steps = failing.iter().map(|trial| budget * trial.path.transitions().len().min(4) as u64).sum();
        self.stage.begin_phase(format!("shrinking {}", plural(failing.len(), "failure")), steps);
        let mut shrunk = self.crew.map(&failing, |driver, trial| shrink::shrink(driver, known, trial)).into_iter();
        for trial in failing {
            let (smaller, reproduced) = shrunk.next().unwrap_or_default();
            self.ledger.reproduce(&smaller.unwrap_or(trial), reproduced);
        }
    }
}
