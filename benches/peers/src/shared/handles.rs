//! tupleview with a run-time descriptor and column handles.

use tupleview::{
    Builder, Column, Desc, ListView, MapView, Result, RowBuilder, RowDesc, RowFormat, RowView,
    Schema, TupleFormat, TupleView, View,
};

use super::codec::{Codec, Packed, Rows, built};
use super::tables::*;
use super::workload::*;

pub type Describe<F> = fn(&Schema) -> Result<Desc<F>>;

pub fn describe<S: Shape, F>(describe: Describe<F>) -> Desc<F> {
    describe(&S::schema_text().parse().unwrap()).unwrap()
}

macro_rules! by_handle {
    ($codec:ident $columns:ident $format:ident $shape:ident { $($field:ident: $type:ty,)* }) => {
        struct $columns {
            $($field: Column<<$type as Field>::Borrowed<'static>>,)*
        }

        impl $columns {
            #[inline(always)]
            fn write<'b>(&self, row: &$shape, builder: &'b mut Builder<$format>) -> Result<&'b [u8]> {
                let mut out = builder.start();
                $(out.set(self.$field, row.$field.borrowed())?;)*
                out.finish()
            }
        }

        pub struct $codec {
            pub desc: Desc<$format>,
            columns: $columns,
            builder: Builder<$format>,
            values: Table<$shape>,
        }

        impl $codec {
            pub fn new(values: &[$shape; ROWS], format: Describe<$format>) -> Self {
                let desc = describe::<$shape, _>(format);
                let columns = $columns { $($field: desc.column(stringify!($field)).unwrap(),)* };
                Self { builder: Builder::new(&desc), values: table(values.iter().cloned()), columns, desc }
            }
        }

        impl Codec for $codec {
            #[inline(never)]
            fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
                sum_over(&self.values, order, |row| {
                    built(self.columns.write(row, &mut self.builder).unwrap(), &mut keep)
                })
            }

            #[inline(never)]
            fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                sum_over(rows, order, |bytes| {
                    View::new(&self.desc, bytes).unwrap().get(self.columns.id).digest()
                })
            }

            #[inline(never)]
            fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
                // Every peer's body is inlined into its loop. Unasked, that of 64 getters is not.
                sum_over(rows, order, #[inline(always)] |bytes| {
                    let view = View::new(&self.desc, bytes).unwrap();
                    digest_all!($(view.get(self.columns.$field)),*)
                })
            }
        }
    };
}

narrow!(by_handle! NarrowTuple NarrowColumns TupleFormat);
wide!(by_handle! WideTuple WideColumns TupleFormat);
mixed!(by_handle! MixedTuple MixedColumns TupleFormat);
lineitem!(by_handle! LineitemTuple LineitemColumns TupleFormat);
ticks!(by_handle! TicksTuple TicksColumns TupleFormat);
accounts!(by_handle! AccountsTuple AccountsColumns TupleFormat);
hits!(by_handle! HitsTuple HitsColumns TupleFormat);
numbers!(by_handle! NumbersTuple NumbersColumns TupleFormat);
payments!(by_handle! PaymentsTuple PaymentsColumns TupleFormat);
edges!(by_handle! EdgesTuple EdgesColumns TupleFormat);
rides!(by_handle! RidesTuple RidesColumns TupleFormat);
wide!(by_handle! WideRow WideRowColumns RowFormat);

#[inline(never)]
pub fn get_integer(views: &[TupleView; ROWS], column: Column<i64>, order: &[u32]) -> u64 {
    sum_over(views, order, |view| view.get(column).digest())
}

#[inline(never)]
pub fn get_text(views: &[TupleView; ROWS], column: Column<&'static str>, order: &[u32]) -> u64 {
    sum_over(views, order, |view| view.get(column).digest())
}

#[inline(never)]
pub fn peek_integer(desc: &RowDesc, column: Column<i64>, rows: &Rows, order: &[u32]) -> u64 {
    sum_over(rows, order, |bytes| desc.peek(bytes, column).unwrap().digest())
}

struct NestedColumns {
    id: Column<i64>,
    username: Column<&'static str>,
    email: Column<Option<&'static str>>,
    scores: Column<ListView<'static, i32>>,
    tags: Column<MapView<'static, &'static str, &'static str>>,
}

impl NestedColumns {
    fn new(desc: &RowDesc) -> Result<Self> {
        Ok(Self {
            id: desc.column("id")?,
            username: desc.column("username")?,
            email: desc.column("email")?,
            scores: desc.column("scores")?,
            tags: desc.column("tags")?,
        })
    }

    #[inline(always)]
    fn write<'b>(&self, row: &Nested, builder: &'b mut RowBuilder) -> Result<&'b [u8]> {
        let mut out = builder.start();
        out.set(self.id, row.id)?.set(self.username, &row.username)?;
        out.set(self.email, row.email.as_deref())?;
        out.set(self.scores, &row.scores)?.set(self.tags, &row.tags)?.finish()
    }

    #[inline(always)]
    fn read(&self, view: RowView) -> Result<u64> {
        let scores = view.get(self.scores)?.as_slice()?.iter().map(|score| score.get());
        Ok(digest_all!(view.get(self.id), view.get(self.username), view.get(self.email))
            .wrapping_add(digest_items(scores))
            .wrapping_add(digest_items(view.get(self.tags)?.iter()?)))
    }
}

pub struct NestedRow {
    desc: RowDesc,
    columns: NestedColumns,
    builder: RowBuilder,
    values: Table<Nested>,
}

impl NestedRow {
    pub fn new(values: &[Nested; ROWS]) -> Self {
        let desc = describe::<Nested, _>(RowDesc::new);
        let (columns, builder) = (NestedColumns::new(&desc).unwrap(), RowBuilder::new(&desc));
        Self { desc, columns, builder, values: table(values.iter().cloned()) }
    }
}

impl Codec for NestedRow {
    #[inline(never)]
    fn build(&mut self, order: &[u32], mut keep: Option<&mut Packed>) -> u64 {
        sum_over(&self.values, order, |row| {
            built(self.columns.write(row, &mut self.builder).unwrap(), &mut keep)
        })
    }

    #[inline(never)]
    fn open(&mut self, rows: &Rows, order: &[u32]) -> u64 {
        sum_over(rows, order, |bytes| {
            RowView::new(&self.desc, bytes).unwrap().get(self.columns.id).digest()
        })
    }

    #[inline(never)]
    fn read(&mut self, rows: &Rows, order: &[u32]) -> u64 {
        sum_over(rows, order, |bytes| {
            self.columns.read(RowView::new(&self.desc, bytes).unwrap()).unwrap()
        })
    }
}
