//! The explorer against exhaustive search. The planner's and the checker's tests borrow the random models.

use std::collections::HashMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::model::tests::model;
use crate::script::Value;

/// A model with a few states, two small counters, a flag, and an input that carries 0..3.
pub fn random_model(seed: u64) -> String {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let states = rng.random_range(1..5);
    let clause = |rng: &mut ChaCha8Rng, names: &[&str]| {
        let (a, b, number) = (names.choose(rng).unwrap(), names.choose(rng).unwrap(), rng.random_range(0..5));
        let sign = ["<", "<=", "==", "!=", ">", ">="].choose(rng).unwrap();
        match rng.random_range(0..8) {
            0 => "on".into(),
            1 => "!on".into(),
            2 => format!("{a} {sign} {b}"),
            3 => format!("{a} + {b} {sign} {number}"),
            4 => format!("{a} * {b} % 3 {sign} 1"),
            _ => format!("{a} {sign} {number}"),
        }
    };
    let transitions: String = (0..rng.random_range(3..9))
        .map(|number| {
            let has_data = rng.random_ratio(1, 3);
            let (input, names) = if has_data { ("put".into(), &["x", "y", "n"][..]) } else { (format!("i{number}"), &["x", "y"][..]) };
            let guard = match rng.random_range(0..6) {
                0 | 1 if !has_data => "true".into(),
                2 => format!("{} && {}", clause(rng, names), clause(rng, names)),
                3 => format!("{} || {}", clause(rng, names), clause(rng, names)),
                _ => clause(rng, names),
            };
            let actions = ["0", "x = (x + 1) % 5", "if (y < 4) y++", "on = !on", "x = 0", "y = x; on = true", "x = (x + 2) % 4", "y = LAST", "x = Math.max(x - LAST, 0)"];
            let action = actions.choose(rng).unwrap().replace("LAST", names[names.len() - 1]);
            let (from, to) = (if number == 0 { 0 } else { rng.random_range(0..states) }, rng.random_range(0..states));
            let cost = if seed.is_multiple_of(3) { rng.random_range(1..4) } else { 1 };
            format!("- {{from: s{from}, to: s{to}, input: {input}, guard: '{guard}', action: '{action}', cost: {cost}, output: o{number}}}\n")
        })
        .collect();
    let finals = if rng.random_bool(0.4) { "final: [s0]\n" } else { "" };
    format!(
        "initial: s0\n{finals}variables: {{x: 0, y: 0, on: false}}\ninputs: {{put: {{n: 0..3}}}}\ntransitions:\n{transitions}"
    )
}

/// Every configuration of a finite model, nearest first, and every valid step between them.
pub fn unfold(model: &Model) -> (Vec<Configuration>, Vec<(usize, TransitionId, usize)>) {
    let (mut nodes, mut arcs) = (vec![model.start()], Vec::new());
    let mut numbers = HashMap::from([(model.start(), 0)]);
    let mut from = 0;
    while let Some(at) = nodes.get(from).cloned() {
        for &id in model.leaving(at.state) {
            let values = model
                .parameters(id)
                .first()
                .map_or(vec![Value::Null], |parameter| parameter.domain.members(9).unwrap());
            for value in values {
                let (mut next, data) = (at.clone(), Data { wait: 0.0, args: vec![value] });
                if model.step(&mut next, id, &data).is_ok() {
                    let to = *numbers.entry(next.clone()).or_insert(nodes.len());
                    nodes.extend((to == nodes.len()).then_some(next));
                    arcs.push((from, id, to));
                }
            }
        }
        from += 1;
    }
    (nodes, arcs)
}

#[test]
fn traces_are_shortest_and_proofs_are_true_and_complete() {
    for seed in 0..300 {
        let text = random_model(seed);
        let model = model(&text).hopeful().into_owned();
        let (nodes, arcs) = unfold(&model);
        let mut depths = vec![0; nodes.len()];
        arcs.iter().for_each(|&(from, _, to)| {
            depths[to] = if to > 0 && depths[to] == 0 { depths[from] + 1 } else { depths[to] }
        });
        let explorer = Explorer::new(&model, &[], &());
        let mut prover = Prover::new(&explorer, Ending::default());
        for id in model.transition_ids() {
            let least = arcs.iter().filter(|arc| arc.1 == id).map(|arc| depths[arc.0] + 1).min();
            let goals = [Goal::from(id)];
            let found = explorer.shortest(&goals, 5000, |_| true).map(|found| found.moves);
            assert!(found.iter().all(|moves| explorer.replay(moves).is_some()), "{text}");
            assert_eq!(found.map(|moves| moves.len()), least, "t{} of {text}", id.0);
            assert_eq!(prover.refute(&[&goals], Effort::Full)[0].is_some(), least.is_none(), "t{} of {text}", id.0);
        }
    }
}

