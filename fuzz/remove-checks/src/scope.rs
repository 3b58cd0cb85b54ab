//! Which code faces bad bytes, and which fuzz targets reach it.

pub struct Part {
    /// Its row in the table of results.
    pub name: &'static str,
    /// The starts of its paths under `src/`. A file belongs to the first part that has it.
    pub paths: &'static [&'static str],
    pub targets: &'static [&'static str],
}

pub const PARTS: [Part; 7] = [
    Part { name: "Rows: the quick pass", paths: &["check/quick/"], targets: &["validator"] },
    Part {
        name: "Rows: the exact pass, lists and maps",
        paths: &[
            "check/array",
            "check/cell",
            "check/deep",
            "check/exact",
            "check/peek",
            "check/record",
            "check/variant",
        ],
        targets: &["validator"],
    },
    Part {
        name: "Slotted pages",
        paths: &["page/layout", "page/raw", "page/view"],
        targets: &["page"],
    },
    Part { name: "Commits", paths: &["file/format/commit"], targets: &["commit"] },
    Part {
        name: "Files of version 3",
        paths: &["file/format/array", "file/format/dense"],
        targets: &["file_v3", "file_large"],
    },
    Part {
        name: "Bare files, and versions 1 and 2",
        paths: &["file/format/bare", "file/format/slotted", "file/format/tree"],
        targets: &["file_v2", "file_v1", "file_bare"],
    },
    Part {
        name: "What all versions share",
        paths: &["file/format/"],
        targets: &["file_v3", "file_v2", "file_bare", "file_large"],
    },
];

/// The functions whose `bool` is a verdict on bytes.
pub const PREDICATES: &[&str] = &[
    "are_utf8",
    "are_valid",
    "check_quickly",
    "fills_its_slot",
    "has_sound_offsets",
    "holds",
    "inline_items",
    "is_before",
    "is_decimal",
    "is_other_scalar",
    "is_regular",
    "meets",
    "run",
    "run_plan",
    "sized_items",
    "tiny_record_is_good",
    "words_are_good",
];

/// Tests that look like checks, but refuse no bytes: they choose between ways that are both right,
/// or test what the program asks for. Each entry has a file, and a function or the start of a test.
pub const NOT_CHECKS: &[(&str, &[&str])] = &[
    (
        "check/array.rs",
        &["plain_numbers", "read_next", "required", "self.item.null_is_empty", "expected."],
    ),
    ("check/cell.rs", &["decimal_or_zero"]),
    ("check/deep.rs", &["layout.stores"]),
    ("check/exact.rs", &["layout.stores"]),
    ("check/peek.rs", &["self.proves"]),
    ("check/record.rs", &["Checked::new(Borrowed"]),
    ("check/variant.rs", &["is_null"]),
    ("file/format/ahead.rs", &["guess_page"]),
    ("file/format/array.rs", &["items > 0"]),
    ("file/format/columns.rs", &["new_id"]),
    ("file/format/commit.rs", &["flags & 2"]),
    ("file/format/dense.rs", &["first_place"]),
    ("file/format/frame.rs", &["kind ==", "of_start"]),
    ("file/format/index.rs", &["probe", "next", "seek_near"]),
    ("file/format/outline.rs", &["data_span"]),
    ("file/format/slotted.rs", &["checksums", "fault.page()"]),
    ("file/format/walk.rs", &["matches!"]),
    ("page/layout.rs", &["previous", "next"]),
    ("page/raw.rs", &["older_header"]),
    ("page/view.rs", &["position"]),
];
