//! Hashing keys in place. Each field is hashed with the hash so far as its seed.

use xxhash_rust::xxh3::xxh3_64_with_seed as xxh3;

use super::desc::KeyDesc;
use super::operand::{Operand, sides};
use super::part::Class;
use crate::format::Format;
use crate::view::View;

impl<F: Format> KeyDesc<F> {
    /// Returns a hash of the row's key, without allocating. The hash is the same on every machine
    /// and in every release. It does not depend on the row's format, or on the fields' sort orders
    /// or nullability.
    ///
    /// The hash has no secret seed, so someone who chooses the keys can make them collide.
    ///
    /// # Panics
    /// Panics if the view does not have the schema of the key's descriptor.
    #[inline]
    #[track_caller]
    pub fn hash(&self, view: View<'_, F>) -> u64 {
        if !self.lies_in(view.layout()) {
            return self.hash_read(view);
        }
        self.with_rules(
            #[inline(always)]
            |rules| hash(sides(&self.parts, view.as_bytes(), rules)),
        )
    }

    #[inline(never)]
    #[track_caller]
    fn hash_read(&self, view: View<'_, F>) -> u64 {
        self.assert_shown_by(view.layout());
        hash(self.read(view))
    }
}

#[inline(always)]
pub(super) fn hash<'a>(fields: impl Iterator<Item: Operand<'a>>) -> u64 {
    let mut seed = 0;
    // A loop, as `fold` would not be inlined.
    for field in fields {
        seed = match field.part().class {
            _ if field.is_null() => xxh3(&[], !seed),
            Class::Word => {
                let ascending = field.word() ^ (field.part().reverse & field.part().mask);
                xxh3(&ascending.to_be_bytes(), seed)
            }
            Class::Wide => {
                let ascending = field.wide() ^ field.part().reverse as i64 as u128;
                xxh3(&ascending.to_be_bytes(), seed)
            }
            Class::Text | Class::Binary | Class::FixedBinary => xxh3(field.bytes(), seed),
        };
    }
    seed
}
