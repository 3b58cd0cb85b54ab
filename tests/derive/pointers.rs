//! `Box<T>` and `Arc<T>`, which are stored as `T` is.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tupleview::{Decimal, Result, Row, Schema, Stored, Tuple, TupleBuilder, TupleDesc};

#[derive(Row, Tuple, Debug, PartialEq)]
struct One<T> {
    value: T,
}

#[derive(Row, Tuple, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    x: i32,
    label: String,
}

#[derive(Stored, Clone, Debug, PartialEq)]
struct Id(i64);

#[derive(Stored, Clone, Debug, PartialEq)]
#[repr(i8)]
enum Status {
    Open = 1,
}

#[derive(Stored, Clone, Debug, PartialEq)]
enum Shape<P, L> {
    Dot(P),
    Line { from: P, length: L },
}

fn point() -> Point {
    Point { x: 3, label: "here".into() }
}

/// Asserts that a value with pointers in it is stored as one without, and is read back from those bytes.
macro_rules! assert_stored_alike {
    ($plain:expr, $pointed:expr) => {{
        let (plain, pointed) = (One { value: $plain }, One { value: $pointed });
        assert_eq!(identity(&plain), identity(&pointed));
        let (tuple, row) = (plain.to_tuple()?, plain.to_row()?);
        assert_eq!((&pointed.to_tuple()?, &pointed.to_row()?), (&tuple, &row));
        // Each type that is read costs a validator of its own to compile, so one format must do.
        assert!(pointed.eq(&One::from_tuple(&tuple)?));
    }};
}

fn identity<T: Row + Tuple>(_: &T) -> (u64, Schema) {
    (T::tuple_fingerprint(), T::row_schema())
}

#[test]
fn a_box_of_any_field_type_is_stored_as_that_type() -> Result<()> {
    // Boxes have impls type by type, while one impl serves every `Arc`.
    macro_rules! each {
        ($($value:expr),* $(,)?) => {$({
            // A function of its own, as the frames of all of them together would not fit the stack.
            fn check() -> Result<()> {
                assert_stored_alike!($value, Box::new($value));
                Ok(())
            }
            check()?;
        })*};
    }
    each!(
        7_i32,
        'é',
        String::from("text"),
        Arc::<str>::from("text"),
        vec![1_u8, 2],
        [1.5_f32, 2.0],
        None::<i64>,
        BTreeSet::from([1_i8]),
        HashMap::from([(1_i8, true)]),
        Duration::from_secs(1),
        point(),
        Id(7),
        Status::Open,
        Shape::<Point, i8>::Dot(point()),
    );
    Ok(())
}

#[test]
fn pointers_stand_in_options_collections_and_variants() -> Result<()> {
    assert_stored_alike!(vec![Some(point()), None], vec![Some(Box::new(point())), None]);
    assert_stored_alike!(vec![1_i64, 2], vec![Arc::new(1_i64), Arc::new(2)]);
    assert_stored_alike!(vec![1_u8, 2], Arc::new(vec![1_u8, 2]));
    assert_stored_alike!(Id(7), Arc::new(Box::new(Id(7))));
    assert_stored_alike!(
        BTreeMap::from([(point(), BTreeMap::from([(1_i8, Id(7))]))]),
        BTreeMap::from([(Box::new(point()), Box::new(BTreeMap::from([(Arc::new(1_i8), Id(7))])))])
    );
    assert_stored_alike!(
        [Shape::Dot(point()), Shape::Line { from: point(), length: 2.5_f64 }],
        [
            Shape::Dot(Box::new(point())),
            Shape::Line { from: point().into(), length: Arc::new(2.5_f64) }
        ]
    );
    Ok(())
}

#[test]
fn a_pointer_has_the_getter_and_takes_the_attributes_of_its_target() -> Result<()> {
    #[derive(Stored, Debug, PartialEq)]
    struct Shared(Arc<Point>);

    #[derive(Stored, Debug, PartialEq)]
    enum Place {
        At(Box<Point>),
    }

    #[derive(Tuple, Debug, PartialEq)]
    struct Order<'a> {
        id: Box<Id>,
        #[tuple(decimal(5, 2))]
        price: Option<Arc<Decimal>>,
        note: Box<One<&'a str>>,
        shared: Shared,
        place: Place,
    }

    let order = Order {
        id: Id(7).into(),
        price: Some(Arc::new("1.5".parse()?)),
        note: One { value: "soon" }.into(),
        shared: Shared(point().into()),
        place: Place::At(point().into()),
    };
    let bytes = order.to_tuple()?;
    assert_eq!(Order::from_tuple(&bytes)?, order);
    let view = Order::view_tuple(&bytes)?;
    assert_eq!((view.id(), view.price().map(Decimal::unscaled)), (Id(7), Some(150)));
    let (shared, PlaceView::At(place)): (PointTupleView<'_, _>, _) =
        (view.shared()?, view.place()?);
    assert_eq!((view.note()?.value(), shared.x(), place.label()), ("soon", 3, "here"));
    Ok(())
}

#[test]
fn pointers_are_read_from_a_row() -> Result<()> {
    let bytes = One { value: vec![point()] }.to_row()?;
    assert_eq!(One::<Arc<Vec<Box<Point>>>>::from_row(&bytes)?.value[..], [Box::new(point())]);
    Ok(())
}

#[test]
fn builders_take_an_arc() -> Result<()> {
    let desc = TupleDesc::new(&"id:i64".parse()?)?;
    assert_eq!(TupleBuilder::new(&desc).set("id", Arc::new(Id(7)))?.finish()?, 7_i64.to_le_bytes());
    Ok(())
}

#[test]
fn generic_code_can_nest_any_tuple() -> Result<()> {
    fn wrapped<T: Tuple>(value: T) -> Result<Vec<u8>> {
        One { value: Arc::new(value) }.to_tuple()
    }
    assert_eq!(wrapped(point())?, One { value: point() }.to_tuple()?);
    Ok(())
}

#[test]
fn a_boxed_type_may_have_any_name_and_bounds_on_itself() -> Result<()> {
    trait Marked {}

    #[derive(Row, Tuple, Debug, PartialEq)]
    struct Placement {
        x: i8,
    }

    #[derive(Stored, Debug, PartialEq)]
    struct Wrapper<T>(T)
    where
        Self: Marked;

    impl<T> Marked for Wrapper<T> {}

    assert_stored_alike!(Placement { x: 1 }, Box::new(Wrapper(Box::new(Placement { x: 1 }))));
    Ok(())
}
