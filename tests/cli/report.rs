//! The data in the page. The page itself is tested in a browser, in `tests/live/test_report.py`.

use serde_json::{Value as Json, json};

use crate::project::{Project, example};

const LAMP: &str = "{name: lamp, initial: dark, transitions: [
    {id: light, from: dark, to: lit}, {id: dim, from: lit}, {id: douse, from: lit, to: dark}]}";

fn data(page: &str) -> Json {
    let (_, rest) = page.split_once(r#"<script type="application/json" id="data">"#).expect(page);
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn column(rows: &Json, field: &str) -> Json {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

/// The results of shard `index` of 3, in which `douse` fails after these steps.
fn shard(index: usize, steps: &[&str]) -> String {
    let done: Vec<Json> = steps.iter().chain(&["douse"]).map(|id| json!({"transition": id})).collect();
    let results = json!({"format": 1, "model": "lamp", "shard": [index, 3], "passed": 0, "transitions": 3,
        "covered": steps.iter().map(|id| (id.to_string(), json!(1))).collect::<serde_json::Map<_, _>>(),
        "missed": [{"transition": "dim", "gap": "blocked", "reason": "no way"},
                   {"transition": "douse", "gap": "failed", "reason": "it stays lit"}],
        "failures": [{"reason": "it stays lit", "kind": "error", "transition": "douse", "steps": done}],
        "tests": [{"name": "test 1", "outcome": "failed", "failure": 0, "steps": done}]});
    results.to_string()
}

#[test]
fn a_saved_suite_gives_the_same_page_as_the_option() {
    let (project, model) = (Project::new(), example("models/account.yaml"));
    project.run(&["generate", &model, "-o", "suite.json", "--report", "report.html"]);
    assert_eq!(project.run(&["report", "suite.json", &model]).out, project.read("report.html"));
    let data = data(&project.read("report.html"));
    let transitions = data["transitions"].as_array().unwrap();
    let uncovered: Vec<_> = transitions.iter().filter(|it| it["status"] != "covered").collect();
    assert_eq!(
        json!([uncovered.len(), uncovered[0]["id"], uncovered[0]["status"]]),
        json!([1, "overdrawn", "infeasible"])
    );
}

#[test]
fn shards_merge_and_a_missing_one_is_named() {
    let project = Project::new()
        .with("m.yaml", LAMP)
        .with("1.json", shard(1, &["light", "dim"]))
        .with("3.json", shard(3, &["light"]));
    let data = data(&project.run(&["report", "m.yaml", "1.json", "3.json"]).out);
    assert_eq!(column(&data["transitions"], "status"), json!(["covered", "covered", "failed"]));
    assert_eq!(column(&data["transitions"], "count"), json!([2, 1, 0]));
    assert_eq!(column(&data["failures"], "length"), json!([2]));
    assert_eq!(column(&data["tests"], "name"), json!(["test 1 (shard 1)", "test 1 (shard 3)"]));
    assert_eq!(data["notes"], json!(["This shows 2 of 3 shards. Missing: 2."]));
    project.run(&["report", "m.yaml", "1.json", "1.json"]).refused(&["shard 1 of 3 is given twice"]);
}

#[test]
fn a_plan_does_not_cover_what_a_run_did_not() {
    let project = Project::new().with("m.yaml", LAMP).with("run.json", shard(1, &["light"]));
    project.run(&["generate", "m.yaml", "-o", "suite.json"]);
    let data = data(&project.run(&["report", "m.yaml", "suite.json", "run.json"]).out);
    assert_eq!(column(&data["transitions"], "status"), json!(["covered", "unknown", "failed"]));
}

#[test]
fn an_infeasible_state_is_no_verdict_on_a_transition_of_its_name() {
    let model = "{initial: a, transitions: [{id: b, from: a}, {id: go, from: a, to: c}, {id: back, from: b, to: a}]}";
    let project = Project::new().with("m.yaml", model);
    project.run(&["generate", "m.yaml", "--cover", "states", "--report", "report.html"]);
    assert_eq!(
        column(&data(&project.read("report.html"))["transitions"], "status"),
        json!(["untested", "covered", "untested"])
    );
}

#[test]
fn results_must_fit_their_model() {
    let project = Project::new().with("m.yaml", LAMP.replace("dim", "fade")).with("run.json", shard(1, &["light"]));
    project
        .run(&["report", "m.yaml", "run.json", "-o", "report.html"])
        .refused(&["run.json: the model has no transition `dim`"]);
    project.run(&["report", "run.json"]).refused(&["name the model too"]);
    let project = project.with("cut.json", &shard(1, &[])[..80]);
    project.run(&["report", "m.yaml", "cut.json"]).refused(&["invalid JSON", "cut.json"]);
    assert!(!project.path("report.html").exists());
}

#[test]
fn a_saved_log_gives_the_same_findings_as_the_option() {
    let project = Project::new().with("log.csv", "input,output,duration\npay,ok,5\npay,ok,12.5\n");
    project.run(&["monitor", "log.csv", "-e", "pay -> ok within 10ms", "-o", "found.json", "--report", "report.html"]);
    let (direct, saved) = (data(&project.read("report.html")), data(&project.run(&["report", "found.json"]).out));
    assert_eq!(direct["logs"], saved["logs"]);
    assert_eq!(saved["logs"][0]["invariants"][0]["examples"][0]["missed"][0]["observed"], 12.5);
}

#[test]
fn no_name_can_end_an_element() {
    let name = "</script></title></template><!--{{script}}";
    let model = json!({"name": name, "initial": name, "transitions": [{"id": name, "from": name}]});
    let page = Project::new().with("m.json", model.to_string()).run(&["report", "m.json"]).out;
    assert_eq!(data(&page)["title"], name);
    assert_eq!((page.matches("</script>").count(), page.matches("</template>").count()), (2, 1));
    assert!(!page.contains("<!--"));
}

#[test]
fn a_score_and_a_search_are_the_same_from_their_files() {
    let model = example("models/passive.yaml");
    let project = Project::new().with("suite.json", r#"{"tests": [{"steps": [{"transition": "t0"}]}]}"#);
    let mutate = ["mutate", &model, "--suite", "suite.json"];
    let evolve = ["invariants", "evolve", &model, "--generations", "1"];
    for (command, field) in [(&mutate[..], "scores"), (&evolve, "searches")] {
        project.run(&[command, &["-o", "results.json", "--report", "report.html"]].concat());
        let direct = data(&project.read("report.html"));
        assert_eq!(direct[field].as_array().unwrap().len(), 1);
        assert_eq!(direct, data(&project.run(&["report", &model, "results.json"]).out));
    }
}
