//! A table that numbers names, so that events carry numbers alone.

use std::hash::BuildHasher;
use std::ops::{Index, Range};

use rustc_hash::FxBuildHasher;

/// A name's number in its [`Names`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(pub u32);

impl NameId {
    /// The empty name, which every table holds.
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names, numbered in order of arrival.
///
/// Looking names up is most of the work of reading a log, and most names are short. So this is an open-addressed table
/// in which a name of up to seven bytes is its own key, and is found without comparing text.
#[derive(Clone)]
pub struct Names {
    text: Vec<u8>,
    bounds: Vec<usize>,
    keys: Vec<u64>,
    /// Keys with their numbers. The empty name, whose key is 0, marks a free place.
    table: Vec<(u64, NameId)>,
}

/// Marks the key of a longer name, which is only a hash.
const HASHED: u64 = 1 << 63;

const FEW: usize = 500;

#[inline(always)]
fn key(text: &[u8], part: &Range<usize>) -> u64 {
    let length = part.end - part.start;
    if length >= 8 {
        return FxBuildHasher.hash_one(&text[part.clone()]) | HASHED;
    }
    let word = match text[part.start..].first_chunk() {
        Some(word) => u64::from_le_bytes(*word) & ((1 << (8 * length)) - 1),
        None => text[part.clone()].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word | (length as u64) << 56
}

impl Default for Names {
    fn default() -> Self {
        Self { text: Vec::new(), bounds: vec![0, 0], keys: vec![0], table: vec![(0, NameId::EMPTY); 1024] }
    }
}

impl Names {
    /// How many names there are, the empty one included.
    #[inline]
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = NameId> + use<> {
        (0..self.count() as u32).map(NameId)
    }

    /// The number of a name, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> NameId {
        self.intern_part(name.as_bytes(), 0..name.len())
    }

    /// The number here of a name from another table.
    #[inline(always)]
    pub fn adopt(&mut self, other: &Self, id: NameId) -> NameId {
        self.find_or_add(other.keys[id.index()], || other.bytes(id))
    }

    /// The number here of every name of another table.
    pub fn adopt_all(&mut self, other: &Self) -> Vec<NameId> {
        other.ids().map(|id| self.adopt(other, id)).collect()
    }

    /// Interns `text[part]`. Bytes that are not UTF-8 must be dealt with by [`Names::mend`] before they are looked at.
    #[inline(always)]
    pub(super) fn intern_part(&mut self, text: &[u8], part: Range<usize>) -> NameId {
        self.find_or_add(key(text, &part), move || &text[part.start..part.end])
    }

    /// The same while names are few. Then a name gets a new number each time, since within one batch so few would be
    /// found again that looking costs more than it saves.
    #[inline(always)]
    pub(super) fn list_part(&mut self, text: &[u8], part: Range<usize>) -> NameId {
        if self.count() < FEW || part.is_empty() {
            self.intern_part(text, part)
        } else {
            self.push(key(text, &part), &text[part])
        }
    }

    /// If some name is not UTF-8: a table in which such bytes are written `\xE9`, and each name's number there.
    pub(super) fn mend(&self) -> Option<(Self, Vec<NameId>)> {
        if self.text.is_ascii() || self.ids().all(|id| str::from_utf8(self.bytes(id)).is_ok()) {
            return None;
        }
        let mut mended = Self::default();
        let escape = |part: std::str::Utf8Chunk| format!("{}{}", part.valid(), part.invalid().escape_ascii());
        let ids = self.ids().map(|id| mended.intern(&self.bytes(id).utf8_chunks().map(escape).collect::<String>()));
        let ids = ids.collect();
        Some((mended, ids))
    }

    #[inline]
    pub(super) fn bytes(&self, id: NameId) -> &[u8] {
        &self.text[self.bounds[id.index()]..self.bounds[id.index() + 1]]
    }

    #[inline(always)]
    fn find_or_add<'a>(&mut self, key: u64, name: impl Fn() -> &'a [u8] + Copy) -> NameId {
        let place = self.place(key, name);
        match self.table[place] {
            (found, id) if found == key => id,
            _ => self.add(place, key, name()),
        }
    }

    /// Where the name stands in the table, or the free place where it belongs.
    #[inline(always)]
    fn place<'a>(&self, key: u64, name: impl Fn() -> &'a [u8]) -> usize {
        let last = self.table.len() - 1;
        let mixed = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
        let folded = (mixed >> 64) as u64 ^ mixed as u64;
        let mut place = (folded.wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 32) as usize & last;
        loop {
            let (found, id) = self.table[place];
            if (found == key && (key & HASHED == 0 || self.bytes(id) == name())) || found == 0 {
                return place;
            }
            place = (place + 1) & last;
        }
    }

    #[inline]
    fn push(&mut self, key: u64, name: &[u8]) -> NameId {
        self.text.extend_from_slice(name);
        self.bounds.push(self.text.len());
        self.keys.push(key);
        NameId(self.count() as u32 - 1)
    }

    #[inline(never)]
    fn add(&mut self, place: usize, key: u64, name: &[u8]) -> NameId {
        let id = self.push(key, name);
        self.table[place] = (key, id);
        if self.count() * 2 > self.table.len() {
            let larger = vec![(0, NameId::EMPTY); self.table.len() * 2];
            for (key, id) in std::mem::replace(&mut self.table, larger).into_iter().filter(|entry| entry.0 != 0) {
                let place = self.place(key, || self.bytes(id));
                self.table[place] = (key, id);
            }
        }
        id
    }
}

impl Index<NameId> for Names {
    type Output = str;

    #[inline]
    fn index(&self, id: NameId) -> &str {
        str::from_utf8(self.bytes(id)).expect("readers mend names that are not UTF-8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_names_and_no_others_share_a_number() {
        let mut names = Names::default();
        let texts: Vec<String> = (0..5000).map(|n| format!("{}{n}", "é\0".repeat(n % 5))).collect();
        let ids: Vec<NameId> = texts.iter().map(|text| names.intern(text)).collect();
        assert_eq!(names.count(), texts.len() + 1);
        for (text, id) in texts.iter().zip(ids) {
            assert_eq!(&names[id], text);
            assert_eq!(names.intern_part(format!("<{text}>........").as_bytes(), 1..text.len() + 1), id);
        }
        assert_eq!(names.intern(""), NameId::EMPTY);
    }
}
