//! Makes a failing test as small as it can be, in steps and then in data, while it stays a test of the model.
//!
//! Cutting steps at random nearly always breaks a test of a state machine. So candidates come from the model: the
//! shortest trace to the failing step, the shortest through one earlier step, and the test without one of its loops,
//! with its data solved anew where a guard no longer holds. Only valid candidates cost a run.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashSet, FxHasher};

use super::driver::{Driver, End, Signature, Trial};
use super::ledger::Knowledge;
use super::probes::{self, Probes, Site};
use crate::explore::{Explorer, Goal, Move};
use crate::model::{Data, Model, TransitionId};
use crate::script::Value;
use crate::solve::Task;

/// A run costs one more unit of the budget for so many steps, and for so many milliseconds of waiting.
const STEPS_IN_A_UNIT: f64 = 200.0;
const WAIT_IN_A_UNIT: f64 = 40.0;
/// Candidates that are worked out and found invalid, for each unit of the budget.
const CANDIDATES_IN_A_UNIT: f64 = 40.0;
/// How often a reproduction is run again to tell whether it is steady: at least, and if that is cheap.
const RERUNS: [u32; 2] = [3, 12];
/// How often a candidate is run if the failure is flaky, or the system may go another way.
const TRIES: usize = 6;
/// Up to this length, every candidate is also tried with its last step at the limits of its guard.
const SHORT: usize = 16;
const PATIENCE: usize = 3000;

struct Shrinker<'s, 'a> {
    driver: &'s mut Driver<'a>,
    model: &'a Model,
    explorer: Explorer<'a>,
    probes: Probes<'a>,
    excused: FixedBitSet,
    signature: Signature,
    /// Whether the adapter sets variables, so that only a run shows whether a candidate is valid.
    is_steered: bool,
    is_flaky: bool,
    moves: Vec<Move>,
    /// The trial of `moves`, once they have changed.
    best: Option<Trial>,
    tried: FxHashSet<u64>,
    budget: f64,
}

/// A smaller trial with the same failure, and how often that failed again of how many reruns.
pub fn shrink(driver: &mut Driver, known: &Knowledge, trial: &Trial) -> (Option<Trial>, (u32, u32)) {
    let (stage, model) = (driver.stage, driver.stage.hopeful);
    let Some(signature) = trial.miss().map(|miss| miss.signature).filter(|_| stage.options.shrink > 0) else {
        return Default::default();
    };
    let (mut explorer, mut excused) = (Explorer::new(stage.model, &[], stage.watch), known.excused.clone());
    let passed: FxHashSet<_> = trial.path.transitions().iter().collect();
    let shunned = model.transition_ids().filter(|id| known.shuns(model, *id, 0) && !passed.contains(id));
    explorer.avoided.extend(shunned.map(TransitionId::index));
    if let (Some(edge), "takes") = signature {
        excused.remove(edge.index());
    }
    let probes = Probes::new(model, if driver.pace.is_real() { stage.options.generate.margin } else { 0.0 });
    let (moves, is_steered, budget) = (trial.path.moves(), !trial.sets.is_empty(), stage.options.shrink as f64);
    let (best, tried, is_flaky) = (None, FxHashSet::default(), false);
    let mut shrinker = Shrinker {
        driver,
        model,
        explorer,
        probes,
        excused,
        signature,
        is_steered,
        is_flaky,
        moves,
        best,
        tried,
        budget,
    };
    shrinker.shrink();
    let mut reproduced = shrinker.rerun();
    if 0 < reproduced.0 && reproduced.0 < reproduced.1 {
        (shrinker.is_flaky, shrinker.budget) = (true, budget);
        shrinker.tried.clear();
        shrinker.shrink();
        reproduced = Some(shrinker.rerun()).filter(|(failed, runs)| failed < runs).unwrap_or(reproduced);
    }
    (shrinker.best, reproduced)
}

impl Shrinker<'_, '_> {
    fn shrink(&mut self) {
        if self.signature.0.is_none() {
            self.accepts(Vec::new());
            return;
        }
        loop {
            while self.can_go_on() && (self.reroute() || self.cut_loops() || self.bridge() || self.merge()) {}
            if !(self.can_go_on() && self.simplify()) {
                return;
            }
        }
    }

    fn can_go_on(&self) -> bool {
        self.budget > 0.0 && self.driver.stopped.is_none() && !self.driver.stage.watch.interrupted()
    }

