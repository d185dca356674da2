//! Ctrl-C and SIGTERM. Once they are caught, the first asks the work to wind up, and the second ends the process.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static HAS_COME: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Whether this call is the first.
pub fn catch() -> bool {
    let is_first = HAS_COME.get().is_none();
    HAS_COME.get_or_init(|| {
        let has_come = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            // If these fail, the signal ends the process as usual.
            let _ = flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&has_come));
            let _ = flag::register(signal, Arc::clone(&has_come));
        }
        has_come
    });
    is_first
}

pub fn has_come() -> bool {
    HAS_COME.get().is_some_and(|has_come| has_come.load(Ordering::Relaxed))
}

/// Fails once a signal has come, for work that does not look out for one itself.
pub struct UntilSignal<W>(pub W);

impl<W: Write> Write for UntilSignal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if has_come() { Err(io::Error::other("interrupted")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
