//! What the targets under `fuzz/` call. Each takes any input, and panics only if traipse is at fault.

use std::io::Write;
use std::sync::LazyLock;

use serde_json::json;

use crate::diagnostic::Result;
use crate::export::model::Native;
use crate::logs::Request;
use crate::model::Model;
use crate::script::{Env, Scope, Value, Variable, Variables};
use crate::source::Source;
use crate::suite::{Replay, Saved};

/// A refusal is fine, if it can be shown.
fn accepted<T>(result: Result<T>) -> Option<T> {
    result.map_err(|diagnostic| diagnostic.render(false)).ok()
}

/// Reads a model in the format that `name` implies, takes a few steps, and reads its conversion back.
pub fn model(name: &str, text: &str) -> Option<()> {
    let model = accepted(Model::read(&[Source::new(name, text)], None))?;
    let mut replay = Replay::new(&model);
    for turn in 0..20 {
        let leaving = model.leaving(replay.at.state);
        let Some(&id) = leaving.get(turn % leaving.len().max(1)) else { break };
        drop(replay.step(id, &model.plainest_data(id)).map_err(|refusal| model.explain(id, &refusal)));
    }
    let mut yaml = Vec::new();
    accepted(Native::new(&model))?.write_yaml(&mut yaml).expect("memory takes any text");
    let copy = Model::read(&[Source::new("copy.yaml", String::from_utf8(yaml).expect("YAML is UTF-8"))], None);
    copy.map(drop).map_err(|error| panic!("the conversion is refused: {error}")).ok()
}

/// Parses and runs a script, and again after spelling it anew. Both must leave the same variables.
pub fn script(text: &str) -> Option<()> {
    let values = json!({"n": 3, "s": "ab", "b": true, "l": [1, 2], "m": {"k": 1}});
    let run = |text: &str| {
        let place = Source::new("script", text).place(0..text.len());
        let variable =
            |(name, value): (&String, _)| (format!(".{name}").into(), Variable::new(Value::from_json(value), &place));
        let mut variables: Variables = values.as_object().into_iter().flatten().map(variable).collect();
        let script = accepted(Scope { namespace: Some(""), ..Scope::new(&mut variables) }.parse(text, &place))?;
        let mut env = Env::new(variables.values().map(|variable| variable.initial.clone()).collect::<Vec<_>>(), &[]);
        let has_run = accepted(env.value(&script).map_err(|fault| fault.diagnostic)).is_some();
        let names: Vec<&str> = variables.keys().map(|name| &name[1..]).collect();
        let state: Vec<String> = env.variables.iter().take(5).map(Value::to_string).collect();
        Some(((has_run, state), script.spell(&script.root, &|slot| names[slot].into())))
    };
    let (outcome, spelled) = run(text)?;
    assert_eq!(run(&spelled)?.0, outcome, "{spelled}");
    Some(())
}

/// Reads a saved suite, and fits its tests to the example of an account.
pub fn suite(text: &str) -> Option<()> {
    static ACCOUNT: LazyLock<Model> = LazyLock::new(|| {
        let source = Source::new("account.yaml", include_str!("../examples/models/account.yaml"));
        Model::read(&[source], None).expect("the example is a model")
    });
    accepted(Saved::read(&Source::new("suite.json", text)))?.tests.iter().for_each(|test| drop(test.fit(&ACCOUNT)));
    Some(())
}

/// Reads invariants, and each again as it is printed.
pub fn invariants(text: &str) -> Option<()> {
    for invariant in accepted(crate::invariants::parse(&Source::new("invariants", text)))? {
        let again = crate::invariants::parse(&Source::new("printed", invariant.to_string()))
            .expect("what is printed reads back");
        assert_eq!(again[0].to_string(), invariant.to_string());
    }
    Some(())
}

/// Reads a log in whichever format it seems to have.
pub fn log(bytes: &[u8]) -> Option<()> {
    let mut file = tempfile::NamedTempFile::new().expect("there is room for a scratch file");
    file.write_all(bytes).expect("there is room for a scratch file");
    accepted(Request { paths: vec![file.path().into()], data: true, ..Request::default() }.load(&())).map(drop)
}

#[test]
fn the_targets_accept_what_is_right_and_refuse_the_rest() {
    assert!(model("m.mmd", include_str!("../examples/models/player.mmd")).is_some() && model("m.dot", "{").is_none());
    let scripts =
        ["if (b) { n = -n ** 2 } ", "(", "n = (-2) ** n-- - -1; l = [...l]; l.push(m.k ?? 2, ~n); delete m[s]"];
    assert_eq!(scripts.map(|text| script(text).is_some()), [false, false, true]);
    assert!(suite(r#"{"tests": [{"steps": [{"transition": "x"}]}]}"#).is_some() && suite("[1]").is_none());
    assert!(invariants("a -> {x}/[1, 6]").is_some() && invariants("*, *").is_none());
    assert!(log(b"input,output\na,x\n").is_some() && log(b"").is_none());
}
