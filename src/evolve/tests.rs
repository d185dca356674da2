//! The paper's third and fourth examples, the sieve against the monitor, and what the searches promise.

use rand::RngExt;

use super::sieve::Sieve;
use super::*;
use crate::invariants::derive::Term;
use crate::invariants::{Window, monitor, parse};
use crate::logs::{Log, NameId, Names};
use crate::model::tests::model;
use crate::mutants::Mutants;
use crate::score::{Traffic, of_invariants};
use crate::source::Source;
use crate::users::Happening;
use crate::users::tests::users;

const PASSIVE: &str = include_str!("../../examples/models/passive.yaml");
const OPTIONS: Options = Options {
    algorithm: Algorithm::Nsga2,
    size: Some(5),
    delta: 0.9,
    gamma: 2,
    selection: Selection::Tournament,
    generations: 8,
    budget: None,
    target: None,
    tolerance: Time::ZERO,
    half: None,
    seed: 0,
};

/// In the manner of the paper's Figure 2. The second kind never begins with `c`.
fn two_kinds_of_user() -> [Users; 2] {
    [
        users(
            r#"{"next": {"c": 0.5, "a": 0.3}}, {"after": [{"input": "c"}], "next": {"c": 0.5, "a": 0.3}}, {"after": [{"input": "a"}], "next": {"a": 0.1, "c": 0.3}}"#,
        ),
        users(
            r#"{"next": {"a": 0.9}}, {"after": [{"input": "a"}], "next": {"c": 0.8}}, {"after": [{"input": "c"}], "next": {"c": 0.6}}"#,
        ),
    ]
}

fn inputs(claim: &Claim, names: &Names) -> String {
    claim
        .body
        .iter()
        .map(|term| format!("{}{}", if term.gap { "*" } else { "" }, &names[term.input.unwrap()]))
        .collect()
}

/// The paper's invariant for the session with these inputs.
fn of_session(workshop: &Workshop, session: &str) -> Claim {
    let sessions = Sessions::likeliest(&workshop.machine, &Users::uniform(&model(PASSIVE)), 1.0, 20);
    sessions.claims(&workshop.machine).find(|claim| inputs(claim, &workshop.machine.names) == session).unwrap()
}

fn children(gamma: usize) -> (Workshop, Vec<Claim>) {
    let workshop = Workshop::new(&model(PASSIVE), Time::ZERO, &()).unwrap();
    let children = paper::cross(&of_session(&workshop, "ccc"), &of_session(&workshop, "acc"), gamma, &workshop.machine);
    (workshop, children)
}

#[test]
fn the_papers_third_example_has_six_children_with_its_chances() {
    let ((workshop, children), [alpha, beta]) = (children(3), two_kinds_of_user());
    let machine = &workshop.machine;
    let named: Vec<String> = children.iter().map(|child| inputs(child, &machine.names)).collect();
    assert_eq!(named, ["c*acc", "cc*acc", "ccc*acc", "a*ccc", "ac*ccc", "acc*ccc"]);
    assert_eq!(workshop.proved(&children[0]).unwrap(), "c/x/[4, 4], *, a/x/[3, 3], c/z/[4, 4], c -> {z}/[1, 1]");
    // After `a/x`, the next `c` gives `z`, so the fourth is vacuous.
    let proved: Vec<bool> = children.iter().map(|child| workshop.proved(child).is_some()).collect();
    assert_eq!(proved, [true, true, true, false, true, true]);
    let has_chance =
        |claim: &Claim, users, chance: f64| (paper::representativity(claim, users, machine) - chance).abs() < 1e-12;
    assert!(has_chance(&of_session(&workshop, "cca"), &alpha, 0.5 * 0.5 * 0.3 * 0.6));
    assert!(has_chance(&of_session(&workshop, "cca"), &beta, 0.0));
    assert!(has_chance(&of_session(&workshop, "ccc"), &alpha, 0.5 * 0.5 * 0.5 * 0.2));
    assert!(has_chance(&children[5], &alpha, (0.3 * 0.3 * 0.5) * (0.5 * 0.5 * 0.5 * 0.2)));
}

#[test]
fn the_papers_fourth_example_keeps_prefixes_of_two_steps() {
    let (workshop, children) = children(2);
    let named: Vec<String> = children.iter().map(|child| inputs(child, &workshop.machine.names)).collect();
    assert_eq!(named, ["c*acc", "cc*acc", "a*ccc", "ac*ccc"]);
    // Which is why this crossover cannot find a new fault.
    assert!(children[..2].iter().all(|child| of_session(&workshop, "acc").subsumes(child)));
}

