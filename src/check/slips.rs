//! What is allowed but seldom meant.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{Timeout, TransitionId, Vertex};
use crate::script::{Kind, Truth, Value};
use crate::source::Place;

/// How many pairs of state names are compared.
const MOST_PAIRS: usize = 20_000_000;

impl Checker<'_> {
    pub(super) fn slips(&mut self) {
        self.misplaced_operators();
        self.idle_declarations();
        self.similar_names();
        self.restarted_timers();
    }

    fn warn(&mut self, kind: &'static str, message: String, place: &Place, help: &str) {
        self.report(kind, Diagnostic::new(message).severity(Severity::Warning).at(place).help(help), None);
    }

    fn misplaced_operators(&mut self) {
        for rules in self.model.transitions.iter().map(|transition| &transition.rules) {
            for guard in rules.guard.iter().chain(&rules.expect) {
                if let Some(node) = guard.root.walk().find(|node| node.target().is_some()) {
                    let message = format!("`{}` changes a variable inside a condition", guard.quote(node.span));
                    let help = "to compare, write `==`; a change lasts only in an `action`";
                    self.warn("assignment-in-guard", message, &guard.locate(node.span), help);
                }
            }
            for action in &rules.action {
                if let Some(node) =
                    action.root.statements().into_iter().find(|node| matches!(node.kind, Kind::Compare(..)))
                {
                    let message = format!("`{}` has no effect", action.quote(node.span));
                    self.warn("comparison-in-action", message, &action.locate(node.span), "to assign, write `=`");
                }
            }
        }
    }

    fn idle_declarations(&mut self) {
        let model = self.model;
        let (mut read, mut set) = (FxHashSet::default(), FxHashSet::default());
        for rules in model.transitions.iter().map(|transition| &transition.rules) {
            read.extend(rules.conditions().chain(rules.expectations()).flat_map(|script| script.root.reads()));
            read.extend(if let Some(Timeout::At(clock, _)) = rules.timeout { Some(clock) } else { None });
            set.extend(rules.capture.iter().map(|(slot, _)| *slot));
            for statement in rules.effects().flat_map(|script| script.root.statements()) {
                // `count++` does not count as a use of `count`.
                let own = statement.target().and_then(|target| target.root()).map(|(slot, _)| slot);
                read.extend(statement.reads().into_iter().filter(|&slot| Some(slot) != own));
                set.extend(statement.writes());
            }
        }
        read.extend(model.always.iter().flat_map(|script| script.root.reads()));
        for (slot, (name, variable)) in
            model.variables.iter().enumerate().filter(|(_, (_, variable))| !variable.is_external)
        {
            // A variable that starts with a telling value, such as `limit: 5`, is a constant.
            let is_blank = match &variable.initial {
                Value::List(items) => items.is_empty(),
                Value::Map(map) => map.is_empty(),
                value => matches!(value, Value::Bool(_)) || value.truth() == Truth::No,
            };
            if !read.contains(&slot) {
                self.warn(
                    "never-read",
                    format!("`{name}` is never read"),
                    &variable.place,
                    "use it in a guard or in `returns`, or remove it",
                );
            } else if !set.contains(&slot) && !variable.is_clock && is_blank {
                let help = "set it in an action, or list it under `external` if the adapter does";
                self.warn(
                    "never-set",
                    format!("`{name}` is never set, so it is always {}", variable.initial),
                    &variable.place,
                    help,
                );
            }
        }
        let used: FxHashSet<_> =
            model.transitions.iter().filter_map(|transition| Some(transition.input?.index())).collect();
        for (_, input) in model
            .inputs
            .iter()
            .enumerate()
            .filter(|(index, input)| !used.contains(index) && !input.parameters.is_empty())
        {
            self.warn(
                "unused-input",
                format!("no transition has the input `{}`", input.name),
                &input.place,
                "is its name misspelt here or there?",
            );
        }
    }

    /// Names one letter apart. Real pairs such as `locked` and `blocked` are told from slips by having ways in and out.
    fn similar_names(&mut self) {
        let model = self.model;
        let (mut entered, mut left) = (vec![false; model.vertices.len()], vec![false; model.vertices.len()]);
        model[model.initial].vertices.iter().for_each(|vertex| entered[vertex.index()] = true);
        for edge in model.edges.iter().filter(|edge| edge.from != Some(edge.to)) {
            entered[edge.to.index()] = true;
            // Every state is left by a transition from `*`.
            edge.from.into_iter().filter(|_| !edge.id.contains('@')).for_each(|from| left[from.index()] = true);
        }
        model
            .states
            .iter()
            .filter(|state| state.is_final && self.names_finals)
            .flat_map(|state| &state.vertices)
            .for_each(|v| left[v.index()] = true);
        // In a series such as `s1`, `s2` or `step_a`, `step_b`, names are meant to be alike.
        let is_word = |vertex: &&Vertex| {
            let last = vertex.name.rsplit(['_', ' ', '-']).next().unwrap_or_default();
            last.len() > 2
                && !last
                    .ends_with(|c: char| c.is_ascii_digit() || c.is_uppercase() && last.contains(char::is_lowercase))
        };
        let words: Vec<(usize, &Vertex)> =
            model.vertices.iter().enumerate().filter(|(_, vertex)| is_word(vertex)).collect();
        let is_odd = |index: usize| !(entered[index] && left[index]);
        for &(index, vertex) in words.iter().take(MOST_PAIRS / words.len().max(1)) {
            let is_like = |&&(other_index, other): &&(usize, &Vertex)| {
                let (a, b) = (&*vertex.name, &*other.name);
                // Of two that are both suspect, the later is blamed.
                let is_blamed = if is_odd(index) == is_odd(other_index) { other_index < index } else { is_odd(index) };
                let is_near = || is_odd(index) && a.len().abs_diff(b.len()) <= 2 && strsim::osa_distance(a, b) == 1;
                is_blamed && vertex.model == other.model && a != b && (a.eq_ignore_ascii_case(b) || is_near())
            };
            if let Some((_, other)) = words.iter().find(is_like) {
                let how = if vertex.name.eq_ignore_ascii_case(&other.name) {
                    "differ only in case"
                } else {
                    "are one letter apart"
                };
                let message = format!("the states `{}` and `{}` {how}", vertex.name, other.name);
                self.warn("similar-states", message, &vertex.place, &format!("did you mean `{}`?", other.name));
            }
        }
    }

    fn restarted_timers(&mut self) {
        let model = self.model;
        let delay = |id: TransitionId| match &model[id].rules.timeout {
            Some(Timeout::After(delay)) => Some(delay.root.constants().next().map_or(0.0, Value::to_number)),
            _ => None,
        };
        for id in model.transition_ids().filter(|&id| model[id].from != model[id].to) {
            let Some(own) = delay(id) else { continue };
            let is_endless = |&&other: &&TransitionId| {
                let rules = &model[other].rules;
                let reads: Vec<_> = rules.guard.iter().flat_map(|guard| guard.root.reads()).collect();
                let wears_out = rules
                    .effects()
                    .flat_map(|script| script.root.writes())
                    .chain(model.clocks().iter().copied())
                    .any(|slot| reads.contains(&slot));
                model[other].to == model[id].from
                    && !wears_out
                    && (rules.timeout.is_none() || delay(other).is_some_and(|delay| delay < own))
            };
            if let (Some(&other), Some(timeout)) =
                (model.leaving(model[id].from).iter().find(is_endless), &model[id].rules.timeout)
            {
                let message =
                    format!("the loop {} restarts the timer of {} each time", self.name(other), self.name(id));
                self.warn(
                    "restarted-timer",
                    message,
                    &timeout.limit().place,
                    "for a deadline that loops do not restart, use a clock and `at`",
                );
            }
        }
    }
}
