//! A model and its conversion are walked side by side, and must allow and expect the same at every step.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::Native;
use crate::formats::tests::{random_chart, random_graphs, read};
use crate::model::{Model, TransitionId};
use crate::suite::{Replay, Step};

fn converted(model: &Model, name: &str) -> String {
    let (native, mut text) = (Native::new(model).unwrap(), Vec::new());
    if name.ends_with("json") { native.write_json(&mut text) } else { native.write_yaml(&mut text) }.unwrap();
    String::from_utf8(text).unwrap()
}

fn assert_same(original: &Model, seed: u64) {
    let name = ["copy.yaml", "copy.json"][seed as usize % 2];
    let text = converted(original, name);
    let copy = read(name, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    if copy.transitions.is_empty() {
        return assert!(original.leaving(original.initial).is_empty());
    }
    let covered =
        |model: &Model, id: TransitionId| model[id].edges().map(|edge| model[edge].id.clone()).collect::<Vec<_>>();
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let (mut one, mut other) = (Replay::new(original), Replay::new(&copy));
    for _ in 0..300 {
        assert_eq!(original.leaving(one.at.state), copy.leaving(other.at.state), "{text}");
        assert_eq!(original[one.at.state].is_final, copy[other.at.state].is_final, "{text}");
        let Some(&id) = original.leaving(one.at.state).choose(rng).filter(|_| !rng.random_ratio(1, 50)) else {
            (one, other) = (Replay::new(original), Replay::new(&copy));
            continue;
        };
        assert_eq!((covered(original, id), original[id].cost), (covered(&copy, id), copy[id].cost));
        let mut data = original.plainest_data(id);
        data.wait = *[0.0, 0.0, 300.0, 40_000.0].choose(rng).unwrap();
        let before = (one.at.clone(), other.at.clone());
        match (one.step(id, &data), other.step(id, &data)) {
            (Ok(a), Ok(mut b)) => {
                b.assume.retain(|assumption| !assumption.starts_with("the tester takes"));
                assert!(b.transition.starts_with(&*a.transition) && b.to.contains(&*a.to), "{text}");
                assert_eq!(
                    Step { transition: b.transition.clone(), to: b.to.clone(), visits: Vec::new(), ..a },
                    b,
                    "{text}"
                );
                let values = |replay: &Replay| {
                    let mut values: Vec<String> = replay.at.values.iter().map(ToString::to_string).collect();
                    values.sort();
                    values
                };
                assert_eq!(values(&one), values(&other), "{text}");
            }
            (Err(_), Err(_)) => (one.at, other.at) = before,
            (a, b) => panic!("{a:?}\n{b:?}\n{text}"),
        }
    }
}

#[test]
fn the_examples_keep_their_behaviour() {
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/models");
    for file in examples.read_dir().unwrap() {
        let model = Model::load(file.unwrap().path()).unwrap();
        (0..4).for_each(|seed| assert_same(&model, seed));
    }
}

#[test]
fn random_models_keep_their_behaviour() {
    for seed in 0..100 {
        assert_same(&read("m.yaml", &crate::explore::tests::random_model(seed)).unwrap(), seed);
        assert_same(&read("m.json", &random_graphs(seed).to_string()).unwrap(), seed);
        assert_same(&read("m.puml", &random_chart(seed)).unwrap(), seed);
    }
}

#[test]
fn every_key_of_our_format_survives() {
    let text = "
initial: a
final: b
variables: {order: null, flags: {'0': [1, 'null', '007']}, mixed: 0}
untyped: [mixed, later, token]
external: token
clocks: age
inputs: {buy: {n: 1..5, share: 0.0..1.0, size: [s, '1'], tags: {list: string, length: 1..2}}}
always: [age >= 0]
transitions:
- {id: buy, from: [a, b], capture: {token: id}, returns: {all: [n, {k: size}]}, expect: got.ttl > 0, cost: 2.5}
- {id: get, from: '*', args: {id: token}, outputs: {}, takes: 1s..2000 + 1, to: b, ranks: {temporal: 3}}
- {from: b, at: age > 1s, action: [mixed = 'x', age = 0, later = 1], outputs: {late: mixed == 0}, to: a}
- {from: a, input: null, assume: it rains, covers: [x, y], output: [p, q], requirements: R1}";
    let model = read("m.yaml", text).unwrap();
    (0..2).for_each(|seed| assert_same(&model, seed));
    let once = converted(&model, "m.yaml");
    assert_eq!(converted(&read("m.yaml", &once).unwrap(), "m.yaml"), once);
    assert!(
        ["share: \"0.0..1\"", "temporal: 3", "requirements: R1", "age >= 0"].iter().all(|part| once.contains(part)),
        "{once}"
    );
}

#[test]
fn awkward_names_stay_text() {
    let names = [
        "no",
        "null",
        "1.10",
        "~",
        "!a",
        "a: b",
        "a #b",
        "- a",
        "a,b",
        " a ",
        "a\nb",
        "\"",
        "<<",
        "é\u{85}\u{2028}",
        "a\u{7f}",
    ];
    let transitions = names.map(|name| json!({"from": name.trim(), "input": name, "output": name, "to": "no"}));
    let model = read("m.json", &json!({"initial": "no", "transitions": transitions}).to_string()).unwrap();
    let copy = read("m.yaml", &converted(&model, "m.yaml")).unwrap();
    for (transition, name) in copy.transitions.iter().zip(names) {
        assert_eq!(
            [&*copy[transition.from].name, &copy[transition.input.unwrap()].name, &transition.output[0]],
            [name.trim(), name, name]
        );
    }
}
