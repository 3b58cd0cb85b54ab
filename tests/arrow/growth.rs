//! Values that are small on one side and huge on the other.

use std::sync::Arc;

use arrow_array::types::Int64Type;
use arrow_array::*;
use arrow_buffer::OffsetBuffer;
use tupleview::arrow::from_arrow_schema;
use tupleview::limits::MAX_DEPTH;
use tupleview::{Error, ErrorKind, TupleBuilder, TupleDesc};

use crate::{column, desc, item_field, reader_of, to_rows};

/// A NULL of this type takes 8 bytes in a list, and over 25,000 in Arrow.
fn wide_struct() -> String {
    let fields: Vec<_> = (0..100).map(|index| format!("f{index}:binary(256)")).collect();
    format!("struct<{}>?", fields.join(","))
}

fn row_of_nulls(desc: &TupleDesc, count: usize, padding: usize) -> Vec<u8> {
    let mut builder = TupleBuilder::new(desc);
    let mut row = builder.start();
    row.set("x", vec![None::<i8>; count]).unwrap().set("pad", vec![0_u8; padding]).unwrap();
    row.finish().unwrap().to_vec()
}

#[track_caller]
fn passed_limit(error: &Error, row: u64) -> u64 {
    assert!(error.row() == Some(row) && error.field().unwrap().starts_with('x'), "{error}");
    let &ErrorKind::LimitExceeded { limit, .. } = error.kind() else { panic!("{error}") };
    limit
}

#[test]
fn a_null_wide_binary_takes_no_room() {
    let desc = desc("x:list<binary(4000000000)?>, pad:binary");
    let rows = [row_of_nulls(&desc, 1000, 0)];
    let batch = reader_of(&desc, &rows).next().unwrap().unwrap();
    assert!(batch.get_array_memory_size() < 2 * rows[0].len());
    assert_eq!(to_rows(&desc, &batch)[0].as_ref().unwrap(), &rows[0]);
}

#[test]
fn null_structs_count_towards_a_batch() {
    let desc = desc(&format!("x:{}", wide_struct()));
    let rows = vec![TupleBuilder::new(&desc).start().finish().unwrap().to_vec(); 100];
    let batches = reader_of(&desc, &rows).max_bytes(1 << 20);
    assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).collect::<Vec<_>>(), [40, 40, 20]);
}

#[test]
fn runs_of_null_structs_come_back_around_the_others() {
    let inner =
        "a:i8, b:bool?, c:text, d:i128, e:binary(2), f:list<i8>?, g:struct<h:decimal(3,1)>?";
    let desc = desc(&format!("x:struct<{inner}>?"));
    let mut builder = TupleBuilder::new(&desc);
    let null = builder.start().finish().unwrap().to_vec();
    let mut row = builder.start();
    let mut full = row.structure("x").unwrap();
    full.set("a", 1).unwrap().set("c", "c").unwrap().set("d", 4).unwrap().set("e", b"ee").unwrap();
    full.finish().unwrap();
    let mut rows = vec![null; 400];
    rows[200] = row.finish().unwrap().to_vec();
    let batch = reader_of(&desc, &rows).next().unwrap().unwrap();
    batch.column(0).to_data().validate_full().unwrap();
    assert_eq!(to_rows(&desc, &batch).into_iter().flatten().collect::<Vec<_>>(), rows);
}

#[test]
fn the_batches_of_a_wide_struct_do_not_shrink_as_it_widens() {
    let [narrower, wider] = [20_000, 80_000].map(|width| {
        let fields: Vec<_> = (0..width).map(|index| format!("f{index}:i64")).collect();
        let desc = desc(&format!("x:struct<{}>?", fields.join(",")));
        let rows = vec![TupleBuilder::new(&desc).start().finish().unwrap().to_vec(); 200];
        reader_of(&desc, &rows).next().unwrap().unwrap().num_rows()
    });
    assert!(narrower == wider && wider > 100, "{narrower} rows, then {wider}");
}

