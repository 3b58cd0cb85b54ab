//! The attributes that give a field the type `uuid`, `list<T,n>` or `duration_ns`.

use std::time::Duration;

use tupleview::typed::Reader;
use tupleview::{ErrorKind, Result, Tuple, TupleDesc, TupleFormat};

#[derive(Tuple)]
struct Plain {
    id: [u8; 16],
    vector: Vec<f32>,
    pair: Option<[i16; 2]>,
    took: Duration,
}

#[derive(Tuple, Debug, PartialEq)]
struct Refined {
    #[tuple(uuid)]
    id: [u8; 16],
    #[tuple(length = 3)]
    vector: Vec<f32>,
    #[tuple(length = 2)]
    pair: Option<[i16; 2]>,
    #[tuple(nanos)]
    took: Duration,
}

fn plain(len: usize, took: Duration) -> Plain {
    Plain { id: [7; 16], vector: vec![0.5; len], pair: Some([1, 2]), took }
}

fn refined(len: usize, took: Duration) -> Refined {
    Refined { id: [7; 16], vector: vec![0.5; len], pair: Some([1, 2]), took }
}

#[test]
fn a_field_takes_a_new_type_only_by_its_attribute() -> Result<()> {
    let fingerprint =
        |text: &str| Ok::<_, tupleview::Error>(TupleDesc::new(&text.parse()?)?.fingerprint());
    let before = "id:binary(16), vector:list<f32>, pair:list<i16>?, took:duration";
    let after = "id:uuid, vector:list<f32,3>, pair:list<i16,2>?, took:duration_ns";
    assert_eq!([Plain::tuple_schema(), Refined::tuple_schema()], [before.parse()?, after.parse()?]);
    assert_eq!(Plain::tuple_fingerprint(), fingerprint(before)?);
    assert_eq!(Refined::tuple_fingerprint(), fingerprint(after)?);
    assert_eq!(refined(3, Duration::ZERO).to_tuple()?, plain(3, Duration::ZERO).to_tuple()?);

    let value = refined(3, Duration::from_nanos(1001));
    assert_eq!(Refined::from_tuple(&value.to_tuple()?)?, value);
    assert_eq!(Refined::from_stamped(&value.to_stamped()?)?, value);
    Ok(())
}

#[test]
fn earlier_rows_read_as_the_new_types_unless_a_vector_has_another_length() -> Result<()> {
    let (reader, took) =
        (Reader::<Refined, TupleFormat>::new(Plain::desc())?, Duration::from_micros(5));
    assert_eq!(reader.decode(&plain(3, took).to_tuple()?)?, refined(3, took));

    let short = plain(2, took).to_tuple()?;
    let errors = [
        refined(2, took).to_tuple().unwrap_err(),
        Refined::from_tuple(&short).unwrap_err(),
        Refined::view_tuple(&short)?.vector().unwrap_err(),
        reader.decode(&short).unwrap_err(),
    ];
    for error in errors {
        assert!(matches!(error.kind(), ErrorKind::CountMismatch { .. }), "{error}");
        assert_eq!(error.field(), Some("vector"));
    }
    Ok(())
}

#[cfg(feature = "uuid")]
#[test]
fn the_uuid_crates_type_is_a_field_a_value_and_a_key() -> Result<()> {
    use tupleview::file::{TupleFile, WriteOptions};
    use uuid::Uuid;

    #[derive(Tuple, Debug, PartialEq)]
    struct User {
        #[tuple(uuid)]
        id: Uuid,
        #[tuple(uuid, default)]
        parent: Option<Uuid>,
    }

    let user = User { id: Uuid::from_u128(7), parent: Some(Uuid::max()) };
    assert_eq!(User::tuple_schema(), "id:uuid, parent:uuid?".parse()?);
    let mut builder = tupleview::TupleBuilder::new(User::desc());
    let bytes = builder.set("id", user.id)?.set("parent", user.parent)?.finish()?;
    assert_eq!(User::from_tuple(bytes)?, user);

    let mut writer = WriteOptions::new().key(["id"]).stream(Vec::new(), User::desc())?;
    writer.push_bytes(bytes)?;
    let file = TupleFile::from_bytes(writer.into_inner()?)?;
    assert_eq!(file.find((user.id,))?.count(), 1);
    assert_eq!(file.get(0)?.try_get::<Uuid>("id")?, user.id);
    Ok(())
}
