//! The default search for paths: dynamic programming over configurations, a step at a time, with real data.
//!
//! Of the paths that lead to one configuration, only the fittest few can be the beginning of a fittest path. Where
//! even those are too many, the most promising are kept, by a bound from the graph without its guards.

use std::cmp::Reverse;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::fittest::Ground;
use crate::explore::{Goal, Move, Search};
use crate::model::{Configuration, Data, TransitionId};

/// How many configurations are looked at for preambles.
const PREAMBLE_PATIENCE: usize = 3000;
/// How many paths are extended in all, and the fewest and the most in one step.
const EXTENSIONS: usize = 100_000;
const WIDTHS: (usize, usize) = (32, 10_000);
/// The explorer's work that may go into preambles, into new configurations, and into changing earlier data.
const PREAMBLE_WORK: u64 = 2_000_000;
const EXPANDING_WORK: u64 = 10_000_000;
const STEERING_WORK: u64 = 3_000_000;
/// The most entries in the table of bounds. Steps further from the end share its last row.
const MOST_BOUNDS: usize = 20_000_000;

/// A feasible path, and the configuration that it leads to.
struct Entry {
    trace: Trace,
    node: usize,
    /// Equal for entries with the same transitions after their preambles.
    path: usize,
    fitness: f64,
    /// Its distinct transitions, sorted.
    used: Rc<[TransitionId]>,
    preamble: usize,
}

/// A position in [`Beam::links`].
type Trace = usize;

enum Link {
    Whole(Vec<Move>),
    After(Trace, Move),
}

type Steps = Rc<[(TransitionId, Option<(Data, usize)>)]>;

struct Beam<'a> {
    ground: &'a Ground<'a>,
    /// Configurations, each with its steps once those are known. A transition without data has `None`.
    nodes: IndexMap<Configuration, Option<Steps>, FxBuildHasher>,
    links: Vec<Link>,
    /// For so many more steps from each state, the least penalty if guards are ignored.
    bounds: Vec<Vec<f64>>,
    /// Whether the entries so far stand for every feasible path, as far as they are needed.
    is_complete: bool,
}

/// Offers traces, the fittest first, for as long as `offer` wants more. Says whether there is provably no other path.
pub fn search(ground: &Ground, offer: &mut dyn FnMut(Vec<Move>) -> bool) -> bool {
    let (request, watch) = (ground.request, ground.explorer.watch);
    let mut beam =
        Beam { ground, nodes: IndexMap::default(), links: Vec::new(), bounds: bounds(ground), is_complete: true };
    if ground.from.iter().all(|state| beam.bound(request.length, state.index()).is_infinite()) {
        return true;
    }
    let width = (EXTENSIONS / request.length).clamp(WIDTHS.0, WIDTHS.1).max(2 * request.count);
    let mut layer = beam.starts();
    for left in (0..request.length).rev() {
        watch.progress("searching", (request.length - left) as u64, request.length as u64);
        layer = beam.extend(&layer, left, if watch.interrupted() { WIDTHS.0 } else { width });
    }
    layer.iter().all(|entry| offer(beam.moves(entry.trace))) && beam.is_complete
}

fn bounds(ground: &Ground) -> Vec<Vec<f64>> {
    let (model, way_out) = (ground.explorer.model, ground.explorer.way_out());
    let last = model.state_ids().map(|state| if way_out.from(state).is_finite() { 0.0 } else { f64::INFINITY });
    let mut rows: Vec<Vec<f64>> = vec![last.collect()];
    while rows.len() <= ground.request.length.min(MOST_BOUNDS / (model.transitions.len() + model.states.len())) {
        let through = |id: &TransitionId| ground.penalties[id.index()] + rows[rows.len() - 1][model[*id].to.index()];
        rows.push(
            model
                .state_ids()
                .map(|state| model.leaving(state).iter().map(through).fold(f64::INFINITY, f64::min))
                .collect(),
        );
    }
    rows
}

