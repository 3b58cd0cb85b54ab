//! Framed messages, and streams of them.

use bytes::Bytes;
use tupleview::ErrorKind::{Corrupt, InvalidUtf8, MissingValue, SchemaMismatch, Truncated};
use tupleview::fory::{Framer, Messages, append_message};
use tupleview::{ListView, Result, RowView};

use crate::{assert_blames, assert_fault, collection, desc, padded, pointer, row_of, words};

/// The hash of a schema whose one field is text: 17 * 31 + 21.
const TEXT_HASH: u64 = 548;

fn framed(text: &str) -> Vec<u8> {
    words(&[TEXT_HASH, 0, pointer(16, text.len() as u32), padded(text)])
}

fn stream_of(texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| [vec![32, 0, 0, 0], framed(text)].concat()).collect()
}

#[test]
fn a_frame_is_the_hash_and_then_the_row() -> Result<()> {
    let desc = desc("name:text");
    let (framer, name) = (Framer::new(&desc), desc.column::<&str>("name")?);
    assert_eq!((framer.hash(), framer.desc()), (TEXT_HASH as i64, &desc));
    let message = Bytes::from(framed("bob"));
    assert_eq!(framer.view(&message)?.get(name), "bob");
    let owned = framer.view_owned(message.clone())?;
    assert_eq!((owned.view().get(name), owned.as_bytes().as_ptr()), ("bob", message[8..].as_ptr()));

    let mut buffer = b"odd".to_vec();
    framer.encode_with(&mut buffer, |row| row.set(name, "bob").map(drop))?;
    framer.encode(owned.view(), &mut buffer)?;
    assert_eq!(buffer, [&b"odd"[..], &message, &message].concat());
    Ok(())
}

#[test]
fn a_frame_without_fields_is_only_its_hash() -> Result<()> {
    let framer = Framer::new(&desc(""));
    let mut message = Vec::new();
    framer.encode_with(&mut message, |_| Ok(()))?;
    assert_eq!(message, words(&[17]));
    assert_eq!(framer.view(&message)?.fields().len(), 0);
    Ok(())
}

#[test]
fn a_short_foreign_or_damaged_frame_is_refused() {
    let framer = Framer::new(&desc("name:text"));
    let mismatch = |found| {
        SchemaMismatch(format!("expected a frame with schema hash 548, found {found}").into())
    };
    let mut bad_text = framed("bob");
    bad_text[25] = 0xff;
    let cases = [
        (vec![], Truncated { needed: 8, found: 0 }, None, 0),
        (framed("bob")[..7].to_vec(), Truncated { needed: 8, found: 7 }, None, 7),
        (framed("bob")[..8].to_vec(), Truncated { needed: 16, found: 0 }, None, 0),
        (framed("bob")[8..].to_vec(), mismatch(0), None, 0),
        (words(&[u64::MAX, 0, 0]), mismatch(-1), None, 0),
        (bad_text, InvalidUtf8, Some("name"), 17),
    ];
    for (message, kind, field, offset) in cases {
        assert_fault(&framer.view(&message).unwrap_err(), kind.clone(), field, offset);
        assert_fault(&framer.view_owned(message).unwrap_err(), kind, field, offset);
    }
}

