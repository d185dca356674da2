//! A radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990) that hands out all of its nearest nodes at once.

pub struct Waves {
    /// The distance of the last wave. Nothing nearer may be added.
    radius: i64,
    /// The next wave, if it is at the same distance.
    level: Vec<u32>,
    /// The further nodes, by the highest bit in which their distance differs from the radius.
    further: [Vec<(i64, u32)>; 63],
}

impl Waves {
    pub fn new(roots: Vec<u32>) -> Self {
        Self { radius: 0, level: roots, further: std::array::from_fn(|_| Vec::new()) }
    }

    #[inline]
    pub fn push(&mut self, distance: i64, node: u32) {
        match (distance ^ self.radius).checked_ilog2() {
            None => self.level.push(node),
            Some(bit) => self.further[bit as usize].push((distance, node)),
        }
    }

    /// Replaces `wave` with the nearest nodes, and gives their distance.
    pub fn next(&mut self, wave: &mut Vec<u32>) -> Option<i64> {
        if self.level.is_empty() {
            let bit = self.further.iter().position(|nodes| !nodes.is_empty())?;
            let mut nearest = std::mem::take(&mut self.further[bit]);
            self.radius = nearest.iter().min()?.0;
            nearest.drain(..).for_each(|(distance, node)| self.push(distance, node));
            self.further[bit] = nearest;
        }
        wave.clear();
        std::mem::swap(wave, &mut self.level);
        Some(self.radius)
    }
}
