//! Configurations that break an `always` condition, and those in which guards leave no way on.

use super::{Answer, Checker};
use crate::diagnostic::{Diagnostic, Severity};
use crate::explore::{Goal, Move};
use crate::model::{Configuration, StateId, TransitionId};
use crate::script::{Env, Expr, Kind, Script, Truth};

impl Checker<'_> {
    pub(super) fn breaches(&mut self) {
        let model = self.model;
        for condition in &model.always {
            let broken = condition.with_root(condition.root.negated());
            let reads = condition.root.reads();
            let may_break = |&id: &TransitionId| {
                let mut writes = model[id].rules.effects().flat_map(|script| script.root.writes());
                writes.any(|slot| reads.contains(&slot))
                    || !model[id].rules.capture.is_empty()
                    || reads.iter().any(|slot| model.clocks().contains(slot))
            };
            let goal = |id| Goal { then: Some(broken.clone()), ..Goal::from(id) };
            let goals: Vec<Goal> = model.transition_ids().filter(may_break).map(goal).collect();
            let answer = match Env::new(model.start().values, &[]).truth(condition) {
                Ok(Truth::Yes) => self.ask(&goals),
                _ => Answer::Trace(Vec::new()),
            };
            match answer {
                Answer::Trace(trace) => {
                    let end = self.explorer.replay(&trace).unwrap_or_else(|| model.start());
                    let error = Diagnostic::new(format!(
                        "`{}` does not always hold{}",
                        condition.text,
                        self.values(&end, [condition])
                    ));
                    self.report("always", error.at(&condition.place), Some(&trace));
                }
                Answer::Undecided => self.undecided.push(format!("whether `{}` always holds", condition.text)),
                Answer::Never(_) => {}
            }
        }
    }

    /// Looks for data that close every exit of a state, where its guards are about variables alone.
    pub(super) fn dead_ends(&mut self) {
        let model = self.model;
        let mut closed = vec![None; model.states.len()];
        for state in model.state_ids().filter(|&state| self.must_go_on(state)) {
            let is_about_variables = |guard: &&Script| {
                guard.root.walk().all(|node| !matches!(node.kind, Kind::Argument(_) | Kind::Clock(_)))
            };
            let guard = |&id: &TransitionId| {
                model[id].rules.guard.as_ref().filter(is_about_variables).filter(|_| model[id].rules.prelude.is_empty())
            };
            let guards: Vec<&Script> =
                model.leaving(state).iter().map(guard).collect::<Option<_>>().unwrap_or_default();
            let all_false = guards.iter().take(100).map(|guard| guard.root.negated()).reduce(Expr::and);
            closed[state.index()] = all_false.map(|root| (guards[0].with_root(root), Vec::new()));
        }
        for id in model.transition_ids() {
            if let Some((then, goals)) = &mut closed[model[id].to.index()] {
                goals.push(Goal { then: Some(then.clone()), ..Goal::from(id) });
            }
        }
        for (_, goals) in closed.into_iter().flatten() {
            if let Some(trace) = self.find(&goals, |_| true)
                && let Some(end) = self.explorer.replay(&trace).filter(|end| self.is_stuck(end))
            {
                self.report_dead_end(&end, &trace);
            }
        }
    }

    /// Whether the author means runs to go on from this state: it has exits, and is not named as final.
    fn must_go_on(&self, state: StateId) -> bool {
        let may_end = self.model[state].is_final && self.names_finals;
        !may_end && !self.model.leaving(state).is_empty()
    }

    pub(super) fn is_stuck(&self, at: &Configuration) -> bool {
        let exits = self.model.leaving(at.state);
        self.must_go_on(at.state)
            && exits.iter().all(|&id| !self.model.is_plain(id) && self.explorer.cannot_fire(at, id))
    }

    pub(super) fn report_dead_end(&mut self, at: &Configuration, trace: &[Move]) {
        let (model, state) = (self.model, &self.model[at.state]);
        let guards = || model.leaving(at.state).iter().filter_map(|&id| model[id].rules.guard.as_ref());
        let mut error =
            Diagnostic::new(format!("dead end: no transition can leave `{}`{}", state.name, self.values(at, guards())));
        if guards().flat_map(|guard| guard.root.reads()).any(|slot| model.variables[slot].is_external) {
            error = error.severity(Severity::Warning).help("unless the test code sets a variable");
        }
        let first_exit = model[model.leaving(at.state)[0]].edge;
        self.report("dead-end", error.at(&model[first_exit].place), Some(trace));
    }

    /// ` when x is 1, y is 2`, for the variables that the scripts read.
    pub(super) fn values<'s>(&self, at: &Configuration, scripts: impl IntoIterator<Item = &'s Script>) -> String {
        let slots: indexmap::IndexSet<_> = scripts.into_iter().flat_map(|script| script.root.reads()).collect();
        let shown = slots.into_iter().take(6).filter_map(|slot| {
            let (name, _) = self.model.variables.get_index(slot)?;
            Some(format!("{} is {}", name.rsplit('.').next()?, at.values[slot]))
        });
        shown.reduce(|a, b| format!("{a}, {b}")).map_or(String::new(), |all| format!(" when {all}"))
    }
}
