//! Sorts the names of a log into classes that no invariant tells apart, so that masks stay few however many names come.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::invariants::language::{Invariant, Name};
use crate::logs::{NameId, Names};

/// The class of an output that the log does not give.
pub const UNKNOWN: u32 = 0;

#[derive(Default)]
pub struct Classes {
    /// Every name and family in the invariants.
    members: IndexSet<Name, FxBuildHasher>,
    /// Those that are families.
    families: Vec<usize>,
    /// For each member, whether the log has shown it.
    occurs: Vec<bool>,
    /// The members that each class, after [`UNKNOWN`], belongs to.
    classes: IndexSet<Vec<usize>, FxBuildHasher>,
    /// The class of each name of the history.
    known: Vec<u32>,
}

impl Classes {
    /// The number of a name or family that an invariant mentions.
    pub fn member(&mut self, name: &Name) -> usize {
        let (member, is_new) = self.members.insert_full(name.clone());
        if is_new {
            self.occurs.push(false);
            self.families.extend((!matches!(name, Name::Exact(_))).then_some(member));
        }
        member
    }

    /// The class of each of these names.
    pub fn of(&mut self, ids: &[NameId], names: &Names) -> Vec<u32> {
        for id in names.ids().skip(self.known.len()) {
            let class = if id == NameId::EMPTY { UNKNOWN } else { self.classify(&names[id]) };
            self.known.push(class);
        }
        ids.iter().map(|id| self.known[id.index()]).collect()
    }

    fn classify(&mut self, name: &str) -> u32 {
        let families = self.families.iter().copied().filter(|&family| self.members[family].matches(name));
        let members: Vec<usize> = families.chain(self.members.get_index_of(&Name::Exact(name.into()))).collect();
        members.iter().for_each(|&member| self.occurs[member] = true);
        self.classes.insert_full(members).0 as u32 + 1
    }

    /// To be called when the history has renumbered its names.
    pub fn forget_names(&mut self) {
        self.known.clear();
    }

    /// The members of each class from `first` on, which is not [`UNKNOWN`].
    pub fn since(&self, first: usize) -> impl Iterator<Item = &[usize]> {
        self.classes.as_slice()[first - 1..].iter().map(Vec::as_slice)
    }

    /// The names that an invariant waits for and that the log has never shown.
    pub fn absent(&self, invariant: &Invariant) -> Vec<Name> {
        let sets = invariant.patterns().flat_map(|pattern| [&pattern.input, &pattern.output]);
        let occurs = |name: &Name| self.members.get_index_of(name).is_some_and(|member| self.occurs[member]);
        let absent = sets.filter(|set| !set.negated && !set.names.iter().any(occurs)).flat_map(|set| &set.names);
        absent.cloned().collect::<IndexSet<_>>().into_iter().collect()
    }
}
