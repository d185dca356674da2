//! Shortens a tour by ruin and recreate, after Christiaens and Vanden Berghe (2020).
//!
//! A test is reduced to its errands, the arcs that it takes for a need, with shortest paths between them. Each round
//! removes a few runs of errands that lie near each other and puts each need back where it costs least.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Tour;
use super::buckets::Buckets;
use super::demand::{Demand, Progress};
use super::region::{Least, Price, Region, Span, Tree};

/// The most arcs and nodes that are visited to find the paths between errands. Larger jobs are left as they are.
const PATH_WORK: usize = 12_000_000;
/// The most places that are tried for an errand, in all and for each need.
const WORK: usize = 40_000_000;
const WORK_PER_NEED: usize = 100_000;
const LONGEST_RUN: usize = 8;
/// The most arcs of a group that one round tries.
const CHOICES: usize = 6;

#[derive(Clone)]
struct Test {
    errands: Vec<u32>,
    span: Span,
}

#[derive(Clone)]
struct Plan {
    tests: Vec<Test>,
    /// How many errands meet each need.
    served: Vec<u32>,
}

struct Search<'a> {
    region: &'a Region<'a>,
    demand: &'a Demand,
    by_arc: Buckets<u32>,
    /// Paths from the start and from the head of each arc that meets a need.
    from: Vec<Option<Tree>>,
    to_end: Tree,
    random: ChaCha8Rng,
    work: usize,
}

/// A tour that is no dearer than the given one. The search stops early at `bound`.
pub fn improve(region: &Region, demand: &Demand, tour: Tour, bound: Price, seed: u64) -> Tour {
    let Some(mut search) = Search::new(region, demand, seed) else { return tour };
    let mut plan = search.adopt(&tour);
    let mut best = plan.clone();
    let budget = WORK.min(WORK_PER_NEED * demand.len());
    let heat = 0.4 * region.price(&tour) as f64 / (tour.steps.len() + tour.ends.len()) as f64;
    let mut trial = plan.clone();
    let mut reported = 0;
    while search.work < budget && search.price(&best) > bound && !region.watch.interrupted() {
        if search.work > reported + WORK / 100 {
            reported = search.work;
            region.watch.progress("shortening", reported as u64, budget as u64);
        }
        trial.clone_from(&plan);
        let unmet = search.ruin(&mut trial);
        search.recreate(&mut trial, unmet);
        let temperature = heat * (1.0 - search.work as f64 / budget as f64).max(0.0);
        // A product of two uniform draws has a tail much like the usual exponential, and is the same everywhere.
        let allowance = 4.0 * temperature * search.random.random::<f64>() * search.random.random::<f64>();
        if trial.tests.iter().all(|test| search.fits(test.span))
            && (search.price(&trial) - search.price(&plan)) as f64 <= allowance
        {
            std::mem::swap(&mut plan, &mut trial);
            if search.price(&plan) < search.price(&best) {
                best.clone_from(&plan);
            }
        }
    }
    if search.price(&best) < region.price(&tour) { search.tour(&best) } else { tour }
}

impl<'a> Search<'a> {
    fn new(region: &'a Region<'a>, demand: &'a Demand, seed: u64) -> Option<Self> {
        let needs = || (0..demand.len() as u32).map(|need| demand.choices(need));
        let mut roots = vec![false; region.nodes()];
        roots[region.graph.start as usize] = true;
        needs().flatten().for_each(|&arc| roots[region.head(arc) as usize] = true);
        let paths = roots.iter().filter(|&&root| root).count() * (4 * region.nodes() + region.out.items.len());
        if paths > PATH_WORK || demand.len() * demand.len() > 50 * WORK {
            return None;
        }
        // Cheapest paths are used, unless they would put a need beyond the cap.
        let (before, after) = (region.paths_from(region.graph.start, Least::Price), region.paths_to_end(Least::Price));
        let fits = |&arc: &u32| before.steps(region.tail(arc)) + after.steps(region.head(arc)) < region.cap;
        let least = if needs().flatten().all(fits) { Least::Price } else { Least::Steps };
        let from = (0..).zip(roots).map(|(node, root)| root.then(|| region.paths_from(node, least))).collect();
        let (by_arc, to_end, random) =
            (demand.by_arc(region), region.paths_to_end(least), ChaCha8Rng::seed_from_u64(seed));
        Some(Self { region, demand, by_arc, from, to_end, random, work: 0 })
    }

    fn paths(&self, from: u32) -> &Tree {
        self.from[from as usize].as_ref().expect("errands end at roots")
    }

    /// The path from a node to an errand, or to the end of the test.
    fn gap(&self, from: u32, errand: Option<&u32>) -> Span {
        match errand {
            Some(&arc) => self.paths(from).spans[self.region.tail(arc) as usize],
            None => self.to_end.spans[from as usize],
        }
    }

    fn span(&self, errands: &[u32]) -> Span {
        let (mut node, mut span) = (self.region.graph.start, Span::default());
        for arc in errands {
            span = span + self.gap(node, Some(arc)) + self.region.span(*arc);
            node = self.region.head(*arc);
        }
        span + self.gap(node, None)
    }

