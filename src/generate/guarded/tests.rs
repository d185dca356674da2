use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::explore::tests::{random_model, unfold};
use crate::generate::{Criterion, Options, generate};
use crate::model::tests::model;
use crate::model::{Model, TransitionId};
use crate::suite::{Replay, Step, Suite};

fn suite(model: &Model, options: Options) -> Suite {
    generate(model, &options, &()).unwrap()
}

fn covering(criterion: Criterion) -> Options {
    Options { cover: vec![criterion], ..Options::default() }
}

fn steps(model: &Model, suite: &Suite) -> Vec<Step> {
    let tests = suite.tests.iter().flat_map(|test| {
        let mut replay = Replay::new(model);
        test.steps().map(move |(id, data)| replay.step(id, data).unwrap())
    });
    tests.collect()
}

/// The transitions that some test of at most `cap` steps takes, as bits, and the least cost of taking them all.
fn optimum(model: &Model, cap: Option<usize>) -> (u32, u64) {
    let (nodes, arcs) = unfold(model);
    let (mut best, mut seen) = ((0u32, 0), HashSet::new());
    let mut pending = BinaryHeap::from([Reverse((0u64, 0usize, 0u32, 0usize))]);
    while let Some(Reverse((cost, node, taken, length))) = pending.pop() {
        if !seen.insert((node, taken, length)) {
            continue;
        }
        if length == 0 && taken.count_ones() > best.0.count_ones() {
            best = (taken, cost);
        }
        if length > 0 && model[nodes[node].state].is_final {
            pending.push(Reverse((cost + 1, 0, taken, 0)));
        }
        for &(_, id, to) in arcs.iter().filter(|arc| arc.0 == node && cap.is_none_or(|cap| length < cap)) {
            pending.push(Reverse((cost + model[id].cost as u64, to, taken | 1 << id.0, cap.map_or(1, |_| length + 1))));
        }
    }
    best
}

#[test]
fn suites_match_exhaustive_search() {
    let (mut found, mut least) = (0.0, 0.0);
    for seed in 0..250 {
        let (text, max_steps) = (random_model(seed), (seed % 5 == 0).then_some(4));
        let model = model(&text);
        let ((coverable, cost), suite) =
            (optimum(&model, max_steps), suite(&model, Options { max_steps, ..Options::default() }));
        let taken = suite.tests.iter().flat_map(|test| test.transitions()).fold(0, |bits, id| bits | 1 << id.0);
        assert_eq!(taken, coverable, "{max_steps:?} {text}");
        assert!(suite.tests.iter().all(|test| max_steps.is_none_or(|most| test.transitions().len() <= most)));
        assert!(suite.summary.lower_bound <= cost as f64 && cost as f64 <= suite.summary.cost, "{text}");
        // What the system may choose to do is not infeasible.
        let possible = optimum(&model.hopeful(), None).0;
        for verdict in &suite.summary.infeasible {
            assert_eq!(possible & 1 << verdict.target[1..].parse::<u32>().unwrap(), 0, "{verdict:?} {text}");
        }
        assert!(
            possible != coverable || max_steps.is_some() || suite.summary.unknown.is_empty(),
            "{:?} {text}",
            suite.summary.unknown
        );
        (found, least) = (found + suite.summary.cost, least + cost as f64);
    }
    assert!(found <= 1.01 * least, "{found} against {least}");
}

#[test]
fn every_feasible_pair_of_transitions_is_covered() {
    for seed in 1000..1080 {
        let text = random_model(seed).replace("final: [s0]\n", "");
        let model = model(&text);
        let (_, arcs) = unfold(&model);
        let pairs = arcs.iter().flat_map(|a| arcs.iter().filter(move |b| b.0 == a.2).map(move |b| vec![a.1, b.1]));
        let suite = suite(&model, Options { k: 2, ..Options::default() });
        let taken = suite.tests.iter().flat_map(|test| test.transitions().windows(2)).map(<[_]>::to_vec);
        assert_eq!(taken.collect::<BTreeSet<_>>(), pairs.collect(), "{text}");
        let singles: BTreeSet<TransitionId> = suite.tests.iter().flat_map(|test| test.transitions()).copied().collect();
        assert_eq!(singles, arcs.iter().map(|arc| arc.1).collect(), "{text}");
    }
}

