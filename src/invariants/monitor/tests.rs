//! The monitor against an oracle that tries every start, on random invariants and logs.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::invariants::{Demand, NameSet, Pattern, Window, parse};
use crate::source::Source;

#[derive(Clone)]
struct Row {
    line: u64,
    session: String,
    input: &'static str,
    output: &'static str,
    duration: Option<i64>,
    timestamp: i64,
}

fn millis(count: i64) -> Time {
    Time(count * Time::MILLISECOND.0)
}

fn fits(pattern: &Pattern, row: &Row) -> bool {
    let output = pattern.output == NameSet::ANY || (!row.output.is_empty() && pattern.output.contains(row.output));
    pattern.input.contains(row.input) && output
}

fn may_fit(pattern: &Pattern, row: &Row) -> bool {
    fits(pattern, row) || (row.output.is_empty() && pattern.input.contains(row.input))
}

/// The least and the greatest sum that the durations of some rows can have.
fn sum(rows: &[Row]) -> (Time, Time) {
    let known = millis(rows.iter().filter_map(|row| row.duration).sum());
    (known, if rows.iter().all(|row| row.duration.is_some()) { known } else { Time::FOREVER })
}

fn inside((least, most): (Time, Time), window: Window) -> bool {
    window.low <= least && most <= window.high
}

fn outside((least, most): (Time, Time), window: Window) -> bool {
    most < window.low || window.high < least
}

/// The time of `covered` rows or, on the wall, between two rows.
fn time(invariant: &Invariant, rows: &[Row], covered: std::ops::Range<usize>, from: usize, to: usize) -> (Time, Time) {
    let on_wall = millis(rows[to].timestamp - rows[from].timestamp);
    if invariant.wall { (on_wall, on_wall) } else { sum(&rows[covered]) }
}

fn attempt(invariant: &Invariant, rows: &[Row], start: usize) -> Option<Vec<usize>> {
    let mut matched: Vec<usize> = Vec::new();
    for step in &invariant.body {
        for round in 0..step.times {
            let next = matched.last().map_or(start, |last| last + 1);
            let gap = if round == 0 { step.gap } else { Some(Window::ANY) };
            let at = (next..rows.len()).find(|&at| gap.is_none() || step.event.input.contains(rows[at].input))?;
            let waited = time(invariant, rows, next..at, *matched.last().unwrap_or(&start), at);
            let is_timely = inside(waited, gap.unwrap_or(Window::ANY)) && inside(sum(&rows[at..=at]), step.takes);
            (is_timely && fits(&step.event, &rows[at])).then(|| matched.push(at))?;
        }
        let (first, last) = (matched[matched.len() - step.times], matched[matched.len() - 1]);
        inside(time(invariant, rows, first..last + 1, first, last), step.span).then_some(())?;
    }
    Some(matched)
}

fn in_scope(invariant: &Invariant, rows: &[Row], end: usize) -> bool {
    let opened = rows[..end].iter().rposition(|row| invariant.from.iter().any(|from| fits(from, row)));
    let since = opened.map(|at| at + 1).or(invariant.from.is_none().then_some(0));
    since.is_some_and(|since| {
        !rows[since..=end].iter().any(|row| invariant.until.iter().any(|until| may_fit(until, row)))
    })
}

fn fails(invariant: &Invariant, rows: &[Row], start: usize, end: usize, newest: i64) -> bool {
    match &invariant.demand {
        Demand::Reply { outputs, takes, total } => {
            let output = rows[end].output;
            *outputs == NameSet::NONE
                || (!output.is_empty() && !outputs.contains(output))
                || outside(sum(&rows[end..=end]), *takes)
                || outside(time(invariant, rows, start..end + 1, start, end), *total)
        }
        Demand::Sequel { event, within } => match (end + 1..rows.len()).find(|&at| may_fit(event, &rows[at])) {
            Some(at) => time(invariant, rows, end + 1..at + 1, end, at).0 > *within,
            None if invariant.wall => millis(newest - rows[end].timestamp) > *within,
            None => sum(&rows[end + 1..]).0 > *within,
        },
    }
}

