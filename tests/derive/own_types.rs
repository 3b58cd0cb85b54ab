//! Newtypes, enums and conversions.

use std::collections::{BTreeMap, VecDeque};

use tupleview::typed::{Convert, Placement};
use tupleview::{
    Decimal, ErrorKind, Result, Row, Scoped, Stored, Tuple, TupleBuilder, TupleDesc, TupleFormat,
    TupleView,
};

use crate::shop::*;

#[test]
fn own_types_are_stored_as_plain_ones() -> Result<()> {
    let payment = "struct<Cash:bool?,Card:struct<last4:i16,holder:text?>?,Voucher:text?,\
                   Split:struct<\"0\":i64,\"1\":list<i32>>?>";
    let schema = format!(
        "id:i64, buyer:text, status:i8, history:list<i8?>, payment:{payment}, \
         refunds:list<{payment}>, count:i32?, embedding:list<f32>, shop:text"
    );
    assert_eq!(Sale::tuple_schema().to_string(), schema);
    let desc = TupleDesc::new(&Sale::tuple_schema())?;
    assert_eq!(desc.fingerprint(), Sale::tuple_fingerprint());
    for choice in 0..20 {
        let sale = sale("né", choice);
        let bytes = sale.to_tuple()?;
        assert_eq!(TupleBuilder::new(&desc).convert(TupleView::new(&desc, &bytes)?)?, bytes);
        assert_eq!(Sale::from_tuple(&bytes)?, sale);
        assert_eq!(Sale::from_row(&sale.to_row()?)?, sale);
    }
    Ok(())
}

#[test]
fn a_view_reads_them_in_place() -> Result<()> {
    fn last4<P: Placement>(payment: PaymentView<'_, TupleFormat, P>) -> Option<i16> {
        if let PaymentView::Card { last4, holder: Some("ann") } = payment {
            Some(last4)
        } else {
            None
        }
    }

    let bytes = sale("ann", 9).to_tuple()?;
    let view = Sale::view_tuple(&bytes)?;
    assert_eq!((view.id(), view.buyer(), view.shop()), (SaleId(7), "ann", "ann"));
    assert_eq!((view.status()?, view.count()?), (Status::Lost, 9.try_into().ok()));
    assert_eq!(view.history()?.iter()?.collect::<Result<Vec<_>>>()?, [Some(Status::Open), None]);
    assert_eq!(view.embedding()?.get(1)?, 2.0);
    assert_eq!(last4(view.payment()?), Some(4242));
    assert_eq!(view.refunds()?.get(2)?, PaymentView::Voucher("ann"));
    assert_ne!(view.refunds()?.get(2)?, PaymentView::Cash);
    assert_eq!(format!("{:?}", view.refunds()?.get(3)?), "Split(SaleId(3), [1, 2])");
    Ok(())
}

#[test]
fn a_value_that_the_type_lacks_is_an_error_that_names_it() -> Result<()> {
    #[derive(Tuple)]
    struct Outer {
        sale: Sale,
    }

    let (desc, good) = (TupleDesc::new(&Sale::tuple_schema())?, sale("", 0).to_tuple()?);
    let error_after =
        |change: &dyn Fn(&mut Scoped<'_, TupleFormat>) -> Result<()>| -> Result<String> {
            let mut builder = TupleBuilder::new(&desc);
            let mut tuple = builder.start();
            change(tuple.copy_from(TupleView::new(&desc, &good)?)?)?;
            let bytes = tuple.finish()?;
            assert_eq!(Sale::view_tuple(bytes)?.id(), SaleId(7));
            let error = Sale::from_tuple(bytes).unwrap_err();

            let outer = TupleDesc::new(&Outer::tuple_schema())?;
            let nested =
                TupleBuilder::new(&outer).set(0, TupleView::new(&desc, bytes)?)?.finish()?.to_vec();
            let path =
                Outer::from_tuple(&nested).err().and_then(|error| error.field().map(String::from));
            assert_eq!(path, error.field().map(|field| format!("sale.{field}")));
            Ok(format!("{}: {}", error.field().unwrap(), error.kind()))
        };
    let variants = |set: &'static [(&str, bool)]| {
        error_after(&|tuple| {
            let mut payment = tuple.structure("payment")?;
            for &(name, flag) in set {
                if name == "Cash" {
                    payment.set(name, flag)?
                } else {
                    payment.set(name, "")?
                };
            }
            payment.finish()
        })
    };
    assert_eq!(
        error_after(&|it| it.set("status", 0).map(drop))?,
        "status: Status has no variant 0"
    );
    assert_eq!(
        error_after(&|it| it.set("history", [1, 1, 9]).map(drop))?,
        "history[2]: Status has no variant 9"
    );
    assert_eq!(
        error_after(&|it| it.set("count", 0).map(drop))?,
        "count: value does not fit NonZero<i32>"
    );
    assert_eq!(
        error_after(&|it| it.set("embedding", [1.0]).map(drop))?,
        "embedding: expected 2 items, found 1"
    );
    assert_eq!(variants(&[("Cash", false)])?, "payment: Payment has no variant false");
    for set in [&[][..], &[("Cash", true), ("Voucher", true)]] {
        assert_eq!(variants(set)?, "payment: an enum needs exactly one variant that is not NULL");
    }
    Ok(())
}

