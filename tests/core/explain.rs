//! The labels of a row's bytes. The model's properties hold them to any bytes.

use tupleview::explain::Part;
use tupleview::{Desc, Format, RowBuilder, RowDesc, TupleBuilder, TupleDesc};

fn labels<F: Format>(desc: &Desc<F>, bytes: &[u8]) -> Vec<String> {
    let mut labels = Vec::new();
    _ = desc.explain(bytes, |label| {
        let mark = label.fault.map(|(at, _)| format!(" !{at}")).unwrap_or_default();
        if !matches!(label.part, Part::Padding) {
            labels.push(format!("{:?} {} {:?}{mark}", label.range, label.path, label.part));
        }
    });
    labels
}

#[test]
fn mududbs_lists_and_structs_are_labelled_inside() {
    let desc = TupleDesc::mududb(&"l:list<struct<t:text>>".parse().unwrap()).unwrap();
    let mut builder = TupleBuilder::new(&desc);
    let mut row = builder.start();
    let mut list = row.list("l", 1).unwrap();
    let mut item = list.structure().unwrap();
    item.set("t", "hi").unwrap();
    item.finish().and_then(|()| list.finish()).unwrap();
    let expected = [
        "0..8 l Slot(8..34)",
        "8..12 l Size(26)",
        "12..16 l Count(1)",
        "16..20 l[0] Size(18)",
        "20..28 l[0].t Slot(12..18)",
        r#"28..34 l[0].t Value("hi")"#,
    ];
    assert_eq!(labels(&desc, row.finish().unwrap()), expected);
}

#[test]
fn a_fault_in_a_map_is_marked_where_it_lies() {
    let desc = RowDesc::new(&"m:map<i8,bool?>".parse().unwrap()).unwrap();
    let entries = std::collections::BTreeMap::from([(1_i8, None), (2, Some(true))]);
    let mut bytes = RowBuilder::new(&desc).set("m", entries).unwrap().finish().unwrap().to_vec();
    bytes[65] = 7;
    let expected = [
        "0..8  Bitmap([])",
        "8..16 m Slot(16..72)",
        "16..24 m Size(24)",
        "24..32 m Count(2)",
        "32..40 m Bitmap([])",
        "40..41 m[0].key Value(1)",
        "41..42 m[1].key Value(2)",
        "48..56 m Count(2)",
        "56..64 m Bitmap([Item(0)])",
        "64..65 m[0].value Value(NULL)",
        "65..66 m[1].value Invalid(Bool) !65",
    ];
    assert_eq!(labels(&desc, &bytes), expected);
}
