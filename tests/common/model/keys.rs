//! Keys: their order, bytes and hash, straight from the specification.

use std::cmp::Ordering;

use tupleview::key::{Join, KeyDesc, Order};
use tupleview::{DataType, Desc, Format, Schema, TupleView, View};
use xxhash_rust::xxh3::xxh3_64_with_seed as xxh3;

use super::bridge::to_value;
use super::evolution::Later;
use super::generate::Dice;
use super::geometry::number;
use super::reading::record_is;
use super::{Datum, Kind, Subject, encode};

#[derive(Clone, Debug)]
pub struct KeyField {
    pub index: usize,
    pub data_type: DataType,
    pub descending: bool,
    pub nulls_first: bool,
}

impl KeyField {
    pub fn order(&self) -> Order {
        let order = if self.descending { Order::DESCENDING } else { Order::ASCENDING };
        if self.nulls_first { order.nulls_first() } else { order.nulls_last() }
    }

    fn compare(&self, a: &Datum, b: &Datum) -> Ordering {
        let ascending = match (a, b, &self.data_type) {
            (Datum::Null, Datum::Null, _) => return Ordering::Equal,
            (Datum::Null, ..) => {
                return if self.nulls_first { Ordering::Less } else { Ordering::Greater };
            }
            (_, Datum::Null, _) => return self.compare(b, a).reverse(),
            (Datum::Text(a), Datum::Text(b), _) => a.cmp(b),
            (Datum::Binary(a), Datum::Binary(b), _) => a.cmp(b),
            (&Datum::Number(a), &Datum::Number(b), data_type) => match data_type {
                DataType::F32 => f32::from_bits(a as u32).total_cmp(&f32::from_bits(b as u32)),
                DataType::F64 => f64::from_bits(a as u64).total_cmp(&f64::from_bits(b as u64)),
                DataType::U128 => (a as u128).cmp(&(b as u128)),
                _ => a.cmp(&b),
            },
            _ => unreachable!(),
        };
        if self.descending { ascending.reverse() } else { ascending }
    }

    fn sortable(&self, value: i128) -> Vec<u8> {
        use DataType::*;
        let mut bytes = value.to_be_bytes()[16 - number(&self.data_type).unwrap().0..].to_vec();
        match self.data_type {
            Bool | U8 | U16 | U32 | U64 | U128 => {}
            F32 | F64 if bytes[0] >= 0x80 => bytes.iter_mut().for_each(|byte| *byte = !*byte),
            _ => bytes[0] ^= 0x80,
        }
        bytes
    }

    fn encode(&self, datum: &Datum) -> Vec<u8> {
        let escaped = |&byte: &u8| if byte == 0 { vec![0, 255] } else { vec![byte] };
        let bytes = match (datum, &self.data_type) {
            (Datum::Text(text), _) => text.bytes().map(|byte| byte + 1).chain([0]).collect(),
            (Datum::Binary(bytes), DataType::Binary) => {
                bytes.iter().flat_map(escaped).chain([0, 0]).collect()
            }
            (Datum::Binary(bytes), _) => bytes.clone(),
            (&Datum::Number(value), _) => self.sortable(value),
            _ => return vec![if self.nulls_first { 0 } else { 2 }],
        };
        [1].into_iter()
            .chain(bytes.iter().map(|&byte| if self.descending { !byte } else { byte }))
            .collect()
    }

    fn hash(&self, datum: &Datum, seed: u64) -> u64 {
        match datum {
            Datum::Text(text) => xxh3(text.as_bytes(), seed),
            Datum::Binary(bytes) => xxh3(bytes, seed),
            &Datum::Number(value) => {
                let mut bytes = self.sortable(value);
                bytes.resize(bytes.len().max(8), 0);
                xxh3(&bytes, seed)
            }
            _ => xxh3(&[], !seed),
        }
    }
}

pub fn key_of(schema: &Schema, dice: &mut Dice<'_>) -> Vec<KeyField> {
    let all = schema.fields();
    let scalars =
        dice.shuffled(all.len()).into_iter().filter(|&at| !all[at].data_type().is_nested());
    let fields = scalars.take(1 + dice.below(5)).map(|index| KeyField {
        index,
        data_type: all[index].data_type().clone(),
        descending: dice.one_in(2),
        nulls_first: dice.one_in(2),
    });
    fields.collect()
}

fn compare(fields: &[KeyField], [a, b]: [&[Datum]; 2]) -> Ordering {
    let orderings = fields.iter().map(|field| field.compare(&a[field.index], &b[field.index]));
    orderings.fold(Ordering::Equal, Ordering::then)
}

