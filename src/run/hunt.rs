//! `--explore`: a search, after coverage, for data on which the system and the model disagree.
//!
//! It spends a budget of steps on four things in turn: the boundaries of guards, data next to the model's limits and
//! constants, the slopes of replies (`gradient`), and random walks that prefer pairs of transitions not yet seen and end at
//! the limit of a guard.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rustc_hash::FxHashSet;

use super::campaign::Campaign;
use super::detour::Detour;
use super::driver::Trial;
use super::gradient;
use super::probes::{self, Probes};
use crate::diagnostic::Result;
use crate::explore::{Explorer, Goal, Move};
use crate::generate::{Criterion, Options, generate};
use crate::model::{Configuration, Data, Domain, Model, TransitionId};
use crate::search::{Gene, Rng, stream};
use crate::suite::Test;

/// Tests are planned and run in batches of this size, so that the result does not depend on the number of jobs.
const BATCH: usize = 16;
/// A wait of so many milliseconds on a real clock costs as much as a step.
pub const WAIT_IN_A_STEP: f64 = 5.0;
/// How many ways to each edge are probed, the shortest among them.
const WAYS: usize = 3;
const LONGEST_WAY: usize = 300;
const WALK: usize = 40;
const PATIENCE: usize = 400;
/// The explorer's work that may go into preparing the way for one argument's values.
const PREPARING_WORK: u64 = 200_000;

struct Hunt<'c, 'a, 'w> {
    campaign: &'c mut Campaign<'a, 'w>,
    model: &'a Model,
    explorer: Explorer<'a>,
    probes: Probes<'a>,
    rng: Rng,
    pairs: FxHashSet<(TransitionId, TransitionId)>,
    spent: f64,
    tests: usize,
}

pub fn hunt(campaign: &mut Campaign) -> Result<()> {
    let (stage, model) = (campaign.stage, campaign.stage.model);
    let (options, budget) = (&stage.options.generate, stage.options.explore as f64);
    let margin = campaign.crew.margin();
    let (explorer, probes) = (Explorer::new(model, &[], stage.watch), Probes::new(stage.hopeful, margin));
    let rng = stream(options.seed, stage.options.shard.0 as u64);
    let mut hunt = Hunt {
        campaign,
        model: stage.hopeful,
        explorer,
        probes,
        rng,
        pairs: FxHashSet::default(),
        spent: 0.0,
        tests: 0,
    };
    hunt.learn();

    let cover = vec![Criterion::Conditions, Criterion::Boundaries];
    let boundaries = generate(model, &Options { cover, k: 1, extend: None, margin, ..options.clone() }, stage.watch)?;
    for test in &boundaries.tests {
        hunt.run_around_failures(test, 0.2 * budget);
    }
    // The first wait may have come only now, and shown the clock.
    hunt.probes = Probes::new(stage.hopeful, hunt.campaign.crew.margin());
    let ways = hunt.ways();
    hunt.probe(&ways, 0.6 * budget);
    hunt.descend(&ways, 0.3 * budget);
    while hunt.can_spend(budget) && !ways.is_empty() {
        let walks = (0..BATCH).map(|_| hunt.walk(&ways)).collect();
        hunt.run(walks);
    }
    Ok(())
}

