//! Short tests that kill the output and next-state mutants of a Mealy machine.
//!
//! The suite grows greedily, and all mutants run beside it: one that the current test has sent to a wrong state is a
//! *stray* until a reply gives it away or it falls back in step. Each round tries several continuations, each a way to
//! some living mutant's transition and a shortest sequence that tells its two states apart, and takes the one that
//! kills the most per step. Then steps that kill nothing by themselves are cut off, and a part of the suite is
//! thrown away and grown anew.

use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::table::{Cell, Quarry, Table};
use crate::suite::{Test, total_cost};

/// How many continuations are tried in a round.
const TRIES: usize = 32;
/// How many steps of mutants and rounds of choosing one line of improvements may take.
const BUDGET: usize = 20_000_000;
/// How many lines of improvements there are, whatever the number of cores.
const LINES: u64 = 2;
const MOST_REGROWTHS: usize = 100;
/// The share of the tests that a regrowth keeps.
const KEPT: f64 = 0.7;
/// By up to how many steps a transition may be farther than the nearest, and still be tried.
const NOISE: f64 = 6.0;

/// A quarry, and the state that it is in.
type Stray = (usize, usize);

/// Inputs, after a reset or else where the current test stands.
#[derive(Default)]
struct Continuation {
    is_new_test: bool,
    inputs: Vec<usize>,
}

/// A suite in the making.
struct Growth<'a> {
    table: &'a Table<'a>,
    random: ChaCha8Rng,
    /// Their inputs. The last is the current one.
    tests: Vec<Vec<usize>>,
    state: usize,
    strays: Vec<Stray>,
    /// The living quarries of each state and input.
    living: Vec<Vec<Vec<usize>>>,
    /// For each quarry, the last trial in which it was astray or dead.
    marks: Vec<u32>,
    trial: u32,
    /// What the last trial killed, and left astray.
    killed: Vec<usize>,
    wandering: Vec<Stray>,
    /// How many it had killed after each step.
    tolls: Vec<usize>,
    work: usize,
}

/// Tests that kill the quarries, but for a few that need a closer look.
pub fn tests(table: &Table) -> Vec<Test> {
    let as_tests = |all: &[Vec<usize>]| {
        all.iter()
            .map(|inputs| table.follow(inputs).map(|cell| cell.id).collect::<Vec<_>>().into())
            .collect::<Vec<Test>>()
    };
    let cost = |all: &[Vec<usize>]| total_cost(table.job.model, &as_tests(all), table.job.options.reset_cost);
    let line = |stream| {
        let mut growth = Growth::new(table, stream);
        let mut best = growth.regrow(Vec::new());
        for _ in 0..MOST_REGROWTHS {
            if growth.work > BUDGET || table.job.watch.interrupted() {
                break;
            }
            let kept = best.iter().filter(|_| growth.random.random_bool(KEPT)).cloned().collect();
            let other = growth.regrow(kept);
            if cost(&other) <= cost(&best) && !table.job.watch.interrupted() {
                best = other;
            }
        }
        best
    };
    let lines: Vec<_> = (0..LINES).into_par_iter().map(line).collect();
    lines.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).map_or_else(Vec::new, |best| as_tests(best))
}

impl<'a> Growth<'a> {
    fn new(table: &'a Table<'a>, stream: u64) -> Self {
        let (model, mut random) = (table.job.model, ChaCha8Rng::seed_from_u64(table.job.options.seed));
        random.set_stream(stream);
        let (tests, strays, killed, wandering, tolls) = Default::default();
        let (living, marks) =
            (vec![vec![Vec::new(); model.inputs.len()]; model.states.len()], vec![0; table.quarries.len()]);
        Self { table, random, tests, state: 0, strays, living, marks, trial: 0, killed, wandering, tolls, work: 0 }
    }

    fn revive(&mut self) {
        self.living.iter_mut().flatten().for_each(Vec::clear);
        self.table.quarries.iter().enumerate().for_each(|(number, it)| self.living[it.state][it.input].push(number));
    }

    /// A whole suite that begins with these tests.
    fn regrow(&mut self, kept: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        self.revive();
        for inputs in kept.into_iter().chain([Vec::new()]) {
            self.take(&Continuation { is_new_test: true, inputs });
        }
        self.complete();
        let tests = std::mem::take(&mut self.tests);
        self.trimmed(tests)
    }

