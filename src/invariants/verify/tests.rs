//! The verifier against the monitor on every short trace of random models, and on the paper's examples.

use std::collections::BTreeSet;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::explore::tests::{random_model, unfold};
use crate::invariants::{monitor, parse};
use crate::logs::Log;
use crate::model::tests::model;
use crate::script::Env;
use crate::source::Source;

fn verified(model: &Model, text: &str) -> Vec<Verified> {
    verify(model, &parse(&Source::new("rules", text)).unwrap(), &()).unwrap().invariants
}

/// The verdict, with the length of its trace.
#[track_caller]
fn verdict(model: &Model, text: &str) -> (Verdict, usize) {
    let verified = verified(model, text).remove(0);
    (verified.verdict, verified.trace.len())
}

fn example(name: &str) -> Model {
    Model::load(format!("{}/examples/models/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

const HOLDS: (Verdict, usize) = (Verdict::Holds, 0);

fn refuted(length: usize) -> (Verdict, usize) {
    (Verdict::Refuted, length)
}

#[test]
fn both_invariants_of_the_papers_first_example_hold() {
    let model = example("passive");
    assert_eq!(verdict(&model, "a -> {x, y}/[1, 6] |> [1, 6]"), HOLDS);
    assert_eq!(verdict(&model, "c/x/[3, 5], */[0, 5], a -> {x}/[2, 4] |> [4, 13]"), HOLDS);
    assert_eq!(verdict(&model, "c/x/[3, 5], */[0, 8], a -> {x}/[2, 4] |> [4, 13]"), refuted(4));
}

#[test]
fn the_papers_second_example_holds_and_its_reduction_does_not() {
    let model = example("passive");
    assert_eq!(verdict(&model, "a/x/[2.8, 3.1], c -> {z}/[3.9, 4.1] |> [6.8, 7.4]"), HOLDS);
    let reduction = verified(&model, "a -> {x}/[2.8, 3.1] |> [2.8, 3.1]").remove(0);
    let trace: Vec<String> = reduction.trace.iter().map(ToString::to_string).collect();
    assert_eq!(trace, ["a / x in 3ms  [t0, to s2]", "a / y in 6ms  [t2, to s2]"]);
    assert_eq!((reduction.verdict, reduction.shortest), (Verdict::Refuted, Some(true)));
    assert_eq!(verdict(&model, "a/z, c -> {z}"), (Verdict::Vacuous, 0));
}

#[test]
fn data_and_clocks_are_followed() {
    let (account, breaker) = (example("account"), example("breaker"));
    assert_eq!(verdict(&account, "login/retry, login/retry, login -> {welcome, blocked}"), HOLDS);
    assert_eq!(verdict(&account, "login/retry, login -> {welcome, retry}"), refuted(3));
    assert_eq!(verdict(&account, "overdrawn -> never"), HOLDS);
    assert_eq!(verdict(&account, "jackpot -> never"), refuted(5));
    assert_eq!(verdict(&account, "loyalty -> {ok}"), refuted(22));
    assert_eq!(verdict(&account, "login/blocked => after/unblocked within 16min wall").0, Verdict::Refuted);
    assert_eq!(verdict(&breaker, "call/rejected, call -> {rejected, ok, error}"), HOLDS);
    assert_eq!(verdict(&breaker, "call/tripped, call -> {rejected}"), refuted(6));
}

#[test]
fn a_response_window_follows_its_arguments_and_its_guard() {
    let model = model(
        "{initial: s, inputs: {put: {n: 0..100000}}, transitions: [
          {from: s, input: put, guard: n <= 700, takes: 0..n, output: ok},
          {from: s, input: put, guard: n > 700, takes: 1, output: full}]}",
    );
    assert_eq!(verdict(&model, "put -> ?/[0, 700]"), HOLDS);
    assert_eq!(verified(&model, "put -> ?/[0, 699]")[0].trace[0].args["n"], 700);
}

#[test]
fn the_wall_clock_counts_waits_and_idleness() {
    let model = model(
        "{initial: idle, transitions: [{from: idle, input: ask, takes: 0..10, output: later, to: busy},
          {from: busy, after: 1s, takes: 0, output: done, to: idle}]}",
    );
    assert_eq!(verdict(&model, "ask => after/done within 1010ms wall"), HOLDS);
    assert_eq!(verdict(&model, "ask => after/done within 1009ms wall"), refuted(2));
    assert_eq!(verdict(&model, "ask => after/done within 1ms"), HOLDS);
    assert_eq!(verdict(&model, "after => ask within 1h wall"), refuted(2));
    assert_eq!(verdict(&model, "2 times ask within 999ms, after -> never wall"), HOLDS);
    assert_eq!(verdict(&model, "2 times ask within 1s, after -> never wall"), refuted(4));
}