#[test]
fn any_small_damage_gets_one_verdict_from_layouts_and_readers() -> Result<()> {
    for mut bytes in [sale("a", 9).to_tuple()?, sale("a", 9).to_row()?] {
        for at in 0..bytes.len() {
            for flip in [1, 2, 8, 0x80] {
                bytes[at] ^= flip;
                assert_readers_agree(&bytes);
                bytes[at] ^= flip;
            }
        }
    }
    Ok(())
}

#[test]
fn run_time_builders_and_views_take_them() -> Result<()> {
    let desc = TupleDesc::new(&"id:i64, status:i8?, buyer:text".parse()?)?;
    let (id, status) = (desc.column::<SaleId>("id")?, desc.column::<Option<Status>>("status")?);
    let mut builder = TupleBuilder::new(&desc);
    let mut tuple = builder.start();
    tuple.set(id, SaleId(7))?.set(status, Status::Lost)?.set("buyer", Name("a".into()))?;
    let view = TupleView::new(&desc, tuple.finish()?)?;
    assert_eq!((view.get(id), view.get(status)?), (SaleId(7), Some(Status::Lost)));
    let view = TupleView::new(&desc, builder.set(id, SaleId(7))?.set("buyer", "")?.finish()?)?;
    assert_eq!(view.get(status)?, None);
    assert!(desc.column::<Status>("id").is_err());
    Ok(())
}

#[derive(Stored, Debug, PartialEq)]
struct Price(#[stored(decimal(6, 2))] Decimal);

#[derive(Stored, Debug, PartialEq)]
struct Level {
    value: u8,
}

#[derive(Stored, Debug, PartialEq)]
struct Wrapped<T>(T)
where
    T: Sized;

#[derive(Stored, Debug, PartialEq)]
struct Slug<'a>(&'a str);

#[derive(Tuple, Debug, PartialEq)]
struct Point {
    x: u8,
}

#[derive(Stored, Debug, PartialEq)]
enum Shape<'a, T> {
    Empty {},
    #[stored(rename = "dot")]
    Dot(Point),
    Named {
        slug: Slug<'a>,
        extra: T,
        inner: Payment,
    },
    Priced(#[stored(decimal(4, 1))] Decimal),
}

