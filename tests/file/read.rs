use std::ops::Bound;

use tupleview::file::{FileWriter, ReadOptions, TupleFile};
use tupleview::{
    DataType, Dialect, ErrorKind, Field, Schema, TupleBuilder, TupleDesc, TupleOptions,
};

use crate::{PAGE, bytes_of, desc, earlier, notes, notes_desc, write};

#[test]
fn every_way_of_reading_gives_what_was_written() {
    let mut random = fastrand::Rng::with_seed(2);
    let shapes = [(4096, 0), (4096, 1), (4096, 3000), (8192, 500), (12288, 500), (65536, 500)];
    let writers = [write, earlier::write];
    for (write, (page_size, rows)) in
        writers.into_iter().flat_map(|it| shapes.map(|shape| (it, shape)))
    {
        // Runs of small, large and oversized rows defeat any guess of where a row lies.
        let lengths = (0..rows).map(|row| random.usize(..[20, 900, 20, 9000][row / 60 % 4]));
        let tuples = notes(0, lengths);
        let file = TupleFile::from_bytes(write(&notes_desc(), page_size, &tuples)).unwrap();
        let rows = rows as u64;
        assert_eq!((file.row_count().unwrap(), file.page_size()), (rows, page_size));
        assert_eq!(file.verify().count(), 0);

        let mut order: Vec<u64> = (0..rows).collect();
        random.shuffle(&mut order);
        let shuffled: Vec<&[u8]> = order.iter().map(|&row| &*tuples[row as usize]).collect();
        assert_eq!(bytes_of(file.get_many(order.iter().copied())), shuffled);
        assert_eq!(bytes_of(order.iter().map(|&row| file.get(row))), shuffled);
        let places = order.iter().map(|&row| file.locate(row).unwrap());
        assert_eq!(bytes_of(places.map(|(page, slot)| file.record(page, slot))), shuffled);

        assert_eq!(bytes_of(file.scan()), tuples);
        for _ in 0..20 {
            let start = random.u64(..=rows);
            let end = random.u64(start..=rows);
            assert_eq!(bytes_of(file.scan_range(start..end)), tuples[start as usize..end as usize]);
        }
    }
}

#[test]
fn rows_are_found_across_the_pages_of_the_row_map_and_the_directory() {
    // A page of the map covers 16,384 rows, and one of the directory 256 data pages.
    let shapes = [(16_384, 0), (16_385, 0), (33_000, 60), (256, 4100), (257, 4100), (513, 4100)];
    for (rows, len) in shapes {
        let tuples = notes(0, vec![len; rows]);
        let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &tuples)).unwrap();
        assert!(
            bytes_of(file.get_many(0..rows as u64)) == tuples && bytes_of(file.scan()) == tuples
        );
        assert_eq!(file.verify().count(), 0);
    }
}

#[test]
fn offsets_widen_as_a_page_grows() {
    for limit in [1 << 16, 1 << 24] {
        // Its page is from two bytes below the limit to two above.
        let width = if limit == 1 << 16 { 2 } else { 3 };
        let tuples = notes(0, (0..5).flat_map(|more| [1, limit - 32 - 2 * width - 16 - 2 + more]));
        let bytes = write(&notes_desc(), PAGE, &tuples);
        let lens =
            Vec::from_iter(crate::pages(&bytes)[..10].iter().skip(1).step_by(2).map(|it| it.len()));
        assert_eq!(lens, [limit - 2, limit - 1, limit + 2, limit + 3, limit + 4]);
        assert!(bytes_of(TupleFile::from_bytes(bytes).unwrap().get_many(0..10)) == tuples);
    }
}

#[test]
fn numbers_past_the_end_are_errors() {
    let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &notes(0, [1, 2, 3]))).unwrap();
    let errors = [
        file.get(3).unwrap_err(),
        file.get(u64::MAX).unwrap_err(),
        file.record(0, 3).unwrap_err(),
        file.record(1, 0).unwrap_err(),
        file.record(u64::MAX, 0).unwrap_err(),
        file.inspect_page(file.page_count()).unwrap_err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error.kind(), ErrorKind::OutOfRange { .. })),
        "{errors:?}"
    );

    let outcomes =
        |scan: tupleview::file::Scan<'_>| scan.map(|row| row.is_ok()).collect::<Vec<_>>();
    assert_eq!(outcomes(file.scan_range(2..9)), [true, false]);
    assert_eq!(outcomes(file.scan_range(..=u64::MAX)), [true, true, true, false]);
    assert_eq!(outcomes(file.scan_range((Bound::Excluded(0), Bound::Included(1)))), [true]);
    assert_eq!(outcomes(file.scan_range(3..)), [false; 0]);
    assert_eq!(outcomes(file.scan_range(4..)), [false]);
    let batch = file.get_many([2, 3, 0]);
    assert_eq!(batch.len(), 3);
    assert_eq!(
        batch.map(|row| row.err().and_then(|error| error.row())).collect::<Vec<_>>(),
        [None, Some(3), None]
    );
}

