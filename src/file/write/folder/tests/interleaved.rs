//! Writers that interrupt each other between any two operations, against a list of rows in memory.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::{Pairs, pairs_of, write_as};
use crate::file::storage::disk::hook;
use crate::file::{Dataset, FolderWriter, WriteMode, WriteOptions};
use crate::{ErrorKind, Result};

const KEYS: i64 = 24;

/// The table as it should be. A change enters it at the moment that its commit gets its name.
struct World {
    folder: PathBuf,
    dice: RefCell<fastrand::Rng>,
    rows: RefCell<Pairs>,
    columns: RefCell<Vec<String>>,
    serial: Cell<i64>,
    interruptions: Cell<u32>,
}

#[derive(Clone, Debug)]
enum Change {
    Append(Pairs, Option<String>),
    Upsert(Pairs),
    Delete(Vec<i64>),
    Compact,
    /// Reads all the rows, and overwrites the table with them.
    CompactByHand,
    Drop(String),
    Vacuum,
}

impl World {
    fn any_change(&self) -> Change {
        let (dice, serial) =
            (&mut *self.dice.borrow_mut(), self.serial.replace(self.serial.get() + 10));
        let rows = Vec::from_iter((0..dice.i64(1..4)).map(|n| (dice.i64(0..KEYS), serial + n)));
        match dice.u8(0..12) {
            0..3 => Change::Append(rows, dice.bool().then(|| format!("c{serial}"))),
            3..6 => Change::Upsert(rows),
            6 => Change::Delete(rows.into_iter().map(|(key, _)| key).collect()),
            7 => Change::Compact,
            8 => Change::CompactByHand,
            9 => dice.choice(self.columns.borrow().clone()).map_or(Change::Compact, Change::Drop),
            _ => Change::Vacuum,
        }
    }

    fn expect(&self, change: &Change) {
        let (rows, columns) = (&mut *self.rows.borrow_mut(), &mut *self.columns.borrow_mut());
        match change {
            Change::Append(new, column) => {
                rows.extend(new);
                columns.extend(column.clone());
            }
            Change::Upsert(new) => {
                let new = BTreeMap::from_iter(new.iter().copied());
                rows.retain(|(key, _)| !new.contains_key(key));
                rows.extend(new);
            }
            Change::Delete(keys) => rows.retain(|(key, _)| !keys.contains(key)),
            Change::Drop(column) => columns.retain(|name| name != column),
            Change::Compact | Change::CompactByHand | Change::Vacuum => {}
        }
    }

    fn make(&self, change: &Change) -> Result<()> {
        let writer = || FolderWriter::open(&self.folder);
        match change {
            Change::Append(rows, column) => {
                let more = column.as_ref().map_or(String::new(), |name| format!(", {name}:i8?"));
                write_as(&writer()?, WriteMode::Append, &format!("k:i64, v:i64{more}"), rows)
            }
            Change::Upsert(rows) => write_as(&writer()?, WriteMode::Upsert, "k:i64, v:i64", rows),
            Change::Delete(keys) => writer()?.delete(keys.iter().map(|&key| (key,))).map(drop),
            Change::Compact => writer()?.compact(),
            Change::CompactByHand => {
                let table = Dataset::open(&self.folder)?;
                let rows = pairs_of(&table)?;
                write_as(&table.writer()?, WriteMode::Overwrite, &table.schema().to_string(), &rows)
            }
            Change::Drop(column) => writer()?.alter(&[column], &[]),
            Change::Vacuum => Dataset::open(&self.folder)?.vacuum(Duration::ZERO).map(drop),
        }
    }

    /// Makes one change, and lets others happen in the middle of it.
    fn step(self: &Rc<Self>, depth: u32) {
        let (change, has_entered) = (self.any_change(), Rc::new(Cell::new(false)));
        let (world, own, entered, mut named) =
            (Rc::clone(self), change.clone(), Rc::clone(&has_entered), false);
        let interrupt = move |action: &str, _: &Path| {
            // The folder is synced right after a commit has won its name.
            if std::mem::replace(&mut named, action == "name the commit")
                && action.starts_with("sync")
            {
                world.expect(&own);
                entered.set(true);
            }
            if depth < 2 && world.dice.borrow_mut().u8(0..24) == 0 {
                world.interruptions.set(world.interruptions.get() + 1);
                world.step(depth + 1);
            }
            Ok(())
        };
        match (hook::during(interrupt, || self.make(&change)), &change) {
            (Ok(()), Change::Append(..) | Change::Upsert(_)) => assert!(has_entered.get()),
            (Ok(()), _) => {}
            (Err(error), Change::CompactByHand)
                if matches!(error.kind(), ErrorKind::Conflict(_)) => {}
            (Err(error), Change::CompactByHand)
                if error.to_string().contains("vacuum has removed") => {}
            (Err(error), Change::Drop(_)) if *error.kind() == ErrorKind::UnknownField => {}
            (Err(error), _) => panic!("{change:?}: {error}"),
        }
        self.check(&change);
    }

    fn check(&self, change: &Change) {
        let table = hook::during(|_, _| Ok(()), || Dataset::open(&self.folder)).unwrap();
        let (mut found, mut expected) = (pairs_of(&table).unwrap(), self.rows.borrow().clone());
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected, "after {change:?}");
        let names = table.schema().fields()[2..].iter().map(|field| field.name().to_owned());
        let sorted = |names: Vec<String>| std::collections::BTreeSet::from_iter(names);
        assert_eq!(
            sorted(names.collect()),
            sorted(self.columns.borrow().clone()),
            "after {change:?}"
        );
        for key in 0..KEYS {
            let count = expected.iter().filter(|(own, _)| *own == key).count();
            assert_eq!(table.find((key,)).unwrap().map(Result::unwrap).count(), count);
        }
    }
}

#[test]
fn writers_that_interrupt_each_other_leave_what_their_commits_say_in_order() {
    let mut interruptions = 0;
    for seed in 0..std::env::var("TUPLEVIEW_SEEDS").map_or(12, |seeds| seeds.parse().unwrap()) {
        let home = tempfile::tempdir().unwrap();
        let world = Rc::new(World {
            folder: home.path().into(),
            dice: fastrand::Rng::with_seed(seed).into(),
            rows: RefCell::default(),
            columns: RefCell::default(),
            serial: Cell::default(),
            interruptions: Cell::default(),
        });
        world.make(&Change::Append(Vec::new(), None)).unwrap();
        (0..20).for_each(|_| world.step(0));
        interruptions += world.interruptions.get();
    }
    assert!(interruptions > 200, "{interruptions}");
}

#[test]
fn a_compaction_that_loses_to_an_overwrite_keeps_the_rows_that_both_have() -> Result<()> {
    let (home, desc, options) =
        (tempfile::tempdir().unwrap(), super::desc("k:u8, v:u8"), WriteOptions::new());
    options.append(&home, &desc)?.finish()?;
    let mut overwrite =
        Some(FolderWriter::open(&home)?.rows(WriteMode::Overwrite, &options, &desc)?);
    for row in [[1, 2], [3, 4]] {
        let mut writer = options.append(&home, &desc)?;
        writer.push_bytes(&row).and_then(|_| writer.finish())?;
    }
    let interrupt = move |action: &str, _: &Path| {
        overwrite.take_if(|_| action == "name the commit").map(|writer| writer.finish().unwrap());
        Ok(())
    };
    hook::during(interrupt, || FolderWriter::open(&home)?.compact())?;
    assert_eq!(pairs_of(&Dataset::open(&home)?)?, [(1, 2), (3, 4)]);
    Ok(())
}
