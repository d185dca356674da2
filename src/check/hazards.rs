//! Script errors that can occur: an unset variable, a division by zero, an index out of range.

use super::Checker;
use crate::diagnostic::{Diagnostic, Severity};
use crate::explore::{Goal, Move};
use crate::model::{Attempt, Configuration, Data, Model, Parts, TransitionId};
use crate::script::{
    Arithmetic, Builtin, Comparison, Env, Expr, Fault, Hazard, Interval, Kind, Logic, Script, Truth, Type, Value,
};

/// A step worth looking for, since a script may go wrong in it.
pub struct Suspect {
    pub goal: Goal,
    transition: TransitionId,
}

/// For a hazard that a step meets before its guard has passed, the goal is a twin, which is added to `parts`.
pub fn suspects(model: &Model, parts: &mut Parts) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    for id in model.transition_ids().filter(|&id| !model.is_plain(id)) {
        let rules = &model[id].rules;
        let mut twin = None;
        for script in rules.scripts() {
            let is_early = rules.guard.iter().any(|guard| std::ptr::eq(guard, script));
            let is_late = rules.expectations().any(|late| std::ptr::eq(late, script));
            for danger in dangers(model, &script.root, &[]) {
                // Without arguments, what the reply is worked out from is just the variables after the step.
                let is_after = is_late && danger.arguments().next().is_none();
                let transition = if is_early { *twin.get_or_insert_with(|| parts.add_twin(id)) } else { id };
                let condition = Some(script.with_root(danger));
                let (when, then) = if is_after { (None, condition) } else { (condition, None) };
                suspects.push(Suspect { goal: Goal { transition, when, then }, transition: id });
            }
        }
    }
    suspects
}

/// The conditions under which a part of `expr` goes wrong, each with the `context` in which that part is evaluated.
fn dangers(model: &Model, expr: &Expr, context: &[Expr]) -> Vec<Expr> {
    let operands = expr.operands();
    let compare = |a: &Expr, comparison, b: Expr| a.clone().with(b, |pair| Kind::Compare(comparison, pair));
    let length = || Expr { kind: Kind::Call(Builtin::Length, vec![operands[0].clone()]), span: expr.span };
    let is_list =
        || operands[0].slot().is_some_and(|slot| matches!(model.variables[slot].of_type, Type::List | Type::Text));
    let own = match expr.kind {
        Kind::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder, _)
            if operands[1].walk().any(|node| !matches!(node.kind, Kind::Constant(_))) =>
        {
            vec![compare(&operands[1], Comparison::Equal, expr.replaced_by(0.0))]
        }
        Kind::Index(_) if is_list() => {
            vec![
                compare(&operands[1], Comparison::AtLeast, length()),
                compare(&operands[1], Comparison::Less, expr.replaced_by(0.0)),
            ]
        }
        Kind::Call(Builtin::Pop | Builtin::Shift, _) => {
            vec![compare(&length(), Comparison::Equal, expr.replaced_by(0.0))]
        }
        _ => Vec::new(),
    };
    let is_pure =
        |danger: &Expr| danger.walk().all(|node| node.target().is_none() && !matches!(node.kind, Kind::Reply));
    let mut all: Vec<Expr> = own
        .into_iter()
        .filter_map(|own| context.iter().cloned().chain([own]).reduce(Expr::and))
        .filter(is_pure)
        .collect();
    for (position, operand) in operands.iter().enumerate() {
        let reached_if = match (&expr.kind, position) {
            (Kind::Logic(Logic::And, _) | Kind::If(_), 1) => Some(operands[0].clone()),
            (Kind::Logic(Logic::Or, _), 1) | (Kind::If(_), 2) => Some(operands[0].negated()),
            // To assign one past the end of a list is to append to it.
            (Kind::Assign { .. }, 0) => continue,
            _ => None,
        };
        all.extend(dangers(model, operand, &context.iter().cloned().chain(reached_if).collect::<Vec<_>>()));
    }
    all
}

impl Checker<'_> {
    pub(super) fn hazards(&mut self, suspects: &[Suspect]) {
        for suspect in suspects {
            let (explorer, model) = (self.explorer, self.model);
            let trouble = |moves: &[Move]| {
                let ((_, data), before) = moves.split_last()?;
                trouble(model, &explorer.replay(before)?, suspect.transition, data)
            };
            if let Some(mut trace) = self.find(std::slice::from_ref(&suspect.goal), |moves| trouble(moves).is_some())
                && let (Some(error), Some(last)) = (trouble(&trace), trace.last_mut())
            {
                last.0 = suspect.transition;
                self.report("script-error", error, Some(&trace));
            }
        }
    }
}

/// What surely goes wrong in a transition's scripts when it is tried with this data.
pub fn trouble(model: &Model, at: &Configuration, id: TransitionId, data: &Data) -> Option<Diagnostic> {
    let run = |env: &mut Env, script: &Script| {
        let value = env.value(script)?;
        let Some((hazard, span)) = env.hazard else { return Ok(value) };
        let what =
            if hazard == Hazard::DivisionByZero { "divides by zero" } else { "reads past the end of a list or string" };
        Err(Fault::new(script, span, format!("`{}` {what}", script.quote(span))))
    };
    let (rules, mut after) = (&model[id].rules, at.clone());
    let mut step = || {
        // A guard often protects the fixed arguments, as in `ids.length > 0`.
        let unknown = vec![Value::Unknown; data.args.len()];
        if let Some(guard) = rules.guard.as_ref().filter(|_| !rules.args.is_empty())
            && matches!(
                Env { elapsed: Interval::point(data.wait), ..Env::new(&at.values, &unknown) }.truth(guard),
                Ok(Truth::No)
            )
        {
            return Ok(());
        }
        let attempt = Attempt::new(model, at, id, Interval::point(data.wait), &data.args)?;
        let early =
            rules.args.iter().map(|(_, script)| script).chain(rules.timeout.iter().map(|timeout| timeout.limit()));
        for script in early.chain(&rules.guard) {
            run(&mut attempt.guard_env(at)?, script)?;
        }
        if attempt.enabled(at)? == Truth::Yes {
            rules.takes.iter().flatten().try_for_each(|script| run(&mut attempt.guard_env(at)?, script).map(drop))?;
            attempt.fire_with(&mut after, None, run)?;
            rules
                .expectations()
                .try_for_each(|script| run(&mut Env::new(&after.values, &attempt.args), script).map(drop))?;
        }
        Ok::<(), Box<Fault>>(())
    };
    let fault = step().err().filter(|fault| fault.certain)?;
    let is_unset = |slot: &usize| at.values[*slot] == Value::Unset;
    let unset: Vec<usize> = rules.scripts().flat_map(|script| script.root.reads()).filter(is_unset).collect();
    // A step that passes on an id simply cannot be taken until that id is captured.
    if rules.args.iter().flat_map(|(_, script)| script.root.reads()).any(|slot| unset.contains(&slot)) {
        return None;
    }
    Some(match unset.iter().any(|&slot| model.variables[slot].is_external) {
        true => fault.diagnostic.severity(Severity::Warning).help("unless the test code sets it"),
        false => fault.diagnostic,
    })
}
