use serde_json::{Value as Json, json};

use crate::diagnostic::Result;
use crate::formats::tests::{assert_refused, outline, random_graphs, read, walk};
use crate::model::Model;
use crate::source::Source;

fn models(models: Json) -> Result<Model> {
    read("m.json", &json!({"models": models}).to_string())
}

fn edge(id: &str, from: &str, to: &str, guard: &str, action: &str) -> Json {
    json!({"id": id, "name": id, "sourceVertexId": from, "targetVertexId": to, "guard": guard, "actions": [action]})
}

/// GraphML with these labels on nodes `n0`, `n1`, ... and on edges between them.
fn yed(nodes: &[&str], edges: &[(usize, usize, &str)]) -> String {
    let escaped = |label: &str| quick_xml::escape::escape(label).into_owned();
    let nodes = nodes.iter().enumerate().map(|(id, label)| {
        format!("<node id='n{id}'><data><y:ShapeNode><y:NodeLabel>{}<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>\n", escaped(label))
    });
    let edges = edges.iter().enumerate().map(|(id, (from, to, label))| {
        format!("<edge id='e{id}' source='n{from}' target='n{to}'><data><y:ArcEdge><y:EdgeLabel>{}</y:EdgeLabel></y:ArcEdge></data></edge>\n", escaped(label))
    });
    format!("<graphml xmlns='g' xmlns:y='y'><graph>\n{}</graph></graphml>", nodes.chain(edges).collect::<String>())
}

#[test]
fn each_model_has_its_own_variables_and_a_jump_runs_its_target() {
    let model = models(json!([
        {"name": "A", "startElementId": "a", "actions": ["x = 1;", "global.n = 0;"],
         "vertices": [{"id": "a", "sharedState": "S", "actions": ["x++;"]}],
         "edges": [edge("own", "a", "a", "x == 2", "global.n++;")]},
        {"name": "B", "actions": ["x = 10;"],
         "vertices": [{"id": "a", "name": "there", "sharedState": "S", "actions": ["x++;"]}, {"id": "b"}],
         "edges": [edge("far", "a", "b", "x == 11", ""), edge("both", "b", "b", "global.n == n", "")]},
    ]))
    .unwrap();
    let steps = walk(&model, "own far both").unwrap();
    let visits: Vec<_> = steps[1].visits.iter().map(|visit| (&*visit.id, visit.before)).collect();
    assert_eq!((&*steps[1].transition, &visits[..]), ("B/far", &[("B/a", true), ("B/b", false)][..]));
    assert!(walk(&model, "own own").is_none());
}