impl Hunt<'_, '_, '_> {
    fn can_spend(&self, limit: f64) -> bool {
        self.spent < limit && !self.campaign.is_over()
    }

    /// Keeps the explorer away from what fails.
    fn learn(&mut self) {
        let (stage, known) = (self.campaign.stage, &self.campaign.ledger.known);
        let shunned = self.model.transition_ids().filter(|&id| known.shuns(self.model, id, 0));
        self.explorer = Explorer::new(stage.model, &[], stage.watch);
        self.explorer.avoided.extend(shunned.map(TransitionId::index));
        stage.begin_phase("exploring".into(), stage.options.explore);
        stage.steps_in_phase.store(self.spent as u64, std::sync::atomic::Ordering::Relaxed);
    }

    fn is_clear(&self, moves: &[Move]) -> bool {
        moves.iter().all(|(id, _)| !self.explorer.avoided.contains(id.index()))
    }

    /// The milliseconds that moves would wait on a real clock.
    fn real_waits(&self, moves: &[Move]) -> f64 {
        let (mut at, is_real) = (self.model.start(), self.campaign.crew.is_on_real_clock());
        let waits =
            moves.iter().map_while(|(id, data)| Some(self.model.step(&mut at, *id, data).ok()?.attempt.wait.high));
        if is_real { waits.sum() } else { 0.0 }
    }

    /// Runs those tests that avoid the known failures, and whose waits the budget can bear.
    fn run(&mut self, mut tests: Vec<Vec<Move>>) {
        self.spent += tests.len() as f64;
        let mut left = self.campaign.stage.options.explore as f64 - self.spent;
        tests.retain(|moves| {
            let price = self.real_waits(moves) / WAIT_IN_A_STEP;
            let is_kept = self.is_clear(moves) && price <= left.max(0.0);
            left -= if is_kept { price } else { 0.0 };
            is_kept
        });
        let named: Vec<_> = tests
            .into_iter()
            .zip(self.tests + 1..)
            .map(|(moves, number)| (format!("exploration {number}"), moves))
            .collect();
        let excused = &self.campaign.ledger.known.excused;
        let trials = self.campaign.crew.map(&named, |driver, (name, moves)| driver.roam(name, excused, moves));
        self.absorb(trials);
    }

    /// Takes in trials, and shrinks those that show a new failure.
    fn absorb(&mut self, trials: Vec<Trial>) {
        let (ledger, mut failing) = (&mut self.campaign.ledger, Vec::new());
        for mut trial in trials {
            let path = trial.path.transitions();
            self.tests += 1;
            self.spent += path.len() as f64 + trial.waited / WAIT_IN_A_STEP;
            self.pairs.extend(path.windows(2).map(|pair| (pair[0], pair[1])));
            ledger.results.explored += path.len() as u64;
            ledger.note(&mut trial);
            if trial.miss().is_some_and(|miss| !ledger.failures.contains_key(&miss.signature)) {
                ledger.record(&format!("exploration {}", self.tests), &trial);
                failing.push(trial);
            }
        }
        if !failing.is_empty() {
            self.campaign.shrink(failing);
            self.learn();
        }
    }

    fn run_around_failures(&mut self, test: &Test, limit: f64) {
        let mut failures = usize::MAX;
        while self.can_spend(limit) && failures != self.campaign.ledger.failures.len() {
            failures = self.campaign.ledger.failures.len();
            let steps = test.steps().take(limit as usize);
            let moves = Detour::new(self.campaign.stage, &self.campaign.ledger.known, false).sift(steps);
            self.run(vec![moves]);
        }
    }

    fn shortest(&mut self, from: Configuration, goals: &[Goal]) -> Option<Vec<Move>> {
        self.explorer.origin = from;
        self.explorer.shortest(goals, PATIENCE, |_| true).map(|shortest| shortest.moves)
    }

    /// Traces that end in each covered transition: first the shortest of each, and then some that the suite took.
    fn ways(&mut self) -> Vec<Vec<Move>> {
        let (model, passed) = (self.model, std::mem::take(&mut self.campaign.passed));
        let mut taken = indexmap::IndexMap::<TransitionId, Vec<(&Test, usize)>>::new();
        for test in &passed {
            for (position, &id) in test.transitions().iter().enumerate() {
                taken.entry(id).or_default().extend((position < LONGEST_WAY).then_some((test, position)));
            }
        }
        // The budget could not visit more.
        taken.truncate(self.campaign.stage.options.explore as usize / 10);
        let mut ways = Vec::new();
        for (&id, places) in &taken {
            let shortest = self.shortest(model.start(), &[id.into()]).map(|moves| self.probes.with_margin(moves));
            let chosen = places.first().into_iter().chain(places.last()).take(WAYS - 1);
            let mut own: Vec<Vec<Move>> = Vec::from_iter(shortest);
            own.extend(
                chosen.map(|(test, last)| test.steps().take(last + 1).map(|(id, data)| (id, data.clone())).collect()),
            );
            own.dedup();
            ways.extend(own.into_iter().filter(|way| self.probes.end_of(way).is_some()).enumerate());
        }
        ways.sort_by_key(|(rank, _)| *rank);
        ways.into_iter().map(|(_, way)| way).collect()
    }

    /// Varies the last step of each way. The shortest ways come first, each with its likeliest variants.
    fn probe(&mut self, ways: &[Vec<Move>], limit: f64) {
        let (mut queue, mut seen) = (Vec::new(), FxHashSet::default());
        for way in ways {
            let Some(((id, base), before)) = way.split_last() else { continue };
            let (Some(at), is_first) = (self.probes.end_of(before), seen.insert(*id)) else { continue };
            let variants = self.probes.all(&at, *id, base);
            let tail = self.look_at_effects(way);
            let far = if is_first { self.far_values(*id, base, &variants) } else { Vec::new() };
            let near = std::iter::once(base.clone()).chain(variants).map(|data| [before, &[(*id, data)]].concat());
            for (rank, moves) in near.chain(far).enumerate() {
                queue.push((
                    (rank + 8) * (moves.len() + tail.len()) * if is_first { 1 } else { 4 },
                    moves,
                    tail.clone(),
                ));
            }
        }
        queue.sort_by_key(|(cost, ..)| *cost);
        for batch in queue.chunks(BATCH) {
            if !self.can_spend(limit) {
                return;
            }
            let tests = batch.iter().map(|(_, moves, tail)| self.go_on(moves.clone(), tail, 2)).collect();
            self.run(tests);
        }
    }

    /// Traces to those values of a transition's arguments that only another configuration allows.
    fn far_values(&mut self, id: TransitionId, base: &Data, near: &[Data]) -> Vec<Vec<Move>> {
        let (model, mut found) = (self.model, Vec::new());
        let reads_variables = model[id].rules.guard.as_ref().is_some_and(|guard| !guard.root.reads().is_empty());
        for position in probes::sites(model, id).flatten().filter(|_| reads_variables) {
            let values = self.probes.constant_values(&model.parameters(id)[position].domain);
            let missing =
                values.into_iter().filter(|value| near.iter().chain([base]).all(|data| data.args[position] != *value));
            let deadline = self.explorer.work() + PREPARING_WORK;
            for value in missing.take(4 * BATCH) {
                if self.explorer.work() > deadline {
                    break;
                }
                let when = probes::exactly(model, id, &probes::with(base, Some(position), value));
                let moves = self.shortest(model.start(), &[Goal { when, ..id.into() }]);
                found.extend(
                    moves.filter(|moves| moves.len() < LONGEST_WAY).map(|moves| self.probes.with_margin(moves)),
                );
            }
        }
        found
    }

    /// The shortest steps after `way` whose replies show the variables that its last step changes.
    fn look_at_effects(&mut self, way: &[Move]) -> Vec<Move> {
        let (model, mut moves) = (self.model, way.to_vec());
        let shows =
            |id: TransitionId, slot| model[id].rules.expectations().any(|script| script.root.reads().contains(&slot));
        let written = way
            .last()
            .into_iter()
            .flat_map(|(id, _)| model[*id].rules.effects())
            .flat_map(|script| script.root.writes());
        for slot in written.collect::<indexmap::IndexSet<_>>().into_iter().take(4) {
            let is_shown = moves[way.len() - 1..].iter().any(|(id, _)| shows(*id, slot));
            let goals: Vec<Goal> =
                model.transition_ids().filter(|&id| !is_shown && shows(id, slot)).map(Goal::from).collect();
            if let Some(at) = self.probes.end_of(&moves).filter(|_| !goals.is_empty()) {
                moves.extend(self.shortest(at, &goals).into_iter().flatten());
            }
        }
        moves.split_off(way.len())
    }

    /// Adds the moves of `tail` that are valid, and then some random steps.
    fn go_on(&mut self, mut moves: Vec<Move>, tail: &[Move], steps: usize) -> Vec<Move> {
        let Some(mut at) = self.probes.end_of(&moves) else { return moves };
        let mut tail = tail.iter();
        for _ in 0..tail.len() + steps {
            let planned = tail.next().filter(|(id, data)| self.probes.is_valid(&at, *id, data)).cloned();
            let Some((id, data)) = planned.or_else(|| self.random_step(&at, moves.last().map(|(id, _)| *id))) else {
                break;
            };
            if self.model.step(&mut at, id, &data).is_err() {
                break;
            }
            self.pairs.extend(moves.last().map(|(last, _)| (*last, id)));
            moves.push((id, data));
        }
        moves
    }

    fn walk(&mut self, ways: &[Vec<Move>]) -> Vec<Move> {
        let way = ways.choose(&mut self.rng).filter(|way| self.is_clear(way)).cloned().unwrap_or_default();
        let steps = self.rng.random_range(1..=WALK);
        let moves = self.go_on(way, &[], steps);
        self.end_at_a_limit(moves)
    }

    /// Goes on to the limit of some guard whose variables the moves have changed. No reply may show such a variable,
    /// and then a wrong value matters only there.
    fn end_at_a_limit(&mut self, mut moves: Vec<Move>) -> Vec<Move> {
        let (model, start) = (self.model, self.model.start());
        let Some(at) = self.probes.end_of(&moves) else { return moves };
        let has_changed = |slot: &usize| at.values[*slot] != start.values[*slot] && !model.clocks().contains(slot);
        let depends =
            |id: &TransitionId| model[*id].rules.guard.iter().any(|it| it.root.reads().iter().any(has_changed));
        let Some(id) = model.transition_ids().filter(depends).choose(&mut self.rng) else { return moves };
        let Some(mut tail) = self.shortest(at, &[id.into()]) else { return moves };
        let Some((id, data)) = tail.pop() else { return moves };
        let walked = moves.len();
        moves.extend(tail);
        match self.probes.end_of(&moves).filter(|at| self.probes.is_valid(at, id, &data)) {
            Some(at) => moves.push((id, self.probes.tight(&at, id, &data).into_iter().next().unwrap_or(data))),
            None => moves.truncate(walked),
        }
        self.probes.with_margin(moves)
    }

    fn random_step(&mut self, at: &Configuration, last: Option<TransitionId>) -> Option<Move> {
        let model = self.model;
        let mut ids: Vec<_> =
            model.leaving(at.state).iter().copied().filter(|id| !self.explorer.avoided.contains(id.index())).collect();
        ids.shuffle(&mut self.rng);
        // Repeating a step is what drives a counter to a limit that the model does not have.
        let repeats = self.rng.random_bool(0.25);
        ids.sort_by_key(|&id| last.map(|last| (self.pairs.contains(&(last, id)), repeats && id != last)));
        let (id, mut data) = ids.into_iter().find_map(|id| Some((id, self.explorer.data_for(at, &id.into())?)))?;
        for position in probes::sites(model, id).flatten() {
            let value = match (self.rng.random_range(0..3), &model.parameters(id)[position].domain) {
                (0, &Domain::Whole(low, high)) => Gene::whole(low, high).sample(&mut self.rng).into(),
                (0, &Domain::Real(low, high)) => Gene { low, high, decimals: 3 }.sample(&mut self.rng).into(),
                (1, Domain::Whole(..) | Domain::Real(..)) => continue,
                (_, domain) => self.probes.constant_values(domain).choose(&mut self.rng)?.clone(),
            };
            data = Some(probes::with(&data, Some(position), value))
                .filter(|it| self.probes.is_valid(at, id, it))
                .unwrap_or(data);
        }
        if !self.probes.is_valid(at, id, &data) || self.rng.random_bool(0.3) {
            data = self.probes.tight(at, id, &data).choose(&mut self.rng).cloned().unwrap_or(data);
        }
        Some((id, data))
    }

    /// Follows the slopes of the replies to the first way of each transition that has any.
    fn descend(&mut self, ways: &[Vec<Move>], budget: f64) {
        let mut seen = FxHashSet::default();
        let is_first = |way: &&Vec<Move>| way.last().is_some_and(|(id, _)| seen.insert(*id));
        let slopes: Vec<_> = ways.iter().filter(is_first).flat_map(|way| gradient::slopes(self.model, way)).collect();
        let (share, limit) = (budget / slopes.len().max(1) as f64, self.spent + budget);
        let seed = self.campaign.stage.options.generate.seed;
        for batch in slopes.chunks(BATCH) {
            let batch: Vec<_> = batch
                .iter()
                .filter(|slope| self.can_spend(limit) && self.is_clear(slope.way))
                .zip(self.tests..)
                .collect();
            let excused = &self.campaign.ledger.known.excused;
            let trials = self.campaign.crew.map(&batch, |driver, (slope, number)| {
                slope.descend(driver, excused, share, stream(seed, *number as u64), *number)
            });
            self.absorb(trials.into_iter().flatten().collect());
        }
    }
}
