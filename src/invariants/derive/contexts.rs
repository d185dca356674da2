//! Invariants from a model alone: for each input, ever longer histories, as long as those leave its reply in doubt.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::claim::{Claim, Reply, Term};
use super::machine::{Loosening, Machine};
use crate::tour::Buckets;
use crate::watch::Watch;

/// About how many arrows are looked at before histories stop growing.
const BUDGET: usize = 100_000_000;

/// The nodes from which a history can run, each with a kind of event that then ends it.
type Outcomes = Vec<(u32, u32)>;

/// Shortest first. Bodies have at most `length` steps, and stop growing once there are `enough`.
pub fn claims(machine: &Machine, length: usize, enough: usize, watch: &dyn Watch) -> Vec<Claim> {
    let entering = Buckets::new(machine.nodes, machine.arrows.iter().map(|arrow| (arrow.to, *arrow)));
    let mut by_input = BTreeMap::<_, Outcomes>::new();
    machine
        .arrows
        .iter()
        .for_each(|arrow| by_input.entry(machine.event(arrow).input).or_default().push((arrow.from, arrow.event)));
    let first = |outcomes: Outcomes| (vec![machine.events[outcomes[0].1 as usize].as_last()], outcomes, None);
    let mut pending: VecDeque<(Vec<Term>, Outcomes, Option<Reply>)> = by_input.into_values().map(first).collect();
    let (mut claims, mut seen, mut work) = (IndexSet::<_, FxBuildHasher>::default(), FxHashSet::default(), 0);
    let arrows_per_term = machine.arrows.len() / machine.events.len().isqrt().max(1) + 50;
    while let Some((body, mut outcomes, shorter)) = pending.pop_front() {
        if body.len() > 1 && (work > BUDGET || claims.len() >= enough || watch.interrupted()) {
            break;
        }
        watch.progress("deriving", work as u64, BUDGET as u64);
        let reply = machine.reply(&body);
        work += body.len() * arrows_per_term;
        if reply != shorter
            && let Some(claim) = machine.tighten(body.clone())
        {
            work += 4 * body.len() * machine.arrows.len();
            claims.insert(machine.loosen(claim, Loosening::ALL));
        }
        outcomes.sort_unstable();
        outcomes.dedup();
        // A history that runs just as an earlier one does is told apart by the same events before it.
        if body.len() < length
            && work < BUDGET
            && outcomes.iter().any(|(_, last)| *last != outcomes[0].1)
            && seen.insert(outcomes.clone())
        {
            let mut longer = BTreeMap::<u32, Outcomes>::new();
            for (node, last) in outcomes {
                work += 8 * entering[node].len();
                entering[node].iter().for_each(|arrow| longer.entry(arrow.event).or_default().push((arrow.from, last)));
            }
            let extended =
                |(event, outcomes)| ([&[machine.events[event as usize]], &body[..]].concat(), outcomes, reply.clone());
            pending.extend(longer.into_iter().map(extended));
        }
    }
    claims.into_iter().collect()
}
