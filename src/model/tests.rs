//! The meaning of a step. Other modules' tests borrow [`model`] and [`steps`].

use super::*;
use crate::script::{Truth, Value};
use crate::source::Source;
use crate::suite::Test;

#[track_caller]
pub fn model(yaml: &str) -> Model {
    Model::read(&[Source::new("model.yaml", yaml)], None).unwrap()
}

/// A test written as `open(1,"a") +500 close`, where `+500` is a wait.
pub fn steps(model: &Model, text: &str) -> Test {
    let (mut test, mut wait) = (Test::default(), 0.0);
    for word in text.split_whitespace() {
        if let Some(time) = word.strip_prefix('+') {
            wait = time.parse().unwrap();
            continue;
        }
        let (name, args) = word.trim_end_matches(')').split_once('(').unwrap_or((word, ""));
        let id = model.transition_ids().find(|&id| &*model[id].id == name).unwrap();
        let args: Vec<serde_json::Value> = serde_json::from_str(&format!("[{args}]")).unwrap();
        test.push(id, Data { wait: std::mem::take(&mut wait), args: args.iter().map(Value::from_json).collect() });
    }
    test
}

/// "ok", or why the last step is refused.
fn verdict(model: &Model, text: &str) -> String {
    let test = steps(model, text);
    match test.walk(model) {
        Ok(_) => "ok".into(),
        Err((position, refusal)) => {
            assert_eq!(position + 1, test.transitions().len(), "{refusal:?}");
            model.explain(test.transitions()[position], &refusal)
        }
    }
}

#[test]
fn a_step_is_unambiguous_and_within_its_domains() {
    let model = model(
        "{initial: s, inputs: {pay: {n: 1..9}}, transitions: [
          {id: low, from: s, input: pay, guard: n <= 5}, {id: high, from: s, input: pay, guard: n >= 5},
          {id: idle, from: s, after: 1s}]}",
    );
    assert_eq!(verdict(&model, "low(4) +999 high(6) idle"), "ok");
    assert_eq!(verdict(&model, "low(5)"), "`high` accepts the same input and data");
    assert_eq!(verdict(&model, "low(6)"), "its guard `n <= 5` is false");
    assert_eq!(verdict(&model, "low(1.5)"), "its argument `n` must be 1..9");
    assert_eq!(verdict(&model, "+1000 low(4)"), "the timeout `idle` is due first");
}

#[test]
fn a_guard_must_hold_whatever_the_response_times() {
    let model = model(
        "{initial: s, clocks: [c], transitions: [
          {id: slow, from: s, takes: 10..50}, {id: early, from: s, guard: c < 100}, {id: late, from: s, guard: c > 100}]}",
    );
    assert_eq!(verdict(&model, "slow +49 early +42 late"), "ok");
    assert_eq!(verdict(&model, "slow +50 early"), "its outcome depends on how fast the system responds");
    let early = |wait| {
        let data = Data { wait, args: Vec::new() };
        model.step_with_margin(&mut model.start(), TransitionId(1), &data, 20.0).map(drop)
    };
    assert!(early(79.0).is_ok());
    assert!(matches!(early(80.0), Err(Refusal::Guard(Truth::Maybe))));
}

#[test]
fn loops_restart_after_but_not_at() {
    let yaml = "{initial: s, clocks: [age], transitions: [
        {id: ping, from: s, takes: 0..100}, {id: expire, from: s, TIMEOUT, to: gone}, {id: old, from: gone, guard: age >= 1000}]}";
    assert_eq!(verdict(&model(&yaml.replace("TIMEOUT", "after: 1s")), "+600 ping +600 ping expire old"), "ok");
    let at = model(&yaml.replace("TIMEOUT", "at: age >= 1s"));
    assert_eq!(verdict(&at, "+600 ping +300 ping"), "the timeout `expire` is due first");
    assert_eq!(verdict(&at, "+600 ping expire old"), "ok");
    // The system may have been slow, so the timeout may have fired 100 ms before the wait was over.
    let end = steps(&at, "+600 ping expire").walk(&at).unwrap();
    assert_eq!((end.values[0].to_string(), end.late), ("1000..1100".into(), 100.0));
}

#[test]
fn captured_values_differ_from_each_other_and_from_constants() {
    let model = model(
        "{initial: s, variables: {old: null}, transitions: [
          {id: make, from: s, capture: {order: id}}, {id: keep, from: s, action: old = order},
          {id: same, from: s, guard: old == order},
          {id: found, from: s, input: get, args: {id: order}}, {id: missing, from: s, input: get, args: {id: -1}}]}",
    );
    assert_eq!(verdict(&model, "missing make keep same found missing"), "ok");
    assert_eq!(verdict(&model, "make keep make same"), "its guard `old == order` is false");
    assert_eq!(verdict(&model, "found"), "`order` is not set");
}

#[test]
fn an_assignment_in_a_guard_changes_nothing() {
    let model = model("{initial: s, variables: {x: 0}, transitions: [{id: a, from: s, guard: x = 5}]}");
    assert_eq!(steps(&model, "a").walk(&model).unwrap().values, [Value::Number(0.0)]);
}
