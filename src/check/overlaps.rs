//! Transitions that accept the same input and data, or fall due together.

use super::Checker;
use crate::diagnostic::{Diagnostic, Severity};
use crate::explore::{Goal, Move};
use crate::model::{Configuration, Data, Model, TransitionId};
use crate::script::{Expr, Kind, Script, Truth};

/// How many of its rivals each transition is compared with by search. The survey compares it with all.
const MOST_RIVALS: usize = 16;

pub const TOGETHER: &str = "fall due together";

impl Checker<'_> {
    pub(super) fn overlaps(&mut self) {
        let (model, explorer) = (self.model, self.explorer);
        for id in model.transition_ids() {
            for rival in model.rivals(id).filter(|&rival| rival > id).take(MOST_RIVALS) {
                let [own, other] = [id, rival].map(|id| model[id].rules.guard.as_ref());
                if own.zip(other).is_none_or(|(own, other)| contradict(own, other))
                    && (own.is_some() == other.is_some())
                {
                    continue;
                }
                let overlaps = |moves: &[Move]| {
                    let last =
                        moves.split_last().and_then(|((_, data), before)| Some((explorer.replay(before)?, data)));
                    last.is_some_and(|(at, data)| is_enabled_too(model, &at, id, data, rival))
                };
                if let Some(trace) = self.find(&[Goal { when: other.cloned(), ..Goal::from(id) }], overlaps) {
                    self.report_overlap(id, rival, &trace);
                }
            }
        }
    }

    pub(super) fn report_overlap(&mut self, one: TransitionId, other: TransitionId, trace: &[Move]) {
        let (model, first, second) = (self.model, one.min(other), one.max(other));
        let what = if model[first].rules.timeout.is_some() { TOGETHER } else { "accept the same input and data" };
        let message =
            format!("{} and {} {what} in `{}`", self.name(first), self.name(second), model[model[first].from].name);
        let finding = Diagnostic::new(message).at(&model[model[second].edge].place);
        let reply = |id: TransitionId| {
            let outputs = model[id].rules.outputs.iter().flatten().map(|(name, condition)| (name, &condition.text));
            (&model[id].output, outputs.collect::<Vec<_>>())
        };
        let finding = match reply(first) == reply(second) {
            true => finding.help("their outputs do not tell them apart, so make their guards exclude each other"),
            false => finding
                .severity(Severity::Note)
                .help("the system may choose, and `run` follows the output that it sees"),
        };
        self.report("overlap", finding, Some(trace));
    }
}

/// Whether both transitions are surely enabled by the step that is meant for the first.
pub fn is_enabled_too(model: &Model, at: &Configuration, id: TransitionId, data: &Data, rival: TransitionId) -> bool {
    let Ok(own) = model.attempt(at, id, data) else { return false };
    let given = Data { wait: data.wait, args: own.args.to_vec() };
    let Ok(other) = model.attempt(at, rival, &given) else { return false };
    own.args == other.args
        && own.wait == other.wait
        && [own, other].iter().all(|attempt| matches!(attempt.enabled(at), Ok(Truth::Yes)))
}

/// Whether one guard has a clause whose plain opposite the other has.
fn contradict(a: &Script, b: &Script) -> bool {
    let opposite = |x: &Expr, y: &Expr| match (&x.kind, &y.kind) {
        (Kind::Compare(p, xs), Kind::Compare(q, ys)) => {
            p.negated() == *q && xs.iter().zip(&**ys).all(|(x, y)| a.quote(x.span) == b.quote(y.span))
        }
        (Kind::Not(inner), _) => a.quote(inner.span) == b.quote(y.span),
        (_, Kind::Not(inner)) => a.quote(x.span) == b.quote(inner.span),
        _ => false,
    };
    a.root.conjuncts().iter().any(|x| b.root.conjuncts().iter().any(|y| opposite(x, y)))
}