    /// Whether a run fails in the same way. None if it gives no verdict on the last step.
    fn fails(&mut self, moves: &[Move]) -> (Option<bool>, Trial) {
        let trial = self.driver.replay("shrinking", &self.excused, moves);
        self.budget -= 1.0 + moves.len() as f64 / STEPS_IN_A_UNIT + trial.waited / WAIT_IN_A_UNIT;
        let verdict = match &trial.end {
            End::Failed(miss) => Some(miss.signature == self.signature),
            End::Passed => Some(false),
            End::Diverged | End::Inconclusive(..) | End::Stopped => None,
        };
        (verdict, trial)
    }

    fn rerun(&mut self) -> (u32, u32) {
        let (moves, mut counts, mut spent) = (self.moves.clone(), (0, 0), 0.0);
        for _ in 0..4 * RERUNS[1] {
            let is_enough = counts.1 >= RERUNS[usize::from(spent < 2.0 * f64::from(RERUNS[1]))];
            if is_enough || self.driver.stopped.is_some() {
                break;
            }
            let before = self.budget;
            if let (Some(fails), _) = self.fails(&moves) {
                counts = (counts.0 + u32::from(fails), counts.1 + 1);
            }
            spent += before - self.budget;
        }
        counts
    }

    /// Runs a candidate that is valid, new and smaller, and keeps it if it fails.
    fn accepts(&mut self, moves: Vec<Move>) -> bool {
        let mut hasher = FxHasher::default();
        moves.iter().for_each(|(id, data)| (id, data.wait.to_bits().swap_bytes(), &data.args).hash(&mut hasher));
        if !self.can_go_on() || self.size(&moves) >= self.size(&self.moves) || !self.tried.insert(hasher.finish()) {
            return false;
        }
        for _ in 0..TRIES {
            match self.fails(&moves) {
                (Some(true), trial) => {
                    (self.moves, self.best) = (trial.path.moves(), Some(trial));
                    return true;
                }
                (Some(false), _) if !self.is_flaky => break,
                (None, _) if self.is_steered || !self.can_go_on() => break,
                _ => {}
            }
        }
        false
    }

    /// Fewer steps come first, and then plainer data.
    fn size(&self, moves: &[Move]) -> (usize, f64) {
        let weights = moves.iter().flat_map(|(id, data)| {
            probes::sites(self.model, *id).map(|site| distance(&probes::get(data, site), &self.plainest(*id, site)))
        });
        (moves.len(), weights.sum())
    }

    fn plainest(&self, id: TransitionId, site: Site) -> Value {
        site.map_or(Value::Number(0.0), |position| self.model.parameters(id)[position].domain.plainest())
    }

    /// Tries moves whose states fit together, with other data if they need it.
    fn offer(&mut self, mut moves: Vec<Move>) -> bool {
        self.budget -= (1.0 + moves.len() as f64 / STEPS_IN_A_UNIT) / CANDIDATES_IN_A_UNIT;
        if !self.can_go_on() || moves.len() > self.moves.len() {
            return false;
        }
        if self.probes.end_of(&moves).is_none() {
            if self.is_steered {
                return self.accepts(moves);
            }
            let (path, hint): (Vec<TransitionId>, Vec<Data>) = moves.into_iter().unzip();
            let (strict, start) = (self.driver.stage.model, self.model.start());
            let solve = |model| Task { hint: &hint, ..Task::new(model, &start, &path) }.solve().ok();
            let Some(data) = solve(strict) else { return false };
            moves = self.probes.with_margin(path.into_iter().zip(data).collect());
        }
        let Some(((id, last), before)) =
            moves.split_last().filter(|_| moves.len() <= SHORT && moves.len() < self.moves.len())
        else {
            return self.accepts(moves);
        };
        let variants = self.probes.end_of(before).map(|at| self.probes.tight(&at, *id, last)).unwrap_or_default();
        let variants = variants.into_iter().take(4).map(|data| [before, &[(*id, data)]].concat());
        std::iter::once(moves.clone()).chain(variants).any(|moves| self.accepts(moves))
    }

