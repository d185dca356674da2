//! Invariants that nobody has to write: from a model, from a model and its users, or from logs.
//!
//! All three ways choose bodies. With a model, a `machine` then gives each body its tightest demand and makes the body
//! as short and loose as that demand allows, and the verifier proves the result.

mod claim;
mod contexts;
mod machine;
mod mine;
mod sessions;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display, Formatter};

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::Serialize;

pub use self::claim::{Claim, Term, drop_subsumed};
pub use self::machine::{Loosening, Machine};
pub use self::sessions::{Sessions, seen};
use super::verify::Runs;
use crate::diagnostic::{Diagnostic, Result, plural};
use crate::logs::{Log, Time};
use crate::model::Model;
use crate::suite::printable;
use crate::users::Users;
use crate::watch::Watch;

/// From a model alone, bodies stop growing once there are this many invariants.
const ENOUGH: usize = 5000;

#[derive(Clone, Copy)]
pub struct Options {
    /// With users: the share of their sessions, by chance, that invariants are made from.
    pub delta: f64,
    /// Without users: the most steps in a body.
    pub length: usize,
    /// From logs: the fewest matches of a candidate.
    pub support: usize,
    pub size: Option<usize>,
    /// By how much each response may miss its window.
    pub tolerance: Time,
}

/// A file of invariants.
#[derive(Serialize)]
pub struct Derivation {
    /// Where they come from, in sentences.
    pub notes: Vec<String>,
    pub proved: bool,
    pub invariants: Vec<Derived>,
}

#[derive(Serialize)]
pub struct Derived {
    pub invariant: String,
    /// For a candidate from logs, how often it matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub support: Option<usize>,
}

/// What invariants for a model are made with.
pub struct Workshop {
    runs: Runs,
    pub machine: Machine,
}

impl Workshop {
    pub fn new(model: &Model, tolerance: Time, watch: &dyn Watch) -> Result<Self> {
        let runs = Runs::new(model, watch)?;
        Ok(Self { machine: Machine::new(&runs.graphs[0], tolerance), runs })
    }

    /// The claim as a line of a file, if the verifier proves it.
    pub fn proved(&self, claim: &Claim) -> Option<String> {
        let invariant = claim.invariant(&self.machine.names);
        self.runs.prove(&invariant).then(|| invariant.to_string())
    }

    /// Shortest first.
    pub fn unguided(&self, length: usize, enough: usize, watch: &dyn Watch) -> Vec<Claim> {
        contexts::claims(&self.machine, length, enough, watch)
    }

    /// A claim for each step of each session, taking the users in turns and their likeliest sessions first.
    pub fn guided(&self, all: &[Sessions]) -> Vec<Claim> {
        let longest = all.iter().map(|sessions| sessions.list.len()).max().unwrap_or(0);
        let sessions = (0..longest).flat_map(|rank| all.iter().filter_map(move |sessions| sessions.list.get(rank)));
        let mut seen = FxHashSet::default();
        let bodies: Vec<&[Term]> = sessions
            .flat_map(|terms| (1..=terms.len()).map(|end| &terms[..end]))
            .filter(|body| seen.insert(*body))
            .collect();
        let claim = |body: &&[Term]| Some(self.machine.loosen(self.machine.tighten(body.to_vec())?, Loosening::ALL));
        let claims: Vec<Claim> = bodies.par_iter().filter_map(claim).collect();
        IndexSet::<_, FxBuildHasher>::from_iter(claims).into_iter().collect()
    }
}

/// The error for a model of which no invariant can say anything.
pub fn nothing_to_say() -> Diagnostic {
    Diagnostic::new("no invariant can be made: the model demands no output and no response time of these inputs")
        .help("give its transitions an `output` or `takes`; `monitor --model` checks the order of inputs")
}

/// Proved invariants, guided by the users if there are any.
pub fn from_model(model: &Model, users: &[Users], options: Options, watch: &dyn Watch) -> Result<Derivation> {
    let workshop = Workshop::new(model, options.tolerance, watch)?;
    let sessions: Vec<Sessions> =
        users.iter().map(|users| Sessions::likeliest(&workshop.machine, users, options.delta, usize::MAX)).collect();
    let mut claims =
        if users.is_empty() { workshop.unguided(options.length, ENOUGH, watch) } else { workshop.guided(&sessions) };
    drop_subsumed(&mut claims, |claim| claim);
    let proved = claims.par_iter().filter_map(|claim| workshop.proved(claim));
    let mut invariants: Vec<Derived> = proved.map(|invariant| Derived { invariant, support: None }).collect();
    invariants.truncate(options.size.unwrap_or(usize::MAX));
    if invariants.is_empty() {
        return Err(nothing_to_say());
    }
    let mut notes =
        vec![format!("{}, each proved to hold in `{}`.", plural(invariants.len(), "invariant"), model.name)];
    notes.extend(users.iter().zip(&sessions).map(|(users, Sessions { list, mass })| {
        format!(
            "Guided by {} of the users `{}`, which make {:.1}% of their sessions.",
            plural(list.len(), "path"),
            users.name,
            100.0 * mass
        )
    }));
    Ok(Derivation { notes, proved: true, invariants })
}

/// Candidates that nothing in the log violates.
pub fn from_log(log: &Log, options: Options) -> Result<Derivation> {
    let mut claims = mine::claims(log, options.length, options.support, options.tolerance);
    drop_subsumed(&mut claims, |(claim, _)| claim);
    claims.truncate(options.size.unwrap_or(usize::MAX));
    if claims.is_empty() {
        let message = format!("no input comes {} with an output or a duration", plural(options.support, "time"));
        return Err(
            Diagnostic::new(message).help("lower --support, or see how the log is read with `monitor --preview`")
        );
    }
    let (count, events) = (plural(claims.len(), "candidate"), plural(log.events.len(), "event"));
    let notes = vec![format!("{count} mined from {events}. They are unproved: review them before you rely on them.")];
    let derived = |(claim, support): (Claim, usize)| Derived {
        invariant: claim.invariant(&log.names).to_string(),
        support: Some(support),
    };
    Ok(Derivation { notes, proved: false, invariants: claims.into_iter().map(derived).collect() })
}

impl Display for Derivation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "# {}", printable(note)))?;
        for Derived { invariant, support } in &self.invariants {
            support.iter().try_for_each(|support| writeln!(f, "\n# unproved, support {support}"))?;
            writeln!(f, "{invariant}")?;
        }
        Ok(())
    }
}
