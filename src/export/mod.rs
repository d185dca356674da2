//! Models, suites and results in other formats.

pub mod altwalker;
pub mod code;
pub mod junit;
pub mod manual;
pub mod model;
pub mod outcomes;
mod script;
mod template;

pub use template::Template;
