//! The schemas that the validator is fuzzed under. A format skips those that it cannot carry.

use crate::model::{Subject, encode, generate::Dice};

/// Between them they have every type, and every step and compiled form of the quick pass.
const SMALL: &[&str] = &[
    // No slots: the length alone, less than a word, and the words of bools and times.
    "a:i64, b:f64",
    "on:bool, n:i16",
    "id:i64, on:bool?, at:time",
    "a:bool, b:i64, c:bool, d:i64, e:bool?, f:i64, g:bool, h:time?, i:time",
    "a:i8, b:i32?, c:f32, d:date, e:timestamp?, f:timestamptz, g:duration",
    "a:u8, b:u16, c:u32, d:u64?, e:timestamp_ns, f:timestamptz_ns?, g:duration_ns, h:binary(3)",
    "a:i128?, b:u128, c:uuid, d:time?",
    // One run, of texts or of anything else.
    "a:text, b:text?, c:text",
    "on:bool, a:text?",
    "a:text?",
    "a:binary?, b:binary",
    // Several runs, and decimals of both widths.
    "a:text?, b:binary, c:text, n:i32?",
    "a:decimal(5,2)?, b:text, c:decimal(30,0), at:time?",
    "a:decimal(18,2), b:decimal(18,2)?, c:decimal(18,2), d:decimal(19,0)?, e:decimal(38,0)",
    // Lists of each sort of item.
    "a:list<text>, b:list<i32>",
    "a:list<text?>, b:list<i64?>?, c:list<binary>",
    "a:list<bool>, b:list<time>",
    "a:list<bool?>, b:list<time?>",
    "a:list<decimal(20,0)>, b:list<decimal(4,1)>",
    "a:list<decimal(38,0)>",
    "a:list<i128>, b:list<uuid>",
    "a:list<f32,3>, b:list<list<u8,2>?>",
    "a:list<list<text>>",
    // Maps and structs, in which large scalars have slots.
    "a:map<text,bool?>",
    "a:map<i32,list<text?>?>, b:map<i64,struct<s:text>>",
    "a:struct<n:i64,s:text,t:time,d:decimal(20,0)>",
    "a:struct<x:i64,y:i64,z:i32>",
    "a:struct<n:i128?,id:binary(2),u:uuid?>",
    "a:list<struct<n:i32,s:text>>, b:struct<inner:struct<tags:list<text>>>",
];

/// A number of fields, and the types that they take in turn. These need several groups of slots,
/// or several words of the bitmap.
const WIDE: &[(usize, &[&str])] = &[
    (10, &["text?"]),
    (11, &["text", "decimal(3,1)?", "text?", "binary", "decimal(3,1)"]),
    (66, &["bool?"]),
    (200, &["i32?", "text?", "i64", "f64?", "time?", "decimal(10,2)?", "date", "i64?"]),
];

pub fn schemas() -> impl Iterator<Item = tupleview::Schema> {
    let wide = WIDE.iter().map(|&(count, types)| {
        let fields = (0..count).zip(types.iter().cycle()).map(|(n, kind)| format!("f{n}:{kind}"));
        fields.collect::<Vec<_>>().join(",")
    });
    SMALL.iter().map(|&text| text.into()).chain(wide).map(|text: String| text.parse().unwrap())
}

const RECORDS_PER_CASE: u64 = 4;

/// Checks some bytes. It is also given a number that is 0 for the inputs that the model must see,
/// and is random for the others.
type Check = Box<dyn Fn(&[u8], u64) + Send + Sync>;

pub struct Case {
    pub records: Vec<Vec<u8>>,
    pub check: Check,
}

/// Valid records with random values, the same in every run.
pub fn records_of(subject: &Subject) -> Vec<Vec<u8>> {
    let record = |seed| {
        let mut noise = [0; 4096];
        fastrand::Rng::with_seed(seed).fill(&mut noise);
        encode::record(subject, &Dice(&noise).values(&subject.schema))
    };
    (0..RECORDS_PER_CASE).map(record).collect()
}
