//! A transition's scripts and times.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result};
use crate::formats::document::{Node, Shape};
use crate::model::{Domain, Parameter, Ranks, Rules, Timeout};
use crate::script::{Kind, Scope, Script, Type, Value, Variables};
use crate::source::Place;
use crate::time;

/// Reads the values of the last twelve [`TRANSITION_KEYS`](super::TRANSITION_KEYS).
pub fn read(fields: [Option<Node>; 12], parameters: &[Parameter], variables: &mut Variables) -> Result<Rules> {
    let [guard, action, after, at, takes, args, capture, outputs, returns, expect, assume, ranks] = fields;
    let mut rules = Rules { assume: super::names(assume, "an assumption")?.into(), ..Rules::default() };
    let args = entries(args, "`args`")?;
    // In `args: {order: order}` the name means the variable, in every script of the transition.
    let visible = |parameter: &Parameter| {
        let is_fixed = args.iter().any(|(name, ..)| **name == *parameter.name);
        let name = if variables.contains_key(&parameter.name) { "".into() } else { parameter.name.clone() };
        (name, if is_fixed { Type::Any } else { parameter.domain.of_type() })
    };
    let arguments: Vec<_> = parameters.iter().map(visible).collect();
    let scope = &mut Scope { arguments: &arguments, ..Scope::new(variables) };

    rules.timeout = match (after, at) {
        (Some(_), Some(at)) => return Err(at.error("a timeout has `after` or `at`, not both")),
        (Some(after), None) => Some(Timeout::After(duration(scope, after.text("`after`")?, &after.place())?)),
        (None, at) => at.map(|at| deadline(scope, at)).transpose()?,
    };
    rules.guard = guard
        .filter(|node| node.scalar() != Some("null"))
        .map(|node| expression(scope, node, "the guard"))
        .transpose()?;
    for node in action.into_iter().flat_map(Node::items) {
        rules.action.push(scope.parse(script_text(node, "the action")?, &node.place())?);
    }
    if let Some(node) = takes {
        let (text, place) =
            (node.scalar().ok_or_else(|| node.error("`takes` is a time, or two around `..`"))?, node.place());
        let (least, most) = text.split_once("..").unwrap_or((text, text));
        let mut end = |part: &str, at: usize| duration(scope, part, &place.narrow(text, at..at + part.len()));
        let window = [end(least, 0)?, end(most, text.len() - most.len())?];
        if let [Kind::Constant(low), Kind::Constant(high)] = [&window[0].root.kind, &window[1].root.kind]
            && low.to_number() > high.to_number()
        {
            return Err(node.error(format!("the response window {text} is empty")));
        }
        rules.takes = Some(window);
    }
    for &(name, _, node) in &args {
        let position = parameters.iter().position(|parameter| *parameter.name == *name).unwrap_or_default();
        let script = clockless(data(scope, node)?, "`args`")?;
        if let (Kind::Constant(value), domain) = (&script.root.kind, &parameters[position].domain)
            && ![Type::Any, Type::of(value)].contains(&domain.of_type())
            && *domain != Domain::Absent
            && !value.is_nullish()
        {
            return Err(node.error(format!("`{name}` is {}, but {value} is not", domain.of_type())));
        }
        rules.args.push((position, script));
    }
    for (name, _, field) in entries(capture, "`capture`")? {
        rules.capture.push((scope.variables.get_index_of(name).unwrap_or_default(), field.text("the field")?.into()));
    }
    let mut named = |node, what| -> Result<Vec<(Arc<str>, Script)>> {
        let scripts = entries(node, what)?.into_iter();
        scripts.map(|(name, _, node)| Ok((name.into(), clockless(data(scope, node)?, what)?))).collect()
    };
    rules.outputs = outputs.map(|_| named(outputs, "`outputs`")).transpose()?;
    rules.returns = named(returns, "`returns`")?;
    scope.reply = true;
    rules.expect = expect.map(|node| expression(scope, node, "`expect`")).transpose()?;
    if let Some(ranks) = ranks {
        let given = ranks.fields("`ranks`", &["feasibility", "temporal"])?;
        let [feasibility, temporal] = given.map(|rank| rank.map(|rank| rank.number("a rank")).transpose());
        rules.ranks = Ranks { feasibility: feasibility?, temporal: temporal? };
    }
    Ok(rules)
}

fn entries<'a>(node: Option<Node<'a>>, what: &str) -> Result<Vec<(&'a str, Node<'a>, Node<'a>)>> {
    node.map_or(Ok(Vec::new()), |node| node.entries(what))
}

