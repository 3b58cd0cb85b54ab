//! The quick pass must accept what our builders write, and nothing that the exact pass refuses.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Array, exact, quick};
use crate::layout::{Encoding, Layout, Shape};
use crate::{Builder, CollectionDesc, DataType, Desc, Format, RowDesc, Time, TupleDesc};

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
    for (index, field) in desc.fields().enumerate() {
        match field.data_type() {
            _ if field.is_nullable() && index % 4 == 1 => builder.set_null(index),
            DataType::Text => builder.set(index, texts.next()),
            DataType::Binary => builder.set(index, [0xff_u8; 9]),
            DataType::Bool => builder.set(index, true),
            DataType::Time => builder.set(index, Time::from_micros(1).unwrap()),
            _ => builder.set(index, -1),
        }
        .unwrap();
    }
    let (good, layout): (_, &Layout) = (builder.finish().unwrap(), desc);
    assert!(quick::record(layout, layout.encoding, good), "{layout:?} {script:?}");
    for_each_damage(good, |bytes| {
        if quick::record(layout, layout.encoding, bytes) {
            exact::record(layout, bytes).unwrap();
        }
    });
}

#[test]
fn on_records() {
    let wide = |count, types: &[&str]| {
        let fields = (0..count).zip(types.iter().cycle()).map(|(n, kind)| format!("f{n}:{kind}"));
        fields.collect::<Vec<_>>().join(",")
    };
    let schemas: [String; 6] = [
        wide(3, &["i32?", "bool?"]),
        wide(6, &["text?"]),
        wide(4, &["text", "bool?", "bool"]),
        wide(9, &["text", "text?", "text", "text", "binary"]),
        wide(66, &["i32?", "i32?", "i32?", "i32?", "i32?", "i32?", "i32?", "text?"])
            + ",a:text,b:text",
        wide(65, &["i32?"]) + ",a:binary,b:text",
    ];
    for text in schemas {
        // MuduDB has no bool, and Fory no time of day.
        let (schema, mududb) =
            (text.parse().unwrap(), text.replace("bool", "time").parse().unwrap());
        for script in SCRIPTS {
            assert_passes_agree(&TupleDesc::new(&schema).unwrap(), script);
            assert_passes_agree(&TupleDesc::mududb(&mududb).unwrap(), script);
            assert_passes_agree(&RowDesc::new(&schema).unwrap(), script);
        }
    }
}

#[test]
fn on_arrays() {
    let desc = RowDesc::new(&"a:list<text?>".parse().unwrap()).unwrap();
    let Shape::List(item) = &desc.nodes[0].shape else { unreachable!() };
    let list = CollectionDesc::new(desc.schema().fields()[0].data_type()).unwrap();
    for (len, required) in [(3, true), (3, false), (80, true), (66, false)] {
        for script in &SCRIPTS[..2] {
            // Long lists are mostly empty texts, so that there are few bytes to damage.
            let text = |n: usize| if n % 62 < 4 { script[n % script.len()] } else { "" };
            let items = (0..len).map(|n| (required || n != 1).then(|| text(n)));
            let mut good = Vec::new();
            list.encode(items.collect::<Vec<_>>(), &mut good).unwrap();
            assert!(Array::open(item, Encoding::Fory, &good).unwrap().check_quickly(required));
            for_each_damage(&good, |bytes| {
                if let Ok(array) = Array::open(item, Encoding::Fory, bytes)
                    && array.check_quickly(required)
                {
                    array.check_exactly(required).unwrap();
                }
            });
        }
    }
}
