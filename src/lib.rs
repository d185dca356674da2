//! Model-based testing: the cheapest suite that covers a state machine with guards, data and time.

#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod source;
mod tour;
mod watch;

pub use diagnostic::{Diagnostic, Result};
pub use source::Source;
