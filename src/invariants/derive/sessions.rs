//! The likeliest sessions of some users on a model: the paper's `generate(U, S, δ)`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::claim::{Claim, Term};
use super::machine::Machine;
use crate::logs::Names;
use crate::users::{Seen, Users};

/// Where users have many choices, no number of sessions would reach a high δ.
const MOST_SESSIONS: usize = 2000;
/// How many beginnings are looked at for each session that is wanted.
const BEGINNINGS: usize = 150;
const LONGEST_SESSION: usize = 100;

pub struct Sessions {
    /// Likeliest first.
    pub list: Vec<Vec<Term>>,
    /// Their chances together.
    pub mass: f64,
}

/// A session so far: its last event, the beginning before that, and the nodes that it may be in.
struct Beginning(Option<(u32, usize)>, Vec<u32>);

/// The terms as a user model knows them.
pub fn seen(terms: &[Term], names: &Names) -> Vec<Seen> {
    let name = |name: Option<_>| name.map_or("", |name| &names[name]).into();
    terms.iter().map(|term| (name(term.input), name(term.output))).collect()
}

impl Sessions {
    /// Users choose among the inputs that the model accepts, and the replies that it may give are equally likely.
    pub fn likeliest(machine: &Machine, users: &Users, delta: f64, most: usize) -> Self {
        let (mut sessions, mut beginnings) = (Self { list: Vec::new(), mass: 0.0 }, vec![Beginning(None, vec![0])]);
        // The bits of floats that are not negative sort as the floats do.
        let mut pending = BinaryHeap::from([(1f64.to_bits(), Reverse(0), false)]);
        while let Some((chance, Reverse(number), is_whole)) = pending.pop() {
            if sessions.mass >= delta - 1e-9 || sessions.list.len() == most.min(MOST_SESSIONS) {
                break;
            }
            let (chance, earlier) = (
                f64::from_bits(chance),
                std::iter::successors(beginnings[number].0, |&(_, before)| beginnings[before].0),
            );
            let mut terms: Vec<Term> = earlier.map(|(event, _)| machine.events[event as usize]).collect();
            terms.reverse();
            if is_whole {
                sessions.list.push(terms);
                sessions.mass += chance;
                continue;
            }
            if beginnings.len() > BEGINNINGS * most.min(MOST_SESSIONS) {
                continue;
            }
            let habit = users.after(&seen(&terms, &machine.names));
            let mut onward = BTreeMap::<_, BTreeMap<u32, Vec<u32>>>::new();
            for arrow in beginnings[number]
                .1
                .iter()
                .flat_map(|&node| &machine.leaving[node])
                .filter(|_| terms.len() < LONGEST_SESSION)
            {
                onward.entry(machine.event(arrow).input).or_default().entry(arrow.event).or_default().push(arrow.to);
            }
            let wish = |input: Option<_>| input.map_or(0.0, |input| habit.chance(&machine.names[input]));
            let accepted: f64 = onward.keys().map(|&input| wish(input)).sum();
            // No log shows a session without events.
            let stop = if terms.is_empty() {
                0.0
            } else if accepted > 0.0 {
                habit.stop
            } else {
                1.0
            };
            pending.extend((stop > 0.0).then_some(((chance * stop).to_bits(), Reverse(number), true)));
            for (input, replies) in onward.into_iter().filter(|(input, _)| wish(*input) > 0.0 && stop < 1.0) {
                let each = chance * (1.0 - stop) * wish(input) / accepted / replies.len() as f64;
                for (event, mut nodes) in replies {
                    nodes.sort_unstable();
                    nodes.dedup();
                    pending.push((each.to_bits(), Reverse(beginnings.len()), false));
                    beginnings.push(Beginning(Some((event, number)), nodes));
                }
            }
        }
        sessions
    }

    /// For each session, the invariant whose body it is. Its demand holds wherever that body can run.
    pub fn claims<'a>(&'a self, machine: &'a Machine) -> impl Iterator<Item = Claim> {
        let claims = self.list.iter().filter_map(|session| machine.tighten(session.clone()));
        claims.map(|claim| Claim { total: machine.total(&claim.body), ..claim })
    }
}
