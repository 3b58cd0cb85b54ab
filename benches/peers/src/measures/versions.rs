//! What readers and stamps cost, against the plain way to do the same.

use tupleview::typed::{TupleReader, Versions};
use tupleview::{Schema, Tuple, TupleBuilder, TupleDesc, TupleView};

use super::Settings;
use super::rows::race_over;
use crate::Outcome;
use crate::derived::{NarrowDerived, NarrowValue};
use crate::race::{Contender, Role, Timing};
use crate::shared::codec::{Codec, Packed, Rows};
use crate::shared::handles::NarrowTuple;
use crate::shared::workload::*;

/// The narrow struct as a later version of the program has it.
macro_rules! later {
    ($shape:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Tuple)]
        struct Later {
            $($field: $type,)*
            added: Option<i64>,
            #[tuple(default)]
            defaulted: i64,
        }

        #[inline(never)]
        fn by_reader(reader: &TupleReader<NarrowValue>, rows: &Rows, order: &[u32]) -> u64 {
            sum_over(rows, order, |bytes| {
                let view = reader.view(bytes).unwrap();
                digest_all!($(view.$field()),*)
            })
        }

        #[inline(never)]
        fn by_versions(any: &Versions<Later>, rows: &Rows, order: &[u32]) -> u64 {
            sum_over(rows, order, |message| {
                let view = any.view_stamped(message).unwrap();
                digest_all!($(view.$field(),)* view.added(), view.defaulted())
            })
        }

        #[inline(never)]
        fn by_stamp(rows: &Rows, order: &[u32]) -> u64 {
            sum_over(rows, order, |message| {
                let view = NarrowValue::view_stamped(message).unwrap();
                digest_all!($(view.$field()),*)
            })
        }
    };
}

narrow!(later!);

#[derive(Clone, Copy)]
pub enum Way {
    Reader,
    Versions,
    Stamp,
}

pub fn read(settings: &Settings, way: Way) -> Outcome<Vec<Timing>> {
    let values = Narrow::values(Script::Ascii);
    let (mut handles, mut derived) =
        (NarrowTuple::new(&values, TupleDesc::new), NarrowDerived::new(&values));
    let (own, plain) = (handles.desc.clone(), handles.pack());
    let plain = plain.rows();
    // The reader's rows were written with their fields in the opposite order.
    let reversed = TupleDesc::new(&Schema::new(own.schema().fields().iter().rev().cloned())?)?;
    let (mut builder, mut packed) = (TupleBuilder::new(&reversed), Packed::default());
    for row in plain.iter() {
        match way {
            Way::Reader => packed.push(builder.convert(TupleView::new(&own, row)?)?),
            _ => packed.push(&[&own.fingerprint().to_le_bytes(), *row].concat()),
        }
    }
    let (rows, reader, any) = (packed.rows(), TupleReader::new(&reversed)?, Versions::new([&own])?);
    let ours = Contender::new("tupleview", Role::Ours, |order| match way {
        Way::Reader => by_reader(&reader, &rows, order),
        Way::Versions => by_versions(&any, &rows, order),
        Way::Stamp => by_stamp(&rows, order),
    });
    let theirs = match way {
        Way::Stamp => Contender::new("no stamp", Role::Rival, |order| derived.read(&plain, order)),
        _ => Contender::new("handles", Role::Rival, |order| handles.read(&plain, order)),
    };
    race_over(settings, false, &table(values.iter().map(Narrow::digest)), vec![ours, theirs])
}
