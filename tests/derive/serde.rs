//! serde values to tuples and rows, and back.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tupleview::de::from_view;
use tupleview::ser::to_bytes;
use tupleview::{
    Date, Decimal, Duration, Result, Row, RowDesc, RowView, Tuple, TupleDesc, TupleView,
};

use crate::shop::{Name, Payment, SaleId, sale};

fn convert<T: DeserializeOwned>(schema: &str, value: &impl Serialize) -> Result<T> {
    let desc = TupleDesc::new(&schema.parse()?)?;
    from_view(TupleView::new(&desc, &to_bytes(&desc, value)?)?)
}

fn round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(data_type: &str, value: T) {
    assert_eq!(convert::<(T,)>(&format!("v:{data_type}"), &(&value,)).unwrap().0, value);
}

#[test]
fn serde_writes_the_bytes_of_the_derives() -> Result<()> {
    #[derive(Row, Tuple, Serialize, Deserialize, Debug, PartialEq)]
    struct Both<'a> {
        id: SaleId,
        text: &'a str,
        refunds: Vec<Payment>,
        counts: BTreeMap<Name, Option<[i16; 2]>>,
        day: Option<Date>,
    }

    let counts = [(Name("a".into()), Some([1, 2])), (Name("b".into()), None)].into();
    let both = Both { id: SaleId(1), text: "é", refunds: sale("x", 4).refunds, counts, day: None };
    let (tuple, row) = (TupleDesc::new(&Both::tuple_schema())?, RowDesc::new(&Both::row_schema())?);
    let (as_tuple, as_row) = (to_bytes(&tuple, &both)?, to_bytes(&row, &both)?);
    assert_eq!((&as_tuple, &as_row), (&both.to_tuple()?, &both.to_row()?));
    assert_eq!(from_view::<Both, _>(TupleView::new(&tuple, &as_tuple)?)?, both);
    assert_eq!(from_view::<Both, _>(RowView::new(&row, &as_row)?)?, both);
    Ok(())
}

#[test]
fn the_descriptor_decides_the_form() -> Result<()> {
    for data_type in ["binary(16)", "binary", "text"] {
        round_trips(data_type, uuid::Uuid::from_u128(77));
    }
    for data_type in ["binary", "binary(2)", "list<u8>", "list<i64>"] {
        round_trips(data_type, vec![1_u8, 200]);
    }
    round_trips("text", Payment::Cash);
    round_trips("text", 'é');
    round_trips("u128", u128::MAX);
    round_trips("f64", 0.1_f32);
    round_trips("i8?", ());
    round_trips("decimal(5,2)", "1.50".parse::<Decimal>()?);
    round_trips("duration", Duration::from_micros(-3));
    round_trips("timestamptz", String::from("2024-02-29T12:34:56.000001Z"));
    round_trips("map<struct<a:i8,b:bool>,text>", BTreeMap::from([((1_i8, true), String::new())]));
    Ok(())
}

#[test]
fn flattened_tagged_and_unsized_values_work() -> Result<()> {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(tag = "kind")]
    enum Event {
        Click { x: i32 },
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Flat {
        id: i64,
        #[serde(flatten)]
        event: Event,
    }
    struct Odd;
    impl Serialize for Odd {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..6).filter(|number| number % 2 == 1))
        }
    }

    let flat = Flat { id: 1, event: Event::Click { x: 2 } };
    assert_eq!(convert::<Flat>("x:i32?, kind:text, id:i64, more:text?", &flat)?, flat);
    assert_eq!(convert::<serde_json::Value>("v:list<i8>", &(Odd,))?, json!({"v": [1, 3, 5]}));
    Ok(())
}

#[test]
fn nothing_is_dropped_rounded_or_guessed() {
    #[derive(Serialize)]
    enum Maybe {
        It(Option<i8>),
    }
    fn error<T: DeserializeOwned + Debug>(schema: &str, value: impl Serialize) -> String {
        convert::<T>(schema, &value).unwrap_err().to_string()
    }

    let errors = [
        (error::<()>("a:i8", json!({"a": 1, "b": 2})), r#"field "b": no such field"#),
        (error::<()>("a:i8", json!({})), r#"field "a": no value was set"#),
        (error::<()>("a:list<i8>", ([1, 300],)), r#"field "a[1]": value does not fit i8"#),
        (error::<()>("a:i8", (1, 2)), "no field 1"),
        (error::<()>("a:i8", 1), "wrong type"),
        (error::<()>("a:i8", (Payment::Cash,)), r#"field "a": wrong type"#),
        (error::<()>("a:text", (Payment::Voucher("x".into()),)), r#"field "a": wrong type"#),
        (error::<()>("a:i8?", (Some(None::<i8>),)), r#"field "a": there is only one NULL"#),
        (error::<()>("It:i8?", Maybe::It(None)), r#"field "It": NULL where"#),
        (error::<(f32,)>("a:f64", (0.1,)), r#"field "a": value does not fit f32"#),
        (error::<(f64,)>("a:i64", (i64::MAX,)), r#"field "a": value does not fit f64"#),
        (error::<([i8; 1],)>("a:list<i8>", ([1, 2],)), r#"field "a": expected 1 items, found 2"#),
        (
            error::<(Vec<(u8,)>,)>("a:list<struct<b:i8>>", ([(-1,)],)),
            r#"field "a[].b": invalid value"#,
        ),
        (
            error::<(Payment,)>("a:struct<Gift:bool?>", ((true,),)),
            r#"field "a": unknown variant `Gift`"#,
        ),
    ];
    for (error, start) in errors {
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn a_uuid_reads_back_in_the_form_that_was_written() -> Result<()> {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(untagged)]
    enum Buffered<T> {
        Only(T),
    }

    let id = uuid::Uuid::from_u128(0x67e55044_10b1_426f_9247_bb680e5fe0c8);
    round_trips("uuid", id);
    round_trips("uuid", id.into_bytes());
    round_trips("uuid", uuid::Uuid::nil().to_string());
    round_trips("uuid", json!(id));
    round_trips("uuid", Buffered::Only(id));
    round_trips("uuid", Buffered::Only(id.into_bytes()));
    assert_eq!(convert::<(String,)>("v:uuid", &(id,))?.0, id.to_string());
    Ok(())
}

#[test]
fn a_duration_is_never_taken_in_the_other_unit() -> Result<()> {
    let (micros, nanos) = (Duration::from_micros(2), tupleview::DurationNs::from_nanos(2000));
    round_trips("duration_ns", nanos);
    assert_eq!(convert::<(Duration,)>("v:duration", &(nanos,))?.0, micros);
    assert!(convert::<(tupleview::DurationNs,)>("v:duration_ns", &(micros,)).is_err());
    assert!(convert::<(tupleview::DurationNs,)>("v:duration", &(micros,)).is_err());
    assert!(convert::<(Duration,)>("v:duration_ns", &(nanos,)).is_err());
    Ok(())
}

#[test]
fn a_vector_of_another_length_is_refused() {
    round_trips("list<f32,2>", [0.5_f32, 1.5]);
    round_trips("list<u8,2>", vec![1_u8, 2]);
    let error = convert::<(Vec<f32>,)>("v:list<f32,2>", &(vec![0.5_f32],)).unwrap_err();
    assert_eq!(error.to_string(), "field \"v\": expected 2 items, found 1");
}
