//! Files as batches: cuts, ranges, projections and bad rows.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::ArrowError;
use tupleview::arrow::BatchReader;
use tupleview::file::{ReadOptions, TupleFile, WriteOptions};
use tupleview::{Error, ErrorKind, TupleBuilder, TupleDesc, TupleView};

use crate::{desc, reader_of};

const SCHEMA: &str = "id:i64, note:text, tags:list<text>";
const ROWS: i64 = 500;
const PAGE: usize = 4096;

fn file_with(note_len: impl Fn(i64) -> usize) -> TupleFile {
    let mut builder = TupleBuilder::new(&desc(SCHEMA));
    let mut writer = WriteOptions::new().stream(Vec::new(), &desc(SCHEMA)).unwrap();
    for id in 0..ROWS {
        let mut row = builder.start();
        row.set("id", id).unwrap().set("tags", [format!("tag {id}.")]).unwrap();
        row.set("note", "n".repeat(note_len(id))).unwrap();
        writer.push_bytes(row.finish().unwrap()).unwrap();
    }
    TupleFile::from_bytes(writer.into_inner().unwrap()).unwrap()
}

fn ids(batch: &RecordBatch) -> Vec<i64> {
    batch["id"].as_primitive::<Int64Type>().values().to_vec()
}

fn row_counts(reader: BatchReader<'_>) -> Vec<usize> {
    reader.map(|batch| batch.unwrap().num_rows()).collect()
}

/// Each good row's id and each error's message, in order.
fn outcomes(mut reader: BatchReader<'_>) -> Vec<Result<i64, String>> {
    let items = std::iter::from_fn(|| reader.next_batch()).flat_map(|item| match item {
        Ok(batch) => ids(&batch).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error.to_string())],
    });
    items.collect()
}

/// The same from the file's own scan.
fn scanned(file: &TupleFile) -> Vec<Result<i64, String>> {
    let mut scan = file.scan();
    let outcomes = std::iter::from_fn(|| {
        let id = scan.next()?.and_then(|row| {
            row.verify().map_err(|error| scan.blame(error))?;
            row.try_get("id")
        });
        Some(id.map_err(|error| error.to_string()))
    });
    outcomes.collect()
}

#[test]
fn ranges_outlive_their_file_and_move_to_other_threads() {
    let file = file_with(|_| 3);
    let readers = [0..123, 123..123, 123..500].map(|rows| {
        Box::new(BatchReader::from_file_range(&file, rows).max_rows(100))
            as Box<dyn RecordBatchReader + Send>
    });
    drop(file);
    let workers = readers.map(|reader| {
        std::thread::spawn(|| reader.flat_map(|batch| ids(&batch.unwrap())).collect::<Vec<_>>())
    });
    assert_eq!(workers.map(|worker| worker.join().unwrap()).concat(), Vec::from_iter(0..ROWS));
}

#[test]
fn a_range_past_the_end_gives_its_rows_and_then_an_error() {
    let outcomes = outcomes(BatchReader::from_file_range(&file_with(|_| 3), 499..600));
    assert!(matches!(&outcomes[..], [Ok(499), Err(error)] if error.contains("no row 500")));
}

#[test]
fn a_projection_gives_its_columns_in_its_order() {
    let file = file_with(|_| 3);
    let whole = BatchReader::from_file(&file).next().unwrap().unwrap();
    for (names, indexes) in [(&["tags", "id"][..], &[2, 0][..]), (&[], &[])] {
        let mut reader = BatchReader::from_file(&file.project(names).unwrap());
        let expected = whole.project(indexes).unwrap();
        assert_eq!(reader.schema(), expected.schema());
        assert_eq!(reader.next().unwrap().unwrap(), expected);
    }
}