    /// The shortest way from the end of `before` to a move's edge, followed by the move with its own data or, if
    /// `is_exact` is not asked, with any.
    fn reach(&mut self, before: &[Move], (id, data): &Move, is_exact: bool) -> Option<Vec<Move>> {
        let model = self.model;
        self.explorer.origin = self.probes.end_of(before)?;
        let when = is_exact.then(|| probes::exactly(model, *id, data)).flatten();
        let copies = model.transition_ids().filter(|&copy| model[copy].edge == model[*id].edge);
        let goals: Vec<Goal> = copies.map(|copy| Goal { when: when.clone(), ..Goal::from(copy) }).collect();
        let mut moves = self.explorer.shortest(&goals, PATIENCE, |_| true)?.moves;
        self.budget -= 0.25;
        if let Some((_, last)) = moves.last_mut().filter(|_| is_exact) {
            *last = Data { wait: if data.wait > 0.0 { data.wait } else { last.wait }, args: data.args.clone() };
        }
        let moves = [before, &moves].concat();
        Some(if is_exact && data.wait > 0.0 { moves } else { self.probes.with_margin(moves) })
    }

    /// Tries the shortest way to the failing step, then to the last few steps, then through one earlier step.
    fn reroute(&mut self) -> bool {
        let (moves, last) = (self.moves.clone(), self.moves.len() - 1);
        let tails = (0..).map(|power| (1usize << power) - 1).take_while(|&length| length < last);
        for (position, is_exact) in tails.flat_map(|length| [(last - length, true), (last - length, false)]) {
            if self.can_go_on()
                && self
                    .reach(&[], &moves[position], is_exact)
                    .is_some_and(|head| self.offer([&head, &moves[position + 1..]].concat()))
            {
                return true;
            }
        }
        let mut seen = FxHashSet::default();
        let causes = moves[..last].iter().rev().filter(|(id, data)| seen.insert((*id, data.args.clone())));
        for cause in causes.take(4 * SHORT) {
            let Some(head) =
                self.can_go_on().then(|| self.reach(&[], cause, true)).flatten().filter(|head| head.len() < last)
            else {
                continue;
            };
            for is_exact in [true, false] {
                if self.reach(&head, &moves[last], is_exact).is_some_and(|moves| self.offer(moves)) {
                    return true;
                }
            }
        }
        false
    }

    /// Takes out stretches that end in the state where they began, long ones first.
    fn cut_loops(&mut self) -> bool {
        let (model, length) = (self.model, self.moves.len());
        let mut most = length;
        while most > 0 && self.can_go_on() {
            let mut start = 0;
            while start + 1 < self.moves.len() && self.can_go_on() {
                let state = model[self.moves[start].0].from;
                let ends = (start + 1 + most / 2..=(start + most).min(self.moves.len() - 1)).rev();
                let ends: Vec<usize> = ends
                    .filter(|&end| model[self.moves[end].0].from == state)
                    .take(if most > SHORT { 1 } else { SHORT })
                    .collect();
                if !ends.iter().any(|&end| self.splice(start..end, &[])) {
                    start += ends.first().map_or(1, |end| if most > SHORT { end - start } else { 1 });
                }
            }
            most /= 2;
        }
        self.moves.len() < length
    }

    /// Puts `middle` in place of some steps. The step after them may need their time to pass.
    fn splice(&mut self, cut: std::ops::Range<usize>, middle: &[Move]) -> bool {
        let moves = [&self.moves[..cut.start], middle, &self.moves[cut.end..]].concat();
        let (mut patient, waited) =
            (moves.clone(), self.moves[cut.clone()].iter().map(|(_, data)| data.wait).sum::<f64>());
        patient[cut.start + middle.len()].1.wait += waited;
        self.offer(moves) || waited > 0.0 && self.offer(patient)
    }

    /// Replaces a few steps by a single one between the same states.
    fn bridge(&mut self) -> bool {
        let (model, length) = (self.model, self.moves.len());
        let stretches =
            (2..length.min(SHORT)).rev().flat_map(|width| (0..length - width).map(move |start| start..start + width));
        for cut in stretches {
            let (from, to) = (model[self.moves[cut.start].0].from, model[self.moves[cut.end].0].from);
            for &id in model.leaving(from).iter().filter(|&&id| model[id].to == to && from != to) {
                if !self.explorer.avoided.contains(id.index())
                    && self.splice(cut.clone(), &[(id, model.plainest_data(id))])
                {
                    return true;
                }
            }
        }
        false
    }

