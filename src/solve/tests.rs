use rand::RngExt;

use super::repair::{Verdict, Window};
use super::*;
use crate::model::tests::{model, steps};
use crate::search::{Rng, stream};
use crate::suite::Test;

/// The data of each step as `+wait(args)`, or how the path is blocked.
fn outcome(model: &Model, path: &str, adjust: impl Fn(&mut Task)) -> String {
    let (start, path) = (model.start(), steps(model, path));
    let mut task = Task { budget: 200_000, ..Task::new(model, &start, path.transitions()) };
    adjust(&mut task);
    match task.solve() {
        Ok(data) => shown(model, &task.path.iter().copied().zip(data).collect()),
        Err(blocked) => {
            let verdict = if blocked.proved { "proved" } else { "open" };
            format!("{verdict} at {}: {}", blocked.position + 1, blocked.obstacle(&task).reason)
        }
    }
}

fn shown(model: &Model, test: &Test) -> String {
    test.walk(model).unwrap();
    let step = |(_, data): (_, &Data)| {
        let args: Vec<String> = data.args.iter().map(ToString::to_string).collect();
        format!("{}({})", if data.wait > 0.0 { format!("+{}", data.wait) } else { String::new() }, args.join(","))
    };
    test.steps().map(step).collect::<Vec<_>>().join(" ")
}

fn one_step(parameters: &str, guard: &str) -> Model {
    model(&format!(
        "initial: s\ninputs: {{go: {{{parameters}}}}}\ntransitions:\n- {{id: go, from: s, guard: \"{guard}\"}}"
    ))
}

