//! A generational genetic algorithm with tournaments and an elite of one.

use std::convert::Infallible;

use rand::RngExt;

use super::{Ended, Gene, Rng, Search, Trial, descend};

pub struct Genetic {
    pub operators: Operators,
    /// Now and then, improve the fittest individual by local search.
    pub local: bool,
}

/// How a child is made from two parents.
#[derive(Clone, Copy, PartialEq)]
pub enum Operators {
    /// Lefticaru and Ipate (2008): the child lies on the line through its parents, beyond the fitter one, and mutation
    /// adds a random number.
    Heuristic,
    /// GA1 of Derderian and others (2011): one cut, and one gene drawn anew.
    OnePoint,
    /// Their GA2: any number of cuts, and of genes drawn anew.
    MultiPoint,
}

const POPULATION: usize = 30;
const CROSSOVER_RATE: f64 = 0.8;
/// The chance that a child of a crossover is mutated too. Any other child always is.
const MUTATION_RATE: f64 = 0.3;
const GENERATIONS_PER_LOCAL_SEARCH: usize = 10;

#[derive(Clone, Default)]
struct Individual {
    genome: Vec<f64>,
    fitness: f64,
}

impl Search for Genetic {
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended> {
        let mut parents = vec![Individual::default(); POPULATION];
        for individual in &mut parents {
            individual.fitness = trial.draw(&mut individual.genome, rng)?;
        }
        let (mut children, mut generation) = (parents.clone(), 0);
        loop {
            let (elite, others) = children.split_first_mut().expect("the population is not empty");
            elite.genome.copy_from_slice(&trial.best.genome);
            elite.fitness = trial.best.fitness;
            generation += 1;
            if self.local && generation % GENERATIONS_PER_LOCAL_SEARCH == 0 {
                elite.fitness = descend(trial, &mut elite.genome, elite.fitness)?;
            }
            for child in others {
                let (a, b) = (tournament(&parents, rng), tournament(&parents, rng));
                child.genome.copy_from_slice(&a.genome);
                if rng.random_bool(CROSSOVER_RATE) {
                    self.operators.cross(trial.genes, &mut child.genome, a, b, rng);
                }
                if child.genome == a.genome || child.genome == b.genome || rng.random_bool(MUTATION_RATE) {
                    self.operators.mutate(trial.genes, &mut child.genome, rng);
                }
                child.fitness = trial.evaluate(&child.genome)?;
            }
            std::mem::swap(&mut parents, &mut children);
        }
    }
}

fn tournament<'a>(population: &'a [Individual], rng: &mut Rng) -> &'a Individual {
    let [a, b] = [(); 2].map(|()| &population[rng.random_range(0..population.len())]);
    if a.fitness <= b.fitness { a } else { b }
}

impl Operators {
    /// `child` begins as a copy of `a`.
    fn cross(self, genes: &[Gene], child: &mut [f64], a: &Individual, b: &Individual, rng: &mut Rng) {
        match self {
            Self::Heuristic => {
                let (fitter, other) = if a.fitness <= b.fitness { (a, b) } else { (b, a) };
                let reach: f64 = rng.random();
                for (d, gene) in genes.iter().enumerate() {
                    child[d] = gene.snap(fitter.genome[d] + reach * (fitter.genome[d] - other.genome[d]));
                }
            }
            Self::OnePoint => {
                let cut = rng.random_range(0..child.len());
                child[cut..].copy_from_slice(&b.genome[cut..]);
            }
            Self::MultiPoint => {
                let (chance, mut from_b) = (per_gene(3.0, genes), false);
                for (own, other) in child.iter_mut().zip(&b.genome) {
                    from_b ^= rng.random_bool(chance);
                    if from_b {
                        *own = *other;
                    }
                }
            }
        }
    }

    fn mutate(self, genes: &[Gene], child: &mut [f64], rng: &mut Rng) {
        loop {
            let d = rng.random_range(0..child.len());
            child[d] = if self == Self::Heuristic { genes[d].near(child[d], rng) } else { genes[d].sample(rng) };
            if self == Self::OnePoint || rng.random() {
                break;
            }
        }
    }
}

/// The chance at each gene that makes for about `times` in the whole genome.
fn per_gene(times: f64, genes: &[Gene]) -> f64 {
    (times / genes.len() as f64).min(0.5)
}
