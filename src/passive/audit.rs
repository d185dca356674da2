//! Sees to it that nothing passes by accident: for want of a field, or because a name is misspelt.

use super::Checks;
use crate::diagnostic::{Diagnostic, Result, Severity, nearest, plural};
use crate::invariants::monitor::{Monitor, Outcome, Verdict};
use crate::invariants::{Invariant, Name, NameSet};
use crate::logs::{Reading, Sessions};
use crate::model::Model;

/// So many invariants that never matched get a warning each, and the rest one for all.
const MOST_WARNINGS: usize = 50;

/// The nearest name is sought among so many.
const MOST_NAMES: usize = 20_000;

fn about(invariant: &Invariant, message: String) -> Diagnostic {
    Diagnostic { place: invariant.place.clone(), ..Diagnostic::new(message) }
}

/// Refuses an invariant that asks about something which no event has.
pub fn fields(invariants: &[Invariant], reading: &Reading) -> Result<()> {
    let names_outputs = |invariant: &&Invariant| invariant.outputs().any(|set| !set.names.is_empty());
    if reading.events == 0 {
        Ok(())
    } else if let Some(invariant) = invariants.iter().find(|it| !reading.has_durations && it.reads_durations()) {
        let error = about(invariant, format!("`{}` bounds a time, but the log has no durations", invariant.title()));
        let error = reading.warnings().into_iter().fold(error, |error, warning| error.help(warning.message));
        Err(error.help("name the field with `--map duration=FIELD`; to bound differences of timestamps, add `wall`"))
    } else if let Some(invariant) = invariants.iter().filter(|_| !reading.has_outputs).find(names_outputs) {
        let error = about(invariant, format!("`{}` names an output, but the log has no outputs", invariant.title()));
        Err(error.help("name the field with `--map output=FIELD`, or write `?` for any output"))
    } else {
        Ok(())
    }
}

/// What a log that is being followed has given reason to warn of.
#[derive(Default)]
pub struct Doubts {
    oddities: usize,
    has_begun: bool,
}

impl Doubts {
    /// The warnings so far, whenever there is a new kind. A field that the first events lack may yet come.
    pub fn fresh(&mut self, invariants: &[Invariant], reading: &Reading) -> impl Iterator<Item = Diagnostic> {
        let has_grown = std::mem::replace(&mut self.oddities, reading.oddities()) < reading.oddities();
        let begins = !std::mem::replace(&mut self.has_begun, reading.events > 0);
        let lacking = begins.then(|| fields(invariants, reading).err()).flatten();
        let oddities = if has_grown { reading.warnings() } else { Vec::new() };
        oddities.into_iter().chain(lacking.map(|error| error.severity(Severity::Warning)))
    }
}

/// Warns of timestamps out of order, where order matters.
pub fn disorder(sessions: &Sessions, checks: &Checks) -> Option<Diagnostic> {
    let (count, first) = sessions.disorder.as_ref()?;
    let is_ordered = |invariant: &Invariant| invariant.patterns().count() > 1 || invariant.positions().count() > 1;
    (checks.model.is_some() || checks.invariants.iter().any(is_ordered)).then(|| {
        let message = format!("timestamps are out of order within a session at {}", plural(*count, "event"));
        let warning =
            Diagnostic::new(message).severity(Severity::Warning).help(format!("the first is {}", first.place()));
        warning
            .help("events were taken in the order of their lines; `--sort` takes them in the order of their timestamps")
    })
}

pub fn untimed(model: &Model, reading: &Reading) -> Option<Diagnostic> {
    let has_windows = model.transitions.iter().any(|transition| transition.rules.takes.is_some());
    let has_outputs = model.transitions.iter().any(|transition| !transition.output.is_empty());
    let lacking =
        [(has_outputs && !reading.has_outputs, "outputs"), (has_windows && !reading.has_durations, "durations")];
    let lacking: Vec<&str> = lacking.into_iter().filter(|(lacks, _)| *lacks).map(|(_, what)| what).collect();
    let message = format!("the log has no {}, so those of the model were not checked", lacking.join(" and no "));
    (!lacking.is_empty()).then(|| Diagnostic::new(message).severity(Severity::Warning).help("`--map` names fields"))
}