    /// Without the ends of tests that kill only what other tests do too.
    fn trimmed(&mut self, mut tests: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        self.revive();
        tests.shuffle(&mut self.random);
        let (table, mut killers, mut records) = (self.table, vec![0u32; self.marks.len()], Vec::new());
        for inputs in &tests {
            self.rehearse(&Continuation { is_new_test: true, inputs: inputs.clone() });
            self.killed.iter().for_each(|&quarry| killers[quarry] += 1);
            records.push((self.killed.clone(), self.tolls.clone()));
        }
        for (inputs, (killed, tolls)) in tests.iter_mut().zip(records) {
            let Some(needed) = killed.iter().rposition(|&quarry| killers[quarry] == 1) else {
                killed.iter().for_each(|&quarry| killers[quarry] -= 1);
                inputs.clear();
                continue;
            };
            let may_end =
                |(step, cell): (usize, Cell)| (tolls[step] > needed && table.to_home(cell.to) == 0).then_some(step);
            let last = table.follow(inputs).enumerate().find_map(may_end).unwrap_or(inputs.len() - 1);
            killed[tolls[last]..].iter().for_each(|&quarry| killers[quarry] -= 1);
            inputs.truncate(last + 1);
        }
        tests.retain(|inputs| !inputs.is_empty());
        tests
    }

    fn complete(&mut self) {
        let table = self.table;
        let (initial, reset_cost) = (table.job.model.initial.index(), table.job.options.reset_cost);
        while !table.job.watch.interrupted() {
            let restart = f64::from(table.to_home(self.state)) + reset_cost;
            let way = |state: usize| {
                f64::from(table.distance[self.state][state]).min(restart + f64::from(table.distance[initial][state]))
            };
            let cells = self
                .living
                .iter()
                .enumerate()
                .flat_map(|(state, row)| row.iter().enumerate().map(move |(input, all)| (state, input, all)));
            let mut open: Vec<(f64, usize, usize)> = cells
                .filter(|(_, _, all)| !all.is_empty())
                .map(|(state, input, _)| (way(state) + NOISE * self.random.random::<f64>(), state, input))
                .collect();
            self.work += 4 * open.len();
            if open.is_empty() {
                break;
            }
            if open.len() > TRIES {
                open.select_nth_unstable_by(TRIES, |a, b| a.0.total_cmp(&b.0));
                open.truncate(TRIES);
            }
            let (mut best, mut first) = ((0.0, Continuation::default()), None);
            for number in 0..TRIES {
                let (_, state, input) = open[number % open.len()];
                let quarry = *self.living[state][input].choose(&mut self.random).expect("the cell is open");
                first.get_or_insert(quarry);
                let stray = self.strays.choose(&mut self.random).copied().filter(|_| number % 4 == 3);
                let continuation =
                    stray.and_then(|stray| self.exposing(stray)).or_else(|| self.towards(quarry, restart, number == 0));
                let Some(continuation) = continuation else { continue };
                let steps = continuation.inputs.len() as f64 + if continuation.is_new_test { restart } else { 0.0 };
                let rate = self.rehearse(&continuation).map_or(0.0, |gain| gain / steps);
                if rate > best.0 {
                    best = (rate, continuation);
                }
            }
            match first {
                Some(quarry) if best.0 == 0.0 => self.remove(quarry),
                _ => self.take(&best.1),
            }
        }
        self.end_test();
    }

    /// A shortest way from one state to another, picked at random.
    fn walk(&mut self, mut state: usize, to: usize, inputs: &mut Vec<usize>) -> Option<()> {
        let table = self.table;
        while state != to {
            let nearer =
                table.onward(state).filter(|(_, cell)| table.distance[cell.to][to] < table.distance[state][to]);
            let (input, cell) = nearer.choose(&mut self.random)?;
            inputs.push(input);
            state = cell.to;
        }
        Some(())
    }

    /// A shortest sequence that tells two states apart, picked at random.
    fn separate(&mut self, mut own: usize, mut other: usize, inputs: &mut Vec<usize>) -> Option<()> {
        let table = self.table;
        loop {
            let steps = table.onward(own).map(|(input, cell)| (input, cell.to, cell.hides(table.cells[other][input])));
            let nearer = steps
                .filter(|&(_, to, hidden)| hidden.is_none_or(|next| table.apart[to][next] < table.apart[own][other]));
            let (input, to, hidden) = nearer.choose(&mut self.random)?;
            inputs.push(input);
            let Some(next) = hidden else { return Some(()) };
            (own, other) = (to, next);
        }
    }

