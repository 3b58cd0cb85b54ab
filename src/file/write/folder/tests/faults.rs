//! A failure, a crash and a power cut at each operation of each kind of commit.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use super::{Pairs, desc, names_in, pairs_of, write_as};
use crate::Result;
use crate::file::storage::disk::hook;
use crate::file::tests::failing_at;
use crate::file::{Dataset, FolderWriter, ReadOptions, WriteMode, WriteOptions};

const SCHEMA: &str = "k:i32, v:i64, spare:text?";

type Step = fn(&Path) -> Result<()>;

fn write(folder: &Path, mode: WriteMode, rows: &[(i64, i64)]) -> Result<()> {
    write_as(&FolderWriter::open(folder)?, mode, SCHEMA, rows)
}

fn plain_file(path: &Path, key: i64) -> Result<()> {
    let (desc, options) = (desc(SCHEMA), WriteOptions::new().key(["k"]));
    let mut writer = options.stream(Vec::new(), &desc)?;
    writer.push_bytes(crate::TupleBuilder::new(&desc).set(0, key)?.set(1, 0)?.finish()?)?;
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, writer.into_inner()?).unwrap();
    Ok(())
}

fn three_parts(folder: &Path) -> Result<()> {
    (0..3).try_for_each(|n| write(folder, WriteMode::Append, &[(2 * n, 0), (2 * n + 1, 0)]))
}

fn with_staged_files(folder: &Path) -> Result<()> {
    three_parts(folder)?;
    (8..10).try_for_each(|key| plain_file(&folder.join(format!("_staging/{key}.tv")), key))
}

fn add_staged(folder: &Path, mode: WriteMode) -> Result<()> {
    FolderWriter::open(folder)?
        .add_files(mode, &["_staging/8.tv", "_staging/9.tv"].map(|it| folder.join(it)))
}

/// Each has a name, what comes before it, and the change.
const KINDS: [(&str, Step, Step); 11] = [
    ("first append", |_| Ok(()), |folder| write(folder, WriteMode::Append, &[(9, 9)])),
    (
        "take-in",
        |folder| (0..2).try_for_each(|n| plain_file(&folder.join(format!("part-{n}.tv")), n)),
        |folder| write(folder, WriteMode::Upsert, &[(1, 9)]),
    ),
    ("append", three_parts, |folder| write(folder, WriteMode::Append, &[(9, 9)])),
    ("wider key", three_parts, |folder| {
        write_as(&FolderWriter::open(folder)?, WriteMode::Append, "k:i64, v:i64", &[(1 << 40, 9)])
    }),
    ("add_files", with_staged_files, |folder| add_staged(folder, WriteMode::Append)),
    ("replace_files", with_staged_files, |folder| add_staged(folder, WriteMode::Overwrite)),
    ("upsert", three_parts, |folder| write(folder, WriteMode::Upsert, &[(1, 9), (4, 9), (9, 9)])),
    ("delete", three_parts, |folder| {
        FolderWriter::open(folder)?.delete([(0,), (1,), (4,)]).map(drop)
    }),
    ("compact", three_parts, |folder| FolderWriter::open(folder)?.compact()),
    ("alter", three_parts, |folder| FolderWriter::open(folder)?.alter(&["spare"], &[("v", "w")])),
    (
        "vacuum",
        |folder| three_parts(folder).and_then(|()| FolderWriter::open(folder)?.compact()),
        |folder| Dataset::open(folder)?.vacuum(Duration::ZERO).map(drop),
    ),
];

/// The schema, the rows and the number of parts, unless the folder holds no table.
type State = Option<(String, Pairs, usize)>;

/// Also checks that each version which is listed is whole.
fn state_of(folder: &Path) -> State {
    let table = match Dataset::open(folder) {
        Err(error) if !folder.exists() || error.to_string().contains("holds no .tv file") => {
            return None;
        }
        table => table.unwrap(),
    };
    for version in table.history().unwrap() {
        let earlier = ReadOptions::new().version(version.number).reader(folder).unwrap();
        earlier.verify().try_for_each(Err).unwrap();
    }
    Some((table.schema().to_string(), pairs_of(&table).unwrap(), table.files().len()))
}

/// The table takes another commit, and `vacuum` then leaves nothing but that version.
fn check_recovery(folder: &Path) {
    let rows = state_of(folder).map_or(0, |(_, rows, _)| rows.len());
    let writer = FolderWriter::open(folder).unwrap();
    let schema = writer.schema().map_or(SCHEMA.into(), ToString::to_string);
    write_as(&writer, WriteMode::Append, &schema, &[(100, 0)]).unwrap();
    drop(writer);
    let table = Dataset::open(folder).unwrap();
    table.vacuum(Duration::ZERO).unwrap();
    // The first may have made a commit, to forget the files that were taken in.
    table.vacuum(Duration::ZERO).unwrap();
    assert_eq!(pairs_of(&table).unwrap().len(), rows + 1);
    assert_eq!(names_in(folder).len(), table.files().len() + 2, "{:?}", names_in(folder));
}

