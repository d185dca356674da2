//! Suites and results in the formats of other tools.

pub mod altwalker;
pub mod code;
pub mod junit;
pub mod manual;
pub mod outcomes;
mod script;
mod template;

pub use template::Template;
