use super::*;
use crate::model::tests::{model, steps};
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
