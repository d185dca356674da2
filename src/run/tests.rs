use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rand::RngExt;
use serde_json::json;

use super::*;
use crate::model::tests::model;
use crate::search::stream;

/// A system that is a function of its own state, which a reset restores.
struct Fake<S, F>(S, F, Option<Clock>);

impl<S: Default + Send, F: Fn(&mut S, &Request) -> Reply + Send> Adapter for Fake<S, F> {
    fn reset(&mut self) {
        self.0 = S::default();
    }

    fn step(&mut self, request: &Request) -> Reply {
        self.1(&mut self.0, request)
    }

    fn clock(&self) -> Option<Clock> {
        self.2
    }
}

fn against<S: Default + Send>(
    yaml: &str,
    options: RunOptions,
    step: impl Fn(&mut S, &Request) -> Reply + Sync,
) -> Results {
    run(&model(yaml), &options, || Fake(S::default(), &step, None)).unwrap()
}

fn exploring() -> RunOptions {
    RunOptions { explore: 4000, ..RunOptions::default() }
}

fn input(request: &Request) -> &str {
    request.input.as_deref().unwrap_or("after")
}

fn reproductions(results: &Results) -> Vec<String> {
    let mut all: Vec<_> = results.failures.iter().map(|failure| crate::suite::in_brief(&failure.steps)).collect();
    all.sort();
    all
}

fn gaps(results: &Results) -> Vec<(&str, Gap)> {
    results.missed.iter().map(|missed| (&*missed.transition, missed.gap)).collect()
}

fn replaying(failure: &Failure) -> RunOptions {
    RunOptions { suite: Some(Source::new("saved.json", failure.to_suite("").to_string())), ..RunOptions::default() }
}

#[test]
fn a_failure_hides_only_what_lies_behind_it() {
    let yaml = "{initial: a, transitions: [
        {id: x, from: a, output: ok}, {id: y, from: a, output: ok, to: b}, {id: z, from: b, output: ok, to: a},
        {id: slow, from: a, takes: 0..5, to: c}, {id: past_slow, from: c, output: ok, to: a},
        {id: gate, from: b, to: d}, {id: behind, from: d, to: a}]}";
    let results = against(yaml, RunOptions::default(), |(), request| match input(request) {
        "x" | "past_slow" => Reply::output("no"),
        "gate" => panic!("stuck"),
        name => Reply::output("ok").took(if name == "slow" { 6.0 } else { 0.0 }),
    });
    assert_eq!(reproductions(&results), ["slow", "slow; past_slow", "x", "y; gate"]);
    assert!(results.failures.iter().any(|failure| failure.reason == "`gate` failed: panicked: stuck"));
    assert!(gaps(&results).contains(&("behind", Gap::Blocked)) && results.covered.contains_key("z"));
    assert_eq!((results.times[0].worst, results.times[0].window), (6.0, [0.0, 5.0]));
    let read: Results = serde_json::from_value(json!(results)).unwrap();
    assert_eq!(json!(read), json!(results));
}

/// The oracle: a wrong output on one transition of a bare graph is reproduced in one step more than the distance of
/// its state from the start.
#[test]
fn reproductions_in_random_machines_are_shortest_on_any_number_of_jobs() {
    for seed in 0..25 {
        let (mut rng, states) = (stream(seed, 0), 12);
        let next: Vec<[usize; 2]> =
            (0..states).map(|state| [(state + 1) % states, rng.random_range(..states)]).collect();
        let arcs = (0..states).flat_map(|from| [(from, 0), (from, 1)]);
        let lines = arcs.map(|(from, i)| format!("{{from: s{from}, input: i{i}, output: ok, to: s{}}}", next[from][i]));
        let yaml = format!("{{initial: s0, transitions: [{}]}}", lines.collect::<Vec<_>>().join(", "));
        let faulty = (rng.random_range(..states), rng.random_range(..2usize));
        let outcome = |jobs| {
            let generate = Options { max_steps: Some(14), ..Options::default() };
            against(&yaml, RunOptions { generate, jobs, ..RunOptions::default() }, |state: &mut usize, request| {
                let taken = (*state, usize::from(input(request) == "i1"));
                *state = next[taken.0][taken.1];
                Reply::output(if taken == faulty { "no" } else { "ok" })
            })
        };
        let mut distance = vec![usize::MAX - 1; states];
        distance[0] = 0;
        for from in (0..states * states).map(|round| round % states) {
            next[from].iter().for_each(|&to| distance[to] = distance[to].min(distance[from] + 1));
        }
        let results = outcome(1);
        assert_eq!(
            Vec::from_iter(results.failures.iter().map(|it| it.steps.len())),
            [distance[faulty.0] + 1],
            "{yaml}"
        );
        assert_eq!(json!(outcome(3)), json!(results));
    }
}

