//! Finds the few bytes that give a text its structure, 64 at a time. Cells are too short for `memchr` to pay.

/// A cursor over the places of some bytes in a text. The text may change behind it.
pub struct Marks<const N: usize> {
    wanted: [u8; N],
    /// Where the current block ends, and a bit for each of its marks that is still to come.
    end: usize,
    bits: u64,
}

impl<const N: usize> Marks<N> {
    pub fn new(wanted: [u8; N]) -> Self {
        Self { wanted, end: 0, bits: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self, text: &[u8]) -> Option<usize> {
        while self.bits == 0 {
            let rest = text.get(self.end..)?;
            self.bits = match rest.first_chunk() {
                Some(block) => self.scan(block),
                None => self.scan(&std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))),
            };
            self.end += 64;
        }
        let at = self.end - 64 + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(at)
    }

    /// Written so that the compiler compares whole vectors.
    #[inline(always)]
    fn scan(&self, block: &[u8; 64]) -> u64 {
        let mut flags = [0; 64];
        for (flag, byte) in flags.iter_mut().zip(block) {
            *flag = self.wanted.iter().fold(0, |flag, wanted| flag | u8::from(byte == wanted));
        }
        let packed = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().enumerate().fold(0, |bits, (index, flags)| bits | packed(flags) << (8 * index))
    }
}