fn script_text<'a>(node: Node<'a>, what: &str) -> Result<&'a str> {
    let text = node.text(what)?;
    let lines = |text: &str| text.trim().lines().count();
    if text.contains("//") && lines(text) < lines(node.place().text()) {
        let error = node.error("YAML joins these lines, so the `//` comment would swallow the rest");
        return Err(error.help("begin the script with `|`, which keeps its lines"));
    }
    Ok(text)
}

pub fn expression(scope: &mut Scope, node: Node, what: &str) -> Result<Script> {
    scope.parse_expression(script_text(node, what)?, &node.place())
}

/// An expression, or a list or map of expressions.
fn data(scope: &mut Scope, node: Node) -> Result<Script> {
    fn spell(scope: &mut Scope, node: Node) -> Result<String> {
        Ok(match node.shape() {
            Shape::List => {
                format!("[{}]", node.items().map(|item| spell(scope, item)).collect::<Result<Vec<_>>>()?.join(", "))
            }
            Shape::Map => {
                let entries = node.entries("a value")?.into_iter();
                let entries =
                    entries.map(|(name, _, value)| Ok(format!("{}: {}", Value::from(name), spell(scope, value)?)));
                format!("{{{}}}", entries.collect::<Result<Vec<_>>>()?.join(", "))
            }
            _ if node.is_null() => "null".into(),
            _ => expression(scope, node, "the value")?.text.to_string(),
        })
    }
    let text = spell(scope, node)?;
    scope.parse_expression(&text, &node.place())
}

fn clockless(script: Script, what: &str) -> Result<Script> {
    match script.root.walk().find(|node| matches!(node.kind, Kind::Clock(_))) {
        Some(clock) => Err(Diagnostic::new(format!("a clock has no exact value, so {what} cannot use it"))
            .at(&script.locate(clock.span))
            .help("a condition on a clock belongs in `guard`, `expect` or `at`")),
        None => Ok(script.clone()),
    }
}

/// A literal with a unit, or an expression in milliseconds.
fn duration(scope: &mut Scope, text: &str, place: &Place) -> Result<Script> {
    let wrong = || {
        Diagnostic::new(format!("`{}` is not a time", text.trim()))
            .at(place)
            .help("write a number with `us`, `ms`, `s`, `min` or `h`, or an expression in milliseconds")
    };
    if let Some(milliseconds) = time::parse(text) {
        return Ok(Script::constant(Value::Number(milliseconds), text.trim(), place));
    }
    let is_word = text.trim_start().starts_with(|c: char| c.is_ascii_digit()) && !text.contains(['+', '-', '*', '/']);
    let script = scope.parse_expression(text, place).map_err(|error| if is_word { wrong() } else { error })?;
    match (scope.type_of(&script, &script.root)?, &script.root.kind) {
        (_, Kind::Sequence(_)) => Err(wrong()),
        (_, Kind::Constant(value)) if !(0.0..f64::INFINITY).contains(&value.to_number()) => Err(wrong()),
        (Type::Number | Type::Any, _) => clockless(script, "a time"),
        _ => Err(wrong()),
    }
}

/// `CLOCK >= TIME`. With `>`, the timeout fires a millisecond later.
fn deadline(scope: &mut Scope, node: Node) -> Result<Timeout> {
    let (text, place) = (node.text("`at`")?, node.place());
    let wrong = || node.error("`at` compares a clock with a time").help("write it as in `at: age >= 30s`");
    let split = [">=", "==", ">"].into_iter().find_map(|sign| Some((sign, text.split_once(sign)?)));
    let (sign, (clock, limit)) = split.ok_or_else(wrong)?;
    let Kind::Clock(slot) = scope.parse_expression(clock, &place)?.root.kind else { return Err(wrong()) };
    let limit = duration(scope, limit, &place.narrow(text, text.len() - limit.len()..text.len()))?;
    if matches!(limit.root.kind, Kind::Logic(..)) {
        return Err(wrong().help("further conditions belong in `guard`"));
    }
    Ok(Timeout::At(
        slot,
        match (sign, &limit.root.kind) {
            (">", Kind::Constant(value)) => duration(scope, &(value.to_number() + 1.0).to_string(), &limit.place)?,
            (">", _) => duration(scope, &format!("({}) + 1", limit.text.trim()), &limit.place)?,
            _ => limit,
        },
    ))
}
