//! A score for people.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::{Score, Survivor, Tally};
use crate::diagnostic::plural;
use crate::suite::printable;

/// How many transitions are named in each list, and how many mutants under each.
const MOST_SHOWN: [usize; 2] = [20, 3];

impl Score {
    /// With `in_full`, no list is cut short.
    pub fn write_text(&self, out: &mut dyn Write, in_full: bool) -> io::Result<()> {
        let most = if in_full { [usize::MAX; 2] } else { MOST_SHOWN };
        list(out, "Survivors", &self.survivors, most)?;
        list(out, "Equivalent", &self.set_aside, most)?;
        writeln!(
            out,
            "{:<10} {:>8} {:>8} {:>9} {:>11} {:>7}",
            "fault", "mutants", "killed", "survived", "equivalent", "score"
        )?;
        for (name, tally) in self.faults.iter().map(|(fault, tally)| (fault.name(), tally)).chain([("all", &self.all)])
        {
            let Tally { mutants, killed, survived, equivalent, score } = *tally;
            let [mutants, killed, survived, equivalent] =
                [mutants, killed, survived, equivalent].map(|count| HumanCount(count as u64).to_string());
            let percent = (1000.0 * score).floor() / 10.0;
            writeln!(out, "{name:<10} {mutants:>8} {killed:>8} {survived:>9} {equivalent:>11} {percent:>6.1}%")?;
        }
        if self.possible > self.all.mutants as u64 {
            writeln!(out, "These were drawn at random from {}.", plural(self.possible, "mutant"))?;
        }
        Ok(())
    }
}

fn list(
    out: &mut dyn Write,
    title: &str,
    mutants: &[Survivor],
    [most_groups, most_each]: [usize; 2],
) -> io::Result<()> {
    if mutants.is_empty() {
        return Ok(());
    }
    writeln!(out, "{title}")?;
    let groups: Vec<_> = mutants.chunk_by(|a, b| (&a.transition, &a.from) == (&b.transition, &b.from)).collect();
    for group in groups.iter().take(most_groups) {
        writeln!(out, "  {} (from {})", printable(&group[0].transition), printable(&group[0].from))?;
        for mutant in group.iter().take(most_each) {
            let reason = mutant.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
            writeln!(out, "    {}{}", printable(&mutant.change), printable(&reason))?;
        }
        if group.len() > most_each {
            writeln!(out, "    and {} more", HumanCount((group.len() - most_each) as u64))?;
        }
    }
    if groups.len() > most_groups {
        writeln!(out, "  and those of {}; --all lists them", plural(groups.len() - most_groups, "more transition"))?;
    }
    writeln!(out)
}
