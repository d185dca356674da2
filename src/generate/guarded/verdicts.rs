//! What to say of a target that no test covers.

use super::planner::Planned;
use super::probes::Probe;
use super::task::Task;
use crate::explore::{Effort, Ending, Explorer, Goal, Prover};
use crate::generate::job::Plan;
use crate::generate::targets::TargetId;
use crate::model::{Model, Parts, Refusal};
use crate::suite::{Test, Uncovered};
use crate::watch::Watch;

/// How many targets get a second search, to see whether only a rival is in their way.
const MOST_DIAGNOSED: usize = 50;

/// Enters a verdict for each target that is not covered. The task's targets are the `wanted` and then the `probes`.
pub fn file(plan: &mut Plan, task: &Task, planned: &Planned, wanted: &[TargetId], probes: &[(String, Probe)]) {
    let (model, watch) = (task.explorer.model, task.explorer.watch);
    let (mut verdicts, mut open, mut unanswered) = (Vec::new(), Vec::new(), Vec::new());
    for target in (0..task.targets.len()).filter(|&target| !planned.walker.has_covered(target)) {
        let probe = target.checked_sub(wanted.len()).map(|position| &probes[position].1);
        match (&planned.proofs[target], probe) {
            (None, _) => open.push(target),
            // The system can do it, and so it is not infeasible.
            (Some(reason), _) if reason.contains(Prover::OVER_CAP) => verdicts.push((target, false, reason.clone())),
            (Some(_), Some(probe)) if !probe.refusals.is_empty() => unanswered.push((target, probe)),
            (Some(reason), _) => verdicts.push((target, true, reason.clone())),
        }
    }
    let reasons = unknown(model, &open.iter().map(|&target| &task.targets[target][..]).collect::<Vec<_>>(), watch);
    verdicts.extend(open.into_iter().zip(reasons).map(|(target, reason)| (target, false, reason)));

    let (further, name) = (&mut plan.further, |target: usize| probes[target - wanted.len()].0.clone());
    let proofs = never_arises(model, &unanswered.iter().map(|(_, probe)| *probe).collect::<Vec<_>>(), watch);
    for ((target, probe), proof) in unanswered.into_iter().zip(proofs) {
        let transition = &model[probe.refusals[0].transition];
        let trigger = transition.input.map_or("the timeout".into(), |input| format!("`{}`", model[input].name));
        let reason = format!("the model does not say what {trigger} does then in `{}`", model[transition.from].name);
        match proof {
            Some(reason) => verdicts.push((target, true, reason)),
            None => further.unspecified.push(Uncovered { target: name(target), reason }),
        }
    }
    for (target, is_proved, reason) in verdicts {
        match (wanted.get(target), is_proved) {
            (Some(&id), true) => plan.infeasible.push((id, reason)),
            (Some(&id), false) => plan.unknown.push((id, reason)),
            (None, true) => further.infeasible.push(Uncovered { target: name(target), reason }),
            (None, false) => further.unknown.push(Uncovered { target: name(target), reason }),
        }
    }
    further.covered +=
        (wanted.len()..task.targets.len()).filter(|&target| planned.walker.has_covered(target)).count() as u64;
    further.targets = further.covered + (further.infeasible.len() + further.unknown.len()) as u64;
}

/// Why each of these targets, which are not proved infeasible, is not covered.
fn unknown(model: &Model, targets: &[&[Goal]], watch: &dyn Watch) -> Vec<String> {
    let has_rivals = |goals: &&[Goal]| goals.iter().any(|goal| model.rivals(goal.transition).next().is_some());
    let hopeful = targets.iter().any(has_rivals).then(|| model.hopeful());
    let explorer = hopeful.as_ref().map(|hopeful| Explorer::new(hopeful, &[], watch));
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
fn never_arises(model: &Model, probes: &[&Probe], watch: &dyn Watch) -> Vec<Option<String>> {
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
