//! Keys sort as `arrow-row` sorts them.

#![cfg(feature = "arrow")]

#[path = "../../../tests/common/model/mod.rs"]
mod model;

use arrow_row::{RowConverter, SortField};
use model::{Kind, encode, generate::Dice, keys};
use tupleview::arrow::arrow_schema::SortOptions;
use tupleview::key::KeyDesc;
use tupleview::{Result, TupleView};

#[test]
fn the_order_is_that_of_arrow_row() -> Result<()> {
    let (mut random, mut unequal) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500 {
        let input: Vec<u8> = (0..600).map(|_| random.u8(..)).collect();
        let (subject, mut fields, rows) = keys::case(Kind::Contract, &mut Dice(&input));
        // Arrow has no such integers.
        fields.retain(|field| !matches!(field.data_type.to_string().as_str(), "i128" | "u128"));
        let names = fields.iter().map(|field| subject.schema.fields()[field.index].name());
        let (desc, records) =
            (subject.tuple_desc().project(names)?, rows.map(|row| encode::record(&subject, &row)));
        let views = [TupleView::new(&desc, &records[0])?, TupleView::new(&desc, &records[1])?];
        let batch =
            tupleview::arrow::BatchReader::from_rows(&desc, views.map(Ok)).next_batch().unwrap()?;
        let sorts = fields.iter().zip(batch.columns()).map(|(field, column)| {
            let options = SortOptions::new(field.descending, field.nulls_first);
            SortField::new_with_options(column.data_type().clone(), options)
        });
        if !fields.is_empty() {
            let rows = RowConverter::new(sorts.collect())
                .unwrap()
                .convert_columns(batch.columns())
                .unwrap();
            let key = KeyDesc::new(&desc, fields.iter().map(keys::KeyField::order).enumerate())?;
            assert_eq!(key.compare(views[0], views[1]), rows.row(0).cmp(&rows.row(1)), "{views:?}");
            unequal += usize::from(rows.row(0) != rows.row(1));
        }
    }
    assert!(unequal > 100);
    Ok(())
}