fn example(name: &str) -> Model {
    Model::load(format!("{}/examples/models/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn one_step_gets_the_values_that_a_person_would_pick() {
    let cases = [
        ("x: -1000000..1000000", "x > 1234", "(2000)"),
        ("x: -1000000..1000000", "x < 0", "(-1)"),
        ("x: 0..1000000", "x > 1234 && x < 1300", "(1240)"),
        ("x: 0..999999", "(x * 7 + 3) % 1000003 == 424242", "(917751)"),
        ("x: -1000..1000, y: -1000..1000", "x * x + y * y == 25 * 25 && x > 0 && y > x", "(7,24)"),
        ("x: 0.0..100.0", "x > 2.5 && x < 2.6", "(2.51)"),
        ("x: 0.0..100.0", "x * 4 == 15", "(3.75)"),
        ("on: bool, size: [s, m, l]", "!on && size == 'l'", "(false,\"l\")"),
        ("s: string", "s == 'open sesame'", "(\"open sesame\")"),
        ("s: string", "s != 'a'", "(\"b\")"),
        ("s: string", "s.length >= 5 && s.includes('@')", "(\"a@aaa\")"),
        ("xs: {list: 0..99}", "xs.length == 3 && xs.includes(42) && xs[0] > xs[1]", "([42,1,1])"),
    ];
    let wrong: Vec<_> = cases
        .iter()
        .map(|(parameters, guard, expected)| (guard, outcome(&one_step(parameters, guard), "go", |_| {}), expected))
        .filter(|(_, found, expected)| found != *expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn earlier_steps_are_changed_for_the_sake_of_later_ones() {
    let account = example("account");
    assert_eq!(outcome(&account, "login_ok deposit deposit deposit jackpot", |_| {}), "(917751) (337) (500) (500) ()");
    let names = model(
        "initial: s\nvariables: {users: {}}\ninputs: {join: {name: string, word: string}, enter: {name: string, word: string}}
transitions:
- {id: join, from: s, guard: '!(name in users) && word.length > 3', action: 'users[name] = word'}
- {id: enter, from: s, guard: 'name in users && users[name] == word && name != \"a\"'}",
    );
    assert_eq!(outcome(&names, "join join enter", |_| {}), r#"("a","aaaa") ("b","aaaa") ("b","aaaa")"#);
}

#[test]
fn a_blocked_path_names_its_step_and_clause() {
    let account = example("account");
    assert_eq!(
        outcome(&account, "login_ok deposit jackpot", |_| {}),
        "proved at 3: `balance == 1337` is false (balance = 1)"
    );
    assert!(outcome(&account, "login_bad lock_out", |_| {}).starts_with("proved at 2: `tries >= 2` is false"));
    let hash = one_step("x: 0..1e15", "(x ^ 5) * (x ^ 9) == -7.5");
    assert!(outcome(&hash, "go", |_| {}).starts_with("open at 1"));
}

#[test]
fn further_conditions_hold_at_and_after_the_last_step() {
    let model = model(
        "initial: s\nvariables: {sum: 0}\ninputs: {add: {x: 0..9}}\nalways: [sum == 15]
transitions: [{id: add, from: s, guard: x < 3 || x > 6, action: sum += x}]",
    );
    let (start, path) = (model.start(), [TransitionId(0); 2]);
    let script = model.transitions[0].rules.guard.as_ref().unwrap();
    let clauses = [Clause { script, expr: &script.root.operands()[0], wanted: false }];
    let data = Task { clauses: &clauses, ..Task::new(&model, &start, &path) }.solve().unwrap();
    assert_eq!([&data[0].args[0], &data[1].args[0]], [&1.0.into(), &7.0.into()]);
    let data = Task { after: model.always.first(), ..Task::new(&model, &start, &path) }.solve().unwrap();
    assert_eq!(data.iter().map(|data| data.args[0].to_number()).sum::<f64>(), 15.0);
}

const WINDOWS: &str = "initial: s\nclocks: [a, b]\ntransitions:
- {id: mark, from: s, action: b = 0}
- {id: slow, from: s, takes: 0..20}
- {id: narrow, from: s, guard: a >= 100 && a <= 150}
- {id: exact, from: s, guard: a == 5000}
- {id: late, from: s, guard: a > 1000}
- {id: soon, from: s, guard: a < 1060}
- {id: both, from: s, guard: a >= 3000 && a <= 3400 && b < 500}";

#[test]
fn a_time_window_may_span_several_steps() {
    let model = model(WINDOWS);
    let found = outcome(&model, "mark slow both", |_| {});
    assert!(found.starts_with('+'), "{found}");
    assert_eq!(outcome(&model, "slow late", |task| task.margin = 100.0), "() +1101()");
}

#[test]
fn waits_keep_the_margin_or_as_much_as_the_guards_allow() {
    let model = model(WINDOWS);
    let cases = [
        ("+100 narrow", "+125()"),
        ("+7 mark +9000 late", "() +1100()"),
        ("+1001 late +3999 exact", "+1100() +3900()"),
        ("+1001 late soon", "+1030() ()"),
        ("slow +100 narrow +2000 late", "() +115() +985()"),
    ];
    for (given, expected) in cases {
        assert_eq!(shown(&model, &keep_margin(&model, &steps(&model, given), 100.0)), expected, "{given}");
    }
}

#[test]
fn a_path_of_thousands_of_steps_takes_linear_work() {
    let library = example("library");
    let path = steps(&library, &"borrow queue return_wanted refuse collect return ".repeat(1000));
    let start = library.start();
    let mut repair = Repair::new(Task::new(&library, &start, path.transitions()));
    repair.walk(0..6000).unwrap();
    assert!(repair.work < 100_000, "{}", repair.work);
}

fn with_solver(task: &mut Task) {
    task.solver = Solver::BuiltIn;
}

#[test]
fn the_solver_finds_what_search_is_weak_at() {
    let wide = "x: -1000000..1000000, y: -1000000..1000000, z: -1000000..1000000";
    let cases = [
        (wide, "3 * x + 2 * y - z == 13000 && x - y + 4 * z == -18000 && 5 * x + y + z == 4000", "(1000,3000,-4000)"),
        ("x: 0..100000, y: 0..100000", "1009 * x + 997 * y == 1009 * 321 + 997 * 123", "(321,123)"),
        ("x: 0..1e12", "x % 1009 == 5 && x % 1013 == 7 && x % 1019 == 11 && x < 1e9", ""),
        ("x: 0..9999, y: 0..9999, z: 0..9999", "123457 * x + 234571 * y + 345679 * z == 1987654321", ""),
        ("x: 0.0..99.0, y: 0.0..99.0", "x + y == 10.5 && x - y == 2", "(6.25,4.25)"),
    ];
    for (parameters, guard, expected) in cases {
        let found = outcome(&one_step(parameters, guard), "go", with_solver);
        assert!(found.starts_with('(') && (expected.is_empty() || found == expected), "{guard}: {found}");
    }
}

#[test]
fn the_solver_proves_what_ranges_cannot() {
    let wide = "x: -1e12..1e12, y: -1e12..1e12, s: string, t: string";
    for guard in [
        "x < y && y < x",
        "6 * x + 9 * y == 100",
        "x + y == 9 && x - y == 2",
        "s == t && s != t",
        "x % 4 == 1 && x % 6 == 2",
    ] {
        assert!(outcome(&one_step(wide, guard), "go", with_solver).starts_with("proved"), "{guard}");
    }
    assert!(outcome(&model(WINDOWS), "slow exact", with_solver).starts_with("proved at 2"));
    assert!(outcome(&model(WINDOWS), "mark late mark narrow", with_solver).starts_with("proved at 4"));
}

#[test]
fn rounding_is_never_taken_for_a_contradiction() {
    for guard in ["x + 1e17 == 1e17 && x > 0", "x / 49 * 49 != x", "x * 0.1 * 3 != x * 0.3"] {
        assert!(
            outcome(&one_step("x: -99..99", &format!("x != 1 && {guard}")), "go", with_solver).starts_with('('),
            "{guard}"
        );
    }
}

/// A number or a condition over the arguments `x` and `y`, the variables, and the clock.
fn expression(rng: &mut Rng, depth: u32, is_condition: bool) -> String {
    let forms: &[&str] = match (is_condition, depth) {
        (false, 0) => &["x", "y", "v", "v", "m.k", "q.length", "2", "3", "-4"],
        (false, _) => &[
            "(N + N)",
            "(N - N)",
            "(3 * N)",
            "(N * N)",
            "(N % 3)",
            "(N / 2)",
            "Math.floor(N / 3)",
            "Math.abs(N)",
            "Math.min(N, N)",
            "Math.round(N / 4)",
            "(C ? N : N)",
            "[5, 1, 7][N]",
            "(N ^ N)",
            "N",
            "N",
        ],
        (true, 0) => &["N == N", "N < N", "N >= N", "N != N", "on", "q.includes(N)"],
        (true, _) => &["(C && C)", "(C && C)", "(C || C)", "!(C)", "N == N", "N > N"],
    };
    let form = forms[rng.random_range(0..forms.len())];
    let part = |letter| match letter {
        'N' | 'C' => expression(rng, depth.saturating_sub(1), letter == 'C'),
        other => other.to_string(),
    };
    form.chars().map(part).collect()
}

/// Whether any data takes the path, by trying all of it.
fn is_feasible(model: &Model, at: &Configuration, path: &[TransitionId], all: &[Data]) -> bool {
    let Some((&id, rest)) = path.split_first() else { return true };
    all.iter().any(|data| {
        let mut next = at.clone();
        model.step(&mut next, id, data).is_ok() && is_feasible(model, &next, rest, all)
    })
}

/// Each means on its own and all together: never a proof where there is data, and data wherever there is some.
fn agrees_with_enumeration(text: &str, path: &[TransitionId], all: &[Data], is_complete: bool) -> bool {
    let model = model(text);
    let start = model.start();
    let feasible = is_feasible(&model, &start, path, all);
    let budget = if feasible || is_complete { 2_000_000 } else { 2000 };
    let task = Task { solver: Solver::BuiltIn, budget, ..Task::new(&model, &start, path) };
    match task.solve() {
        Ok(data) => drop(shown(&model, &path.iter().copied().zip(data).collect())),
        Err(blocked) => assert!(!feasible && (blocked.proved || !is_complete), "{blocked:?}\n{text}\n{path:?}"),
    }
    let mut repair = Repair::new(task);
    if feasible && repair.walk(0..path.len() - 1).is_ok() {
        let everything =
            repair.window(path.len() - 1, (0..path.len()).flat_map(|position| task.sites(position)).collect());
        assert_ne!(repair.constrain(&everything, 8, 100_000).0, Verdict::Refuted, "{text}\n{path:?}");
        assert_ne!(
            repair.bisect(&Window { steps: 0..path.len(), ..everything }, 2000),
            Verdict::Refuted,
            "{text}\n{path:?}"
        );
    }
    feasible
}

#[test]
fn verdicts_on_data_agree_with_enumeration() {
    let args = (-2..=1).flat_map(|x| (0..=2).map(move |y| vec![f64::from(x).into(), f64::from(y).into()]));
    let all: Vec<Data> = args.map(|args| Data { wait: 0.0, args }).collect();
    let feasible = (0..150).filter(|&seed| {
        let rng = &mut stream(seed, 0);
        let [first, second, third, rival] = [1, 2, 1, 0].map(|depth| expression(rng, depth, true));
        let [a, b, c] = [1, 2, 1].map(|depth| expression(rng, depth, false));
        let text = format!(
            "initial: s\nvariables: {{v: 1, on: false, q: [], m: {{k: 0}}}}\ninputs: {{a: &p {{x: -2..1, y: 0..2}}, b: *p}}\ntransitions:
- {{from: s, input: a, guard: '{first}', action: 'q.push({a}); if ({third}) {{ v = {b}; on = true }} else m.k += {c}'}}
- {{from: s, input: b, guard: '{second}'}}
- {{from: s, input: b, guard: '{rival}'}}"
        );
        agrees_with_enumeration(&text, &[0, 0, 1].map(TransitionId)[seed as usize % 2..], &all, true)
    });
    assert!((15..135).contains(&feasible.count()));
}

#[test]
fn verdicts_on_time_agree_with_enumeration() {
    let all: Vec<Data> = (0..=12).map(|tens| Data { wait: f64::from(tens * 10), args: Vec::new() }).collect();
    let feasible = (0..200).filter(|&seed| {
        let rng = &mut stream(seed, 1);
        let mut pick = |all: &[&str]| all[rng.random_range(0..all.len())].to_owned();
        let mut text = "initial: s\nclocks: [a, b]\ntransitions:".to_owned();
        for timeout in [false, false, false, true] {
            let [first, second] = [(); 2].map(|()| {
                [pick(&["a", "b", "a - b"]), pick(&[" <= ", " >= ", " >= "]), pick(&["20", "40", "70"])].concat()
            });
            let trigger = if timeout {
                pick(&["after: 50", "at: a >= 60", "after: 200"])
            } else {
                pick(&["takes: 0..20", "takes: 10", "cost: 1"])
            };
            let (action, logic) = (pick(&["a = 0", "b = 0", "a"]), pick(&["&&", "&&", "||"]));
            text += &format!("\n- {{from: s, {trigger}, guard: {first} {logic} {second}, action: {action}}}");
        }
        agrees_with_enumeration(&text, &[(); 3].map(|()| TransitionId(rng.random_range(0..4))), &all, false)
    });
    assert!((5..195).contains(&feasible.count()));
}
