//! Timed invariants over the events of a session: their language, the monitor that checks logs against them, and
//! how they are proved for a model and derived from one.

pub mod derive;
mod language;
pub mod monitor;
mod parse;
mod print;
pub mod verify;

pub use language::{Demand, Invariant, Name, NameSet, Pattern, Position, Share, Step, Window};
pub use parse::parse;
