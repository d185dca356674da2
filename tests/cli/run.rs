//! Adapters here are shell scripts. The libraries, and real systems, are tested under `tests/live`.
#![cfg(unix)]

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::{Outcome, Project};

const MODEL: &str = "name: lamp\ninitial: dark\ntransitions:
  - {id: press, from: dark, output: ok, to: lit}
  - {id: break, from: lit, output: ok, to: broken}
  - {id: mend, from: lit, output: ok, to: mended}\n";

/// An adapter that does as the model says, except on `mend`.
fn project(on_mend: &str) -> Project {
    let script = format!(
        "while read -r line; do case $line in
           *reset*) echo '{{}}' ;;
           *'\"mend\"'*) {on_mend} ;;
           *) echo '{{\"output\": \"ok\"}}' ;;
         esac; done"
    );
    Project::new().with("lamp.yaml", MODEL).with("the adapter.sh", script)
}

fn run(project: &Project, options: &[&str]) -> Outcome {
    project.run(&[&["run", "lamp.yaml", "--command", "sh 'the adapter.sh'"], options].concat())
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(20), "{what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn has_ended(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_none_or(|state| *state == b'Z')
}

#[test]
fn a_failure_is_shown_saved_and_replayed_by_its_command() {
    let project = project(r#"printf '%s\n' '{"output": 500, "note": "see\nthe log"}'"#);
    let outcome = run(&project, &["--junit", "out.xml", "--log", "log.jsonl"]);
    assert_eq!(outcome.status, 1, "{}", outcome.err);
    for phrase in
        ["`mend` should output `ok`, but the output was `500`", "note: see\n", "steady", "1 test passed, 1 failed"]
    {
        assert!(outcome.out.contains(phrase), "{}", outcome.out);
    }
    let junit = project.read("out.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(["tests", "failures"].map(|count| junit.root_element().attribute(count)), [Some("2"), Some("1")]);
    let watched = project.run(&["monitor", "log.jsonl", "--model", "lamp.yaml"]);
    assert!(watched.status == 1 && watched.out.contains("the output was `500`"), "{}", watched.out);
    let line = outcome.out.split("replay: traipse").nth(1).unwrap().lines().next().unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("\"$0\" {line} --format json"), env!("CARGO_BIN_EXE_traipse")])
        .current_dir(project.path(""));
    let replayed: serde_json::Value = serde_json::from_slice(&shell.output().unwrap().stdout).unwrap();
    assert_eq!((&replayed["passed"], &replayed["failed"]), (&0.into(), &1.into()));
    assert_eq!(replayed["failures"][0]["steps"].as_array().unwrap().len(), 2);
}

#[test]
fn a_broken_adapter_is_named_with_its_standard_error() {
    for (on_mend, phrase) in [
        ("exit 3", "ended without replying (exit status: 3)"),
        ("sleep 60 & exit 3", "ended without replying (exit status: 3)"),
        ("echo Starting up", "stray text: Starting up"),
        (r#"echo '{"output": '"#, "reply is not valid"),
        (r#"echo '{"took": "long"}'"#, "reply is not valid (invalid type"),
        (r#"yes '{"output": "ok"}'"#, "stray text"),
        ("cat /dev/zero", "more than 16 MiB"),
    ] {
        let outcome = run(&project(&format!("echo it hurts >&2; {on_mend}")), &[]);
        outcome.refused(&[phrase, "it hurts", r#""transition":"mend""#]);
    }
    run(&project("yes noise >&2"), &["--timeout", "1s"]).refused(&["did not reply within 1s", "noise"]);
    project("").run(&["run", "lamp.yaml", "--command", "no-such-adapter"]).refused(&["exit status: 127", "not found"]);
}

#[test]
fn a_signal_leaves_no_process_and_ctrl_c_keeps_the_results() {
    let suite = r#"{"tests": [{"steps": [{"transition": "press"}]}, {"steps": [{"transition": "press"}, {"transition": "mend"}]}]}"#;
    for signal in ["-INT", "-TERM", "-KILL"] {
        let project = project("trap '' TERM; sleep 60 & echo $! > new; mv new pid; wait").with("suite.json", suite);
        let arguments =
            ["run", "lamp.yaml", "--suite", "suite.json", "--command", "sh 'the adapter.sh'", "-o", "out.json"];
        let mut traipse = project.command(&arguments).stderr(Stdio::null()).spawn().unwrap();
        eventually("the adapter should start", || project.path("pid").exists());
        Command::new("kill").args([signal, &traipse.id().to_string()]).status().unwrap();
        let status = traipse.wait().unwrap();
        eventually("the adapter's child should end", || has_ended(&project.read("pid")));
        if signal != "-KILL" {
            let results: serde_json::Value = serde_json::from_str(&project.read("out.json")).unwrap();
            assert_eq!(
                (status.code(), &results["passed"], &results["stopped"]),
                (Some(2), &1.into(), &"interrupted".into())
            );
        }
    }
}

#[test]
fn each_job_has_its_own_adapter() {
    let meet = r#"touch "worker $TRAIPSE_WORKER"; until [ -e "worker 0" -a -e "worker 1" ]; do sleep 0.01; done; "#;
    let project = project(r#"echo '{"output": "ok"}'"#);
    let outcome =
        project.run(&["run", "lamp.yaml", "-j", "2", "--format", "json", "--command", &format!("{meet} sh the*.sh")]);
    assert_eq!((outcome.status, &outcome.json()["passed"]), (0, &2.into()));
}

#[test]
fn a_suite_that_no_longer_fits_is_refused_before_anything_runs() {
    let project = project("");
    project.run(&["generate", "lamp.yaml", "-o", "suite.json"]);
    let project = project.with("lamp.yaml", MODEL.replace("ok, to: mended", "fine, to: mended"));
    run(&project, &["--suite", "suite.json"])
        .refused(&["step 2 (`mend`)", r#"its `output` is "ok", but the model now gives "fine""#]);
    run(&project, &["--shard", "3/2"]).refused(&["no shard 3 of 2"]);
    run(&project, &["--junit", "nowhere/out.xml"]).refused(&["there is no folder nowhere"]);
}
