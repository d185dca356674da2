//! The result of a search as a file of invariants, with the front in its opening comment.

use std::fmt::{self, Display, Formatter};

use super::{Evolution, Stop};
use crate::diagnostic::plural;
use crate::suite::printable;

impl Evolution {
    /// What was found, and the front as a table.
    pub fn summary(&self) -> Vec<String> {
        let (size, bred) = (
            plural(self.invariants.len(), "invariant"),
            plural(self.generations.len().saturating_sub(1), "generation"),
        );
        let cause = match self.stop {
            Stop::Generations => "",
            Stop::Budget => ", when the budget was spent",
            Stop::Target => ", when the target was reached",
            Stop::Interrupted => ", when it was interrupted",
        };
        let mut lines = vec![
            printable(&format!(
                "{size}, each proved to hold in `{}`. The search ended after {bred}{cause}.",
                self.model
            ))
            .into(),
            format!(
                "Faults: the share of {} that a set detects. Under each user model: the share of its events that it judges.",
                plural(self.mutants, "mutant")
            ),
        ];
        let names: Vec<String> = self.users.iter().map(|name| format!("  {:>6}", printable(name))).collect();
        lines.push(format!("  size  faults{}", names.concat()));
        for (position, point) in self.front.iter().enumerate() {
            let cells = point
                .representativity
                .iter()
                .zip(&names)
                .map(|(share, name)| format!("{:>1$.1}%", 100.0 * share, name.chars().count() - 1));
            let mark = if position == self.chosen { "  <- chosen" } else { "" };
            lines.push(format!("{:>6}  {:>5.1}%{}{mark}", point.size, 100.0 * point.faults, cells.collect::<String>()));
        }
        let spares = self.invariants.len() - self.front[self.chosen].size;
        lines.extend(
            (spares > 0)
                .then(|| format!("--size left room for {spares} more, against faults that no mutant stood for.")),
        );
        lines
    }
}

impl Display for Evolution {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.summary().iter().try_for_each(|line| writeln!(f, "# {line}"))?;
        self.invariants.iter().try_for_each(|invariant| writeln!(f, "{invariant}"))
    }
}
