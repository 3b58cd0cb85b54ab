//! Any schema and projection in every format, with damaged and arbitrary records: the verdict and
//! every value are the naive checker's. Each input makes its own schema, so this target is slow.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tupleview::{CollectionDesc, ListView, MapView};
use tupleview_fuzz::{Kind, properties};

/// A list or a map as a root: its shortcuts agree with its iterator.
fn read_as_root(bytes: &[u8]) {
    static ROOTS: LazyLock<[CollectionDesc; 2]> = LazyLock::new(|| {
        ["list<i32?>", "map<text,i64?>"]
            .map(|text| CollectionDesc::new(&text.parse().unwrap()).unwrap())
    });
    if let Ok(list) = ListView::<Option<i32>>::new(&ROOTS[0], bytes) {
        let slice = list.as_slice().map(|items| items.iter().map(|item| item.get()).collect());
        assert_eq!(slice.ok(), list.iter().unwrap().collect::<Option<Vec<_>>>());
    }
    let Ok(map) = MapView::<&str, Option<i64>>::new(&ROOTS[1], bytes) else { return };
    let found = map.get("a");
    if let Ok(entries) = map.iter() {
        let entries: Vec<_> = entries.collect();
        let values: Vec<_> =
            entries.iter().filter(|entry| entry.0 == "a").map(|entry| entry.1).collect();
        assert!(found.unwrap().map_or(values.is_empty(), |value| values.contains(&value)));
        let mut copy = Vec::new();
        ROOTS[1].encode(map, &mut copy).unwrap();
        assert!(
            MapView::<&str, Option<i64>>::new(&ROOTS[1], &copy)
                .unwrap()
                .iter()
                .unwrap()
                .eq(entries)
        );
    }
}

fuzz_target!(|input: &[u8]| {
    let kind = Kind::ALL[usize::from(input.last().copied().unwrap_or(0)) % Kind::ALL.len()];
    properties::any_bytes_get_the_models_verdict(kind, input);
    let mut stream = tupleview::spark::Messages::new(input);
    let framed: usize = stream.by_ref().flatten().map(|row| 4 + row.len()).sum();
    assert_eq!(framed + stream.remainder().len(), input.len());
    read_as_root(input);
});
