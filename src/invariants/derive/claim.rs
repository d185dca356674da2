//! An invariant in the paper's grammar, with numbers for names, so that searches can make and compare many.

use crate::invariants::{Demand, Invariant, NameSet, Step, Window};
use crate::logs::{NameId, Names};

/// A step of a body. `None` is `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// Whether an unbounded `*` comes before it. It then names its input, and is not the first.
    pub gap: bool,
    pub input: Option<NameId>,
    pub output: Option<NameId>,
    pub takes: Window,
}

/// What is demanded of the last event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reply {
    /// In rising order. None allows any.
    pub outputs: Option<Vec<NameId>>,
    pub takes: Window,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    /// The last term names an input and nothing more.
    pub body: Vec<Term>,
    pub reply: Reply,
    pub total: Window,
}

impl Term {
    /// The term as the last of a body.
    pub fn as_last(self) -> Self {
        Self { output: None, takes: Window::ANY, ..self }
    }

    /// Whether every event that fits `other` fits this one.
    fn covers(&self, other: &Self) -> bool {
        let covers = |own: Option<NameId>, other| own.is_none() || own == other;
        covers(self.input, other.input) && covers(self.output, other.output) && self.takes.covers(other.takes)
    }
}

impl Reply {
    pub fn is_trivial(&self) -> bool {
        self.outputs.is_none() && !self.takes.is_bounded()
    }

    /// Whether it allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let has_all =
            |own: &Vec<NameId>| other.outputs.as_ref().is_some_and(|other| other.iter().all(|it| own.contains(it)));
        self.takes.covers(other.takes) && self.outputs.as_ref().is_none_or(has_all)
    }
}

/// Whether a match of `general` ends wherever one of `special` does.
fn ends_every_match(general: &[Term], special: &[Term]) -> bool {
    let (Some((own, earlier)), Some((other, mut rest))) = (general.split_last(), special.split_last()) else {
        return general.is_empty();
    };
    if !own.covers(other) || earlier.is_empty() {
        return own.covers(other);
    }
    if !own.gap {
        return !other.gap && ends_every_match(earlier, rest);
    }
    while !ends_every_match(earlier, rest) {
        match rest.split_last() {
            Some((skipped, before)) if !skipped.gap && skipped.input.is_some() && skipped.input != own.input => {
                rest = before
            }
            _ => return false,
        }
    }
    true
}

impl Claim {
    /// Whether every log that violates `other` violates this one.
    pub fn subsumes(&self, other: &Self) -> bool {
        !other.total.is_bounded() && other.reply.covers(&self.reply) && ends_every_match(&self.body, &other.body)
    }

    /// The paper's `cross'`: each prefix of at most `gamma` steps, a `*`, and then `other` without its total.
    pub fn cross<'a>(&'a self, other: &'a Self, gamma: usize) -> impl Iterator<Item = Self> {
        (1..=gamma.min(self.body.len())).filter(|_| other.body[0].input.is_some()).map(|length| {
            let mut body = [&self.whole()[..length], &other.body].concat();
            body[length].gap = true;
            Self { body, reply: other.reply.clone(), total: Window::ANY }
        })
    }

    /// The body, with the reply in its last term.
    pub fn whole(&self) -> Vec<Term> {
        let (mut terms, output) =
            (self.body.clone(), self.reply.outputs.as_ref().filter(|all| all.len() == 1).map(|all| all[0]));
        terms.last_mut().into_iter().for_each(|last| (last.output, last.takes) = (output, self.reply.takes));
        terms
    }

    pub fn invariant(&self, names: &Names) -> Invariant {
        let one = |name: Option<NameId>| name.map_or(NameSet::ANY, |name| NameSet::of([&names[name]]));
        let step = |term: &Term| Step {
            gap: term.gap.then_some(Window::ANY),
            takes: term.takes,
            ..Step::new(one(term.input), one(term.output))
        };
        let mut outputs =
            self.reply.outputs.as_ref().map_or(NameSet::ANY, |all| NameSet::of(all.iter().map(|&name| &names[name])));
        outputs.names.sort();
        Invariant::new(
            self.body.iter().map(step).collect(),
            Demand::Reply { outputs, takes: self.reply.takes, total: self.total },
        )
    }
}

/// Drops those that another subsumes. Of two that subsume each other, the first stays.
pub fn drop_subsumed<T>(items: &mut Vec<T>, claim: impl Fn(&T) -> &Claim) {
    let mut kin = rustc_hash::FxHashMap::<_, Vec<usize>>::default();
    let mut is_kept = vec![true; items.len()];
    for (number, new) in items.iter().map(&claim).enumerate() {
        let kept = kin.entry(new.body.last().map(|last| last.input)).or_default();
        is_kept[number] = !kept.iter().any(|&old| claim(&items[old]).subsumes(new));
        if is_kept[number] {
            kept.iter().for_each(|&old| is_kept[old] = !new.subsumes(claim(&items[old])));
            kept.retain(|&old| is_kept[old]);
            kept.push(number);
        }
    }
    let mut is_kept = is_kept.into_iter();
    items.retain(|_| is_kept.next() == Some(true));
}