#[test]
fn the_sieve_agrees_with_the_monitor() {
    let (random, mut names) = (&mut ChaCha8Rng::seed_from_u64(0), Names::default());
    let [a, b, c, x, y] = ["a", "b", "c", "x", "y"].map(|name| names.intern(name));
    let (mut sieve, mut logs) = (Sieve::default(), Vec::new());
    for _ in 0..12 {
        let (mut log, mut now) = (Log::default(), Time::ZERO);
        for session in ["1", "2"] {
            // `c` is rare, so that gaps cross words.
            let event = |_| Happening {
                input: if random.random_bool(0.02) { "c" } else { ["a", "b"][random.random_range(0..2)] }.into(),
                output: ["x", "x", "x", "y", ""][random.random_range(0..5)].into(),
                wait: Time::ZERO,
                took: Time(random.random_range(0..4)),
            };
            let events: Vec<Happening> = (0..[3, 63, 64, 200][logs.len() % 4]).map(event).collect();
            events.iter().for_each(|event| event.log(&mut log, session, &mut now));
            sieve.push(&events, &mut names);
        }
        sieve.end_lane();
        logs.push(log);
    }
    let template = of_session(&Workshop::new(&model(PASSIVE), Time::ZERO, &()).unwrap(), "a");
    for _ in 0..150 {
        let mut claim = Claim { body: Vec::new(), total: Window::ANY, ..template.clone() };
        let mut some = |all: &[NameId]| all.get(random.random_range(0..=all.len())).copied();
        let (length, takes) = (some(&[a, b, c]).map_or(4, NameId::index), [Window::ANY, Window::up_to(Time(2))]);
        for position in 0..length {
            let (input, output) = (some(&[a, b, c]), some(&[x, y]));
            let term = Term {
                gap: position > 0 && input.is_some() && some(&[a]).is_some(),
                input,
                output,
                takes: takes[some(&[a]).iter().len()],
            };
            claim.body.push(if position + 1 == length { term.as_last() } else { term });
        }
        (claim.reply.outputs, claim.reply.takes) =
            (some(&[x, y]).map(|output| vec![output]), takes[some(&[a]).iter().len()]);
        let (invariant, marks, violated) =
            ([claim.invariant(&names)], sieve.matches(&claim.body), sieve.violated(&claim));
        for (lane, log) in logs.iter().enumerate() {
            let outcome = monitor::check(&invariant, log, Default::default()).unwrap().remove(0);
            let matches: u32 = marks[sieve.lanes[lane].clone()].iter().map(|word| word.count_ones()).sum();
            assert_eq!(
                (u64::from(matches), violated[lane]),
                (outcome.matches, outcome.violations > 0),
                "{}",
                invariant[0]
            );
        }
    }
}

#[test]
fn nsga_puts_fronts_in_order_and_their_ends_first() {
    let points: [&[f64]; 6] = [&[1.0, 1.0], &[5.0, 5.1], &[0.0, 9.0], &[9.0, 0.0], &[5.1, 5.0], &[4.9, 5.2]];
    let order = nsga::order(&points);
    assert_eq!((order[0] + order[1], &order[4..]), (5, &[1, 0][..]));
}

#[test]
fn the_default_leaves_fewer_unseen_mutants_alive_than_the_paper() {
    let (model, selection) = (model(PASSIVE), crate::mutants::Selection::all(0));
    let mutants = Mutants::new(&model, &crate::mutants::Selection { half: Some(Half::Second), ..selection }).unwrap();
    let users = two_kinds_of_user();
    let traffic = Traffic::simulate(&mutants, &users, 2000, 0, 0).unwrap();
    let [default, paper] = [Algorithm::Nsga2, Algorithm::Paper].map(|algorithm| {
        let options = Options { algorithm, size: Some(20), half: Some(Half::First), generations: 3, ..OPTIONS };
        let invariants =
            parse(&Source::new("evolved", evolve(&model, &users, &options, &()).unwrap().to_string())).unwrap();
        let score = of_invariants(&traffic, &invariants, &()).unwrap();
        assert!(invariants.len() <= 20 && score.false_alarms.is_empty());
        score.all.survived
    });
    assert!(2 * default < paper, "{default} {paper}");
}

#[test]
fn the_front_has_no_dominated_point_and_the_best_never_gets_worse() {
    let evolution = evolve(&model(PASSIVE), &two_kinds_of_user(), &OPTIONS, &()).unwrap();
    let objectives = |point: &Point| [&[point.faults, -(point.size as f64)][..], &point.representativity].concat();
    let front: Vec<Vec<f64>> = evolution.front.iter().map(objectives).collect();
    assert!(front.len() >= 5 && front.iter().all(|a| front.iter().all(|b| !nsga::dominates(a, b))));
    assert!(evolution.generations.is_sorted_by(|a, b| a.faults <= b.faults));
    assert_eq!(evolution.front[evolution.chosen].faults, evolution.generations[8].faults);
}

#[test]
fn the_papers_algorithm_stops_in_each_of_its_ways() {
    struct Impatient;
    impl Watch for Impatient {
        fn progress(&self, phase: &str, _: u64, _: u64) {
            IS_OVER.fetch_or(phase == "evolving", std::sync::atomic::Ordering::Relaxed);
        }

        fn interrupted(&self) -> bool {
            IS_OVER.load(std::sync::atomic::Ordering::Relaxed)
        }
    }
    static IS_OVER: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

    let (model, users, paper) =
        (model(PASSIVE), two_kinds_of_user(), Options { algorithm: Algorithm::Paper, ..OPTIONS });
    let stop = |options: Options, watch: &dyn Watch| {
        evolve(&model, &users, &options, watch).map(|it| (it.stop, it.generations.len(), it.invariants.len())).unwrap()
    };
    assert_eq!(stop(Options { selection: Selection::Random, ..paper }, &()), (Stop::Generations, 9, 5));
    assert_eq!(stop(Options { budget: Some(6), ..paper }, &()), (Stop::Budget, 1, 3));
    assert_eq!(stop(Options { target: Some(0.1), ..paper }, &()), (Stop::Target, 1, 5));
    assert_eq!(stop(paper, &Impatient), (Stop::Interrupted, 1, 5));
}
