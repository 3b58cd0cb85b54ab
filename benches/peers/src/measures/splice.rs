//! Making a row of the fields of others, against getting and setting each field.

use tupleview::{Column, Splice, TupleBuilder, TupleDesc, TupleView};

use super::Settings;
use super::rows::race_over;
use crate::Outcome;
use crate::race::{Contender, Role, Timing};
use crate::shared::codec::{Codec, Packed};
use crate::shared::handles::{NarrowTuple, WideTuple};
use crate::shared::workload::*;

type Inputs<'a> = Table<Vec<TupleView<'a>>>;

/// The length and the last byte of a tuple that was made.
fn digest(tuple: &[u8]) -> u64 {
    tuple.len() as u64 + u64::from(tuple[tuple.len() - 1])
}

#[inline(never)]
fn by_splice(splice: &Splice, inputs: &Inputs, out: &mut Vec<u8>, order: &[u32]) -> u64 {
    sum_over(inputs, order, |rows| {
        out.clear();
        splice.write(rows, out).unwrap();
        digest(out)
    })
}

/// As an engine must, whose schemas are known only at run time. `fields` are the input and the index of each.
#[inline(never)]
fn by_values(
    fields: &[(usize, usize)],
    inputs: &Inputs,
    builder: &mut TupleBuilder,
    order: &[u32],
) -> u64 {
    sum_over(inputs, order, |rows| {
        let mut tuple = builder.start();
        for (to, &(input, from)) in fields.iter().enumerate() {
            tuple.set(to, rows[input].value(from).unwrap()).unwrap();
        }
        digest(tuple.finish().unwrap())
    })
}

/// The five fields of the projection, with their types known to the compiler.
struct Handles(
    Column<i64>,
    Column<i32>,
    Column<f64>,
    Column<&'static str>,
    Column<Option<&'static str>>,
);

const PROJECTED: [&str; 5] = ["id", "age", "score", "name", "email"];

impl Handles {
    fn new(desc: &TupleDesc) -> tupleview::Result<Self> {
        let [id, age, score, name, email] = PROJECTED;
        Ok(Self(
            desc.column(id)?,
            desc.column(age)?,
            desc.column(score)?,
            desc.column(name)?,
            desc.column(email)?,
        ))
    }

    #[inline(never)]
    fn copy(&self, to: &Self, inputs: &Inputs, builder: &mut TupleBuilder, order: &[u32]) -> u64 {
        sum_over(inputs, order, |rows| {
            let (row, mut tuple) = (rows[0], builder.start());
            tuple.set(to.0, row.get(self.0)).unwrap().set(to.1, row.get(self.1)).unwrap();
            tuple.set(to.2, row.get(self.2)).unwrap().set(to.3, row.get(self.3)).unwrap();
            digest(tuple.set(to.4, row.get(self.4)).unwrap().finish().unwrap())
        })
    }
}

fn views<'a>(desc: &'a TupleDesc, packed: &'a Packed) -> Vec<TupleView<'a>> {
    packed.rows().iter().map(|row| TupleView::new(desc, row).unwrap()).collect()
}

/// Five fields of a narrow row or, to join, all of a narrow row and half of a wide one.
pub fn race(settings: &Settings, joins: bool) -> Outcome<Vec<Timing>> {
    let mut narrow = NarrowTuple::new(&Narrow::values(Script::Ascii), TupleDesc::new);
    let mut wide = WideTuple::new(&Wide::values(Script::Ascii), TupleDesc::new);
    let (packed, descs) = ([narrow.pack(), wide.pack()], [&narrow.desc, &wide.desc]);
    let taken: Vec<Vec<usize>> = match joins {
        true => vec![
            (0..descs[0].schema().len()).collect(),
            (1..=descs[1].schema().len() / 2).collect(),
        ],
        false => {
            vec![PROJECTED.iter().filter_map(|name| descs[0].schema().index_of(name)).collect()]
        }
    };
    let splice = Splice::new(descs.into_iter().zip(taken.clone()))?;
    let fields =
        taken.iter().enumerate().flat_map(|(input, all)| all.iter().map(move |&at| (input, at)));
    let fields: Vec<_> = fields.collect();
    let sides = [views(descs[0], &packed[0]), views(descs[1], &packed[1])];
    let inputs =
        table((0..ROWS).map(|row| sides[..taken.len()].iter().map(|side| side[row]).collect()));

    let mut builders = [(); 2].map(|()| TupleBuilder::new(splice.desc()));
    let sums =
        table((0..ROWS as u32).map(|row| by_values(&fields, &inputs, &mut builders[0], &[row])));
    let (mut out, [generic, typed]) = (Vec::new(), &mut builders);
    let (from, to) = (Handles::new(descs[0])?, Handles::new(splice.desc())?);
    let mut contenders = vec![
        Contender::new("tupleview", Role::Ours, |order| {
            by_splice(&splice, &inputs, &mut out, order)
        }),
        Contender::new("get and set", Role::Rival, |order| {
            by_values(&fields, &inputs, generic, order)
        }),
    ];
    if !joins {
        contenders.push(Contender::new("typed handles", Role::Reference, |order| {
            from.copy(&to, &inputs, typed, order)
        }));
    }
    race_over(settings, false, &sums, contenders)
}
