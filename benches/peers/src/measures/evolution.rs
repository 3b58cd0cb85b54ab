//! Older rows through today's handles, against today's rows through the same loop.

use tupleview::{
    Column, Columns, Evolution, SchemaReader, SchemaVersions, TupleBuilder, TupleDesc, TupleFormat,
    TupleView,
};

use super::Settings;
use super::rows::race_over;
use crate::Outcome;
use crate::race::{Contender, Role, Timing};
use crate::shared::codec::{Codec, Packed, Rows};
use crate::shared::handles::NarrowTuple;
use crate::shared::workload::*;

type Reader = SchemaReader<TupleFormat>;

macro_rules! today {
    ($shape:ident { $($field:ident: $type:ty,)* }) => {
        struct Today {
            $($field: Column<<$type as Field>::Borrowed<'static>>,)*
            all: Columns<($(<$type as Field>::Borrowed<'static>,)*)>,
        }

        impl Today {
            fn new(desc: &TupleDesc) -> tupleview::Result<Self> {
                let all = desc.columns([$(stringify!($field)),*])?;
                Ok(Self { $($field: desc.column(stringify!($field))?,)* all })
            }

            #[inline(never)]
            fn by_handles(&self, reader: &Reader, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    let view = reader.view(bytes).unwrap();
                    digest_all!($(view.get(self.$field)),*)
                })
            }

            #[inline(never)]
            fn by_columns(&self, reader: &Reader, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    let ($($field,)*) = reader.view(bytes).unwrap().get(&self.all);
                    digest_all!($($field),*)
                })
            }

            #[inline(never)]
            fn by_stamp(&self, any: &SchemaVersions, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |message| {
                    let view = any.view_stamped(message).unwrap();
                    digest_all!($(view.get(self.$field)),*)
                })
            }
        }
    };
}

narrow!(today!);

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Handles,
    Columns,
    /// By handles, of rows whose id was an `i32`.
    Widened,
    Stamped,
}

const DEFAULT_FLAGS: i32 = 3;

pub fn read(settings: &Settings, way: Way) -> Outcome<Vec<Timing>> {
    let mut values = Narrow::values(Script::Ascii);
    for row in values.iter_mut() {
        (row.id, row.parent, row.flags) = ((row.id as i32).into(), None, DEFAULT_FLAGS);
    }
    let mut codec = NarrowTuple::new(&values, TupleDesc::new);
    let (now, plain) = (codec.desc.clone(), codec.pack());
    let plain = plain.rows();

    // It has another order and another name, and lacks a nullable field and a required one.
    let id = if way == Way::Widened { "i32" } else { "i64" };
    let old = format!("about:text, email:text?, name:text, score:f64, age:i32, id:{id}");
    let old = TupleDesc::new(&old.parse()?)?;
    let (mut builder, mut packed) = (TupleBuilder::new(&old), Packed::default());
    let stamp = if way == Way::Stamped { &old.fingerprint().to_le_bytes()[..] } else { &[] };
    for row in plain.iter() {
        let (row, mut tuple) = (TupleView::new(&now, row)?, builder.start());
        for (index, name) in ["bio", "email", "name", "score", "age", "id"].into_iter().enumerate()
        {
            tuple.set(index, row.value(name)?)?;
        }
        packed.push(&[stamp, tuple.finish()?].concat());
    }

    let evolution = Evolution::to(&now).rename("about", "bio").default("flags", DEFAULT_FLAGS);
    let (reader, own, any) =
        (evolution.reader(&old)?, evolution.reader(&now)?, evolution.versions([&old])?);
    let (today, rows) = (Today::new(&now)?, packed.rows());
    let ours = Contender::new("tupleview", Role::Ours, |order| match way {
        Way::Handles | Way::Widened => today.by_handles(&reader, &rows, order),
        Way::Columns => today.by_columns(&reader, &rows, order),
        Way::Stamped => today.by_stamp(&any, &rows, order),
    });
    let theirs = Contender::new("today's rows", Role::Rival, |order| match way {
        Way::Columns => today.by_columns(&own, &plain, order),
        _ => today.by_handles(&own, &plain, order),
    });
    race_over(settings, false, &table(values.iter().map(Narrow::digest)), vec![ours, theirs])
}