const PURSE: &str =
    "{initial: s, variables: {sum: 0}, inputs: {put: {n: 1..1000000}, take: {n: 1..1000000}}, transitions: [
    {id: put, from: s, action: sum += n}, {id: look, from: s, returns: {sum: sum}},
    {id: take, from: s, guard: n <= sum, action: sum -= n, output: ok},
    {id: short, from: s, input: take, guard: n > sum, output: short}, {id: rich, from: s, guard: sum > 70000}]}";

fn purse(credit: impl Fn(u64) -> u64 + Sync, allows: impl Fn(u64, u64) -> bool + Sync) -> Results {
    against(PURSE, exploring(), |sum: &mut u64, request| match input(request) {
        "put" => {
            *sum += credit(request.arg("n"));
            Reply::default()
        }
        "take" if allows(request.arg("n"), *sum) => {
            *sum -= request.arg::<u64>("n");
            Reply::output("ok")
        }
        _ => Reply::output("short").returning("sum", *sum),
    })
}

#[test]
fn exploring_finds_one_value_in_a_million_and_shrinks_its_data() {
    purse(|n| n, |n, sum| n <= sum).assert_passed();
    assert_eq!(reproductions(&purse(|n| n, |n, sum| n < sum)), ["put(n: 1); take(n: 1)"]);
    for odd in [69_999, 70_001, 999_999] {
        let found = reproductions(&purse(|n| n + u64::from(n == odd), |n, sum| n <= sum));
        assert!(found.contains(&format!("put(n: {odd}); look")), "{found:?}");
    }
    assert_eq!(reproductions(&purse(|n| n, |n, sum| n <= sum && n != 70_001)), ["put(n: 70001); take(n: 70001)"]);
    assert!(reproductions(&purse(|n| n.min(4320), |n, sum| n <= sum)).contains(&"put(n: 4321); look".into()));
}

#[test]
fn exploring_follows_the_slope_of_a_reply_or_a_response_time() {
    let yaml = "{initial: s, inputs: {ask: {a: 0..1000000, b: 0..1000}}, transitions: [
        {id: ask, from: s, guard: a > b, expect: got.room > 0 && got.room < 1e7, takes: 0..100}]}";
    let gap = |request: &Request| (request.arg::<f64>("a") - 637_219.0).abs() + (request.arg::<f64>("b") - 412.0).abs();
    let by_reply = against(yaml, exploring(), |(), request| Reply::default().returning("room", gap(request)).took(1.0));
    let by_time = against(yaml, exploring(), |(), request| {
        Reply::default().returning("room", 1).took(100.01 - 5.0 * (gap(request) / 100.0).ln_1p())
    });
    for results in [by_reply, by_time] {
        assert_eq!(reproductions(&results), ["ask(a: 637219, b: 412)"]);
    }
}

#[test]
fn captured_values_keep_their_type_through_shrinking_and_replay() {
    let yaml = "{initial: s, variables: {first: null}, transitions: [
        {id: idle, from: s}, {id: make, from: s, capture: {id: id}, action: first = id, to: t},
        {id: again, from: t, input: make, capture: {id: id}, expect: got.id != first, to: u},
        {id: drop, from: u, args: {ids: [first, id]}, output: ok, to: s}]}";
    let ids = AtomicU32::new(0);
    let system = |made: &mut Vec<u64>, request: &Request| {
        if input(request) == "drop" {
            assert_eq!(request.arg::<Vec<u64>>("ids"), std::mem::take(made));
            return Reply::output("no");
        }
        made.extend((input(request) == "make").then(|| (1 << 40) + u64::from(ids.fetch_add(1, Ordering::Relaxed))));
        Reply::default().returning("id", made.last().copied())
    };
    let results = against(yaml, RunOptions::default(), system);
    assert_eq!(reproductions(&results), ["make x 2; drop(ids: [$id, $id#2])"]);
    assert_eq!(against(yaml, replaying(&results.failures[0]), system).failures[0].kind, "output");
    let stale = against(yaml, RunOptions::default(), |(), _| Reply::default().returning("id", 7));
    assert_eq!(stale.failures[0].reason, r#"`again` expects `got.id != first`, but got {"id":7}"#);
}

