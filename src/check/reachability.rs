//! States that no run reaches, transitions that never fire, and places from which no test can end.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::survey::Survey;
use super::{Answer, Checker};
use crate::diagnostic::{Diagnostic, Severity};
use crate::explore::{Effort, Ending, Explorer, Goal, Prover};
use crate::model::{EdgeId, StateId, TransitionId, VertexId};

/// How many states without a way out get a trace.
const MOST_TRACED: usize = 20;

impl Checker<'_> {
    pub(super) fn reachability(&mut self, survey: &Survey) {
        let model = self.model;
        let mut fired = survey.fired.clone();
        let mut reached: FxHashSet<VertexId> = model[model.initial].vertices.iter().copied().collect();
        reached.extend(fired.ones().flat_map(|id| model.visits(TransitionId::new(id))));
        let mut entries: IndexMap<VertexId, Vec<Goal>> = (0..model.vertices.len())
            .map(VertexId::new)
            .filter(|v| !reached.contains(v))
            .map(|v| (v, Vec::new()))
            .collect();
        for id in model.transition_ids() {
            model
                .visits(id)
                .for_each(|vertex| entries.get_mut(&vertex).into_iter().for_each(|goals| goals.push(Goal::from(id))));
        }
        let mut unreachable = FxHashSet::default();
        for (vertex, goals) in entries {
            let name = &model[vertex].name;
            match self.ask(&goals) {
                Answer::Trace(trace) => fired.extend(trace.iter().map(|(id, _)| id.index())),
                Answer::Undecided => self.leave_open(format!("whether `{name}` can be reached")),
                Answer::Never(reason) => {
                    unreachable.insert(vertex);
                    self.report(
                        "unreachable-state",
                        verdict(format!("`{name}` cannot be reached"), reason).at(&model[vertex].place),
                        None,
                    );
                }
            }
        }

        // All that one `from: "*"` or list expands to is one transition to its author.
        let written = |edge: EdgeId| {
            (model[edge].place.source.name.as_str(), model[edge].place.bytes(), model[edge].id.split('@').next())
        };
        let taken: FxHashSet<_> = match fired.is_full() {
            true => return self.ways_out(&fired, survey),
            false => fired.ones().flat_map(|id| model[TransitionId::new(id)].edges()).map(written).collect(),
        };
        let mut copies = IndexMap::<_, (EdgeId, Vec<Goal>)>::new();
        for id in model.transition_ids().filter(|id| !fired.contains(id.index())) {
            let is_entered = |edge: &EdgeId| model[*edge].from.is_none_or(|from| !unreachable.contains(&from));
            for edge in model[id].edges().filter(|&edge| !taken.contains(&written(edge))).filter(is_entered) {
                copies.entry(written(edge)).or_insert((edge, Vec::new())).1.push(Goal::from(id));
            }
        }
        for (edge, goals) in copies.into_values() {
            let name =
                if goals.len() > 1 { model[edge].id.split('@').next().unwrap_or_default() } else { &model[edge].id };
            let place =
                model[goals[0].transition].rules.guard.as_ref().map_or(&model[edge].place, |guard| &guard.place);
            match self.ask(&goals) {
                Answer::Trace(trace) => fired.extend(trace.iter().map(|(id, _)| id.index())),
                Answer::Undecided => self.leave_open(format!("whether `{name}` can fire")),
                Answer::Never(reason) => {
                    self.report("dead-transition", verdict(format!("`{name}` can never fire"), reason).at(place), None)
                }
            }
        }
        self.ways_out(&fired, survey);
    }

    /// Searches do not go past timeouts that fall due together, so what lies beyond is not worth a mention.
    fn leave_open(&mut self, question: String) {
        let is_tie = |finding: &super::Finding| finding.diagnostic.message.contains(super::overlaps::TOGETHER);
        if !self.findings.values().any(is_tie) {
            self.undecided.push(question);
        }
    }

    fn ways_out(&mut self, fired: &fixedbitset::FixedBitSet, survey: &Survey) {
        let (model, explorer) = (self.model, self.explorer);
        let way_out = explorer.way_out();
        let mut entries: IndexMap<StateId, Vec<Goal>> = IndexMap::new();
        entries.extend(way_out.from(model.initial).is_infinite().then_some((model.initial, Vec::new())));
        for id in fired.ones().map(TransitionId::new).filter(|&id| way_out.from(model[id].to).is_infinite()) {
            entries.entry(model[id].to).or_default().push(Goal::from(id));
        }
        for (number, (state, goals)) in entries.into_iter().enumerate() {
            let found = (number < MOST_TRACED && state != model.initial)
                .then(|| explorer.shortest(&goals, super::PATIENCE, |_| true))
                .flatten();
            let error = Diagnostic::new(format!("no final state can be reached from `{}`", model[state].name));
            self.report("no-way-out", self.at_state(error, state), found.as_ref().map(|found| &found.moves[..]));
        }

        let exits: Vec<Goal> =
            model.transition_ids().filter(|&id| model[model[id].to].is_final).map(Goal::from).collect();
        let mut reported: Vec<&[_]> = Vec::new();
        for (at, trace) in survey.traps.iter().filter(|(at, _)| way_out.from(at.state).is_finite()) {
            let mut onward = Explorer::new(explorer.model, &[], explorer.watch);
            onward.origin = at.clone();
            let is_new = !reported.iter().any(|known| trace.starts_with(known));
            if let Some(reason) =
                is_new.then(|| Prover::new(&onward, Ending::default()).refute(&[&exits], Effort::Full).pop()?).flatten()
            {
                let error = verdict(
                    format!("no final state can be reached from `{}` after these steps", model[at.state].name),
                    reason,
                );
                self.report("no-way-out", self.at_state(error, at.state), Some(trace));
                reported.push(trace);
            }
        }
    }

    fn at_state(&self, diagnostic: Diagnostic, state: StateId) -> Diagnostic {
        self.model[state]
            .vertices
            .iter()
            .fold(diagnostic, |diagnostic, &vertex| diagnostic.at(&self.model[vertex].place))
    }
}

/// An error, or a warning if the test code could make it untrue.
fn verdict(message: String, reason: String) -> Diagnostic {
    let severity = if reason.ends_with(Prover::UNLESS_SET) { Severity::Warning } else { Severity::Error };
    Diagnostic::new(message).severity(severity).help(reason)
}
