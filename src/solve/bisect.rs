//! Branch and prune: take the steps with a whole range of data at once, drop the range if a demand certainly fails,
//! and otherwise halve it. That finds needles which have no slope, and proves that there is none.

use super::repair::{Repair, Verdict, Window};
use super::sites::{LONGEST_WAIT, Site};
use crate::model::{Attempt, Configuration, Demand, Domain};
use crate::script::{Env, Fault, Interval, Truth, Value};

/// The numbers, or the indices of the choices, that a site may still take.
type Span = (f64, f64);

/// Why the walk with ranges stopped early.
enum Stop {
    Refuted,
    /// A fault may lie with only some members of the range.
    Undecided,
}

impl From<Box<Fault>> for Stop {
    fn from(_: Box<Fault>) -> Self {
        Self::Undecided
    }
}

impl Repair<'_> {
    /// Divides the ranges of the window's sites. Every other choice in the window stands for its whole domain, so
    /// that a refutation holds for all data.
    pub(super) fn bisect(&mut self, window: &Window, allowance: u64) -> Verdict {
        let (limit, steps) = (self.work + allowance, window.steps.clone());
        let everywhere = || steps.clone().flat_map(|position| self.task.sites(position));
        let free: Vec<Site> = everywhere().filter(|site| !self.waits_only || site.argument.is_none()).collect();
        let (sites, whole): (Vec<Site>, Vec<Span>) =
            window.sites.iter().filter_map(|site| Some((*site, span(site)?))).unzip();
        let before = self.data[steps.clone()].to_vec();
        let mut ranges: Vec<_> = before.iter().map(|data| (Interval::point(data.wait), data.args.clone())).collect();
        let put = |ranges: &mut [(Interval, Vec<Value>)], site: &Site, span: Option<Span>| {
            let (wait, args) = &mut ranges[site.position - steps.start];
            match (site.argument, span) {
                (Some(index), _) => {
                    args[index] = span.map_or_else(|| site.domain.any(), |span| range(site.domain, span))
                }
                (None, _) => {
                    *wait = span.map_or(Interval::real(0.0, f64::INFINITY), |(low, high)| Interval::real(low, high))
                }
            }
        };
        free.iter().for_each(|site| put(&mut ranges, site, None));

        // A stack of boxes, one span for each site, and of whether the plainest point of each is yet to be tried.
        let (mut boxes, mut is_fresh, mut spans) = (whole, vec![allowance > 1], Vec::new());
        let (mut verdict, mut at) = (Verdict::Refuted, self.trail[steps.start].clone());
        while let Some(fresh) = is_fresh.pop() {
            spans.clear();
            spans.extend(boxes.drain(boxes.len() - sites.len()..));
            sites.iter().zip(&spans).for_each(|(site, span)| put(&mut ranges, site, Some(*span)));
            at.clone_from(&self.trail[steps.start]);
            self.work += steps.len() as u64;
            self.evaluations += 1;
            let walked =
                steps.clone().zip(&ranges).try_for_each(|(k, (wait, args))| self.roughly(&mut at, k, *wait, args));
            if matches!(walked, Err(Stop::Refuted)) {
                continue;
            }
            if fresh {
                for (site, &(low, high)) in sites.iter().zip(&spans) {
                    let point =
                        plain(site).clamp(low, high).min(if site.argument.is_none() { LONGEST_WAIT } else { high });
                    site.set(&mut self.data, range(site.domain, (point, point)));
                }
                let first = window.sites.iter().map(|site| site.position).min().unwrap_or(steps.end - 1);
                if self.distance(first..steps.end) == 0.0 {
                    let window = Window { steps: first..steps.end, sites: sites.clone() };
                    self.simplify(&window, &before[first - steps.start..]);
                    return Verdict::Solved;
                }
            }
            if self.work >= limit {
                verdict = Verdict::Open;
                break;
            }
            let halves = sites
                .iter()
                .zip(&spans)
                .enumerate()
                .filter_map(|(index, (site, &span))| Some((index, halve(site, span)?)));
            match halves.max_by(|(i, _), (j, _)| {
                size(&sites[*i], spans[*i]).total_cmp(&size(&sites[*j], spans[*j])).then(j.cmp(i))
            }) {
                Some((index, [near, far])) => {
                    for (half, fresh) in [(far, true), (near, false)] {
                        spans[index] = half;
                        boxes.extend(&spans);
                        is_fresh.push(fresh);
                    }
                }
                // The one point of this box has been tried, if no other choice was left open.
                None if sites.len() == free.len() && spans.iter().all(|(low, high)| low == high) => {}
                None => verdict = Verdict::Open,
            }
        }
        self.data[steps].clone_from_slice(&before);
        verdict
    }

    /// Takes a step with ranges for data.
    fn roughly(&self, at: &mut Configuration, position: usize, wait: Interval, args: &[Value]) -> Result<(), Stop> {
        let (task, id) = (&self.task, self.task.path[position]);
        let (model, is_last) = (task.model, position + 1 == task.path.len());
        let refute_if =
            |truth: Truth, wanted: bool| if truth == (!wanted).into() { Err(Stop::Refuted) } else { Ok(()) };
        let attempt = Attempt::new(model, at, id, wait, args)?;
        attempt.demands(at, 0.0, |mut demand: Demand| {
            let rules = &model[demand.of].rules;
            let applies = match &rules.timeout {
                _ if demand.wanted => true,
                Some(timeout) => attempt.wait.low >= timeout.due(at)?.high,
                None => rules.args.is_empty() && attempt.transition.rules.args.is_empty(),
            };
            let truth = demand.guard.map_or(Ok(Truth::Yes), |guard| demand.env.truth(guard))?;
            if applies { refute_if(truth, demand.wanted) } else { Ok(()) }
        })?;
        for clause in task.clauses.iter().filter(|_| is_last) {
            refute_if(attempt.guard_env(at)?.truth_of(clause.script, clause.expr)?, clause.wanted)?;
        }
        attempt.fire(at, None)?;
        if at.late > 0.0 {
            // The step function waits for the latest moment of a timeout, which some members of the range fall short of.
            for &clock in model.clocks() {
                let earlier = at.values[clock].to_interval().map(|clock| clock.later(Interval::real(-at.late, 0.0)));
                at.values[clock] = earlier.filter(|clock| clock.low <= clock.high).map_or(Value::Unknown, Value::from);
            }
        }
        match task.after.filter(|_| is_last) {
            Some(after) => refute_if(Env::new(&at.values, &[]).truth(after)?, true),
            None => Ok(()),
        }
    }
}

