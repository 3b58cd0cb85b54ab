//! The shapes of row, their seeded values, and the sum that reading them must give.

use std::collections::BTreeMap;
use std::iter::{Cycle, repeat_with};
use std::ops::RangeInclusive;
use std::slice;

use fastrand::Rng;

/// Distinct rows in a workload.
pub const ROWS: usize = 1024;
/// Rows visited in a round. A debug build only checks the sums, so one pass will do.
pub const VISITS: usize = if cfg!(debug_assertions) { ROWS } else { 16 * ROWS };

/// One item for each distinct row. The fixed length spares the timed loops a bounds check.
pub type Table<T> = Box<[T; ROWS]>;

pub fn table<T>(items: impl IntoIterator<Item = T>) -> Table<T> {
    let items: Box<[T]> = items.into_iter().take(ROWS).collect();
    items.try_into().unwrap_or_else(|_| panic!("a table has {ROWS} items"))
}

/// Every row equally often, in a cycle short enough for a branch predictor to learn.
pub fn cyclic_order() -> Vec<u32> {
    (0..ROWS as u32).cycle().take(VISITS).collect()
}

pub fn shuffled_order(rng: &mut Rng) -> Vec<u32> {
    let mut order = cyclic_order();
    rng.shuffle(&mut order);
    order
}

/// The body of every timed loop over rows.
#[inline(always)]
pub fn sum_over<'a, T>(
    items: &'a [T; ROWS],
    order: &[u32],
    mut f: impl FnMut(&'a T) -> u64,
) -> u64 {
    let mut sum = 0_u64;
    for &row in order {
        sum = sum.wrapping_add(f(&items[row as usize % ROWS]));
    }
    sum
}

/// What reading a value adds to the sum: a number itself, or a text's length and first byte.
pub trait Digest {
    fn digest(&self) -> u64;
}

macro_rules! digests {
    ($($type:ty => |$value:ident| $digest:expr;)*) => {$(
        impl Digest for $type {
            #[inline(always)]
            fn digest(&self) -> u64 {
                let $value = self;
                $digest
            }
        }
    )*};
}
pub(crate) use digests;

digests! {
    i64 => |number| *number as u64;
    i32 => |number| *number as u64;
    f64 => |number| number.to_bits();
    &[u8] => |bytes| bytes.len() as u64 + bytes.first().map_or(0, |&byte| u64::from(byte));
    &str => |text| text.as_bytes().digest();
}

impl<T: Digest> Digest for Option<T> {
    #[inline(always)]
    fn digest(&self) -> u64 {
        self.as_ref().map_or(0, T::digest)
    }
}

macro_rules! digest_all {
    ($($value:expr),*) => { 0_u64$(.wrapping_add($value.digest()))* };
}
pub(crate) use digest_all;

#[inline(always)]
pub fn digest_items(items: impl Iterator<Item = impl Digest>) -> u64 {
    items.fold(0, |sum, item| sum.wrapping_add(item.digest()))
}

#[derive(Clone, Copy)]
pub enum Script {
    Ascii,
    Cjk,
}

pub struct Source {
    pub rng: Rng,
    script: Script,
    lengths: Cycle<slice::Iter<'static, RangeInclusive<usize>>>,
}

impl Source {
    fn length(&mut self) -> usize {
        self.rng.usize(self.lengths.next().expect("a shape has lengths").clone())
    }

    fn text(&mut self, bytes: usize) -> String {
        let (letters, width) = match self.script {
            Script::Ascii => ('a'..='z', 1),
            Script::Cjk => ('\u{4e00}'..='\u{9fff}', 3),
        };
        repeat_with(|| self.rng.char(letters.clone())).take((bytes + width / 2) / width).collect()
    }
}

/// The type of a field of a flat shape.
pub trait Field: Sized + 'static {
    type Borrowed<'a>: Digest;
    fn type_text() -> String;
    fn random(source: &mut Source) -> Self;
    fn borrowed(&self) -> Self::Borrowed<'_>;

    #[inline(always)]
    fn borrowed_option(value: &Option<Self>) -> Option<Self::Borrowed<'_>> {
        value.as_ref().map(Self::borrowed)
    }
}