#[test]
fn the_descriptor_comes_back_with_all_its_options() {
    let schema: Schema = r#"a:i32?, "b, \"c\"":i64, d:list<struct<x:text>>?"#.parse().unwrap();
    let mududb = TupleOptions::new().dialect(Dialect::MuduDb);
    let reordered = mududb.clone().null_bits([Some(1), None, Some(0)]);
    let descs = [TupleOptions::new(), TupleOptions::new().padded(true), mududb, reordered]
        .map(|options| TupleDesc::with_options(&schema, &options).unwrap());
    for written in &descs {
        let file = TupleFile::from_bytes(write(written, PAGE, &[])).unwrap();
        assert_eq!(file.desc(), written);
        for given in &descs {
            let opened = ReadOptions::new().desc(given).open_bytes(file.bytes().clone());
            assert_eq!(opened.is_ok(), given == written);
        }
    }
}

#[test]
fn a_schema_may_be_large_or_have_no_fields() {
    let fields =
        (0..2000).map(|index| Field::new(format!("field_{index}"), DataType::Bool.nullable()));
    for desc in [TupleDesc::new(&Schema::new(fields).unwrap()).unwrap(), desc("")] {
        let tuples = vec![TupleBuilder::new(&desc).start().finish().unwrap().to_vec(); 130];
        let file = TupleFile::from_bytes(write(&desc, PAGE, &tuples)).unwrap();
        assert_eq!(file.desc(), &desc);
        assert_eq!(bytes_of(file.get_many(0..130)), tuples);
        assert_eq!(file.verify().count(), 0);
    }
}

#[test]
fn one_set_of_handles_serves_many_files() {
    let only_id = notes_desc().project(["id"]).unwrap();
    let id = only_id.column::<u64>("id").unwrap();
    for first_id in [10, 20] {
        let file = ReadOptions::new().desc(&only_id).open_bytes(write(
            &notes_desc(),
            PAGE,
            &notes(first_id, [1]),
        ));
        assert_eq!(file.unwrap().get(0).unwrap().get(id), first_id);
    }

    let file = TupleFile::from_bytes(write(&notes_desc(), PAGE, &notes(7, [2]))).unwrap();
    assert_eq!(file.with_desc(&only_id).unwrap().get(0).unwrap().get(id), 7);
    assert_eq!(
        format!("{:?}", file.project(["note"]).unwrap().get(0).unwrap()),
        r#"{"note": "nn"}"#
    );
    assert_eq!(file.project(["nope"]).unwrap_err().kind(), &ErrorKind::UnknownField);
    let error = file.with_desc(&desc("id:i64, note:text")).unwrap_err().to_string();
    assert_eq!(
        error,
        r#"schemas differ: the file has "id" of u64 where the descriptor has "id" of i64"#
    );
    let error = file.with_desc(&desc("id:u64")).unwrap_err().to_string();
    assert!(error.ends_with("where the descriptor has no more fields"), "{error}");
    let contract = TupleFile::from_bytes(write(&desc("n:i64"), PAGE, &[])).unwrap();
    let mududb = tupleview::TupleDesc::mududb(contract.desc().schema()).unwrap();
    let error = contract.with_desc(&mududb).unwrap_err().to_string();
    assert!(error.ends_with("another dialect, padding or null bits"), "{error}");
}

#[test]
#[allow(unsafe_code)]
fn a_mapped_row_outlives_its_file_and_the_file_being_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.tv");
    std::fs::write(&path, write(&notes_desc(), PAGE, &notes(7, [2]))).unwrap();
    // SAFETY: the file is this test's own, and is only ever renamed over.
    let file = unsafe { TupleFile::map(&path) }.unwrap();
    assert_eq!(file.get(1).unwrap_err().path(), Some(&*path));
    let row = std::thread::spawn(move || file.get_owned(0).unwrap()).join().unwrap();

    FileWriter::create(&path, &notes_desc()).unwrap().finish().unwrap();
    assert_eq!(row.view().try_get::<u64>("id").unwrap(), 7);
    assert_eq!(TupleFile::open(&path).unwrap().row_count().unwrap(), 0);
}

#[test]
fn a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = TupleFile::open(folder.path().join("none.tv")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Io { os_code: Some(_), .. }));
    assert_eq!(std::io::Error::from(error.clone()).kind(), std::io::ErrorKind::NotFound);
    assert!(error.path().unwrap().ends_with("none.tv"));
}
