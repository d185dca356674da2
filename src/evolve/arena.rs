//! What claims are measured against: the logs of mutants, and those of each kind of user on the model itself.

use fixedbitset::FixedBitSet;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::sieve::{Cell, Sieve};
use super::{Options, Point};
use crate::diagnostic::Result;
use crate::invariants::derive::{Claim, Machine};
use crate::logs::NameId;
use crate::model::Model;
use crate::mutants::{Mutant, Mutants, Selection};
use crate::score::{Deviation, Traffic};
use crate::users::{Happening, Simulator, Users};

/// How many mutants a search learns from, and on how many events of traffic.
const MUTANTS: usize = 1000;
const EVENTS: usize = 10_000;
/// How many events are kept of the logs of all mutants together, and around the events that differ from the model's.
const KEPT: usize = 500_000;
const CONTEXT: usize = 8;
/// How many events of each kind of user representativity is measured on.
const SAMPLE: usize = 2000;
/// `mutate` takes stream 0, so that it never scores on the traffic that a search saw.
const STREAM: u32 = 1;

pub struct Arena {
    /// A lane for each mutant whose log differs from the model's.
    faulty: Sieve,
    /// For each of those lanes, the cells among which it differs.
    suspects: Vec<Vec<u32>>,
    /// A lane for each user model.
    usual: Sieve,
    usual_sizes: Vec<usize>,
    /// With those that never differ.
    pub mutants: usize,
}

/// What some claims achieve together.
#[derive(Clone)]
pub struct Reach {
    pub kills: FixedBitSet,
    /// The events of the users at which one of them gives a verdict.
    pub judged: Vec<u64>,
}

impl Reach {
    pub fn include(&mut self, other: &Self) {
        self.kills.union_with(&other.kills);
        self.judged.iter_mut().zip(&other.judged).for_each(|(own, other)| *own |= other);
    }
}

impl Arena {
    pub fn new(model: &Model, machine: &Machine, users: &[Users], options: &Options) -> Result<Self> {
        let selection = Selection { most: MUTANTS, half: options.half, ..Selection::all(options.seed) };
        let mutants = Mutants::new(model, &selection)?;
        let traffic = Traffic::simulate(&mutants, users, EVENTS, options.seed, STREAM)?;
        let stretches = |mutant: &Mutant| {
            let mut left = (KEPT / mutants.list.len()).min(EVENTS / 4);
            let stretch = |deviation: Deviation| {
                let start = deviation.differing.start.saturating_sub(CONTEXT);
                let end =
                    (deviation.differing.end + CONTEXT / 2).min(deviation.events.len()).min(start + left + CONTEXT);
                left = left.checked_sub(1)?.saturating_sub(end - start);
                Some((deviation.differing.start - start, deviation.events[start..end].to_vec()))
            };
            traffic.deviations(mutant).map_while(stretch).collect::<Vec<(usize, Vec<Happening>)>>()
        };
        let (mut names, mut faulty, mut suspects) = (machine.names.clone(), Sieve::default(), Vec::new());
        for batch in mutants.list.chunks(128) {
            for stretches in batch.par_iter().map(stretches).filter(|all| !all.is_empty()).collect::<Vec<_>>() {
                let mut cells = Vec::new();
                for (first, events) in stretches {
                    cells.extend(
                        (first..events.len().min(first + CONTEXT / 2)).map(|at| (faulty.cells.len() + at) as u32),
                    );
                    faulty.push(&events, &mut names);
                }
                faulty.end_lane();
                suspects.push(cells);
            }
        }
        let (mut usual, mut usual_sizes) = (Sieve::default(), Vec::new());
        for users in users {
            let sessions = Simulator::traffic(model, users, SAMPLE, options.seed, u64::MAX);
            sessions.iter().for_each(|acts| usual.push(acts.iter().filter_map(|act| act.event.as_ref()), &mut names));
            usual.end_lane();
            usual_sizes.push(sessions.iter().flatten().filter(|act| act.event.is_some()).count().max(1));
        }
        Ok(Self { faulty, suspects, usual, usual_sizes, mutants: mutants.list.len() })
    }

    /// What no claims achieve.
    pub fn nothing(&self) -> Reach {
        Reach {
            kills: FixedBitSet::with_capacity(self.faulty.lanes.len()),
            judged: vec![0; self.usual.cells.len() / 64],
        }
    }

    pub fn measure(&self, claim: &Claim) -> Reach {
        Reach { kills: self.faulty.violated(claim), judged: self.usual.matches(&claim.body) }
    }

    /// The share of the mutants that are killed.
    pub fn faults(&self, reach: &Reach) -> f64 {
        reach.kills.count_ones(..) as f64 / self.mutants.max(1) as f64
    }

    /// For each user model, the share of its events that are judged.
    pub fn representativity<'a>(&'a self, judged: impl Fn(usize) -> u64 + 'a) -> impl Iterator<Item = f64> {
        let lanes = self.usual.lanes.iter().zip(&self.usual_sizes);
        lanes.map(move |(lane, &size)| {
            f64::from(lane.clone().map(|word| judged(word).count_ones()).sum::<u32>()) / size as f64
        })
    }

    /// A point of a front, from claims with their text.
    pub fn point<'a>(&self, members: impl IntoIterator<Item = (&'a Reach, String)>) -> Point {
        let (mut all, mut invariants) = (self.nothing(), Vec::new());
        for (reach, invariant) in members {
            all.include(reach);
            invariants.push(invariant);
        }
        let representativity = self.representativity(|word| all.judged[word]).collect();
        Point { size: invariants.len(), faults: self.faults(&all), representativity, invariants }
    }

    /// The events of a mutant's log up to one that may give it away.
    pub fn evidence(&self, lane: usize, random: &mut ChaCha8Rng) -> Option<&[Cell]> {
        let cells = &self.faulty.cells[..=*self.suspects[lane].choose(random)? as usize];
        cells.rsplit(|cell| cell.input == NameId::EMPTY).next()
    }
}
