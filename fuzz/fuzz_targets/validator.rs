//! Any bytes under a few small schemas, against the naive checker. With nothing to generate, it is fast.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tupleview::{Desc, Format};
use tupleview_fuzz::{Dice, Kind, Subject, agree, encode};

/// Each takes another way through the quick pass. A format skips those that it cannot carry.
const SCHEMAS: [&str; 9] = [
    "on:bool, n:i16",
    "id:i64, on:bool?, at:time",
    "a:text, b:text?, c:text",
    "a:text?, b:binary, c:text, n:i32?",
    "a:decimal(5,2)?, b:text, c:decimal(30,0), at:time?",
    "a:list<text>, b:list<i32>?",
    "a:map<text,bool?>, b:list<time?>",
    "a:struct<n:i64,s:text>, b:list<decimal(20,0)>",
    "a:list<list<text?>?>, b:struct<n:i128?,id:binary(2)>",
];

type Check = Box<dyn Fn(&[u8]) + Send + Sync>;

/// The input is a length and bits to flip in a valid record, so that an empty one is valid.
fn check<F: Format>(subject: Subject, desc: tupleview::Result<Desc<F>>) -> Option<Check> {
    let (desc, all) = (desc.ok()?, Vec::from_iter(0..subject.schema.len()));
    let valid = encode::record(&subject, &Dice(&[2; 200]).values(&subject.schema));
    Some(Box::new(move |input| {
        let (&longer_by, flips) = input.split_first().unwrap_or((&0, &[]));
        let mut bytes = valid.clone();
        bytes.resize(valid.len().saturating_add_signed((longer_by as i8).into()), 0);
        bytes.iter_mut().zip(flips).for_each(|(byte, flip)| *byte ^= flip);
        agree(&subject, &all, &desc, &bytes.into_boxed_slice());
    }))
}

static CHECKS: LazyLock<Vec<Check>> = LazyLock::new(|| {
    let pairs = SCHEMAS.iter().flat_map(|text| Kind::ALL.map(|kind| (text.parse().unwrap(), kind)));
    let checks = pairs.filter_map(|(schema, kind): (tupleview::Schema, _)| {
        let subject = Subject::plain(kind, schema.clone());
        match kind {
            Kind::Contract => check(subject, tupleview::TupleDesc::new(&schema)),
            Kind::MuduDb => check(subject, tupleview::TupleDesc::mududb(&schema)),
            Kind::Fory => check(subject, tupleview::RowDesc::new(&schema)),
            Kind::Spark => check(subject, tupleview::SparkDesc::new(&schema)),
        }
    });
    checks.collect()
});

fuzz_target!(|input: &[u8]| {
    if let Some((&choice, input)) = input.split_first() {
        CHECKS[usize::from(choice) % CHECKS.len()](input);
    }
});