#[test]
fn what_a_model_leaves_open_may_be_anything() {
    let model =
        model("{initial: s, transitions: [{from: s, input: a}, {from: s, input: b, output: [200, 404], takes: 1}]}");
    assert_eq!(verdict(&model, "a -> !5xx"), refuted(1));
    assert_eq!(verdict(&model, "a -> ?/[0, 1h]"), refuted(1));
    assert_eq!(verdict(&model, "a/odd, b -> !5xx"), HOLDS);
    assert_eq!(verdict(&model, "b -> 2xx"), refuted(1));
    assert_eq!(verdict(&model, "99% of b -> {2xx, 4xx}"), HOLDS);
}

fn timed_model(random: &mut ChaCha8Rng) -> String {
    let states = random.random_range(1..5);
    let mut text = "initial: s0\ntransitions:\n".to_owned();
    for (state, input) in (0..states).flat_map(|state| [(state, "a"), (state, "b")]) {
        for _ in 0..if state == 0 { 1 } else { *[0, 1, 1, 1, 1, 2].choose(random).unwrap() } {
            let (output, low, to) =
                (["x", "x", "y"].choose(random).unwrap(), random.random_range(0..4), random.random_range(0..states));
            text += &format!(
                "- {{from: s{state}, input: {input}, output: {output}, takes: {low}..{}, to: s{to}}}\n",
                low + random.random_range(0..2)
            );
        }
    }
    text
}

fn random_invariant(random: &mut ChaCha8Rng, inputs: &[String], outputs: &[String]) -> String {
    let window = |random: &mut ChaCha8Rng, sign: &str, scale: u32| {
        let low = random.random_range(0..scale).saturating_sub(scale / 2);
        let high =
            if random.random_bool(0.2) { "inf".into() } else { (low + random.random_range(0..2 * scale)).to_string() };
        if random.random_bool(0.4) { format!("{sign}[{low}, {high}]") } else { String::new() }
    };
    let name = |random: &mut ChaCha8Rng, names: &[String], any: f64| match names.choose(random).unwrap() {
        _ if random.random_bool(any) => "?".into(),
        name if random.random_bool(0.2) => format!("!{name}"),
        name => name.clone(),
    };
    let (steps, is_sequel, mut text) = (random.random_range(1..4), random.random_bool(0.2), String::new());
    for step in 0..steps {
        let has_gap = random.random_bool(if step == 0 { 0.1 } else { 0.4 });
        if has_gap {
            text += &format!("*{}, ", window(random, "/", 4));
        }
        let (input, output) = (name(random, inputs, if has_gap { 0.0 } else { 0.2 }), name(random, outputs, 0.4));
        text += &match step + 1 == steps {
            true if !is_sequel => input,
            _ if input != "?" && random.random_bool(0.15) => {
                format!("2 times {input}/{output}{}", window(random, " |> ", 6))
            }
            _ => format!("{input}/{output}{}", window(random, "/", 3)),
        };
        text += if step + 1 < steps { ", " } else { "" };
    }
    text += &match is_sequel {
        true => format!(
            " => {}/{} within {}ms",
            name(random, inputs, 0.0),
            name(random, outputs, 0.5),
            random.random_range(0..9)
        ),
        false if random.random_bool(0.1) => " -> never".into(),
        false => format!(" -> {}{}{}", name(random, outputs, 0.5), window(random, "/", 4), window(random, " |> ", 8)),
    };
    for word in ["from", "until"] {
        if random.random_bool(0.15) {
            text += &format!(" {word} {}/{}", name(random, inputs, 0.0), name(random, outputs, 0.5));
        }
    }
    text
}

