//! Korel's alternating variable method: a line search along one gene at a time. It is also the local search of the
//! other methods.

use std::convert::Infallible;

use super::{Ended, Gene, Rng, Search, Trial};

/// Descends from one random genome after another.
pub struct Avm;

impl Search for Avm {
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended> {
        let mut genome = Vec::new();
        loop {
            let fitness = trial.draw(&mut genome, rng)?;
            descend(trial, &mut genome, fitness)?;
        }
    }
}

/// A descent that zigzags down a narrow valley is given up after so many passes over the genes.
const MOST_SWEEPS: usize = 40;

/// Moves `genome` to a local minimum, and gives the fitness there. Decimal places are added only when coarser moves
/// no longer help.
pub fn descend(trial: &mut Trial, genome: &mut [f64], mut fitness: f64) -> Result<f64, Ended> {
    let finest = trial.genes.iter().map(|gene| gene.decimals).max().unwrap_or(0);
    let mut decimals = 0;
    for _ in 0..MOST_SWEEPS {
        let before = fitness;
        for (index, &gene) in trial.genes.iter().enumerate() {
            if decimals == 0 || gene.decimals > 0 {
                let gene = Gene { decimals: decimals.min(gene.decimals), ..gene };
                fitness = Line { trial, genome, index, gene, fitness }.search()?;
            }
        }
        match fitness < before {
            true => {}
            false if decimals < finest => decimals = (2 * decimals).clamp(1, finest),
            false => break,
        }
    }
    Ok(fitness)
}

/// The genomes that differ from `genome` in one gene.
struct Line<'a, 'b> {
    trial: &'a mut Trial<'b>,
    genome: &'a mut [f64],
    index: usize,
    gene: Gene,
    fitness: f64,
}

impl Line<'_, '_> {
    /// Doubles its stride while that helps, then halves it around the best point: logarithmic in the distance.
    fn search(mut self) -> Result<f64, Ended> {
        let unit = 10f64.powi(-self.gene.decimals);
        for direction in [1.0, -1.0] {
            let (start, mut stride) = (self.fitness, unit);
            // Across a plateau, the stride grows without a move.
            while let Some(fitness) = self.probe(direction * stride)?
                && fitness <= 0.0
            {
                stride *= if fitness < 0.0 { 2.0 } else { 8.0 };
            }
            if self.fitness < start {
                while stride > unit {
                    stride /= 2.0;
                    if self.probe(stride)?.is_none_or(|change| change >= 0.0) {
                        self.probe(-stride)?;
                    }
                }
                break;
            }
        }
        Ok(self.fitness)
    }

    /// Moves by `offset` if that is better. Gives the change of fitness there, unless the line has ended.
    fn probe(&mut self, offset: f64) -> Result<Option<f64>, Ended> {
        let here = self.genome[self.index];
        let there = self.gene.snap(here + offset);
        if there == here {
            return Ok(None);
        }
        self.genome[self.index] = there;
        let fitness = self.trial.evaluate(self.genome)?;
        let change = fitness - self.fitness;
        if change < 0.0 {
            self.fitness = fitness;
        } else {
            self.genome[self.index] = here;
        }
        Ok((change < 0.0 || there != self.gene.low && there != self.gene.high).then_some(change))
    }
}