/// A type that is `Copy` names no borrowed form, and is passed as users do: by value, in an `Option` too.
macro_rules! fields {
    ($($type:ty as $text:literal, |$source:ident| $random:expr;)*) => {$(
        fields!(@one $type, $text, |value| -> Self { *value }, |$source| $random,
            #[inline(always)]
            fn borrowed_option(value: &Option<Self>) -> Option<Self> {
                *value
            }
        );
    )*};
    ($($type:ty as $text:literal, |$value:ident| -> $borrowed:ty { $borrow:expr }, |$source:ident| $random:expr;)*) => {
        $(fields!(@one $type, $text, |$value| -> $borrowed { $borrow }, |$source| $random,);)*
    };
    (@one $type:ty, $text:literal, |$value:ident| -> $borrowed:ty { $borrow:expr }, |$source:ident| $random:expr, $($more:item)?) => {
        impl Field for $type {
            type Borrowed<'a> = $borrowed;

            fn type_text() -> String {
                $text.into()
            }

            fn random($source: &mut Source) -> Self {
                $random
            }

            #[inline(always)]
            fn borrowed(&self) -> Self::Borrowed<'_> {
                let $value = self;
                $borrow
            }

            $($more)?
        }
    };
}
pub(crate) use fields;

fields! {
    i64 as "i64", |source| source.rng.i64(..);
    i32 as "i32", |source| source.rng.i32(..);
    f64 as "f64", |source| source.rng.f64();
}

fields! {
    String as "text", |text| -> &'a str { text }, |source| {
        let bytes = source.length();
        source.text(bytes)
    };
    Vec<u8> as "binary", |bytes| -> &'a [u8] { bytes }, |source| {
        (0..source.length()).map(|_| source.rng.u8(..)).collect()
    };
}

impl<T: Field> Field for Option<T> {
    type Borrowed<'a> = Option<T::Borrowed<'a>>;

    fn type_text() -> String {
        T::type_text() + "?"
    }

    fn random(source: &mut Source) -> Self {
        Some(T::random(source)).filter(|_| source.rng.u8(..4) > 0)
    }

    #[inline(always)]
    fn borrowed(&self) -> Self::Borrowed<'_> {
        T::borrowed_option(self)
    }
}

/// A kind of row. Its first field is `id: i64`.
pub trait Shape: Digest + Sized {
    /// Of its texts and binaries in turn, in bytes. They start over when they run out.
    const LENGTHS: &[RangeInclusive<usize>];
    fn schema_text() -> String;
    fn random(source: &mut Source) -> Self;
    fn id(&self) -> i64;

    /// The same rows on every call.
    fn values(script: Script) -> Table<Self> {
        let lengths = Self::LENGTHS.iter().cycle();
        let mut source = Source { rng: Rng::with_seed(1), script, lengths };
        table(repeat_with(|| Self::random(&mut source)))
    }
}

// Each of these hands its fields to another macro, so that all contenders get the same struct.

macro_rules! narrow {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Narrow {
            id: i64, age: i32, score: f64, parent: Option<i64>, flags: i32,
            name: String, email: Option<String>, bio: String,
        } }
    };
}

macro_rules! wide {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Wide {
            id: i64, f01: i32, f02: Option<String>, f03: f64,
            f04: String, f05: Option<i64>, f06: i32, f07: String,
            f08: Option<i64>, f09: i32, f10: String, f11: Option<f64>,
            f12: String, f13: i64, f14: Option<i32>, f15: String,
            f16: i64, f17: Option<i32>, f18: String, f19: f64,
            f20: Option<String>, f21: i64, f22: i32, f23: Option<String>,
            f24: i64, f25: i32, f26: Option<String>, f27: f64,
            f28: String, f29: Option<i64>, f30: i32, f31: String,
            f32: Option<i64>, f33: i32, f34: String, f35: Option<f64>,
            f36: String, f37: i64, f38: Option<i32>, f39: String,
            f40: i64, f41: Option<i32>, f42: String, f43: f64,
            f44: Option<String>, f45: i64, f46: i32, f47: Option<String>,
            f48: i64, f49: i32, f50: Option<String>, f51: f64,
            f52: String, f53: Option<i64>, f54: i32, f55: String,
            f56: Option<i64>, f57: i32, f58: String, f59: Option<f64>,
            f60: String, f61: i64, f62: Option<i32>, f63: String,
        } }
    };
}

