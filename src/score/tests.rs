//! Scores against mutants that are built in full and run plainly. Other modules' tests borrow [`random_mealy`].

use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::explore::tests::random_model;
use crate::generate::{Criterion, Options, generate};
use crate::invariants::parse;
use crate::model::tests::{model, steps};
use crate::model::{Configuration, Data, Model, Parts, Transition, TransitionId};
use crate::mutants::{Half, Selection};
use crate::users::Users;

/// Some transitions are missing, and some models must end where they began.
pub fn random_mealy(seed: u64) -> String {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let (states, mut text) = (random.random_range(2..7), "initial: s0\ntransitions:\n".to_owned());
    for (state, input) in (0..states).flat_map(|state| (0..3).map(move |input| (state, input))) {
        let (output, to) = (random.random_range(0..3u8).saturating_sub(1), random.random_range(0..states));
        if input == 0 || random.random_bool(0.9) {
            text += &format!("- {{from: s{state}, input: i{input}, output: o{output}, to: s{to}}}\n");
        }
    }
    text
}

fn built(mutants: &Mutants, mutant: &Mutant) -> Model {
    let mut parts = Parts::clone(mutants.model);
    let from = parts.transitions[mutant.transition.index()].from;
    parts.transitions[mutant.transition.index()] = Transition { from, ..mutants.faulty(mutant).clone() };
    Model::new(parts).unwrap().hopeful().into_owned()
}

/// Moves a built mutant on by a step of the model, and says whether its reply is right.
fn passes(
    faulty: &Model,
    mutant: &Mutant,
    at: &mut Configuration,
    (id, wanted): (TransitionId, &Transition),
    data: &Data,
) -> bool {
    let mut same: Vec<_> =
        faulty.leaving(at.state).iter().copied().filter(|&own| faulty[own].input == wanted.input).collect();
    same.sort_by_key(|&own| (!(own == mutant.transition && mutant.shifts_trigger), own != id));
    same.into_iter()
        .find(|&own| faulty.step(at, own, data).is_ok())
        .is_some_and(|own| faulty[own].output == wanted.output)
}

fn is_killed(model: &Model, faulty: &Model, mutant: &Mutant, tests: &[Test]) -> bool {
    tests.iter().any(|test| {
        let mut at = faulty.start();
        !test.steps().all(|(id, data)| passes(faulty, mutant, &mut at, (id, &model[id]), data))
    })
}

fn can_be_killed(model: &Model, faulty: &Model, mutant: &Mutant) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![(model.start(), faulty.start())]);
    while let Some(pair) = pending.pop() {
        for (&id, n) in model.leaving(pair.0.state).iter().flat_map(|id| (0..4).map(move |n| (id, f64::from(n)))) {
            let (mut next, data) = (pair.clone(), Data { wait: 0.0, args: vec![n.into()] });
            if model.step(&mut next.0, id, &data).is_ok() {
                if !passes(faulty, mutant, &mut next.1, (id, &model[id]), &data) {
                    return true;
                }
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
        }
    }
    false
}

#[test]
fn kills_and_equivalences_agree_with_plain_runs_of_built_mutants() {
    let (mut killed, mut equivalent) = (0, 0);
    for seed in 0..60 {
        let yaml = if seed % 2 == 0 { random_mealy(seed) } else { random_model(seed) };
        let model = model(&yaml);
        let (mutants, explorer) = (Mutants::new(&model, &Selection::all(0)).unwrap(), Explorer::new(&model, &[], &()));
        let tests = generate(&model, &Options::default(), &()).unwrap().tests;
        let (trial, mut hunter) = (Trial::new(&mutants, &tests), Hunter::new(&mutants, &explorer));
        for mutant in &mutants.list {
            let (faulty, context) =
                (built(&mutants, mutant), format!("{:?} {}\n{yaml}", mutant.transition, mutants.change(mutant)));
            assert_eq!(trial.kills(mutant), is_killed(&model, &faulty, mutant, &tests), "{context}");
            killed += usize::from(trial.kills(mutant));
            if hunter.equivalence(mutant).is_some() {
                assert!(!can_be_killed(&model, &faulty, mutant), "{context}");
                equivalent += 1;
            }
        }
    }
    assert!(killed > 1000 && equivalent > 300, "{killed} {equivalent}");
}

