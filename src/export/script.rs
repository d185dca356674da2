//! A test that can be judged without its model: each step with all that `run` would check.
//!
//! Beyond a suite's step, that takes the clocks, and `expect` with its variables filled in. The condition is handed
//! over as a tree, `[operator, operands...]`, so no text of a model ever runs as code.

use std::io;

use serde_json::{Map, Value as Json, json};

use crate::model::Model;
use crate::script::{Builtin, Env, Expr, Kind, Logic, Script, Value};
use crate::suite::{Replay, Test};

/// The fields of each step.
pub fn steps<'a>(model: &'a Model, test: &'a Test) -> impl Iterator<Item = io::Result<Map<String, Json>>> {
    let mut replay = Replay::new(model);
    test.steps().map(move |(id, data)| {
        let refused = |refusal| io::Error::other(model.explain(id, &refusal));
        let attempt = model.attempt(&replay.at, id, data).map_err(refused)?;
        let name = |clock| model.variables.get_index(clock).map(|(name, _)| name.to_string()).unwrap_or_default();
        let reading =
            |value: &Value, wait: f64| Value::from(value.to_interval().map_or(0.0, |it| it.high) + wait).to_json();
        let read = model.clocks_read_by(id).filter(|_| attempt.wait.high > 0.0);
        let clocks: Map<_, _> =
            read.map(|clock| (name(clock), reading(&replay.at.values[clock], attempt.wait.high))).collect();
        let Json::Object(mut step) = json!(replay.step(id, data).map_err(refused)?) else {
            unreachable!("a step is a struct")
        };
        let sets: Map<_, _> =
            model.clocks_set_by(id).map(|clock| (name(clock), reading(&replay.at.values[clock], 0.0))).collect();
        step.retain(|field, value| field != "wait" || *value != 0);
        if let Some(script) =
            model[id].rules.args.iter().find(|(at, _)| !attempt.args[*at].is_certain()).map(|it| &it.1)
        {
            return Err(io::Error::other(format!("{}: `{}` has no definite value", script.place, script.text)));
        }
        if let Some(expect) = &model[id].rules.expect {
            let tree = Tree { model, script: expect, env: Env::new(&replay.at.values, &attempt.args) }.of(&expect.root);
            let unfit = || {
                io::Error::other(format!(
                    "{}: `{}` assigns, or uses a value that is not known",
                    expect.place, expect.text
                ))
            };
            step.insert("holds".into(), tree.ok_or_else(unfit)?);
        }
        let timed = [("clocks", clocks), ("sets", sets)].into_iter().filter(|(_, map)| !map.is_empty());
        step.extend(timed.map(|(field, map)| (field.into(), map.into())));
        Ok(step)
    })
}

struct Tree<'a> {
    model: &'a Model,
    script: &'a Script,
    env: Env<'a>,
}

impl Tree<'_> {
    fn of(&self, expr: &Expr) -> Option<Json> {
        let is_live = expr.walk().any(|node| matches!(node.kind, Kind::Reply | Kind::Clock(_)));
        let has_capture = |slot: usize| self.env.variables[slot].to_json().to_string().contains("$ref");
        let is_opaque =
            expr.reads().into_iter().any(has_capture) || expr.walk().any(|node| matches!(node.kind, Kind::Argument(_)));
        if !is_live && (!is_opaque || expr.operands().is_empty()) {
            match self.env.clone().value_of(self.script, expr) {
                Err(_) => return Some(json!(["throw"])),
                Ok(Value::Undefined) => return Some(json!(["undefined"])),
                Ok(Value::Between(range)) => return Some(json!(["between", range.low, range.high])),
                Ok(value @ Value::Number(number)) if !number.is_finite() => {
                    return Some(json!(["number", value.to_string()]));
                }
                Ok(value @ (Value::List(_) | Value::Map(_))) if value.is_certain() => {
                    return Some(json!(["value", value.to_json()]));
                }
                Ok(value) if value.is_certain() => return Some(value.to_json()),
                Ok(_) if expr.operands().is_empty() => return None,
                Ok(_) => {}
            }
        }
        let operator = match &expr.kind {
            Kind::Clock(slot) => return Some(json!(["clock", &**self.model.variables.get_index(*slot)?.0])),
            kind => operator(kind)?,
        };
        std::iter::once(Some(json!(operator))).chain(expr.operands().iter().map(|operand| self.of(operand))).collect()
    }
}

fn operator(kind: &Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Reply => "got",
        Kind::Not(_) => "!",
        Kind::If(_) => "?:",
        Kind::Sequence(_) | Kind::Call(Builtin::Copy, _) => ",",
        Kind::Index(_) => ".",
        Kind::List(_) => "list",
        Kind::Map(_) => "map",
        Kind::Logic(Logic::And, _) => "&&",
        Kind::Logic(Logic::Or, _) => "||",
        Kind::Logic(Logic::Otherwise, _) => "??",
        Kind::Arithmetic(operator, _) => operator.sign(),
        Kind::Compare(comparison, _) => comparison.sign(),
        Kind::Call(builtin, _) => match builtin {
            Builtin::Length => "length",
            Builtin::Includes => "includes",
            Builtin::IndexOf => "indexOf",
            Builtin::In => "in",
            Builtin::Abs => "abs",
            Builtin::Min => "min",
            Builtin::Max => "max",
            Builtin::Floor => "floor",
            Builtin::Ceil => "ceil",
            Builtin::Round => "round",
            _ => return None,
        },
        _ => return None,
    })
}
