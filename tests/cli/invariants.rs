use crate::project::{Project, example};

#[test]
fn verify_gives_each_verdict_and_a_trace_that_monitor_flags() {
    let rules = "good: a -> {x, y}\nbad: a -> {x}\nidle: aa -> {x}\n";
    let (project, model) = (Project::new().with("rules.txt", rules), example("models/passive.yaml"));
    let outcome = project.run(&["invariants", "verify", "rules.txt", "--model", &model, "--format", "json"]);
    let all = &outcome.json()["invariants"];
    assert_eq!([0, 1, 2].map(|at| all[at]["verdict"].as_str().unwrap()), ["holds", "refuted", "vacuous"]);
    assert_eq!((outcome.status, &all[2]["reason"]), (1, &"the model has no input aa; did you mean `a`?".into()));
    let project = project.with(
        "trace.jsonl",
        all[1]["trace"].as_array().unwrap().iter().map(|step| format!("{step}\n")).collect::<String>(),
    );
    let report = project
        .run(&["monitor", "trace.jsonl", "--invariants", "rules.txt", "--model", &model, "--format", "json"])
        .json();
    assert_eq!((&report["invariants"][1]["violations"], &report["model"]["unexplained"]), (&1.into(), &0.into()));
    assert_eq!(project.run(&["invariants", "verify", "-e", "c -> {x, z}", "--model", &model]).status, 0);
}

#[test]
fn all_that_derive_and_evolve_write_holds() {
    let (project, model) = (Project::new(), example("models/inres.yaml"));
    project.run(&["users", "--simulate", &model, "--sessions", "30", "-o", "log.csv"]);
    project.run(&["users", "log.csv", "-o", "site.json"]);
    for job in [
        &["derive"][..],
        &["derive", "--users", "site.json", "--delta", "0.05"],
        &["evolve", "--generations", "3"],
        &["evolve", "--algorithm", "paper", "--delta", "0.05"],
        &["evolve", "--algorithm", "random"],
    ] {
        let made =
            project.run(&[&["invariants"], job, &["--model", &model, "--size", "6", "-o", "rules.txt"]].concat());
        assert_eq!(made.status, 0, "{}", made.err);
        let verified = project.run(&["invariants", "verify", "rules.txt", "--model", &model, "--format", "json"]);
        assert_eq!(verified.status, 0, "{job:?}: {}", verified.out);
        assert!(verified.json()["invariants"].as_array().unwrap().len() <= 6);
    }
    assert!(project.run(&["invariants", "derive", "--log", "log.csv"]).out.contains("# unproved, support"));
}

#[test]
fn evolve_gives_the_same_bytes_on_any_number_of_threads() {
    let (project, model) = (Project::new(), example("models/passive.yaml"));
    let run = |threads| {
        project
            .command(&["invariants", "evolve", &model, "--generations", "5"])
            .env("RAYON_NUM_THREADS", threads)
            .output()
            .unwrap()
            .stdout
    };
    assert!(String::from_utf8(run("1")).unwrap().contains("<- chosen"));
    assert_eq!(run("1"), run("3"));
}

#[test]
fn a_model_without_outputs_has_no_invariants() {
    let project = Project::new().with("mute.yaml", "{initial: s, transitions: [{from: s, input: a}]}");
    for command in ["derive", "evolve"] {
        project.run(&["invariants", command, "--model", "mute.yaml"]).refused(&["no invariant can be made"]);
    }
}
