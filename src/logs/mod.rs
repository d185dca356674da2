//! Files to events.

mod log;
mod names;
mod sessions;
mod time;

pub use log::{Data, Entry, Event, Log};
pub use names::{NameId, Names};
pub use sessions::{Expiry, Sessions};
pub use time::Time;