#[test]
fn a_flaky_failure_is_told_from_a_steady_one() {
    let (yaml, calls) =
        ("{initial: s, transitions: [{id: a, from: s, output: ok}, {id: b, from: s, output: ok}]}", AtomicU32::new(0));
    let results = against(yaml, RunOptions::default(), |(), request| {
        Reply::output(if input(request) == "a" && calls.fetch_add(1, Ordering::Relaxed) % 3 > 0 { "ok" } else { "no" })
    });
    let mut flaky: Vec<_> =
        results.failures.iter().map(|it| (it.transition.as_deref().unwrap(), it.flaky, it.steps.len())).collect();
    flaky.sort_unstable();
    assert_eq!(flaky, [("a", true, 1), ("b", false, 1)]);
}

const COIN: &str = "{initial: s, final: [s], transitions: [
    {id: heads, from: s, input: toss, output: heads, to: h}, {id: tails, from: s, input: toss, output: tails, to: t},
    {id: edge, from: s, input: toss, output: edge, to: e}, {id: topple, from: e, to: s},
    {id: win, from: h, output: ok, to: s}, {id: lose, from: t, output: ok, to: s}]}";

#[test]
fn the_systems_choices_are_followed_and_those_never_seen_are_named() {
    let tosses = AtomicU32::new(0);
    let coin = |loss: &str| {
        against(COIN, RunOptions::default(), |(), request| match input(request) {
            "toss" => Reply::output(if tosses.fetch_add(1, Ordering::Relaxed) % 3 == 2 { "tails" } else { "heads" }),
            name => Reply::output(if name == "lose" { loss } else { "ok" }),
        })
    };
    let sound = coin("ok");
    sound.assert_passed();
    assert_eq!(gaps(&sound), [("edge", Gap::Unseen), ("topple", Gap::Unseen)]);
    assert_eq!(reproductions(&coin("no")), ["toss; lose"]);
}

#[test]
fn a_choice_that_shows_only_later_is_not_blamed() {
    let yaml = "{initial: s, transitions: [
        {id: left, from: s, input: go, to: l}, {id: right, from: s, input: go, to: r},
        {id: in_left, from: l, input: ask, output: left, to: s}, {id: in_right, from: r, input: ask, output: right, to: s}]}";
    let results = against(yaml, RunOptions::default(), |(), _| Reply::output("right"));
    results.assert_passed();
    assert_eq!(Vec::from_iter(results.covered.keys().map(|id| &**id)), ["in_right", "right"]);
}

#[test]
fn a_set_variable_opens_and_closes_ways() {
    let yaml = "{initial: s, variables: {stock: 0}, external: [stock], transitions: [
        {id: deliver, from: s, to: t}, {id: none, from: t, guard: stock == 0, output: none},
        {id: buy, from: t, guard: stock > 0, output: ok, to: sold}, {id: keep, from: t, guard: stock > 0, output: ok, to: kept}]}";
    let shop = |options, name: &str| {
        against(yaml, options, |(), request| match input(request) {
            "deliver" => Reply { set: json!({name: 3}).as_object().unwrap().clone(), ..Reply::default() },
            name => Reply::output(if name == "keep" { "no" } else { "ok" }),
        })
    };
    let results = shop(RunOptions::default(), "stock");
    assert_eq!(gaps(&results), [("none", Gap::Blocked), ("keep", Gap::Failed)]);
    assert_eq!(reproductions(&shop(replaying(&results.failures[0]), "stock")), ["deliver; keep"]);
    assert!(shop(RunOptions::default(), "stok").stopped.unwrap().contains("`stok`, which is not an external variable"));
}

const STOCK: &str = "{initial: s, variables: {stock: 2}, external: [stock], transitions: [
    {id: sell, from: s, input: buy, guard: stock > 0, output: sold}, {id: empty, from: s, input: buy, guard: stock == 0, output: none}]}";