impl Beam<'_> {
    fn bound(&self, left: usize, state: usize) -> f64 {
        self.bounds[left.min(self.bounds.len() - 1)][state]
    }

    fn node(&mut self, mut at: Configuration) -> usize {
        self.ground.explorer.forget(&mut at);
        let entry = self.nodes.entry(at);
        let node = entry.index();
        entry.or_default();
        node
    }

    fn at(&self, node: usize) -> &Configuration {
        self.nodes.get_index(node).expect("nodes are never removed").0
    }

    fn link(&mut self, link: Link) -> Trace {
        self.links.push(link);
        self.links.len() - 1
    }

    fn moves(&self, mut trace: Trace) -> Vec<Move> {
        let mut later = Vec::new();
        loop {
            match &self.links[trace] {
                Link::After(before, step) => {
                    later.push(step);
                    trace = *before;
                }
                Link::Whole(moves) => return moves.iter().chain(later.into_iter().rev()).cloned().collect(),
            }
        }
    }

    /// An empty path for each configuration of the first state, with the shortest preamble that leads to it.
    fn starts(&mut self) -> Vec<Entry> {
        let Ground { explorer, from, preamble, .. } = self.ground;
        let mut search = Search::new(explorer, &explorer.origin);
        (search.counts_steps, search.route) = (true, Some(explorer.route(from.iter().copied())));
        search.graft(preamble.iter().cloned());
        let (mut starts, mut seen) = (vec![(explorer.replay(preamble), preamble.clone())], 0);
        let limit = explorer.work() + PREAMBLE_WORK;
        while seen < PREAMBLE_PATIENCE
            && let Some(node) = search.next()
        {
            // Long preambles count for more, since each is written out.
            seen += if explorer.work() > limit { PREAMBLE_PATIENCE } else { 1 + search.depth(node) / 16 };
            if from.binary_search(&search.at(node).state).is_ok() {
                starts.push((Some(search.at(node).clone()), search.trace(node)));
            }
        }
        self.is_complete = seen < PREAMBLE_PATIENCE && search.is_exhaustive;
        let entry = |(at, moves): (Option<Configuration>, Vec<Move>)| {
            let (node, preamble) = (self.node(at?), moves.len());
            Some(Entry {
                trace: self.link(Link::Whole(moves)),
                node,
                path: 0,
                fitness: 0.0,
                used: Rc::new([]),
                preamble,
            })
        };
        starts.into_iter().filter_map(entry).collect()
    }

    fn steps(&mut self, node: usize) -> Steps {
        if let Some(steps) = &self.nodes[node] {
            return steps.clone();
        }
        let (explorer, at, mut steps) = (self.ground.explorer, self.at(node).clone(), Vec::new());
        for &id in explorer.model.leaving(at.state) {
            let (choices, is_exhaustive) = explorer.choices(&at, id);
            self.is_complete &= is_exhaustive;
            if choices.is_empty() && explorer.is_steerable(&id.into()) {
                steps.push((id, None));
            }
            for data in choices {
                steps.extend(
                    Goal::from(id).take(explorer.model, &at, &data).map(|next| (id, Some((data, self.node(next))))),
                );
            }
        }
        self.nodes[node].insert(steps.into()).clone()
    }

    /// The entries that are one step longer, and `left` short of the full length.
    fn extend(&mut self, layer: &[Entry], left: usize, width: usize) -> Vec<Entry> {
        let Ground { explorer, request, penalties, .. } = self.ground;
        let (mut candidates, mut extended) = (Vec::new(), FxHashSet::default());
        let limit = explorer.work() + EXPANDING_WORK / request.length as u64;
        for (rank, entry) in layer.iter().enumerate() {
            let is_needed = extended.insert(entry.path) && extended.len() <= request.count || rank < WIDTHS.0;
            if !is_needed && explorer.work() > limit && self.nodes[entry.node].is_none() {
                self.is_complete = false;
                continue;
            }
            let steps = self.steps(entry.node);
            for (index, (id, _)) in steps.iter().enumerate() {
                let fitness = entry.fitness + penalties[id.index()];
                let promise = fitness + self.bound(left, explorer.model[*id].to.index());
                let variety = entry.used.len() + usize::from(entry.used.binary_search(id).is_err());
                if promise.is_finite() {
                    candidates.push((promise, (Reverse(variety), entry.preamble), fitness, entry, index));
                }
            }
        }
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

        let (mut next, mut ties, mut steering) = (Vec::new(), 0, STEERING_WORK / request.length as u64);
        let (mut paths, mut seen, mut steered) = (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
        let (mut by_node, mut by_use, mut kept_paths) =
            (FxHashMap::default(), FxHashMap::default(), FxHashSet::default());
        for (_, _, fitness, entry, index) in candidates {
            // A full beam may hold few paths, each with many configurations, so it still takes other paths.
            if next.len() - ties >= width {
                self.is_complete = false;
                if kept_paths.len() >= 2 * request.count {
                    break;
                } else if paths
                    .get(&(entry.path, self.steps(entry.node)[index].0))
                    .is_some_and(|path| kept_paths.contains(path))
                {
                    continue;
                }
            }
            let (id, step) = self.steps(entry.node)[index].clone();
            let (link, node) = match step {
                Some((data, node)) => (Link::After(entry.trace, (id, data)), node),
                None if steering == 0 || !steered.insert((entry.node, id, entry.path)) => continue,
                None => {
                    let before = explorer.work();
                    let moves = explorer.steer(&self.moves(entry.trace), &id.into());
                    steering = steering.saturating_sub(explorer.work() - before);
                    let Some((at, moves)) = moves.and_then(|moves| Some((explorer.replay(&moves)?, moves))) else {
                        continue;
                    };
                    (Link::Whole(moves), self.node(at))
                }
            };
            let fresh = paths.len();
            let path = *paths.entry((entry.path, id)).or_insert(fresh);
            if !seen.insert((path, node)) {
                continue;
            }
            // Beyond the fittest few at a configuration, a tie is kept only for the transitions that it has used.
            let (kept, worst) = by_node.entry(node).or_insert((0, fitness));
            let is_tie = *kept >= request.count;
            if is_tie && (fitness > *worst || ties >= width) {
                continue;
            }
            let used = match entry.used.binary_search(&id) {
                Ok(_) => entry.used.clone(),
                Err(place) => [&entry.used[..place], &[id], &entry.used[place..]].concat().into(),
            };
            let alike = by_use.entry((node, used.clone(), fitness.to_bits())).or_insert(0);
            if *alike < request.count {
                (*kept, *worst, *alike, ties) = (*kept + 1, fitness, *alike + 1, ties + usize::from(is_tie));
                kept_paths.insert(path);
                next.push(Entry { trace: self.link(link), node, path, fitness, used, preamble: entry.preamble });
            }
        }
        next
    }
}
