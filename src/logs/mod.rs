//! Files to events.
//!
//! A thread for each stream of `bytes` (which may `follow` a file) cuts it into chunks of whole records (`stream`).
//! All cores then split chunks into cells (`syntax`) and turn cells into events (`builder`), by a `plan` that is made
//! from the user's `mapping` and the head of the file. The `reader` hands the batches out in order, through `pairing`
//! and `sorting` where they are asked for.

mod builder;
mod bytes;
mod durations;
mod follow;
mod log;
mod mapping;
mod names;
mod notes;
mod pairing;
mod plan;
mod reader;
mod routes;
mod sessions;
mod sheet;
mod sorting;
mod stamps;
mod stream;
mod syntax;

pub use log::{Data, Entry, Event, Log};
pub use mapping::Mapping;
pub use names::{NameId, Names};
pub use notes::{Reading, Understanding};
pub use reader::{Reader, Request};
pub use sessions::{Expiry, Sessions};
pub use stamps::show_timestamp;

pub use crate::time::Time;
