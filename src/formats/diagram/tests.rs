//! Cases whose flat machines were worked out from UML. `tests/oracles/statecharts.mjs` compares random ones with xstate.

use super::label;
use crate::diagnostic::Result;
use crate::formats::tests::{assert_refused, outline, read, walk};
use crate::model::{Model, Timeout};
use crate::source::Source;

/// Statements are separated by `|` between spaces.
fn mermaid(statements: &str) -> Result<Model> {
    read("m.mmd", &format!("stateDiagram-v2\n{}", statements.replace(" | ", "\n")))
}

fn plantuml(statements: &str) -> Result<Model> {
    read("m.puml", &format!("@startuml\n{}\n@enduml", statements.replace(" | ", "\n")))
}

#[track_caller]
fn assert_flat(statements: &str, expected: &[&str]) {
    for model in [mermaid(statements), plantuml(statements)] {
        assert_eq!(outline(&model.unwrap()), expected);
    }
}

#[test]
fn labels_are_notation_or_prose() {
    let cases = [
        ("coin [n < 2] / n++; beep()", "coin", Some("n < 2"), &["n++", "beep()"][..]),
        ("coin/ok", "coin", None, &["ok"]),
        ("[a[0] / 2 > 1]/x=1", "", Some("a[0] / 2 > 1"), &["x=1"]),
        ("2. up / {\n a(1, 2);\n b();\n}", "up", None, &["a(1, 2)", "b()"]),
        ("pay / show thanks, then wait", "pay", None, &["show thanks, then wait"]),
        ("failure/slow rate rises", "failure/slow rate rises", None, &[]),
        ("GET /cart / 200", "GET /cart", None, &["200"]),
        ("user's turn (a / b) [it's late]", "user's turn (a / b)", Some("it's late"), &[]),
        ("[x] marks\nthe spot;", "[x] marks the spot", None, &[]),
    ];
    for (text, trigger, guard, effects) in cases {
        let label = label::parse(text);
        assert_eq!((&*label.trigger, label.guard.as_deref()), (trigger, guard));
        assert_eq!(label.effects, effects);
    }
    let times = ["after 5s", "After(1.5 seconds)", "after 2 mins", "after 20 ms", "after lunch"].map(label::timeout);
    assert_eq!(times, [Some(5000.0), Some(1500.0), Some(120_000.0), Some(20.0), None]);
}

#[test]
fn decoration_changes_nothing() {
    let texts = [
        mermaid(
            "direction LR | accDescr { | a --> c | } | classDef x fill:#f00 | class a x | %% a --> c | state \"Long\" as a | \
             [*] --> a:::x | a:::x-->b:::x:go #lt; 3 %% why | note right of a | a --> c | end note | note left of b : a --> c | b : a caption",
        ),
        plantuml(
            "skinparam state { | Color<<x>> red | } | <style> | a { | } | </style> | title | a --> c | end title | ' a --> c | \
             /' a --> c | '/ state a as \"Long\" <<x>> #pink;line:red | note \"a --> c\" as N | N .. a | hide empty description | \
             [*] -d-> a | b <-[#red]left- a : go < 3 /' why '/ | a -[hidden]-> b | legend top | x | endlegend | left to right direction | footer: x",
        ),
    ];
    for model in texts.map(Result::unwrap) {
        assert_eq!(outline(&model), ["a go < 3 -> b"]);
        assert_eq!(model.vertices.iter().map(|vertex| &*vertex.name).collect::<Vec<_>>(), ["Long", "b"]);
    }
}

#[test]
fn inner_states_come_first_and_run_exits_then_entries() {
    let statements = "[*] --> P | state P { | [*] --> a | a --> b : go [ready] / t | } | P --> Q : go | \
                      P : exit / xP | a : exit / xa | b : entry / eb | Q : entry / eQ | Q --> b : back | b : poke / ouch";
    let expected = [
        "Q back / eb -> b",
        "a go {not ready} / xa / xP / eQ -> Q",
        "a go {ready} / xa / t / eb -> b",
        "b go / xP / eQ -> Q",
        "b poke / ouch -> b",
    ];
    assert_flat(statements, &expected);
    let model = mermaid(statements).unwrap();
    assert_eq!((model.edges.len(), model.vertices[1].parent.map(|parent| &*model[parent].id)), (4, Some("P")));
}

