//! Model-based testing: the cheapest suite that covers a state machine with guards, data and time.

#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod formats;
mod invariants;
mod logs;
mod model;
mod script;
mod source;
mod suite;
mod time;
mod tour;
mod watch;

pub use diagnostic::{Diagnostic, Result};
pub use model::Model;
pub use source::Source;
pub use suite::{Suite, Summary, Uncovered};
