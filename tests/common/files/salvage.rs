//! What is left of a file.

use bytes::Bytes;
use tupleview::TupleDesc;
use tupleview::file::{Salvage, TupleFile, WriteOptions};

use super::read::bytes_of;
use super::sample::Sample;

/// It writes a sound file, with exactly the rows that it does not list as lost.
pub fn saves_what_it_says(bytes: &Bytes, sample: &Sample, truth: Option<&Sample>, is_intact: bool) {
    let opened = Salvage::open_from(bytes.clone()).and_then(|damaged| {
        assert!(damaged.desc_for(&"other:u8".parse()?).is_err());
        let desc = damaged.desc_for(sample.desc.schema())?;
        Ok((damaged.write_options().stream(Vec::new(), &desc)?, damaged))
    });
    let Ok((mut writer, damaged)) = opened else { return assert!(!is_intact || sample.is_bare) };
    assert!(damaged.stored_desc().is_none_or(|stored| stored == writer.desc()));

    let other = TupleDesc::new(&"other:u8".parse().unwrap()).unwrap();
    assert!(damaged.copy_to(&mut WriteOptions::new().stream(Vec::new(), &other).unwrap()).is_err());

    let losses = damaged.copy_to(&mut writer).unwrap();
    let saved = TupleFile::from_bytes(writer.into_inner().unwrap()).unwrap();
    assert_eq!(saved.verify().count(), 0);
    assert!(!is_intact || (losses.is_empty() && saved.key().is_some() == sample.is_keyed));
    if let Some(truth) = truth {
        let is_kept = |row: &u64| {
            losses.from_row.is_none_or(|from| *row < from)
                && !losses.rows.iter().any(|lost| lost.contains(row))
        };
        let kept = (0..).zip(&truth.rows).filter(|(row, _)| is_kept(row));
        assert!(saved.scan().filter_map(bytes_of).eq(kept.map(|(_, tuple)| tuple)));
    }
}