#[test]
fn regions_share_an_input_and_finish_together() {
    let statements = "[*] --> P | state P { | [*] --> a | a --> [*] : go | -- | [*] --> b | b --> c : go | c --> [*] : on | } | P --> Q";
    assert_flat(statements, &["P (end) & c on -> Q", "a & b go -> P (end) & c"]);
    assert_eq!(&*mermaid(statements).unwrap().transitions[0].id, "a/go + b/go");
}

#[test]
fn a_choice_sees_the_action_before_it() {
    let statements =
        "state c <<choice>> | [*] --> a : / n = 0 | a --> c : try [n < 5] / n++ | c --> b : if n >= 2 | c --> a : else";
    assert_flat(statements, &["a try [n < 5 && !((n + 1) >= 2)] -> a", "a try [n < 5 && (n + 1) >= 2] -> b"]);
    assert_eq!(&*walk(&mermaid(statements).unwrap(), "try try").unwrap()[1].to, "b");
    assert_flat(
        "state ok <<choice>> | [*] --> ok | ok --> a : yes | ok --> b : no",
        &["(start) {ok: no} -> b", "(start) {ok: yes} -> a"],
    );
}

#[test]
fn a_guard_is_a_script_only_if_the_diagram_decides_its_values() {
    let cases = [
        ("n = 0", "n++", "n > 1", "[n > 1]"),
        ("", "n++", "n > 1", "{n > 1}"),
        ("n = 0", "n = 0", "n > 1", "{n > 1}"),
        ("n = 0", "n = read()", "n > 1", "{n > 1}"),
        ("n = 0", "n += step", "n > 1", "{n > 1}"),
        ("n = 0; max = 3", "n++", "n > max", "[n > max]"),
        ("n = 0", "n++", "n > 1 && the door is shut", "[n > 1] {the door is shut}"),
        ("n = 0", "n++", "n > 1 || forced()", "{forced()}"),
    ];
    for (first, action, guard, expected) in cases {
        let model =
            mermaid(&format!("[*] --> a : / {first} | a --> a : up / {action} | a --> b : go [{guard}]")).unwrap();
        assert_eq!(outline(&model), [format!("a go {expected} -> b"), "a up -> a".into()]);
        assert_eq!(model.warnings.len(), usize::from(first.is_empty()));
    }
    assert_flat(
        "state P { | a --> b : go [t > 5] | a --> a : go [t <= 5] | } | [*] --> a | P --> Q : go",
        &["a go {t <= 5} -> a", "a go {t > 5} -> b", "b go -> Q"],
    );
}

#[test]
fn arrows_that_only_their_targets_tell_apart_are_assumed() {
    assert_flat("[*] --> a | a --> b : go | a --> c : go", &["a go {it leads to b} -> b", "a go {it leads to c} -> c"]);
    assert_flat("[*] --> a | a --> b : go / x | a --> c : go / y", &["a go / x -> b", "a go / y -> c"]);
}

