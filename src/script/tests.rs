use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::diagnostic::Result;
use crate::source::Source;

fn variables() -> Variables {
    let place = Source::new("script", "").place(0..0);
    let values =
        serde_json::json!({"x": 7, "y": -2, "s": "héllo", "ok": true, "list": [3, 1], "map": {"a": 1}, "any": null});
    let entries = values.as_object().unwrap().iter();
    entries.map(|(name, json)| (name.as_str().into(), Variable::new(Value::from_json(json), &place))).collect()
}

fn parse(text: &str) -> Result<Script> {
    Scope::new(&mut variables()).parse(text, &Source::new("script", text).place(0..text.len()))
}

fn initial() -> Vec<Value> {
    variables().into_values().map(|variable| variable.initial).collect()
}

/// Each result is what Node.js prints.
#[test]
fn scripts_mean_what_javascript_means() {
    let cases = [
        ("x / y", "-3.5"),
        ("-x % 3", "-1"),
        ("x % y + 0.1 + 0.2", "1.3"),
        ("2 ** x >> 1 | 1 ^ ~y", "64"),
        ("y >>> 28", "15"),
        ("x / 0", "Infinity"),
        ("s + x + ok + list", "\"héllo7true3,1\""),
        ("s.length + s.indexOf('l') + ok", "8"),
        ("s[1] < 'z'", "false"),
        ("x++ + ++x", "16"),
        ("x -= y, x *= 2, x", "18"),
        ("any ??= 4; any &&= any + 1; any", "5"),
        ("any = '5'; [any == 5, any === 5, any + 1, any * 2, ++any]", "[true,false,\"51\",10,6]"),
        ("[any == undefined, any === undefined, any >= 0, list[9] >= 0]", "[true,false,true,false]"),
        ("y && s || x", "\"héllo\""),
        ("if (x > 9) y = 1; else if (ok) { y = 2; x = 0 } x + y", "2"),
        (
            "list.push(4, 5); [list.shift(), list.pop(), list.indexOf(4), list.includes(3), list.length]",
            "[3,5,1,false,2]",
        ),
        ("list[3] = 9; list", "[3,1,null,9]"),
        ("map[x] = {n: [1]}; map[7].n[0] += 2; delete map.a; ['a' in map, '7' in map, map['7'].n]", "[false,true,[3]]"),
        ("[Math.round(-2.5), Math.round(2.5), Math.floor(y / 3), Math.max(x, 9, y), Math.abs(y)]", "[-2,3,-1,9,2]"),
        ("any = [...list]; any.push(0); list.length", "2"),
        ("'ok'", "\"ok\""),
    ];
    for (text, wanted) in cases {
        let value = Env::new(initial(), &[]).value(&parse(text).unwrap()).unwrap();
        assert_eq!(value.to_string(), wanted, "{text}");
    }
}

#[test]
fn mistakes_are_located() {
    let deep = format!("{}x{}", "[".repeat(20_000), "]".repeat(20_000));
    let cases = [
        ("x + lst.length", "script:1:5", "did you mean `list`?"),
        ("x == 'seven'", "script:1:6", "is a string, but a number is needed"),
        ("x = s", "script:1:5", "is a string, but a number is needed"),
        ("list > 2", "script:1:1", "is a list"),
        ("x.push(1)", "script:1:1", "is a number, but a list is needed"),
        ("list.size", "script:1:6", "`.length`"),
        ("Math.random()", "script:1:6", "`random` is not supported"),
        ("while (ok) x++", "script:1:1", "is not supported"),
        ("ok and x", "script:1:3", "write `&&`"),
        (&deep, "script:1:250", "nests deeper"),
    ];
    for (text, place, cause) in cases {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.contains(place) && message.contains(cause), "{message}");
    }
}

#[test]
fn faults_and_hazards_are_told_apart() {
    let mut env = Env::new(initial(), &[]);
    assert_eq!(env.value(&parse("list[2]").unwrap()).unwrap(), Value::Undefined);
    assert_eq!(env.hazard.unwrap().0, Hazard::IndexOutOfRange);
    assert_eq!(
        env.value(&parse("map.b.c").unwrap()).unwrap_err().diagnostic.message,
        "`map.b.c` looks inside undefined"
    );
    let doubling = parse("any = [any, any]").unwrap();
    assert!((0..100).any(|_| env.value(&doubling).is_err()));
}

#[test]
fn a_list_with_two_names_is_refused_only_if_it_changes() {
    let refused = |texts: &[&str]| {
        let scripts: Vec<Script> = texts.iter().map(|text| parse(text).unwrap()).collect();
        refuse_aliases(scripts.iter()).is_err()
    };
    assert!(refused(&["any = list", "list.push(1)"]));
    assert!(refused(&["list.push(map)", "map.a = 2"]));
    assert!(!refused(&["any = list"]));
    assert!(!refused(&["any = list[0]; list.shift()", "list.push(x)", "any = [...list]", "any = list; list = []"]));
}