#[test]
fn exploring_follows_set_variables() {
    let results = against(STOCK, exploring(), |sold: &mut u32, _| {
        *sold += 1;
        let set = json!({"stock": 2u32.saturating_sub(*sold)}).as_object().unwrap().clone();
        Reply { set, ..Reply::output("sold") }
    });
    assert_eq!(reproductions(&results), ["buy x 3"]);
}

#[test]
fn a_set_variable_keeps_its_type() {
    let set = json!({"stock": "2 left"}).as_object().unwrap().clone();
    let results = against(STOCK, RunOptions::default(), |(), _| Reply { set: set.clone(), ..Reply::output("sold") });
    assert_eq!(results.stopped.unwrap(), r#"the adapter set `stock` to "2 left", but it is a number"#);
}

#[test]
fn a_transition_that_fails_only_sometimes_blocks_nothing() {
    let yaml = "{initial: a, transitions: [{id: go, from: a, output: ok, to: b},
        {id: x, from: b, to: a}, {id: y, from: b, to: a}, {id: z, from: b, to: a}]}";
    let results = against(yaml, RunOptions::default(), |goes: &mut u32, request| {
        *goes += u32::from(input(request) == "go");
        Reply::output(if *goes > 1 { "no" } else { "ok" })
    });
    assert_eq!(gaps(&results), [("go", Gap::Failed)]);
    assert!(results.summary().ends_with("covered 3 of 4 transitions"));
}

#[test]
fn an_early_timeout_shows_on_a_fake_clock() {
    let yaml = "{initial: on, transitions: [{id: ask, from: on, output: 'on'}, {id: dim, from: on, after: 1min, output: dim, to: off}]}";
    let lamp = |limit| {
        against(yaml, exploring(), |(), request| match input(request) {
            "after" => Reply::output("dim"),
            _ => Reply::output(if request.wait < limit { "on" } else { "off" }),
        })
    };
    lamp(60_000.0).assert_passed();
    assert_eq!(reproductions(&lamp(59_000.0)), ["wait 59s, ask"]);
}

/// A system on the real clock, whose `start` is followed by a `dawdle` that the model knows nothing of.
fn dawdling(milliseconds: u64, clock: Option<Clock>) -> Results {
    let yaml = "{initial: a, clocks: [c], transitions: [{id: start, from: a, action: c = 0, to: b}, {id: dawdle, from: b, to: c},
        {id: punctual, from: c, guard: c > 400 && c < 700, output: ok, to: d}]}";
    let step = |started: &mut Option<Instant>, request: &Request| {
        let pause = if input(request) == "dawdle" { milliseconds } else { request.wait as u64 };
        std::thread::sleep(Duration::from_millis(pause));
        let passed = started.get_or_insert_with(Instant::now).elapsed().as_millis();
        Reply::output(if (401..700).contains(&passed) { "ok" } else { "missed" })
    };
    run(&model(yaml), &RunOptions::default(), || Fake(None, &step, clock)).unwrap()
}

#[test]
fn a_real_wait_allows_for_the_time_that_is_gone() {
    dawdling(300, Some(Clock::Real)).assert_passed();
    dawdling(300, None).assert_passed();
}

#[test]
fn a_step_that_overshoots_is_inconclusive_and_no_failure() {
    let results = dawdling(710, Some(Clock::Real));
    assert_eq!((results.failed, results.inconclusive), (0, 1));
    assert_eq!(gaps(&results), [("punctual", Gap::Inconclusive)]);
}

#[test]
fn shards_part_a_suite_exactly() {
    let yaml = "{initial: s, transitions: [{id: a, from: s, to: x}, {id: b, from: s, to: y}, {id: c, from: s, to: z}, {id: d, from: z}]}";
    let names = |index| {
        let results =
            against(yaml, RunOptions { shard: (index, 2), ..RunOptions::default() }, |(), _| Reply::default());
        assert_eq!((results.steps, results.missed.len()), (2, 0));
        results.tests.into_iter().map(|test| test.name)
    };
    let mut all: Vec<_> = names(1).chain(names(2)).collect();
    all.sort();
    assert_eq!(all, ["test 1", "test 2", "test 3"]);
}
