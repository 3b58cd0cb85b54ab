//! The quick pass must accept what our builders write, and nothing that the exact pass refuses.

#[path = "../../tests/common/model/mod.rs"]
mod model;

use model::generate::Dice;
use model::{Kind, encode};

use super::{Array, Borrowed, Checked, Expected, Handle, exact, quick};
use crate::format::fory;
use crate::layout::Shape;
use crate::{Builder, CollectionDesc, DataType, Decimal, Desc, Format, RowDesc, Time, TupleDesc};

/// The texts that fields take by turns. A word's worth leaves no padding in a Fory row.
const SCRIPTS: [&[&str]; 4] = [
    &["ab", "", "12345678"],
    &["日本", "é", "ab", "", "語éé!"],
    &["éééé"],
    &["é", "a text that is longer than one window of the quick pass"],
];

/// Calls `visit` with `good` after each of many small changes.
fn for_each_damage(good: &[u8], mut visit: impl FnMut(&[u8])) {
    let mut bytes = good.to_vec();
    for at in 0..good.len() {
        visit(&good[..at]);
        for flip in [1, 2, 8, 0x40, 0x80] {
            bytes[at] ^= flip;
            visit(&bytes);
            bytes[at] = good[at];
        }
        // The same bit of two bytes of a bitmap.
        if let Some(pair) = bytes.get_mut(at..at + 2) {
            pair.iter_mut().for_each(|byte| *byte ^= 1);
            visit(&bytes);
            bytes.copy_from_slice(good);
        }
    }
    // Three neighbouring offsets and lengths, which moves the border between two values.
    for at in (0..good.len().saturating_sub(8)).step_by(4) {
        for steps in 0..27_u8 {
            for (word, step) in [steps % 3, steps / 3 % 3, steps / 9].into_iter().enumerate() {
                bytes[at + 4 * word] = good[at + 4 * word].wrapping_add(step).wrapping_sub(1);
            }
            visit(&bytes);
        }
        bytes.copy_from_slice(good);
    }
}

fn assert_passes_agree<F: Format>(desc: &Desc<F>, script: &[&str]) {
    let (mut builder, mut texts) = (Builder::new(desc), script.iter().cycle());
    let mut row = builder.start();
    for (index, field) in desc.fields().enumerate() {
        match field.data_type() {
            _ if field.is_nullable() && index % 4 == 1 => row.set_null(index),
            DataType::Text => row.set(index, texts.next()),
            DataType::Binary => row.set(index, [0xff_u8; 9]),
            DataType::Bool => row.set(index, true),
            DataType::Time => row.set(index, Time::from_micros(1).unwrap()),
            DataType::Decimal { .. } => row.set(index, Decimal::new(-999, 1).unwrap()),
            _ => row.set(index, -1),
        }
        .unwrap();
    }
    assert_passes_agree_around(desc, row.finish().unwrap());
}

fn is_quick<F: Format>(desc: &Desc<F>, bytes: &[u8]) -> bool {
    quick::record(Borrowed::<F>::new(desc, 0), bytes)
}

fn assert_passes_agree_around<F: Format>(desc: &Desc<F>, good: &[u8]) {
    assert!(is_quick(desc, good), "{desc:?} {good:02x?}");
    for_each_damage(good, |bytes| {
        if is_quick(desc, bytes) {
            exact::record(desc, bytes)
                .unwrap_or_else(|error| panic!("{error}: {desc:?} {bytes:02x?}"));
        }
    });
}

