//! An adapter with a stub for each input of a model. A stub fails its step until it is written, so that no test passes
//! without having touched the system.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Language;
use crate::export::code;
use crate::model::{Domain, Model, Parameter};

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return self try while with yield";
/// The most names that a comment lists.
const MOST_NAMED: usize = 12;

/// What the model asks of one input, or of the steps without one.
#[derive(Default)]
struct Stub<'a> {
    input: Option<&'a str>,
    parameters: &'a [Parameter],
    outputs: IndexSet<&'a str>,
    fields: IndexSet<&'a str>,
    is_used: bool,
}

/// The adapter's file name and text.
pub fn adapter(model: &Model, language: Language) -> (&'static str, String) {
    let inputs =
        model.inputs.iter().map(|it| Stub { input: Some(&it.name), parameters: &it.parameters, ..Stub::default() });
    let mut stubs: Vec<Stub> = inputs.chain([Stub::default()]).collect();
    for transition in &model.transitions {
        let (stub, rules) =
            (&mut stubs[transition.input.map_or(model.inputs.len(), |it| it.index())], &transition.rules);
        let outputs = transition.output.iter().chain(rules.outputs.iter().flatten().map(|(name, _)| name));
        let fields = rules.returns.iter().map(|(name, _)| name).chain(rules.capture.iter().map(|(_, name)| name));
        stub.outputs.extend(outputs.map(|name| &**name));
        stub.fields.extend(fields.map(|name| &**name));
        stub.is_used = true;
    }
    stubs.retain(|stub| stub.is_used);
    match language {
        Language::Python => ("adapter.py", python(&stubs)),
        Language::Node => ("adapter.mjs", node(&stubs)),
        Language::Rust => ("src/main.rs", rust(&stubs)),
    }
}

impl Stub<'_> {
    fn comment(&self, prefix: &str) -> String {
        let listed = |title: &str, names: Vec<String>| {
            let more = if names.len() > MOST_NAMED { ", ..." } else { "" };
            (!names.is_empty()).then(|| format!("{title}: {}{more}", names[..names.len().min(MOST_NAMED)].join(", ")))
        };
        let literals = |names: &IndexSet<&str>| names.iter().map(|name| literal(name)).collect();
        let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let domain = |it: &Parameter| {
            let values = if it.domain == Domain::Absent { "from the model".into() } else { it.domain.to_string() };
            format!("{} ({values})", it.name).replace(is_break, " ")
        };
        let lines = [
            self.input
                .is_none()
                .then(|| "A timeout, or an arrow without a label: tell what the system did by itself.".into()),
            listed("Arguments", self.parameters.iter().map(domain).collect()),
            listed("Outputs", literals(&self.outputs)),
            listed("Fields of `returns`", literals(&self.fields)),
        ];
        lines.into_iter().flatten().map(|line| format!("{prefix} {line}\n")).collect()
    }
}

