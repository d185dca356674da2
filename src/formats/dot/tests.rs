use crate::formats::tests::{assert_refused, outline, read};
use crate::model::Model;
use crate::source::Source;

#[test]
fn each_tool_s_spelling_gives_the_same_machine() {
    let spellings = [
        r#"digraph g { __start0 [label="" shape="none"]; __start0 -> a; a -> b [label="in / out"]; b -> a [label="x / y"] }"#,
        "digraph \"a-b\" {\r\na [label=first];\r\na -> b [label=\"in/out\"];\r\nb->a[label=\"x/y\"]\r\n__start0 -> a [label=\"\"]\r\n}",
        r#"/* c */ strict DiGraph { rankdir=LR; node [shape=point] i; node [shape=circle] // c
           # line
           i -> "a"; subgraph cluster_0 { label="x/y"; a:n -> b:p:s [color=red, label="in" + "/out"][weight=-1.5] }
           edge [label="x/y"] b -> {a}; a -> a [style=invis] }"#,
        "digraph { \"\" -> a; a -> b [label=<in<br />out>]; b -> a [label=<<table><tr><td>x</td><td>/</td><td>y</td></tr></table>>] }",
        r#"digraph { start -> a; a [shape=record label="a|y"]; b [shape=record label="{ b | out }"]; a -> b [label=in]; b -> a [label=x] }"#,
        r#"digraph { __start0 -> a; a -> b [label="in\n/ out"]; b -> a [xlabel="x/\
y"] }"#,
    ];
    for text in spellings {
        let model = read("m.dot", text).unwrap();
        assert_eq!(outline(&model), ["a in / out -> b", "b x / y -> a"], "{text}");
        assert_eq!((&*model[model.initial].name, &*model.transitions[0].id, model.states.len()), ("a", "a/in", 2));
    }
}

#[test]
fn labels_divide_as_their_file_shows() {
    let cases: [(&str, &[&str]); 6] = [
        (r#""GET /cart / 200""#, &["a GET /cart / 200 -> a"]),
        (r#""hello/done / bye""#, &["a hello/done / bye -> a"]),
        (r#""p/q\nr/s""#, &["a p / q -> a", "a r / s -> a"]),
        ("<p | q<br/>x / y>", &["a p / x / y -> a", "a q / x / y -> a"]),
        (r#""say \"é\"/a &lt; b""#, &["a say \"é\" / a < b -> a"]),
        (r#""p/""#, &["a p -> a"]),
    ];
    for (label, expected) in cases {
        assert_eq!(
            outline(&read("m.dot", &format!("digraph {{ __start0 -> a; a -> a [label={label}] }}")).unwrap()),
            expected
        );
    }
    let mixed =
        read("m.dot", r#"digraph { __start0 -> a; a -> a [label="p/x / y"]; a -> b [label="p/z"]; b -> a }"#).unwrap();
    assert_eq!(mixed.transitions.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["a/p", "a/p#2", "b->a"]);
    assert_eq!(&*mixed.transitions[0].output[0], "x / y");
}

#[test]
fn mistakes_are_located() {
    let many: String = (0..4000).map(|node| format!("n{node} ")).collect();
    let cases = [
        ("graph { a -- b }".into(), ["m.dot:1:1", "undirected"]),
        ("digraph { a -> b [label=x/y] }".into(), ["m.dot:1:26", "in quotes"]),
        ("digraph { a -> b [label=\"x] }".into(), ["m.dot:1:25", "never closed"]),
        ("digraph { a -> b\n".into(), ["m.dot:1:16", "ends here"]),
        ("digraph { a -> b }".into(), ["no initial state", "`a`, `b`"]),
        ("digraph { __start0 -> a; __start1 -> b }".into(), ["m.dot:1:26", "second initial state"]),
        ("strict digraph { a -> b; a -> b }".into(), ["m.dot:1:26", "strict"]),
        ("digraph {} digraph {}".into(), ["m.dot:1:12", "one graph"]),
        (format!("digraph {}", "{".repeat(100_000)), ["m.dot:1:", "nests deeper"]),
        (format!("digraph {{ {{{many}}} -> {{{many}}} }}"), ["m.dot:1:", "expands past"]),
    ];
    for (text, phrases) in cases {
        assert_refused(read("m.dot", &text), &phrases);
    }
    let model = Model::read(&[Source::new("m.dot", "digraph { a -> b }")], Some("b")).unwrap();
    assert_eq!(&*model[model.initial].name, "b");
}
