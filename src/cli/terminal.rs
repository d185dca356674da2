//! The person at the terminal: a progress bar and diagnostics.

use std::io::{IsTerminal, Write, stderr};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::signals;
use crate::diagnostic::Diagnostic;
use crate::watch::Watch;

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// Draws progress on standard error, and clears it when dropped.
pub struct Terminal {
    began: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Terminal {
    /// From now on, the work is asked to wind up at a signal.
    pub fn watch() -> Self {
        signals::catch();
        Self { began: Instant::now(), bar: OnceLock::new() }
    }
}

impl Watch for Terminal {
    fn progress(&self, phase: &str, done: u64, total: u64) {
        if self.began.elapsed() < PATIENCE {
            return;
        }
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%  {elapsed}");
            ProgressBar::new(total).with_style(style.expect("the template is valid").progress_chars("=> "))
        });
        bar.set_message(phase.to_owned());
        bar.set_length(total);
        bar.set_position(done);
    }

    fn interrupted(&self) -> bool {
        signals::has_come()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

/// Shows a diagnostic on standard error.
pub fn show(diagnostic: &Diagnostic) {
    let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    say(&diagnostic.render(colour));
}

/// Shows a line on standard error. If that is closed, nobody is left to tell.
pub fn say(line: &str) {
    let _ = writeln!(stderr(), "{line}");
}
