//! One version of a struct reading what another wrote.

use std::collections::BTreeMap;

use tupleview::typed::{RowReader, TupleReader, Versions};
use tupleview::{
    Decimal, ErrorKind, Result, Row, RowBuilder, RowDesc, Stored, TimestampTz, Tuple, TupleBuilder,
    TupleDesc,
};

use crate::shop::{Name, Payment, PaymentView, Status};

fn desc<T: Tuple>() -> TupleDesc {
    TupleDesc::new(&T::tuple_schema()).unwrap()
}

#[test]
fn a_derived_fingerprint_is_that_of_its_descriptor() {
    #[derive(Tuple)]
    struct Empty {}
    #[derive(Tuple)]
    struct Odd {
        #[tuple(rename = "\"\\\n\r\t\0\u{7f}\u{80}\u{9f}\u{a0}é😀 ")]
        escapes: Option<[u8; 1200]>,
        #[tuple(rename = "1st", decimal(38, 10))]
        digit: BTreeMap<u8, Vec<Option<Decimal>>>,
        _plain9: Option<Empty>,
        payment: Payment,
    }

    assert_eq!(Empty::tuple_fingerprint(), desc::<Empty>().fingerprint());
    assert_eq!(Odd::tuple_fingerprint(), desc::<Odd>().fingerprint());
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct OldLine {
    qty: i32,
    gone: bool,
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct Old {
    id: i64,
    mail: String,
    lines: Vec<OldLine>,
}

#[derive(Row, Tuple, Debug, Default, PartialEq)]
struct Line {
    #[tupleview(alias = "count", alias = "qty")]
    quantity: i32,
    #[tupleview(default = "unit")]
    unit: String,
}

fn unit() -> String {
    "kg".into()
}

fn some_tags() -> Option<Vec<Name>> {
    Some(vec![Name("new".into())])
}

#[derive(Row, Tuple, Debug, PartialEq)]
struct New<'a, T> {
    lines: Vec<Line>,
    #[tupleview(alias = "mail")]
    email: &'a str,
    id: Option<i64>,
    phone: Option<i32>,
    #[tupleview(default)]
    note: &'a str,
    #[tupleview(default)]
    any: T,
    #[tupleview(default)]
    first: Line,
    #[tupleview(default)]
    payment: Payment,
    #[tupleview(default = "some_tags")]
    tags: Option<Vec<Name>>,
}

fn old_and_new() -> (Old, New<'static, Status>) {
    let old = Old { id: 7, mail: "a@b".into(), lines: vec![OldLine { qty: 2, gone: true }] };
    let new = New {
        lines: vec![Line { quantity: 2, unit: unit() }],
        email: "a@b",
        id: Some(7),
        phone: None,
        note: "",
        any: Status::Open,
        first: Line::default(),
        payment: Payment::Cash,
        tags: some_tags(),
    };
    (old, new)
}

#[test]
fn aliases_and_defaults_apply_at_every_level() -> Result<()> {
    let (old, new) = old_and_new();
    let (reader, bytes) = (TupleReader::<New<Status>>::new(&desc::<Old>())?, old.to_tuple()?);
    let view = reader.view(&bytes)?;
    assert_eq!((view.email(), view.id(), view.phone(), view.note()), ("a@b", Some(7), None, ""));
    assert_eq!((view.lines()?.get(0)?.unit(), view.first()?.unit()), ("kg", ""));
    assert_eq!((view.any()?, view.payment()?), (Status::Open, PaymentView::Cash));
    assert!(format!("{view:?}").ends_with(r#""tags": ["new"]}"#));
    assert_eq!((view.as_bytes(), New::tuple_from_view(view)?), (&bytes[..], new.to_tuple()?));

    let (reader, bytes) =
        (RowReader::<New<Status>>::new(&RowDesc::new(&Old::row_schema())?)?, old.to_row()?);
    assert_eq!(New::row_from_view(reader.view(&bytes)?)?, new.to_row()?);
    Ok(())
}

#[test]
fn a_name_wins_over_an_alias_and_two_aliases_are_in_doubt() -> Result<()> {
    let stored = TupleDesc::mududb(&"qty:i32, quantity:i32".parse()?)?;
    let mut builder = TupleBuilder::new(&stored);
    let bytes = builder.set(0, 1)?.set(1, 2)?.finish()?;
    assert_eq!(TupleReader::<Line>::new(&stored)?.view(bytes)?.quantity(), 2);

    let error =
        TupleReader::<Line>::new(&TupleDesc::new(&"qty:i32, count:i32".parse()?)?).unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"schemas differ: "quantity" could be the stored "count" or "qty""#
    );
    Ok(())
}

#[test]
fn versions_read_each_listed_stamp_and_no_other() -> Result<()> {
    let (old, new) = old_and_new();
    let (old_message, new_message) = (old.to_stamped()?, new.to_stamped()?);
    assert_eq!(
        old_message,
        [&Old::tuple_fingerprint().to_le_bytes()[..], &old.to_tuple()?].concat()
    );
    assert_eq!(Old::from_stamped(&old_message)?, old);
    assert!(Old::view_stamped(&new_message).is_err());

    let any = Versions::<New<Status>>::new([&desc::<Old>(), &desc::<Old>().project(["id"])?])?;
    for message in [&old_message, &new_message] {
        assert_eq!(any.view_stamped(message)?.decode()?, new);
    }
    let error = any.view_stamped(&Line::default().to_stamped()?).unwrap_err();
    assert!(error.to_string().contains(&format!("{:016x}", Line::tuple_fingerprint())), "{error}");
    let error = Versions::<Old>::new([&desc::<Line>()]).unwrap_err().to_string();
    assert!(
        error.contains(&format!(
            "{:016x}, \"id\" is required, but is not stored",
            Line::tuple_fingerprint()
        )),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_variant_that_only_the_writer_knows_fails_its_field_alone() -> Result<()> {
    #[derive(Stored, Debug, PartialEq)]
    enum Earlier {
        Cheque(i32),
        #[stored(alias = "Card")]
        Plastic {
            last4: i16,
            #[stored(default)]
            expired: bool,
        },
        Cash,
    }
    #[derive(Tuple)]
    struct Bill<P> {
        id: i32,
        payment: P,
    }

    let reader = TupleReader::<Bill<Earlier>>::new(&desc::<Bill<Payment>>())?;
    let read = |payment| {
        let bytes = Bill { id: 1, payment }.to_tuple()?;
        assert_eq!(reader.view(&bytes)?.id(), 1);
        reader.view(&bytes)?.decode().map(|bill| bill.payment)
    };
    assert_eq!(read(Payment::Cash)?, Earlier::Cash);
    assert_eq!(
        read(Payment::Card { last4: 1, holder: None })?,
        Earlier::Plastic { last4: 1, expired: false }
    );
    let error = read(Payment::Voucher("x".into())).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::UnknownVariant { .. }));
    assert_eq!(error.to_string(), r#"field "payment", byte 12: Earlier has no variant "Voucher""#);
    Ok(())
}

#[test]
fn a_row_reader_takes_the_nullability_of_other_languages() -> Result<()> {
    #[derive(Row)]
    struct Event {
        at: TimestampTz,
        #[row(null_as_empty)]
        tags: Vec<String>,
        #[row(null_as_empty)]
        added: String,
    }

    let from_python = RowDesc::new(&"tags:list<text?>?, at:timestamp?".parse()?)?;
    let (reader, mut builder) =
        (RowReader::<Event>::new(&from_python)?, RowBuilder::new(&from_python));
    assert_eq!(reader.view(builder.start().finish()?).unwrap_err().field(), Some("at"));
    let view = reader.view(builder.set("at", tupleview::Timestamp::from_micros(5))?.finish()?)?;
    assert_eq!((view.at().micros(), view.tags()?.len(), view.added()), (5, 0, ""));
    Ok(())
}

#[test]
fn a_row_reader_takes_maps_whose_nulls_read_as_empty() -> Result<()> {
    type Counts = BTreeMap<String, i32>;
    fn one() -> Counts {
        [("a".into(), 1)].into()
    }
    #[derive(Row, Debug, PartialEq)]
    #[row(null_as_empty)]
    struct Lenient {
        stored: Counts,
        absent: Counts,
        #[row(default = "one")]
        defaulted: Counts,
        nested: Vec<Counts>,
    }
    #[derive(Row)]
    struct Written {
        stored: Option<Counts>,
        nested: Vec<Option<Counts>>,
    }

    let reader = RowReader::<Lenient>::new(&RowDesc::new(&Written::row_schema())?)?;
    for stored in [None, Some(one())] {
        let row = Written { stored: stored.clone(), nested: vec![None, Some(one())] }.to_row()?;
        let (stored, nested) = (stored.unwrap_or_default(), vec![Counts::new(), one()]);
        let expected = Lenient { stored, absent: Counts::new(), defaulted: one(), nested };
        assert_eq!(reader.decode(&row)?, expected);
    }
    Ok(())
}