#[test]
fn numbered_handlers_run_in_turn() {
    let model = plantuml("[*] --> a | a : enter / n = 0; | a --> b : 2. up [n >= 2] | a : 1. up / n++;").unwrap();
    assert_eq!(walk(&model, "up up").unwrap().iter().map(|step| &*step.to).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn history_returns_to_the_last_state() {
    let statements = "[*] --> P | state P { | [*] --> a | a --> R : in | state R { | [*] --> b | b --> c : on | } | } | \
                      P --> Q : out | Q --> P[H] : shallow | Q --> P[H*] : deep | Q --> P : anew";
    let model = plantuml(statements).unwrap();
    for (way, state) in [("shallow", "b"), ("deep", "c"), ("anew", "a")] {
        assert_eq!(&*walk(&model, &format!("in on out {way}")).unwrap()[3].to, state);
    }
}

#[test]
fn forks_need_no_regions_and_joins_wait_for_all() {
    let statements = "state f <<fork>> | state j <<join>> | [*] --> s | s --> f : go | f --> a | f --> b | a --> j | b --> j : done | j --> z";
    assert_flat(statements, &["a & (after b) -> z", "a & b done -> a & (after b)", "s go -> a & b"]);
}

#[test]
fn tests_begin_and_end_where_the_diagram_does() {
    let model = mermaid("b --> c : y | a --> b : x | b --> trap : z | c --> [*]").unwrap();
    let finals: Vec<_> = model.states.iter().filter(|state| state.is_final).map(|state| &*state.name).collect();
    assert_eq!((&*model[model.initial].name, finals), ("a", vec!["c", "trap"]));
    assert!(model.warnings[0].message.contains("`a` is taken"));
    assert_flat("[*] --> a : make | a --> [*] : drop", &["(start) make -> a", "a drop -> (end)"]);
    let model = Model::read(&[Source::new("m.mmd", "stateDiagram\n[*] --> a\na --> b")], Some("b")).unwrap();
    assert_eq!(&*model[model.initial].name, "b");
}

#[test]
fn the_timer_of_an_outer_state_outlasts_steps_inside_it() {
    let model =
        mermaid("[*] --> P | state P { | a --> a : poke | } | P --> Q : after 2s | Q --> P : after 1s").unwrap();
    let timeouts = model.transitions.iter().filter_map(|transition| transition.rules.timeout.as_ref());
    assert!(matches!(timeouts.collect::<Vec<_>>()[..], [Timeout::At(..), Timeout::After(_)]));
    let (mut at, mut waits) = (model.start(), Vec::new());
    for id in [0, 1, 2, 1].map(crate::model::TransitionId) {
        let data = crate::model::Data { wait: 500.0, args: Vec::new() };
        waits.push(model.step(&mut at, id, &data).unwrap().attempt.wait.high);
    }
    assert_eq!(waits, [500.0, 1500.0, 1000.0, 2000.0]);
    assert_flat("[*] --> a | a --> b : after 2s [wet]", &["a after 2s {wet} -> b"]);
}

#[test]
fn what_cannot_be_honoured_is_located() {
    let regions: Vec<String> = (0..15).map(|n| format!("a{n} --> a{n} : go [p{n}]")).collect();
    let cases = [
        ("[*] --> a | a -> b c".into(), ["m.puml:3:8", "expected `:`"]),
        ("[*] --> a | two words --> b".into(), ["m.puml:3:1", "not a statement"]),
        ("state a { | [*] --> b".into(), ["m.puml:2:7", "never closed"]),
        ("[*] --> a | }".into(), ["m.puml:3:1", "outside any state"]),
        ("[*] --> a | note left of a".into(), ["m.puml:3:1", "`end note`"]),
        ("[*] --> a | !include more.puml".into(), ["m.puml:3:1", "preprocessor"]),
        ("[*] --> a | a : ping / defer".into(), ["m.puml:3:5", "deferred"]),
        ("[*] --> a | a : entry [x] / y".into(), ["m.puml:3:5", "cannot have a guard"]),
        ("state P { | [*] --> off | -- | [*] --> off | }".into(), ["m.puml:5:9", "two places"]),
        ("state c <<choice>> | [*] --> a | a --> c | c --> c : again".into(), ["m.puml:2:7", "without coming to rest"]),
        ((0..200).map(|n| format!("state s{n} {{ | ")).collect(), ["m.puml:", "nests deeper"]),
        (format!("state P {{ | {} | }}", regions.join(" | -- | ")), ["m.puml:", "more ways than the limit"]),
        ("Alice -> Bob : hello".into(), ["m.puml", "has no state diagram"]),
    ];
    for (statements, phrases) in cases {
        assert_refused(plantuml(&statements), &phrases);
    }
}
