//! `traipse monitor`

use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::project::{Outcome, Project, example};

fn monitor(log: impl AsRef<[u8]>, args: &[&str]) -> Outcome {
    Project::new().with("log", log).run(&[&["monitor", "log", "--format", "json"], args].concat())
}

/// The first events as `line session input output duration`.
fn events(log: impl AsRef<[u8]>, args: &[&str]) -> Vec<String> {
    let shown = |event: &Value| {
        let fields = ["line", "session", "input", "output", "duration"].map(|field| &event[field]);
        fields.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from)).join(" ")
    };
    monitor(log, &[args, &["--preview=100"]].concat()).json()["first"].as_array().unwrap().iter().map(shown).collect()
}

fn counts(outcome: &Outcome) -> Value {
    let report = outcome.json();
    report["invariants"].as_array().unwrap().iter().map(|it| json!([it["matches"], it["violations"]])).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_example_breaks_two_invariants_and_says_where() {
    let [log, rules, mapping] = ["log", "invariants", "mapping"].map(|kind| example(&format!("logs/shop.{kind}")));
    let (project, args) = (Project::new(), ["monitor", &log, "--invariants", &rules, "--mapping", &mapping]);
    let outcome = project.run(&[&args[..], &["--format", "json"]].concat());
    assert_eq!((outcome.status, outcome.err.as_str()), (1, ""));
    assert_eq!(counts(&outcome), json!([[2, 1], [0, 0], [2, 1], [18, 0], [2, 0], [1, 0]]));
    let late = &outcome.json()["invariants"][0]["examples"][0];
    assert_eq!((&late["file"], &late["line"], &late["session"]), (&json!(log), &json!(14), &json!("203.0.113.9")));
    assert_eq!((&late["events"][1]["line"], &late["missed"][0]["observed"]), (&json!(17), &json!(8000)));
    assert!(project.run(&args).out.contains("shop.log:18, session 192.0.2.7: the output was 200, expected 401"));
    assert_eq!(project.run(&[&args[..], &["-o", "report.xml"]].concat()).status, 1);
    assert!(project.read("report.xml").contains(r#"tests="6" "#));
    assert_eq!(project.read("report.xml").matches("<failure").count(), 2);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "session,input,output,duration\ns,café,x,1.5\nt,b,y,2\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 11] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().replace(',', "\t").into(),
        clean.replace(',', ";").replace('.', ",").into(),
        "Monday's run\n\n\"Session\", \"INPUT\" ,Output,Duration (s),\n s ,\"café\",x,0.0015,\n,,,,\nt,b,y,2 ms\n"
            .into(),
        "note,session,input,output,duration\n\"a\n\"\"b\"\",\",s,café,x,1.5\n5\" disk,t,b,y,2\n".into(),
        clean.replace("t,b", "\u{feff}session,input,output,duration\nt,b").into(),
        utf16.clone(),
        gzip(&utf16),
        [gzip(&clean.as_bytes()[..35]), gzip(&clean.as_bytes()[35..])].concat(),
        r#"[{"session": "s", "input": "caf\u00e9", "output": "x", "duration": 1.5},
            {"duration": 2, "session": "t", "input": "b", "output": "y"}]"#
            .into(),
    ];
    for variant in variants {
        let events = events(&variant, &[]);
        let read: Vec<&str> = events.iter().map(|event| event.split_once(' ').unwrap().1).collect();
        assert_eq!(read, ["s café x 1.5", "t b y 2"], "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn json_lines_of_every_shape() {
    let log = r#"starting up
{"user":{"id":7},"http":{"verb":"GET","url":"/orders/12?x=1"},"output":200,"took":0.25}
{"user":{"id":8},"http":{"verb":"GET","url":"\/a\"b"},"output":null,"took":1e-3}
{"took":"-","tags":[1,{"a":"}"}],"http.verb":"PUT","user":{"id":"é"},"output":true}
{"user":{"id":7},"http":{"verb":"GET","url":"/cut
{"user":{"id":7},"http":{"verb":"GET","url":"/"},"output":200,"took":2}
"#;
    let args = ["--map", "session=user.id,input=http.verb+http.url,duration=took", "--duration-unit", "s", "--ids"];
    let expected = ["2 7 GET /orders/{id} 200 250", "3 8 GET /a\"b null 1", "4 é PUT true null", "6 7 GET / 200 2000"];
    assert_eq!(events(log, &args), expected);
    let outcome = monitor(log, &[&args[..], &["-e", "? -> 200/[0, 5s]"]].concat());
    assert_eq!((&outcome.json()["skipped"], &outcome.json()["invariants"][0]["undecided"]), (&json!(2), &json!(1)));
    assert!(outcome.err.contains("skipped 2 lines") && outcome.err.contains("log:1: starting up"));
}

#[test]
fn the_logs_of_servers_browsers_tracers_and_process_miners() {
    let access = r#"shop:80 ::1 - ann [31/Jan/2024:09:00:00 +0100] "GET /a b HTTP/1.1" 404 0 "-" "x \"y\"" 1500
::2 - - [31/Jan/2024:09:00:01 +0100] "-" 408 -"#;
    assert_eq!(events(access, &["--map", "duration=last"]), ["1 ::1 GET /a b 404 1.5", "2 ::2 - 408 null"]);
    let w3c = "#Version: 1.0\n#Fields: c-ip cs-method cs-uri-stem sc-status time-taken\nh GET /a 200 15\n\
               #Fields: time-taken sc-status cs-method cs-uri-stem c-ip\n0.250\t500\tPUT\t/b\tk\n";
    assert_eq!(events(w3c, &[]), ["3 h GET /a 200 15", "5 k PUT /b 500 250"]);
    let entry = |second: u8| {
        json!({"pageref": "p", "startedDateTime": format!("2024-01-31T09:00:0{second}Z"), "time": 4.5,
               "request": {"method": "GET", "url": format!("https://a.test/{second}?q")}, "response": {"status": 200}})
    };
    let har = format!("{{\"log\": {{\"entries\": [\n{},\n{}]}}}}", entry(2), entry(1));
    assert_eq!(events(har, &[]), ["3 p GET https://a.test/1 200 4.5", "2 p GET https://a.test/2 200 4.5"]);
    let export = |name: &str, start: u64| {
        let span = json!({"traceId": "t", "name": name, "startTimeUnixNano": start.to_string(), "endTimeUnixNano": 9_000_000,
                          "status": {"code": 2}, "attributes": [{"key": "http.status", "value": {"intValue": "503"}}]});
        format!("{}\n", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    };
    let otlp = export("child", 7_000_000) + &export("parent", 1_000_000);
    assert_eq!(events(&otlp, &[]), ["2 t parent ERROR 8", "1 t child ERROR 2"]);
    assert_eq!(events(&otlp, &["--map", "output=http.status"])[0], "2 t parent 503 8");
    let xes = r#"<?xml version="1.0"?><log><global scope="event"><string key="concept:name" value="none"/></global>
<trace><event><string key="concept:name" value="R &amp; D"><string key="concept:name" value="meta"/></string></event>
<string key="concept:name" value="c1"/></trace></log>"#;
    assert_eq!(events(xes, &[]), ["2 c1 R & D null null"]);
}

#[test]
fn requests_are_paired_with_replies_and_keep_their_order() {
    let log = "0 < a 9 lost\n1 > a 1 read\n2 > b 1 write\n3 > a 2 stat\n5 < a 2 ok\n7 < b 1 full\n9 < a 1 ok\n10 > a 3 sync\n";
    let request = r"(?<timestamp>\d+) > (?<session>\w) (?<n>\d) (?<input>\w+)";
    let reply = r"(?<timestamp>\d+) < (?<session>\w) (?<n>\d) (?<output>\w+)";
    let args = ["--pattern", request, "--pattern", reply, "--map", "id=n"];
    assert_eq!(events(log, &args), ["2 a read ok 8", "3 b write full 5", "4 a stat ok 2", "8 a sync null null"]);
    let warnings = monitor(log, &[&args[..], &["-e", "? -> ?"]].concat()).err;
    assert!(warnings.contains("replies to no request") && warnings.contains("1 request without a reply"));
}

#[test]
fn sessions_go_on_across_chunks_and_files() {
    let rows = |range: std::ops::Range<usize>| -> String {
        let row = |n: usize| format!("s{},{},x,1,\"two\nlines\"\n", n % 1000, if n < 1000 { "open" } else { "work" });
        format!("session,input,output,duration,note\n{}", range.map(row).collect::<String>())
    };
    let project =
        Project::new().with("a", rows(0..100_000)).with("b", gzip((rows(0..0) + "s7,close,x,1,\n").as_bytes()));
    let rules = ["-e", "open, *, close -> x within 100", "-e", "work, work -> y", "--examples", "1"];
    let args = [&["monitor", "a", "b", "--format", "json"][..], &rules].concat();
    let outcome = project.run(&args);
    assert_eq!(counts(&outcome), json!([[1, 1], [98_000, 98_000]]));
    let violation = &outcome.json()["invariants"][0]["examples"][0];
    assert_eq!((&violation["events"][0]["line"], &violation["file"]), (&json!(16), &json!("b")));
    assert_eq!(violation["reason"], "the total was 101ms, outside [0ms, 100ms]");
    assert_eq!(project.command(&args).env("RAYON_NUM_THREADS", "1").output().unwrap().stdout, outcome.out.as_bytes());
}

#[test]
fn a_deadline_passes_with_other_sessions_or_stays_open() {
    let log = "session,input,timestamp\na,order,0\nb,order,4000\nc,look,6000\n";
    let report = monitor(log, &["-e", "order => confirm within 5s wall"]).json();
    let outcome = &report["invariants"][0];
    assert_eq!([&outcome["matches"], &outcome["violations"], &outcome["undecided"]], [2, 1, 1]);
    assert_eq!([&outcome["examples"][0]["file"], &outcome["examples"][0]["session"]], ["log", "a"]);
}

#[test]
fn an_idle_session_ends() {
    let log = "session,input,timestamp\ns,login,0\ns,pay,1000\ns,pay,70000\n";
    let violations = |args: &[&str]| counts(&monitor(log, &[args, &["-e", "pay -> never until login"]].concat()));
    assert_eq!([violations(&[]), violations(&["--expire", "1min"])], [json!([[0, 0]]), json!([[1, 1]])]);
    monitor("input\na\n", &["-e", "a -> ?", "--expire", "1min"]).refused(&["without a timestamp"]);
}

#[test]
fn timestamps_out_of_order_are_never_passed_over() {
    let log = "input,output,timestamp\nb,x,2024-01-31 09:00:09\na,x,2024-01-31 09:00:01\n";
    let outcome = monitor(log, &["-e", "b, a -> y"]);
    assert!(outcome.status == 1 && outcome.err.contains("out of order"));
    monitor(log, &["-e", "a => b within 5s wall"]).refused(&["log:3", "out of order", "--sort"]);
    for sort in ["--sort", "--sort=10s"] {
        assert_eq!(counts(&monitor(log, &["-e", "a => b within 5s wall", sort])), json!([[1, 1]]));
    }
}

#[test]
fn nothing_passes_by_accident() {
    let log = "input,status_code\nlogin,200\n";
    monitor(log, &[]).refused(&["--invariants"]);
    monitor(log, &["-e", "login -> 200"]).refused(&["no outputs", "--map output="]);
    monitor(log, &["-e", "login -> ? within 1s"]).refused(&["no durations"]);
    monitor(log, &["-e", "login => x within 1s wall"]).refused(&["log:2", "no timestamp"]);
    let any = ["-e", "? -> ?"];
    monitor(log, &[&any[..], &["--map", "output=status_cod"]].concat()).refused(&["did you mean `status_code`"]);
    monitor(r#"{"input":"a","user":1}"#, &[&any[..], &["--map", "session=usr"]].concat()).refused(&["`user`"]);
    monitor(log, &[&any[..], &["--pattern", r"(?<input>\d{9})"]].concat()).refused(&["no line", "log:1"]);
    for (log, message) in [
        ("", "no events"),
        ("input,output\n", "no events"),
        ("op,output\na,x\n", "no field `input`"),
        (r#"{"op":"a"}"#, "no field `input`"),
        ("input,input\na,b\n", "two fields"),
        ("input,output\n\"a,x\nb,y\n", "log:2: a quote"),
        ("input,duration\na,\"1,234\"\n", "thousands separator"),
        ("input;duration\na;1.234\na;0,5\n", "thousands separator"),
        ("<log><trace><event>", "breaks off"),
    ] {
        monitor(log, &any).refused(&[message]);
    }
    monitor(b"input\ncaf\xe9\n", &any).refused(&["log:2", "not UTF-8"]);
    let outcome = monitor(log, &["-e", "first: logn -> ?", "-e", "pay -> never until logon"]);
    assert_eq!(outcome.json()["invariants"][0]["verdict"], "unmatched");
    assert!(outcome.err.contains("`first` never matched") && outcome.err.contains("no logn; the nearest is login"));
    assert!(outcome.err.contains("no logon; the nearest is login"));
}

#[test]
fn absurd_input_is_refused() {
    let any = ["-e", "? -> ?"];
    let member = gzip(&vec![b'a'; 1 << 20]);
    monitor([gzip(b"input\n"), member.repeat(20)].concat(), &any).refused(&["line 2", "16 MiB"]);
    monitor(gzip(&vec![b'\n'; 1 << 20]).repeat(100), &any).refused(&["expands more than"]);
    monitor(&gzip(b"input\na\nb\nc\n")[..20], &any).refused(&["cannot read log"]);
    let deep = format!("{{\"input\":\"a\",\"x\":{}{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(monitor(deep, &any).json()["events"], 1);
}

#[test]
fn a_model_explains_data_and_time_or_locates_the_step() {
    let model = "initial: shut
variables: {total: 0}
inputs: {put: {amount: 1..9}}
transitions:
  - {id: open, from: shut, output: ok, to: ajar}
  - {id: put, from: ajar, action: total += amount, output: ok, returns: {total: total}, takes: 0..50}
  - {id: slam, from: ajar, after: 10s, output: bang, to: shut}
  - {id: knock, from: shut}";
    let check = |steps: &[Value], flags: &[&str]| {
        let log: String = steps.iter().map(|step| format!("{step}\n")).collect();
        let args = [&["monitor", "log", "--model", "model.yaml", "--format", "json"], flags].concat();
        let outcome = Project::new().with("log", log).with("model.yaml", model).run(&args);
        let found = outcome.json()["model"].clone();
        assert_eq!(outcome.status == 1, found["unexplained"] != 0);
        found
    };
    let open = json!({"input": "open", "output": "ok", "wait": 0});
    let put = |total: u8| json!({"input": "put", "args": {"amount": 2}, "returns": {"total": total}, "duration": 50});
    let slam = |wait: u32| json!({"input": "after", "output": "bang", "wait": wait});
    let sound = check(&[open.clone(), put(2), put(4), slam(10_000)], &[]);
    assert_eq!((&sound["explained"], &sound["coverage"]["uncovered"]), (&json!(4), &json!(["knock"])));
    for (fault, reason) in [
        (put(5), "total = 4"),
        (slam(9000), "due after 10s"),
        (json!({"input": "put", "duration": 51}), "took 51ms"),
        (json!({"input": "put", "wait": 11_000}), "passed without it"),
        (json!({"input": "put", "error": "jammed"}), "failed: jammed"),
        (json!({"input": "put", "duration": 61, "tolerance": 10}), "took 61ms"),
        (json!({"input": "after", "wait": 10_000, "output": ""}), "the output was none"),
        (json!({"input": "putt"}), "the nearest is `put`"),
    ] {
        let found = check(&[open.clone(), put(2), fault, put(0)], &[]);
        assert_eq!((&found["unexplained"], &found["examples"][0]["line"]), (&json!(1), &json!(3)));
        assert!(found["examples"][0]["reason"].as_str().unwrap().contains(reason), "{found}");
    }
    assert_eq!(check(&[open.clone(), json!({"input": "put", "duration": 60, "tolerance": 10})], &[])["explained"], 2);
    assert_eq!(check(&[put(7), put(9)], &[])["examples"][0]["step"], 1);
    assert_eq!(check(&[put(7), put(9), slam(10_000), put(11)], &["--unknown-start"])["examples"][0]["step"], 4);
    let at = |input: &str, timestamp: u32| json!({"input": input, "timestamp": timestamp, "duration": 1});
    assert_eq!(check(&[at("open", 0), at("put", 9000), at("knock", 20_000)], &[])["unexplained"], 0);
    assert_eq!(check(&[at("open", 0), at("knock", 9000)], &[])["unexplained"], 1);
}

/// A running `monitor --follow`, and the lines that it has printed.
struct Following(Child, Receiver<String>);

impl Following {
    fn start(project: &Project, log: &str, invariant: &str) -> Self {
        let mut command = project.command(&["monitor", log, "--follow", "-e", invariant, "--format", "json"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || out.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self(child, lines)
    }

    fn next(&self) -> Value {
        serde_json::from_str(&self.1.recv_timeout(Duration::from_secs(30)).unwrap()).unwrap()
    }

    #[track_caller]
    fn expect(&self, inputs: &[&str]) {
        inputs.iter().for_each(|input| assert_eq!(self.next()["violation"]["events"][0]["input"], *input));
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn following_loses_nothing_to_rotation_or_truncation() {
    let project = Project::new().with("app.log", "input,output\na,x\nhal");
    let [log, first, second] = ["app.log", "app.log.1", "app.log.2"].map(|name| project.path(name));
    let append =
        |path, text: &str| OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
    let following = Following::start(&project, "app.log", "? -> never");
    following.expect(&["a"]);
    append(&log, "f,x\n");
    following.expect(&["half"]);

    fs::rename(&log, &second).unwrap();
    append(&second, "late,x\n");
    fs::write(&log, "output,input\nx,new\n").unwrap();
    following.expect(&["late", "new"]);

    // Copied with a line that was never read, truncated, and grown past its old length.
    fs::copy(&log, &first).unwrap();
    append(&first, "x,copied\n");
    fs::write(&log, "x,again with no header\nx,and more\n").unwrap();
    following.expect(&["copied", "again with no header", "and more"]);

    // Rotated twice in a moment, with nothing written since.
    let brief = project.path("app.log.4");
    fs::rename(&log, project.path("app.log.3")).unwrap();
    fs::write(&brief, "x,brief\n").unwrap();
    let later = SystemTime::now() + Duration::from_secs(1);
    OpenOptions::new().append(true).open(brief).unwrap().set_modified(later).unwrap();
    fs::write(&log, "").unwrap();
    following.expect(&["brief"]);
}

#[test]
fn a_backup_copy_is_not_followed_as_a_generation() {
    let project = Project::new().with("app.log", "input,output\na,x\n");
    let following = Following::start(&project, "app.log", "? -> never");
    following.expect(&["a"]);
    fs::copy(project.path("app.log"), project.path("app.log.20240131")).unwrap();
    let backup = OpenOptions::new().append(true).open(project.path("app.log.20240131")).unwrap();
    backup.set_modified(SystemTime::now() + Duration::from_secs(1)).unwrap();
    fs::rename(project.path("app.log"), project.path("app.log.1")).unwrap();
    fs::write(project.path("app.log"), "b,x\n").unwrap();
    following.expect(&["b"]);
}

#[test]
fn a_deadline_passes_while_a_followed_stream_is_silent() {
    let project = Project::new();
    let mut following = Following::start(&project, "-", "order => confirm within 10ms wall");
    writeln!(following.0.stdin.as_mut().unwrap(), r#"{{"input": "order", "timestamp": 0}}"#).unwrap();
    following.expect(&["order"]);
    drop(following.0.stdin.take());
    assert_eq!(following.next()["invariants"][0]["violations"], 1);
    assert_eq!(following.0.wait().unwrap().code(), Some(1));
}

#[test]
fn an_output_that_is_ruled_out_does_not_pass_in_another_spelling() {
    for status in ["500.0", "503 Service Unavailable"] {
        assert_eq!(monitor(format!("input,output\na,200\na,{status}\n"), &["-e", "? -> !5XX"]).status, 1);
    }
    for (rule, output) in [("!Error", "ERROR"), ("!50x", "502"), ("!500", "500.0"), ("!5xx", "HTTP_500")] {
        let outcome = monitor(format!("input,output\na,{output}\n"), &["-e", &format!("? -> {rule}")]);
        assert!(outcome.err.contains("which is not in the log"), "{rule}: {}", outcome.err);
    }
}

#[test]
fn a_unit_ends_a_name_in_camel_case_too() {
    assert_eq!(events("input,output,durationSeconds\na,x,2\n", &[]), ["2  a x 2000"]);
}
