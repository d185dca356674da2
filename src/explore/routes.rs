//! Distances with guards ignored. No real trace is cheaper, so they steer and prune searches.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Explorer;
use crate::model::{StateId, TransitionId};
use crate::tour::Buckets;

/// Cached routes are dropped once they hold this many entries together.
const MOST_ENTRIES: usize = 30_000_000;

/// For each state, the least cost of getting to any of some states.
#[derive(Clone)]
pub struct Route(Rc<[f32]>);

#[derive(Default)]
pub(super) struct Routes {
    entering: Option<Buckets<TransitionId>>,
    known: FxHashMap<Vec<StateId>, Route>,
}

impl Route {
    /// Infinite if there is no way.
    #[inline]
    pub fn from(&self, state: StateId) -> f64 {
        self.0[state.index()].into()
    }
}

impl Routes {
    fn entering(&mut self, explorer: &Explorer) -> &Buckets<TransitionId> {
        let model = explorer.model;
        self.entering.get_or_insert_with(|| {
            Buckets::new(model.states.len(), model.transition_ids().map(|id| (model[id].to.0, id)))
        })
    }
}

impl Explorer<'_> {
    pub fn route(&self, destinations: impl IntoIterator<Item = StateId>) -> Route {
        let mut destinations: Vec<StateId> = destinations.into_iter().collect();
        destinations.sort_unstable();
        destinations.dedup();
        let (model, mut routes) = (self.model, self.routes.borrow_mut());
        if let Some(route) = routes.known.get(&destinations) {
            return route.clone();
        }
        let (entering, mut costs) = (routes.entering(self), vec![f32::INFINITY; model.states.len()]);
        // The bits of floats that are not negative sort as the floats do.
        let mut pending: BinaryHeap<_> = destinations.iter().map(|&state| Reverse((0, state))).collect();
        destinations.iter().for_each(|state| costs[state.index()] = 0.0);
        while let Some(Reverse((bits, state))) = pending.pop() {
            let is_current = bits == costs[state.index()].to_bits();
            for &id in entering[state.0].iter().filter(|id| is_current && !self.avoided.contains(id.index())) {
                let (from, cost) = (model[id].from, f32::from_bits(bits) + model[id].cost as f32);
                if cost < costs[from.index()] {
                    costs[from.index()] = cost;
                    pending.push(Reverse((cost.to_bits(), from)));
                }
            }
        }
        self.spend(model.transitions.len());
        if routes.known.len() * model.states.len() > MOST_ENTRIES {
            routes.known.clear();
        }
        routes.known.entry(destinations).or_insert(Route(costs.into())).clone()
    }

    /// The route to the states in which a test may end.
    pub fn way_out(&self) -> Route {
        self.route(self.model.state_ids().filter(|&state| self.model[state].is_final))
    }

    /// The transition nearest to `state` that leads towards it from a state that is reached.
    pub(super) fn first_entry(&self, state: StateId, is_reached: impl Fn(StateId) -> bool) -> Option<TransitionId> {
        let mut routes = self.routes.borrow_mut();
        let entering = routes.entering(self);
        let (mut seen, mut pending) = (rustc_hash::FxHashSet::from_iter([state]), VecDeque::from([state]));
        while let Some(state) = pending.pop_front() {
            for &id in &entering[state.0] {
                match self.model[id].from {
                    from if is_reached(from) => return Some(id),
                    from => pending.extend(seen.insert(from).then_some(from)),
                }
            }
        }
        None
    }
}
