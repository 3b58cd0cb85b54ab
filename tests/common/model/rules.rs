//! The small tests that every naive reader makes. `None` means that a rule is broken.

pub fn require(rule_holds: bool) -> Option<()> {
    rule_holds.then_some(())
}

/// The little-endian number of `size` bytes at `at`.
pub fn le(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    let mut word = [0; 8];
    word[..size].copy_from_slice(bytes.get(at..at + size)?);
    Some(u64::from_le_bytes(word))
}

pub fn is_page_size(size: u64) -> bool {
    (1..=64 << 20).contains(&size) && size.is_multiple_of(4096)
}
