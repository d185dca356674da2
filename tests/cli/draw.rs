use serde_json::json;

use crate::project::{Project, example};

const NESTED: &str = "stateDiagram-v2
    [*] --> Off
    Off --> On : power [the battery is full]
    On --> Off : power
    state On {
        [*] --> Paused
        Paused --> Playing : play
        --
        [*] --> Loud
        Loud --> Muted : mute
    }
    Playing --> Off : unplug
";

fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}

fn ring(states: usize) -> String {
    let step =
        |from| json!({"id": format!("e{from}"), "from": format!("s{from}"), "to": format!("s{}", (from + 1) % states)});
    json!({"initial": "s0", "transitions": (0..states).map(step).collect::<Vec<_>>()}).to_string()
}

#[test]
fn the_svg_names_every_state_and_label() {
    let drawn = Project::new().run(&["draw", &example("models/account.yaml")]);
    let texts = texts(&drawn.out);
    for text in ["locked", "open", "blocked", "withdraw / cash", "[amount <= balance]", "after 15min / unblocked"] {
        assert!(texts.iter().any(|it| it == text), "{text} in {texts:?}");
    }
}

#[test]
fn the_extension_picks_the_format() {
    let project = Project::new().with("m.json", ring(2));
    for (file, start) in [("a.svg", "<svg"), ("a.DOT", "digraph"), ("a.mmd", "stateDiagram"), ("a.md", "```mermaid")] {
        assert_eq!(project.run(&["draw", "m.json", "-o", file]).status, 0);
        assert!(project.read(file).starts_with(start));
    }
    project.run(&["draw", "m.json", "-o", "a.png"]).refused(&["does not draw PNG"]);
}

#[test]
fn a_nested_diagram_keeps_its_behaviour_through_mermaid() {
    let project = Project::new().with("a.mmd", NESTED);
    project.run(&["draw", "a.mmd", "-o", "b.mmd"]);
    let summary = |file| project.run(&["generate", file, "-k", "2", "--format", "json"]).json()["summary"].clone();
    assert_eq!(summary("a.mmd"), summary("b.mmd"), "{}", project.read("b.mmd"));
    assert!(texts(&project.run(&["draw", "a.mmd"]).out).contains(&"[the battery is full]".into()));
}

#[test]
fn a_choice_stays_one_and_so_do_the_regions_behind_it() {
    let chart = NESTED.replace(
        "Off --> On : power [the battery is full]",
        "state c <<choice>>\nOff --> c : power\nc --> On : full\nc --> Off : flat",
    );
    let project = Project::new().with("a.mmd", chart);
    project.run(&["draw", "a.mmd", "-o", "b.mmd"]);
    let drawn = project.read("b.mmd");
    assert!(
        ["state c <<choice>>", "[*] --> Paused", "--\n", "[*] --> Loud"].iter().all(|it| drawn.contains(it)),
        "{drawn}"
    );
    let summary = |file| project.run(&["generate", file, "--format", "json"]).json()["summary"].clone();
    assert_eq!(summary("a.mmd"), summary("b.mmd"));
}

#[test]
fn hostile_names_stay_text() {
    let name = "</text>&\"\\\u{1}\n%% a:b;";
    let model = json!({"name": name, "initial": name, "transitions": [{"id": name, "from": name, "to": "state"}]});
    let project = Project::new().with("m.json", model.to_string());
    let draw = |format| project.run(&["draw", "m.json", "--format", format]).out;
    assert_eq!(texts(&draw("svg")).iter().filter(|text| *text == "</text>&\"\\\u{fffd} %% a:b;").count(), 2);
    assert!(draw("dot").contains("[label=\"</text>&amp;\\\"\\\\\u{fffd} %% a:b;\"]"));
    let mermaid = draw("mermaid");
    assert!(mermaid.contains("_0 --> _1 : #60;/text>#38;#34;#92;\u{fffd} #37;% a#58;b#59;\n"), "{mermaid}");
}

#[test]
fn a_neighbourhood_says_what_it_leaves_out() {
    let project = Project::new().with("m.json", ring(50));
    let mut texts = texts(&project.run(&["draw", "m.json", "--around", "s20", "--depth", "2"]).out);
    texts.retain(|text| !text.starts_with('e'));
    assert_eq!(texts, ["s18", "+ 1 transition", "s19", "s20", "s21", "s22", "+ 1 transition"]);
    project.run(&["draw", "m.json", "--around", "s200"]).refused(&["no state `s200`", "did you mean"]);
}

#[test]
fn a_model_past_the_limit_is_drawn_from_its_beginning() {
    let drawn = Project::new().with("m.json", ring(3000)).run(&["draw", "m.json"]);
    assert!(drawn.err.contains("only a part"));
    let texts = texts(&drawn.out);
    assert!(texts.contains(&"s0".into()) && texts.len() < 300);
}

#[test]
fn a_user_model_shows_its_chances() {
    let log = "session,input,output\n1,login,ok\n1,view,page\n2,login,bad\n2,login,ok\n3,login,ok\n4,login,ok\n";
    let project = Project::new().with("log.csv", log);
    project.run(&["users", "log.csv", "-o", "users.json"]);
    let texts = texts(&project.run(&["draw", "users.json"]).out);
    for text in ["at the start", "after login / bad", "login (100%) / bad", "view (25%) / page", "75% stop"] {
        assert!(texts.iter().any(|it| it == text), "{text} in {texts:?}");
    }
}
