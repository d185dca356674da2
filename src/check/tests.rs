use super::*;
use crate::explore::tests::{random_model, unfold};
use crate::model::tests::model;

/// Each finding as `kind@line:steps message`.
fn findings(model: &Model) -> Vec<String> {
    let brief = |finding: Finding| {
        let line = finding.diagnostic.place.unwrap().position().0;
        let steps = finding.trace.map_or(String::new(), |trace| format!(":{}", trace.len()));
        format!("{:?} {}@{line}{steps} {}", finding.diagnostic.severity, finding.kind, finding.diagnostic.message)
    };
    let report = check(model, &()).unwrap();
    report.findings.into_iter().map(brief).chain(report.undecided).collect()
}

#[test]
fn a_large_sound_model_leaves_no_question_open() {
    let exits = |state: usize| {
        let (next, far, flag) = ((state + 1) % 300, (state * 7 + 3) % 300, state % 12);
        format!(
            "- {{from: s{state}, to: s{next}}}\n- {{from: s{state}, to: s{far}, action: f{flag} = !f{flag}}}
- {{from: s{state}, guard: f{} && f{}}}\n",
            (flag + 5) % 12,
            (flag + 7) % 12
        )
    };
    let flags: String = (0..12).map(|flag| format!("f{flag}: false, ")).collect();
    let transitions: String = (0..300).map(exits).collect();
    assert_eq!(findings(&model(&format!("initial: s0\nvariables: {{{flags}}}\ntransitions:\n{transitions}"))), [""; 0]);
}

#[test]
fn sound_models_get_no_noise() {
    let example =
        |name| findings(&Model::load(format!("{}/examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap());
    for name in [
        "models/breaker",
        "models/inres",
        "models/library",
        "models/passive",
        "models/transport",
        "hard/counter",
        "hard/flags",
        "hard/password",
        "hard/window",
    ] {
        assert_eq!(example(name), [""; 0], "{name}");
    }
    assert_eq!(example("models/account"), ["Error dead-transition@19 `overdrawn` can never fire"]);
}

#[test]
fn each_mistake_is_found_once_with_its_place_and_shortest_trace() {
    let cases = [
        ("{from: lost, to: idle}", "Error unreachable-state@7 `lost` cannot be reached"),
        ("{id: x, from: '*', guard: n < 0}", "Error dead-transition@7 `x@idle` can never fire"),
        (
            "{from: idle, guard: n > 4321, to: stuck}\n- {from: stuck, guard: n != 5000, to: idle}",
            "Error dead-end@8:2 dead end: no transition can leave `stuck` when n is 5000",
        ),
        ("{from: idle, to: gone}\nfinal: [idle]", "Error no-way-out@7:1 no final state can be reached from `gone`"),
        (
            "{from: idle, to: busy}\n- {from: busy}\n- {from: busy, guard: n == 0, to: idle}\nfinal: [idle]",
            "Error no-way-out@7:2 no final state can be reached from `busy` after",
        ),
        (
            "{from: idle, input: set, guard: v == 7777 - n}",
            "Error overlap@7:1 `set` and `t2` accept the same input and data",
        ),
        ("{from: idle, input: set, guard: v == 9, output: no}", "Note overlap@7:1"),
        (
            "{from: idle, after: 1s, to: a}\n- {from: a, after: 1s, to: idle}\n- {from: a, after: 1s, to: b}",
            "Error overlap@9:2 `t3` and `t4` fall due together",
        ),
        (
            "{from: idle, returns: {share: 100 / (n - 6543)}}",
            "Error script-error@7:2 `100 / (n - 6543)` divides by zero",
        ),
        (
            "{from: idle, guard: n > 0 && list.length < 3, action: list.push(n)}\n- {from: idle, guard: 'n > 0 && list[n - 1] > 0'}",
            "Error script-error@8:2 `list[n - 1]` reads past the end",
        ),
        (
            "{from: idle, capture: {token: id}, to: in}\n- {from: '*', guard: token != null}",
            "Error script-error@8:1 `token` is not set",
        ),
        (
            "{from: idle, action: n -= 2}\nalways: [n > -5]",
            "Error always@8:3 `n > -5` does not always hold when n is -6",
        ),
        ("{from: idle, guard: n = 1}", "Warning assignment-in-guard@7"),
        ("{from: idle, action: n == 1}", "Warning comparison-in-action@7"),
        ("{from: idle, to: idel}", "Warning similar-states@7 the states `idel` and `idle`"),
        ("{from: idle, after: 5s, to: away}", "Warning restarted-timer@7 the loop `set` restarts"),
    ];
    let mut wrong = Vec::new();
    for (addition, wanted) in cases {
        let text = format!(
            "initial: idle\nvariables: {{n: 0, list: []}}\ninputs: {{set: {{v: 0..9999}}}}\ntransitions:
- {{id: set, from: idle, action: n = v}}\n- {{from: idle, action: 'list = [n]', returns: {{all: list}}}}\n- {addition}"
        );
        let mut found = findings(&model(&text));
        found.retain(|finding| !finding.contains("restarted-timer") || wanted.contains("restarted-timer"));
        if found.len() != 1 || !found[0].starts_with(wanted) {
            wrong.push((addition, found));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_guard_protects_fixed_arguments() {
    let text = "{initial: s, variables: {ids: []}, transitions: [{from: s, capture: {id: id}, action: ids.push(id)},
        {from: s, input: get, guard: ids.length > 0, args: {key: 'ids[0]'}}]}";
    assert_eq!(findings(&model(text)), [""; 0]);
    assert!(findings(&model(&text.replace("> 0", ">= 0")))[0].contains("reads past the end"));
}

#[test]
fn idle_variables_are_slips_but_constants_are_not() {
    let found = findings(&model(
        "initial: s\nvariables:\n  limit: 5\n  count: 0\n  paid: false\ntransitions:\n- {from: s, guard: paid || limit > 1, action: count++}",
    ));
    assert_eq!(
        found,
        [
            "Warning never-read@4 `count` is never read",
            "Warning never-set@5 `paid` is never set, so it is always false"
        ]
    );
}

#[test]
fn reachability_matches_exhaustive_search() {
    for seed in 2000..2120 {
        let text = random_model(seed);
        let model = model(&text);
        let (nodes, arcs) = unfold(&model.hopeful());
        let found = findings(&model);
        let says = |phrase: String| found.iter().any(|finding| finding.contains(&phrase));
        let is_reached = |state| nodes.iter().any(|at| at.state == state);
        for state in model.state_ids() {
            assert_eq!(
                says(format!("`{}` cannot be reached", model[state].name)),
                !is_reached(state),
                "{text}{found:#?}"
            );
        }
        for id in model.transition_ids().filter(|&id| is_reached(model[id].from)) {
            assert_eq!(
                says(format!("`t{}` can never fire", id.0)),
                arcs.iter().all(|arc| arc.1 != id),
                "{text}{found:#?}"
            );
        }
    }
}
