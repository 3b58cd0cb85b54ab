//! `pack` on several inputs, and on folders of them.

use std::fs;

use arrow_array::record_batch;
use arrow_ipc::MetadataVersion;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};

use crate::Folder;
use crate::other_tools::parquet;

impl Folder {
    /// A Parquet file whose one row has `n`.
    fn write_part(&self, name: &str, n: i64) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.write(name, parquet(&record_batch!(("n", Int64, [n])).unwrap(), &[]));
    }

    fn csv(&self) -> String {
        self.run("cat t.tv --to csv").ok().trim_end().replace('\n', " ")
    }
}

#[test]
fn several_inputs_are_packed_as_one() {
    let folder = Folder::new();
    folder.write("a.csv", "id,day,code\n1,03/04/2024,1.1\n");
    folder.write("b.csv", "code;id;day;more\n1.10;2;27/04/2024;x\n");
    folder.write("empty.csv", "");
    folder.feed(&["pack", "a.csv", "empty.csv", "-", "-o", "t.tv"], folder.read("b.csv")).ok();
    assert_eq!(folder.csv(), "id,day,code,more 1,2024-04-03,1.1, 2,2024-04-27,1.10,x");

    folder.write("a.json", r#"[{"id":1,"x":1}]"#);
    folder.write("b.jsonl", "{\"id\":2,\"x\":0.5}\n{\"id\":1,\"y\":true}");
    folder.run("pack a.json b.jsonl -o t --upsert --key id").ok();
    folder.run("pack a.json a.json -o t --append").ok();
    assert_eq!(folder.run("cat t").ok().lines().count(), 4);
    assert!(folder.table().contains("1,,true"));

    folder.run("pack a.csv a.json -o t.tv").says(2, &["a.json", "another kind"]);
    folder.run("pack - - -o t.tv").says(2, &["only once"]);
    folder.run("pack a.csv b.csv -o b.csv").says(2, &["the output is the input"]);
    folder.write("b.csv", "id\n1,2\n");
    folder.run("pack a.csv b.csv -o t.tv").says(1, &["b.csv: line 2"]);
}

#[test]
fn a_legacy_arrow_stream_is_known_by_its_first_bytes_and_joins_parquet() {
    let (folder, batch) = (Folder::new(), record_batch!(("x", Utf8, ["y"])).unwrap());
    let legacy = IpcWriteOptions::try_new(8, true, MetadataVersion::V4).unwrap();
    let mut writer =
        StreamWriter::try_new_with_options(Vec::new(), &batch.schema(), legacy).unwrap();
    writer.write(&batch).unwrap();
    folder.write_part("parts/a", 1);
    folder.feed(&["pack", "parts", "-", "-o", "t.tv"], writer.into_inner().unwrap()).ok();
    assert_eq!(folder.csv(), "n,x 1, ,y");
}

#[test]
fn numbered_parts_are_read_by_number() {
    let folder = Folder::new();
    for (name, n) in [("part.10", 10), ("part.2", 2), ("part.009", 9), ("part.0", 0)] {
        folder.write_part(&format!("parts/{name}.parquet"), n);
    }
    folder.write_part("parts/part.11.parquet.gz", 11);
    folder.run("pack parts -o t.tv").ok();
    assert_eq!(folder.csv(), "n 0 2 9 10 11");
}

#[test]
fn the_names_of_folders_are_columns() {
    let folder = Folder::new();
    folder.write_part("sales/month=10/shop=007/at=a%2Fb+%C3%A9%/0.parquet", 1);
    folder.write_part("sales/month=9/shop=12/at=__HIVE_DEFAULT_PARTITION__/0.parquet", 2);
    folder.run("pack sales -o t.tv").says(0, &["month:i64, shop:text, at:text?"]);
    assert_eq!(folder.csv(), "n,month,shop,at 2,9,12, 1,10,007,a/b+é%");
    folder.run("pack sales -o t.tv --schema month:f32 --drop-extra").ok();
    assert_eq!(folder.csv(), "month 9.0 10.0");
    folder.run("pack sales -o t.tv --type at:text").says(1, &["\"at\"", "folder"]);
    folder.load("shop\n1\n", "--append").ok();
    folder.run("pack sales -o t --append").says(1, &["\"shop\"", "007"]);
    folder.write_part("sales/stray.parquet", 3);
    folder.run("pack sales -o t.tv").says(1, &["stray.parquet", "\"month\""]);

    folder.write_part("both/n=1/0.parquet", 1);
    folder.run("pack both -o t.tv").ok();
    assert_eq!(folder.csv(), "n 1");
    folder.write_part("both/n=2/0.parquet", 3);
    folder.run("pack both -o t.tv").says(1, &["n=2", "another value"]);
}

#[test]
fn uuids_vectors_and_nanoseconds_go_through_every_format() {
    let (folder, schema) = (Folder::new(), "id:uuid, v:list<f32,2>, took:duration_ns");
    let id = "67e55044-10b1-426f-9247-bb680e5fe0c8";
    let row = format!("{{\"id\":\"{id}\",\"v\":[0.5,1.0],\"took\":1500}}\n");
    folder.pack(&row, &["--schema", schema, "--key", "id"]).ok();
    assert_eq!(folder.run(&format!("find t.tv {id}")).ok(), row);
    for format in ["parquet", "arrow", "csv", "jsonl"] {
        folder.run(&format!("cat t.tv -o out.{format}")).ok();
        folder.run(&format!("pack out.{format} -o table --append")).says(0, &[]);
    }
    assert_eq!(folder.run("cat table").ok(), row.repeat(4));
    assert!(folder.run("inspect table").ok().contains(schema));
    folder.write("long.jsonl", row.replace("1.0]", "1.0,2.0]"));
    folder.run("pack long.jsonl -o table --append").says(1, &["\"v\""]);
}
