//! How long work reports its progress and learns that it should stop.

/// Whoever waits for long work. `()` watches nothing.
pub trait Watch: Sync {
    /// `done` of `total` units of the named phase are finished. Cheap enough to call a thousand times a second.
    fn progress(&self, _phase: &str, _done: u64, _total: u64) {}

    /// Whether to wind up now and return the best result so far.
    fn interrupted(&self) -> bool {
        false
    }
}

impl Watch for () {}
