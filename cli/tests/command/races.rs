//! Real processes that change one table at once, take signals, are killed, or belong to other users.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Folder, numbered_csv};

fn hidden_files(folder: &Folder) -> usize {
    let names = fs::read_dir(folder.path("t")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.as_encoded_bytes().starts_with(b".")).count()
}

#[test]
fn appends_and_upserts_lose_nothing_beside_compaction_and_vacuum() {
    let (folder, is_done) = (&Folder::new(), AtomicBool::new(false));
    folder.load("id,by\n0,0\n", "--append --key id").ok();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                folder.run("compact t").ok();
                folder.run("vacuum t --older-than 0s").ok();
            }
        });
        let writers = Vec::from_iter((1..=4).map(|writer| {
            scope.spawn(move || {
                for turn in 0..8 {
                    let id = 100 * writer + turn;
                    folder.load(&format!("id,c{writer}\n{id},{id}\n"), "--append").ok();
                    folder
                        .load(&format!("id,by\n0,{writer}\n{},{writer}\n", turn + 1), "--upsert")
                        .ok();
                }
            })
        }));
        let outcomes = Vec::from_iter(writers.into_iter().map(|writer| writer.join()));
        is_done.store(true, Relaxed);
        outcomes.into_iter().for_each(Result::unwrap);
    });
    let rows = folder.run("cat t").ok();
    let rows = Vec::from_iter(rows.lines().map(|line| line.parse::<serde_json::Value>().unwrap()));
    let ids = BTreeSet::from_iter(rows.iter().map(|row| row["id"].as_u64().unwrap()));
    assert_eq!((rows.len(), ids.len()), (9 + 32, 9 + 32));
    for (row, id) in
        rows.iter().map(|row| (row, row["id"].as_u64().unwrap())).filter(|it| it.1 >= 100)
    {
        assert_eq!(row[format!("c{}", id / 100)], id);
    }
    folder.run("verify t").ok();
}

#[test]
fn a_writer_that_is_stopped_or_killed_at_any_time_harms_no_one() {
    let folder = Folder::new();
    folder.load(&numbered_csv(2000), "--append --key id").ok();
    let upsert = |turn: u32| {
        folder.write(
            "in.csv",
            format!("id,name\n0,turn {turn}\n1999,turn {turn}\n{},new\n", 2000 + turn),
        );
        folder.spawn(&["pack", "in.csv", "--upsert", "-o", "t"])
    };
    let start = Instant::now();
    assert!(upsert(0).wait().unwrap().success());
    let (whole_run, mut rows) = (start.elapsed(), 2001);
    for turn in 1..=24 {
        let mut child = upsert(turn);
        thread::sleep(whole_run * turn / 20 + Duration::from_micros(100));
        let signal = ["-STOP", "-KILL", "-TERM"][turn as usize % 3];
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        // A writer that stands still keeps no other waiting.
        folder.load(&format!("id,name\n-{turn},other\n"), "--append").ok();
        child.kill().unwrap();
        let has_finished = child.wait().unwrap().success();
        let ends = folder.run("get t 0 1999 --columns name --to csv").ok();
        let is_in = ends == format!("name\nturn {turn}\nturn {turn}\n");
        assert!(is_in || (!has_finished && !ends.contains(&format!("turn {turn}\n"))), "{ends}");
        rows += 1 + usize::from(is_in);
        assert_eq!(folder.run("cat t").ok().lines().count(), rows);
    }
    folder.run("vacuum t --older-than 0s").ok();
    folder.run("verify t").ok();
    assert_eq!(hidden_files(&folder), 0);
}

#[test]
fn a_signal_leaves_nothing_of_an_append_and_vacuum_leaves_a_running_one_alone() {
    let folder = Folder::new();
    folder.load(&numbered_csv(1), "--append").ok();
    let start = || {
        let mut child =
            folder.spawn(&["pack", "-", "--append", "-o", "t", "--schema", "id:i64, name:text"]);
        // More than a pipe holds, so the command is reading by the time this returns.
        child.stdin.as_mut().unwrap().write_all(numbered_csv(30_000).as_bytes()).unwrap();
        assert_eq!(hidden_files(&folder), 1);
        child
    };
    let mut child = start();
    let open_input = child.stdin.take();
    Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
    assert_eq!((child.wait().unwrap().success(), hidden_files(&folder)), (false, 0));
    drop(open_input);

    let child = start();
    folder.run("vacuum t --older-than 0s").ok();
    crate::Outcome::of(child).says(0, &["30,000 rows"]);
}

/// Only root can run a command as another user.
#[test]
fn whoever_may_write_to_the_folder_may_commit_whatever_the_others_umask() {
    let folder = Folder::new();
    let is_root = fs::metadata(folder.path("")).unwrap().uid() == 0;
    fs::copy(env!("CARGO_BIN_EXE_tupleview"), folder.path("tv")).unwrap();
    fs::create_dir(folder.path("t")).unwrap();
    for (path, mode) in [("", 0o755), ("t", 0o777)] {
        fs::set_permissions(folder.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    let steps = [
        (60001, "umask 027; echo '{\"id\":1}' | ./tv pack - --append --key id -o t"),
        (60002, "umask 077; echo '{\"id\":2}' | ./tv pack - --upsert -o t"),
        (60001, "umask 000; ./tv compact t && ./tv vacuum t --older-than 0s"),
        (60002, "./tv delete t 1"),
    ];
    for (user, script) in steps {
        let mut shell = Command::new("sh");
        if is_root {
            shell.uid(user).gid(60000);
        }
        let output = shell.args(["-c", script]).current_dir(folder.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let files =
        fs::read_dir(folder.path("t")).unwrap().map(|entry| entry.unwrap().metadata().unwrap());
    assert_eq!(BTreeSet::from_iter(files.map(|file| file.mode() & 0o777)), [0o640].into());
    assert_eq!(folder.table(), "id 2");
}
