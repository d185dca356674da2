//! Telling formats apart, and what the tests of the readers and of `convert` share.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value as Json, json};

use crate::diagnostic::Result;
use crate::model::{Model, TransitionId};
use crate::source::Source;
use crate::suite::{Replay, Step};

pub fn read(name: &str, text: &str) -> Result<Model> {
    Model::read(&[Source::new(name, text)], None)
}

#[track_caller]
pub fn assert_refused(model: Result<Model>, phrases: &[&str]) {
    let message = model.err().unwrap_or_else(|| panic!("not refused: {phrases:?}")).to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?}\n{message}");
}

/// Each transition as `from input [guard] {assumptions} / outputs -> to`, sorted.
pub fn outline(model: &Model) -> Vec<String> {
    let lines = model.transitions.iter().map(|transition| {
        let rules = &transition.rules;
        let outputs = transition.output.iter().chain(rules.outputs.iter().flatten().map(|(name, _)| name));
        let words = [model[transition.from].name.to_string()]
            .into_iter()
            .chain(transition.input.map(|input| model[input].name.to_string()))
            .chain(rules.timeout.iter().map(|timeout| format!("+{}", timeout.limit().text)))
            .chain(rules.guard.iter().map(|guard| format!("[{}]", guard.text)))
            .chain(rules.assume.iter().map(|assumption| format!("{{{assumption}}}")))
            .chain(outputs.map(|output| format!("/ {output}")));
        format!("{} -> {}", words.collect::<Vec<_>>().join(" "), model[transition.to].name)
    });
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

/// Takes the first transition that can be taken among those whose id or input is each word in turn.
pub fn walk(model: &Model, words: &str) -> Option<Vec<Step>> {
    let mut replay = Replay::new(model);
    let take = |word: &str| {
        let is_named = |id: TransitionId| {
            *model[id].id == *word || model[id].input.is_some_and(|input| *model[input].name == *word)
        };
        let mut named = model.leaving(replay.at.state).iter().copied().filter(|&id| is_named(id));
        named.find_map(|id| replay.step(id, &model.plainest_data(id)).ok())
    };
    words.split(' ').map(take).collect()
}

/// GraphWalker JSON with shared states, equal names, and both kinds of variable.
pub fn random_graphs(seed: u64) -> Json {
    const ACTIONS: [&str; 8] = [
        "",
        "",
        "x = (x + 1) % 3;",
        "global.g = !global.g;",
        "if (x > 1) { x = 0; } else x++;",
        "var late = -x;",
        "seen = [x, {k: x}];",
        "mixed = mixed == 0 ? 'a' : 0;",
    ];
    const GUARDS: [&str; 7] = ["", "", "", "x < 2", "x != 1 || seen.length > 1", "global.g", "late <= 0"];
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let models = (0..3).map(|model| {
        let vertices = (0..3).map(|id| {
            let (shared, action) = (["", "A", "A", "B"].choose(rng), ACTIONS.choose(rng));
            json!({"id": format!("n{id}"), "name": format!("v{id}"), "sharedState": shared, "actions": [action]})
        });
        let vertices: Vec<Json> = vertices.collect();
        let edges = (0..6).map(|id| {
            let [from, to] = [(); 2].map(|()| format!("n{}", rng.random_range(0..3)));
            json!({"id": format!("e{id}"), "name": (["", "go", "stop"].choose(rng)), "guard": GUARDS.choose(rng),
                   "actions": [ACTIONS.choose(rng)], "sourceVertexId": from, "targetVertexId": to})
        });
        json!({"name": format!("M{model}"), "vertices": vertices, "edges": edges.collect::<Json>(),
               "startElementId": (["n0", "e0"].choose(rng)), "actions": ["x = 0; seen = []; mixed = 0;", "global.g = true;"]})
    });
    json!({"models": models.collect::<Json>()})
}

/// PlantUML with nesting, regions, history, a choice and timeouts.
pub fn random_chart(seed: u64) -> String {
    const ENDS: [&str; 9] = ["A", "B", "C", "B1", "B2", "C1", "C2", "C3", "C4"];
    const LABELS: [&str; 8] =
        ["go", "stop", "", "go [n < 2]", "stop [wet] / beep", "go / n = (n + 1) % 3", "after 2s", "up / a; b"];
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut text = String::from(
        "@startuml\n[*] --> A : / n = 0\nstate B {\nstate B1\nB2 --> [*] : end\n}\nB : exit / n = (n + 2) % 3\n\
         state C {\nstate C1\nstate C2\n--\nstate C3\nstate C4\n}\nstate c <<choice>>\nc --> B[H] : n == 1\nc --> C : else\n",
    );
    for _ in 0..14 {
        let to = if rng.random_ratio(1, 5) { "c" } else { ENDS.choose(rng).unwrap() };
        text += &format!("{} --> {to} : {}\n", ENDS.choose(rng).unwrap(), LABELS.choose(rng).unwrap());
    }
    text + "@enduml"
}

#[test]
fn a_file_without_a_known_extension_is_told_by_its_content() {
    let texts = [
        "initial: a\ntransitions: [{from: a, input: go, to: b}]",
        "// a comment\nDigraph { __start0 -> a; a -> b [label=go] }",
        "%% a comment\nstateDiagram-v2\na --> b : go",
        "@startuml\n[*] -> a\na -> b : go\n@enduml",
        "# Title\n```mermaid\nstateDiagram\n  a --> b : go\n```",
        r#"{"models": [{"startElementId": 1, "vertices": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}],
            "edges": [{"name": "go", "sourceVertexId": 1, "targetVertexId": 2}]}]}"#,
    ];
    for text in texts {
        assert_eq!(outline(&read("standard input", text).unwrap()), ["a go -> b"], "{text}");
    }
}

#[test]
fn only_graphwalker_files_can_be_joined() {
    let sources = [Source::new("a.json", random_graphs(0).to_string()), Source::new("b.dot", "digraph {}")];
    assert_refused(Model::read(&sources, None), &["b.dot is a whole model"]);
    assert_refused(Model::read(&[], None), &["needs a file"]);
    assert_refused(read("a.graphml", " \n"), &["a.graphml is empty"]);
}