fn proof(yaml: &str) -> Option<String> {
    let model = model(yaml);
    let (explorer, goal) = (Explorer::new(&model, &[], &()), Goal::from(model.transition_ids().last().unwrap()));
    Prover::new(&explorer, Ending::default()).refute(&[&[goal]], Effort::Full).pop().unwrap()
}

#[test]
fn endless_models_have_proofs_too() {
    let cases = [
        ("{action: x += 2}", "x == 777", "x is always even"),
        ("{action: x += 6}, {action: x -= 9}", "x % 3 == 1", "a multiple of 3"),
        ("{input: put, action: x += n}, {input: take, guard: n <= x, action: x -= n}", "x < 0", "x is never below 0"),
        (
            "{input: pour, action: x += r}, {input: sip, guard: r <= x, action: x = x - r}",
            "x < 0",
            "x is never below 0",
        ),
        ("{input: put, guard: x + n <= 5000, action: x += n}", "x > 5000", "x is between 0 and 5000"),
        ("{input: put, action: x = n}", "x * x == 2 * 500 * 500", "is never true"),
        ("{after: 1s, action: c = 0}", "c > 1000", "is never true"),
        ("{action: list.push(1)}, {action: x++}", "x < -1", "x is never below 0"),
    ];
    for (others, guard, reason) in cases {
        let yaml = format!(
            "{{initial: s, variables: {{x: 0, list: []}}, clocks: [c], inputs: {{put: {{n: 1..9999}}, take: {{n: 1..9999}},
              pour: {{r: 0.5..9.5}}, sip: {{r: 0.5..9.5}}}}, transitions: [{}, {{from: s, guard: {guard}}}]}}",
            others.replace('{', "{from: s, ")
        );
        assert!(proof(&yaml).is_some_and(|proof| proof.contains(reason)), "{guard}: {:?}", proof(&yaml));
    }
}

#[test]
fn a_proof_leaves_out_clocks_and_counters_that_play_no_part() {
    let yaml = "{initial: s, variables: {queue: [], turns: 0, ttl: 0}, clocks: [age], inputs: {join: {who: [a, b], t: 1000..30000}},
      transitions: [{id: join, from: s, guard: '!queue.includes(who)', action: queue.push(who); turns++; ttl = t; age = 0},
        {from: s, at: age >= ttl + 1, action: 'queue = []; turns++; age = 0'}, {from: s, guard: turns % 7 == 3 && age > 50},
        {from: s, guard: queue.length >= 3}]}";
    assert!(proof(yaml).is_some());
}

#[test]
fn what_is_merely_far_or_rare_has_no_proof() {
    let yaml =
        "{initial: s, variables: {x: 1}, inputs: {put: {n: 1..999999}}, transitions: [{from: s, ONE}, {from: s, TWO}]}";
    let cases = [
        ("action: x += 2", "guard: x == 200000001"),
        // Floating point rounds the 34th power of 3 and those after it.
        ("action: x *= 3", "guard: x > 1 && x % 3 != 0"),
        ("action: x = 2", "input: put, guard: n * 7919 % 1000003 == 5"),
    ];
    for (one, two) in cases {
        assert_eq!(proof(&yaml.replace("ONE", one).replace("TWO", two)), None, "{two}");
    }
}

#[test]
fn a_verdict_that_rests_on_an_external_variable_says_so() {
    let yaml = "{initial: s, variables: {open: false, x: 0}, external: [open], transitions: [{from: s, guard: open, action: x = 1}, {from: s, guard: x == N}]}";
    assert!(proof(&yaml.replace('N', "1")).unwrap().ends_with("unless the test code sets it"));
    assert!(!proof(&yaml.replace('N', "2")).unwrap().contains("unless"));
}
