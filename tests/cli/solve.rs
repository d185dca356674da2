use serde_json::{Value, json};

use crate::project::{Outcome, Project, example};

fn solve(model: &str, args: &[&str]) -> Outcome {
    Project::new().run(&[&["solve", &example(&format!("models/{model}.yaml")), "--format", "json"], args].concat())
}

fn column(suite: &Value, field: &str) -> Vec<Value> {
    suite["tests"][0]["steps"].as_array().unwrap().iter().map(|step| step[field].clone()).collect()
}

#[test]
fn a_path_gets_its_data() {
    let outcome = solve("account", &["--path", "login_ok, deposit*3,jackpot"]);
    let args = column(&outcome.json(), "args");
    assert_eq!((outcome.status, &args[0]), (0, &json!({"pin": 917751})));
    assert_eq!(args[1..4].iter().map(|args| args["amount"].as_u64().unwrap()).sum::<u64>(), 1337);
}

#[test]
fn every_search_solves_an_easy_path_alike_on_any_number_of_threads() {
    let (project, model) = (Project::new(), example("models/transport.yaml"));
    for search in ["auto", "ga", "ga --local", "sa", "sa --local", "pso", "avm", "random"] {
        let args = [
            vec!["solve", &model, "--path", "t0,t2,t10,t8,t11", "--format", "json", "--search"],
            search.split(' ').collect(),
        ];
        let [one, many] = ["1", "5"]
            .map(|threads| project.command(&args.concat()).env("RAYON_NUM_THREADS", threads).output().unwrap());
        assert!(one.status.success() && one.stdout == many.stdout, "{search}");
    }
}

#[test]
fn waits_keep_their_margin_and_the_test_ends_in_a_final_state() {
    let suite = solve("breaker", &["--path", "first_failure,stale_failure,failure*3,trip"]).json();
    assert_eq!(column(&suite, "wait"), [0, 10100, 0, 0, 0, 0, 30100, 0, 0]);
    assert_eq!(column(&suite, "to").last().unwrap(), "closed");
}

#[test]
fn a_path_without_data_is_a_finding_that_says_whether_it_is_proved() {
    let outcome = solve("account", &["--path", "login_ok,deposit,withdraw_ok,overdrawn"]);
    let blocked = json!({"step": 4, "transition": "overdrawn", "clause": "balance < 0", "line": 19, "proved": true});
    assert_eq!((outcome.status, &outcome.json()["summary"]["blocked"]), (1, &blocked));

    let outcome = solve("account", &["--path", "login_ok", "--search", "random", "--budget", "50"]);
    let summary = &outcome.json()["summary"];
    assert_eq!((outcome.status, &summary["infeasible"]), (1, &json!([])));
    assert!(summary["unknown"][0]["reason"].as_str().unwrap().ends_with("the budget ran out after 50 evaluations"));
}

#[test]
fn reach_gives_the_shortest_test() {
    for (what, steps) in
        [("locked", 0), ("blocked", 3), ("jackpot", 5), ("balance == 999 && tries == 0", 3), ("loyalty", 22)]
    {
        let suite = solve("account", &["--reach", what]).json();
        assert_eq!(suite["summary"]["reached"], json!({"step": steps, "shortest": true}), "{what}");
    }
    let outcome = solve("account", &["--reach", "overdrawn"]);
    assert_eq!((outcome.status, &outcome.json()["summary"]["infeasible"][0]["target"]), (1, &json!("overdrawn")));
}

#[test]
fn a_condition_on_a_clock_survives_the_margins() {
    let model = "initial: s\nclocks: [c]\ntransitions: [{id: go, from: s}]";
    let outcome =
        Project::new().with("m.yaml", model).run(&["solve", "m.yaml", "--reach", "c >= 700", "--format", "json"]);
    assert_eq!(column(&outcome.json(), "wait"), [700]);
}

#[test]
fn trials_report_each_seed() {
    let trials =
        solve("library", &["--path", "borrow,return", "--search", "pso", "--trials", "3", "--seed", "7"]).json();
    assert_eq!(
        Vec::from_iter(trials["trials"].as_array().unwrap().iter().map(|trial| trial["seed"].clone())),
        [7, 8, 9]
    );
}

#[test]
fn mistakes_are_named() {
    solve("account", &["--path", "login_ok,depost"]).refused(&["step 2", "did you mean `deposit`?"]);
    solve("account", &["--path", "deposit"])
        .refused(&["leaves `open`, but a test begins in `locked`", "--reach deposit"]);
    solve("account", &["--path", "login"]).refused(&["login_ok, login_bad, lock_out"]);
    solve("account", &["--path", "login_bad*999999999"]).refused(&["at most 100,000 steps"]);
    solve("account", &["--path", "login_ok", "--local"]).refused(&["--search ga"]);
    solve("account", &["--reach", "jackpt"]).refused(&["did you mean `jackpot`?"]);
    solve("account", &["--reach", "balance = 5"]).refused(&["=="]);
    solve("account", &["--reach", "balanse > 5"]).refused(&["did you mean `balance`?"]);
}

#[test]
fn a_missing_z3_is_named() {
    let project = Project::new();
    let args = ["solve", &example("models/account.yaml"), "--path", "login_ok", "--solver", "z3"];
    let output = project.command(&args).env("PATH", project.path("")).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("pip install z3-solver")
    );
}