#[test]
fn a_projection_reads_and_forwards_the_frames_of_the_whole_row() -> Result<()> {
    let whole = desc("name:text?, id:i64?");
    let (all, only_id) = (Framer::new(&whole), Framer::new(&whole.project(["id"])?));
    let (mut message, mut forwarded) = (Vec::new(), Vec::new());
    all.encode_with(&mut message, |row| row.set("name", "bob")?.set("id", 7).map(drop))?;
    let row = only_id.view(&message)?;
    assert_eq!(format!("{row:?}"), r#"{"id": 7}"#);
    all.encode(row, &mut forwarded)?;
    assert_eq!(forwarded, message);
    Ok(())
}

#[test]
fn a_row_is_framed_only_under_the_hash_of_its_own_fields() -> Result<()> {
    let framer = Framer::new(&desc("name:text"));
    let (nullable, binary) = (desc("name:text?"), desc("name:binary"));
    let (bytes, mut message) = (row_of(&nullable, "bob"), Vec::new());
    let error = framer.encode(RowView::new(&binary, &bytes)?, &mut message).unwrap_err();
    assert_blames(error, SchemaMismatch("expected text, found binary".into()), "name");
    framer.encode(RowView::new(&nullable, &bytes)?, &mut message)?;
    assert_eq!(message, framed("bob"));
    Ok(())
}

#[test]
fn a_failed_message_leaves_neither_length_nor_hash() {
    let framer = Framer::new(&desc("name:text"));
    let mut stream = stream_of(&["a"]);
    let unset = append_message(&mut stream, |out| framer.encode_with(out, |_| Ok(())));
    assert_blames(unset.unwrap_err(), MissingValue, "name");
    let failed = framer.encode_with(&mut stream, |row| row.set("name", "b")?.set("x", 1).map(drop));
    assert_eq!(failed.unwrap_err().field(), Some("x"));
    assert_eq!(stream, stream_of(&["a"]));
}

#[test]
fn a_stream_holds_frames_and_lists_behind_their_lengths() -> Result<()> {
    let (framer, list) = (Framer::new(&desc("name:text")), collection("list<i8>"));
    let mut stream = Vec::new();
    append_message(&mut stream, |out| framer.encode_with(out, |row| row.set(0, "a").map(drop)))?;
    append_message(&mut stream, |out| list.encode([5], out))?;
    assert_eq!(stream, [stream_of(&["a"]), vec![24, 0, 0, 0], words(&[1, 0, 5])].concat());

    let messages = Messages::new(&stream).collect::<Result<Vec<_>>>()?;
    assert_eq!(messages.len(), 2);
    assert_eq!(framer.view(messages[0])?.try_get::<&str>(0)?, "a");
    assert_eq!(ListView::<i8>::new(&list, messages[1])?.get(0)?, 5);
    Ok(())
}

#[test]
fn a_bad_row_does_not_hide_the_next() {
    let framer = Framer::new(&desc("name:text"));
    let mut stream = stream_of(&["a", "b"]);
    stream[4] ^= 1;
    let read = |message: Result<_>| framer.view(message.unwrap()).ok()?.try_get(0).ok();
    assert_eq!(Messages::new(&stream).map(read).collect::<Vec<_>>(), [None, Some("b")]);
}

#[test]
fn a_stream_cut_anywhere_keeps_its_unfinished_message() {
    let stream = stream_of(&["a", "b"]);
    for len in 0..=stream.len() {
        let (whole, left) = (len / 36, len % 36);
        let mut messages = Messages::new(&stream[..len]);
        assert_eq!(messages.by_ref().take(whole).flatten().count(), whole);
        if left > 0 {
            let kind = Truncated { needed: if left < 4 { 4 } else { 36 }, found: left as u64 };
            assert_fault(&messages.next().unwrap().unwrap_err(), kind, None, 36 * whole as u64);
        }
        assert!(messages.next().is_none());
        assert_eq!(messages.remainder(), &stream[36 * whole..len]);
    }
}

#[test]
fn a_negative_or_huge_length_ends_the_stream() {
    let negative = Corrupt("the length of a message is negative".into());
    for (length, kind) in
        [(-1, negative), (i32::MAX, Truncated { needed: (1 << 31) + 3, found: 40 })]
    {
        let stream = [stream_of(&["a"]), length.to_le_bytes().into(), stream_of(&["b"])].concat();
        let messages: Vec<_> = Messages::new(&stream).collect();
        assert_eq!(messages.len(), 2);
        assert_fault(messages[1].as_ref().unwrap_err(), kind, None, 36);
    }
}
