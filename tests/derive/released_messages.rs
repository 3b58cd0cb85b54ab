//! Stamped messages that a release wrote. `golden/released/README.md` describes them.

use std::fs;

use tupleview::typed::Versions;
use tupleview::{Result, SchemaReader, Stored, Tuple, TupleDesc};

#[derive(Stored, Debug, PartialEq)]
enum EarlyPayment {
    Cash,
    Card { last4: u16 },
}

#[derive(Stored, Debug, PartialEq)]
enum Payment {
    Voucher(String),
    Cash,
    Card { last4: u16 },
}

#[derive(Tuple, Debug, PartialEq)]
struct V1 {
    id: u64,
    name: String,
    payment: EarlyPayment,
    fax: Option<String>,
}

/// Drops a field, adds one, renames one and changes their order.
#[derive(Tuple, Debug, PartialEq)]
struct V2 {
    note: Option<String>,
    id: u64,
    payment: EarlyPayment,
    #[tuple(alias = "name")]
    customer: String,
}

/// Adds a variant, and a field that is no `Option`.
#[derive(Tuple, Debug, PartialEq)]
struct V3 {
    id: u64,
    #[tuple(alias = "name")]
    customer: String,
    payment: Payment,
    note: Option<String>,
    #[tuple(default)]
    items: Vec<i32>,
}

fn v1() -> V1 {
    V1 { id: 1, name: "al".into(), payment: EarlyPayment::Cash, fax: Some("555".into()) }
}

fn v2() -> V2 {
    let payment = EarlyPayment::Card { last4: 4242 };
    V2 { note: Some("gift".into()), id: 2, payment, customer: "Bø".into() }
}

fn v3() -> V3 {
    let payment = Payment::Voucher("SPRING".into());
    V3 { id: u64::MAX, customer: "cy".into(), payment, note: None, items: vec![7, -8] }
}

fn stored(extension: &str) -> [Vec<u8>; 3] {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/released/messages");
    [1, 2, 3].map(|version| fs::read(format!("{folder}/v{version}.{extension}")).unwrap())
}

fn stored_descs() -> [TupleDesc; 3] {
    stored("desc").map(|bytes| TupleDesc::from_bytes(&bytes).unwrap())
}

#[test]
fn each_version_reads_its_own_message_and_still_writes_it() -> Result<()> {
    let messages = stored("stamped");
    assert_eq!(V1::from_stamped(&messages[0])?, v1());
    assert_eq!(V2::from_stamped(&messages[1])?, v2());
    assert_eq!(V3::from_stamped(&messages[2])?, v3());
    assert_eq!([v1().to_stamped()?, v2().to_stamped()?, v3().to_stamped()?], messages);

    let schemas = [V1::tuple_schema(), V2::tuple_schema(), V3::tuple_schema()];
    let descs = schemas.map(|schema| TupleDesc::new(&schema).unwrap());
    assert_eq!(descs, stored_descs());
    assert_eq!(descs.map(|desc| desc.to_bytes()), stored("desc"));
    Ok(())
}

#[test]
fn the_newest_version_reads_them_all_by_their_descriptors() -> Result<()> {
    let any = Versions::<V3>::new(&stored_descs())?;
    let order = |id, customer: &str, payment, note: Option<&str>| V3 {
        id,
        customer: customer.into(),
        payment,
        note: note.map(String::from),
        items: Vec::new(),
    };
    let card = Payment::Card { last4: 4242 };
    let expected = [order(1, "al", Payment::Cash, None), order(2, "Bø", card, Some("gift")), v3()];
    for (message, order) in stored("stamped").iter().zip(expected) {
        assert_eq!(any.decode_stamped(message)?, order);
    }
    Ok(())
}

#[test]
fn a_run_time_schema_reads_them_all() -> Result<()> {
    let expected = [(1, None), (2, Some("gift")), (u64::MAX, None)];
    for ((desc, message), values) in stored_descs().iter().zip(stored("stamped")).zip(expected) {
        let reader = SchemaReader::new(desc, &"id:u64, note:text?".parse()?)?;
        let view = reader.view_stamped(&message)?;
        assert_eq!((view.try_get("id")?, view.try_get("note")?), values);
    }
    Ok(())
}
