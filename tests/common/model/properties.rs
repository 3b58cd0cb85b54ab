//! Each function takes its random choices from `input`, and panics if the library and the model differ.

use tupleview::explain::Part;
use tupleview::{Desc, Format, RowDesc, Schema, TupleBuilder, TupleDesc, TupleViewMut};

use super::bridge::to_value;
use super::building::Session;
use super::evolution::Later;
use super::generate::Dice;
use super::reading::{agree, reads_as};
use super::{Datum, Kind, Subject, decode, encode, evolution, keys, splicing};

/// Runs `$body` with the library's descriptor for a subject, whose type depends on the format.
macro_rules! with_desc {
    ($subject:expr, |$desc:ident| $body:expr) => {
        if $subject.kind == Kind::Fory {
            let $desc = &$subject.row_desc();
            $body
        } else if $subject.kind == Kind::Spark {
            let $desc = &$subject.spark_desc();
            $body
        } else {
            let $desc = &$subject.tuple_desc();
            $body
        }
    };
}

/// A valid record reads as its values at every misalignment.
pub fn valid_records_are_read(kind: Kind, input: &[u8]) {
    let mut dice = Dice(input);
    let subject = dice.subject(kind);
    let values = dice.values(&subject.schema);
    let (bytes, all) = (encode::record(&subject, &values), every_field(&subject));
    assert_eq!(decode::record(&subject, &all, &bytes), Some(values));
    // Bytes that are never valid text lie on both sides.
    let mut buffer = vec![0xff; bytes.len() + 16];
    with_desc!(subject, |desc| for shift in 0..8 {
        buffer.fill(0xff);
        buffer[shift..][..bytes.len()].copy_from_slice(&bytes);
        assert!(agree(&subject, &all, desc, &buffer[shift..][..bytes.len()]).is_some());
    });
}

/// A record under growing damage, and at last arbitrary bytes, get the model's verdict and values.
pub fn any_bytes_get_the_models_verdict(kind: Kind, input: &[u8]) {
    // The choices that come last have bytes of their own, so a large record cannot use them up.
    let (for_damage, for_record) = input.split_at(input.len() / 4);
    let (mut damage, mut dice) = (Dice(for_damage), Dice(for_record));
    let subject = dice.subject(kind);
    let mut bytes = encode::record(&subject, &dice.values(&subject.schema));
    let mut shown = damage.shuffled(subject.schema.len());
    shown.truncate(damage.below(shown.len() + 1));
    with_desc!(subject, |desc| {
        let names = shown.iter().map(|&index| subject.schema.fields()[index].name());
        let projection = desc.project(names).unwrap();
        let check = |bytes: &[u8]| {
            agree(&subject, &shown, &projection, bytes);
            labels_cover(desc, bytes);
            let view = agree(&subject, &every_field(&subject), desc, bytes);
            view.inspect(|view| assert!(format!("{view:?}").starts_with('{'))).is_some()
        };
        for _ in 0..=damage.below(12) {
            let before = bytes.clone();
            damage.damage(&mut bytes);
            if !check(&bytes) && !damage.one_in(4) {
                bytes = before;
            }
        }
        check(dice.0);
    });
}

/// Every byte has a label, in order. In valid bytes no label is of a fault.
fn labels_cover<F: Format>(desc: &Desc<F>, bytes: &[u8]) {
    let (mut covered, mut faults, mut invalid) = (0, 0, 0);
    let verdict = desc.explain(bytes, |label| {
        assert!(label.range.start <= covered || covered >= bytes.len(), "a gap before {label:?}");
        covered = covered.max(label.range.end);
        faults += usize::from(label.fault.is_some());
        invalid += usize::from(matches!(label.part, Part::Invalid(_) | Part::MissingSlot));
    });
    assert!(covered >= bytes.len() && faults <= 1);
    assert!(verdict.is_err() || (faults, invalid, covered) == (0, 0, bytes.len()));
}

/// Under a later version of its schema, a record has the model's values by today's handles and keys,
/// and converts to the model's bytes. With damage it is read as far as it is valid.
pub fn other_versions_are_read(kind: Kind, input: &[u8]) {
    let (for_changes, for_record) = input.split_at(input.len() / 3);
    let (mut changes, mut dice) = (Dice(for_changes), Dice(for_record));
    let old = dice.subject(kind);
    let later = Later::of(&old.schema, &mut changes);
    let new = Subject::plain(Kind::Contract, later.schema.clone());
    let (today, key) = (new.tuple_desc(), keys::key_of(&new.schema, &mut changes));
    let mut builder = TupleBuilder::new(&today);
    let mut bytes = encode::record(&old, &dice.values(&old.schema));
    with_desc!(old, |desc| {
        let reader = later.evolution(&today).reader(desc).unwrap();
        assert_eq!(reader.schema(), &new.schema);
        for _ in 0..4 {
            let values = decode::record(&old, &every_field(&old), &bytes);
            let values = values.filter(|values| values.iter().all(Datum::is_valid_throughout));
            match (values.map(|values| later.values(&old.schema, &values)), reader.view(&bytes)) {
                (Some(Some(values)), view) => {
                    let view = view.unwrap();
                    assert!(reads_as(view, &today, &values), "{view:?} is not {values:?}");
                    assert_eq!(builder.convert(view).unwrap(), encode::record(&new, &values));
                }
                (Some(None), view) => assert!(view.and_then(|view| view.verify()).is_err()),
                (None, Ok(view)) => {
                    assert_eq!(builder.convert(view).is_ok(), view.verify().is_ok())
                }
                (None, Err(_)) => {}
            }
            changes.damage(&mut bytes);
        }
    });
    if kind.is_tuple() {
        let rows = [(); 2].map(|()| dice.values(&old.schema));
        keys::agree_across_versions(&old, &later, &key, &rows);
    }
}