/// Warns of invariants that never matched, or that match more than they seem to.
pub fn matches(invariants: &[Invariant], outcomes: &[Outcome], monitor: &Monitor) -> Vec<Diagnostic> {
    let mut names: Vec<&str> = monitor.names().take(MOST_NAMES).collect();
    names.sort_unstable();
    let is_doubtful =
        |(_, outcome): &(&Invariant, &Outcome)| outcome.verdict == Verdict::Unmatched || !outcome.absent.is_empty();
    let mut doubtful = invariants.iter().zip(outcomes).filter(is_doubtful);
    let mut warnings: Vec<Diagnostic> = doubtful
        .by_ref()
        .take(MOST_WARNINGS)
        .filter_map(|(invariant, outcome)| idle(invariant, outcome, &names))
        .collect();
    let others = doubtful.filter(|(_, outcome)| outcome.verdict == Verdict::Unmatched).count();
    warnings
        .extend((others > 0).then(|| Diagnostic::new(format!("{} never matched", plural(others, "more invariant")))));
    let exclusions = invariants.iter().filter_map(|invariant| idle_exclusion(invariant, &names));
    warnings.extend(exclusions.take(MOST_WARNINGS));
    let leading = invariants.iter().filter(|invariant| invariant.body[0].gap.is_some()).take(MOST_WARNINGS);
    warnings.extend(leading.map(|invariant| {
        let warning = about(invariant, "a leading `*` matches from every earlier event".into());
        warning.help("matching starts anywhere without it")
    }));
    warnings.into_iter().map(|warning| warning.severity(Severity::Warning)).collect()
}

/// The warning for an output that is ruled out, and that the log evidently spells otherwise.
fn idle_exclusion(invariant: &Invariant, names: &[&str]) -> Option<Diagnostic> {
    let is_status = |name: &&str| ('1'..='9').any(|digit| Name::Hundred(digit).matches(name));
    let cause = |ruled_out: &Name| match ruled_out {
        Name::Hundred(_) if !names.iter().any(is_status) => Some("no output is a status of three digits".into()),
        Name::Exact(exact) if names.binary_search(&&**exact).is_err() => {
            let is_variant = |name: &&&str| {
                name.split_at_checked(exact.len()).is_some_and(|(head, rest)| {
                    let is_same = |(a, b): (u8, u8)| a.eq_ignore_ascii_case(&b) || a == b'x' && b.is_ascii_digit();
                    exact.bytes().zip(head.bytes()).all(is_same)
                        && (rest.is_empty() || rest.starts_with(['.', ' ', ':']))
                })
            };
            names.iter().find(is_variant).map(|name| format!("it does not match {}", NameSet::of([*name])))
        }
        _ => None,
    };
    let mut ruled_out = invariant.outputs().filter(|set| set.negated).flat_map(|set| &set.names);
    let (name, cause) = ruled_out.find_map(|name| Some((name, cause(name)?)))?;
    Some(about(invariant, format!("`{}` rules out {name}, which is not in the log", invariant.title())).help(cause))
}

/// The warning for an invariant that never matched or that waits for a name which never came.
fn idle(invariant: &Invariant, outcome: &Outcome, names: &[&str]) -> Option<Diagnostic> {
    let spelt =
        |name: &Name| if let Name::Exact(name) = name { name.clone() } else { name.to_string().replace('"', "") };
    let is_likely_a_slip =
        |name: &Name| nearest(&spelt(name), names.iter().copied()).is_some() && spelt(name).len() > 3;
    let message = if outcome.verdict == Verdict::Unmatched {
        format!("`{}` never matched", outcome.name)
    } else if outcome.absent.iter().any(is_likely_a_slip) || outcome.matches == 0 {
        format!("`{}` waits for a name that is not in the log", outcome.name)
    } else {
        return None;
    };
    let warning = outcome.absent.iter().take(3).fold(about(invariant, message), |warning, name| {
        let wanted = spelt(name).to_lowercase();
        let likeness = |name: &&&str| (strsim::jaro_winkler(&wanted, &name.to_lowercase()) * 1e6) as u32;
        match names.iter().filter(|name| name.len() < 500).max_by_key(likeness) {
            Some(near) => warning.help(format!("the log has no {name}; the nearest is {}", NameSet::of([*near]))),
            None => warning,
        }
    });
    let why = "its names all occur, but never in this order, with these outputs and within these times";
    Some(if outcome.absent.is_empty() { warning.help(why) } else { warning })
}
