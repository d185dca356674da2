//! Metaheuristics that minimise a fitness over a vector of numbers. They know nothing of models.
//!
//! A [`Search`] proposes genomes to a [`Trial`], which counts them, keeps the best, and ends the search at fitness 0
//! or when the budget is spent.

mod annealing;
mod avm;
mod genetic;
mod random;
mod swarm;
#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};

use rand::{RngExt, SeedableRng};
use rayon::iter::{ParallelBridge, ParallelIterator};

pub use annealing::Annealing;
pub use avm::{Avm, descend};
pub use genetic::{Genetic, Operators};
pub use random::Random;
pub use swarm::Swarm;

use crate::watch::Watch;

/// Quick, and the same on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The numbers from `low` to `high` that have no more than `decimals` decimal places.
#[derive(Clone, Copy, Debug)]
pub struct Gene {
    pub low: f64,
    pub high: f64,
    pub decimals: i32,
}

/// A way to propose genomes.
pub trait Search: Sync {
    /// Goes on until the trial ends it.
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended>;
}

/// The trial is solved, or its budget is spent.
pub struct Ended;

/// One run of a search.
pub struct Trial<'a> {
    pub genes: &'a [Gene],
    fitness: &'a mut dyn FnMut(&[f64]) -> f64,
    budget: u64,
    pub best: Best,
}

/// The fittest genome so far, and the effort up to now.
#[derive(Clone, Debug)]
pub struct Best {
    pub genome: Vec<f64>,
    pub fitness: f64,
    pub evaluations: u64,
}

impl Gene {
    pub fn whole(low: f64, high: f64) -> Self {
        Self { low, high, decimals: 0 }
    }

    /// The member nearest to `number`.
    #[inline]
    pub fn snap(self, number: f64) -> f64 {
        let rounded = if self.decimals == 0 { number.round() } else { round(number, self.decimals, f64::round) };
        rounded.max(self.low).min(self.high) + 0.0
    }

    #[inline]
    pub fn sample(self, rng: &mut impl rand::Rng) -> f64 {
        let half = if self.decimals == 0 { 0.5 } else { 0.0 };
        let share: f64 = rng.random();
        self.snap((self.low - half) * (1.0 - share) + (self.high + half) * share)
    }

    /// A member other than `number`, if there is one nearby. Every order of magnitude is as likely a distance.
    #[inline]
    pub fn near(self, number: f64, rng: &mut Rng) -> f64 {
        let least = 10f64.powi(-self.decimals);
        let distance = least * (self.width() / least).max(1.0).powf(rng.random());
        let upward = number <= self.low || number < self.high && rng.random();
        self.snap(if upward { number + distance } else { number - distance })
    }

    /// Whether `number` is within the bounds, and whole if the members are.
    pub fn spans(self, number: f64) -> bool {
        self.low <= number && number <= self.high && (self.decimals > 0 || number.fract() == 0.0)
    }

    pub fn width(self) -> f64 {
        (self.high - self.low).min(f64::MAX)
    }
}

/// `number` to so many decimal places, which may be negative.
pub fn round(number: f64, decimals: i32, direction: fn(f64) -> f64) -> f64 {
    let scale = 10f64.powi(decimals.abs());
    if decimals < 0 { direction(number / scale) * scale } else { direction(number * scale) / scale }
}

impl<'a> Trial<'a> {
    pub fn new(genes: &'a [Gene], budget: u64, fitness: &'a mut dyn FnMut(&[f64]) -> f64) -> Self {
        Self { genes, fitness, budget, best: Best { genome: Vec::new(), fitness: f64::INFINITY, evaluations: 0 } }
    }

    #[inline]
    pub fn evaluate(&mut self, genome: &[f64]) -> Result<f64, Ended> {
        let fitness = (self.fitness)(genome);
        self.best.evaluations += 1;
        if fitness < self.best.fitness {
            self.best.fitness = fitness;
            genome.clone_into(&mut self.best.genome);
        }
        let is_over = fitness == 0.0 || self.best.evaluations >= self.budget || self.genes.is_empty();
        if is_over { Err(Ended) } else { Ok(fitness) }
    }

    /// Fills `genome` at random, and evaluates it.
    fn draw(&mut self, genome: &mut Vec<f64>, rng: &mut Rng) -> Result<f64, Ended> {
        genome.clear();
        genome.extend(self.genes.iter().map(|gene| gene.sample(rng)));
        self.evaluate(genome)
    }

    /// Runs a search to its end.
    pub fn run(mut self, search: &dyn Search, rng: &mut Rng) -> Best {
        let Err(Ended) = search.run(&mut self, rng);
        self.best
    }
}

/// The random numbers of one among several runs.
pub fn stream(seed: u64, run: u64) -> Rng {
    Rng::seed_from_u64(seed ^ run.wrapping_mul(0xD1B5_4A32_D192_ED03))
}

/// Spends `budget` on runs from fresh starts, on all cores. The result is that of making the runs one after another
/// until one succeeds, so it does not depend on the number of threads.
pub fn minimise<F: FnMut(&[f64]) -> f64>(
    search: &dyn Search,
    genes: &[Gene],
    landscape: impl Fn() -> F + Sync,
    budget: u64,
    seed: u64,
    watch: &dyn Watch,
) -> Best {
    let length = if genes.is_empty() { budget } else { (2000 * genes.len() as u64).max(20_000) }.max(1);
    let (runs, first_success) = (budget.div_ceil(length).max(1), AtomicU64::new(u64::MAX));
    let is_needed = |&run: &u64| run == 0 || run < first_success.load(Ordering::Relaxed) && !watch.interrupted();
    let attempt = |run: u64| {
        watch.progress("searching", run, runs);
        let mut fitness = landscape();
        // A run that an earlier one has overtaken is ended, and its result is never read.
        let mut fitness =
            |genome: &[f64]| if run < first_success.load(Ordering::Relaxed) { fitness(genome) } else { 0.0 };
        let best =
            Trial::new(genes, length.min(budget - run * length), &mut fitness).run(search, &mut stream(seed, run));
        if best.fitness == 0.0 {
            first_success.fetch_min(run, Ordering::Relaxed);
        }
        (run, best)
    };
    if runs == 1 {
        return attempt(0).1;
    }
    let mut results: Vec<_> = (0..runs).take_while(is_needed).par_bridge().map(attempt).collect();
    results.retain(|(run, _)| *run <= first_success.load(Ordering::Relaxed));
    let evaluations = results.iter().map(|(_, best)| best.evaluations).sum();
    let fittest = results.into_iter().min_by(|(i, a), (j, b)| a.fitness.total_cmp(&b.fitness).then(i.cmp(j)));
    Best { evaluations, ..fittest.expect("the first run is always made").1 }
}
