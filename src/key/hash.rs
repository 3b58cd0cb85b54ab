//! Hashing keys in place. Each field is hashed with the hash so far as its seed.

use xxhash_rust::xxh3::xxh3_64_with_seed as xxh3;

use super::desc::KeyDesc;
use super::part::{Class, Part};
use crate::format::{Format, Rules};
use crate::view::View;

impl<F: Format> KeyDesc<F> {
    /// A hash of the row's key, without allocating. It is the same on every machine and in every
    /// release, and does not depend on the format, the orders or the nullability.
    ///
    /// It has no secret, so whoever chooses the keys can make them collide.
    ///
    /// # Panics
    /// If the view is of another descriptor.
    #[inline]
    #[track_caller]
    pub fn hash(&self, view: View<'_, F>) -> u64 {
        let record = self.bytes_of(view);
        self.with_rules(
            #[inline(always)]
            |rules| hash(&self.parts, record, rules),
        )
    }
}

#[inline(always)]
pub(super) fn hash(parts: &[Part], record: &[u8], rules: &'static Rules) -> u64 {
    parts.iter().fold(0, |seed, part| match part.class {
        _ if part.is_null(record) => xxh3(&[], !seed),
        Class::Word => {
            let ascending = part.word(record, rules) ^ (part.reverse & part.mask);
            xxh3(&ascending.to_be_bytes(), seed)
        }
        Class::Wide => {
            let ascending = part.wide(record, rules) ^ part.reverse as i64 as u128;
            xxh3(&ascending.to_be_bytes(), seed)
        }
        Class::Text | Class::Binary | Class::FixedBinary => xxh3(part.bytes(record, rules), seed),
    })
}
