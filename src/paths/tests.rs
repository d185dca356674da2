use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::*;
use crate::model::{Configuration, Data};
use crate::script::Value;

fn example(name: &str) -> Model {
    Model::load(format!("{}/examples/models/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn request(from: &str, length: usize, count: usize, search: PathSearch) -> Request {
    Request { from: Some(from.into()), length, count, search, attempts: 20, budget: 1000, margin: 100.0, seed: 0 }
}

/// The fitness and the number of distinct transitions of each path that is returned.
fn found(model: &Model, request: &Request) -> Vec<(i64, usize)> {
    let suite = fittest(model, request, &()).unwrap();
    let paths = suite.summary.details["paths"].as_array().unwrap().iter().zip(&suite.tests);
    let checked = paths.map(|(path, test)| {
        let first = path["first_step"].as_u64().unwrap() as usize - 1;
        let steps = &test.transitions()[first..first + request.length];
        assert_eq!(Some(&*model[model[steps[0]].from].name), request.from.as_deref());
        (path["fitness"].as_i64().unwrap(), BTreeSet::from_iter(steps).len())
    });
    checked.collect()
}

/// Where a transition can lead with the first two values of each argument, and the waits given.
fn successors(model: &Model, at: &Configuration, id: TransitionId, waits: &[f64]) -> Vec<Configuration> {
    let values = |index: usize| {
        model
            .parameters(id)
            .iter()
            .map(move |own| own.domain.members(2).map_or(Value::Number(1.0), |all| all[index].clone()))
    };
    let all = waits.iter().flat_map(|&wait| [0, 1].map(|index| Data { wait, args: values(index).collect() }));
    let take = |data: Data| {
        let mut next = at.clone();
        model.step(&mut next, id, &data).is_ok().then_some(next)
    };
    // With these guards, waiting longer than needed never opens a way that a later wait would not.
    all.filter_map(take).take(1).collect()
}

#[test]
fn the_fittest_paths_are_those_that_enumeration_finds() {
    for (model, waits) in [(example("inres"), &[0.0][..]), (example("breaker"), &[0.0, 10_001.0, 30_000.0])] {
        let penalties: Vec<i64> = ranks(&model).iter().map(|rank| rank.penalty() as i64).collect();
        let mut reachable = FxHashSet::from_iter([model.start()]);
        for _ in 0..10 {
            let steps = reachable.iter().flat_map(|at| model.leaving(at.state).iter().map(move |&id| (at, id)));
            let next: Vec<_> = steps.flat_map(|(at, id)| successors(&model, at, id, waits)).collect();
            reachable.extend(next);
        }
        for state in model.state_ids() {
            let starts: FxHashSet<_> = reachable.iter().filter(|at| at.state == state).cloned().collect();
            let mut paths = BTreeMap::from([(Vec::new(), starts)]);
            for length in 1..=8 {
                for (path, ends) in std::mem::take(&mut paths) {
                    for (at, &id) in ends.iter().flat_map(|at| model.leaving(at.state).iter().map(move |id| (at, id))) {
                        for next in successors(&model, at, id, waits) {
                            paths.entry([&path[..], &[id]].concat()).or_default().insert(next);
                        }
                    }
                }
                let score = |path: &Vec<TransitionId>| {
                    (path.iter().map(|id| penalties[id.index()]).sum(), BTreeSet::from_iter(path).len())
                };
                let mut best: Vec<(i64, usize)> = paths.keys().map(score).collect();
                best.sort_by_key(|&(fitness, variety)| (fitness, usize::MAX - variety));
                let (name, count) = (&model[state].name, [1, 3][length % 2]);
                best.truncate(count);
                assert_eq!(
                    found(&model, &request(name, length, count, PathSearch::Auto)),
                    best,
                    "{name}, length {length}"
                );
            }
        }
    }
}

#[test]
fn earlier_data_is_changed_for_a_fitter_path() {
    let model = crate::model::tests::model(
        "initial: s\nvariables: {sum: 0}\ninputs: {add: {x: 1..500}}\ntransitions:
- {id: add, from: s, action: sum += x, ranks: {feasibility: 9}}
- {id: win, from: s, guard: sum == 777, action: sum = 0, to: t}
- {id: back, from: t, ranks: {feasibility: 1}, to: s}",
    );
    assert_eq!(found(&model, &request("s", 2, 1, PathSearch::Auto)), [(5, 2)]);
}

#[test]
fn the_genetic_algorithms_succeed_where_random_sequences_are_invalid() {
    let inres = example("inres");
    let successes = |search| {
        fittest(&inres, &request("connected", 8, 1, search), &()).unwrap().summary.details["successes"].as_u64()
    };
    assert!(successes(PathSearch::Random) < successes(PathSearch::Ga1).min(successes(PathSearch::Ga2)));
}

#[test]
fn ranks_grow_with_the_guard_and_fall_with_the_timing() {
    let inres = example("inres");
    let ranks: Vec<_> = ranks(&inres).iter().map(|rank| (rank.feasibility, rank.temporal)).collect();
    assert_eq!(
        [ranks[0], ranks[2], ranks[5], ranks[7], ranks[11]],
        [(0.0, 5.0), (3.0, 0.0), (7.0, 4.0), (4.0, 4.0), (0.0, 4.0)]
    );
}

#[test]
fn paths_with_many_configurations_leave_room_for_others() {
    assert_eq!(found(&example("account"), &request("locked", 30, 100, PathSearch::Auto)).len(), 100);
}
