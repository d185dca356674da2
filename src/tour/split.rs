//! Tests within a cap on their steps, in linear time: the cheaper of two constructions.

use std::cmp::Reverse;

use super::demand::{Demand, Progress};
use super::prune::prune;
use super::region::{Least, Region, Tree};
use super::{MOST_STEPS, Size, TooLarge, Tour};

/// The most arcs that a test looks through for the next thing to do.
const HORIZON: usize = 300;

struct Builder<'a> {
    region: &'a Region<'a>,
    before: &'a Tree,
    after: &'a Tree,
    progress: Progress,
    tour: Tour,
}

/// A tour that meets the demand within the cap, given one that meets it without.
pub fn within_cap(region: &Region, demand: &Demand, whole: &Tour) -> Result<Tour, TooLarge> {
    region.watch.progress("splitting", 0, 1);
    let (before, after) = (&region.paths_from(region.graph.start, Least::Steps), &region.paths_to_end(Least::Steps));
    let builder = || Builder { region, before, after, progress: Progress::new(region, demand), tour: Tour::default() };
    let [cut, grown] = [builder().cut(whole)?, builder().grow(demand)?].map(|tour| prune(region, demand, &tour));
    Ok(if region.price(&grown) < region.price(&cut) { grown } else { cut })
}

impl Builder<'_> {
    /// Follows the given tour, and begins a new test whenever the cap is near. Best when tests are long.
    fn cut(mut self, whole: &Tour) -> Result<Tour, TooLarge> {
        for mut rest in whole.tests() {
            while let Some(first) = rest.iter().position(|&arc| self.progress.gains(arc)) {
                rest = &rest[first..];
                let mut test = self.begin(rest[0]);
                let lead = test.len() - 1;
                let mut useful = 1;
                for (ahead, &arc) in rest.iter().enumerate().skip(1) {
                    if !self.fits(lead + ahead, arc) {
                        break;
                    }
                    if self.progress.take(arc) {
                        useful = ahead + 1;
                    }
                }
                test.extend(&rest[1..useful]);
                rest = &rest[useful..];
                self.finish(test)?;
            }
        }
        Ok(self.tour)
    }

    /// Sends each test to the remotest need that is left, and from there to the nearest. Best when tests are short.
    fn grow(mut self, demand: &Demand) -> Result<Tour, TooLarge> {
        let region = self.region;
        let reach = |&arc: &u32| self.before.steps(region.tail(arc)) + self.after.steps(region.head(arc));
        let nearest = |need| demand.choices(need).iter().copied().min_by_key(reach);
        let mut seeds: Vec<u32> = (0..demand.len() as u32).filter_map(nearest).collect();
        seeds.sort_by_cached_key(|arc| Reverse(reach(arc)));
        // How many arcs of each node are known to gain nothing, and which search last saw it.
        let mut spent = vec![0; region.nodes()];
        let (mut seen, mut searches) = (vec![0u64; region.nodes()], 0);
        let mut frontier: Vec<(u32, usize, usize)> = Vec::new();
        for seed in seeds {
            if !self.progress.gains(seed) {
                continue;
            }
            let mut test = self.begin(seed);
            'test: loop {
                searches += 1;
                frontier.clear();
                // Breadth first: an arc, the steps up to its head, and the entry before it.
                frontier.push((test[test.len() - 1], test.len(), 0));
                let (mut done, mut work) = (0, 0);
                while let Some(&(arc, steps, _)) = frontier.get(done).filter(|_| work < HORIZON) {
                    let node = region.head(arc);
                    let (arcs, spent) = (&region.out[node], &mut spent[node as usize]);
                    *spent += arcs[*spent..].iter().take_while(|&&arc| !self.progress.gains(arc)).count();
                    let mut fresh = arcs[*spent..].iter().take(HORIZON);
                    if let Some(&found) = fresh.find(|&&arc| self.progress.gains(arc) && self.fits(steps, arc)) {
                        let path = std::iter::successors(Some(done), |&entry| Some(frontier[entry].2));
                        let end = test.len();
                        test.extend(path.take_while(|&entry| entry > 0).map(|entry| frontier[entry].0));
                        test[end..].reverse();
                        test.push(found);
                        self.take(&test[end..]);
                        continue 'test;
                    }
                    for &arc in arcs.iter().take(HORIZON).filter(|&&arc| self.fits(steps, arc)) {
                        if std::mem::replace(&mut seen[region.head(arc) as usize], searches) != searches {
                            frontier.push((arc, steps + 1, done));
                        }
                    }
                    (done, work) = (done + 1, work + arcs.len());
                }
                break;
            }
            self.finish(test)?;
        }
        Ok(self.tour)
    }

    /// Whether a test of so many steps can take an arc and still end in time.
    fn fits(&self, steps: usize, arc: u32) -> bool {
        steps + 1 + self.after.steps(self.region.head(arc)) <= self.region.cap
    }

    fn take(&mut self, arcs: &[u32]) {
        for &arc in arcs {
            self.progress.take(arc);
        }
    }

    fn begin(&mut self, arc: u32) -> Vec<u32> {
        let mut test = Vec::new();
        self.before.descend(self.region.tail(arc), &mut test);
        test.push(arc);
        self.take(&test);
        test
    }

    fn finish(&mut self, mut test: Vec<u32>) -> Result<(), TooLarge> {
        let end = test.len();
        test.extend(self.after.climb(self.region.head(test[end - 1])));
        self.take(&test[end..]);
        self.tour.push(test);
        Size::Steps.check(self.tour.steps.len() as f64, MOST_STEPS)
    }
}