macro_rules! mixed {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Mixed {
            id: i64, age: i32, score: f64, name: String, key: Vec<u8>,
            email: Option<String>, token: Vec<u8>, bio: String,
        } }
    };
}

macro_rules! nested {
    ($then:ident! $($arguments:tt)*) => {
        $then! { $($arguments)* Nested {
            id: i64, username: String, email: Option<String>, scores: Vec<i32>,
            tags: std::collections::BTreeMap<String, String>,
        } }
    };
}

pub(crate) use {mixed, narrow, nested, wide};

/// Declares a shape's struct again under another name, with one library's derives.
macro_rules! mirror {
    ($(#[$derive:meta])* $mirror:ident $shape:ident { $($(#[$option:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$derive])*
        pub struct $mirror {
            $($(#[$option])* pub $field: $type,)*
        }

        impl From<&$shape> for $mirror {
            fn from(row: &$shape) -> Self {
                Self { $($field: row.$field.to_owned(),)* }
            }
        }
    };
}
pub(crate) use mirror;

macro_rules! declare {
    ($shape:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Clone)]
        pub struct $shape {
            $(pub $field: $type,)*
        }
    };
}
pub(crate) use declare;

/// Declares a shape, with the lengths of its texts and, if need be, a change to each random row or
/// another precision than 15 for its decimals.
macro_rules! flat_shape {
    ([$($lengths:expr),*] $(|$row:ident, $source:ident| $change:block)? $((digits $digits:literal))?
     $shape:ident { $($field:ident: $type:ty,)* }) => {
        declare!($shape { $($field: $type,)* });

        impl Shape for $shape {
            const LENGTHS: &[RangeInclusive<usize>] = &[$($lengths),*];

            fn schema_text() -> String {
                [$(format!("{}:{}", stringify!($field), <$type>::type_text())),*].join(",")
                    $(.replace("decimal(15,", concat!("decimal(", $digits, ",")))?
            }

            fn random(source: &mut Source) -> Self {
                let row = Self { $($field: Field::random(source),)* };
                $(let row = {
                    let (mut $row, $source) = (row, source);
                    $change
                    $row
                };)?
                row
            }

            fn id(&self) -> i64 {
                self.id
            }
        }

        impl Digest for $shape {
            fn digest(&self) -> u64 {
                digest_all!($(self.$field.borrowed()),*)
            }
        }
    };
}
pub(crate) use flat_shape;

narrow!(flat_shape![4..=12, 12..=36, 30..=90]);
wide!(flat_shape![4..=16]);
mixed!(flat_shape![4..=12, 8..=24, 12..=36, 8..=24, 30..=90]);
nested!(declare!);

impl Shape for Nested {
    const LENGTHS: &[RangeInclusive<usize>] = &[4..=16, 12..=36];

    fn schema_text() -> String {
        "id:i64, username:text, email:text?, scores:list<i32>, tags:map<text,text>".into()
    }

    fn random(source: &mut Source) -> Self {
        let mut tags = BTreeMap::new();
        while tags.len() < 4 {
            let (key, value) = (source.rng.usize(4..=12), source.rng.usize(4..=16));
            tags.insert(source.text(key), source.text(value));
        }
        Self {
            id: Field::random(source),
            username: Field::random(source),
            email: Field::random(source),
            scores: repeat_with(|| i32::random(source)).take(16).collect(),
            tags,
        }
    }

    fn id(&self) -> i64 {
        self.id
    }
}

impl Digest for Nested {
    fn digest(&self) -> u64 {
        digest_all!(self.id, self.username.borrowed(), self.email.borrowed())
            .wrapping_add(digest_items(self.scores.iter().copied()))
            .wrapping_add(digest_items(self.tags.iter().map(|(key, value)| (&**key, &**value))))
    }
}

impl<K: Digest, V: Digest> Digest for (K, V) {
    #[inline(always)]
    fn digest(&self) -> u64 {
        digest_all!(self.0, self.1)
    }
}
