//! Results in the formats of other tools.

pub mod junit;
