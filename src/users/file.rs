//! A user model as JSON, with one state to a line, and as a table.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value as Json, json};

use super::{Habit, LONGEST_MEMORY, Seen, Users};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;
use crate::suite::printable;

const FORMAT: u32 = 1;
/// By how much the chances of a state may miss 1, for the sake of rounding by hand.
const ROUNDING: f64 = 0.005;

#[derive(Deserialize)]
struct Head {
    format: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: u32,
    name: Option<String>,
    states: Vec<State>,
}

#[derive(Deserialize)]
#[serde(try_from = "Written")]
struct State(Vec<Seen>, Habit);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    after: Vec<Event>,
    #[serde(default)]
    visits: u64,
    #[serde(default)]
    next: Map<String, Json>,
    stop: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Event {
    input: Arc<str>,
    #[serde(default)]
    output: Arc<str>,
}

impl TryFrom<Written> for State {
    type Error = String;

    fn try_from(Written { after, visits, next, stop }: Written) -> Result<Self, String> {
        if after.len() > LONGEST_MEMORY {
            return Err(format!("`after` holds more than {LONGEST_MEMORY} events"));
        }
        let chance = |(input, chance): (String, Json)| match chance.as_f64() {
            Some(chance @ 0.0..=1.0) => Ok((Arc::from(input), chance)),
            _ => Err(format!("the chance of `{input}` is {chance}, not a number from 0 to 1")),
        };
        let next: IndexMap<_, _, _> = next.into_iter().map(chance).collect::<Result<_, _>>()?;
        let going: f64 = next.values().sum();
        let stop = stop.unwrap_or((1.0 - going).max(0.0));
        if stop < 0.0 || (going + stop - 1.0).abs() > ROUNDING {
            return Err(format!(
                "the chances of this state add up to {going:.3} and `stop` is {stop:.3}, which is not 1"
            ));
        }
        Ok(Self(after.into_iter().map(|event| (event.input, event.output)).collect(), Habit { visits, next, stop }))
    }
}

/// Six digits, which keep a rare input from becoming impossible.
fn rounded(chance: f64) -> f64 {
    format!("{chance:.5e}").parse().unwrap_or(chance)
}

impl Users {
    /// Whether this text is meant as a user model, and not as a model.
    pub fn is_in(source: &Arc<Source>) -> bool {
        let fields = source.json::<HashMap<String, IgnoredAny>>();
        fields.is_ok_and(|fields| fields.contains_key("states") && !fields.contains_key("transitions"))
    }

    pub fn read(source: &Arc<Source>) -> Result<Self> {
        let explained = |error: Diagnostic| error.help("a user model is what `traipse users LOG -o FILE` writes");
        let Head { format } = source.json().map_err(explained)?;
        if format != FORMAT {
            return Err(Diagnostic::new(format!("{} is a user model of format {format}", source.name))
                .help(format!("this release reads format {FORMAT}; a later one needs a newer traipse")));
        }
        let File { name, states: written, .. } = source.json().map_err(explained)?;
        let mut states = IndexMap::default();
        for State(after, habit) in written {
            if states.insert(after.clone(), habit).is_some() {
                return Err(Diagnostic::new(format!("{} has two states for: {}", source.name, title(&after))));
            }
        }
        if !states.contains_key(&[][..]) {
            let message = format!("{} does not say how a session begins", source.name);
            return Err(Diagnostic::new(message).help("add a state with `\"after\": []`"));
        }
        Ok(Self::new(name.unwrap_or_else(|| source.name.clone()), states))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\"format\":{FORMAT},\"name\":{},\"states\":[", json!(self.name))?;
        for (number, (after, habit)) in self.states.iter().enumerate() {
            let event = |(input, output): &Seen| {
                if output.is_empty() { json!({"input": input}) } else { json!({"input": input, "output": output}) }
            };
            let next: Map<String, Json> =
                habit.next.iter().map(|(input, &chance)| (input.to_string(), rounded(chance).into())).collect();
            let after: Vec<Json> = after.iter().map(event).collect();
            let state = json!({"after": after, "visits": habit.visits, "next": next, "stop": rounded(habit.stop)});
            write!(out, "{}\n{state}", if number == 0 { "" } else { "," })?;
        }
        writeln!(out, "\n]}}")
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (after, habit) in &self.states {
            writeln!(out, "{} ({})", printable(&title(after)), crate::diagnostic::plural(habit.visits, "visit"))?;
            let stop = (habit.stop > 0.0).then_some(("(stop)", habit.stop));
            for (input, chance) in habit.next.iter().map(|(input, &chance)| (&**input, chance)).chain(stop) {
                writeln!(out, "  {:5.1}%  {}", 100.0 * chance, printable(input))?;
            }
        }
        Ok(())
    }
}

/// The state after these events, in words.
pub fn title(after: &[Seen]) -> String {
    let event =
        |(input, output): &Seen| if output.is_empty() { input.to_string() } else { format!("{input} / {output}") };
    if after.is_empty() {
        "at the start".into()
    } else {
        format!("after {}", after.iter().map(event).collect::<Vec<_>>().join(", "))
    }
}