/// For each invariant, the length of its shortest violation, and whether it matches, among all traces of whole
/// milliseconds. Also the length up to which all were tried.
fn exhaust(model: &Model, invariants: &[Invariant]) -> (Vec<(Option<usize>, bool)>, usize) {
    let (_, arcs) = unfold(&model.hopeful());
    let (mut traces, mut found) = (BTreeSet::from([(0, Vec::new())]), vec![(None, false); invariants.len()]);
    for length in 1.. {
        let mut longer = BTreeSet::new();
        for (node, trace) in &traces {
            for &(_, id, to) in arcs.iter().filter(|(from, ..)| from == node) {
                let [low, high] = model[id]
                    .rules
                    .takes
                    .as_ref()
                    .unwrap()
                    .each_ref()
                    .map(|it| Env::new(&[][..], &[]).value(it).unwrap().to_number());
                longer.extend((low as i64..=high as i64).map(|took| (to, [&trace[..], &[(id, took)]].concat())));
            }
        }
        if longer.len() > 1500 || length > 7 {
            return (found, length - 1);
        }
        let mut log = Log::default();
        for (session, (_, trace)) in longer.iter().enumerate() {
            for &(id, took) in trace {
                let (input, took) = (&model[model[id].input.unwrap()].name, Time::from_millis(took as f64));
                log.push(&session.to_string(), input, &model[id].output[0], Some(took), None);
            }
        }
        for (outcome, (shortest, matches)) in
            monitor::check(invariants, &log, Default::default()).unwrap().iter().zip(&mut found)
        {
            (*shortest, *matches) =
                (shortest.or((outcome.violations > 0).then_some(length)), *matches || outcome.matches > 0);
        }
        traces = longer;
    }
    unreachable!()
}

#[test]
fn verdicts_agree_with_exhaustive_search() {
    let mut tally = [0; 4];
    for seed in 0..80 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let yaml = if seed % 2 == 0 {
            timed_model(random)
        } else {
            random_model(seed).replace("output:", "takes: 1, output:")
        };
        let plain = model(&yaml);
        let inputs: Vec<String> = Simulator::inputs(&plain).iter().map(|it| it.to_string()).collect();
        let outputs: Vec<String> = plain.transitions.iter().map(|it| it.output[0].to_string()).collect();
        let text: String = (0..20).map(|_| random_invariant(random, &inputs, &outputs) + "\n").collect();
        let (found, depth) = exhaust(&plain, &parse(&Source::new("rules", &text)).unwrap());
        // A clock that nothing reads changes no verdict, but takes the way through sketches.
        for model in [plain.clone(), model(&format!("clocks: [idle]\n{yaml}"))] {
            for (verified, &(shortest, matches)) in verified(&model, &text).iter().zip(&found) {
                let context = format!("seed {seed}: {}\n{yaml}", verified.invariant);
                let length = (verified.verdict == Verdict::Refuted).then_some(verified.trace.len());
                assert_ne!(verified.verdict, Verdict::Unknown, "{context}");
                assert_eq!(length.filter(|&length| length <= depth), shortest, "{context}");
                assert!(!(matches && verified.verdict == Verdict::Vacuous), "{context}");
                tally[verified.verdict as usize] += 1;
            }
        }
    }
    assert!(tally[..3].iter().all(|&count| count > 200), "{tally:?}");
}
