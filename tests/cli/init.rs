//! The projects themselves are run in `tests/live/test_init.py`.

use crate::project::{Project, example};

#[test]
fn the_example_model_is_clean_and_wholly_covered() {
    let project = Project::new();
    assert!(project.run(&["init", "a demo"]).err.contains("cd 'a demo'\n  traipse run model.yaml --command"));
    assert_eq!(project.run(&["check", "a demo/model.yaml"]).status, 0);
    let suite = project.run(&["generate", "a demo/model.yaml", "--format", "json"]).json();
    assert_eq!(suite["summary"]["covered"], suite["summary"]["targets"]);
    assert_eq!(project.read("a demo/model.schema.json"), project.run(&["schema"]).out);
}

#[test]
fn nothing_is_overwritten() {
    let project = Project::new().with("cart.py", "mine");
    project.run(&["init"]).refused(&["cart.py exists, so nothing was written"]);
    assert!(!project.path("model.yaml").exists());
    assert_eq!(project.read("cart.py"), "mine");
    project.run(&["init", "cart.py"]).refused(&["--model"]);
}

#[test]
fn stubs_say_what_the_model_asks_and_where_it_is() {
    let project = Project::new().with("it's.yaml", std::fs::read(example("models/account.yaml")).unwrap());
    assert_eq!(project.run(&["init", "a/b", "--model", "it's.yaml"]).status, 0);
    let adapter = project.read("a/b/adapter.py");
    assert!(adapter.contains("def on_withdraw(self, amount: int)") && adapter.contains("def after(self)"));
    assert!(adapter.contains(r#"# Outputs: "cash", "refused""#));
    assert!(project.read("a/b/.github/workflows/traipse.yml").contains(r"traipse run '../../it'\''s.yaml' --command"));
}

#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Project::new().run(&["completions", shell]).out;
        assert!(script.contains("generate") && script.contains("reset-cost"), "{shell}");
    }
}
