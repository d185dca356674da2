//! What to say of a target that no test covers.

use super::probes::Probe;
use crate::explore::{Effort, Ending, Explorer, Goal, Prover};
use crate::model::{Model, Parts, Refusal};
use crate::suite::Test;
use crate::watch::Watch;

/// How many targets get a second search, to see whether only a rival is in their way.
const MOST_DIAGNOSED: usize = 50;

/// Why each of these targets, which are not proved infeasible, is not covered.
pub fn unknown(model: &Model, targets: &[&[Goal]], watch: &dyn Watch) -> Vec<String> {
    let has_rivals = |goals: &&[Goal]| goals.iter().any(|goal| model.rivals(goal.transition).next().is_some());
    let lenient = targets
        .iter()
        .any(has_rivals)
        .then(|| Model::new(Parts { tester_picks: true, ..Parts::clone(model) }).ok())
        .flatten();
    let explorer = lenient.as_ref().map(|lenient| Explorer::new(lenient, &[], watch));
    let rival = |goals: &[Goal]| {
        let test: Test = explorer.as_ref()?.shortest(goals, 2000, |_| true)?.moves.into_iter().collect();
        match test.walk(model).err()? {
            (position, refusal @ Refusal::Rival(_)) => {
                let id = test.transitions()[position];
                Some(format!(
                    "the system may choose: where `{}` is enabled, {}",
                    model[id].id,
                    model.explain(id, &refusal)
                ))
            }
            _ => None,
        }
    };
    let reason = |(number, goals): (usize, &&[Goal])| match watch.interrupted() {
        true => "the search was interrupted".into(),
        false => (number < MOST_DIAGNOSED)
            .then(|| rival(goals))
            .flatten()
            .unwrap_or_else(|| "the search found no test and no proof within its budget".into()),
    };
    targets.iter().enumerate().map(reason).collect()
}

/// For probes that no transition shows: why the situation never arises, or None if it may, and the model then does not
/// say what happens.
pub fn never_arises(model: &Model, probes: &[&Probe], watch: &dyn Watch) -> Vec<Option<String>> {
    let mut parts = Parts::clone(model);
    let mut twin = |goal: &Goal| Goal { transition: parts.add_twin(goal.transition), ..goal.clone() };
    let twins: Vec<Vec<Goal>> = probes.iter().map(|probe| probe.refusals.iter().map(&mut twin).collect()).collect();
    let Some(doubled) = Model::new(parts).ok().filter(|_| !probes.is_empty()) else { return vec![None; probes.len()] };
    let explorer = Explorer::new(&doubled, &[], watch);
    let proofs = Prover::new(&explorer, Ending::default())
        .refute(&twins.iter().map(Vec::as_slice).collect::<Vec<_>>(), Effort::Quick);
    proofs
        .into_iter()
        .map(|proof| proof.map(|_| "no reachable data make it so while it decides the guard".into()))
        .collect()
}