#[test]
fn jumps_are_those_that_chains_of_jumps_allow() {
    for seed in 0..200 {
        let file = random_graphs(seed);
        let model = read("m.json", &file.to_string()).unwrap();
        let vertex = |id: usize| &file["models"][id / 3]["vertices"][id % 3];
        let is_linked = |a, b| {
            a / 3 != b / 3 && vertex(a)["sharedState"] != "" && vertex(a)["sharedState"] == vertex(b)["sharedState"]
        };
        for state in model.state_ids().take(9) {
            let mut reached = vec![state.index()];
            for next in 0..9 {
                let Some(&from) = reached.get(next).filter(|&&from| next == 0 || vertex(from)["actions"][0] == "")
                else {
                    continue;
                };
                let more: Vec<usize> = (0..9).filter(|to| is_linked(from, *to) && !reached.contains(to)).collect();
                reached.extend(more);
            }
            let expected =
                model.edges.iter().filter(|edge| edge.from.is_some_and(|from| reached.contains(&from.index())));
            let mut found: Vec<_> = model.leaving(state).iter().map(|&id| &model[id].id).collect();
            found.sort();
            assert_eq!(found, expected.map(|edge| &edge.id).collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

#[test]
fn labels_have_their_parts_in_any_order() {
    let text = yed(
        &[
            "START",
            "v_A /* c; */ REQTAG: R-1, R2\nINIT: n = 0; global.g = ' //';",
            "SHARED : S\nv.b;c // c",
            "v_C\nBLOCKED",
        ],
        &[
            (0, 1, ""),
            (1, 2, "/ if (n > 0) n = 5; else { n++; } global.g = 1; n++; [[0][n] == 0] e_go weight = 0.3"),
            (2, 1, "e_back[n==2]/n=0;REQTAG=R3"),
            (2, 3, "e_lost"),
            (1, 1, "e_off BLOCKED"),
        ],
    );
    let model = read("Shop.graphml", &text).unwrap();
    assert_eq!(outline(&model), ["Start -> v_A", "v.b;c e_back [n==2] -> v_A", "v_A e_go [[0][n] == 0] -> v.b;c"]);
    assert_eq!([model.vertices[0].requirements.join(" "), model.edges[2].requirements.join(" ")], ["R-1 R2", "R3"]);
    assert_eq!(model.variables["global.g"].initial, " //".into());
    assert!(walk(&model, "Shop/e0 e_go e_back e_go").is_some());
}

#[test]
fn files_join_in_any_mix_and_the_start_can_be_named() {
    let sources = [
        Source::new("One.graphml", yed(&["v SHARED:S", "w"], &[(0, 1, "go")])),
        Source::new(
            "two.json",
            json!({"models": [{"name": "Two", "vertices": [{"id": "n0", "name": "v", "sharedState": "S"}]}]})
                .to_string(),
        ),
    ];
    assert_refused(Model::read(&sources, None), &["no start element", "`One/v`, `One/w`, `Two/v`"]);
    assert_refused(Model::read(&sources, Some("v")), &["several elements", "`One/n0`, `Two/n0`"]);
    assert_refused(Model::read(&sources, Some("ga")), &["did you mean `go`?"]);
    for start in ["Two/v", "Two/n0", "go", "One/e0"] {
        assert!(walk(&Model::read(&sources, Some(start)).unwrap(), "go").is_some());
    }
    assert_refused(
        Model::read(&[sources[0].clone(), sources[0].clone()], Some("w")),
        &["the id `One/n0`", "given twice"],
    );
}

#[test]
fn mistakes_are_located() {
    let labelled = |label| read("m.graphml", &yed(&["Start", "v"], &[(0, 1, label)]));
    assert_refused(labelled("log in"), &["m.graphml:4:", "`in` is not a part"]);
    assert_refused(labelled("e / x = 1"), &["m.graphml:4:", "does not end with `;`"]);
    assert_refused(labelled("e [x"), &["m.graphml:4:", "no closing `]`"]);
    assert_refused(labelled("e / java.lang.System.exit(1);"), &["m.graphml:4:", "not supported"]);
    assert_refused(read("m.graphml", &yed(&["Start", "v"], &[(1, 0, "e")])), &["leads to `Start`"]);
    assert_refused(read("m.graphml", &yed(&["v INIT: a = b;"], &[]).replace("</graph>", "")), &["invalid XML"]);
    assert_refused(
        read("m.graphml", "<!DOCTYPE a [<!ENTITY a 'b'>]><graphml>&a;</graphml>"),
        &["m.graphml:1:1", "DOCTYPE"],
    );
    let deep =
        format!("<graphml>{}{}</graphml>", "<graph><node id='n'>".repeat(50_000), "</node></graph>".repeat(50_000));
    assert_refused(read("m.graphml", &deep), &["nests deeper"]);

    let one = |actions: &str, edge: Json| {
        models(json!([{"startElementId": "a", "actions": [actions], "vertices": [{"id": "a"}], "edges": [edge]}]))
    };
    assert_refused(one("", edge("e", "a", "b", "", "")), &["leads to `b`"]);
    assert_refused(one("x = y;", edge("e", "a", "a", "", "")), &["`y` is not set", "before the first step"]);
    assert_refused(one("x = []; y = x;", edge("e", "a", "a", "", "y.push(1);")), &["would be shared"]);
    assert_refused(models(json!([{"vertices": [{"id": "a"}, {"id": "a"}]}])), &["two vertices have the id `a`"]);
}

#[test]
fn a_misspelt_shared_state_gets_a_warning() {
    let graph =
        |shared: &str| json!({"name": shared, "startElementId": "a", "vertices": [{"id": "a", "sharedState": shared}]});
    let warnings = |names: [&str; 2]| models(names.map(graph).into()).unwrap().warnings.clone();
    assert_eq!(warnings([" home.", "Home"])[0].help, ["did you mean `Home`?"]);
    assert!(warnings(["Home1", "Home2"]).is_empty());
}

#[test]
fn a_huge_shared_state_is_refused_before_it_is_built() {
    let graph = |name| json!({"name": name, "vertices": [{"id": "a", "sharedState": "S"}], "edges": [edge("e", "a", "a", "", "")]});
    assert_refused(models((0..2500).map(graph).collect()), &["expand past the limit", "2500 vertices of `S`"]);
}
