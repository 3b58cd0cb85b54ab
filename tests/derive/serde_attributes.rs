//! serde gives back what it was given, whichever attributes a type has and however they are nested.

use std::collections::BTreeMap;
use std::fmt::Debug;

use fastrand::Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tupleview::de::from_view;
use tupleview::ser::to_bytes;
use tupleview::{Desc, Field, Format, Result, RowDesc, Schema, TupleDesc, TupleView, View};

/// A type that is stored as some fields. Its `Inner` types put each attribute inside each other.
trait Sample: Serialize + DeserializeOwned + PartialEq + Debug {
    fn fields() -> String;

    fn any(dice: &mut Rng) -> Self;
}

fn maybe<T>(dice: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    dice.bool().then(|| make(dice))
}

fn some<T>(dice: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..dice.below_three()).map(|_| make(dice)).collect()
}

trait Small {
    fn below_three(&mut self) -> i32;
}

impl Small for Rng {
    fn below_three(&mut self) -> i32 {
        self.i32(0..3)
    }
}

fn two() -> i32 {
    2
}

fn is_two(number: &i32) -> bool {
    *number == 2
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Skips {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tags: Vec<i32>,
    #[serde(default = "two", skip_serializing_if = "is_two")]
    count: i32,
    #[serde(skip_serializing_if = "Option::is_none", rename = "note")]
    remark: Option<String>,
    plain: Option<i32>,
    #[serde(deserialize_with = "Option::deserialize")]
    needed: Option<i32>,
    #[serde(skip)]
    never: i32,
}

impl Sample for Skips {
    fn fields() -> String {
        "tags:list<i32>?, count:i32?, note:text?, plain:i32?, needed:i32?, spare:i32?".into()
    }

    fn any(dice: &mut Rng) -> Self {
        Self {
            tags: some(dice, Rng::below_three),
            count: dice.below_three(),
            remark: maybe(dice, |dice| "é".repeat(dice.usize(..2))),
            plain: maybe(dice, Rng::below_three),
            needed: maybe(dice, Rng::below_three),
            never: 0,
        }
    }
}

/// Values that serde's buffer could take in two forms.
#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Forms {
    bytes: Vec<u8>,
    pair: (i32, bool),
    state: Option<Externally<i32>>,
}

impl Sample for Forms {
    fn fields() -> String {
        let state = "Off:bool?, One:i32?, Two:struct<\"0\":i32,\"1\":text>?, Named:struct<n:i32?>?";
        format!("bytes:binary, pair:struct<x:i32,y:bool>, state:struct<{state}>?")
    }

