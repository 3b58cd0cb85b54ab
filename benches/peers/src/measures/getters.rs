//! Races of one getter on rows that are already open.

use tupleview::{Tuple, TupleBuilder, TupleDesc, TupleView};

use super::Settings;
use super::rows::race_over;
use crate::Outcome;
use crate::derived::{self, NarrowValue};
use crate::peers::archived::{self, NarrowRkyv};
use crate::race::{Contender, Role, Timing};
use crate::shared::codec::Codec;
use crate::shared::handles::{self, NarrowTuple};
use crate::shared::workload::*;

/// Few enough that rows of 1,000 fields stay in the cache, as rows of 8 do.
const DISTINCT_LONG_ROWS: usize = 16;

#[derive(Clone, Copy)]
pub enum Getter {
    Integer,
    DerivedInteger,
    Text,
}

pub fn against_rkyv(settings: &Settings, getter: Getter) -> Outcome<Vec<Timing>> {
    let values = Narrow::values(Script::Ascii);
    let mut codec = NarrowTuple::new(&values, TupleDesc::new);
    let (tuples, archives) = (codec.pack(), NarrowRkyv::new(&values).pack());
    let views = table(tuples.rows().map(|bytes| TupleView::new(&codec.desc, bytes).unwrap()));
    let derived = table(tuples.rows().map(|bytes| NarrowValue::view_tuple(bytes).unwrap()));
    let archives = table(archives.rows().map(NarrowRkyv::access));
    let (id, bio) = (codec.desc.column("id")?, codec.desc.column("bio")?);

    let ours = Contender::new("tupleview", Role::Ours, |order| match getter {
        Getter::Integer => handles::get_integer(&views, id, order),
        Getter::DerivedInteger => derived::get_integer(&derived, order),
        Getter::Text => handles::get_text(&views, bio, order),
    });
    let rkyv = Contender::new("rkyv", Role::Rival, |order| match getter {
        Getter::Text => archived::get_text(&archives, order),
        _ => archived::get_integer(&archives, order),
    });
    let sums = table(values.iter().map(|row| match getter {
        Getter::Text => row.bio.borrowed().digest(),
        _ => row.id.digest(),
    }));
    race_over(settings, false, &sums, vec![ours, rkyv])
}

/// Texts and integers by turns. Every integer of row `n` is `n`.
fn long_rows(fields: usize) -> Outcome<(TupleDesc, Vec<Vec<u8>>)> {
    let pairs: Vec<_> = (0..fields / 2).map(|pair| format!("t{pair}:text, n{pair}:i64")).collect();
    let desc = TupleDesc::new(&pairs.join(",").parse()?)?;
    let mut builder = TupleBuilder::new(&desc);
    let mut rows = Vec::new();
    for row in 0..DISTINCT_LONG_ROWS {
        let mut tuple = builder.start();
        for text in (0..fields).step_by(2) {
            tuple.set(text, "some text")?.set(text + 1, row)?;
        }
        rows.push(tuple.finish()?.to_vec());
    }
    Ok((desc, rows))
}

pub fn by_field_count(settings: &Settings) -> Outcome<Vec<Timing>> {
    let sides =
        [("1,000 fields", Role::Ours, long_rows(1000)?), ("8 fields", Role::Rival, long_rows(8)?)];
    let contenders = sides.iter().map(|(name, role, (desc, rows))| {
        let last = desc.column(desc.schema().len() - 1).unwrap();
        let views = table(rows.iter().map(|bytes| TupleView::new(desc, bytes).unwrap()).cycle());
        Contender::new(name, *role, move |order| handles::get_integer(&views, last, order))
    });
    let sums = table((0..DISTINCT_LONG_ROWS as u64).cycle());
    race_over(settings, false, &sums, contenders.collect())
}
