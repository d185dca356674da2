use crate::project::{Project, example};

#[test]
fn a_sound_model_passes_quietly() {
    let outcome = Project::new().run(&["check", &example("models/breaker.yaml")]);
    assert_eq!((outcome.status, &*outcome.out, &*outcome.err), (0, "no mistakes found\n", ""));
}

#[test]
fn an_error_has_its_place_and_trace_and_fails_the_command() {
    let model =
        "initial: s\nvariables: {stock: 3}\nalways: [stock >= 0]\ntransitions:\n- {id: sell, from: s, action: stock--}";
    let project = Project::new().with("shop.yaml", model);
    let text = project.run(&["check", "shop.yaml"]);
    assert_eq!(text.status, 1);
    assert!(text.out.contains("shop.yaml:3:10") && text.out.contains("trace: sell x 4"), "{}", text.out);
    let report = project.run(&["check", "shop.yaml", "--format", "json"]).json();
    let finding = &report["findings"][0];
    assert_eq!((&report["errors"], &finding["kind"], &finding["line"]), (&1.into(), &"always".into(), &3.into()));
    assert_eq!(finding["trace"].as_array().unwrap().len(), 4);
}

#[test]
fn a_warning_does_not_fail_the_command() {
    let model = "initial: s\nvariables: {unused: 0}\ntransitions: [{from: s}]";
    let outcome = Project::new().with("m.yaml", model).run(&["check", "m.yaml"]);
    assert_eq!(outcome.status, 0);
    assert!(outcome.out.ends_with("1 warning\n"), "{}", outcome.out);
}
