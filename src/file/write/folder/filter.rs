//! A Bloom filter: a set of hashes in bounded memory, with false positives but no false negatives.

/// The filter has two levels, and each sets two bits of one word per hash. The first level is
/// small, so that it stays in the CPU cache while a part is scanned. The second rejects most of the
/// false positives of the first.
pub struct Filter([Vec<u64>; 2]);

impl Filter {
    const HASHES_IN_WORD: [u64; 2] = [8, 2];
    const MOST_WORDS: u64 = 1 << 21;

    pub fn for_hashes(count: u64) -> Self {
        let words = |each: u64| count.div_ceil(each).clamp(1, Self::MOST_WORDS).next_power_of_two();
        Self(Self::HASHES_IN_WORD.map(|each| vec![0; words(each) as usize]))
    }

    /// Returns the word and the bits for a hash. Each level uses a different half of the hash.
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
