//! Partial matches, as linked lists in an arena that is copied when it grows too full.

use super::history::NONE;

/// The latest step of a partial match.
#[derive(Clone, Copy)]
pub struct Attempt {
    /// The event that it matched.
    pub event: u32,
    /// The step before it. The first one stands for the whole head: the steps before the first gap.
    pub parent: u32,
    /// The next older attempt that waits at the same position of the same session.
    pub older: u32,
}

#[derive(Default)]
pub struct Attempts(Vec<Attempt>);

impl Attempts {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn at(&self, attempt: u32) -> Attempt {
        self.0[attempt as usize]
    }

    /// The event of an attempt, or some other event if there is no such attempt.
    #[inline]
    pub fn near(&self, attempt: u32) -> u32 {
        self.0.get((attempt as usize).min(self.0.len().wrapping_sub(1))).map_or(0, |attempt| attempt.event)
    }

    /// Puts a new attempt at the front of a list.
    #[inline]
    pub fn push(&mut self, list: &mut u32, event: u32, parent: u32) {
        let older = std::mem::replace(list, self.0.len() as u32);
        self.0.push(Attempt { event, parent, older });
    }

    /// The attempts of a list, newest first.
    #[inline]
    pub fn list(&self, first: u32) -> impl Iterator<Item = u32> {
        self.chain(first, |attempt| attempt.older)
    }

    /// The events that an attempt has matched, newest first, down to the last one of the head.
    #[inline]
    pub fn trail(&self, attempt: u32) -> impl Iterator<Item = u32> {
        self.chain(attempt, |attempt| attempt.parent).map(|attempt| self.at(attempt).event)
    }

    #[inline]
    fn chain(&self, mut next: u32, link: impl Fn(&Attempt) -> u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let after = link(self.0.get(next as usize)?);
            Some(std::mem::replace(&mut next, after))
        })
    }

    /// Ends a list after its first `length` attempts.
    pub fn shorten(&mut self, list: &mut u32, length: usize) {
        let last = length.checked_sub(1).and_then(|index| self.list(*list).nth(index));
        match last {
            Some(last) => self.0[last as usize].older = NONE,
            None => *list = NONE,
        }
    }

    /// Copies an attempt of another arena, with its trail, to the front of a list.
    pub fn copy(&mut self, list: &mut u32, other: &Self, attempt: u32) {
        let first = self.0.len() as u32;
        let steps = other.trail(attempt).zip(first + 1..);
        self.0.extend(steps.map(|(event, parent)| Attempt { event, parent, older: NONE }));
        self.0.last_mut().expect("a trail is never empty").parent = NONE;
        self.0[first as usize].older = std::mem::replace(list, first);
    }

    /// The runs of events that the attempts need, each by its last event and its length.
    pub fn events(&self, head: usize) -> impl Iterator<Item = (u32, usize)> {
        self.0.iter().map(move |attempt| (attempt.event, if attempt.parent == NONE { head } else { 1 }))
    }

    /// Follows events to their new places in the history.
    pub fn repoint(&mut self, moved: &[u32]) {
        self.0.iter_mut().for_each(|attempt| attempt.event = moved[attempt.event as usize]);
    }
}
