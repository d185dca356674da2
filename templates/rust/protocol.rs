//! The conversation with `traipse run`: one JSON object a line. Standard output belongs to it, so log with `eprintln!`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

pub trait Adapter {
    /// What waits pass on: "real" or "fake".
    const CLOCK: &'static str;

    /// Lets `wait` milliseconds pass, applies the input if there is one, and tells what the system did: `output`,
    /// `returns` and, on a fake clock, `took`. A panic fails the step.
    fn step(&mut self, wait: f64, input: Option<&str>, request: &Value) -> Value;
}

/// Answers until the run is done. Each test gets a `new` adapter.
pub fn serve<A: Adapter>(new: impl Fn() -> A) {
    let mut adapter = None;
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).expect("traipse sends JSON");
        let answer = || match &mut adapter {
            Some(adapter) if request["reset"] != true => {
                A::step(adapter, request["wait"].as_f64().unwrap_or(0.0), request["input"].as_str(), &request)
            }
            old => {
                drop(old.take());
                *old = Some(new());
                json!({"clock": A::CLOCK})
            }
        };
        let reply = catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            json!({"error": message.unwrap_or("a panic")})
        });
        println!("{reply}");
    }
}
