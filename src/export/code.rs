//! Test files for pytest and Playwright. They drive the same adapter as `run`, through its library's `Session`.

use std::io::{self, Write};

use serde_json::Value as Json;

use super::script;
use crate::model::Model;
use crate::suite::Suite;

const PYTEST: &str = "\
\"\"\"Written by `traipse generate`. It needs a fixture `adapter`, in conftest.py, that gives a `traipse.Adapter`.\"\"\"

from traipse import Adapter, Session
";

const PLAYWRIGHT: &str = "\
// Written by `traipse generate`. It needs a fixture `adapter`, in fixtures.mjs, that gives an `Adapter`.

import { Session } from \"traipse\";
import { test } from \"./fixtures.mjs\";
";

/// What Playwright is asked to allow for each step, on top of its waits and its usual time, in milliseconds.
const STEP_ALLOWANCE: f64 = 1000.0;

pub fn pytest(model: &Model, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(PYTEST.as_bytes())?;
    for (test, number) in suite.tests.iter().zip(1..) {
        writeln!(out, "\n\ndef test_{number}(adapter: Adapter) -> None:\n    session = Session(adapter)")?;
        for step in script::steps(model, test) {
            let fields: Vec<String> = step?.iter().map(|(field, value)| format!("{field}={}", python(value))).collect();
            out.write_all(format!("    session.step({})\n", fields.join(", ")).as_bytes())?;
        }
    }
    Ok(())
}

pub fn playwright(model: &Model, suite: &Suite, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(PLAYWRIGHT.as_bytes())?;
    for (name, test) in suite.named_tests() {
        let steps: Vec<_> = script::steps(model, test).collect::<io::Result<_>>()?;
        let time: f64 =
            steps.iter().map(|step| STEP_ALLOWANCE + step.get("wait").and_then(Json::as_f64).unwrap_or(0.0)).sum();
        writeln!(out, "\ntest({}, async ({{ adapter }}) => {{", javascript(&name.into()))?;
        writeln!(out, "  test.setTimeout(test.info().timeout && test.info().timeout + {});", time.min(1e9).ceil())?;
        writeln!(out, "  const session = await Session.start(adapter, {{ step: test.step }});")?;
        for step in steps {
            out.write_all(format!("  await session.step({});\n", javascript(&step.into())).as_bytes())?;
        }
        writeln!(out, "}});")?;
    }
    Ok(())
}

/// A value as a literal of Python.
pub fn python(value: &Json) -> String {
    match value {
        Json::Null => "None".into(),
        Json::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Json::Array(items) => format!("[{}]", items.iter().map(python).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => {
            let entries: Vec<_> =
                map.iter().map(|(key, value)| format!("{}: {}", quoted(key), python(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        Json::String(text) => quoted(text),
        Json::Number(number) => number.to_string(),
    }
}

/// A value as a literal of JavaScript.
pub fn javascript(value: &Json) -> String {
    let key = |key: &str| match key {
        // Written plainly, this key would set the prototype.
        "__proto__" => format!("[{}]", quoted(key)),
        _ if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_$".contains(&byte)) => {
            key.into()
        }
        _ => quoted(key),
    };
    match value {
        Json::Array(items) => format!("[{}]", items.iter().map(javascript).collect::<Vec<_>>().join(", ")),
        Json::Object(map) if !map.is_empty() => {
            let entries: Vec<_> =
                map.iter().map(|(name, value)| format!("{}: {}", key(name), javascript(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        Json::String(text) => quoted(text),
        _ => value.to_string(),
    }
}

/// A string that both languages read alike, and that shows as what it is: on one line, and left to right.
fn quoted(text: &str) -> String {
    Json::from(text).to_string().chars().fold(String::new(), |mut quoted, c| {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => quoted.push_str(&format!("\\u{:04x}", c as u32)),
            false => quoted.push(c),
        }
        quoted
    })
}