/// All that a site can take, if that can be divided.
fn span(site: &Site) -> Option<Span> {
    match site.domain {
        _ if site.argument.is_none() => Some((0.0, f64::INFINITY)),
        Domain::Whole(low, high) | Domain::Real(low, high) => Some((*low, *high)),
        Domain::Bool => Some((0.0, 1.0)),
        Domain::Choice(choices) => Some((0.0, choices.len() as f64 - 1.0)),
        _ => None,
    }
}

fn plain(site: &Site) -> f64 {
    if matches!(site.domain, Domain::Choice(_)) { 0.0 } else { site.plain() }
}

/// One value that stands for a span.
fn range(domain: &Domain, (low, high): Span) -> Value {
    match domain {
        Domain::Whole(..) => Interval::whole(low, high).into(),
        Domain::Bool if low == high => Value::Bool(low == 1.0),
        Domain::Bool => Value::Unknown,
        Domain::Choice(all) => {
            all[low as usize..=high as usize].iter().fold(all[low as usize].clone(), |a, b| a.join(b))
        }
        _ => Interval::real(low, high).into(),
    }
}

/// The site with the greatest size is divided next. Choices come first, since a range of them says nothing.
fn size(site: &Site, (low, high): Span) -> f64 {
    if matches!(site.domain, Domain::Bool | Domain::Choice(_)) { f64::INFINITY } else { (high - low).min(f64::MAX) }
}

/// The two halves of a span, the one with its plainest point first.
fn halve(site: &Site, (low, high): Span) -> Option<[Span; 2]> {
    let middle = if high.is_infinite() { (low * 16.0).max(1000.0) } else { low / 2.0 + high / 2.0 };
    let (below, above) = match site.domain {
        Domain::Real(..) if site.argument.is_none() && (high - low < 0.001 || low > LONGEST_WAIT) => return None,
        Domain::Real(..) if high - low >= 2.0 => {
            (middle.round().min(high.next_down()), middle.round().next_up().min(high))
        }
        Domain::Real(..) => (middle.min(high.next_down()), middle.next_up().min(high)),
        _ => (middle.floor().min(high - 1.0), (middle.floor() + 1.0).min(high)),
    };
    let halves = [(low, below), (above, high)];
    (low < high).then(|| if plain(site) <= below { halves } else { [halves[1], halves[0]] })
}
