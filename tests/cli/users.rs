use crate::project::{Project, example};

#[test]
fn simulated_logs_fit_their_models() {
    let project = Project::new();
    for (name, log) in
        [("account", "log.csv"), ("breaker", "log.jsonl"), ("inres", "log.csv"), ("library", "log.jsonl")]
    {
        let model = example(&format!("models/{name}.yaml"));
        assert_eq!(project.run(&["users", "--simulate", &model, "--sessions", "8", "-o", log]).status, 0);
        let outcome = project.run(&["monitor", log, "--model", &model, "--format", "json"]);
        assert_eq!((outcome.status, &outcome.json()["sessions"]), (0, &8.into()), "{name}: {}", outcome.out);
    }
}

#[test]
fn a_learned_model_is_saved_and_drives_a_simulation() {
    let project = Project::new().with("site.csv", "session,input,output\n1,a,x\n2,a,x\n1,c,z\n");
    assert_eq!(project.run(&["users", "site.csv", "-o", "site.users"]).status, 0);
    assert!(project.read("site.users").starts_with("{\"format\":1,\"name\":\"site.csv\""));
    assert!(
        project
            .run(&["users", "site.csv", "--format", "text"])
            .out
            .contains("after a / x (2 visits)\n   50.0%  c\n   50.0%  (stop)")
    );
    let log = project
        .run(&["users", "--simulate", &example("models/passive.yaml"), "--users", "site.users", "--format", "csv"])
        .out;
    assert_eq!((log.matches(",a,x,").count(), log.matches(",c,x,").count()), (1000, 0));
    project
        .run(&["users", "--simulate", &example("models/library.yaml"), "--users", "site.users"])
        .refused(&["lacks 2 of the 2 inputs"]);
}

#[test]
fn simulated_sessions_keep_what_a_timeout_ensures() {
    let model =
        "{initial: a, transitions: [{id: order, from: a, to: b}, {from: b, after: 2s, output: confirmed, to: a}]}";
    let project = Project::new().with("m.yaml", model);
    project.run(&["users", "--simulate", "m.yaml", "--sessions", "50", "-o", "log.csv"]);
    let outcome = project.run(&["monitor", "log.csv", "-e", "order => after/confirmed within 5s wall"]);
    assert_eq!((outcome.status, &*outcome.err), (0, ""), "{}", outcome.out);
}

#[cfg(unix)]
#[test]
fn a_signal_while_writing_leaves_the_old_file_and_no_draft() {
    let project = Project::new().with("m.yaml", "{initial: a, transitions: [{from: a}]}").with("log.csv", "old");
    let arguments = ["users", "--simulate", "m.yaml", "--sessions", "100000000", "-o", "log.csv"];
    let mut traipse = project.command(&arguments).stderr(std::process::Stdio::null()).spawn().unwrap();
    let files = || std::fs::read_dir(project.path("")).unwrap().count();
    while files() < 3 && traipse.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    std::process::Command::new("kill").arg(traipse.id().to_string()).status().unwrap();
    assert_eq!((traipse.wait().unwrap().code(), files(), &*project.read("log.csv")), (Some(2), 2, "old"));
}