#[test]
fn a_row_that_would_swell_is_refused_alone() {
    let desc = desc(&format!("x:list<{}>, pad:binary", wide_struct()));
    let rows = [1, 100_000, 2].map(|count| row_of_nulls(&desc, count, 0));
    let mut reader = reader_of(&desc, &rows);
    assert_eq!(reader.next_batch().unwrap().unwrap().num_rows(), 1);
    let limit = passed_limit(&reader.next_batch().unwrap().unwrap_err(), 1);
    assert_eq!(limit, (64 << 20) + 64 * rows[1].len() as u64);
    assert_eq!(reader.next_batch().unwrap().unwrap().num_rows(), 1);
}

#[test]
fn a_row_past_32_bit_offsets_is_refused_whatever_its_own_size() {
    let desc = desc(&format!("x:list<{}>, pad:binary", wide_struct()));
    let rows = [row_of_nulls(&desc, 90_000, 40 << 20)];
    let error = reader_of(&desc, &rows).max_bytes(usize::MAX).next_batch().unwrap().unwrap_err();
    assert_eq!(passed_limit(&error, 0), i32::MAX as u64);
}

/// Two lists: all of `values`, and none.
fn assert_only_the_first_list_is_refused(values: impl Array + 'static) {
    let lengths = OffsetBuffer::from_lengths([values.len(), 0]);
    let batch = column(LargeListArray::new(item_field(&values), lengths, Arc::new(values), None));
    let desc = TupleDesc::new(&from_arrow_schema(batch.schema_ref()).unwrap()).unwrap();
    let rows = to_rows(&desc, &batch);
    assert!(passed_limit(rows[0].as_ref().unwrap_err(), 0) < 200 << 20);
    assert!(rows[1].is_ok());
}

#[test]
fn items_that_cost_arrow_nothing_are_refused_before_they_are_made() {
    assert_only_the_first_list_is_refused(NullArray::new(200_000_000));
    assert_only_the_first_list_is_refused(StructArray::new_empty_fields(200_000_000, None));
    let run = RunArray::<Int64Type>::try_new(&vec![1 << 30].into(), &Int8Array::from(vec![1]));
    assert_only_the_first_list_is_refused(run.unwrap());
}

#[test]
fn shared_values_cannot_multiply_without_bound() {
    let text = Arc::new(StringArray::from(vec!["t".repeat(100_000)]));
    let repeated = DictionaryArray::new(Int8Array::from(vec![0; 10_000]), text);
    assert_only_the_first_list_is_refused(repeated);

    let text: ArrayRef = Arc::new(StringArray::from(vec!["t".repeat(100_000); 2]));
    let doubling = (0..40).fold(text, |values, _| {
        let (starts, lens) = (vec![0, 0].into(), vec![2, 2].into());
        Arc::new(ListViewArray::new(item_field(&values), starts, lens, values, None))
    });
    assert_only_the_first_list_is_refused(doubling);
}

#[test]
fn the_deepest_schema_goes_both_ways() {
    let nested = |encode: fn(ArrayRef) -> ArrayRef| {
        (0..MAX_DEPTH).fold(create_array!(Utf8, ["leaf"]) as ArrayRef, |inner, level| {
            let inner = encode(inner);
            let field = item_field(&inner);
            if level % 2 == 0 {
                Arc::new(StructArray::from(vec![(field, inner)]))
            } else {
                Arc::new(ListArray::new(field, OffsetBuffer::from_lengths([1]), inner, None))
            }
        })
    };
    let batch_of = |array| RecordBatch::try_from_iter([("x", array)]).unwrap();
    let encoded =
        batch_of(nested(|values| Arc::new(DictionaryArray::new(Int8Array::from(vec![0]), values))));
    let desc = TupleDesc::new(&from_arrow_schema(encoded.schema_ref()).unwrap()).unwrap();
    let rows = [to_rows(&desc, &encoded).remove(0).unwrap()];
    assert_eq!(reader_of(&desc, &rows).next().unwrap().unwrap(), batch_of(nested(|plain| plain)));
}
