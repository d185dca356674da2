//! The default search: NSGA-II over sets of claims, which draws on a pool of claims that is bred beside it.

use indexmap::IndexMap;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::arena::Reach;
use super::breed::Breeder;
use super::{Generation, Setting, Stop, nsga};
use crate::invariants::derive::{Claim, drop_subsumed};

const POPULATION: usize = 40;
/// How many claims are proposed in a generation.
const BROOD: usize = 160;
/// How many claims the pool begins with, from the model alone and from the users.
const SEEDS: usize = 200;
/// How many claims of the pool a child may choose from, beside its parents' and the newest.
const GLIMPSE: usize = 300;
/// The largest set that is tried, unless the user says.
const LARGEST: usize = 150;

struct Suite {
    /// Positions in the pool.
    members: Vec<usize>,
    reach: Reach,
    /// Faults, smallness, and representativity for each user model.
    objectives: Vec<f64>,
}

struct Search<'a> {
    setting: &'a Setting<'a>,
    random: ChaCha8Rng,
    pool: IndexMap<Claim, Reach, FxBuildHasher>,
    largest: usize,
}

/// The front, by rising size, after the generations that are added to `history`.
pub fn search(setting: &Setting, history: &mut Vec<Generation>) -> (Vec<Vec<Claim>>, Stop) {
    let Setting { workshop, options, watch, .. } = setting;
    let largest = options.size.unwrap_or(LARGEST);
    let mut search =
        Search { setting, random: ChaCha8Rng::seed_from_u64(options.seed), pool: IndexMap::default(), largest };
    search.admit(workshop.guided(&setting.sessions(SEEDS)).into_iter().take(SEEDS).collect());
    search.admit(workshop.unguided(4, SEEDS, *watch));
    let mut population = search.survivors(search.greedy());
    let stop = loop {
        let Some(best) = population.iter().max_by(|a, b| a.objectives[0].total_cmp(&b.objectives[0])) else {
            break Stop::Generations;
        };
        history.push(Generation { faults: best.objectives[0], fitness: None, invariants: search.pool.len() });
        if let Some(stop) = setting.stop(history.len() - 1, 0, 100.0 * best.objectives[0]) {
            break stop;
        }
        let known = search.pool.len();
        search.breed(&population, best);
        let mut all: Vec<Suite> = (0..POPULATION).map(|_| search.child(&population, known)).collect();
        all.extend(search.greedy());
        all.append(&mut population);
        population = search.survivors(all);
    };
    (search.front(&population), stop)
}

