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
