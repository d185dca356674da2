//! Walks of k transitions under guards. The planner gets a model whose states remember the last k - 1 transitions, so
//! that each walk is one transition of it, and so needs to know nothing of walks.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::diagnostic::Result;
use crate::generate::relaxed::Relaxed;
use crate::model::{EdgeId, Model, Parts, State, StateId, Transition, TransitionId};
use crate::suite::Test;

/// Its first transitions are the arcs of the relaxed graph. The others lead to where no test can end, and are there
/// only because they may be rivals.
pub fn remembering(model: &Model, relaxed: &Relaxed) -> Result<Model> {
    let (graph, mut parts) = (relaxed.with_choices(), Parts::clone(model));
    let nowhere = StateId::new(graph.finals.len());
    let mut originals = vec![None; graph.finals.len() + 1];
    originals[graph.start as usize] = Some(model.initial);
    parts.transitions.clear();
    for (arc, number) in graph.arcs.iter().zip(0..) {
        let original = &model[relaxed.transition(number)];
        let edge = EdgeId(relaxed.merged.as_ref().map_or(number, |merged| merged.kinds[number as usize]));
        originals[arc.to as usize] = Some(original.to);
        parts.transitions.push(Transition { from: StateId(arc.from), to: StateId(arc.to), edge, ..original.clone() });
    }
    parts.edges = (0..graph.arcs.len() as u32).map(|arc| model[model[relaxed.transition(arc)].edge].clone()).collect();
    for (node, state) in originals.iter().enumerate().filter_map(|(node, state)| Some((node as u32, (*state)?))) {
        let missing =
            model.leaving(state).iter().filter(|&&id| relaxed.arc(node, id).is_none() && !parts.edges.is_empty());
        parts.transitions.extend(missing.map(|&id| Transition {
            from: StateId(node),
            to: nowhere,
            edge: EdgeId(0),
            ..model[id].clone()
        }));
    }
    let void = State { name: Arc::from(""), is_final: false, vertices: Vec::new() };
    parts.states =
        originals.iter().map(|state| state.map_or_else(|| void.clone(), |state| model[state].clone())).collect();
    parts.initial = StateId(graph.start);
    Model::new(parts)
}

/// The paths of fewer than k transitions from the start to a final state that are part of none of these tests, longest
/// first. Guards can keep such a path from going on, and then it has to be a test of its own.
pub fn short_paths(model: &Model, k: usize, tests: &[&Test]) -> Vec<Vec<TransitionId>> {
    let (mut paths, mut level) = (Vec::new(), vec![Vec::<TransitionId>::new()]);
    let end = |path: &[TransitionId]| path.last().map_or(model.initial, |&last| model[last].to);
    for length in 1..k {
        level = level
            .iter()
            .flat_map(|path| model.leaving(end(path)).iter().map(move |&id| [&path[..], &[id]].concat()))
            .collect();
        let taken: FxHashSet<_> = tests.iter().flat_map(|test| test.transitions().windows(length)).collect();
        paths.extend(level.iter().filter(|path| model[end(path)].is_final && !taken.contains(&path[..])).cloned());
    }
    paths.reverse();
    paths
}
