//! Exchanges rows with tupleview through the `fory` crate. ../README.md describes the messages.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fory::__private::row::RowValue;
use fory::{Date, Duration, ForyRow, Row, Timestamp};
use serde_json::{Value as Json, json};

/// A type that can be made both from the request's JSON and from Fory's view of it.
trait Sample: RowValue + Debug {
    fn parse(json: &Json) -> Self;
    fn from_view(view: Self::View<'_>) -> Self;
}

macro_rules! leaves {
    ($($leaf:ty: $parse:expr;)*) => {$(
        impl Sample for $leaf {
            fn parse(json: &Json) -> Self {
                let parse: fn(&Json) -> Option<Self> = $parse;
                parse(json).expect(stringify!($leaf))
            }
            fn from_view(view: Self::View<'_>) -> Self {
                view.to_owned()
            }
        }
    )*};
}

leaves! {
    bool: Json::as_bool;
    i8: |json| json.as_i64()?.try_into().ok();
    i16: |json| json.as_i64()?.try_into().ok();
    i32: |json| json.as_i64()?.try_into().ok();
    i64: Json::as_i64;
    f32: |json| Some(json.as_f64()? as f32);
    f64: Json::as_f64;
    String: |json| Some(json.as_str()?.into());
    Vec<u8>: |json| hex::decode(json.as_str()?).ok();
    Date: |json| {
        let date: jiff::civil::Date = json.as_str()?.parse().ok()?;
        Some(Date::from_epoch_days((date - jiff::civil::date(1970, 1, 1)).get_days().into()))
    };
    Timestamp: |json| {
        let instant: jiff::Timestamp = json.as_str()?.parse().ok()?;
        Some(Timestamp::from_epoch_micros(instant.as_microsecond()))
    };
    Duration: |json| json.as_i64().map(Duration::from_micros);
}

impl<T: Sample> Sample for Option<T> {
    fn parse(json: &Json) -> Self {
        (!json.is_null()).then(|| T::parse(json))
    }
    fn from_view(view: Self::View<'_>) -> Self {
        view.map(T::from_view)
    }
}

impl<T: Sample> Sample for Vec<T> {
    fn parse(json: &Json) -> Self {
        items(json).map(T::parse).collect()
    }
    fn from_view(view: Self::View<'_>) -> Self {
        view.iter().map(|item| T::from_view(item.unwrap())).collect()
    }
}

impl<K: Sample + Ord, V: Sample> Sample for BTreeMap<K, V> {
    fn parse(json: &Json) -> Self {
        items(json).map(|pair| (K::parse(&pair[0]), V::parse(&pair[1]))).collect()
    }
    fn from_view(view: Self::View<'_>) -> Self {
        let keys = Vec::<K>::from_view(*view.keys());
        keys.into_iter().zip(Vec::<V>::from_view(*view.values())).collect()
    }
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[derive(Debug, ForyRow)]
        struct $name {
            $($field: $type,)*
        }

        impl Sample for $name {
            fn parse(json: &Json) -> Self {
                Self { $($field: Sample::parse(json.get(stringify!($field)).unwrap()),)* }
            }
            fn from_view(view: Self::View<'_>) -> Self {
                Self { $($field: Sample::from_view(view.$field().unwrap()),)* }
            }
        }
    )*};
}

// The `fory` crate keeps fields as declared, so those that other peers have too are sorted.
structs! {
    UserProfile {
        email: Option<String>,
        id: i64,
        scores: Option<Vec<i32>>,
        username: Option<String>,
    }
    Line {
        count: i16,
        price: f64,
        sku: Option<String>,
    }
    Order {
        active: bool,
        buyer: Option<UserProfile>,
        created_at: Option<Timestamp>,
        discount: f32,
        due: Option<Date>,
        lines: Option<Vec<Option<Line>>>,
        priority: i8,
        tags: Option<BTreeMap<String, Option<i64>>>,
    }
    Attachment {
        ttl: Option<Duration>,
        body: Option<Vec<u8>>,
        parts: BTreeMap<i32, Vec<Vec<u8>>>,
        grid: Vec<Vec<Option<bool>>>,
    }
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().unwrap().iter()
}

fn exchange<T: Sample + Row>(case: &Json) -> Json {
    let exchange_row = |row: &Json| {
        let names = items(&case["fields"]).map(|field| field["name"].as_str().unwrap());
        let ours = match case["kind"].as_str() {
            Some("root") => T::parse(&row["values"][0]),
            _ => T::parse(&names.zip(items(&row["values"]).cloned()).collect()),
        };
        let bytes = Vec::<u8>::parse(&row["hex"]);
        let theirs = T::from_view(fory::from_row::<T>(&bytes).unwrap());
        // Unlike `==`, the text tells 0.0 from -0.0.
        assert_eq!(format!("{theirs:?}"), format!("{ours:?}"), "in case {}", case["name"]);
        json!({ "hex": hex::encode(fory::to_row(&ours).unwrap()) })
    };
    json!({ "rows": items(&case["rows"]).map(exchange_row).collect::<Json>() })
}

fn main() {
    let cases: Json = serde_json::from_reader(std::io::stdin().lock()).unwrap();
    let answers = items(&cases).map(|case| match case["name"].as_str().unwrap() {
        "user_profile" => exchange::<UserProfile>(case),
        "order" => exchange::<Order>(case),
        "attachment" => exchange::<Attachment>(case),
        "lines" => exchange::<Vec<Option<Line>>>(case),
        "lines_by_name" => exchange::<BTreeMap<String, Option<Line>>>(case),
        name => panic!("no Rust type for {name}"),
    });
    println!("{}", answers.collect::<Json>());
}
