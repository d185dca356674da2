//! The product as users call it. One module for each command, in one binary so that it links once.

mod check;
mod convert;
mod draw;
mod export;
mod generate;
mod init;
mod invariants;
mod monitor;
mod mutate;
mod paths;
mod project;
mod report;
mod run;
mod solve;
mod users;