fn random_expression(rng: &mut ChaCha8Rng, depth: u32) -> String {
    if depth == 0 {
        return ["x", "y", "x", "2", "3", "-4", "0.5", "10"][rng.random_range(0..8)].into();
    }
    let [a, b, c] = [(); 3].map(|()| {
        let depth = rng.random_range(0..depth);
        random_expression(rng, depth)
    });
    match rng.random_range(0..14) {
        0 => format!("Math.abs({a})"),
        1 => format!("Math.floor({a})"),
        2 => format!("Math.min({a}, {b})"),
        3 => format!("({a} <= {b} || {c} == {a} ? {b} : {c})"),
        4 => format!("({a} != {b} && (y = {c}) > 0 ? y : -y)"),
        5 => format!("(({a}) ** 2)"),
        operator => format!("({a} {} {b})", ["+", "-", "*", "/", "%", "%", "*", "&"][operator - 6]),
    }
}

#[test]
fn an_uncertain_value_includes_every_exact_one() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..4000 {
        let script = parse(&random_expression(&mut rng, 3)).unwrap();
        let samples = [(); 2].map(|()| {
            let (first, stride) = (rng.random_range(-12..12), rng.random_range(1..5));
            (0..rng.random_range(1..5)).map(|n| Value::Number(f64::from(first + n * stride))).collect::<Vec<_>>()
        });
        // Intervals do not tell 0 from -0, which only a division by zero can show.
        let value = |x: &Value, y: &Value| {
            let mut env = Env::new(vec![x.clone(), y.clone()], &[]);
            env.value(&script).ok().filter(|_| env.hazard.is_none())
        };
        let [x, y] = samples.clone().map(|all| all.into_iter().reduce(|a, b| a.join(&b)).unwrap());
        let rough = value(&x, &y).unwrap_or(Value::Unknown);
        for (x, y) in samples[0].iter().flat_map(|x| samples[1].iter().map(move |y| (x, y))) {
            let Some(exact) = value(x, y) else { continue };
            let included = match &rough {
                Value::Between(interval) => interval.contains(exact.to_number()),
                _ => rough == Value::Unknown || rough == exact,
            };
            assert!(included, "{} is {exact} at x = {x}, y = {y}, outside {rough:?}", script.text);
        }
    }
}

fn distance(text: &str, wanted: bool, values: &[Value]) -> f64 {
    Env::new(values, &[]).distance(&parse(text).unwrap(), wanted).unwrap()
}

#[test]
fn distances_follow_traceys_table() {
    let cases = [
        ("x == 10", 4.0),
        ("x != 7", 1.0),
        ("x < 7", 1.0),
        ("x <= 2", 6.0),
        ("!(x > 2)", 6.0),
        ("x > 9 && y > 0", 6.0),
        ("x > 99 || y > 0", 3.0),
        ("!ok", 1.0),
        ("s == 'héllo!!'", 3.0),
        ("s.includes('lm')", 1.5),
        ("list.includes(x)", 5.0),
        ("x > 7 ? true : y > 50", 1.0),
        ("any != null && any.a > 5", 2.0),
    ];
    for (text, expected) in cases {
        assert_eq!(distance(text, true, &initial()), expected, "{text}");
        assert_eq!(distance(text, false, &initial()), 0.0, "{text}");
    }
}

#[test]
fn a_distance_is_zero_just_when_the_truth_is_certain() {
    fn condition(rng: &mut ChaCha8Rng, depth: u32) -> String {
        let clauses =
            ["x < 3", "x == y", "x != 2", "y >= x", "x++ > 1", "ok", "list.includes(x)", "x % 2", "x / y > 0"];
        match if depth == 0 { 0 } else { rng.random_range(0..5) } {
            0 => clauses[rng.random_range(0..clauses.len())].into(),
            1 => format!("!({})", condition(rng, depth - 1)),
            2 => format!("({} && {})", condition(rng, depth - 1), condition(rng, depth - 1)),
            3 => format!("({} || {})", condition(rng, depth - 1), condition(rng, depth - 1)),
            _ => format!("({} ? {} : {})", condition(rng, 0), condition(rng, depth - 1), condition(rng, depth - 1)),
        }
    }
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..3000 {
        let (text, mut values) = (condition(&mut rng, 3), initial());
        for value in &mut values[..2] {
            let low = f64::from(rng.random_range(-1..4));
            *value = Interval::whole(low, low + f64::from(rng.random_range(0..3))).into();
        }
        let truth = Env::new(&values, &[]).truth(&parse(&text).unwrap()).unwrap();
        for wanted in [true, false] {
            assert_eq!(distance(&text, wanted, &values) == 0.0, truth == wanted.into(), "{text} on {values:?}");
        }
    }
}