    fn any(dice: &mut Rng) -> Self {
        Self {
            bytes: some(dice, |dice| dice.u8(..)),
            pair: (dice.below_three(), dice.bool()),
            state: maybe(dice, |dice| Externally::of(dice, Rng::below_three)),
        }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Externally<T> {
    Off,
    One(T),
    Two(i32, String),
    Named {
        #[serde(default = "two", skip_serializing_if = "is_two")]
        n: i32,
    },
}

impl<T> Externally<T> {
    fn of(dice: &mut Rng, one: impl FnOnce(&mut Rng) -> T) -> Self {
        match dice.u8(..4) {
            0 => Self::Off,
            1 => Self::One(one(dice)),
            2 => Self::Two(dice.below_three(), "a".into()),
            _ => Self::Named { n: dice.below_three() },
        }
    }
}

impl<T: Sample> Sample for Externally<T> {
    fn fields() -> String {
        let one = T::fields();
        format!(
            "Off:bool?, One:struct<{one}>?, Two:struct<\"0\":i32,\"1\":text>?, Named:struct<n:i32?>?"
        )
    }

    fn any(dice: &mut Rng) -> Self {
        Self::of(dice, T::any)
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Internally<T> {
    Nothing,
    Holder {
        held: T,
    },
    Counter {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        counts: Vec<i32>,
        limit: Option<i32>,
    },
}

impl<T: Sample> Sample for Internally<T> {
    fn fields() -> String {
        format!("held:struct<{}>?, type:text, counts:list<i32>?, limit:i32?", T::fields())
    }

    fn any(dice: &mut Rng) -> Self {
        match dice.u8(..3) {
            0 => Self::Nothing,
            1 => Self::Holder { held: T::any(dice) },
            _ => Self::Counter {
                counts: some(dice, Rng::below_three),
                limit: maybe(dice, Rng::below_three),
            },
        }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(tag = "t", content = "c")]
enum Adjacently<T> {
    Nothing,
    Maybe(Option<T>),
    Surely(T),
}

impl<T: Sample> Sample for Adjacently<T> {
    fn fields() -> String {
        format!("t:text, c:struct<{}>?", T::fields())
    }

    fn any(dice: &mut Rng) -> Self {
        match dice.u8(..3) {
            0 => Self::Nothing,
            1 => Self::Maybe(maybe(dice, T::any)),
            _ => Self::Surely(T::any(dice)),
        }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(untagged)]
enum Untagged<T> {
    Left { left: T },
    Right { right: i32, extra: Option<i32> },
}

impl<T: Sample> Sample for Untagged<T> {
    fn fields() -> String {
        format!("left:struct<{}>?, right:i32?, extra:i32?", T::fields())
    }

    fn any(dice: &mut Rng) -> Self {
        match dice.bool() {
            true => Self::Left { left: T::any(dice) },
            false => Self::Right { right: 1, extra: maybe(dice, Rng::below_three) },
        }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Flattened<T> {
    #[serde(default = "two", skip_serializing_if = "is_two")]
    own: i32,
    #[serde(flatten)]
    rest: T,
}

impl<T: Sample> Sample for Flattened<T> {
    fn fields() -> String {
        format!("own:i32?, {}", T::fields())
    }

    fn any(dice: &mut Rng) -> Self {
        Self { own: dice.below_three(), rest: T::any(dice) }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
#[serde(deny_unknown_fields)]
struct Nested<T> {
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    many: Vec<T>,
    one: Option<T>,
}

impl<T: Sample> Sample for Nested<T> {
    fn fields() -> String {
        format!("unknown:i32?, many:list<struct<{0}>>?, one:struct<{0}>?", T::fields())
    }

    fn any(dice: &mut Rng) -> Self {
        Self { many: some(dice, T::any), one: maybe(dice, T::any) }
    }
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Move {
    Idle,
    Sold(Option<i64>),
    Bought(i64),
}

impl Sample for Flattened<Move> {
    fn fields() -> String {
        "own:i32?, Idle:bool?, Sold:i64?, Bought:i64?".into()
    }

    fn any(dice: &mut Rng) -> Self {
        let moves = [Move::Idle, Move::Sold(None), Move::Sold(Some(1)), Move::Bought(2)];
        Self { own: dice.below_three(), rest: moves.into_iter().nth(dice.usize(..4)).unwrap() }
    }
}

impl Sample for Flattened<BTreeMap<String, i32>> {
    fn fields() -> String {
        "own:i32?, k0:i32?, k1:i32?, k2:i32?".into()
    }

    fn any(dice: &mut Rng) -> Self {
        let entries = some(dice, |dice| (format!("k{}", dice.below_three()), 1));
        Self { own: dice.below_three(), rest: entries.into_iter().collect() }
    }
}

impl<T: Sample> Sample for Option<T> {
    /// Those of `T`, all nullable.
    fn fields() -> String {
        let schema: Schema = T::fields().parse().unwrap();
        let nullable =
            |field: &Field| Field::new(field.name(), field.data_type().clone().nullable());
        Schema::new(schema.fields().iter().map(nullable)).unwrap().to_string()
    }

    fn any(dice: &mut Rng) -> Self {
        maybe(dice, T::any)
    }
}

fn assert_reads_back<T: Sample, F: Format>(desc: &Desc<F>, value: &T) {
    let bytes = to_bytes(desc, value).unwrap_or_else(|error| panic!("{value:?}: {error}"));
    let view = View::new(desc, &bytes).unwrap();
    let read = from_view::<T, F>(view).map_err(|error| error.to_string());
    assert_eq!(read.as_ref(), Ok(value), "{view:?}");
}

fn assert_samples_read_back<T: Sample>() {
    let (schema, mut dice) = (T::fields().parse().unwrap(), Rng::with_seed(1));
    let (tuple, row) = (TupleDesc::new(&schema).unwrap(), RowDesc::new(&schema).unwrap());
    for _ in 0..200 {
        let value = T::any(&mut dice);
        assert_reads_back(&tuple, &value);
        assert_reads_back(&row, &value);
    }
}

fn assert_reads_back_inside_each<T: Sample>() {
    assert_samples_read_back::<T>();
    assert_samples_read_back::<Externally<T>>();
    assert_samples_read_back::<Internally<T>>();
    assert_samples_read_back::<Adjacently<T>>();
    assert_samples_read_back::<Untagged<T>>();
    assert_samples_read_back::<Nested<T>>();
}

#[test]
fn skipped_fields_come_back_as_their_defaults() {
    assert_reads_back_inside_each::<Skips>();
    assert_samples_read_back::<Internally<Nested<Skips>>>();
    assert_samples_read_back::<Nested<Untagged<Skips>>>();
    assert_reads_back_inside_each::<Flattened<Skips>>();
}

#[test]
fn buffered_values_come_back_in_the_form_that_their_type_wants() {
    assert_reads_back_inside_each::<Forms>();
    assert_samples_read_back::<Flattened<Forms>>();
}

#[test]
fn flattened_enums_and_maps_come_back() {
    assert_reads_back_inside_each::<Flattened<Move>>();
    assert_reads_back_inside_each::<Flattened<BTreeMap<String, i32>>>();
    assert_samples_read_back::<Flattened<Externally<Skips>>>();
    assert_samples_read_back::<Flattened<Internally<Skips>>>();
    assert_samples_read_back::<Flattened<Adjacently<Skips>>>();
    assert_samples_read_back::<Flattened<Untagged<Skips>>>();
}

#[test]
fn a_flattened_option_keeps_what_it_holds() {
    assert_samples_read_back::<Flattened<Option<Forms>>>();
    assert_samples_read_back::<Flattened<Option<Externally<Forms>>>>();
}

#[test]
fn tagged_enums_come_back_inside_one_another() {
    assert_reads_back_inside_each::<Internally<Skips>>();
    assert_reads_back_inside_each::<Adjacently<Externally<Skips>>>();
}

fn convert<T: DeserializeOwned>(schema: &str, value: &impl Serialize) -> Result<T> {
    let desc = TupleDesc::new(&schema.parse()?)?;
    from_view(TupleView::new(&desc, &to_bytes(&desc, value)?)?)
}

#[test]
fn none_stays_none_where_the_default_is_something_else() -> Result<()> {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Retry {
        #[serde(default = "three_tries")]
        limit: Option<i32>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        why: String,
    }

    fn three_tries() -> Option<i32> {
        Some(3)
    }

    let retry = Retry { limit: None, why: String::new() };
    assert_eq!(convert::<Retry>("limit:i32?, why:text?", &retry)?, retry);
    Ok(())
}

#[test]
fn a_tuple_may_skip_or_lack_the_last_fields() -> Result<()> {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Pair(i32, #[serde(default = "two", skip_serializing_if = "is_two")] i32);

    assert_eq!(convert::<Pair>("a:i32, b:i32?, c:i32?", &Pair(1, 2))?, Pair(1, 2));
    assert_eq!(convert::<(i32, Option<i32>)>("a:i32, b:i32?, c:i32?", &(1,))?, (1, None));
    Ok(())
}

#[test]
fn a_null_that_one_item_needs_is_not_shown_in_the_others() -> Result<()> {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(untagged)]
    enum Reply {
        Done { result: serde_json::Value },
        Failed { error: String },
    }

    let done = || Reply::Done { result: serde_json::Value::Null };
    let many = vec![done(), Reply::Failed { error: "e".into() }, done()];
    let value = Flattened { own: 1, rest: Nested { many, one: None } };
    let schema = "own:i32, many:list<struct<result:text?,error:text?>>, one:i32?";
    assert_eq!(convert::<Flattened<Nested<Reply>>>(schema, &value)?, value);
    Ok(())
}

#[test]
fn a_field_reads_back_beside_its_alias_and_from_a_wider_type() -> Result<()> {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Renamed {
        #[serde(alias = "old")]
        new: Option<u64>,
    }

    for schema in ["new:u128, old:u64?", "old:u64?, new:i128?"] {
        assert_eq!(convert::<Renamed>(schema, &Renamed { new: Some(5) })?.new, Some(5));
    }
    Ok(())
}

#[test]
fn what_would_read_back_as_something_else_is_refused() {
    let desc = TupleDesc::new(&"own:i32?, Idle:i64?".parse().unwrap()).unwrap();
    let nulls = Flattened { own: 1, rest: BTreeMap::from([("Idle".to_owned(), None::<i64>)]) };
    assert!(to_bytes(&desc, &nulls).unwrap_err().to_string().contains("flattened map"));
    let idle = Flattened { own: 1, rest: Move::Idle };
    assert_eq!(to_bytes(&desc, &idle).unwrap_err().field(), Some("Idle"));
}

#[test]
fn a_null_that_two_variants_could_have_written_is_an_error() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    enum Either {
        A(Option<i32>),
        B(Option<i32>),
    }

    let value = Flattened { own: 1, rest: Either::B(None) };
    let error = convert::<Flattened<Either>>("own:i32, A:i32?, B:i32?", &value).unwrap_err();
    assert!(error.to_string().contains("more than one variant"), "{error}");
}

#[test]
fn a_deep_chain_of_structs_that_start_over_is_read_at_once() -> Result<()> {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Link {
        #[serde(skip_serializing_if = "Option::is_none")]
        next: Option<Box<Link>>,
        #[serde(default = "two", skip_serializing_if = "is_two")]
        count: i32,
    }

    let (mut schema, mut link) = ("count:i32?".to_owned(), Link { next: None, count: 2 });
    for _ in 0..50 {
        schema = format!("next:struct<{schema}>?, count:i32?");
        link = Link { next: Some(link.into()), count: 2 };
    }
    assert_eq!(convert::<Link>(&schema, &link)?, link);
    Ok(())
}
