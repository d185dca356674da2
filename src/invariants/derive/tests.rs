//! Derived invariants against the monitor, on traffic of the model and of its mutants.

use super::*;
use crate::invariants::{Invariant, monitor, parse};
use crate::model::tests::model;
use crate::mutants::{Mutants, Selection};
use crate::score::tests::random_mealy;
use crate::score::{Traffic, of_invariants};
use crate::source::Source;
use crate::users::Simulator;
use crate::users::tests::users;

const OPTIONS: Options = Options { delta: 0.9, length: 4, support: 20, size: None, tolerance: Time::ZERO };
const PASSIVE: &str = include_str!("../../../examples/models/passive.yaml");

fn read_back(derivation: &Derivation) -> Vec<Invariant> {
    parse(&Source::new("derived", derivation.to_string())).unwrap()
}

fn lines(derivation: &Derivation) -> Vec<&str> {
    derivation.invariants.iter().map(|derived| &*derived.invariant).collect()
}

fn log(model: &Model, events: usize) -> Log {
    let (mut log, mut now) = (Log::default(), Time::ZERO);
    for (session, acts) in Simulator::traffic(model, &Users::uniform(model), events, 0, 0).iter().enumerate() {
        acts.iter().flat_map(|act| &act.event).for_each(|event| event.log(&mut log, &session.to_string(), &mut now));
    }
    log
}

#[test]
fn derived_invariants_raise_no_alarm_on_the_models_own_traffic() {
    let examples = [
        PASSIVE,
        include_str!("../../../examples/models/breaker.yaml"),
        include_str!("../../../examples/models/inres.yaml"),
    ];
    let random = (0..10).flat_map(|seed| [random_mealy(seed), crate::explore::tests::random_model(seed)]);
    for yaml in examples.map(String::from).into_iter().chain(random) {
        let model = model(&yaml);
        let Ok(derivation) = from_model(&model, &[], OPTIONS, &()) else { continue };
        let outcomes = monitor::check(&read_back(&derivation), &log(&model, 2000), Default::default()).unwrap();
        assert!(outcomes.iter().all(|it| it.violations == 0) && outcomes.iter().any(|it| it.matches > 0), "{yaml}");
    }
}

#[test]
fn the_papers_machine_gets_invariants_that_kill_every_mutant() {
    let model = model(PASSIVE);
    let mutants = Mutants::new(&model, &Selection::all(0)).unwrap();
    let traffic = Traffic::simulate(&mutants, &[Users::uniform(&model)], 3000, 0, 0).unwrap();
    let derivation = from_model(&model, &[], OPTIONS, &()).unwrap();
    assert_eq!(lines(&derivation)[0], "a -> {x, y}/[1, 6]");
    assert_eq!(of_invariants(&traffic, &read_back(&derivation), &()).unwrap().all.survived, 0);
}

#[test]
fn delta_takes_the_likeliest_sessions_until_their_chances_reach_it() {
    let workshop = Workshop::new(&model(PASSIVE), Time::ZERO, &()).unwrap();
    let users = users(
        r#"{"next": {"a": 0.25, "c": 0.75}}, {"after": [{"input": "c"}], "next": {"c": 0.2}}, {"after": [{"input": "a"}]}"#,
    );
    let sessions = |delta| Sessions::likeliest(&workshop.machine, &users, delta, 100);
    let claims = |delta| {
        sessions(delta).claims(&workshop.machine).map(|claim| workshop.proved(&claim).unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(claims(0.6), ["c -> {x, z}/[1, 4] |> [1, 4]"]);
    assert_eq!(claims(0.9)[1..], ["a -> {x, y}/[1, 6] |> [1, 6]", "c/x/[4, 4], c -> {x}/[4, 4] |> [8, 8]"]);
    assert!((sessions(0.9).mass - 0.97).abs() < 1e-9);
}

#[test]
fn a_subsumed_invariant_flags_nothing_that_its_better_does_not() {
    let workshop = Workshop::new(&model(&random_mealy(2)), Time::ZERO, &()).unwrap();
    let (machine, mut claims) = (&workshop.machine, workshop.unguided(3, 30, &()));
    let crossed: Vec<Claim> = claims.iter().zip(claims.iter().rev()).flat_map(|(a, b)| a.cross(b, 2)).collect();
    claims.extend(crossed);
    let invariants: Vec<Invariant> = claims.iter().map(|claim| claim.invariant(&machine.names)).collect();
    let options = monitor::Options { examples: usize::MAX, ..Default::default() };
    let outcomes = monitor::check(&invariants, &log(&model(&random_mealy(5)), 600), options).unwrap();
    let flagged: Vec<FxHashSet<u64>> =
        outcomes.iter().map(|it| it.examples.iter().map(|it| it.line).collect()).collect();
    let pairs = (0..claims.len()).flat_map(|a| (0..claims.len()).map(move |b| (a, b)));
    let subsumed: Vec<_> =
        pairs.filter(|&(a, b)| a != b && claims[a].subsumes(&claims[b]) && !flagged[b].is_empty()).collect();
    assert!(subsumed.len() > 5);
    subsumed
        .into_iter()
        .for_each(|(a, b)| assert!(flagged[b].is_subset(&flagged[a]), "{} {}", invariants[a], invariants[b]));
}

#[test]
fn mining_finds_real_dependencies_and_says_that_they_are_unproved() {
    let model = model(
        "{initial: out, transitions: [{from: out, input: login, output: [ok, denied], takes: 5..20, to: in},
          {from: out, input: view, output: 401, takes: 1}, {from: in, input: view, output: 200, takes: 1, to: out}]}",
    );
    let log = log(&model, 3000);
    let derivation = from_log(&log, OPTIONS).unwrap();
    assert!(derivation.to_string().contains("# unproved, support") && !derivation.proved);
    for expected in
        ["login -> {denied, ok}/[0, 30]", "login/ok, view -> {200}/[0, 2]", "view/200, view -> {401}/[0, 2]"]
    {
        assert!(lines(&derivation).contains(&expected), "{derivation}");
    }
    let (runs, invariants) = (Runs::new(&model, &()).unwrap(), read_back(&derivation));
    for (outcome, (invariant, derived)) in monitor::check(&invariants, &log, Default::default())
        .unwrap()
        .iter()
        .zip(invariants.iter().zip(&derivation.invariants))
    {
        assert_eq!((Some(outcome.matches as usize), runs.prove(invariant)), (derived.support, true), "{invariant}");
    }
}