fn example(name: &str) -> Model {
    Model::load(format!("{}/examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn the_examples_get_their_best_known_suites() {
    let cases = [
        ("models/account", 10, 30, vec!["overdrawn"]),
        ("models/breaker", 11, 14, vec![]),
        ("models/inres", 15, 33, vec![]),
        ("models/library", 9, 10, vec![]),
        ("models/transport", 21, 24, vec![]),
        ("hard/counter", 4, 1003, vec![]),
        ("hard/even", 3, 391, vec!["odd"]),
        ("hard/nonlinear", 5, 5, vec![]),
        ("hard/password", 5, 6, vec![]),
        ("hard/window", 5, 6, vec![]),
        ("hard/flags", 82, 82, vec![]),
    ];
    for (name, covered, most_steps, infeasible) in cases {
        let summary = suite(&example(name), Options::default()).summary;
        assert_eq!(summary.infeasible.iter().map(|verdict| &*verdict.target).collect::<Vec<_>>(), infeasible, "{name}");
        assert!(
            summary.covered == covered && summary.steps <= most_steps && summary.unknown.is_empty(),
            "{name}: {summary:?}"
        );
    }
}

const SHOP: &str = "
initial: s
variables: {member: false}
inputs: {buy: {n: 1..1000}, gift: {n: 1..1000}}
transitions:
  - {id: join, from: s, action: member = true}
  - {id: bulk, from: s, input: buy, guard: n >= 100 && member}
  - {id: plain, from: s, input: buy, guard: '!(n >= 100 && member)'}
  - {id: gift, from: s, guard: n < 50}
";

#[test]
fn each_clause_decides_both_ways_or_is_unspecified() {
    let model = model(SHOP);
    let suite = suite(&model, covering(Criterion::Conditions));
    let (mut is_member, mut seen) = (false, BTreeSet::new());
    for step in steps(&model, &suite) {
        is_member |= &*step.transition == "join";
        seen.extend((step.input.as_deref() == Some("buy")).then(|| (step.args["n"].as_u64() >= Some(100), is_member)));
    }
    assert_eq!(seen, BTreeSet::from([(true, false), (false, true), (true, true)]));
    assert_eq!((suite.summary.covered, suite.summary.targets), (9, 9));
    assert_eq!(suite.summary.unspecified.iter().map(|it| &*it.target).collect::<Vec<_>>(), ["gift: n < 50 false"]);
}

#[test]
fn boundaries_are_at_and_next_to_each_limit() {
    let model = model(SHOP);
    let values = |input| {
        let steps = steps(&model, &suite(&model, covering(Criterion::Boundaries)));
        steps
            .iter()
            .filter(|step| step.input.as_deref() == Some(input))
            .map(|step| step.args["n"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(BTreeSet::from_iter(values("buy")), BTreeSet::from([99, 100, 101]));
    assert_eq!(values("gift"), [49]);
}

#[test]
fn waits_keep_their_margin_and_a_boundary_keeps_near() {
    let model = model(
        "{initial: s, clocks: [c], transitions: [
          {id: early, from: s, input: go, guard: c < 5000, action: c = 0}, {id: late, from: s, input: go, guard: c >= 5000, action: c = 0}]}",
    );
    let waits = |options| {
        BTreeSet::from_iter(steps(&model, &suite(&model, options)).iter().map(|step| step.wait.unwrap() as u64))
    };
    assert_eq!(waits(Options::default()), BTreeSet::from([0, 5100]));
    assert_eq!(waits(covering(Criterion::Boundaries)), BTreeSet::from([4899, 5101]));
}

#[test]
fn a_wait_keeps_its_margin_through_a_variable() {
    for (action, guard) in [("lap = c", "lap > 2000"), ("lap = c > 2000 ? 1 : 0", "lap == 1")] {
        let model = model(&format!(
            "{{initial: s, variables: {{lap: 0}}, clocks: [c], transitions: [
              {{from: s, action: '{action}', to: t}}, {{from: t, guard: {guard}, to: u}}]}}"
        ));
        assert_eq!(steps(&model, &suite(&model, Options::default()))[0].wait, Some(2100.0), "{action}");
    }
}

