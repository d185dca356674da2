//! A verification for people.

use std::fmt::{self, Display, Formatter};

use super::witness::Traced;
use super::{Verdict, Verification};
use crate::diagnostic::plural;
use crate::logs::Time;
use crate::suite::printable;

/// A longer trace is shown without its middle.
const MOST_SHOWN: usize = 40;

const VERDICTS: [(Verdict, &str); 4] = [
    (Verdict::Holds, "holds"),
    (Verdict::Refuted, "refuted"),
    (Verdict::Vacuous, "vacuous"),
    (Verdict::Unknown, "unknown"),
];

impl Verification {
    /// Whether some invariant is not proved to hold for a reason.
    pub fn has_findings(&self) -> bool {
        self.invariants.iter().any(|verified| verified.verdict != Verdict::Holds)
    }
}

impl Display for Traced {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let wait = if self.wait > Time::ZERO { format!("wait {}, ", self.wait) } else { String::new() };
        let args: Vec<String> = self.args.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        let input = self.input.as_deref().unwrap_or("(not logged)");
        let output = if self.output.is_empty() { String::new() } else { format!(" / {}", self.output) };
        f.write_str(&printable(&format!(
            "{wait}{input}{args}{output} in {}  [{}, to {}]",
            self.duration, self.transition, self.to
        )))
    }
}

impl Display for Verification {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for verified in &self.invariants {
            let word = VERDICTS.iter().find(|(verdict, _)| *verdict == verified.verdict).map_or("", |(_, word)| word);
            let name = if verified.name == verified.invariant { String::new() } else { format!("{}: ", verified.name) };
            writeln!(f, "{word:<8} {}{}", printable(&name), printable(&verified.invariant))?;
            let length = verified.trace.len();
            for (step, number) in verified.trace.iter().zip(1..) {
                match number {
                    _ if number <= MOST_SHOWN / 2 || number + MOST_SHOWN / 2 > length => {
                        writeln!(f, "{number:>11}. {step}")?
                    }
                    _ if number == MOST_SHOWN / 2 + 1 => writeln!(f, "{:>12}", "...")?,
                    _ => {}
                }
            }
            verified.reason.iter().try_for_each(|reason| writeln!(f, "{:8} {}", "", printable(reason)))?;
        }
        let count = |verdict| self.invariants.iter().filter(|verified| verified.verdict == verdict).count();
        let counts = VERDICTS
            .iter()
            .filter(|(verdict, _)| count(*verdict) > 0)
            .map(|(verdict, word)| format!("{word} {}", count(*verdict)));
        writeln!(f, "{}: {}", plural(self.invariants.len(), "invariant"), counts.collect::<Vec<_>>().join(", "))
    }
}
