//! `pack` on what pandas, Spark, DuckDB, PostgreSQL and pyarrow write.

use std::fs;
use std::sync::Arc;

use arrow_array::types::Date32Type;
use arrow_array::{
    ArrayRef, Date32Array, ListArray, RecordBatch, TimestampMicrosecondArray, record_batch,
};
use parquet::arrow::ArrowWriter;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::KeyValue;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::Value as Json;

use crate::{Folder, Outcome, golden};

fn pack(folder: &Folder, input: &str, options: &[&str]) -> Outcome {
    let path = golden(&format!("pack/{input}"));
    folder.feed(&[&["pack", &path, "-o", "t.tv"], options].concat(), "")
}

pub fn parquet(batch: &RecordBatch, metadata: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    for &(key, value) in metadata {
        writer.append_key_value_metadata(KeyValue::new(key.into(), value.to_owned()));
    }
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn each_input_gives_the_rows_that_its_writer_reads() {
    let expected: Json =
        serde_json::from_slice(&fs::read(golden("pack/rows.json")).unwrap()).unwrap();
    for (input, rows) in expected.as_object().unwrap() {
        let folder = Folder::new();
        let (options, without): (&[_], _) = match input.as_str() {
            "depots.csv" => (&["--no-header"], Some((0, "--no-header"))),
            "screens.csv" => (&["--backslash-escapes"], Some((1, "--backslash-escapes"))),
            "crates.parquet" => (&[], Some((0, "row count is 0"))),
            "valves.csv" => (&["--schema", "valve:i32, open:bool?"], None),
            _ => (&[], None),
        };
        if let Some((status, advice)) = without {
            pack(&folder, input, &[]).says(status, &[advice]);
        }
        pack(&folder, input, options).ok();
        let found =
            folder.rows().lines().map(|line| line.parse::<Json>().unwrap()).collect::<Json>();
        assert_eq!(&found, rows, "{input}");
    }
}

#[test]
fn what_cannot_be_read_rightly_is_refused_and_leaves_no_file() {
    for (input, cause) in [
        ("meters.parquet", "checksum"),
        ("tides.arrows", "byte order"),
        ("tower.parquet", "limit of 64 levels"),
        ("balloon.parquet", "--max-memory"),
    ] {
        let folder = Folder::new();
        pack(&folder, input, &[]).says(1, &[input, cause]);
        assert_eq!(folder.file_count(), 0);
    }
}

#[test]
fn the_limit_on_expansion_can_be_raised() {
    let folder = Folder::packed(format!("a\n{}\n", "x".repeat(8 << 20)), &[]);
    folder.run("cat t.tv -o big.parquet").ok();
    folder.run("pack big.parquet -o again.tv --max-memory 8").says(1, &["limit of 8 MiB"]);
    folder.run("pack big.parquet -o again.tv --max-memory 128").ok();
}

#[test]
fn the_parts_of_a_folder_may_differ_in_columns_but_not_in_types() {
    let folder = Folder::new();
    fs::create_dir(folder.path("table")).unwrap();
    folder.run("pack table -o t.tv").says(1, &["no files"]);
    folder.write(
        "table/b",
        parquet(&record_batch!(("n", Int32, [2]), ("x", Utf8, ["y"])).unwrap(), &[]),
    );
    folder.write("table/a", parquet(&record_batch!(("n", Int32, [1])).unwrap(), &[]));
    folder.run("pack table -o t.tv").ok();
    assert_eq!(folder.rows(), "{\"n\":1,\"x\":null}\n{\"n\":2,\"x\":\"y\"}\n");
    folder.run("pack table -o table/a").says(2, &["the output is the input"]);

    folder.write("table/c", parquet(&record_batch!(("n", Int64, [3])).unwrap(), &[]));
    folder.run("pack table -o t.tv").says(1, &["table/c", "--type"]);
    folder.run("pack table -o t.tv --type n:i64").says(0, &["3 rows"]);
    for inner in ["table/old", "table/_delta_log", "table/_spark_metadata"] {
        fs::create_dir(folder.path(inner)).unwrap();
        folder.run("pack table -o t.tv --type n:i64").says(1, &[&inner["table/".len()..]]);
        fs::remove_dir(folder.path(inner)).unwrap();
    }
}

#[test]
fn a_pandas_index_is_recovered_only_where_it_fits() {
    let with_index = |index: &str| {
        let metadata = format!(r#"{{"index_columns": [{{"kind": "range", {index}}}]}}"#);
        parquet(&record_batch!(("n", Int32, [1, 2])).unwrap(), &[("pandas", &metadata)])
    };
    let (folder, plain) = (Folder::new(), "{\"n\":1}\n{\"n\":2}\n");
    let falling = with_index(r#""name": "k", "start": 9, "stop": 4, "step": -3"#);
    folder.pack(&falling, &[]).ok();
    assert_eq!(folder.rows(), "{\"n\":1,\"k\":9}\n{\"n\":2,\"k\":6}\n");
    folder.pack(&falling, &["--schema", "n:i32"]).says(0, &["left out"]);
    assert_eq!(folder.rows(), plain);
    for (index, is_said) in [
        (r#""name": null, "start": 0, "stop": 2, "step": 1"#, false),
        (r#""name": null, "start": 5, "stop": 7, "step": 1"#, true),
        (r#""name": "k", "start": 0, "stop": 3, "step": 1"#, true),
        (r#""name": "k", "start": 0, "stop": 2, "step": 0"#, true),
        (r#""name": "n", "start": 0, "stop": 2, "step": 1"#, true),
    ] {
        let is_warned = folder.pack(with_index(index), &[]).says(0, &[]).stderr.contains("index");
        assert_eq!((is_warned, folder.rows().as_str()), (is_said, plain), "{index}");
    }
}

#[test]
fn old_dates_are_rebased_at_every_level_and_only_for_sparks_old_calendar() {
    // In the Julian calendar these are 0001-01-01, 1500-03-01 and 1582-10-04.
    let days = [-719_164, -171_595, -141_428].map(Some);
    let list: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Date32Type, _, _>([Some(days)]));
    let batch = RecordBatch::try_from_iter([("d", list)]).unwrap();
    for (version, dates) in [
        ("2.4.8", r#"["0001-01-01","1500-03-01","1582-10-04"]"#),
        ("3.5.0", r#"["0000-12-30","1500-03-11","1582-10-14"]"#),
    ] {
        let folder = Folder::packed(parquet(&batch, &[("org.apache.spark.version", version)]), &[]);
        assert_eq!(folder.rows(), format!("{{\"d\":{dates}}}\n"));
    }
}

#[test]
fn an_old_date_with_no_exact_day_is_refused() {
    let file = |old: ArrayRef, metadata: &[(&str, &str)]| {
        let id: ArrayRef = Arc::new(Date32Array::from(vec![0]));
        parquet(&RecordBatch::try_from_iter([("id", id), ("old", old)]).unwrap(), metadata)
    };
    let day = |day| Arc::new(Date32Array::from(vec![day]));
    let instant = Arc::new(
        TimestampMicrosecondArray::from(vec![-30_000 * 86_400_000_000]).with_timezone("UTC"),
    );
    let (version, folder) = (("org.apache.spark.version", "2.4.8"), Folder::new());
    for (file, cause) in [
        (file(instant.clone(), &[version]), "before 1900"),
        (file(day(-171_596), &[version]), "29 February"),
        (
            file(day(-171_595), &[("org.apache.spark.sql.parquet.row.metadata", "{}")]),
            "which calendar",
        ),
    ] {
        folder.pack(&file, &[]).says(1, &["\"old\"", cause, "CORRECTED"]);
        folder.pack(&file, &["--schema", "id:date", "--drop-extra"]).ok();
    }
    folder.pack(file(instant, &[version, ("org.apache.spark.timeZone", "UTC")]), &[]).ok();
    assert!(folder.rows().contains("1887-11-12T00:00:00"), "{}", folder.rows());
}

#[test]
fn int96_is_never_rounded_or_wrapped() {
    let file = |nanos: u32, julian_day: u32| {
        let schema = Arc::new(parse_message_type("message m { required int96 at; }").unwrap());
        let mut writer = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let value = Int96::from(vec![nanos, 0, julian_day]);
        column.typed::<Int96Type>().write_batch(&[value], None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        writer.into_inner().unwrap()
    };
    let folder = Folder::packed(file(1000, 1_721_426), &[]);
    assert_eq!(folder.rows(), "{\"at\":\"0001-01-01T00:00:00.000001\"}\n");
    folder.pack(file(1001, 2_440_588), &[]).ok();
    assert_eq!(folder.rows(), "{\"at\":\"1970-01-01T00:00:00.000001001\"}\n");
    folder.pack(file(1001, 1_721_426), &[]).says(1, &["INT96"]);
    folder.pack(file(0, 2_000_000_000), &[]).says(1, &["INT96"]);
}

#[test]
fn what_follows_an_arrow_stream_is_read_or_refused() {
    let stream = fs::read(golden("pack/kilns.arrows")).unwrap();
    let folder = Folder::new();
    folder.pack([&stream[..], &[0; 16], &stream].concat(), &[]).says(0, &["6 rows"]);
    folder.pack([&stream[..], b"junk!"].concat(), &[]).says(1, &["stream 3"]);
    folder.write("cut.csv.gz", &fs::read(golden("pack/ferries.csv.gz")).unwrap()[..60]);
    folder.run("pack cut.csv.gz -o t.tv").says(1, &["cut.csv.gz"]);
}
