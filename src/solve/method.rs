//! The searches that a user can choose, and the fitness of Lefticaru and Ipate (2008) that they minimise.

use std::sync::atomic::{AtomicU64, Ordering};

use super::genome::Genome;
use super::repair::{Repair, Window};
use super::sites::{LONGEST_WAIT, Site};
use super::{Blocked, Task};
use crate::model::{Configuration, Data, Domain};
use crate::script::Kind;
use crate::search::{Annealing, Avm, Genetic, Operators, Random, Search, Swarm, minimise};
use crate::watch::Watch;

/// `auto` counts steps where the others count runs along the path, which mostly end early.
const STEPS_PER_EVALUATION: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Method {
    /// Local search, bisection and a constraint solver, each where it is strong
    Auto,
    /// A genetic algorithm with heuristic crossover
    Ga,
    /// Simulated annealing
    Sa,
    /// Particle swarm optimisation
    Pso,
    /// The alternating variable method
    Avm,
    /// Random data
    Random,
}

/// What a search found, and what that took.
pub struct Searched {
    pub data: Result<Vec<Data>, Blocked>,
    /// Runs along the path, or a part of it.
    pub evaluations: u64,
    /// The steps of those runs. On several threads, this includes those of runs that were overtaken.
    pub steps: u64,
}

/// The fitness of genomes, with its own scratch space, so that it allocates nothing for numeric data.
struct Landscape<'a> {
    task: &'a Task<'a>,
    genome: Genome<'a>,
    data: Vec<Data>,
    at: Configuration,
    steps: u64,
    all_steps: &'a AtomicU64,
}

impl Task<'_> {
    /// Searches with a budget that counts evaluations. `local` adds local search to the GA and to annealing.
    pub fn search(&self, method: Method, local: bool, watch: &dyn Watch) -> Searched {
        let search: &dyn Search = match method {
            Method::Auto => return self.auto(watch),
            Method::Ga => &Genetic { operators: Operators::Heuristic, local },
            Method::Sa => &Annealing { local },
            Method::Pso => &Swarm,
            Method::Avm => &Avm,
            Method::Random => &Random,
        };
        let mut repair = Repair::new(*self);
        let sites: Vec<Site> = (0..self.path.len()).flat_map(|position| self.sites(position)).collect();
        let mut genome = Genome::new(self, &sites, 0..self.path.len(), &repair.data);
        genome.limit_waits(self.horizon());
        let steps = AtomicU64::new(0);
        let landscape = || {
            let (genome, data, at) = (genome.clone(), repair.data.clone(), self.start.clone());
            let mut landscape = Landscape { task: self, genome, data, at, steps: 0, all_steps: &steps };
            move |values: &[f64]| landscape.fitness(values)
        };
        let best = minimise(search, &genome.genes, landscape, self.budget, self.seed, watch);
        let plain = repair.data.clone();
        genome.write(&best.genome, &mut repair.data);
        if best.fitness == 0.0 {
            repair.simplify(&Window { steps: 0..self.path.len(), sites }, &plain);
        }
        Searched {
            data: repair.replay().map(|()| repair.data),
            evaluations: best.evaluations,
            steps: steps.into_inner(),
        }
    }

    /// Mends the path step by step. What that can neither solve nor refute is left to searches on all cores, if
    /// its data is of a kind that they are good at.
    fn auto(&self, watch: &dyn Watch) -> Searched {
        let mut repair = Repair::new(Task { budget: self.budget.saturating_mul(STEPS_PER_EVALUATION), ..*self });
        let data = repair.walk(0..self.path.len());
        let mut own =
            Searched { data: data.map(|()| repair.data), evaluations: repair.evaluations, steps: repair.work };
        let budget =
            (self.budget / 2).min(self.budget.saturating_mul(STEPS_PER_EVALUATION) / self.path.len().max(1) as u64);
        let is_numeric = || {
            let mut sites = (0..self.path.len()).flat_map(|position| self.sites(position));
            sites.all(|site| !matches!(site.domain, Domain::Text | Domain::List(..)))
        };
        for method in [Method::Pso, Method::Ga] {
            if own.data.as_ref().is_err_and(|blocked| !blocked.proved) && is_numeric() {
                let other = Task { budget, ..*self }.search(method, true, watch);
                (own.evaluations, own.steps) = (own.evaluations + other.evaluations, own.steps + other.steps);
                own.data = other.data.or(own.data);
            }
        }
        own
    }

    /// The longest wait worth drawing: twice the greatest number that a clock on the path may be compared with.
    fn horizon(&self) -> f64 {
        let scripts = (0..self.path.len()).flat_map(|position| self.conditions(position));
        let timed = scripts.filter(|script| script.root.walk().any(|node| matches!(node.kind, Kind::Clock(_))));
        let numbers = timed.flat_map(|script| self.numbers_in(&script.root));
        (2.0 * numbers.fold(500.0, f64::max)).ceil().min(LONGEST_WAIT)
    }
}

impl Landscape<'_> {
    /// The approach level, which counts the steps after the first that fails, plus the normalised distance of that one.
    #[inline]
    fn fitness(&mut self, values: &[f64]) -> f64 {
        self.genome.write(values, &mut self.data);
        self.at.clone_from(self.task.start);
        for (position, data) in self.data.iter().enumerate() {
            self.steps += 1;
            let distance = self.task.advance(&mut self.at, position, data, self.task.margin, false);
            if distance > 0.0 {
                // Without the logarithm, distances of a billion would all round to the same fitness.
                let scaled = (1.0 + distance).ln();
                return (self.data.len() - 1 - position) as f64 + scaled / (scaled + 1.0);
            }
        }
        0.0
    }
}

impl Drop for Landscape<'_> {
    fn drop(&mut self) {
        self.all_steps.fetch_add(self.steps, Ordering::Relaxed);
    }
}
