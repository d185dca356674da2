//! The product as users call it. One module for each command, in one binary so that it links once.

mod check;
mod convert;
mod export;
mod draw;
mod generate;
mod init;
mod monitor;
mod paths;
mod project;
mod run;
mod report;
mod solve;