#[test]
fn a_suite_that_covers_mutants_kills_all_that_can_be_killed() {
    for seed in 0..60 {
        let yaml = random_mealy(seed);
        let model = model(&yaml);
        let cover =
            if seed % 3 == 0 { vec![Criterion::Transitions, Criterion::Mutants] } else { vec![Criterion::Mutants] };
        let suite = generate(&model, &Options { cover, seed, ..Options::default() }, &()).unwrap();
        let mutants = Mutants::new(&model, &Selection::all(0)).unwrap();
        for mutant in &mutants.list {
            let faulty = built(&mutants, mutant);
            assert_eq!(
                is_killed(&model, &faulty, mutant, &suite.tests),
                can_be_killed(&model, &faulty, mutant),
                "{yaml}"
            );
        }
        assert_eq!(suite.summary.unknown, [], "{yaml}");
    }
}

#[test]
fn tests_for_mutants_keep_to_final_states_and_the_cap_on_steps() {
    for seed in 0..30 {
        let model = model(&format!("final: [s0]\n{}", random_mealy(seed)));
        let options = Options { cover: vec![Criterion::Mutants], max_steps: Some(6), ..Options::default() };
        let suite = generate(&model, &options, &()).unwrap();
        assert!(suite.tests.iter().all(|test| test.transitions().len() <= 6));
        let mutants = Mutants::new(&model, &Selection::all(0)).unwrap();
        let killed =
            mutants.list.iter().filter(|mutant| is_killed(&model, &built(&mutants, mutant), mutant, &suite.tests));
        assert_eq!(killed.count() as u64, suite.summary.covered);
    }
}

fn survivors(model: &Model, fault: Fault, test: &str) -> Vec<String> {
    let mutants = Mutants::new(model, &Selection { faults: vec![fault], ..Selection::all(0) }).unwrap();
    let trial = Trial::new(&mutants, &[steps(model, test)]);
    mutants.list.iter().filter(|mutant| !trial.kills(mutant)).map(|mutant| mutants.change(mutant)).collect()
}

#[test]
fn times_and_returned_data_give_mutants_away() {
    let model = model(
        "{initial: open, variables: {sum: 0, calls: 0}, transitions: [
          {id: add, from: open, action: sum += 2; calls++, returns: {sum: sum}, takes: 10..20, output: ok},
          {id: close, from: open, after: 1s, output: bye, to: shut}]}",
    );
    assert_eq!(survivors(&model, Fault::Action, "add"), ["leaves out `calls++`", "stores one too many in `calls++`"]);
    assert_eq!(survivors(&model, Fault::Time, "add close"), ["waits half its `1s`"]);
    assert_eq!(survivors(&model, Fault::Time, "+750 add"), ["waits twice its `1s`"]);
}

#[test]
fn halves_are_disjoint_and_make_the_whole() {
    let model = model(&random_mealy(4));
    let names = |half| {
        let mutants = Mutants::new(&model, &Selection { half, ..Selection::all(7) }).unwrap();
        mutants.list.iter().map(|mutant| (mutant.transition, mutants.change(mutant))).collect::<HashSet<_>>()
    };
    let (first, second) = (names(Some(Half::First)), names(Some(Half::Second)));
    assert!(first.is_disjoint(&second) && 3 * first.len().min(second.len()) > names(None).len());
    assert_eq!(&first | &second, names(None));
}

#[test]
fn invariants_kill_what_they_forbid_and_false_alarms_kill_nothing() {
    let model = model(include_str!("../../examples/models/passive.yaml"));
    let mutants = Mutants::new(&model, &Selection::all(0)).unwrap();
    let traffic = Traffic::simulate(&mutants, &[Users::uniform(&model)], 2000, 0, 0).unwrap();
    let invariants = parse(&Source::new("rules", "a -> {x, y}\nwrong: c -> {x}")).unwrap();
    let score = of_invariants(&traffic, &invariants, &()).unwrap();
    // Each of the four transitions on `a` has one mutant that answers `z`.
    assert_eq!(
        (score.all.killed, score.faults[&Fault::Output].killed, &score.false_alarms[..]),
        (4, 4, &["wrong".to_owned()][..])
    );
}