    fn fits(&self, span: Span) -> bool {
        span.steps <= self.region.cap as i64
    }

    fn price(&self, plan: &Plan) -> Price {
        plan.tests.iter().map(|test| test.span.price + self.region.reset).sum()
    }

    fn adopt(&mut self, tour: &Tour) -> Plan {
        let mut progress = Progress::new(self.region, self.demand);
        let mut plan = Plan { tests: Vec::new(), served: vec![0; self.demand.len()] };
        for test in tour.tests() {
            let errands: Vec<u32> = test.iter().copied().filter(|&arc| progress.take(arc)).collect();
            let span = self.span(&errands);
            if !errands.is_empty() && self.fits(span) {
                errands.iter().flat_map(|&arc| &self.by_arc[arc]).for_each(|&need| plan.served[need as usize] += 1);
                plan.tests.push(Test { errands, span });
            }
        }
        self.recreate(&mut plan, (0..self.demand.len() as u32).collect());
        plan
    }

    /// Removes errands, and gives the needs that they met.
    fn ruin(&mut self, plan: &mut Plan) -> Vec<u32> {
        let mut unmet = Vec::new();
        let mut centre = None;
        for _ in 0..self.random.random_range(1..=3) {
            let mut place = || {
                let test = self.random.random_range(0..plan.tests.len() as u32) as usize;
                (test, self.random.random_range(0..plan.tests[test].errands.len() as u32) as usize)
            };
            let places: [(usize, usize); 6] = std::array::from_fn(|_| place());
            let distance = |&(test, at): &(usize, usize)| {
                centre.map_or(0, |centre| self.gap(centre, Some(&plan.tests[test].errands[at])).price)
            };
            let (index, at) = places.into_iter().min_by_key(distance).expect("there are six");
            let test = &mut plan.tests[index];
            centre.get_or_insert(self.region.head(test.errands[at]));
            let length = self.random.random_range(1..=LONGEST_RUN.min(test.errands.len()) as u32) as usize;
            let first = at.saturating_sub(length / 2).min(test.errands.len() - length);
            for &need in test.errands.drain(first..first + length).flat_map(|arc| &self.by_arc[arc]) {
                plan.served[need as usize] -= 1;
                unmet.push(need);
            }
            test.span = self.span(&test.errands);
            if test.errands.is_empty() {
                plan.tests.swap_remove(index);
            }
            if plan.tests.is_empty() {
                break;
            }
        }
        self.work += 200 + self.demand.len() + 10 * plan.tests.len();
        unmet
    }

    fn recreate(&mut self, plan: &mut Plan, mut unmet: Vec<u32>) {
        unmet.shuffle(&mut self.random);
        for need in unmet {
            if plan.served[need as usize] > 0 {
                continue;
            }
            let choices: Vec<u32> = self.demand.choices(need).sample(&mut self.random, CHOICES).copied().collect();
            let places = choices.into_iter().map(|arc| (self.cheapest_place(plan, arc), arc));
            let ((added, index, at), arc) = places.min_by_key(|((added, ..), _)| added.price).expect("a need has arcs");
            if index == plan.tests.len() {
                plan.tests.push(Test { errands: Vec::new(), span: Span { price: -self.region.reset, steps: 0 } });
            }
            let test = &mut plan.tests[index];
            test.errands.insert(at, arc);
            test.span = test.span + added;
            self.by_arc[arc].iter().for_each(|&need| plan.served[need as usize] += 1);
        }
    }

    /// What an errand adds at best, in which test and where. One past the last test is a new one.
    fn cheapest_place(&mut self, plan: &Plan, arc: u32) -> (Span, usize, usize) {
        let region = self.region;
        let mut best = (self.span(&[arc]) + Span { price: region.reset, steps: 0 }, plan.tests.len(), 0);
        let mut ties = 1;
        for (index, test) in plan.tests.iter().enumerate() {
            let mut node = region.graph.start;
            self.work += test.errands.len() + 1;
            for at in 0..=test.errands.len() {
                let next = test.errands.get(at);
                let detour = self.gap(node, Some(&arc)) + region.span(arc) + self.gap(region.head(arc), next);
                let added = detour - self.gap(node, next);
                if added.price <= best.0.price && self.fits(test.span + added) {
                    ties = if added.price < best.0.price { 1 } else { ties + 1 };
                    if self.random.random_ratio(1, ties) {
                        best = (added, index, at);
                    }
                }
                node = next.map_or(node, |&next| region.head(next));
            }
        }
        best
    }

    fn tour(&self, plan: &Plan) -> Tour {
        let mut tour = Tour::default();
        for test in &plan.tests {
            let mut node = self.region.graph.start;
            for &arc in &test.errands {
                self.paths(node).descend(self.region.tail(arc), &mut tour.steps);
                tour.steps.push(arc);
                node = self.region.head(arc);
            }
            tour.push(self.to_end.climb(node));
        }
        tour
    }
}
