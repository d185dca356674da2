//! Why the model cannot explain a step.

use std::sync::Arc;

use crate::model::{Model, StateId, TransitionId};
use crate::script::{Fault, Interval, Value};
use crate::time;

/// Of all the ways that were tried, the one that came nearest.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub state: StateId,
    /// None if no transition has the input.
    pub transition: Option<TransitionId>,
    pub wrong: Wrong,
}

/// In the order in which a step is judged, so a later one is a nearer miss.
#[derive(Clone, Debug)]
pub enum Wrong {
    /// No transition leaves the state with this input.
    Input,
    /// This timeout was due before the wait was over.
    Overdue {
        due: Interval,
        wait: Interval,
    },
    Argument {
        name: Arc<str>,
        got: Value,
    },
    Guard,
    /// The timeout came at another time.
    Moment {
        due: Interval,
        wait: Interval,
    },
    Script(Box<Fault>),
    Output {
        got: Option<Arc<str>>,
    },
    Outputs {
        expected: Vec<Arc<str>>,
        got: Vec<Arc<str>>,
    },
    Returns {
        field: Arc<str>,
        expected: Value,
        got: Value,
    },
    Capture {
        field: Arc<str>,
    },
    Expect {
        got: Value,
    },
    Takes {
        window: Interval,
        took: Interval,
    },
}

impl Wrong {
    /// A word for the kind of mismatch, and how far the step got.
    pub fn kind(&self) -> (&'static str, u8) {
        match self {
            Self::Input => ("input", 0),
            Self::Overdue { .. } => ("timeout", 1),
            Self::Argument { .. } => ("args", 2),
            Self::Guard => ("guard", 3),
            Self::Moment { .. } => ("timeout", 4),
            Self::Script(_) => ("script", 5),
            Self::Output { .. } => ("output", 6),
            Self::Outputs { .. } => ("outputs", 7),
            Self::Returns { .. } => ("returns", 8),
            Self::Capture { .. } => ("capture", 9),
            Self::Expect { .. } => ("expect", 10),
            Self::Takes { .. } => ("takes", 11),
        }
    }
}

impl Mismatch {
    /// In a tester's words.
    pub fn explain(&self, model: &Model) -> String {
        let state = &model[self.state].name;
        let Some(transition) = self.transition.map(|id| &model[id]) else {
            return format!("no transition leaves `{state}` with this input");
        };
        let (id, rules) = (&transition.id, &transition.rules);
        match &self.wrong {
            Wrong::Input => format!("`{id}` does not leave `{state}`"),
            Wrong::Overdue { due, wait } => {
                format!("the timeout `{id}` was due after {}, but {} passed without it", times(*due), times(*wait))
            }
            Wrong::Argument { name, got } => format!("`{id}` does not accept {got} as `{name}`"),
            Wrong::Guard => {
                let guard = rules.guard.as_ref().map_or("", |guard| guard.text.trim());
                format!("nothing in `{state}` is enabled: the guard `{guard}` of `{id}` is false")
            }
            Wrong::Moment { due, wait } => {
                format!("the timeout `{id}` is due after {}, but came after {}", times(*due), times(*wait))
            }
            Wrong::Script(fault) => format!("`{id}` cannot be taken: {}", fault.diagnostic.message),
            Wrong::Output { got } => {
                let got = got.as_ref().map_or("none".into(), |got| format!("`{got}`"));
                format!("`{id}` should output `{}`, but the output was {got}", transition.output.join("` or `"))
            }
            Wrong::Outputs { expected, got } => {
                format!("`{id}` should output [{}], but the outputs were [{}]", expected.join(", "), got.join(", "))
            }
            Wrong::Returns { field, expected, got: Value::Undefined } => {
                format!("`{id}` should return {field} = {expected}, but the reply has no such field")
            }
            Wrong::Returns { field, expected, got } => {
                format!("`{id}` should return {field} = {expected}, but it was {got}")
            }
            Wrong::Capture { field } => format!("`{id}` captures `{field}`, but the reply has no such field"),
            Wrong::Expect { got } => {
                let condition = rules.expect.as_ref().map_or("", |expect| expect.text.trim());
                format!("`{id}` expects `{condition}`, but got {got}")
            }
            Wrong::Takes { window, took } => {
                format!("`{id}` should take {}, but took {}", times(*window), times(*took))
            }
        }
    }
}

fn times(time: Interval) -> String {
    match time.high {
        high if high == time.low => time::show(high),
        f64::INFINITY => format!("{} or more", time::show(time.low)),
        high => format!("{} to {}", time::show(time.low), time::show(high)),
    }
}
