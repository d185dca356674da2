//! Breeds a small set of invariants that finds many faults in the traffic of several kinds of user.
//!
//! `paper` is the published algorithm. The default, `suites`, orders whole sets of invariants by `nsga`, makes new
//! invariants in `breed`, and measures them in an `arena` of mutants' logs, which a `sieve` makes quick.

mod arena;
mod breed;
mod nsga;
mod paper;
mod sieve;
mod suites;
#[cfg(test)]
mod tests;
mod text;

use clap::ValueEnum;
use indexmap::IndexSet;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::arena::Arena;
use self::breed::Breeder;
use crate::diagnostic::Result;
use crate::invariants::derive::{self, Claim, Sessions, Workshop};
use crate::logs::Time;
use crate::model::Model;
use crate::mutants::Half;
use crate::users::Users;
use crate::watch::Watch;

/// Without a cap on size, the smallest set is picked that finds this share of what the best one does.
const NEARLY_ALL: f64 = 0.99;
/// The most steps in an invariant that fills the room under a cap.
const SPARE_LENGTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    /// Sets of invariants by faults found, representativity and size
    Nsga2,
    /// The genetic algorithm of Andrés, Merayo and Núñez, as printed
    Paper,
    /// Correct invariants from random walks, for comparison
    Random,
}

/// How the paper's algorithm picks parents.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Selection {
    Tournament,
    Random,
}

#[derive(Clone)]
pub struct Options {
    pub algorithm: Algorithm,
    pub size: Option<usize>,
    pub delta: f64,
    pub gamma: usize,
    pub selection: Selection,
    pub generations: usize,
    /// The most evaluations of an invariant against a user model.
    pub budget: Option<u64>,
    /// The fitness, or for the default the percentage of faults, at which to stop.
    pub target: Option<f64>,
    pub tolerance: Time,
    pub half: Option<Half>,
    pub seed: u64,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    Generations,
    Budget,
    Target,
    Interrupted,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Evolution {
    pub model: String,
    pub algorithm: Algorithm,
    /// The names of the user models.
    pub users: Vec<String>,
    /// How many mutants `faults` is a share of.
    pub mutants: usize,
    pub stop: Stop,
    /// From the first population on.
    pub generations: Vec<Generation>,
    /// The sets that no other beats in every respect, by rising size.
    pub front: Vec<Point>,
    /// The position in `front` of the set that was picked.
    pub chosen: usize,
    /// That set, and after it any that fill the room under a cap on size.
    pub invariants: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Generation {
    /// The share of the mutants that its best set kills.
    pub faults: f64,
    /// The paper's fitness, in the paper's algorithm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fitness: Option<f64>,
    /// How many invariants it has to choose from.
    pub invariants: usize,
}

/// A set of proved invariants.
#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub size: usize,
    /// The share of the mutants that it kills, on the traffic that the search saw.
    pub faults: f64,
    /// For each user model, the share of its events at which some invariant gives a verdict.
    pub representativity: Vec<f64>,
    pub invariants: Vec<String>,
}

/// What every algorithm works with.
struct Setting<'a> {
    workshop: Workshop,
    arena: Arena,
    users: &'a [Users],
    options: &'a Options,
    watch: &'a dyn Watch,
}

impl Setting<'_> {
    /// The likeliest sessions of each user model, but no more than `most`.
    fn sessions(&self, most: usize) -> Vec<Sessions> {
        self.users
            .iter()
            .map(|users| Sessions::likeliest(&self.workshop.machine, users, self.options.delta, most))
            .collect()
    }

    fn stop(&self, generation: usize, accesses: u64, attained: f64) -> Option<Stop> {
        let Options { generations, budget, target, .. } = *self.options;
        self.watch.progress("evolving", generation as u64, generations as u64);
        let reasons = [
            (target.is_some_and(|target| attained >= target), Stop::Target),
            (generation >= generations, Stop::Generations),
            (budget.is_some_and(|budget| accesses >= budget), Stop::Budget),
            (self.watch.interrupted(), Stop::Interrupted),
        ];
        reasons.into_iter().find_map(|(applies, stop)| applies.then_some(stop))
    }

    fn random_claims(&self) -> Vec<Claim> {
        let (random, size) =
            (ChaCha8Rng::seed_from_u64(self.options.seed), self.options.size.unwrap_or(paper::POPULATION));
        let (mut breeder, mut claims) =
            (Breeder { machine: &self.workshop.machine, random, gamma: 0 }, IndexSet::new());
        for _ in 0..100 * size {
            if claims.len() < size {
                claims.extend(breeder.wander());
            }
        }
        claims.into_iter().collect()
    }

    /// The sets, measured, and without any claim that the verifier does not prove.
    fn points(&self, sets: &[Vec<Claim>]) -> Vec<Point> {
        let claims: IndexSet<&Claim> = sets.iter().flatten().collect();
        let measured =
            |position: usize| Some((self.arena.measure(claims[position]), self.workshop.proved(claims[position])?));
        let proved: Vec<_> = (0..claims.len()).into_par_iter().map(measured).collect();
        let member =
            |claim: &Claim| proved[claims.get_index_of(&claim)?].as_ref().map(|(reach, text)| (reach, text.clone()));
        sets.iter().map(|set| self.arena.point(set.iter().filter_map(member))).collect()
    }

    /// Short invariants that say something which the set does not, for faults that no mutant stood for.
    fn spares(&self, set: &[Claim], room: usize) -> Vec<String> {
        let mut claims = if room == 0 {
            Vec::new()
        } else {
            self.workshop.unguided(SPARE_LENGTH, 4 * (set.len() + room), self.watch)
        };
        derive::drop_subsumed(&mut claims, |claim| claim);
        claims.retain(|claim| !set.iter().any(|own| own.subsumes(claim) || claim.subsumes(own)));
        claims.iter().filter_map(|claim| self.workshop.proved(claim)).take(room).collect()
    }
}

/// There must be at least one user model.
pub fn evolve(model: &Model, users: &[Users], options: &Options, watch: &dyn Watch) -> Result<Evolution> {
    watch.progress("running mutants", 0, 1);
    let workshop = Workshop::new(model, options.tolerance, watch)?;
    let arena = Arena::new(model, &workshop.machine, users, options)?;
    let (setting, mut generations) = (Setting { workshop, arena, users, options, watch }, Vec::new());
    let (sets, stop) = match options.algorithm {
        Algorithm::Nsga2 => suites::search(&setting, &mut generations),
        Algorithm::Paper => {
            let (claims, stop) = paper::search(&setting, &mut generations);
            (vec![claims], stop)
        }
        Algorithm::Random => (vec![setting.random_claims()], Stop::Generations),
    };
    let front = setting.points(&sets);
    let most = front.iter().map(|point| point.faults).fold(0.0, f64::max);
    let enough = if options.size.is_some() { most } else { NEARLY_ALL * most };
    let first =
        front.iter().position(|point| point.size > 0 && point.faults >= enough).ok_or_else(derive::nothing_to_say)?;
    let chosen = front.iter().rposition(|point| point.size == front[first].size).unwrap_or(first);
    let room =
        options.size.filter(|_| options.algorithm == Algorithm::Nsga2).map_or(0, |size| size - front[chosen].size);
    let invariants = [front[chosen].invariants.clone(), setting.spares(&sets[chosen], room)].concat();
    let users = users.iter().map(|users| users.name.clone()).collect();
    let (model, algorithm, mutants) = (model.name.clone(), options.algorithm, setting.arena.mutants);
    Ok(Evolution { model, algorithm, users, mutants, stop, generations, front, chosen, invariants })
}