#[test]
fn batches_are_cut_by_rows() {
    let reader = || BatchReader::from_file(&file_with(|_| 3));
    assert_eq!(row_counts(reader().max_rows(200)), [200, 200, 100]);
    assert_eq!(row_counts(reader().max_rows(0)), [1; 500]);
    assert_eq!(row_counts(reader().max_rows(usize::MAX).max_bytes(usize::MAX)), [500]);
}

#[test]
fn batches_are_cut_by_the_bytes_that_they_show() {
    const LIMIT: usize = 20_000;
    let file = file_with(|id| if id == 250 { 3 * LIMIT } else { 1000 });
    let mut seen = Vec::new();
    for batch in BatchReader::from_file(&file).max_bytes(LIMIT).map(Result::unwrap) {
        let sizes = batch.columns().iter().map(|array| array.to_data().get_slice_memory_size());
        let (size, ids) = (sizes.sum::<Result<usize, _>>().unwrap(), ids(&batch));
        assert!(size <= LIMIT || ids == [250], "{size} bytes in {ids:?}");
        assert!(size > LIMIT * 9 / 10 || ids.contains(&249) || ids.contains(&499), "{size} bytes");
        seen.extend(ids);
    }
    assert_eq!(seen, Vec::from_iter(0..ROWS));
    let only_ids = BatchReader::from_file(&file.project(["id"]).unwrap());
    assert_eq!(row_counts(only_ids.max_bytes(LIMIT)), [500]);
}

#[test]
fn a_bad_nested_value_is_one_error_between_its_neighbours() {
    let mut bytes = file_with(|_| 3).bytes().to_vec();
    for id in [0, 77, 78, 499] {
        let tag = format!("tag {id}.");
        let at = bytes.windows(tag.len()).position(|window| window == tag.as_bytes()).unwrap();
        bytes[at] = 0xff;
    }
    let file = ReadOptions::new().checksums(false).open_bytes(bytes).unwrap();
    for rows in [1, 77, 8192] {
        assert_eq!(outcomes(BatchReader::from_file(&file).max_rows(rows)), scanned(&file));
    }
    assert_eq!(scanned(&file).iter().flatten().count(), 496);

    let Some(Err(ArrowError::ExternalError(error))) =
        BatchReader::from_file_range(&file, 77..).next()
    else {
        panic!("row 77 is bad")
    };
    let error = error.downcast::<Error>().unwrap();
    assert_eq!((error.row(), error.field()), (Some(77), Some("tags[0]")));
    assert_eq!(error.page().zip(error.slot()), file.locate(77).ok());

    let without_tags = BatchReader::from_file(&file.project(["id"]).unwrap());
    assert_eq!(row_counts(without_tags), [500]);
}

#[test]
fn a_bad_page_is_one_error_and_later_pages_are_read() {
    let mut bytes = file_with(|_| 3).bytes().to_vec();
    bytes[PAGE + 2000] ^= 1;
    let file = TupleFile::from_bytes(bytes).unwrap();
    let outcomes = outcomes(BatchReader::from_file(&file));
    assert_eq!(outcomes, scanned(&file));
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_err()).count(), 1);
    assert_eq!(outcomes.last(), Some(&Ok(499)));
}

#[test]
fn a_view_of_another_layout_is_an_error_item() {
    let (ours, equal) = (desc("id:i64"), desc("id:i64"));
    let other = TupleDesc::mududb(ours.schema()).unwrap();
    let views = [&ours, &other, &equal].map(|desc| TupleView::new(desc, &[1, 0, 0, 0, 0, 0, 0, 0]));
    let error = "row 1: schemas differ: the row has another descriptor; `Rows::push` writes an older one as today's".to_string();
    assert_eq!(outcomes(BatchReader::from_rows(&ours, views)), [Ok(1), Err(error), Ok(1)]);
}

#[test]
fn no_rows_give_no_batch_and_a_short_one_an_error() {
    assert!(reader_of(&desc(SCHEMA), &[]).next().is_none());
    let error = reader_of(&desc(SCHEMA), &[vec![]]).next_batch().unwrap().unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Truncated { .. }));
}