/// The number of matches, and for each violated line the lines of every match that fails there.
fn oracle(invariant: &Invariant, sessions: &[Vec<Row>], newest: i64) -> (usize, BTreeMap<u64, Vec<Vec<u64>>>) {
    let (mut matches, mut violations) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
    for rows in sessions {
        for start in 0..rows.len() {
            let Some(mut matched) = attempt(invariant, rows, start) else { continue };
            let end = matched[matched.len() - 1];
            if in_scope(invariant, rows, end) {
                matches.insert(rows[end].line);
                matched.push(start);
                if let (Some(from), Demand::Reply { .. }) = (&invariant.from, &invariant.demand) {
                    matched.extend(rows[..end].iter().rposition(|row| fits(from, row)));
                }
                matched.sort_unstable();
                matched.dedup();
                if fails(invariant, rows, start, end, newest) {
                    violations
                        .entry(rows[end].line)
                        .or_default()
                        .push(matched.iter().map(|&at| rows[at].line).collect());
                }
            }
        }
    }
    (matches.len(), violations)
}

fn pick(random: &mut ChaCha8Rng, choices: &[&'static str]) -> &'static str {
    choices.choose(random).unwrap()
}

fn window(random: &mut ChaCha8Rng, sign: &str, chance: f64, scale: i64) -> String {
    let low = if random.random_bool(0.5) { 0 } else { random.random_range(0..scale) };
    let high =
        if random.random_bool(0.2) { "inf".into() } else { (low + random.random_range(0..2 * scale)).to_string() };
    if random.random_bool(chance) { format!("{sign}[{low}, {high}]") } else { String::new() }
}

fn random_invariant(random: &mut ChaCha8Rng) -> String {
    let (inputs, outputs) = (["a", "b", "c", "{a, b}", "!a", "\"*c\"", "?"], ["x", "y", "!x", "?", "?"]);
    let (steps, is_sequel) = (random.random_range(1..5), random.random_bool(0.2));
    let mut text = String::new();
    for step in 0..steps {
        let has_gap = random.random_bool(if step == 0 { 0.1 } else { 0.5 });
        if has_gap {
            text += &format!("*{}, ", window(random, "/", 0.6, 8));
        }
        let input = pick(random, &inputs[..inputs.len() - usize::from(has_gap)]);
        text += &if step + 1 == steps && !is_sequel {
            input.into()
        } else if random.random_bool(0.15) {
            let times = *[2, 3, 3, 70].choose(random).unwrap();
            let output = if times > 3 { "?" } else { pick(random, &outputs) };
            format!("{times} times {input}/{output}{}", window(random, " |> ", 0.7, 4 * times))
        } else {
            format!("{input}/{}{}", pick(random, &outputs), window(random, "/", 0.2, 3))
        };
        text += if step + 1 < steps { ", " } else { "" };
    }
    text += &if is_sequel {
        format!(" => {}/{} within {}", pick(random, &inputs), pick(random, &outputs), random.random_range(0..20))
    } else {
        let outputs = pick(random, &["x", "{x, y}", "!y", "?", "?", "never"]);
        format!(" -> {outputs}{}{}", window(random, "/", 0.3, 3), window(random, " |> ", 0.6, 15))
    };
    for word in ["from", "until"] {
        if random.random_bool(0.15) {
            text += &format!(" {word} {}/{}", pick(random, &inputs), pick(random, &outputs));
        }
    }
    text + pick(random, if steps > 1 || is_sequel { &["", "", " wall"] } else { &[""] }) + "\n"
}

fn random_rows(random: &mut ChaCha8Rng) -> Vec<Row> {
    let (sessions, lacking) = (random.random_range(1..5), *[0.0, 0.05].choose(random).unwrap());
    let inputs: &[&str] =
        if random.random_bool(0.5) { &["a", "b", "c"] } else { &["a", "a", "a", "a", "a", "b", "cc"] };
    let mut timestamp = 0;
    let row = |line| {
        timestamp += random.random_range(0..3);
        Row {
            line,
            session: format!("s{}", random.random_range(0..sessions)),
            input: pick(random, inputs),
            output: if random.random_bool(lacking) { "" } else { pick(random, &["x", "y"]) },
            duration: (!random.random_bool(lacking)).then(|| random.random_range(0..4)),
            timestamp,
        }
    };
    (1..=200).map(row).collect()
}

/// Splits rows into sessions, which end when `idle` other events have passed.
fn split(rows: &[Row], idle: u64) -> Vec<Vec<Row>> {
    let mut sessions: Vec<Vec<Row>> = Vec::new();
    for row in rows {
        let continues = |last: &Row| last.session == row.session && row.line - last.line - 1 <= idle;
        match sessions.iter_mut().find(|rows| rows.last().is_some_and(continues)) {
            Some(rows) => rows.push(row.clone()),
            None => sessions.push(vec![row.clone()]),
        }
    }
    sessions
}

fn batch(rows: &[Row]) -> Log {
    let mut log = Log::default();
    for row in rows {
        log.push(&row.session, row.input, row.output, row.duration.map(millis), Some(millis(row.timestamp)));
        log.events.last_mut().unwrap().line = row.line;
    }
    log
}

#[test]
fn counts_and_evidence_agree_with_trying_every_start() {
    let mut violated = 0;
    for seed in 0..80 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let text: String = (0..40).map(|_| random_invariant(random)).collect();
        let mut invariants = parse(&Source::new("rules", text)).unwrap();
        let (rows, idle) = (random_rows(random), random.random_bool(0.25).then_some(5));
        // When an expired session's wait is given up depends on when it is swept.
        invariants.retain(|each| idle.is_none() || !each.wall || matches!(each.demand, Demand::Reply { .. }));
        let options = Options { examples: 1000, expiry: idle.map(Expiry::Events), live: false };
        let mut monitor = Monitor::new(&invariants, options);
        for rows in rows.chunks(random.random_range(1..30)) {
            monitor.feed(&batch(rows)).unwrap();
            if seed % 2 == 0 {
                monitor.collect();
            }
        }
        let sessions = split(&rows, idle.unwrap_or(u64::MAX));
        assert_eq!(monitor.sessions().begun, sessions.len() as u64);
        for (invariant, outcome) in invariants.iter().zip(monitor.finish()) {
            let (matches, violations) = oracle(invariant, &sessions, rows[rows.len() - 1].timestamp);
            let expected = (matches as u64, violations.len() as u64);
            assert_eq!((outcome.matches, outcome.violations), expected, "seed {seed}: {invariant}");
            assert_eq!(outcome.examples.len(), violations.len());
            for (example, (line, failures)) in outcome.examples.iter().zip(&violations) {
                let lines: Vec<u64> = example.events.iter().map(|entry| entry.line).filter(|at| at <= line).collect();
                assert!(failures.contains(&lines) && !example.missed.is_empty(), "seed {seed}: {invariant}: {lines:?}");
                assert_eq!(example.session, rows[*line as usize - 1].session);
            }
            violated += violations.len();
            let printed = invariant.to_string();
            let again = parse(&Source::new("printed", &printed)).unwrap().remove(0);
            assert_eq!((again.body, again.demand), (invariant.body.clone(), invariant.demand.clone()), "{printed}");
        }
    }
    assert!(violated > 5000, "the cases are too easy: {violated}");
}

#[test]
fn memory_does_not_grow_with_the_log() {
    let text =
        "a/x, *, z -> x |> [0, 5]\na/x, */[3, 20], z -> x |> [1, 9]\n*/[5, inf], z -> x |> [0, 9]\na => z within 9";
    let invariants = parse(&Source::new("rules", text)).unwrap();
    for (duration, invariants) in [(0, &invariants[..3]), (1, &invariants[..])] {
        let options = Options { expiry: Some(Expiry::Events(10)), ..Options::default() };
        let mut monitor = Monitor::new(invariants, options);
        for round in 0..3000 {
            let mut log = Log::default();
            log.push("endless", "a", "x", Some(millis(duration)), None);
            log.push(&format!("brief {round}"), &format!("GET /{round}"), "x", Some(millis(1)), None);
            monitor.feed(&log).unwrap();
            assert!(monitor.size() < 800 && monitor.sessions.count() < 400 && monitor.names().count() < 800);
        }
    }
}

#[test]
fn a_share_counts_only_matches_with_a_verdict() {
    let invariants = parse(&Source::new("rules", "75% of a -> ? within 5\n76% of a -> ? within 5")).unwrap();
    let mut log = Log::default();
    for duration in [Some(1), Some(5), None, Some(2), Some(6)] {
        log.push("", "a", "", duration.map(millis), None);
    }
    let outcomes = check(&invariants, &log, Options::default()).unwrap();
    let tallies: Vec<_> = outcomes.iter().map(|it| (it.verdict, it.matches, it.violations, it.undecided)).collect();
    assert_eq!(tallies, [(Verdict::Passed, 5, 1, 1), (Verdict::Violated, 5, 1, 1)]);
}