/// Today's key gives an older row the order, the bytes and the hash of the row that it reads as.
pub fn agree_across_versions(
    old: &Subject,
    later: &Later,
    fields: &[KeyField],
    rows: &[Vec<Datum>; 2],
) {
    let [Some(first), Some(second)] = rows.each_ref().map(|row| later.values(&old.schema, row))
    else {
        return;
    };
    let new = Subject::plain(Kind::Contract, later.schema.clone());
    let (today, stored) = (new.tuple_desc(), encode::record(old, &rows[0]));
    let (reader, key) =
        (later.evolution(&today).reader(&old.tuple_desc()).unwrap(), describe(&today, fields));
    let fresh = [&first, &second].map(|row| encode::record(&new, row));
    let (older, [same, other]) = (
        reader.view(&stored).unwrap(),
        fresh.each_ref().map(|row| TupleView::new(&today, row).unwrap()),
    );
    assert_eq!(key.compare(older, other), compare(fields, [&first, &second]));
    assert_eq!((key.compare(same, older), key.hash(older)), (Ordering::Equal, key.hash(same)));
    let mut bytes = Vec::new();
    key.encode(older, &mut bytes).unwrap();
    assert_eq!(
        bytes,
        Vec::from_iter(fields.iter().flat_map(|field| field.encode(&first[field.index])))
    );
}

/// A table, a key of it, and two rows that agree in many fields.
pub fn case(kind: Kind, dice: &mut Dice<'_>) -> (Subject, Vec<KeyField>, [Vec<Datum>; 2]) {
    // Spark's own codings cannot be keys.
    let subject =
        Subject { kind, ..dice.subject(if kind == Kind::Spark { Kind::Fory } else { kind }) };
    let (all, fields) = (subject.schema.fields(), key_of(&subject.schema, dice));
    let a = dice.values(&subject.schema);
    let mut b = a.clone();
    for (datum, field) in b.iter_mut().zip(all) {
        match (dice.below(4), datum) {
            (0, datum) => *datum = dice.datum(field.field_type()),
            (1, Datum::Text(text)) => text.push(dice.pick(&['\0', 'a'])),
            (1, Datum::Binary(bytes)) if *field.data_type() == DataType::Binary => {
                bytes.push(dice.pick(&[0, 255]))
            }
            _ => {}
        }
    }
    (subject, fields, [a, b])
}

pub fn describe<F: Format>(desc: &Desc<F>, fields: &[KeyField]) -> KeyDesc<F> {
    KeyDesc::new(desc, fields.iter().map(|field| (field.index, field.order()))).unwrap()
}

pub fn agree<F: Format>(
    (subject, fields, rows): &(Subject, Vec<KeyField>, [Vec<Datum>; 2]),
    desc: &Desc<F>,
    dice: &mut Dice<'_>,
) {
    let (key, records) =
        (describe(desc, fields), rows.each_ref().map(|row| encode::record(subject, row)));
    let views = records.each_ref().map(|record| View::new(desc, record).unwrap());
    let expected = compare(fields, [&rows[0], &rows[1]]);
    assert_eq!(key.compare(views[0], views[1]), expected);

    let encodings = [0, 1].map(|side| {
        let (view, datums) =
            (views[side], Vec::from_iter(fields.iter().map(|it| rows[side][it.index].clone())));
        let pairs = || fields.iter().zip(&datums);
        let values =
            Vec::from_iter(pairs().map(|(field, datum)| to_value(&field.data_type, datum)));
        let (bytes, len) = (
            Vec::from_iter(pairs().flat_map(|(field, datum)| field.encode(datum))),
            dice.below(fields.len() + 1),
        );
        let [mut whole, mut prefix, mut by_values] = [vec![9], vec![], vec![]];
        key.encode(view, &mut whole).unwrap();
        key.prefix(len).unwrap().encode(view, &mut prefix).unwrap();
        key.encode_values(&values[..len], &mut by_values).unwrap();
        assert!(
            whole[1..] == bytes && prefix == by_values && bytes.starts_with(&prefix),
            "{key:?} {view:?}"
        );
        assert!(record_is(key.decode(&bytes).unwrap().view(), &datums));

        let hash = pairs().fold(0, |seed, (field, datum)| field.hash(datum, seed));
        assert_eq!((key.hash(view), key.hash_values(&values).unwrap()), (hash, hash));
        assert_eq!(
            key.compare_values(views[0], &values).unwrap(),
            [Ordering::Equal, expected][side]
        );
        bytes
    });
    assert_eq!(encodings[0].cmp(&encodings[1]), expected);

    // The second row again, in a table of another format.
    let other = Subject::plain(Kind::Contract, subject.schema.clone());
    let (other_desc, record) = (other.tuple_desc(), encode::record(&other, &rows[1]));
    let join = Join::new(&key, &describe(&other_desc, fields)).unwrap();
    assert_eq!(join.compare(views[0], TupleView::new(&other_desc, &record).unwrap()), expected);

    // Whatever decodes is exactly what its values encode to.
    let mut damaged = encodings[0].clone();
    dice.damage(&mut damaged);
    match key.decode(&damaged) {
        Ok(tuple) => {
            let (values, mut again) =
                (Vec::from_iter(tuple.view().fields().map(|it| it.1.unwrap())), Vec::new());
            key.encode_values(values, &mut again).unwrap();
            assert_eq!(again, damaged);
        }
        Err(error) => assert!(error.offset().unwrap() <= damaged.len() as u64),
    }
}