#[test]
fn a_length_has_no_boundary_below_nothing() {
    let model = model(
        "{initial: s, variables: {l: []}, inputs: {add: {x: 0..9}}, transitions: [{id: add, from: s, action: l.push(x)},
          {id: pop, from: s, guard: l.length > 0, action: l.pop()}, {from: s, input: pop, guard: 0 == l.length}]}",
    );
    let summary = suite(&model, covering(Criterion::Boundaries)).summary;
    assert_eq!((summary.covered, summary.targets), (4, 4));
}

#[test]
fn of_equal_suites_the_one_that_waits_least_is_chosen() {
    let yaml = "{initial: a, variables: {n: 0}, transitions: [
        {id: slow, from: b, after: 1h, to: a}, {id: quick, from: b, to: a},
        {id: one, from: a, to: b}, {id: two, from: a, to: b}, {id: three, from: a, to: b}, {id: four, from: a, to: b, GUARD}]}";
    for guard in ["cost: 1", "guard: n == 0"] {
        let model = model(&yaml.replace("GUARD", guard));
        let suite = suite(&model, Options { reset_cost: 5.0, ..Options::default() });
        assert_eq!(steps(&model, &suite).iter().filter(|step| &*step.transition == "slow").count(), 1);
    }
}

#[test]
fn a_flag_is_traced_back_to_what_sets_it() {
    let names: Vec<String> = (0..30).map(|number| format!("f{number}")).collect();
    let ticks: String = names.iter().map(|name| format!("- {{from: s, action: {name} = !{name}}}\n")).collect();
    let model = model(&format!(
        "initial: s\nvariables: {{ready: false, {}: false}}\ntransitions:\n{ticks}- {{from: s, action: ready = {}}}
- {{from: s, guard: ready, to: done, requirements: [R]}}",
        names.join(": false, "),
        names.join(" && ")
    ));
    let summary = suite(&model, covering(Criterion::Requirements)).summary;
    assert_eq!((summary.covered, summary.steps), (1, 32));
}

#[test]
fn a_chain_of_assignments_is_traced_back_too() {
    let model = model(
        "{initial: s, variables: {a: 0, b: 0, n: 0}, transitions: [{from: s, action: n++},
          {from: s, guard: n > 300, action: a = b = 1}, {from: s, guard: a == 1, to: t, requirements: [R]}]}",
    );
    assert_eq!(suite(&model, covering(Criterion::Requirements)).summary.steps, 303);
}

#[test]
fn a_step_after_which_no_test_can_end_is_left_out() {
    let model = model(
        "{initial: a, final: [a], variables: {broken: false}, transitions: [
          {id: enter, from: a, to: b}, {id: smash, from: b, action: broken = true}, {id: look, from: b},
          {id: leave, from: b, guard: '!broken', to: a}]}",
    );
    let summary = suite(&model, Options::default()).summary;
    assert_eq!((summary.covered, &*summary.infeasible[0].reason), (3, "no final state can be reached after it"));
}

#[test]
fn an_interrupted_search_still_gives_valid_tests() {
    /// Presses Ctrl-C at its thousandth look.
    struct Impatient(AtomicUsize);
    impl crate::watch::Watch for Impatient {
        fn interrupted(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) > 1000
        }
    }
    let model =
        model("{initial: s, variables: {n: 0}, transitions: [{from: s, action: n++}, {from: s, guard: n == 9000}]}");
    let summary = generate(&model, &Options::default(), &Impatient(0.into())).unwrap().summary;
    assert_eq!((summary.covered, summary.infeasible.len()), (1, 0));
    assert_eq!(summary.unknown[0].reason, "the search was interrupted");
}