/// A splice of any tuples, of today's schema or an earlier one, has the model's bytes. With damage
/// that leaves its inputs valid, it has the model's values.
pub fn splices_have_the_models_bytes(input: &[u8]) {
    let (for_choices, for_records) = input.split_at(input.len() / 3);
    splicing::agree(&mut Dice(for_choices), &mut Dice(for_records));
}

/// A descriptor has the model's bytes. Damaged under a right stamp, they are refused or round-trip.
pub fn descriptors_round_trip(kind: Kind, input: &[u8]) {
    let mut dice = Dice(input);
    let subject = dice.subject(kind);
    let bytes = evolution::descriptor(&subject);
    with_desc!(subject, |desc| {
        assert_eq!(desc.to_bytes(), bytes);
        assert_eq!(desc.fingerprint().to_le_bytes(), bytes[..8]);
    });
    let mut inner = bytes[8..].to_vec();
    for _ in 0..3 {
        let bytes = evolution::stamped(&inner);
        if let Ok(desc) = TupleDesc::from_bytes(&bytes) {
            assert_eq!(TupleDesc::from_bytes(&desc.to_bytes()).unwrap(), desc);
        }
        if let Ok(desc) = RowDesc::from_bytes(&bytes) {
            assert_eq!(RowDesc::from_bytes(&desc.to_bytes()).unwrap(), desc);
        }
        dice.damage(&mut inner);
    }
}

/// Keys compare, encode, decode and hash as the model's do.
pub fn keys_agree(kind: Kind, input: &[u8]) {
    let (for_checks, for_case) = input.split_at(input.len() / 16);
    let case = keys::case(kind, &mut Dice(for_case));
    with_desc!(case.0, |desc| keys::agree(&case, desc, &mut Dice(for_checks)));
}

/// Any sequence of calls on a builder gives the model's canonical bytes.
pub fn builders_write_canonical_bytes(kind: Kind, input: &[u8]) {
    let mut dice = Dice(input);
    let subject = dice.subject(kind);
    with_desc!(subject, |desc| Session::run(&subject, desc, &mut dice));
}

/// Overwriting a tuple's fixed-length fields gives the bytes of a fresh build.
pub fn overwriting_equals_rebuilding(kind: Kind, input: &[u8]) {
    let mut dice = Dice(input);
    let subject = dice.subject(kind);
    let (desc, mut values) = (subject.tuple_desc(), dice.values(&subject.schema));
    let mut bytes = encode::record(&subject, &values);
    let mut tuple = TupleViewMut::new(&desc, &mut bytes).unwrap();
    for (index, field) in desc.fields().enumerate().filter(|(_, field)| field.is_fixed_len()) {
        values[index] = dice.datum(subject.schema.fields()[index].field_type());
        tuple.set(index, to_value(field.data_type(), &values[index])).unwrap();
    }
    assert_eq!(bytes, encode::record(&subject, &values));
}

/// Every truncation of `valid`, and every value of each of its bytes, gets the model's verdict and
/// values. Returns how many of the changed records were accepted, and how many refused.
pub fn every_small_damage(subject: &Subject, valid: &[u8]) -> (usize, usize) {
    fn sweep<F: Format>(subject: &Subject, desc: &Desc<F>, valid: &[u8]) -> (usize, usize) {
        let all = every_field(subject);
        agree(subject, &all, desc, valid).unwrap().verify().unwrap();
        let (mut accepted, mut bytes) = (0, valid.to_vec());
        for at in 0..valid.len() {
            accepted += usize::from(agree(subject, &all, desc, &valid[..at]).is_some());
            for flip in 1..=u8::MAX {
                bytes[at] = valid[at] ^ flip;
                accepted += usize::from(agree(subject, &all, desc, &bytes).is_some());
                if flip.is_power_of_two() {
                    labels_cover(desc, &bytes);
                }
            }
            bytes[at] = valid[at];
        }
        (accepted, 256 * valid.len() - accepted)
    }
    with_desc!(subject, |desc| sweep(subject, desc, valid))
}

/// Any text is refused with a place inside it, or is a schema whose own text gives it back.
pub fn schema_text_round_trips(text: &str) {
    match text.parse::<Schema>() {
        Ok(schema) => assert_eq!(schema.to_string().parse::<Schema>().unwrap(), schema),
        Err(error) => {
            let in_text = |offset| text.is_char_boundary(offset as usize);
            assert!(error.offset().map_or(error.field().is_some(), in_text), "{text:?}: {error}");
        }
    }
}

/// The text of a random schema gives that schema, and with a little damage still round-trips or is refused.
pub fn generated_schema_text_round_trips(input: &[u8]) {
    let mut dice = Dice(input);
    let schema = dice.subject(Kind::Contract).schema;
    assert_eq!(schema.to_string().parse::<Schema>().unwrap(), schema);
    let mut text = schema.to_string().into_bytes();
    dice.damage(&mut text);
    schema_text_round_trips(&String::from_utf8_lossy(&text));
}

fn every_field(subject: &Subject) -> Vec<usize> {
    (0..subject.schema.len()).collect()
}