/// Also a projection of each, and the structs nested in it, whose scalars can have slots.
#[test]
fn on_random_schemas_of_every_type() {
    fn with_projection<F: Format>(desc: &Desc<F>, good: &[u8], random: &mut fastrand::Rng) {
        assert_passes_agree_around(desc, good);
        let names = desc.schema().fields().iter().map(|field| field.name());
        assert_passes_agree_around(&desc.project(names.filter(|_| random.bool())).unwrap(), good);
        let view = crate::View::new(desc, good).unwrap();
        for field in desc.fields().filter(|field| matches!(field.data_type(), DataType::Struct(_)))
        {
            let nested = desc.nested(field.name()).unwrap();
            if let Some(bytes) =
                view.raw(field.name()).unwrap().filter(|_| !nested.rules().starts_with_size())
            {
                assert_passes_agree_around(&nested, bytes);
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for kind in Kind::ALL.repeat(150) {
        let input: Vec<u8> = (0..random.usize(20..400)).map(|_| random.u8(..)).collect();
        let mut dice = Dice(&input);
        let subject = dice.subject(kind);
        let good = encode::record(&subject, &dice.values(&subject.schema));
        match kind {
            _ if good.len() > 400 => {}
            Kind::Spark => with_projection(&subject.spark_desc(), &good, &mut random),
            Kind::Fory => with_projection(&subject.row_desc(), &good, &mut random),
            _ => with_projection(&subject.tuple_desc(), &good, &mut random),
        }
    }
}

#[test]
fn a_real_mududb_file_is_settled_by_the_quick_pass() {
    use crate::file::ReadOptions;

    let table = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb/all_types");
    let layout: serde_json::Value =
        std::fs::read_to_string(table.join("layout.json")).unwrap().parse().unwrap();
    let (file, fields) = (&layout["value"]["file"], layout["value"]["fields"].as_array().unwrap());
    let schema = crate::Schema::new(fields.iter().map(|field| {
        let data_type = field["type"].as_str().unwrap().parse().unwrap();
        let field_type = crate::FieldType::new(data_type, field["nullable"] == true);
        crate::Field::new(field["name"].as_str().unwrap(), field_type)
    }));
    let bits = fields.iter().map(|field| field["null_bit"].as_u64().map(|bit| bit as u32));
    let options = crate::TupleOptions::new().dialect(crate::Dialect::MuduDb).null_bits(bits);
    let desc = TupleDesc::with_options(&schema.unwrap(), &options).unwrap();
    let file = ReadOptions::bare(&desc).open(table.join(file.as_str().unwrap())).unwrap();
    let quick_rows = file.scan().filter(|row| is_quick(&desc, row.as_ref().unwrap().as_bytes()));
    assert_eq!(quick_rows.count() as u64, file.row_count().unwrap());
}

#[test]
fn on_records() {
    let wide = |count, types: &[&str]| {
        let fields = (0..count).zip(types.iter().cycle()).map(|(n, kind)| format!("f{n}:{kind}"));
        fields.collect::<Vec<_>>().join(",")
    };
    let schemas: [String; 9] = [
        wide(7, &["decimal(3,1)", "decimal(3,1)?", "decimal(18,1)", "decimal(19,1)?", "text"]),
        // The null bits of neighbouring slots lie far apart.
        "a:decimal(3,1)?,".to_owned() + &wide(33, &["i32?"]) + ",b:decimal(3,1)?,c:text",
        wide(3, &["i32?", "bool?"]),
        wide(6, &["text?"]),
        wide(19, &["text", "decimal(3,1)?", "text?", "time?", "decimal(3,1)"]),
        wide(4, &["text", "bool?", "bool"]),
        wide(9, &["text", "text?", "text", "text", "binary"]),
        wide(66, &["i32?", "i32?", "i32?", "i32?", "i32?", "i32?", "i32?", "text?"])
            + ",a:text,b:text",
        wide(65, &["i32?"]) + ",a:binary,b:text",
    ];
    for text in schemas {
        // MuduDB has no bool, and Fory no time of day or decimal.
        let (schema, mududb) =
            (text.parse().unwrap(), text.replace("bool", "time").parse().unwrap());
        let row = text.replace("time", "bool");
        let decimals = ["decimal(3,1)", "decimal(18,1)", "decimal(19,1)"];
        let row = decimals
            .iter()
            .fold(row, |row, decimal| row.replace(decimal, "binary"))
            .parse()
            .unwrap();
        for script in SCRIPTS {
            assert_passes_agree(&TupleDesc::new(&schema).unwrap(), script);
            assert_passes_agree(&TupleDesc::mududb(&mududb).unwrap(), script);
            assert_passes_agree(&RowDesc::new(&row).unwrap(), script);
        }
    }
}

#[test]
fn on_arrays() {
    let desc = RowDesc::new(&"a:list<text?>".parse().unwrap()).unwrap();
    let Shape::List(item) = &desc.nodes()[0].shape else { unreachable!() };
    let list = CollectionDesc::new(desc.schema().fields()[0].data_type()).unwrap();
    for (len, required) in [(3, true), (3, false), (8, true), (9, false), (80, true), (66, false)] {
        for script in &SCRIPTS[..2] {
            // Long lists are mostly empty texts, so that there are few bytes to damage.
            let text = |n: usize| if n % 62 < 4 { script[n % script.len()] } else { "" };
            let items = (0..len).map(|n| (required || n != 1).then(|| text(n)));
            let mut good = Vec::new();
            list.encode(items.collect::<Vec<_>>(), &mut good).unwrap();
            assert!(Array::open(item, fory::RULES, &good, 0).unwrap().check_quickly(required));
            for_each_damage(&good, |bytes| {
                if let Ok(array) = Array::open(item, fory::RULES, bytes, 0)
                    && array.check_quickly(required)
                {
                    array.check_exactly(required).unwrap();
                }
            });
        }
    }
}

#[test]
fn on_arrays_of_scalars_with_a_range() {
    let (time, decimal) =
        (Time::from_micros(86_399_999_999).unwrap(), Decimal::new(-999, 1).unwrap());
    let cases: [(&str, &dyn crate::ToField); 4] = [
        ("bool", &[true, false, true]),
        ("time", &[time; 2]),
        ("decimal(3,1)", &[decimal; 2]),
        ("i128", &[1_i128; 2]),
    ];
    for (item_type, items) in cases {
        let schema = format!("a:list<{item_type}>").parse().unwrap();
        for desc in [TupleDesc::new(&schema), TupleDesc::mududb(&schema)].iter().flatten() {
            let (Shape::List(item), rules) = (&desc.nodes()[0].shape, desc.rules().nested()) else {
                unreachable!()
            };
            let tuple = Builder::new(desc).set(0, items).unwrap().finish_owned().unwrap();
            let good = tuple.view().raw(0).unwrap().unwrap();
            assert!(Array::open(item, rules, good, 0).unwrap().check_quickly(true), "{desc:?}");
            for_each_damage(good, |bytes| {
                if let Ok(array) = Array::open(item, rules, bytes, 0)
                    && array.check_quickly(true)
                {
                    array.check_exactly(true).unwrap();
                }
            });
        }
    }
}

#[test]
fn several_handles_unlock_only_what_they_were_proven_for() {
    use super::{Expectations, Handles};
    use crate::format::Kind::Number;

    const WORD: Expected = Expected::of(Number(8));
    let fields = Vec::from_iter((0..14).map(|n| format!("f{n}:i64"))).join(",");
    let [desc, other] = [(); 2].map(|()| TupleDesc::new(&fields.parse().unwrap()).unwrap());
    let each = Vec::from_iter((0..14).map(|index| Handle::new(&desc, index, WORD).unwrap()));
    let handles = Handles::new(&desc, &each, Expectations::new(&[WORD; 14]));
    let unlocks = |layout: &TupleDesc, expected: Vec<Expected>| {
        let expected = Expectations::new(expected.leak());
        handles.unlock::<crate::TupleFormat, _, _>(
            layout.id(),
            expected,
            (),
            |(), _| true,
            |()| false,
        )
    };
    assert!(unlocks(&desc, vec![WORD; 14]) && !unlocks(&other, vec![WORD; 14]));
    assert!(!unlocks(&desc, vec![WORD; 15]));
    for at in 0..14 {
        for wrong in [WORD.or_null(), Expected::of(Number(16)), Expected::PRESENT] {
            assert!(!unlocks(
                &desc,
                Vec::from_iter((0..14).map(|n| if n == at { wrong } else { WORD }))
            ));
        }
    }
}

#[test]
fn a_handle_unlocks_only_what_it_was_proven_for() {
    use crate::format::Kind::{Bool, Decimal, Number, Text, Time};

    let desc =
        TupleDesc::new(&"a:bool, b:time, c:decimal(3,1), d:text, e:u8, f:i64".parse().unwrap())
            .unwrap();
    let mut builder = Builder::new(&desc);
    let mut row = builder.start();
    row.set(0, true).unwrap().set(1, crate::Time::from_micros(0).unwrap()).unwrap();
    let bytes = row
        .set(2, crate::Decimal::new(0, 1).unwrap())
        .unwrap()
        .set(3, "")
        .unwrap()
        .set(4, 0)
        .unwrap()
        .set(5, 0)
        .unwrap()
        .finish()
        .unwrap();
    let record = Checked::new(Borrowed::<crate::TupleFormat>::new(&desc, 0), bytes).unwrap();
    let kinds = [Bool, Time, Decimal, Text, Number(1), Number(8)].map(Expected::of);
    let all =
        Vec::from_iter(kinds.iter().chain([&Expected::PRESENT]).flat_map(|&it| [it, it.or_null()]));
    for (index, made_for) in (0..6).flat_map(|index| (0..all.len()).map(move |at| (index, at))) {
        let handle = Handle::new(&desc, index, all[made_for]).unwrap();
        let is_true = [index, kinds.len()].contains(&(made_for / 2));
        for (asked_for, &expected) in all.iter().enumerate() {
            let unlocks = record.read_by(&handle, expected, |_| ()).is_ok();
            // The layout's own route proves what the handle does not.
            let holds = [index, kinds.len()].contains(&(asked_for / 2));
            assert_eq!(unlocks, holds, "{index}: {made_for} and {asked_for}");
            let is_proven = handle.proves(&desc, desc.rules(), expected);
            assert_eq!(is_proven, is_true && asked_for == made_for);
        }
    }
}
