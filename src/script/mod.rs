//! Guards and actions: a subset of JavaScript, parsed once into a slot-indexed tree and never run as code.
//!
//! One evaluator serves exact values and uncertain ones (a clock between two bounds, data that a log lacks), so
//! planning, proofs and monitoring cannot disagree on what a script means.

mod aliasing;
mod builtins;
mod distance;
mod eval;
mod expr;
mod interval;
mod operators;
mod parse;
mod scope;
mod spell;
#[cfg(test)]
mod tests;
mod types;
mod value;

pub use aliasing::refuse_aliases;
pub use distance::MISS;
pub use eval::{Env, Fault, Hazard, Truth};
pub use expr::{Arithmetic, Builtin, Comparison, Expr, Kind, Logic, Script, Slot, Span};
pub use interval::{Interval, gcd};
pub use scope::{Scope, Variable, Variables};
pub use types::Type;
pub use value::{Map, Value};
