use super::{MODEL_KEYS, TRANSITION_KEYS};
use crate::model::Model;
use crate::model::tests::model;
use crate::source::Source;

fn error(name: &str, text: &str) -> String {
    Model::read(&[Source::new(name, text)], None).unwrap_err().to_string()
}

#[test]
fn mistakes_name_their_place_and_a_remedy() {
    let cases = [
        ("gaurd: done", "6:5", "did you mean `guard`?"),
        ("guard: done && oj", "6:20", "did you mean `ok`?"),
        ("guard: \"done && oj\"", "6:21", "did you mean `ok`?"),
        ("guard: !done && ok", "6:12", "in quotes"),
        ("guard: ! done", "6:12", "in quotes"),
        ("guard: !done", "6:12", "in quotes"),
        ("guard: !!done", "6:12", "in quotes"),
        ("guard: &done", "6:", "the guard is empty"),
        ("guard:", "6:", "the guard is empty"),
        ("action: done = true // why\n      ok = true", "6:13", "would swallow"),
        ("from: b", "6:5", "`from` is given twice"),
        ("after: 5 secz", "6:12", "is not a time"),
        ("after: 1,5", "6:12", "is not a time"),
        ("takes: 9..3", "6:12", "is empty"),
        ("returns: {age: c}", "6:20", "a clock has no exact value"),
        ("returns: {state: paid}", "6:22", "\"'paid'\""),
        ("at: done", "6:9", "compares a clock"),
        ("to: ' a '", "6:9", "spaces around it"),
        ("cost: -1", "6:11", "between 0 and"),
        ("to: b\n  - {from: b, action: done = 1, ok = 2}", "7:33", "a comma ends a value"),
        ("id: t1\n  - {from: a}", "7:5", "two transitions have the id `t1`"),
        ("to: closed\nfinal: [close]", "7:9", "did you mean `closed`?"),
    ];
    for (line, place, remedy) in cases {
        let text = format!(
            "initial: a # é\nvariables: {{done: false, ok: true}}\nclocks: [c]\ntransitions:\n  - from: a\n    {line}\n"
        );
        let message = error("m.yaml", &text);
        assert!(message.contains(&format!("m.yaml:{place}")) && message.contains(remedy), "{line}\n{message}");
    }
    assert!(error("m.json", "{\"initial\": \"a\",\n \"transitions\": [{\"from\": \"a\"},]}").contains("m.json:2:32"));
    assert!(error("m.json", r#"{"initial": "a", "transitions": [{"form": "a"}]}"#).contains("m.json:1:36"));
}

#[test]
fn names_keep_their_spelling() {
    let model =
        model("initial: no\ntransitions:\n- {from: no, input: on, output: 1.10, to: 007}\n- {id: x, from: '*'}");
    let ids: Vec<&str> = model.transitions.iter().map(|transition| &*transition.id).collect();
    assert_eq!(ids, ["t0", "x@no", "x@007"]);
    assert_eq!((&*model.inputs[0].name, &*model.transitions[0].output[0]), ("on", "1.10"));
}

#[test]
fn a_model_that_expands_too_far_is_refused_before_it_does() {
    let transitions: String = (0..5000).map(|state| format!("- {{from: '*', to: s{state}}}\n")).collect();
    assert!(error("m.yaml", &format!("initial: s0\ntransitions:\n{transitions}")).contains("past the limit"));
}

#[test]
fn anchors_merge_and_cannot_explode() {
    let model = model("initial: a\ntransitions:\n- &slow {from: a, cost: 5, to: b}\n- {<<: *slow, to: c}");
    assert_eq!((model.transitions[1].cost, &*model[model.transitions[1].to].name), (5.0, "c"));
    let levels: String = (1..30).map(|n| format!("  v{n}: &v{n} [*v{0}, *v{0}, *v{0}]\n", n - 1)).collect();
    assert!(error("m.yaml", &format!("variables:\n  v0: &v0 [1]\n{levels}")).contains("aliases expand past the limit"));
    assert!(error("m.json", &format!("{}{}", "[".repeat(5000), "]".repeat(5000))).contains("nests deeper"));
}

#[test]
fn the_schema_has_the_keys_that_are_read() {
    let schema: serde_json::Value = serde_json::from_str(include_str!("../../../schema/model.schema.json")).unwrap();
    for (described, read) in [(&schema, &MODEL_KEYS[..]), (&schema["$defs"]["transition"], &TRANSITION_KEYS[..])] {
        assert_eq!(described["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), read);
    }
}