    fn exposing(&mut self, (_, state): Stray) -> Option<Continuation> {
        let mut inputs = Vec::new();
        self.separate(self.state, state, &mut inputs).map(|()| Continuation { is_new_test: false, inputs })
    }

    /// A way to a quarry's transition and past it. With `is_safe`, one that works whatever the current test has done.
    fn towards(&mut self, quarry: usize, restart: f64, is_safe: bool) -> Option<Continuation> {
        let (table, Quarry { state, input, astray, .. }) = (self.table, &self.table.quarries[quarry]);
        let initial = table.job.model.initial.index();
        let is_new_test = is_safe
            || restart + f64::from(table.distance[initial][*state]) < f64::from(table.distance[self.state][*state]);
        let mut inputs = Vec::new();
        self.walk(if is_new_test { initial } else { self.state }, *state, &mut inputs)?;
        inputs.push(*input);
        if let Some(astray) = astray {
            self.separate(table.cells[*state][*input]?.to, *astray, &mut inputs)?;
        }
        Some(Continuation { is_new_test, inputs })
    }

    /// Runs all mutants along a continuation, and gives how many die. None if the test gets too long.
    fn rehearse(&mut self, Continuation { is_new_test, inputs }: &Continuation) -> Option<f64> {
        let Self { table, marks, killed, wandering, .. } = self;
        self.trial += 1;
        killed.clear();
        wandering.clear();
        self.tolls.clear();
        let (mut state, mut steps) = (table.job.model.initial.index(), inputs.len());
        if !is_new_test {
            (state, steps) = (self.state, steps + self.tests.last().map_or(0, Vec::len));
            wandering.extend(&self.strays);
            wandering.iter().for_each(|&(quarry, _)| marks[quarry] = self.trial);
        }
        for &input in inputs {
            let cell = table.cells[state][input]?;
            let old = wandering.len();
            for &quarry in &self.living[state][input] {
                if std::mem::replace(&mut marks[quarry], self.trial) != self.trial {
                    match table.quarries[quarry].astray {
                        Some(astray) => wandering.push((quarry, astray)),
                        None => killed.push(quarry),
                    }
                }
            }
            for position in (0..old).rev() {
                let (quarry, at) = wandering[position];
                let own = &table.quarries[quarry];
                let next = cell
                    .hides(table.cells[at][input])
                    .map(|to| own.astray.filter(|_| (own.state, own.input) == (at, input)).unwrap_or(to));
                match next {
                    Some(to) if to != cell.to => {
                        wandering[position].1 = to;
                        continue;
                    }
                    Some(_) => marks[quarry] = 0,
                    None => killed.push(quarry),
                }
                wandering.swap_remove(position);
            }
            state = cell.to;
            self.tolls.push(killed.len());
            self.work += 40 + old + wandering.len();
        }
        let fits = table.job.options.max_steps.is_none_or(|most| steps + table.to_home(state) as usize <= most);
        fits.then_some(killed.len() as f64)
    }

    fn take(&mut self, continuation: &Continuation) {
        if continuation.is_new_test {
            self.end_test();
            self.tests.push(Vec::new());
            (self.state, self.strays) = (self.table.job.model.initial.index(), Vec::new());
        }
        self.rehearse(continuation);
        std::mem::swap(&mut self.strays, &mut self.wandering);
        std::mem::take(&mut self.killed).into_iter().for_each(|quarry| self.remove(quarry));
        let cells = &self.table.cells;
        self.state = continuation
            .inputs
            .iter()
            .fold(self.state, |state, &input| cells[state][input].map_or(state, |cell| cell.to));
        self.tests.last_mut().expect("there is always a current test").extend(&continuation.inputs);
    }

    fn end_test(&mut self) {
        let (mut inputs, is_begun) = (Vec::new(), self.tests.last().is_some_and(|test| !test.is_empty()));
        if let Some(home) = self.table.home[self.state].filter(|_| is_begun) {
            self.walk(self.state, home, &mut inputs);
            self.take(&Continuation { is_new_test: false, inputs });
        }
    }

    fn remove(&mut self, quarry: usize) {
        let Quarry { state, input, .. } = self.table.quarries[quarry];
        self.living[state][input].retain(|&other| other != quarry);
    }
}
