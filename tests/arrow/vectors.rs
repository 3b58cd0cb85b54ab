//! Lists of fixed length, to Arrow and back.

use arrow_array::ListArray;
use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use tupleview::{ErrorKind, Result, TupleBuilder, Value};

use crate::{column, converted, desc, reader_of};

#[test]
fn vectors_go_out_as_one_flat_array() -> Result<()> {
    let desc = desc("x:list<f32,2>?");
    let mut builder = TupleBuilder::new(&desc);
    let rows = [Some([1.0_f32, 2.0]), None, Some([3.0, 4.0])]
        .map(|vector| builder.set("x", vector).unwrap().finish().unwrap().to_vec());
    let batch = reader_of(&desc, &rows).next().unwrap().unwrap();
    let items = batch.column(0).as_fixed_size_list().values().as_primitive::<Float32Type>();
    assert_eq!(items.values()[..], [1.0, 2.0, 0.0, 0.0, 3.0, 4.0]);
    assert_eq!(converted(&batch, "list<f32,2>?"), ["[1.0, 2.0]", "NULL", "[3.0, 4.0]"]);
    Ok(())
}

#[test]
fn a_list_of_another_length_fails_its_row_on_the_way_in() {
    let lists = [2, 3, 0].map(|len| Some(vec![Some(1.0); len]));
    let batch = column(ListArray::from_iter_primitive::<Float32Type, _, _>(lists));
    let shown = converted(&batch, "list<f32,2>");
    assert_eq!(shown[0], "[1.0, 1.0]");
    assert_eq!(shown[1], "row 1, field \"x\": expected 2 items, found 3");
    assert_eq!(shown[2], "row 2, field \"x\": expected 2 items, found 0");
}

#[test]
fn a_list_of_another_length_fails_its_row_on_the_way_out() -> Result<()> {
    let (plain, fixed) = (desc("x:list<f32>"), desc("x:list<f32,2>"));
    let rows = [TupleBuilder::new(&plain).set("x", [1.0_f32])?.finish()?.to_vec()];
    let message = reader_of(&fixed, &rows).next().unwrap().unwrap_err().to_string();
    assert!(message.contains("expected 2 items, found 1"), "{message}");
    Ok(())
}

#[test]
fn a_null_that_would_take_too_much_room_in_arrow_is_refused() -> Result<()> {
    let huge = "list<list<f64,16777216>,16777216>";
    for field_type in [format!("{huge}?"), format!("list<struct<a:{huge},b:{huge}>,16777216>?")] {
        let desc = desc(&format!("x:{field_type}"));
        let rows = [TupleBuilder::new(&desc).set("x", Value::Null)?.finish()?.to_vec()];
        let arrow_schema::ArrowError::ExternalError(error) =
            reader_of(&desc, &rows).next().unwrap().unwrap_err()
        else {
            panic!("the error is ours")
        };
        let error: &tupleview::Error = error.downcast_ref().unwrap();
        assert!(matches!(error.kind(), ErrorKind::LimitExceeded { .. }), "{error}");
    }
    Ok(())
}
