//! Fingerprints, stamps, descriptors as bytes, and reading under another schema.

use tupleview::{
    ErrorKind, OwnedTuple, Result, RowBuilder, RowDesc, SchemaReader, StructView, TupleBuilder,
    TupleDesc, TupleOptions, split_stamp,
};

use crate::{assert_fails, contract, schema, unhex};

#[test]
fn descriptors_and_fingerprints_are_the_golden_ones() -> Result<()> {
    for line in include_str!("../../golden/descriptors/descriptors.tsv").lines() {
        let [format, text, fingerprint, bytes] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let bytes = unhex(bytes);
        let found = if format == "fory" {
            let desc = RowDesc::new(&schema(text))?;
            assert_eq!(RowDesc::from_bytes(&bytes)?, desc);
            assert_fails!(TupleDesc::from_bytes(&bytes), ErrorKind::Corrupt(_));
            (desc.fingerprint(), desc.to_bytes())
        } else {
            let desc = TupleDesc::from_bytes(&bytes)?;
            assert_eq!(desc.schema(), &schema(text));
            assert_eq!(desc.is_padded(), format == "padded");
            assert_eq!(desc.dialect() == tupleview::Dialect::MuduDb, format == "mududb");
            assert_fails!(RowDesc::from_bytes(&bytes), ErrorKind::Corrupt(_));
            (desc.fingerprint(), desc.to_bytes())
        };
        assert_eq!(found, (u64::from_str_radix(fingerprint, 16).unwrap(), bytes));
    }
    Ok(())
}

#[test]
fn a_cut_or_damaged_descriptor_is_refused() {
    let bytes = contract("a:i64, b:i64?").to_bytes();
    for at in 0..bytes.len() {
        assert!(TupleDesc::from_bytes(&bytes[..at]).is_err());
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert_fails!(TupleDesc::from_bytes(&damaged), ErrorKind::ChecksumMismatch { .. });
    }
}

#[test]
fn a_wrong_stamp_gives_both_fingerprints() -> Result<()> {
    let desc = contract("id:i64, name:text");
    let (mut builder, mut message) = (TupleBuilder::new(&desc), Vec::new());
    let mut tuple = builder.start();
    tuple.set("id", 7)?.set("name", "a")?;
    assert_fails!(tuple.finish_stamped(&mut [0; 24][..]), ErrorKind::NoRoom { needed: 25, .. });
    assert_eq!(tuple.finish_stamped(&mut message)?, 25);
    assert_eq!(split_stamp(&message)?, (desc.fingerprint(), &message[8..]));
    assert_eq!(desc.project(["id"])?.view_stamped(&message)?.try_get::<i64>(0)?, 7);
    assert_eq!(OwnedTuple::from_stamped(&desc, message.clone())?.as_bytes(), &message[8..]);

    let padded = TupleDesc::with_options(desc.schema(), &TupleOptions::new().padded(true))?;
    for other in [contract("key:i64, name:text"), contract("id:u64, name:text"), padded] {
        let error = other.view_stamped(&message).unwrap_err().to_string();
        for desc in [&desc, &other] {
            assert!(error.contains(&format!("{:016x}", desc.fingerprint())), "{error}");
        }
        assert!(OwnedTuple::from_stamped(&other, message.clone()).is_err());
        assert!(SchemaReader::new(&other, &schema("name:text"))?.view_stamped(&message).is_err());
    }
    assert_fails!(desc.view_stamped(&message[..7]), ErrorKind::Truncated { needed: 8, .. });
    Ok(())
}

#[test]
fn a_row_that_has_a_null_where_the_reader_needs_a_value_is_an_error() -> Result<()> {
    let stored = RowDesc::new(&schema("name:text?, at:struct<x:i32?>?"))?;
    let reader = SchemaReader::new(&stored, &schema("at:struct<x:i32>?, name:text"))?;
    let mut builder = RowBuilder::new(&stored);
    assert_fails!(reader.view(builder.start().finish()?), ErrorKind::UnexpectedNull, "name");

    let mut row = builder.start();
    row.set("name", "a")?.structure("at")?.finish()?;
    let view = reader.view(row.finish()?)?;
    assert_eq!(view.get(reader.column::<&str>("name")?), "a");
    assert_fails!(view.try_get::<StructView>("at"), ErrorKind::UnexpectedNull, "at.x");
    Ok(())
}

#[test]
fn a_scope_leaves_nothing_behind() -> Result<()> {
    let desc = contract("note:text?, tags:list<i8>?, age:u8");
    let mut builder = TupleBuilder::new(&desc);
    let clean = builder.set("age", 1)?.finish()?.to_vec();

    let ways: [fn(&mut TupleBuilder); 5] = [
        |builder| drop(builder.start().set("note", "dropped")),
        |builder| builder.start().list("tags", 0).unwrap().finish().unwrap(),
        |builder| {
            let mut tuple = builder.start();
            tuple.set("note", "unfinished").unwrap();
            assert_fails!(tuple.finish(), ErrorKind::MissingValue, "age");
        },
        |builder| drop(builder.set("note", "before").unwrap()),
        |builder| assert!(builder.set("note", "left").unwrap().set("age", 300).is_err()),
    ];
    for way in ways {
        way(&mut builder);
        assert_eq!(builder.set("age", 1)?.finish()?, clean);
    }
    builder.start().list("tags", 0)?.finish()?;
    let mut tuple = builder.start();
    tuple.set("age", 1)?;
    assert_eq!(tuple.finish()?, clean);
    Ok(())
}
