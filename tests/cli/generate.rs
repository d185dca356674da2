use serde_json::{Value, json};

use crate::project::{Outcome, Project, example};

const DOOR: &str = "
initial: closed
transitions:
  - {id: open, from: closed, to: opened, output: creak, requirements: [R1]}
  - {id: close, from: opened, to: closed}
  - {id: lock, from: closed, to: locked, requirements: [R2]}
  - {id: unlock, from: locked, to: closed}
  - {id: kick, from: locked, to: broken, requirements: [R2, R3]}
";

fn generate(model: &str, options: &[&str]) -> Outcome {
    Project::new().with("m.yaml", model).run(&[&["generate", "m.yaml"], options].concat())
}

fn suite(model: &str, options: &[&str]) -> Value {
    generate(model, &[options, &["--format", "json"]].concat()).json()
}

fn figures<const N: usize>(suite: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| suite["summary"][name].as_f64().unwrap())
}

/// The transitions of each test, with spaces between them.
fn tests(suite: &Value) -> Vec<String> {
    let ids = |test: &Value| {
        let steps = test["steps"].as_array().unwrap();
        steps.iter().map(|step| step["transition"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    suite["tests"].as_array().unwrap().iter().map(ids).collect()
}

#[test]
fn the_text_is_a_table_and_a_summary() {
    let model = "
initial: idle
inputs: {pay: {amount: 5..9}}
transitions:
  - {id: pay, from: idle, to: paid, output: [ok, thanks], returns: {sum: amount}, takes: 0..2s}
  - {id: expire, from: paid, after: 30s, output: \"line\\nbreak\", to: done}
  - {id: ghost, from: attic}
";
    let outcome = generate(model, &[]);
    let expected = "\
test 1: 2 steps from idle
     do              expect                           reach  transition
  1  pay(amount: 5)  ok or thanks {sum: 5} within 2s  paid
  2  wait 30s        line\\nbreak                      done   expire

infeasible: ghost: no path from `idle` leads to `attic`
1 test, 2 steps, cost 3 (optimal)
covered 2 of 3 targets (66.6%), 1 infeasible
";
    assert_eq!((outcome.status, &*outcome.out), (0, expected));
}

#[test]
fn a_file_gets_the_suite_and_the_terminal_its_summary() {
    let project = Project::new();
    let outcome = project.run(&["generate", &example("models/passive.yaml"), "-k", "3", "-o", "suite.json"]);
    assert_eq!(outcome.err, "1 test, 60 steps, cost 61 (optimal)\ncovered 32 of 32 targets (100%)\n");
    let steps = tests(&serde_json::from_str(&project.read("suite.json")).unwrap()).remove(0);
    let steps: Vec<_> = steps.split(' ').collect();
    assert_eq!(steps.windows(3).collect::<std::collections::HashSet<_>>().len(), 32);
}

#[test]
fn final_states_rule_out_dead_ends() {
    let suite = suite(&format!("{DOOR}final: [closed]"), &[]);
    assert_eq!(figures(&suite, ["cost", "lower_bound", "covered"]), [5.0, 5.0, 4.0]);
    let reason = "no final state can be reached from `broken`";
    assert_eq!(suite["summary"]["infeasible"], json!([{"target": "kick", "reason": reason}]));
}

#[test]
fn the_cost_of_a_reset_is_weighed_against_the_way_back() {
    let model = "{initial: a, transitions: [{from: a, to: b, cost: 0.1}, {from: a, to: b, cost: 0.2},
                  {from: a, to: b, cost: 0}, {from: b, to: a, cost: 5}]}";
    let names = ["tests", "cost", "lower_bound"];
    assert_eq!(figures(&suite(model, &[]), names), [2.0, 7.3, 7.3]);
    assert_eq!(figures(&suite(model, &["--reset-cost", "20"]), names), [1.0, 30.3, 30.3]);
}

#[test]
fn states_and_requirements_take_fewer_steps() {
    assert_eq!(tests(&suite(DOOR, &["--cover", "states", "--reset-cost", "2"])), ["open close lock kick"]);
    let both = suite(DOOR, &["--cover", "requirements", "--cover", "States"]);
    assert_eq!(figures(&both, ["targets", "covered", "cost", "lower_bound"]), [7.0, 7.0, 5.0, 5.0]);
    assert_eq!(tests(&suite(&DOOR.replace("[R1]", "[R3]"), &["--cover", "requirements"])), ["lock kick"]);
}

#[test]
fn the_initial_state_needs_a_test_but_no_step() {
    let model = "{initial: a, transitions: [{from: a}]}";
    assert_eq!(figures(&suite(model, &["--cover", "states"]), ["tests", "steps", "covered"]), [1.0, 0.0, 1.0]);
    let nothing = generate(model, &["--cover", "requirements"]);
    assert!(nothing.status == 0 && nothing.err.contains("nothing of this kind"), "{}", nothing.err);
}

#[test]
fn a_test_that_is_shorter_than_k_still_counts() {
    let model = "{initial: a, transitions: [{id: x, from: a, to: z}, {id: y, from: a, to: b}, {id: w, from: b}]}";
    for options in [&["-k", "3"][..], &["-k", "3", "--max-steps", "9"]] {
        let mut tests = tests(&suite(model, options));
        tests.sort();
        assert_eq!(tests, ["x", "y w w w"]);
    }
}

#[test]
fn what_a_cap_puts_out_of_reach_is_a_finding() {
    let capped = suite(DOOR, &["--max-steps", "2"]);
    assert_eq!(figures(&capped, ["tests", "steps", "lower_bound"]), [3.0, 6.0, 9.0]);
    let outcome = generate(DOOR, &["--max-steps", "1"]);
    assert!(outcome.out.contains("unknown: kick: a test for it needs at least 2 steps"), "{}", outcome.out);
    assert_eq!(outcome.status, 1);
}

#[test]
fn the_systems_choices_are_unknown_and_late_timeouts_infeasible() {
    let model = "
initial: a
transitions:
  - {id: heads, from: a, input: toss, output: h, to: b}
  - {id: tails, from: a, input: toss, output: t}
  - {id: beyond, from: b}
  - {id: soon, from: a, after: 1s}
  - {id: late, from: a, after: 2s, to: c}
  - {id: never, from: c}
";
    let suite = suite(model, &[]);
    let names = |list: &str| suite["summary"][list].as_array().unwrap().iter().map(|u| u["target"].clone()).collect();
    assert_eq!(Value::Array(names("unknown")), json!(["heads", "tails", "beyond"]));
    assert_eq!(Value::Array(names("infeasible")), json!(["late", "never"]));
    assert_eq!(tests(&suite), ["soon"]);
    let pairs = generate(model, &["-k", "2"]);
    assert!(
        pairs.out.contains("unknown: soon, tails: the system chooses between `tails` and `heads`"),
        "{}",
        pairs.out
    );
}

#[test]
fn extending_keeps_what_fits_and_adds_what_is_missing() {
    let changed = format!("{}  - {{id: knock, from: closed}}", DOOR.replace("creak", "squeak"));
    let project = Project::new().with("old.yaml", DOOR).with("new.yaml", changed);
    project.run(&["generate", "old.yaml", "--max-steps", "2", "-o", "suite.json"]);
    let old = tests(&serde_json::from_str(&project.read("suite.json")).unwrap());
    let outcome = project.run(&["generate", "new.yaml", "--extend", "suite.json", "-o", "suite.json"]);
    assert!(outcome.err.contains("step 1: its `output` is \"creak\""), "{}", outcome.err);
    assert!(outcome.err.contains("kept 2 tests, added 1 at cost 4 (optimal)"), "{}", outcome.err);
    let new: Value = serde_json::from_str(&project.read("suite.json")).unwrap();
    assert_eq!(tests(&new)[..2], old.into_iter().filter(|test| !test.contains("open")).collect::<Vec<_>>());
    assert_eq!(new["tests"][2]["name"], "test 4");
    assert_eq!(figures(&new, ["covered", "cost", "lower_bound"]), [6.0, 10.0, 8.0]);

    let longer = project.run(&["generate", "new.yaml", "--extend", "suite.json", "-k", "2", "--format", "json"]).json();
    assert_eq!(longer["summary"]["extension"]["kept"], 3);
    assert_eq!(figures(&longer, ["covered"]), figures(&longer, ["targets"]));
}

#[test]
fn an_edge_behind_a_shared_state_is_one_target_from_either_side() {
    let edge = |id, from, to| json!({"id": id, "name": id, "sourceVertexId": from, "targetVertexId": to});
    let vertices = |shared, own| json!([{"id": shared, "name": shared, "sharedState": "S"}, {"id": own, "name": own}]);
    let model = json!({"models": [
        {"name": "A", "startElementId": "a", "vertices": vertices("a", "b"),
         "edges": [edge("ab", "a", "b"), edge("ba", "b", "a")]},
        {"name": "B", "vertices": vertices("c", "d"), "edges": [edge("cd", "c", "d"), edge("dc", "d", "c")]},
    ]});
    let project = Project::new().with("m.json", model.to_string());
    let run = |options: &[&str]| {
        let suite = project.run(&[&["generate", "m.json", "--format", "json"], options].concat()).json();
        figures(&suite, ["targets", "covered", "cost", "lower_bound"])
    };
    assert_eq!(run(&[]), [4.0, 4.0, 5.0, 5.0]);
    assert_eq!(run(&["-k", "2"]), [6.0, 6.0, 10.0, 10.0]);
    assert_eq!(run(&["-k", "2", "--max-steps", "99"]), [6.0, 6.0, 10.0, 10.0]);
    assert_eq!(run(&["--cover", "states"]), [4.0, 4.0, 4.0, 4.0]);
}

#[test]
fn seeds_vary_the_suite_but_not_its_cost() {
    let run = |seed| suite(&std::fs::read_to_string(example("models/passive.yaml")).unwrap(), &["--seed", seed]);
    let suites = ["0", "1", "2", "1"].map(run);
    assert!(suites.iter().all(|suite| suite["summary"]["cost"] == 14));
    assert_eq!(suites[1], suites[3]);
    assert!(suites.iter().any(|suite| tests(suite) != tests(&suites[0])));
}

#[test]
fn a_large_model_gives_the_same_bytes_on_any_number_of_threads() {
    let transition =
        |n: u32| json!({"from": format!("s{}", n / 3), "to": format!("s{}", (n * n / 7 + n / 3 + 1) % 2000)});
    let model = json!({"initial": "s0", "transitions": (0..6000).map(transition).collect::<Vec<_>>()});
    let project = Project::new().with("m.json", model.to_string());
    let run = |threads| project.command(&["generate", "m.json"]).env("RAYON_NUM_THREADS", threads).output().unwrap();
    let (one, three) = (run("1"), run("3"));
    assert!(one.stdout == three.stdout && String::from_utf8_lossy(&one.stdout).contains("(optimal)"));
}

#[test]
fn timings_name_each_phase() {
    let err = generate(DOOR, &["-k", "2", "--timings"]).err;
    let phases: Vec<_> = err.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(phases, ["reading", "listing", "folding", "balancing", "ordering", "checking", "writing"]);
}

#[test]
fn impossible_options_are_refused() {
    let loops = "{initial: a, transitions: [{from: a}, {from: a}]}";
    generate(loops, &["-k", "40"]).refused(&["1,099,511,627,776 walks", "smaller -k"]);
    generate(loops, &["-k", "30", "--max-steps", "99"]).refused(&["1,073,741,824 walks"]);
    generate(loops, &["-k", "0"]).refused(&["-k lies between 1 and 1000"]);
    generate(loops, &["-k", "2", "--cover", "states"]).refused(&["add `transitions`"]);
    generate(loops, &["-k", "3", "--max-steps", "2"]).refused(&["at least 3"]);
    generate(loops, &["--reset-cost", "-1"]).refused(&["between 0 and 1e9"]);
    generate(loops, &["--reset-cost", "NaN"]).refused(&["between 0 and 1e9"]);
    generate(loops, &["--extend", "m.yaml"]).refused(&["m.yaml:1", "a suite is what"]);
}
