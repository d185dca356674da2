use crate::project::{Project, example};

#[test]
fn survivors_of_a_tour_are_listed_and_then_killed() {
    let (project, model) = (Project::new(), example("models/inres.yaml"));
    assert_eq!(project.run(&["generate", &model, "-o", "suite.json"]).status, 0);
    let before = project.run(&["mutate", &model, "--suite", "suite.json", "--min-score", "99"]);
    assert_eq!(before.status, 1);
    assert!(before.out.contains("  t2 (from wait)\n") && before.out.contains("not `counter < 4`"), "{}", before.out);

    let score = || project.run(&["mutate", &model, "--suite", "suite.json", "--format", "json"]).json();
    let old = score();
    assert_eq!(old["survivors"].as_array().unwrap().len(), old["survived"]);
    project.run(&["generate", &model, "--extend", "suite.json", "--cover", "mutants", "-o", "suite.json"]);
    let (new, suite) = (score(), serde_json::from_str::<serde_json::Value>(&project.read("suite.json")).unwrap());
    assert!(new["killed"].as_u64() > old["killed"].as_u64());
    assert_eq!((&new["killed"], &new["faults"]["next-state"]["survived"]), (&suite["summary"]["covered"], &0.into()));
}

#[test]
fn an_equivalent_mutant_is_set_aside_with_its_reason() {
    let model =
        "{initial: a, transitions: [{from: a, input: i, output: x, to: b}, {from: b, input: i, output: x, to: a}]}";
    let project = Project::new().with("twins.yaml", model);
    assert_eq!(project.run(&["generate", "twins.yaml", "--cover", "mutants", "-o", "suite.json"]).status, 0);
    let score = project.run(&["mutate", "twins.yaml", "--suite", "suite.json", "--format", "json"]).json();
    assert_eq!((&score["killed"], &score["equivalent"], &score["score"]), (&2.into(), &2.into(), &1.0.into()));
    assert_eq!(score["set_aside"][0]["change"], "goes to `a`, not `b`");
}

#[test]
fn a_suite_of_another_model_is_refused() {
    let project = Project::new();
    project.run(&["generate", &example("models/library.yaml"), "-o", "suite.json"]);
    project
        .run(&["mutate", &example("models/passive.yaml"), "--suite", "suite.json"])
        .refused(&["step 1", "does not fit"]);
}

#[test]
fn an_invariant_that_the_model_violates_is_a_finding_and_kills_nothing() {
    let project = Project::new().with("rules.txt", "wrong: a -> {x}");
    let outcome =
        project.run(&["mutate", &example("models/passive.yaml"), "--invariants", "rules.txt", "--format", "json"]);
    assert_eq!((outcome.status, &outcome.json()["killed"]), (1, &0.into()));
    assert!(outcome.err.contains("violates `wrong`"));
}
