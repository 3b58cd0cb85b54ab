//! A row or a message that is given up, by an error or a panic, leaves nothing behind.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tupleview::fory::{self, Framer};
use tupleview::{
    Builder, Desc, ErrorKind, Format, Result, RowDesc, SparkDesc, TupleBuilder, View, spark,
};

use crate::{assert_fails, contract, mududb, schema};

type Way<'a, T> = &'a dyn Fn(&mut T) -> Result<()>;

const PERSON: &str = "name:text, phone:text?, pin:i32?, tags:list<i32>?, age:i32";

fn assert_nothing_is_left<F: Format>(desc: &Desc<F>) -> Result<()> {
    let clean = Builder::new(desc).set("name", "b")?.set("age", 3)?.finish()?.to_vec();
    let earlier =
        Builder::new(desc).set("name", "a")?.set("pin", 1)?.set("age", 9)?.finish_owned()?;
    let ways: [Way<'_, Builder<F>>; 6] = [
        &|builder| builder.set("phone", "555")?.set("pin", 1)?.set("age", "old").map(drop),
        &|builder| builder.set("phone", "555")?.set("pin", 1)?.finish().map(drop),
        &|builder| builder.copy_from(earlier.view())?.set("nobody", 1).map(drop),
        &|builder| builder.copy_from(earlier.view())?.finish_into(&mut [0; 1][..]).map(drop),
        &|builder| {
            let mut row = builder.start();
            row.set("tags", [7])?;
            Err(ErrorKind::MissingValue.into())
        },
        &|builder| {
            let _row = builder.set("phone", "555")?;
            panic!("while a row is open")
        },
    ];
    let mut builder = Builder::new(desc);
    for give_up in ways {
        assert!(!matches!(catch_unwind(AssertUnwindSafe(|| give_up(&mut builder))), Ok(Ok(()))));
        let next = builder.set("name", "b")?.set("age", 3)?.finish()?;
        assert_eq!(next, clean, "{:?}", View::new(desc, next));
    }
    Ok(())
}

#[test]
fn the_next_row_is_as_from_a_new_builder_in_every_format() -> Result<()> {
    assert_nothing_is_left(&contract(PERSON))?;
    assert_nothing_is_left(&mududb(PERSON))?;
    assert_nothing_is_left(&RowDesc::new(&schema(PERSON))?)?;
    assert_nothing_is_left(&SparkDesc::new(&schema(PERSON))?)
}

#[test]
fn a_finished_row_gives_no_second_empty_one() -> Result<()> {
    let mut builder = TupleBuilder::new(&contract("note:text?"));
    let mut row = builder.start();
    row.set("note", "a")?.finish_into(Vec::new())?;
    assert_fails!(row.finish(), ErrorKind::InvalidInput(_));
    assert_fails!(row.set("note", "b"), ErrorKind::InvalidInput(_));
    Ok(())
}

#[test]
fn a_panic_leaves_the_callers_buffer_as_it_was() -> Result<()> {
    let framer = Framer::new(&RowDesc::new(&schema("id:i64"))?);
    let half = |buffer: &mut Vec<u8>| {
        buffer.push(9);
        panic!("half way")
    };
    let ways: [Way<'_, Vec<u8>>; 3] = [
        &|buffer| framer.encode_with(buffer, |_| panic!("half way")),
        &|buffer| fory::append_message(buffer, half),
        &|buffer| spark::append_message(buffer, half),
    ];
    for write in ways {
        let mut buffer = b"earlier".to_vec();
        assert!(catch_unwind(AssertUnwindSafe(|| write(&mut buffer))).is_err());
        assert_eq!(buffer, b"earlier");
    }
    Ok(())
}

#[cfg(feature = "derive")]
#[test]
fn a_conversion_that_panics_leaves_the_callers_buffer_as_it_was() {
    use tupleview::Tuple;

    struct Touchy;

    impl tupleview::typed::Convert for Touchy {
        type As<'a> = i32;

        fn to_stored(_: &Self) -> Result<i32> {
            panic!("half way")
        }

        fn from_stored(_: i32) -> Result<Self> {
            Ok(Self)
        }
    }
    tupleview::stored!(Touchy);

    #[derive(Tuple)]
    struct Holder {
        name: String,
        touchy: Touchy,
    }

    let (holder, mut buffer) = (Holder { name: "a".into(), touchy: Touchy }, b"earlier".to_vec());
    assert!(catch_unwind(AssertUnwindSafe(|| holder.write_stamped(&mut buffer))).is_err());
    assert_eq!(buffer, b"earlier");
}
