//! Simulated annealing, as in section 2.1 of Lefticaru and Ipate (2008).

use std::convert::Infallible;

use rand::RngExt;

use super::{Ended, Rng, Search, Trial, descend};

/// A worse neighbour is accepted with the probability `exp(-δ / t)`.
pub struct Annealing {
    /// End each cooling with a local search.
    pub local: bool,
}

/// The temperatures at the start and the end of a cooling. One step of a path is worth a fitness of 1, and normalised
/// distances differ by very little, so the schedule spans many orders of magnitude.
const HOT: f64 = 0.1;
const COLD: f64 = 1e-9;
const MOVES_PER_GENE: usize = 500;

impl Search for Annealing {
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended> {
        let mut genome = Vec::new();
        let mut fitness = trial.draw(&mut genome, rng)?;
        let moves = MOVES_PER_GENE * genome.len();
        let cooling = (COLD / HOT).powf(1.0 / moves as f64);
        loop {
            let mut temperature = HOT;
            for _ in 0..moves {
                let index = rng.random_range(0..genome.len());
                let old = genome[index];
                genome[index] = trial.genes[index].near(old, rng);
                let next = trial.evaluate(&genome)?;
                if next <= fitness || rng.random::<f64>() < ((fitness - next) / temperature).exp() {
                    fitness = next;
                } else {
                    genome[index] = old;
                }
                temperature *= cooling;
            }
            if self.local {
                fitness = descend(trial, &mut genome, fitness)?;
            }
        }
    }
}
