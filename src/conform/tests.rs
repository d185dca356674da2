use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value as Json, json};

use super::*;
use crate::model::Data;
use crate::model::tests::model;

/// For each event of a log, the transitions that may have made it, or the mismatch.
fn judge(model: &Model, mut belief: Belief, log: Json) -> Vec<String> {
    let mut judge = Judge::of_logs(model, true);
    let verdict = |event: &Json| {
        let value = |name| event.get(name).map_or(Value::Unknown, Value::from_json);
        let time = |name: &str| event[name].as_f64().map(Interval::point);
        let input = model.inputs.iter().position(|input| event["input"] == *input.name);
        let outputs: Option<Vec<Arc<str>>> = serde_json::from_value(event["outputs"].clone()).unwrap();
        let seen = Observation {
            args: Args::Logged(&value("args")),
            wait: time("wait").unwrap_or(ANY_TIME),
            took: time("took"),
            output: event["output"].as_str(),
            outputs: outputs.as_deref(),
            returns: &value("returns"),
            ..Observation::of(input.map_or(Stimulus::Timeout, |input| Stimulus::Input(InputId::new(input))))
        };
        match judge.step(&mut belief, &seen) {
            Ok(taken) => taken.iter().map(|&id| &*model[id].id).collect::<Vec<_>>().join(" "),
            Err(mismatch) => mismatch.explain(model),
        }
    };
    log.as_array().unwrap().iter().map(verdict).collect()
}

fn last(model: &Model, log: Json) -> String {
    judge(model, Belief::start(model), log).pop().unwrap()
}

const TILL: &str = "{initial: s, variables: {sum: 0}, inputs: {add: {n: 1..9}}, transitions: [
    {id: add, from: s, guard: sum + n <= 20, action: sum += n, output: ok, returns: {sum: sum}, takes: 0..50},
    {id: full, from: s, input: add, guard: sum + n > 20, output: full, expect: got.room < 9}]}";

#[test]
fn what_a_log_lacks_is_unknown_and_what_it_has_is_checked() {
    let model = model(TILL);
    let add = json!({"input": "add"});
    assert_eq!(judge(&model, Belief::start(&model), json!([add, add, add])), ["add", "add", "add full"]);
    let wrong = |event| last(&model, json!([add, event]));
    assert_eq!(wrong(json!({"input": "add", "output": "full"})), "`add` should output `ok`, but the output was `full`");
    assert_eq!(
        wrong(json!({"input": "add", "returns": {"sum": 19}})),
        "`add` should return sum = 2..18, but it was 19"
    );
    assert_eq!(wrong(json!({"input": "add", "took": 51})), "`add` should take 0ms to 50ms, but took 51ms");
    assert_eq!(wrong(json!({"input": "add", "args": {"n": 10}})), "`add` does not accept 10 as `n`");
    let full = |returns| last(&model, json!([add, add, {"input": "add", "output": "full", "returns": returns}]));
    assert_eq!(full(json!({"other": 1})), "full");
    assert_eq!(full(json!({"room": 9})), r#"`full` expects `got.room < 9`, but got {"room":9}"#);
}

#[test]
fn a_list_or_map_in_a_reply_does_not_pass_for_a_number() {
    let model = model("{initial: s, transitions: [{id: ask, from: s, expect: got.n == 5 || got.n > 7}]}");
    let passes = |n| last(&model, json!([{"input": "ask", "returns": {"n": n}}])) == "ask";
    assert!(passes(json!(5)) && !passes(json!({"error": 5})) && !passes(json!([5, 8])));
}

#[test]
fn a_reply_reveals_a_variable_that_was_unknown() {
    let model = model(TILL);
    let add = |sum| json!({"input": "add", "args": {"n": 2}, "output": "ok", "returns": {"sum": sum}});
    let verdicts = judge(&model, Belief::anywhere(&model), json!([add(7), add(9), add(12)]));
    assert_eq!(verdicts, ["add", "add", "`add` should return sum = 11, but it was 12"]);
}

#[test]
fn a_timeout_comes_on_time_and_a_silent_one_need_not_be_logged() {
    let yaml = "{initial: a, transitions: [
        {id: ping, from: a, output: here}, {id: idle, from: a, after: 1s, OUTPUT to: b}, {id: gone, from: b, input: ping, output: gone}]}";
    let (loud, silent) = (model(&yaml.replace("OUTPUT", "output: bye,")), model(&yaml.replace("OUTPUT", "")));
    let (early, late) = (json!([{"input": "after", "wait": 900}]), json!([{"input": "ping", "wait": 1100}]));
    assert_eq!(last(&loud, early), "the timeout `idle` is due after 1s, but came after 900ms");
    assert_eq!(last(&loud, late.clone()), "the timeout `idle` was due after 1s, but 1.1s passed without it");
    assert_eq!(last(&silent, late), "gone");
    assert_eq!(last(&silent, json!([{"input": "ping", "wait": 900}])), "ping");
    assert_eq!(last(&silent, json!([{"input": "ping"}])), "ping gone");
}

