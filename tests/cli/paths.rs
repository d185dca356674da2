use std::collections::BTreeSet;

use serde_json::json;

use crate::project::{Project, example};

#[test]
fn paths_are_distinct_and_stand_in_their_tests_after_a_preamble() {
    let (project, model) = (Project::new(), example("models/inres.yaml"));
    let outcome =
        project.run(&["paths", &model, "--from", "sending", "--length", "50", "--count", "4", "--format", "json"]);
    let (suite, mut distinct) = (outcome.json(), BTreeSet::new());
    for (path, test) in suite["summary"]["paths"].as_array().unwrap().iter().zip(suite["tests"].as_array().unwrap()) {
        let (preamble, steps) =
            test["steps"].as_array().unwrap().split_at(path["first_step"].as_u64().unwrap() as usize - 1);
        assert_eq!(preamble.last().unwrap()["to"], "sending");
        assert_eq!(json!(Vec::from_iter(steps.iter().map(|step| &step["transition"]))), path["transitions"]);
        distinct.insert(path["transitions"].to_string());
    }
    assert_eq!((outcome.status, distinct.len()), (0, 4));
}

#[test]
fn the_papers_searches_give_the_same_on_any_number_of_threads() {
    let (project, model) = (Project::new(), example("models/inres.yaml"));
    for search in ["ga1", "ga2", "random"] {
        let args = ["paths", &model, "--from", "connected", "--length", "3", "--search", search];
        let [one, many] =
            ["1", "5"].map(|threads| project.command(&args).env("RAYON_NUM_THREADS", threads).output().unwrap());
        assert!(one.status.success() && one.stdout == many.stdout, "{search}");
    }
}

const SHORT: &str = "initial: a\nvariables: {n: 0}\ntransitions:
- {id: once, from: a, guard: n < 2, action: n++, ranks: {temporal: 7}}
- {id: never, from: a, guard: n > 5, to: b}";

#[test]
fn where_there_is_no_path_that_is_a_finding() {
    let project = Project::new().with("m.yaml", SHORT);
    for args in [["--from", "a", "--length", "3"], ["--from", "b", "--length", "1"]] {
        let outcome = project.run(&[&["paths", "m.yaml"], &args[..]].concat());
        assert!(outcome.status == 1 && outcome.out.contains("infeasible"), "{}", outcome.out);
    }
    let outcome = project.run(&["paths", "m.yaml", "--length", "2", "--count", "3"]);
    assert!(
        outcome.status == 0 && outcome.out.contains("a further path of 2 steps from a: it is proved"),
        "{}",
        outcome.out
    );
}

#[test]
fn ranks_are_shown_and_the_model_overrides_them() {
    let ranks = Project::new().with("m.yaml", SHORT).run(&["paths", "m.yaml", "--ranks", "--format", "json"]).json();
    assert_eq!(ranks["ranks"][0], json!({"transition": "once", "feasibility": 3, "temporal": 7}));
}

#[test]
fn mistakes_are_named() {
    let project = Project::new().with("m.yaml", SHORT);
    project.run(&["paths", "m.yaml", "--from", "nowhere", "--length", "1"]).refused(&["no state `nowhere`", "a, b"]);
    project.run(&["paths", "m.yaml", "--length", "0"]).refused(&["--length lies between"]);
    project.run(&["paths", "m.yaml", "--length", "9", "--count", "99999999999"]).refused(&["--count"]);
}

#[test]
fn paths_keep_out_of_a_state_that_no_test_can_leave() {
    let model = "{initial: home, final: [home], variables: {n: 1}, transitions: [{id: work, from: home, action: n++},
        {from: home, after: 2s, to: away}, {from: away, after: 1s}, {from: away, guard: n * 2 == 0, to: home}]}";
    let found = Project::new().with("m.yaml", model).run(&["paths", "m.yaml", "--length", "3", "--format", "json"]);
    assert_eq!(found.json()["summary"]["paths"][0]["transitions"], serde_json::json!(["work", "work", "work"]));
}
