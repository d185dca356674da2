//! Lists of items by a small key, in one allocation.

use std::ops::{Index, IndexMut, Range};

use crate::cache::{BATCH, warm};

#[derive(Clone)]
pub struct Buckets<T> {
    starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Items keep their order within a bucket.
    pub fn new(keys: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        entries.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items = vec![T::default(); starts[keys + 1] as usize];
        entries.for_each(|(key, item)| {
            let free = &mut starts[key as usize + 1];
            items[*free as usize] = item;
            *free += 1;
        });
        starts.pop();
        Self { starts, items }
    }
}

impl<T> Buckets<T> {
    /// Brings some buckets into the cache, and what `read` reads for each of their first items.
    #[inline]
    pub fn warm(&self, keys: &[u32], read: impl Fn(&T) -> i64) {
        if keys.len() > 2 {
            let ends = |&key: &u32| self[key].first().map_or(0, &read) ^ self[key].last().map_or(0, &read);
            warm(keys.iter().map(ends));
            warm(keys.iter().flat_map(|&key| self[key].iter().take(BATCH)).map(&read));
        }
    }

    /// Where a bucket lies in `items`.
    pub fn range(&self, key: u32) -> Range<usize> {
        self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize
    }
}

impl<T> Index<u32> for Buckets<T> {
    type Output = [T];

    fn index(&self, key: u32) -> &[T] {
        &self.items[self.range(key)]
    }
}

impl<T> IndexMut<u32> for Buckets<T> {
    fn index_mut(&mut self, key: u32) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }
}
