//! The `fory` crate's row format, by its derive and a reused buffer.

use fory::{Error, ForyRow, from_row, to_row_into};

use crate::shared::codec::{Codec, Packed, Rows, buffered_codec, built};
use crate::shared::workload::*;

macro_rules! codec {
    ($codec:ident $value:ident, $read:path, $shape:ident $fields:tt) => {
        mirror!(#[derive(ForyRow)] $value $shape $fields);

        buffered_codec! {
            $codec: $shape as $value, buffer: Vec<u8>,
            build |row| {
                to_row_into(row, buffer).unwrap();
                buffer
            },
            open |bytes| from_row::<$value>(bytes).unwrap().id().unwrap(),
            read |bytes| $read(bytes).unwrap()
        }
    };
}

macro_rules! flat_codec {
    ($codec:ident $value:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        codec!($codec $value, $value::digest_row, $shape { $($field: $type,)* });

        impl $value {
            #[inline(always)]
            fn digest_row(bytes: &[u8]) -> Result<u64, Error> {
                let view = from_row::<Self>(bytes)?;
                Ok(digest_all!($(view.$field()?),*))
            }
        }
    };
}

narrow!(flat_codec! NarrowFory NarrowValue);
wide!(flat_codec! WideFory WideValue);
mixed!(flat_codec! MixedFory MixedValue);
nested!(codec! NestedFory NestedValue, digest_nested,);

#[inline(always)]
fn digest_nested(bytes: &[u8]) -> Result<u64, Error> {
    let view = from_row::<NestedValue>(bytes)?;
    let mut sum = digest_all!(view.id()?, view.username()?, view.email()?);
    for score in &view.scores()? {
        sum = sum.wrapping_add(score?.digest());
    }
    let tags = view.tags()?;
    for index in 0..tags.len() {
        sum = sum.wrapping_add((tags.key(index)?, tags.value(index)?).digest());
    }
    Ok(sum)
}

#[cfg(test)]
mod tests {
    use tupleview::RowDesc;

    use super::*;
    use crate::derived::NestedDerived;
    use crate::shared::handles::{NestedRow, WideRow};

    #[test]
    fn both_sides_of_the_fory_measures_read_the_same_bytes() {
        let (wide, nested) = (Wide::values(Script::Ascii), Nested::values(Script::Cjk));
        let ours = WideRow::new(&wide, RowDesc::new).pack();
        assert!(ours.rows() == WideFory::new(&wide).pack().rows());
        let theirs = NestedFory::new(&nested).pack();
        assert!(NestedRow::new(&nested).pack().rows() == theirs.rows());
        assert!(NestedDerived::new(&nested).pack().rows() == theirs.rows());
    }
}
