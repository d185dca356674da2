//! The three ways to reach a system: a process, AltWalker's HTTP executor, and Rust code.

mod executor;
mod group;
mod process;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

pub use executor::Executor;
pub use process::Process;

use super::adapter::{self, Adapter, Clock, Reply, Request};
use crate::diagnostic::{Diagnostic, Result};

/// How often a blocked link looks for Ctrl-C.
const GLANCE: Duration = Duration::from_millis(50);

/// An error is the link's own, and ends the run. A system's failure is a reply.
pub trait Link: Send {
    fn reset(&mut self, test: &str) -> Result<Ready>;

    /// The step may rightly last for `expected` milliseconds.
    fn step(&mut self, request: &Request, expected: f64) -> Result<Reply>;

    /// Ends a test, for an adapter that wants to be told.
    fn end(&mut self) -> Result<Reply> {
        Ok(Reply::default())
    }
}

/// The reply to a reset.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ready {
    pub clock: Option<Clock>,
    pub wants: Vec<Want>,
    #[serde(deserialize_with = "adapter::or_default")]
    pub set: Map<String, Json>,
    #[serde(deserialize_with = "adapter::text")]
    pub error: Option<Arc<str>>,
    #[serde(deserialize_with = "adapter::text")]
    pub note: Option<Arc<str>>,
}

/// What an adapter may ask for beyond the plain protocol.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Want {
    /// A message after each test.
    End,
    /// The edges and vertices of each step, as AltWalker lists them.
    Elements,
}

pub fn interrupted() -> Diagnostic {
    Diagnostic::new("interrupted")
}

pub struct InProcess<A>(pub A);

impl<A: Adapter> Link for InProcess<A> {
    fn reset(&mut self, _test: &str) -> Result<Ready> {
        let error = caught(|| self.0.reset()).err();
        Ok(Ready { clock: self.0.clock(), error, ..Ready::default() })
    }

    fn step(&mut self, request: &Request, _expected: f64) -> Result<Reply> {
        Ok(caught(|| self.0.step(request)).unwrap_or_else(Reply::error))
    }
}

/// The result, or the message of a panic.
fn caught<T>(work: impl FnOnce() -> T) -> Result<T, Arc<str>> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("panicked: {}", message.unwrap_or("no message")).into()
    })
}

/// A time in milliseconds, which may be absurd.
fn duration(milliseconds: f64) -> Duration {
    Duration::from_secs_f64(milliseconds.clamp(0.0, 1e12) / 1000.0)
}