#[test]
fn whichever_operation_fails_the_table_is_as_before_or_as_after_and_the_error_says_which() {
    for (kind, prepare, change) in KINDS {
        let run = |failure| {
            let home = tempfile::tempdir().unwrap();
            let folder = home.path().join("t");
            prepare(&folder).unwrap();
            let before = state_of(&folder);
            (failing_at(failure, || change(&folder)), before, folder, home)
        };
        let (_, before, folder, _home) = run(usize::MAX);
        let (after, mut failures) = (state_of(&folder), 0);
        assert!(after != before || kind == "vacuum", "{kind}");
        for failure in 0..count_operations(prepare, change) {
            let (outcome, _, folder, _home) = run(failure);
            let message = outcome.as_ref().err().map(ToString::to_string);
            let is_done = message
                .as_ref()
                .is_none_or(|it| it.contains("is committed") || it.contains("are committed"));
            assert_eq!(
                &state_of(&folder),
                if is_done { &after } else { &before },
                "{kind}: {message:?}"
            );
            assert!(
                !names_in(&folder).iter().any(|name| name.starts_with('.')),
                "{kind}: {message:?}"
            );
            if kind.ends_with("_files") && !is_done {
                assert_eq!(names_in(&folder.join("_staging")), ["8.tv", "9.tv"]);
            }
            check_recovery(&folder);
            failures += usize::from(outcome.is_err());
        }
        assert!(failures >= 10, "{kind}: {failures}");
    }
}

fn count_operations(prepare: Step, change: Step) -> usize {
    let (home, count) = (tempfile::tempdir().unwrap(), Rc::new(RefCell::new(0)));
    prepare(&home.path().join("t")).unwrap();
    let counter = Rc::clone(&count);
    hook::during(
        move |_, _| {
            *counter.borrow_mut() += 1;
            Ok(())
        },
        || change(&home.path().join("t")),
    )
    .unwrap();
    count.take()
}

/// The files of a folder, by name: the number of each on its disk, and its bytes.
type Image = BTreeMap<String, (u64, Vec<u8>)>;

/// What is sure to survive a power cut, beside all the states that one could leave.
#[derive(Default)]
struct Disk {
    durable_names: Image,
    /// The bytes that each file had when it was last synced.
    durable_bytes: BTreeMap<u64, Vec<u8>>,
    outcomes: BTreeSet<BTreeMap<String, Vec<u8>>>,
}

fn image_of(folder: &Path) -> Image {
    let read = |name: String| {
        let path = folder.join(&name);
        (name, (fs::metadata(&path).unwrap().ino(), fs::read(path).unwrap()))
    };
    names_in(folder).into_iter().map(read).collect()
}

impl Disk {
    /// A crash leaves all that was done. A power cut may also undo any one change of a name since the
    /// folder was synced, or all but one, and it cuts each file that was not synced.
    fn crash(&mut self, folder: &Path) {
        let now = image_of(folder);
        self.outcomes
            .insert(now.iter().map(|(name, (_, bytes))| (name.clone(), bytes.clone())).collect());
        let names: BTreeSet<_> = now.keys().chain(self.durable_names.keys()).collect();
        let changed = names
            .iter()
            .filter(|&&name| now.contains_key(name) != self.durable_names.contains_key(name));
        for (odd, is_odd_one_kept) in
            changed.map(Some).chain([None]).flat_map(|it| [(it, true), (it, false)])
        {
            let survivor = |name: &&String| {
                let image =
                    if (Some(name) == odd) == is_odd_one_kept { &now } else { &self.durable_names };
                let (number, bytes) = image.get(*name)?;
                let is_whole = self.durable_bytes.get(number) == Some(bytes);
                Some((
                    (*name).clone(),
                    bytes[..if is_whole { bytes.len() } else { bytes.len() / 2 }].to_vec(),
                ))
            };
            self.outcomes.insert(names.iter().filter_map(survivor).collect());
        }
    }

    fn sync(&mut self, action: &str, path: &Path) {
        if action.starts_with("sync the folder") {
            self.durable_names = image_of(path);
        } else if ["sync the file", "bring the file into the folder"].contains(&action) {
            self.durable_bytes.insert(fs::metadata(path).unwrap().ino(), fs::read(path).unwrap());
        }
    }
}

fn restored(files: &BTreeMap<String, Vec<u8>>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

#[test]
fn a_crash_or_a_power_cut_at_any_point_leaves_the_table_as_before_or_as_after() {
    for (kind, prepare, change) in KINDS {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().canonicalize().unwrap().join("t");
        prepare(&folder).unwrap();
        let (before, durable_names) = (state_of(&folder), image_of(&folder));
        let durable_bytes = durable_names.values().cloned().collect();
        let disk = Rc::new(RefCell::new(Disk { durable_names, durable_bytes, ..Disk::default() }));
        let (watcher, watched) = (Rc::clone(&disk), folder.clone());
        let watch = move |action, path: &Path| {
            watcher.borrow_mut().crash(&watched);
            watcher.borrow_mut().sync(action, path);
            Ok(())
        };
        hook::during(watch, || change(&folder)).unwrap();
        let (after, mut disk) = (state_of(&folder), disk.take());
        let during = std::mem::take(&mut disk.outcomes);
        assert!(during.len() >= 4, "{kind}");
        for files in &during {
            let copy = restored(files);
            let state = state_of(copy.path());
            assert!(state == before || state == after, "{kind}: {:?}", files.keys());
            check_recovery(copy.path());
        }
        // Once the call has returned, no power cut undoes it.
        disk.crash(&folder);
        disk.outcomes
            .iter()
            .for_each(|files| assert_eq!(state_of(restored(files).path()), after, "{kind}"));
    }
}
