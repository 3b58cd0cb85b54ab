//! Parquet and Arrow IPC, out and in.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::{EVERY_TYPE, EVERY_VALUE, Folder, numbered_csv};

#[test]
fn every_type_comes_back_from_files_and_pipes() {
    let folder = Folder::packed(EVERY_VALUE, &["--schema", EVERY_TYPE]);
    let original = folder.read("t.tv");
    for name in ["x.parquet", "x.arrow", "x.arrows"] {
        folder.run(&format!("cat t.tv -o {name}")).ok();
        folder.run(&format!("pack {name} -o t.tv")).ok();
        assert!(folder.read("t.tv") == original, "{name}");
        folder.pack(folder.read(name), &[]).ok();
        assert!(folder.read("t.tv") == original, "{name} from a pipe");
    }
}

#[test]
fn columns_and_limit_apply() {
    let folder = Folder::packed(numbered_csv(20), &[]);
    let parquet = folder.run("cat t.tv --to parquet --columns id --limit 3").stdout;
    let mut reader = ParquetRecordBatchReader::try_new(bytes::Bytes::from(parquet), 100).unwrap();
    let batch = reader.next().unwrap().unwrap();
    assert_eq!(batch.num_columns(), 1);
    assert_eq!(batch["id"].as_primitive::<Int64Type>().values(), &[0, 1, 2]);
}

#[test]
fn a_schema_narrows_what_fits() {
    let folder = Folder::packed(numbered_csv(200), &[]);
    let arrow = folder.run("cat t.tv --to arrow").stdout;
    folder.pack(&arrow, &["--schema", "id:i8", "--drop-extra"]).says(1, &["row 128", "\"id\""]);
    folder.pack(&arrow, &["--schema", "id:u8", "--drop-extra"]).ok();
    assert_eq!(folder.run("get t.tv 199").ok(), "{\"id\":199}\n");
}

#[test]
fn a_damaged_file_is_bad_data_and_no_panic() {
    let folder = Folder::packed(numbered_csv(20), &[]);
    for form in ["parquet", "arrow"] {
        let good = folder.run(&format!("cat t.tv --to {form}")).stdout;
        folder.pack(&good[..good.len() - 9], &[]).says(1, &["cannot read it as"]);
        for at in (8..good.len()).step_by(41) {
            let mut bad = good.clone();
            bad[at] ^= 0x55;
            let outcome = folder.pack(bad, &[]);
            assert!(matches!(outcome.status, Some(0 | 1)), "{form} {at}: {}", outcome.stderr);
        }
    }
}
