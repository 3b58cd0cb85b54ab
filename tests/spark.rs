//! Spark's UnsafeRow: the bytes that Spark wrote, and what sets it apart from Fory's row.

#[path = "common/vectors.rs"]
mod spelling;

use spelling::{assert_values, build, bytes_of, cases};
use tupleview::key::{KeyDesc, Order};
use tupleview::spark::{END_MARK, Messages, append_message};
use tupleview::{
    Decimal, ErrorKind, ListView, Result, RowDesc, SparkBuilder, SparkDesc, SparkView, Time,
};

fn desc(text: &str) -> SparkDesc {
    SparkDesc::new(&text.parse().unwrap()).unwrap()
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn golden_rows_decode_and_the_canonical_ones_are_reproduced_byte_for_byte() {
    let mut count = 0;
    for case in cases("spark/rows.json") {
        let desc = SparkDesc::new(&case.schema).unwrap();
        for row in case.rows() {
            let (theirs, ours) = (bytes_of(&row["hex"]), build(&desc, &row["values"]).unwrap());
            let view = SparkView::new(&desc, &theirs).expect(&case.name);
            assert_values(view, &row["values"], &case.name);
            assert_eq!(ours == theirs, row["canonical"] != false, "{}", case.name);
            assert_eq!(SparkBuilder::new(&desc).copy_from(view).unwrap().finish().unwrap(), ours);
            count += 1;
        }
    }
    assert_eq!(count, 61);
}

#[test]
fn golden_streams_hold_their_rows() -> Result<()> {
    let streamed =
        cases("spark/rows.json").into_iter().filter(|case| case.json.get("shuffle_hex").is_some());
    let mut count = 0;
    for case in streamed {
        let rows: Vec<_> = case.rows().iter().map(|row| bytes_of(&row["hex"])).collect();
        let mut ours = Vec::new();
        for row in &rows {
            append_message(&mut ours, |out| {
                out.extend(row);
                Ok(())
            })?;
        }
        for (name, end) in [("shuffle_hex", &[][..]), ("collect_hex", &END_MARK)] {
            let theirs = bytes_of(&case.json[name]);
            let mut stream = Messages::new(&theirs);
            assert_eq!(stream.by_ref().collect::<Result<Vec<_>>>()?, rows);
            assert_eq!((stream.remainder(), &theirs), (end, &[&ours, end].concat()));
            assert!(Messages::new(&theirs[..theirs.len() - 1]).last().unwrap().is_err());
        }
        let more_after_the_end = [&END_MARK[..], &ours].concat();
        assert!(Messages::new(&more_after_the_end).next().unwrap().is_err());
        count += 1;
    }
    assert_eq!(count, 2);
    Ok(())
}

#[test]
fn a_time_is_never_handed_out_as_it_is_stored() -> Result<()> {
    let (times, noon) = (desc("at:time, all:list<time>"), "12:00:00.000001".parse::<Time>()?);
    let bytes = SparkBuilder::new(&times).set("at", noon)?.set("all", [noon])?.finish()?.to_vec();
    assert_eq!(bytes[8..16], (noon.micros() * 1000).to_le_bytes());
    let row = SparkView::new(&times, &bytes)?;
    let at = times.column::<Time>("at")?;
    assert_eq!((row.get(at), times.peek(&bytes, at)?), (noon, noon));
    let all: ListView<Time> = row.try_get("all")?;
    assert_eq!(all.get(0)?, noon);
    assert!(matches!(all.as_slice().unwrap_err().kind(), ErrorKind::Unsupported(_)));
    assert!(KeyDesc::new(&times, [("at", Order::ASCENDING)]).is_err());

    for nanos in [1, 86_400_000_000_000, -1000_i64] {
        let error =
            SparkView::new(&desc("at:time"), &words(&[0, nanos as u64])).map(drop).unwrap_err();
        assert_eq!((error.field(), error.offset()), (Some("at"), Some(8)));
    }
    Ok(())
}

#[test]
fn a_large_decimal_has_1_to_16_bytes_and_its_digits() -> Result<()> {
    let large = desc("n:decimal(19,0)");
    let read = |len: u64, value: [u64; 3]| {
        let bytes = words(&[0, 16 << 32 | len, value[0], value[1], value[2]]);
        SparkView::new(&large, &bytes)?.try_get::<Decimal>("n").map(Decimal::unscaled)
    };
    assert_eq!((read(2, [0x6aff, 0, 0])?, read(16, [0, 7 << 56, 0])?), (-150, 7));
    assert!(read(0, [0; 3]).is_err() && read(17, [0; 3]).is_err() && read(9, [1, 0, 0]).is_err());
    Ok(())
}

#[test]
fn each_format_keeps_to_its_own_types_and_descriptors() {
    for text in ["n:u8", "n:i128", "n:binary(2)", "n:list<timestamp_ns>"] {
        let error = SparkDesc::new(&text.parse().unwrap()).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::UnsupportedType { .. }), "{text}");
    }
    let spark = desc("n:i32");
    assert_eq!(SparkDesc::from_bytes(&spark.to_bytes()).unwrap(), spark);
    assert!(RowDesc::from_bytes(&spark.to_bytes()).is_err());
}