    /// Replaces two loops on one transition by one that carries the sum of their numbers.
    fn merge(&mut self) -> bool {
        let (model, moves) = (self.model, self.moves.clone());
        for (first, (id, data)) in moves.iter().enumerate().filter(|(_, (id, _))| model[*id].from == model[*id].to) {
            let Some(second) = (first + 1..moves.len()).find(|&later| moves[later].0 == *id) else { continue };
            let mut merged = moves.clone();
            for (own, other) in merged[second].1.args.iter_mut().zip(&data.args) {
                if let (Value::Number(own), Value::Number(other)) = (own, other) {
                    *own += other;
                }
            }
            merged.remove(first);
            if merged[second - 1] != moves[second] && self.probes.end_of(&merged).is_some() && self.accepts(merged) {
                return true;
            }
        }
        false
    }

    /// Moves each argument and wait towards its plainest value.
    fn simplify(&mut self) -> bool {
        let before = self.size(&self.moves);
        let plain = self.moves.iter().map(|(id, _)| (*id, self.model.plainest_data(*id))).collect();
        self.offer(plain);
        let mut position = 0;
        while position < self.moves.len() && self.can_go_on() {
            for site in probes::sites(self.model, self.moves[position].0) {
                if self.moves.len() == before.0 {
                    self.simplify_site(position, site);
                }
            }
            position += 1;
        }
        self.size(&self.moves) < before
    }

    fn simplify_site(&mut self, position: usize, site: Site) {
        let (id, data) = self.moves[position].clone();
        let (own, plain) = (probes::get(&data, site), self.plainest(id, site));
        if own == plain || self.put(position, site, plain.clone()) || site.is_none() && self.driver.pace.is_real() {
            return;
        }
        match (own, plain) {
            (Value::Number(mut bad), Value::Number(mut good)) => {
                // A failure at one value alone is not worth a search.
                let near = if bad.fract() == 0.0 { bad + (good - bad).signum() } else { bad.round() };
                let halfway = |good: f64, bad: f64| f64::midpoint(good, bad).trunc();
                match [halfway(good, bad), near].into_iter().find(|&number| self.put(position, site, number.into())) {
                    Some(number) => bad = number,
                    None => return,
                }
                while halfway(good, bad) != good && halfway(good, bad) != bad {
                    let middle = halfway(good, bad);
                    *(if self.put(position, site, middle.into()) { &mut bad } else { &mut good }) = middle;
                }
            }
            (Value::Text(text), _) => {
                let shorter =
                    [text.len() / 2, text.len().saturating_sub(1)].map(|end| &text[..text.floor_char_boundary(end)]);
                shorter.into_iter().any(|text| self.put(position, site, text.into()));
            }
            (Value::List(items), _) => {
                let without = |index| Value::List(Arc::new([&items[..index], &items[index + 1..]].concat()));
                (0..items.len()).any(|index| self.put(position, site, without(index)));
            }
            _ => {}
        }
    }

    /// Tries a value at one site: alone, with every equal argument, and with the last step's numbers moved as far.
    fn put(&mut self, position: usize, site: Site, value: Value) -> bool {
        let Some(old) =
            self.moves.get(position).map(|(_, data)| data).filter(|data| site.is_none_or(|at| at < data.args.len()))
        else {
            return false;
        };
        let (old, mut alone) = (probes::get(old, site), self.moves.clone());
        alone[position].1 = probes::with(&alone[position].1, site, value.clone());
        let (mut equal, mut shifted) = (alone.clone(), alone.clone());
        if site.is_some() {
            equal
                .iter_mut()
                .flat_map(|(_, data)| &mut data.args)
                .filter(|arg| **arg == old)
                .for_each(|arg| *arg = value.clone());
            for arg in shifted[position + 1..].last_mut().into_iter().flat_map(|(_, data)| &mut data.args) {
                if let Value::Number(number) = arg {
                    *number += value.to_number() - old.to_number();
                }
            }
        }
        [alone, equal, shifted]
            .into_iter()
            .any(|moves| (self.is_steered || self.probes.end_of(&moves).is_some()) && self.accepts(moves))
    }
}

fn distance(value: &Value, plain: &Value) -> f64 {
    match (value, plain) {
        _ if value == plain => 0.0,
        (Value::Number(a), Value::Number(b)) => (a - b).abs() + f64::from(a.fract() != 0.0),
        (Value::Text(text), _) => 1.0 + text.len() as f64,
        (Value::List(items), _) => 1.0 + items.len() as f64,
        _ => 1.0,
    }
}
