//! One struct with most kinds of field, and what must hold for any bytes that are read as it.
//!
//! The fuzzer includes this file too.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tupleview::{Date, Desc, Format, Result, Row, RowDesc, Tuple, TupleDesc, View};

/// The fields are in the order that `Row` sorts them, so both formats have one schema.
#[derive(Row, Tuple, Clone, Debug, PartialEq)]
pub struct Order {
    pub active: bool,
    pub day: Option<Date>,
    pub id: i64,
    pub lines: Vec<Line>,
    pub name: String,
    pub note: Option<String>,
    pub parent: Option<Line>,
    pub stock: BTreeMap<String, Option<i16>>,
    pub tags: Option<Vec<Vec<String>>>,
}

#[derive(Row, Tuple, Clone, Debug, PartialEq)]
pub struct Line {
    pub counts: Vec<Option<i32>>,
    pub label: String,
    pub size: i8,
}

/// Written out, so that the run-time path owes nothing to the derive.
const SCHEMA: &str = "active:bool, day:date?, id:i64, lines:list<LINE>, name:text, note:text?, \
    parent:LINE?, stock:map<text,i16?>, tags:list<list<text>>?";
const LINE: &str = "struct<counts:list<i32?>,label:text,size:i8>";

pub static TUPLE: LazyLock<TupleDesc> =
    LazyLock::new(|| TupleDesc::new(&SCHEMA.replace("LINE", LINE).parse().unwrap()).unwrap());
pub static ROW: LazyLock<RowDesc> = LazyLock::new(|| RowDesc::new(TUPLE.schema()).unwrap());

/// The derived and the run-time path give `bytes` the same verdicts, errors and values.
pub fn assert_paths_agree(bytes: &[u8]) {
    macro_rules! compare {
        ($desc:expr, $view:ident, $decode:ident, $encode:ident) => {
            let derived = Order::$view(bytes).map(|view| {
                let scalars = (view.active(), view.day(), view.id(), view.name(), view.note());
                (format!("{scalars:?}"), view.verify())
            });
            let decoded = Order::$decode(bytes).map(|order| {
                assert_eq!(Order::$decode(&order.$encode().unwrap()).unwrap(), order);
                order
            });
            assert_same(&$desc, bytes, derived, decoded);
        };
    }
    compare!(TUPLE, view_tuple, from_tuple, to_tuple);
    compare!(ROW, view_row, from_row, to_row);
}

fn assert_same<F: Format>(
    desc: &Desc<F>,
    bytes: &[u8],
    derived: Result<(String, Result<()>)>,
    decoded: Result<Order>,
) {
    let described = View::new(desc, bytes).map(|view| {
        let field = |name| view.value(name).unwrap();
        let scalars = (
            field("active"),
            view.try_get::<Option<Date>>("day").unwrap(),
            field("id"),
            field("name"),
            view.try_get::<Option<&str>>("note").unwrap(),
        );
        (format!("{scalars:?}"), view.verify())
    });
    assert_eq!(format!("{derived:?}"), format!("{described:?}"));
    match (described.and_then(|(_, deep)| deep), decoded) {
        (Ok(()), Ok(order)) => {
            assert_eq!(order, read_order(View::new(desc, bytes).unwrap()).unwrap())
        }
        (Err(expected), Err(found)) => assert_eq!(expected.to_string(), found.to_string()),
        (expected, found) => panic!("expected {expected:?}, decoded {found:?}"),
    }
}

pub fn read_order<F: Format>(view: View<'_, F>) -> Result<Order> {
    use tupleview::{ListView, MapView, StructView};
    let line = |line: StructView<'_>| -> Result<Line> {
        let counts = line.try_get::<ListView<Option<i32>>>("counts")?.iter()?.collect();
        Ok(Line {
            counts,
            label: line.try_get::<&str>("label")?.into(),
            size: line.try_get("size")?,
        })
    };
    let texts = |list: Result<ListView<'_, &str>>| Ok(list?.iter()?.map(String::from).collect());
    let tags = view.try_get::<Option<ListView<ListView<&str>>>>("tags")?;
    let lines = view.try_get::<ListView<StructView>>("lines")?;
    let stock = view.try_get::<MapView<&str, Option<i16>>>("stock")?;
    Ok(Order {
        active: view.try_get("active")?,
        day: view.try_get("day")?,
        id: view.try_get("id")?,
        lines: lines.iter()?.map(|item| line(item?)).collect::<Result<_>>()?,
        name: view.try_get::<&str>("name")?.into(),
        note: view.try_get::<Option<&str>>("note")?.map(String::from),
        parent: view.try_get::<Option<StructView>>("parent")?.map(line).transpose()?,
        stock: stock.iter()?.map(|(key, value)| (key.into(), value)).collect(),
        tags: tags.map(|tags| tags.iter()?.map(texts).collect::<Result<_>>()).transpose()?,
    })
}
