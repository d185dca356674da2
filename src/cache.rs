//! Work that hops about a large model waits for memory at each hop. Reading a batch of places first, with nothing that
//! depends on them in between, lets those waits overlap.

/// About as many reads as are worth having under way.
pub const BATCH: usize = 64;

/// Reads the values, so that they are in the cache afterwards.
#[inline]
pub fn warm<T: std::ops::BitXor<Output = T> + Default>(values: impl Iterator<Item = T>) {
    std::hint::black_box(values.fold(T::default(), T::bitxor));
}
