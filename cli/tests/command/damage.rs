//! Every command on files whose bytes are wrong.

use tupleview::file::TupleFile;

use crate::{Folder, assert_has, numbered_csv};

fn damaged(change: impl FnOnce(&mut Vec<u8>)) -> Folder {
    let folder = Folder::packed(numbered_csv(500), &[]);
    let mut bytes = folder.read("t.tv");
    change(&mut bytes);
    folder.write("t.tv", bytes);
    folder
}

#[test]
fn bad_pages_are_named_and_the_rest_is_read() {
    // Each is the high byte of the length of a name.
    let folder = damaged(|bytes| {
        let file = TupleFile::from_bytes(bytes.clone()).unwrap();
        for page in [1, 2].map(|number| file.inspect_page(number).unwrap()) {
            bytes[page.offset as usize + page.records().next().unwrap().start + 7] ^= 0x80;
        }
    });
    folder.run("verify t.tv").says(1, &["page 1, slot 0", "page 2, slot 0"]);
    let per_page = folder.run("cat t.tv").says(1, &["page 1"]).text().lines().count();
    let rest =
        folder.run("cat t.tv --keep-going").says(1, &["page 1", "page 2", "2 faults"]).text();
    assert_has(&rest, &["\"name 0\"", "\"name 499\""]);
    assert!((500 - 2 * per_page..500 - per_page).contains(&rest.lines().count()));

    folder.run("cat t.tv --keep-going -o rest.parquet").says(1, &["2 faults"]);
    folder.run("pack rest.parquet -o rest.tv").ok();
    assert_eq!(folder.run("cat rest.tv").ok(), rest);
    folder.run(&format!("cat t.tv --limit {per_page}")).ok();
    folder.run(&format!("get t.tv {per_page}")).says(1, &["checksum"]);

    let page = folder.run("inspect t.tv --page 1").says(1, &["faults"]).text();
    assert_has(&page, &["SXX", "the page's checksum"]);
    let row = folder.run(&format!("inspect t.tv --row {per_page}")).says(1, &["page 1"]).text();
    assert_has(&row, &["^^", &format!("field    id     {per_page}")]);
}

#[test]
fn the_pages_of_a_file_with_no_root_can_be_looked_at() {
    let folder = damaged(|bytes| bytes.truncate(2 * 4096 + 5));
    folder.run("cat t.tv").says(1, &["cut short"]);
    assert_has(
        &folder.run("inspect t.tv").says(1, &["cut short"]).text(),
        &["does not open", "8.00 KiB"],
    );
    assert_has(&folder.run("inspect t.tv --page 0").says(1, &["cut short"]).text(), &["matches"]);
}

#[test]
fn no_header_or_slot_makes_inspect_panic() {
    let folder = damaged(|_| {});
    let dense = folder.read("t.tv");
    let start =
        TupleFile::from_bytes(dense.clone()).unwrap().inspect_page(0).unwrap().offset as usize;
    let slotted =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../golden/files/v1.tv")).unwrap();
    let places = [(&dense, start..start + 40), (&slotted, 0..84), (&slotted, 4052..4096)];
    for (good, at) in
        places.into_iter().flat_map(|(file, bytes)| bytes.step_by(4).map(move |at| (file, at)))
    {
        let mut bad = good.clone();
        bad[at..at + 4].iter_mut().for_each(|byte| *byte ^= 0xfe);
        folder.write("t.tv", bad);
        folder.run("inspect t.tv --page 0").says(1, &[]);
        folder.run("inspect t.tv --row 0").says(1, &[]);
    }
}
