use super::*;

fn read(text: &str) -> Result<Vec<Invariant>> {
    parse(&Source::new("rules", text))
}

fn printed(text: &str) -> String {
    read(text).unwrap()[0].to_string()
}

#[test]
fn every_form_prints_as_it_reads() {
    for text in [
        "quick: a -> {x, y}/[1, 6]",
        "after_c: c/x/[3, 5], */[0, 5], a -> {x}/[2, 4] |> [4, 13]",
        r#"pay: "GET /cart"/200, *, "POST /pay" -> {200, 302}/[0.25, 1500]"#,
        "*/[1, inf], a/?, ?/x, after -> ?",
        "order/201 => confirm within 5s wall",
        "pay -> never until login/200",
        r#""GET /account" -> {401} from logout until login/2xx"#,
        "? -> !{5xx}",
        r#"99.9% of "GET /api/*" -> ? |> [0, 300]"#,
        "5 times login/401 within 1min, *, login -> {429} wall",
        "2 times {a, b}/!x |> [1, 2], 5/?, wall -> {from}",
        r#""a: b": "\"\\\*\n"/"5xx", "never" -> {"", "a->b"}"#,
    ] {
        assert_eq!(printed(text), text);
    }
}

#[test]
fn other_spellings_mean_the_same() {
    let plain = "c/x/[3, 5], */[0, 1500], a -> {x}/[2, inf] |> [0, 13]";
    for text in [
        "c/x/[3,5],⋆/[0,1.5s],a↦{x}/[2,∞]▷[0,13]",
        "\u{feff}\r\n\t“c”/'x'/[3ms; 5 ms] , * / [0, 1500000us], a->x[2, INF) Within 13  # note: why\r\n",
    ] {
        assert_eq!(printed(text), plain);
    }
    assert_eq!(printed("user's café rule: a-b, c->{?}"), r#""user's café rule": a-b/?, c -> ?"#);
}

#[test]
fn an_invariant_without_a_name_goes_by_its_text() {
    assert_eq!(read("  \"a:b\" ->  x # c: d").unwrap()[0].title(), "\"a:b\" ->  x");
}

#[test]
fn a_colon_in_quotes_ends_no_name() {
    assert_eq!(printed("a/'x:y',b->z"), r#"a/"x:y", b -> {z}"#);
    assert_eq!(printed("a user's rule: b -> z"), r#""a user's rule": b -> {z}"#);
}

#[test]
fn mistakes_are_located_and_explained() {
    for (text, message) in [
        ("a/x, *, *, b -> {x}", "`*` cannot follow `*`"),
        ("a/x, *, ? -> {x}", "`?` cannot follow `*`"),
        ("a/x, * -> {x}", "must be followed by a comma and an input"),
        ("a/x -> {x}", "one input and nothing more"),
        ("a -> {x}/[5, 1]", "interval is empty"),
        ("a -> {x}/[0, 1,5s]", "decimals take a point"),
        ("a -> {x}/[0, 5m]", "`m` is not a unit"),
        ("a -> {x}/[-1, 5]", "expected a time"),
        ("a -> {x", "expected `,` or `}`"),
        ("GET /cart/200, a -> x", "expected an interval"),
        ("place order -> x", "needs quotes"),
        ("\"a -> x", "never closed"),
        ("a -> x within 5s wall", "no time passes"),
        ("a => b", "expected `within`"),
        ("101% of a -> x", "at most 100%"),
        ("99999999999999999999999 times a, b -> x", "at most 1000 steps"),
        ("a -> x y", "end of the line"),
    ] {
        let error = read(&format!("# first\n{text}")).unwrap_err().to_string();
        assert!(error.contains(message) && error.contains("rules:2:"), "{text}\n{error}");
    }
    assert!(read("# nothing\n").unwrap_err().to_string().contains("holds no invariants"));
}

#[test]
fn families_of_names() {
    let inputs = |text| read(text).unwrap().remove(0).body.remove(0).event.input;
    let glob = inputs(r#""GET /*/a*a" -> ?"#);
    assert!(glob.contains("GET /x/y/aa") && !glob.contains("GET /x/a") && !glob.contains("GET /x/aab"));
    let errors = inputs("5xx -> ?");
    assert!(errors.contains("503") && !errors.contains("50") && !errors.contains("5000") && !errors.contains("403"));
}
