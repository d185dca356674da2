//! That exported code runs is tested under `tests/live`.

use crate::project::{Project, example};

const HOSTILE: &str = r#"{name: "<b>|", initial: s, variables: {n: 2}, transitions: [
  {id: "=SUM(A1)", from: s, output: "a|b\n\"c\"", expect: got.n > n + 1, requirements: [R1]}]}"#;

fn written(file: &str) -> String {
    let project = Project::new().with("model.yaml", HOSTILE);
    let outcome = project.run(&["generate", "model.yaml", "-o", file]);
    assert_eq!(outcome.status, 0, "{}", outcome.err);
    project.read(file)
}

#[test]
fn names_stay_text_in_every_format() {
    assert!(written("a.csv").ends_with("test 1,1,'=SUM(A1),\"a|b\n\"\"c\"\" with got.n > n + 1\",s,'=SUM(A1),R1\n"));
    let markdown = written("a.md");
    assert!(
        markdown.starts_with("# \\<b\\>\\|\n") && markdown.contains(r#"| a\|b\\n"c" with got.n \> n + 1 |"#),
        "{markdown}"
    );
    let holds = r#"[">", [".", ["got"], "n"], 3]"#;
    assert!(
        written("a.py").contains(&format!(r#"output="a|b\n\"c\"", expect="got.n > n + 1", to="s", holds={holds})"#))
    );
    assert!(written("a.spec.mjs").contains(&format!("holds: {holds} }});")));
}

#[test]
fn a_steps_file_alternates_vertices_and_edges_and_holds_one_test() {
    let project = Project::new();
    let steps = project.run(&["generate", &example("altwalker/door.json"), "--format", "altwalker"]).json();
    assert_eq!(steps[0], serde_json::json!({"id": "v0", "name": "v_outside", "modelName": "Door"}));
    let names: Vec<_> = steps.as_array().unwrap().iter().map(|step| step["name"].as_str().unwrap()).collect();
    assert!(names.join(" ").contains("e_be_let_in v_inside v_dark e_switch v_lit"), "{names:?}");
    let arguments = ["generate", &example("orders/orders.yaml"), "--format", "altwalker"];
    project.run(&arguments).refused(&["holds one test, and this suite has 2"]);
    project.run(&[&arguments[..], &["-o", "steps.json"]].concat());
    assert!(project.read("steps.json").starts_with('[') && project.read("steps-2.json").ends_with("]\n"));
}

#[test]
fn a_template_sees_the_suite_and_its_mistakes_are_located() {
    let project = Project::new().with("model.yaml", HOSTILE);
    let render = |name: &str, text: &str| {
        std::fs::write(project.path(name), text).unwrap();
        project.run(&["generate", "model.yaml", "--template", name])
    };
    let each = "{% for test in tests %}{% for step in test.steps if not step.wait %}{{ step.output | json }}{% endfor %}{% endfor %}\n";
    assert_eq!(render("a.j2", each).out, "\"a|b\\n\\\"c\\\"\"\n");
    assert_eq!(render("a.html", "{{ model }} {{ summary.steps }}").out, "&lt;b&gt;| 1");
    render("a.j2", "\n{{ modle }}").refused(&["undefined value", "a.j2:2:4"]);
    render("a.j2", "{% for %}").refused(&["syntax error", "a.j2:1:"]);
}