impl Search<'_> {
    fn admit(&mut self, mut claims: Vec<Claim>) {
        let mut fresh = rustc_hash::FxHashSet::default();
        claims.retain(|claim| !self.pool.contains_key(claim) && fresh.insert(claim.clone()));
        let reaches: Vec<Reach> = claims.par_iter().map(|claim| self.setting.arena.measure(claim)).collect();
        self.pool.extend(claims.into_iter().zip(reaches));
    }

    fn claim(&self, member: usize) -> &Claim {
        self.pool.get_index(member).expect("nothing leaves the pool").0
    }

    /// Half of the new claims come from those in use, and half from mutants that the best set misses.
    fn breed(&mut self, population: &[Suite], best: &Suite) {
        let seeds = self.random.random::<u64>() >> 1;
        let missed: Vec<usize> = best.reach.kills.zeroes().collect();
        let child = |seed: u64| {
            let (machine, gamma) = (&self.setting.workshop.machine, self.setting.options.gamma);
            let mut breeder = Breeder { machine, random: ChaCha8Rng::seed_from_u64(seed), gamma };
            let mut parent = || {
                let suite = if breeder.random.random() { best } else { population.choose(&mut breeder.random)? };
                suite.members.choose(&mut breeder.random).map(|&member| self.claim(member))
            };
            let (first, second) = (parent()?, parent()?);
            match (breeder.random.random_range(0..10), missed.choose(&mut breeder.random)) {
                (0, _) => breeder.cross(first, second),
                (5.., Some(&lane)) => {
                    let events = self.setting.arena.evidence(lane, &mut breeder.random)?;
                    breeder.explain(events)
                }
                _ => breeder.mutate(first),
            }
        };
        let children = (seeds..seeds + BROOD as u64).into_par_iter().filter_map(child).collect();
        self.admit(children);
    }

    fn suite(&self, members: Vec<usize>) -> Suite {
        let mut claims: Vec<(usize, &Claim)> = members.into_iter().map(|member| (member, self.claim(member))).collect();
        drop_subsumed(&mut claims, |(_, claim)| claim);
        let members: Vec<usize> = claims.into_iter().map(|(member, _)| member).collect();
        let (arena, mut reach) = (&self.setting.arena, self.setting.arena.nothing());
        members.iter().for_each(|&member| reach.include(&self.pool[member]));
        let objectives = [arena.faults(&reach), -(members.len() as f64)]
            .into_iter()
            .chain(arena.representativity(|word| reach.judged[word]));
        Suite { objectives: objectives.collect(), members, reach }
    }

    /// Adds the candidate that gains most, again and again: in faults, or else in representativity for one user model.
    fn fill(
        &self,
        members: &mut Vec<usize>,
        candidates: impl Iterator<Item = usize>,
        size: usize,
        users: Option<usize>,
    ) {
        let (arena, mut reach) = (&self.setting.arena, self.setting.arena.nothing());
        members.iter().for_each(|&member| reach.include(&self.pool[member]));
        let gain = |member: usize, reach: &Reach| {
            let own = &self.pool[member];
            let judged = users
                .and_then(|users| arena.representativity(|word| own.judged[word] & !reach.judged[word]).nth(users));
            (
                (1e9 * judged.unwrap_or(0.0)) as usize + own.kills.difference_count(&reach.kills),
                std::cmp::Reverse((self.claim(member).body.len(), member)),
            )
        };
        // Gains only fall, so one that is still the greatest when it is worked out anew is the best.
        let mut pending: std::collections::BinaryHeap<_> =
            candidates.map(|member| gain(member, &reach)).filter(|(gain, _)| *gain > 0).collect();
        while let Some((_, std::cmp::Reverse((_, member)))) = pending.pop().filter(|_| members.len() < size) {
            match gain(member, &reach) {
                (0, _) => {}
                now if pending.peek().is_some_and(|next| *next > now) => pending.push(now),
                _ => {
                    members.push(member);
                    reach.include(&self.pool[member]);
                }
            }
        }
    }

    /// The greedy sets of the whole pool, in several sizes.
    fn greedy(&self) -> Vec<Suite> {
        let mut members = Vec::new();
        self.fill(&mut members, 0..self.pool.len(), self.largest, None);
        if members.is_empty() {
            self.fill(&mut members, 0..self.pool.len(), self.largest, Some(0));
        }
        let sizes = (1..=members.len()).rev().step_by(members.len().div_ceil(10).max(1));
        sizes.map(|size| self.suite(members[..size].to_vec())).collect()
    }

    /// Most of one parent, filled up from the other and from the pool, of which those past `known` are new.
    fn child(&mut self, population: &[Suite], known: usize) -> Suite {
        // The population is in order, so the earlier of two wins a tournament.
        let mut parent = || {
            &population
                [self.random.random_range(0..population.len()).min(self.random.random_range(0..population.len()))]
        };
        let (first, second) = (parent(), parent());
        let size = (first.members.len() + self.random.random_range(0..4)).saturating_sub(1).clamp(1, self.largest);
        let kept = size.saturating_sub(self.random.random_range(1..=1 + size / 3));
        let mut members: Vec<usize> = first.members.sample(&mut self.random, kept).copied().collect();
        let glimpse: Vec<usize> = (0..GLIMPSE).map(|_| self.random.random_range(0..self.pool.len())).collect();
        let candidates =
            first.members.iter().chain(&second.members).chain(&glimpse).copied().chain(known..self.pool.len());
        let users = self.random.random_bool(0.25).then(|| self.random.random_range(0..self.setting.users.len()));
        self.fill(&mut members, candidates, size, users);
        self.suite(members)
    }

    /// The next population, best first.
    fn survivors(&self, mut all: Vec<Suite>) -> Vec<Suite> {
        let mut seen = rustc_hash::FxHashSet::default();
        all.retain(|suite| {
            !suite.members.is_empty() && seen.insert(suite.objectives.iter().map(|it| it.to_bits()).collect::<Vec<_>>())
        });
        let order = nsga::order(&all.iter().map(|suite| &suite.objectives[..]).collect::<Vec<_>>());
        let mut all: Vec<Option<Suite>> = all.into_iter().map(Some).collect();
        order.into_iter().take(POPULATION).filter_map(|position| all[position].take()).collect()
    }

    /// With the members of each set in the order of what they add.
    fn front(&self, population: &[Suite]) -> Vec<Vec<Claim>> {
        let is_best =
            |own: &&Suite| !population.iter().any(|other| nsga::dominates(&other.objectives, &own.objectives));
        let mut front: Vec<&Suite> = population.iter().filter(is_best).collect();
        front.sort_by_key(|suite| (suite.members.len(), suite.reach.kills.count_ones(..)));
        let claims = |suite: &Suite| {
            let mut members = Vec::new();
            self.fill(&mut members, suite.members.iter().copied(), usize::MAX, None);
            let idle = suite.members.iter().filter(|member| !members.contains(member));
            members.iter().chain(idle).map(|&member| self.claim(member).clone()).collect()
        };
        front.into_iter().map(claims).collect()
    }
}