#[test]
fn they_nest_borrow_and_are_generic() -> Result<()> {
    #[derive(Tuple, Debug, PartialEq)]
    struct All<'a> {
        price: Price,
        #[tuple(decimal(3, 1))]
        rate: Wrapped<Decimal>,
        levels: Vec<Level>,
        twice: Wrapped<Wrapped<u64>>,
        checked: Option<Wrapped<Status>>,
        shapes: Vec<Shape<'a, u16>>,
    }
    #[derive(Row, Debug, PartialEq)]
    struct Keyed {
        counts: BTreeMap<SaleId, BTreeMap<Status, BTreeMap<Name, i8>>>,
    }

    let all = All {
        price: Price("12.50".parse()?),
        rate: Wrapped("0.5".parse()?),
        levels: vec![Level { value: 200 }],
        twice: Wrapped(Wrapped(9)),
        checked: None,
        shapes: vec![
            Shape::Empty {},
            Shape::Dot(Point { x: 1 }),
            Shape::Named { slug: Slug("a"), extra: 2, inner: Payment::Cash },
            Shape::Priced("1.5".parse()?),
        ],
    };
    let schema = All::tuple_schema().to_string();
    assert!(
        schema.starts_with("price:decimal(6,2), rate:decimal(3,1), levels:list<u8>, twice:u64,")
    );
    let bytes = all.to_tuple()?;
    assert_eq!(All::from_tuple(&bytes)?, all);
    let view = All::view_tuple(&bytes)?;
    assert_eq!((view.price(), view.checked()?), (all.price, None));
    assert!(matches!(view.shapes()?.get(1)?, ShapeView::Dot(point) if point.x() == 1));

    let keyed = Keyed {
        counts: [(SaleId(1), [(Status::Open, [(Name::default(), 1)].into())].into())].into(),
    };
    assert_eq!(Keyed::from_row(&keyed.to_row()?)?, keyed);
    Ok(())
}

struct CharAsText;

impl Convert<char> for CharAsText {
    type As<'a> = String;

    fn to_stored(value: &char) -> Result<String> {
        if value.is_control() { Err(ErrorKind::MissingValue.into()) } else { Ok(value.to_string()) }
    }

    fn from_stored(text: String) -> Result<char> {
        text.parse().map_err(|_| ErrorKind::InvalidInput("not one character".into()).into())
    }
}

#[derive(Debug, PartialEq)]
struct Queue<T>(VecDeque<T>);

impl<T: Clone> Convert for Queue<T> {
    type As<'a> = Vec<T>;

    fn to_stored(queue: &Self) -> Result<Vec<T>> {
        Ok(queue.0.iter().cloned().collect())
    }

    fn from_stored(items: Vec<T>) -> Result<Self> {
        Ok(Self(items.into()))
    }
}
tupleview::stored!(impl[T: Clone] Queue<T>, in_place);

#[test]
fn a_conversion_stores_any_type() -> Result<()> {
    #[derive(Stored, Debug, PartialEq)]
    struct Initial(#[stored(with = "CharAsText")] char);

    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Keys<T: Clone> {
        #[tupleview(with = "CharAsText", default)]
        main: char,
        #[tupleview(with = "Option<CharAsText>")]
        other: Option<char>,
        #[tupleview(with = "Vec<CharAsText>")]
        more: Vec<char>,
        initials: Vec<Initial>,
        queue: Queue<T>,
    }

    let (initials, queue) = (vec![Initial('d')], Queue([1, 2].into()));
    let mut keys = Keys { main: 'a', other: None, more: vec!['b', 'c'], initials, queue };
    assert_eq!(Keys::from_row(&keys.to_row()?)?, keys);
    let mut bytes = keys.to_tuple()?;
    let view = Keys::<i32>::view_tuple(&bytes)?;
    assert_eq!((view.main()?, view.other()?, view.more()?), ('a', None, vec!['b', 'c']));
    assert_eq!((view.initials()?.get(0)?, view.queue()?.get(1)?), (Initial('d'), 2));

    bytes[12] = 0;
    let error = Keys::<i32>::view_tuple(&bytes)?.main().unwrap_err();
    assert_eq!(error.to_string(), r#"field "main": not one character"#);
    keys.other = Some('\n');
    assert_eq!(keys.to_tuple().unwrap_err().field(), Some("other"));
    Ok(())
}

/// The errors for a type of the wrong shape advise each of these.
#[test]
fn a_unit_struct_and_a_struct_with_one_named_field_stand_alone_and_as_fields() -> Result<()> {
    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Unit;

    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Holder {
        value: Unit,
    }

    let holder = Holder { value: Unit };
    assert_eq!(
        (Unit::from_tuple(&Unit.to_tuple()?)?, Unit::from_row(&Unit.to_row()?)?),
        (Unit, Unit)
    );
    assert_eq!(Holder::from_tuple(&holder.to_tuple()?)?, holder);
    assert_eq!(Holder::from_row(&holder.to_row()?)?, holder);
    Ok(())
}
