//! The genetic algorithm of Andrés, Merayo and Núñez (2010), as printed: its individuals are single invariants, and
//! the last population is the suite.

use indexmap::IndexMap;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxBuildHasher;

use super::{Generation, Selection, Setting, Stop};
use crate::invariants::derive::{Claim, Machine, seen};
use crate::users::Users;

/// The size of the population, unless the user says.
pub const POPULATION: usize = 100;

/// `prob`: the chance that a whole session is the claim's events. A `*` counts 1, and a new user begins after it.
pub fn representativity(claim: &Claim, users: &Users, machine: &Machine) -> f64 {
    let whole = claim.whole();
    let parts: Vec<_> = whole.chunk_by(|_, next| !next.gap).map(|part| seen(part, &machine.names)).collect();
    let stop = parts.last().map_or(0.0, |last| users.after(last).stop);
    parts.iter().map(|part| users.chance_of_beginning(part)).product::<f64>() * stop
}

/// `cross`: the children of both orders that are correct for the model, if only vacuously.
pub fn cross(first: &Claim, second: &Claim, gamma: usize, machine: &Machine) -> Vec<Claim> {
    let children = first.cross(second, gamma).chain(second.cross(first, gamma));
    children.filter(|child| machine.reply(&child.body).is_none_or(|reply| child.reply.covers(&reply))).collect()
}

/// The last population, fittest first, after the generations that are added to `history`.
pub fn search(setting: &Setting, history: &mut Vec<Generation>) -> (Vec<Claim>, Stop) {
    let Setting { workshop, users, options, arena, .. } = setting;
    let (machine, size) = (&workshop.machine, options.size.unwrap_or(POPULATION));
    let mut random = ChaCha8Rng::seed_from_u64(options.seed);
    let (mut population, mut accesses) = (IndexMap::<Claim, f64, FxBuildHasher>::default(), 0);
    let mut born: Vec<Claim> =
        setting.sessions(usize::MAX).iter().flat_map(|sessions| sessions.claims(machine)).collect();
    let mut reaches = rustc_hash::FxHashMap::default();
    loop {
        for claim in born.drain(..) {
            if let indexmap::map::Entry::Vacant(entry) = population.entry(claim)
                && options.budget.is_none_or(|budget| accesses < budget)
            {
                let fitness = users.iter().map(|users| representativity(entry.key(), users, machine)).sum();
                entry.insert(fitness);
                accesses += users.len() as u64;
            }
        }
        population.sort_by(|_, a, _, b| b.total_cmp(a));
        let mut reach = arena.nothing();
        for claim in population.keys().take(size) {
            reach.include(reaches.entry(claim.clone()).or_insert_with(|| arena.measure(claim)));
        }
        let fitness: f64 = population.values().take(size).sum();
        history.push(Generation { faults: arena.faults(&reach), fitness: Some(fitness), invariants: population.len() });
        if let Some(stop) =
            setting.stop(history.len() - 1, accesses, fitness).or(population.is_empty().then_some(Stop::Generations))
        {
            return (population.into_keys().take(size).collect(), stop);
        }
        let mut parent = || {
            let [first, second] = [(); 2].map(|()| random.random_range(0..population.len()));
            let chosen = if options.selection == Selection::Tournament { first.min(second) } else { first };
            population.get_index(chosen).expect("it is in range").0
        };
        born = (0..size.max(POPULATION) / 2).flat_map(|_| cross(parent(), parent(), options.gamma, machine)).collect();
        // What cannot happen in the model has no chance, whatever the users.
        born.retain(|child| machine.reply(&child.body).is_some());
        population.truncate(size);
    }
}
