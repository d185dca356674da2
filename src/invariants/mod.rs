//! Timed invariants over the events of a session: their language, and the monitor that checks logs against them.

mod language;
pub mod monitor;
mod parse;
mod print;

pub use language::{Demand, Invariant, Name, NameSet, Pattern, Position, Share, Step, Window};
pub use parse::parse;
