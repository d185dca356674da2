//! Particle swarm optimisation, as in section 2.3 of Lefticaru and Ipate (2008).

use std::convert::Infallible;

use rand::RngExt;

use super::{Ended, Rng, Search, Trial};

/// Each particle is drawn to its own best position and to the best of the whole swarm.
pub struct Swarm;

const PARTICLES: usize = 30;
/// The paper's w, and its c1 and c2. It gives no values; these are the usual constriction coefficients.
const INERTIA: f64 = 0.7298;
const ACCELERATION: f64 = 1.49618;

struct Particle {
    position: Vec<f64>,
    velocity: Vec<f64>,
    best: Vec<f64>,
    best_fitness: f64,
}

impl Search for Swarm {
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended> {
        let (genes, mut genome, mut swarm) = (trial.genes, Vec::new(), Vec::new());
        for _ in 0..PARTICLES {
            let best_fitness = trial.draw(&mut genome, rng)?;
            let velocity = genes.iter().zip(&genome).map(|(gene, x)| (gene.sample(rng) - x) / 2.0).collect();
            swarm.push(Particle { position: genome.clone(), velocity, best: genome.clone(), best_fitness });
        }
        loop {
            for particle in &mut swarm {
                for (d, gene) in genes.iter().enumerate() {
                    let (x, v) = (&mut particle.position[d], &mut particle.velocity[d]);
                    let own = rng.random::<f64>() * (particle.best[d] - *x);
                    let social = rng.random::<f64>() * (trial.best.genome[d] - *x);
                    *v = INERTIA * *v + ACCELERATION * (own + social);
                    *x += *v;
                    // A particle that leaves the domain bounces back, slowed down.
                    if !(gene.low..=gene.high).contains(x) {
                        (*x, *v) = (gene.snap(*x), *v * -0.5);
                    }
                    genome[d] = gene.snap(*x);
                }
                let fitness = trial.evaluate(&genome)?;
                if fitness <= particle.best_fitness {
                    particle.best_fitness = fitness;
                    particle.best.copy_from_slice(&genome);
                }
            }
        }
    }
}