#[test]
fn an_endless_silent_tick_ends_in_unknown_data() {
    let model = model(
        "{initial: s, variables: {n: 0}, transitions: [{from: s, after: 1s, action: n++}, {id: ask, from: s, returns: {n: n}}]}",
    );
    assert_eq!(last(&model, json!([{"input": "ask", "returns": {"n": 5000}}])), "ask");
    assert_eq!(last(&model, json!([{"input": "ask", "wait": 50_500, "returns": {"n": 50}}])), "ask");
    assert!(last(&model, json!([{"input": "ask", "wait": 50_500, "returns": {"n": 51}}])).contains("n = 50"));
}

#[test]
fn captured_values_are_matched_in_arguments_and_replies() {
    let model = model(
        "{initial: s, inputs: {peek: {id: 0..99}}, transitions: [
          {id: make, from: s, capture: {order: id}, to: t},
          {id: get, from: t, args: {id: order}, returns: {id: order}},
          {id: hit, from: t, input: peek, guard: id == order, output: 200},
          {id: miss, from: t, input: peek, guard: id != order, output: 404}]}",
    );
    let after = |event| last(&model, json!([{"input": "make", "returns": {"id": 0}}, event]));
    assert_eq!(after(json!({"input": "get", "args": {"id": 0}, "returns": {"id": 0}})), "get");
    assert_eq!(after(json!({"input": "get", "args": {"id": 8}})), "`get` does not accept 8 as `id`");
    assert_eq!(after(json!({"input": "get", "returns": {"id": 8}})), "`get` should return id = 0, but it was 8");
    assert_eq!(after(json!({"input": "peek", "args": {"id": 0}, "output": "200"})), "hit");
    assert!(after(json!({"input": "peek", "args": {"id": 1}, "output": "200"})).contains("should output `404`"));
    assert_eq!(last(&model, json!([{"input": "make"}, {"input": "get", "args": {"id": 8}}])), "get");
}

#[test]
fn outputs_are_a_set_without_repeats() {
    let model = model("{initial: s, transitions: [{id: go, from: s, outputs: {a: true, b: true, c: false}}]}");
    let right = |outputs| last(&model, json!([{"input": "go", "outputs": outputs}])) == "go";
    assert!(right(json!(["b", "a"])) && right(json!(null)));
    assert!(!right(json!(["a"])) && !right(json!(["a", "b", "c"])) && !right(json!(["a", "b", "b"])));
}

#[test]
fn hidden_choices_stay_bounded() {
    let model = model(
        "{initial: s, variables: {n: 0}, transitions: [
          {from: s, input: flip, action: n = n * 2}, {from: s, input: flip, action: n = n * 2 + 1}]}",
    );
    let (mut judge, mut belief) = (Judge::of_logs(&model, true), Belief::start(&model));
    for _ in 0..40 {
        judge.step(&mut belief, &Observation::of(Stimulus::Input(InputId(0)))).unwrap();
        assert!(belief.candidates().len() <= MOST_IN_A_STATE);
    }
}

#[test]
fn any_walk_of_a_model_is_accepted_whatever_its_log_leaves_out() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for name in ["account", "breaker", "inres", "library", "passive", "transport"] {
        let model = Model::load(format!("{}/examples/models/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for round in 0..40 {
            let (mut at, mut log, mut walked) = (model.start(), Vec::new(), Vec::new());
            for _ in 0..150 {
                let leaving = model.leaving(at.state);
                let id = leaving[rng.random_range(..leaving.len())];
                let wait = [0.0, 0.0, 700.0, 31_000.0][rng.random_range(..4usize)];
                let (data, mut next) = (Data { wait, ..model.plainest_data(id) }, at.clone());
                let Ok(attempt) = model.attempt(&at, id, &data) else { continue };
                let Ok(taken) = model.step(&mut at.clone(), id, &data) else { continue };
                let took = taken.takes.map_or(0.0, |window| window.high);
                attempt.fire(&mut next, Some(Interval::point(took))).unwrap();
                let object =
                    |fields: Vec<(Arc<str>, Value)>| Value::Map(Arc::new(fields.into_iter().collect())).to_json();
                let names = model.parameters(id).iter().map(|parameter| parameter.name.clone());
                let mut event = json!({
                    "wait": attempt.wait.high, "took": took, "output": model[id].output.first(),
                    "args": object(names.zip(attempt.args.to_vec()).collect()),
                    "returns": object(attempt.expected(&next).unwrap().returns),
                });
                event.as_object_mut().unwrap().retain(|_, _| rng.random_bool(0.7));
                event["input"] = json!(model[id].input.map_or("after", |input| &model[input].name));
                log.push(event);
                walked.push(&*model[id].id);
                at = next;
            }
            let (belief, skipped) =
                if round % 2 == 0 { (Belief::start(&model), 0) } else { (Belief::anywhere(&model), log.len() / 3) };
            for (verdict, id) in judge(&model, belief, json!(log[skipped..])).iter().zip(&walked[skipped..]) {
                assert!(verdict.split(' ').any(|word| word == *id), "{name}, {id}: {verdict}");
            }
        }
    }
}
