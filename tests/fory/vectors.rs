//! The bytes that Fory's own four implementations wrote.

use serde_json::Value as Json;
use tupleview::fory::{Framer, schema_from_bytes, schema_hash, schema_to_bytes};
use tupleview::{CollectionDesc, RowBuilder, RowDesc, RowView};

use crate::spelling::{Case, Spelled, assert_values, build, bytes_of, cases};

/// Calls `check` with every row of every producer.
fn for_each_row(mut check: impl FnMut(&RowDesc, &Json, &str)) {
    for producer in ["go", "java", "python", "rust"] {
        for case in cases(&format!("fory/{producer}.json")) {
            let desc = RowDesc::new(&case.schema).unwrap();
            for (index, row) in case.rows().iter().enumerate() {
                check(&desc, row, &format!("{}, row {index}", case.name));
            }
        }
    }
}

fn is_canonical(row: &Json) -> bool {
    row["canonical"] != false
}

#[test]
fn every_row_decodes_to_its_values() {
    let mut rows = 0;
    for_each_row(|desc, row, name| {
        let bytes = bytes_of(&row["hex"]);
        assert_values(RowView::new(desc, &bytes).expect(name), &row["values"], name);
        rows += 1;
    });
    assert_eq!(rows, 1130);
}

#[test]
fn the_canonical_rows_and_only_they_are_reproduced() {
    let mut untidy = 0;
    for_each_row(|desc, row, name| {
        let ours = build(desc, &row["values"]).expect(name);
        if is_canonical(row) {
            assert_eq!(ours, bytes_of(&row["hex"]), "{name}");
        } else {
            let theirs = row.get("framed_hex").map(|framed| bytes_of(framed).split_off(8));
            assert!(ours != bytes_of(&row["hex"]) || theirs.is_some_and(|t| t != ours), "{name}");
            untidy += 1;
        }
    });
    assert_eq!(untidy, 47);
}

#[test]
fn a_row_copied_value_by_value_in_reverse_is_canonical() {
    for_each_row(|desc, row, name| {
        let bytes = bytes_of(&row["hex"]);
        let (view, mut builder) = (RowView::new(desc, &bytes).unwrap(), RowBuilder::new(desc));
        let mut copy = builder.start();
        for index in (0..desc.schema().len()).rev() {
            copy.set(index, view.value(index).unwrap()).expect(name);
        }
        assert_eq!(copy.finish().unwrap(), build(desc, &row["values"]).unwrap(), "{name}");
    });
}

#[test]
fn every_frame_decodes_and_the_canonical_ones_are_reproduced() {
    let mut frames = 0;
    for_each_row(|desc, row, name| {
        let Some(theirs) = row.get("framed_hex").map(bytes_of) else { return };
        let framer = Framer::new(desc);
        assert_values(framer.view(&theirs).expect(name), &row["values"], name);
        if is_canonical(row) {
            let mut ours = Vec::new();
            let written = framer.encode_with(&mut ours, |ours| {
                desc.fields().enumerate().try_for_each(|(index, field)| {
                    ours.set(index, Spelled(field.data_type(), &row["values"][index])).map(drop)
                })
            });
            assert_eq!(written.map(|()| ours).unwrap(), theirs, "{name}");
        }
        frames += 1;
    });
    assert_eq!(frames, 438);
}

#[test]
fn the_lists_and_maps_of_canonical_rows_are_reproduced_as_roots() {
    let mut roots = 0;
    for_each_row(|desc, row, name| {
        let bytes = bytes_of(&row["hex"]);
        let view = RowView::new(desc, &bytes).unwrap();
        for (index, field) in desc.fields().enumerate().filter(|_| is_canonical(row)) {
            let root = CollectionDesc::new(field.data_type());
            if let (Ok(root), Some(theirs)) = (root, view.raw(index).unwrap()) {
                let mut ours = Vec::new();
                root.encode(Spelled(field.data_type(), &row["values"][index]), &mut ours).unwrap();
                assert_eq!(ours, theirs, "{name}");
                roots += 1;
            }
        }
    });
    assert!(roots > 500, "{roots}");
}

#[test]
fn schema_bytes_and_hashes_are_reproduced() {
    for producer in ["go", "java", "python"] {
        for Case { name, schema, json } in cases(&format!("fory/{producer}.json")) {
            let bytes = bytes_of(&json["schema_hex"]);
            assert_eq!(schema_from_bytes(&bytes).unwrap(), schema, "{name}");
            assert_eq!(schema_to_bytes(&schema).unwrap(), bytes, "{name}");
            match json["schema_hash"].as_str() {
                Some(hash) => assert_eq!(schema_hash(&schema).unwrap().to_string(), hash, "{name}"),
                None => assert_eq!(producer, "python", "{name} has no hash"),
            }
        }
    }
}
