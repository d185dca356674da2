//! A model's variables, clocks and inputs.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::formats::document::{Node, Shape, number_in};
use crate::formats::inputs::Inputs;
use crate::model::{Domain, Input, Parameter};
use crate::script::{Type, Value, Variable, Variables};

/// Whole numbers beyond this are not exact in JavaScript.
const MAX_WHOLE: f64 = 9_007_199_254_740_991.0;

/// The most items in a list that an input carries.
const MAX_ITEMS: f64 = 1000.0;

pub fn variables(
    declared: Option<Node>,
    clocks: Option<Node>,
    untyped: Option<Node>,
    external: Option<Node>,
) -> Result<Variables> {
    let mut variables = Variables::default();
    for (name, key, value) in declared.map_or(Ok(Vec::new()), |node| node.entries("`variables`"))? {
        variables.insert(identifier(name, key)?, Variable::new(value.value()?, &key.place()));
    }
    for node in untyped.into_iter().flat_map(Node::items) {
        let name = identifier(node.text("the name of a variable")?, node)?;
        variables.entry(name).or_insert_with(|| Variable::new(Value::Unset, &node.place())).of_type = Type::Any;
    }
    for node in clocks.into_iter().flat_map(Node::items) {
        let name = identifier(node.text("the name of a clock")?, node)?;
        let clock = Variable { is_clock: true, ..Variable::new(Value::Number(0.0), &node.place()) };
        if variables.insert(name.clone(), clock).is_some() {
            return Err(node.error(format!("`{name}` is declared twice")));
        }
    }
    for node in external.into_iter().flat_map(Node::items) {
        let name = node.text("the name of a variable")?;
        match variables.get_mut(name) {
            Some(variable) => variable.is_external = true,
            None => {
                return Err(node
                    .error(format!("unknown variable `{name}`"))
                    .suggest(name, variables.keys().map(|k| &**k)));
            }
        }
    }
    Ok(variables)
}

fn identifier(name: &str, node: Node) -> Result<Arc<str>> {
    let is_word = oxc_syntax::identifier::is_identifier_name(name);
    if !is_word || ["got", "Math", "undefined", "Infinity", "true", "false", "null"].contains(&name) {
        return Err(node.error(format!("a script cannot use `{name}` as a name")).help("use letters, digits and `_`"));
    }
    Ok(name.into())
}

/// Declares the variables of a `capture` that `variables` does not, and lets them hold anything.
pub fn captured(capture: Node, variables: &mut Variables) -> Result<()> {
    for (name, key, _) in capture.entries("`capture`")? {
        let variable =
            variables.entry(identifier(name, key)?).or_insert_with(|| Variable::new(Value::Unset, &key.place()));
        if variable.is_clock {
            return Err(key.error(format!("`{name}` is a clock, and cannot keep a field of the reply")));
        }
        variable.of_type = Type::Any;
    }
    Ok(())
}

/// Adds the parameters that only `args` names.
pub fn fixed(args: Node, input: &mut Input) -> Result<()> {
    for (name, ..) in args.entries("`args`")? {
        if input.parameters.iter().all(|parameter| *parameter.name != *name) {
            input.parameters.push(Parameter { name: name.into(), domain: Domain::Absent });
        }
    }
    Ok(())
}

pub fn inputs(declared: Option<Node>, variables: &Variables) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for (name, key, node) in declared.map_or(Ok(Vec::new()), |node| node.entries("`inputs`"))? {
        let mut parameters = Vec::new();
        for (name, key, node) in node.entries("the data of an input")? {
            if variables.contains_key(name) {
                return Err(key
                    .error(format!("`{name}` is both a variable and a parameter"))
                    .help("rename one of them"));
            }
            parameters.push(Parameter { name: name.into(), domain: domain(node)? });
        }
        inputs.insert(name.into(), Input { name: name.into(), parameters, place: key.place() });
    }
    Ok(inputs)
}

fn domain(node: Node) -> Result<Domain> {
    let unknown = || {
        node.error("this is not a set of values")
            .help("write a range such as `1..100` or `0.5..9.5`, `bool`, `string`, or choices such as `[a, b, c]`")
            .help("a list of such values is written `{list: 1..100, length: 0..5}`")
    };
    if node.shape() == Shape::List {
        let choices = node.items().map(Node::value).collect::<Result<Vec<_>>>()?;
        return if choices.is_empty() { Err(unknown()) } else { Ok(Domain::Choice(choices)) };
    }
    if node.get("list").is_some() {
        return list(node);
    }
    let text = node.scalar().ok_or_else(unknown)?;
    let Some((from, to)) = text.split_once("..") else {
        return match text.to_lowercase().as_str() {
            "bool" | "boolean" => Ok(Domain::Bool),
            "string" => Ok(Domain::Text),
            _ => Err(unknown()),
        };
    };
    let (low, high) = number_in(from).zip(number_in(to).filter(|_| !to.starts_with('.'))).ok_or_else(unknown)?;
    if low > high {
        Err(node.error(format!("the range {text} is empty")))
    } else if from.contains('.') || to.contains('.') || low.fract() != 0.0 || high.fract() != 0.0 {
        Ok(Domain::Real(low, high))
    } else if low.abs().max(high.abs()) > MAX_WHOLE {
        Err(node.error(format!("whole numbers are exact only up to {MAX_WHOLE}")))
    } else {
        Ok(Domain::Whole(low, high))
    }
}

/// `{list: MEMBERS, length: 0..5}`
fn list(node: Node) -> Result<Domain> {
    let [members, length] = node.fields("a list", &["list", "length"])?;
    let member = domain(members.ok_or_else(|| node.error("`list` needs the values that its items can take"))?)?;
    if matches!(member, Domain::List(..)) {
        return Err(node.error("an input cannot carry a list of lists"));
    }
    let Some(length) = length else { return Ok(Domain::List(Box::new(member), 0, 10)) };
    match length.scalar().and_then(number_in).map_or_else(|| domain(length), |one| Ok(Domain::Whole(one, one)))? {
        Domain::Whole(least, most) if least >= 0.0 && most <= MAX_ITEMS && least.fract() == 0.0 => {
            Ok(Domain::List(Box::new(member), least as usize, most as usize))
        }
        _ => Err(length.error(format!("a length is a whole number from 0 to {MAX_ITEMS}, or a range of those"))),
    }
}
