//! Learning against simulating. Other modules' tests borrow [`users`].

use super::learn::Counter;
use super::*;
use crate::logs::{Log, Time};
use crate::model::tests::model;
use crate::source::Source;

#[track_caller]
pub fn users(states: &str) -> Users {
    Users::read(&Source::new("users.json", format!(r#"{{"format": 1, "states": [{states}]}}"#))).unwrap()
}

fn learned(log: &Log, memory: usize) -> Users {
    let mut counter = Counter::new(memory, None);
    counter.feed(log).unwrap();
    counter.finish("learned".into()).unwrap()
}

#[test]
fn the_chances_of_simulated_traffic_are_recovered() {
    let model = model(include_str!("../../examples/models/passive.yaml"));
    let truth = users(
        r#"{"after": [], "next": {"a": 0.3, "c": 0.7}},
           {"after": [{"input": "a", "output": "x"}], "next": {"a": 0.1, "c": 0.8}},
           {"after": [{"input": "a", "output": "y"}], "next": {"a": 0.5}},
           {"after": [{"input": "c"}], "next": {"a": 0.45, "c": 0.35}, "stop": 0.2}"#,
    );
    let (mut log, mut now) = (Log::default(), Time::ZERO);
    for (session, acts) in Simulator::traffic(&model, &truth, 60_000, 1, 0).iter().enumerate() {
        acts.iter().for_each(|act| act.event.as_ref().unwrap().log(&mut log, &session.to_string(), &mut now));
    }
    let learned = learned(&log, 1);
    assert_eq!((log.events.len(), learned.states.len()), (60_000, 5));
    for (after, habit) in &learned.states {
        let (expected, error) = (truth.after(after), 2.0 / (habit.visits as f64).sqrt());
        for (got, wanted) in [
            (habit.stop, expected.stop),
            (habit.chance("a"), expected.chance("a")),
            (habit.chance("c"), expected.chance("c")),
        ] {
            assert!((got - wanted).abs() < error, "{after:?}: {habit:?}");
        }
    }
}

#[test]
fn interleaved_sessions_are_counted_apart_and_the_file_reads_back() {
    let mut log = Log::default();
    for (session, input) in [("1", "a"), ("2", "a"), ("1", "b \"c\""), ("3", "a"), ("1", "a"), ("4", "a")] {
        log.push(session, input, "", None, None);
    }
    let (users, event) = (learned(&log, 2), |input: &str| -> Seen { (input.into(), "".into()) });
    assert_eq!(users.after(&[event("a")]).stop, 0.75);
    assert_eq!(users.after(&[event("a"), event("b \"c\""), event("a")]).stop, 1.0);
    assert_eq!(users.chance_of_beginning(&[event("a"), event("b \"c\"")]), 0.25);
    let mut saved = Vec::new();
    users.write_json(&mut saved).unwrap();
    assert_eq!(Users::read(&Source::new("saved", String::from_utf8(saved).unwrap())).unwrap().states, users.states);
}

#[test]
fn a_faulty_file_is_refused_with_its_cause() {
    for (text, cause) in [
        (r#"{"format": 2, "people": []}"#, "format 2"),
        (r#"{"states": []}"#, "missing field `format`"),
        (r#"{"format": 1, "states": []}"#, "how a session begins"),
        (r#"{"format": 1, "states": [{"next": {"a": 0.7, "b": 0.7}}]}"#, "add up to 1.400"),
        (r#"{"format": 1, "states": [{"next": {"a": -1}}]}"#, "not a number from 0 to 1"),
        (r#"{"format": 1, "states": [{"nxt": {}}]}"#, "unknown field `nxt`"),
        (r#"{"format": 1, "states": [{}, {}]}"#, "two states"),
    ] {
        let message = Users::read(&Source::new("users.json", text)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn users_who_never_stop_or_never_begin_do_not_hang() {
    let model = model("{initial: s, transitions: [{from: s, input: a}]}");
    assert_eq!(Simulator::traffic(&model, &users(r#"{"next": {"a": 1}}"#), 25_000, 0, 0).len(), 3);
    assert!(Simulator::traffic(&model, &users(r#"{"next": {"b": 1}}"#), 10, 0, 0).is_empty());
}
