//! A set of hashes in bounded memory, which may claim one that it lacks but never denies one that it has.

/// Each level sets two bits of one word for a hash. The first is small, so that it stays in the
/// processor's cache while a part streams by, and the second settles most of what the first lets through.
pub struct Filter([Vec<u64>; 2]);

impl Filter {
    const HASHES_IN_WORD: [u64; 2] = [8, 2];
    const MOST_WORDS: u64 = 1 << 21;

    pub fn for_hashes(count: u64) -> Self {
        let words = |each: u64| count.div_ceil(each).clamp(1, Self::MOST_WORDS).next_power_of_two();
        Self(Self::HASHES_IN_WORD.map(|each| vec![0; words(each) as usize]))
    }

    /// The levels take different halves of the hash.
    #[inline]
    fn place(&self, level: usize, hash: u64) -> (usize, u64) {
        let hash = hash.rotate_right(32 * level as u32);
        (
            (hash >> 12) as usize & (self.0[level].len() - 1),
            1 << (hash & 63) | 1 << (hash >> 6 & 63),
        )
    }

    #[inline]
    pub fn may_have(&self, hash: u64) -> bool {
        (0..2).all(|level| {
            let (word, bits) = self.place(level, hash);
            self.0[level][word] & bits == bits
        })
    }

    pub fn add(&mut self, hash: u64) {
        for level in 0..2 {
            let (word, bits) = self.place(level, hash);
            self.0[level][word] |= bits;
        }
    }
}
