//! A `uuid` is the bytes of a `binary(16)`, which print as a UUID.

use tupleview::key::{Join, KeyDesc, Order};
use tupleview::{ErrorKind, Evolution, Result, TupleBuilder, TupleView, Value};

use crate::{assert_fails, contract};

const TEXT: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";
const ID: [u8; 16] = 0x67e55044_10b1_426f_9247_bb680e5fe0c8_u128.to_be_bytes();

#[test]
fn a_uuid_is_written_and_read_as_its_bytes() -> Result<()> {
    let desc = contract("id:uuid, all:list<uuid?>");
    let mut builder = TupleBuilder::new(&desc);
    assert_fails!(builder.set("id", [0_u8; 15]), ErrorKind::WrongSize { .. }, "id");
    let row = builder.set("id", ID)?.set("all", [Value::Uuid(&ID), Value::Null])?.finish_owned()?;
    let (view, id) = (row.view(), row.view().value("id")?);
    assert_eq!(view.get(desc.column::<&[u8]>("id")?), ID);
    assert!(matches!(id, Value::Uuid(&ID)) && id == Value::Binary(&ID));
    assert_eq!([id.to_string(), id.into_owned()?.to_string()], [TEXT; 2]);
    assert_eq!(view.value("all")?.to_string(), format!("[{TEXT}, NULL]"));
    Ok(())
}

#[test]
fn sixteen_bytes_evolve_to_a_uuid_and_join_with_one() -> Result<()> {
    let (old, now) = (contract("id:binary(16)"), contract("id:uuid"));
    assert_eq!(Evolution::to(&now).reader(&old)?.view(&ID)?.value("id")?.to_string(), TEXT);
    assert!(Evolution::to(&old).reader(&now).is_ok());
    for other in ["id:binary(15)", "id:binary", "id:u128", "id:text"] {
        assert_fails!(Evolution::to(&now).reader(&contract(other)), ErrorKind::SchemaMismatch(_));
    }

    let key = |desc| KeyDesc::new(desc, [("id", Order::ASCENDING)]);
    let join = Join::new(&key(&old)?, &key(&now)?)?;
    let (left, right) = (TupleView::new(&old, &ID)?, TupleView::new(&now, &ID)?);
    assert!(join.compare(left, right).is_eq());
    assert_eq!(join.left().hash(left), join.right().hash(right));
    Ok(())
}
