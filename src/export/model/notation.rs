//! The text of a model: YAML or JSON, with a line for each transition.

use std::io::{self, Write};

use serde_json::Value as Json;

use super::{Fields, Native};

/// A transition longer than this gets a line for each key in YAML.
const WIDTH: usize = 116;

impl Native<'_> {
    pub fn write_yaml(&self, out: &mut dyn Write) -> io::Result<()> {
        for (key, value) in self.head().0 {
            writeln!(out, "{key}: {}", flow(&value))?;
        }
        let mut transitions = self.transitions().peekable();
        writeln!(out, "transitions:{}", if transitions.peek().is_none() { " []" } else { "" })?;
        for Fields(fields) in transitions {
            let fields: Vec<String> = fields.iter().map(|(key, value)| [key, ": ", &flow(value)].concat()).collect();
            match fields.join(", ") {
                line if line.len() + 2 <= WIDTH => writeln!(out, "  - {{{line}}}")?,
                _ => writeln!(out, "  - {}", fields.join("\n    "))?,
            }
        }
        Ok(())
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let field = |(key, value): &(&str, Json)| format!("\"{key}\": {value}");
        writeln!(out, "{{")?;
        self.head().0.iter().try_for_each(|entry| writeln!(out, "  {},", field(entry)))?;
        write!(out, "  \"transitions\": [")?;
        for (index, Fields(fields)) in self.transitions().enumerate() {
            let fields: Vec<String> = fields.iter().map(field).collect();
            write!(out, "{}\n    {{{}}}", if index == 0 { "" } else { "," }, fields.join(", "))?;
        }
        writeln!(out, "\n  ]\n}}")
    }
}

/// A value in YAML's flow style.
fn flow(value: &Json) -> String {
    match value {
        Json::String(text) => scalar(text),
        Json::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Json::Object(map) => {
            let entries = map.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// A string, in quotes unless every version of YAML takes it for just that.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " _-+*/.@=<>()!&|".contains(c))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    // JSON leaves some characters as they are that YAML forbids, or takes for line breaks.
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    Json::from(text).to_string().chars().map(escape).collect()
}