/// A string in Python or JavaScript.
fn literal(text: &str) -> String {
    code::python(&text.into())
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Each stub's method. A library finds it by the name that `usual` gives, unless the input is not plain ASCII or
/// shares that name; those inputs come second, with methods that `apply` must send them to.
fn methods<'a>(stubs: &[Stub<'a>], usual: impl Fn(&str) -> String) -> (Vec<String>, Vec<(&'a str, String)>) {
    let (mut used, mut awkward) = (FxHashSet::default(), Vec::new());
    let methods = stubs.iter().map(|stub| match stub.input {
        None => "after".into(),
        Some(input) if input.is_ascii() && !input.contains('$') && used.insert(usual(input)) => usual(input),
        Some(input) => {
            let method = format!("input{}", awkward.len() + 1);
            awkward.push((input, method.clone()));
            method
        }
    });
    (methods.collect(), awkward)
}

fn python(stubs: &[Stub]) -> String {
    let is_identifier = |name: &str| name.chars().all(is_word) && !name.starts_with(|c: char| c.is_ascii_digit());
    let (methods, awkward) = methods(stubs, |input| {
        let words: Vec<&str> = input.split(|c| !is_word(c)).filter(|word| !word.is_empty()).collect();
        format!("on_{}", if is_identifier(input) { input.into() } else { words.join("_").trim_matches('_').to_owned() })
    });
    let mut body = String::new();
    for (stub, method) in stubs.iter().zip(methods) {
        let typed = stub.parameters.iter().map(|it| {
            let kind = match it.domain {
                Domain::Whole(..) => "int",
                Domain::Real(..) => "float",
                Domain::Bool => "bool",
                Domain::Text => "str",
                Domain::Choice(_) | Domain::List(..) => "Any",
                Domain::Absent => return None,
            };
            let is_free = is_identifier(&it.name) && !it.name.starts_with("__");
            (is_free && PYTHON_KEYWORDS.split(' ').all(|word| *word != *it.name))
                .then(|| format!(", {}: {kind}", it.name))
        });
        let parameters = typed.collect::<Option<String>>().unwrap_or(", **args: Any".into());
        body += &format!("\n    def {method}(self{parameters}) -> Reply | str | None:\n{}", stub.comment("        #"));
        body += &format!("        raise NotImplementedError(\"write {method} in adapter.py\")\n");
    }
    if !awkward.is_empty() {
        body += "\n    def apply(self, name: str, args: Any) -> Any:\n";
        for (input, method) in awkward {
            body += &format!("        if name == {}:\n            return self.{method}(**args)\n", literal(input));
        }
        body += "        return super().apply(name, args)\n";
    }
    let typing = if body.contains(": Any") { "from typing import Any\n\n" } else { "" };
    format!(
        r#""""The glue between the model and the system. Each method returns the output, or `Reply(output, returns)`."""

{typing}from traipse import Adapter, Reply, serve


class SystemAdapter(Adapter):
    def reset(self) -> None:
        """Put the system in its initial state."""
{body}

if __name__ == "__main__":
    serve(SystemAdapter())
"#
    )
}

fn node(stubs: &[Stub]) -> String {
    let (methods, awkward) = methods(stubs, |input| {
        let words = input.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.fold("on".into(), |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
    });
    let mut body = String::new();
    for (stub, method) in stubs.iter().zip(methods) {
        let parameters = if stub.parameters.is_empty() { "" } else { "args" };
        body += &format!("\n  async {method}({parameters}) {{\n{}", stub.comment("    //"));
        body += &format!("    throw new Error(\"write {method} in adapter.mjs\");\n  }}\n");
    }
    if !awkward.is_empty() {
        body += "\n  apply(name, args) {\n";
        for (input, method) in awkward {
            body += &format!("    if (name === {}) return this.{method}(args);\n", literal(input));
        }
        body += "    return super.apply(name, args);\n  }\n";
    }
    format!(
        r#"// The glue between the model and the system. Each method returns the output, or `{{ output, returns }}`.

import {{ Adapter, serve }} from "traipse";

class SystemAdapter extends Adapter {{
  async reset() {{
    // Put the system in its initial state.
  }}
{body}}}

await serve(new SystemAdapter());
"#
    )
}

fn rust(stubs: &[Stub]) -> String {
    let arm = |stub: &Stub| {
        format!(
            "{}            {:?} => todo!(\"write {{input:?}} in src/main.rs\"),\n",
            stub.comment("            //"),
            stub.input
        )
    };
    let arms: String = stubs.iter().map(arm).collect();
    format!(
        r#"//! The glue between the model and the system. Each arm gives `json!({{"output": ..., "returns": ...}})`.

mod protocol;

use serde_json::Value;

/// Each test gets a new one, with the system in its initial state.
#[derive(Default)]
struct SystemAdapter {{}}

impl protocol::Adapter for SystemAdapter {{
    const CLOCK: &'static str = "real";

    fn step(&mut self, wait: f64, input: Option<&str>, request: &Value) -> Value {{
        std::thread::sleep(std::time::Duration::from_secs_f64(wait / 1000.0));
        // The arguments are in `request["args"]`, and any conditions to arrange in `request["assume"]`.
        match input {{
{arms}            _ => panic!("there is no arm for {{request}}"),
        }}
    }}
}}

fn main() {{
    protocol::serve(SystemAdapter::default);
}}
"#
    )
}
