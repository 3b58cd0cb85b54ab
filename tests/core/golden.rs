//! Tuples whose bytes did not come from our builder.

use tupleview::{TupleDesc, TupleOptions, TupleView};

use crate::vectors::{Case, assert_values, build, bytes_of, cases};

fn read_and_rebuild(case: &Case, desc: &TupleDesc) {
    for row in case.rows() {
        let bytes = bytes_of(&row["hex"]);
        assert_values(TupleView::new(desc, &bytes).unwrap(), &row["values"], &case.name);
        assert_eq!(build(desc, &row["values"]).unwrap(), bytes, "{}", case.name);
    }
}

#[test]
fn contract_tuples_are_read_and_rebuilt() {
    for case in cases("contract/tuples.json") {
        let options = TupleOptions::new().padded(case.json["padded"].as_bool().unwrap());
        read_and_rebuild(&case, &TupleDesc::with_options(&case.schema, &options).unwrap());
    }
}

#[test]
fn mududb_tuples_are_read_and_rebuilt() {
    for case in cases("mududb/tuples.json") {
        read_and_rebuild(&case, &TupleDesc::mududb(&case.schema).unwrap());
    }
}

#[test]
fn tuples_that_mududb_updated_are_read() {
    for case in cases("mududb/updated.json") {
        let desc = TupleDesc::mududb(&case.schema).unwrap();
        for row in case.rows() {
            let bytes = bytes_of(&row["hex"]);
            assert_values(TupleView::new(&desc, &bytes).unwrap(), &row["values"], &case.name);
        }
    }
}

#[test]
fn tuples_that_mududb_damaged_are_refused_even_by_a_projection() {
    for case in cases("mududb/damaged.json") {
        let desc = TupleDesc::mududb(&case.schema).unwrap();
        let integer = desc.project(["f0"]).unwrap();
        for row in case.rows() {
            TupleView::new(&desc, &bytes_of(&row["before"])).unwrap();
            let damaged = bytes_of(&row["hex"]);
            assert!(TupleView::new(&desc, &damaged).unwrap_err().offset().is_some());
            assert!(TupleView::new(&integer, &damaged).is_err(), "{}", case.name);
        }
    }
}
