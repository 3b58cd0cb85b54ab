//! Descriptors, links, owners, signals and full disks.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::{Folder, Outcome, golden, numbered_csv};

const ROW: &str = "{\"id\":0,\"name\":\"name 0\"}\n";

/// `$tv` is the command.
pub fn shell(folder: &Folder, script: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .env("tv", env!("CARGO_BIN_EXE_tupleview"))
        .current_dir(folder.path(""));
    Outcome::of(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

#[test]
fn a_descriptor_is_written_to_and_not_replaced() {
    let folder = Folder::packed(numbered_csv(1), &[]);
    for script in [
        "echo a > log; $tv cat t.tv -o /dev/stdout >> log; echo b >> log",
        "{ echo a; $tv cat t.tv -o /dev/stdout; echo b; } > log",
        "echo a > log; $tv cat t.tv -o /dev/fd/3 3>> log; echo b >> log",
        "ln -s /dev/stderr link; echo a > log; $tv cat t.tv -o link 2>> log; echo b >> log",
    ] {
        shell(&folder, script).ok();
        assert_eq!(folder.read("log"), format!("a\n{ROW}b\n").as_bytes(), "{script}");
    }
    assert_eq!(folder.run("cat t.tv -o /dev/stdout").ok(), ROW);
    folder.run("cat t.tv -o .").says(2, &["not a regular file"]);
    #[cfg(target_os = "linux")]
    shell(&folder, "$tv cat t.tv >> t.tv").says(2, &["the output is the input"]);
}

#[test]
fn mududbs_own_files_are_never_the_output() {
    let folder = Folder::new();
    shell(&folder, &format!("cp -R '{}' data", golden("mududb/small_log/data"))).ok();
    symlink("data/meta/relation/0.1.1.dat", folder.path("link")).unwrap();
    for own in
        ["data/dZ5iPyGoUfdfXRnxrHvdpa.0.xl", "data/relation/0.6.0.dat", "data/new.0.xl", "link"]
    {
        folder.run(&format!("cat data -o {own}")).says(2, &["MuduDB's own files"]);
    }
    folder.run("cat data -o data/rows.csv").ok();
    assert!(folder.run("verify data").ok().contains("0 warnings"));
}

#[test]
fn a_link_is_written_through_even_if_it_dangles() {
    let folder = Folder::packed(numbered_csv(1), &[]);
    fs::create_dir(folder.path("inner")).unwrap();
    symlink("../rows", folder.path("inner/first")).unwrap();
    symlink("inner/first", folder.path("link")).unwrap();
    folder.run("cat t.tv -o link").ok();
    assert!(folder.path("link").is_symlink() && folder.read("rows") == ROW.as_bytes());
}

#[test]
fn a_replaced_file_keeps_its_owner_and_loses_setuid() {
    let folder = Folder::packed(numbered_csv(1), &[]);
    folder.write("out", "");
    // Only root can, and anyone else keeps their own.
    _ = chown(folder.path("out"), Some(12345), Some(12345));
    fs::set_permissions(folder.path("out"), Permissions::from_mode(0o6750)).unwrap();
    let before = fs::metadata(folder.path("out")).unwrap();
    folder.run("cat t.tv -o out").ok();
    let after = fs::metadata(folder.path("out")).unwrap();
    assert_eq!(
        (after.uid(), after.gid(), after.mode() & 0o7777),
        (before.uid(), before.gid(), 0o750)
    );
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    for (name, number) in [("TERM", 15), ("INT", 2), ("HUP", 1)] {
        let folder = Folder::new();
        let mut child = folder.spawn(&["pack", "-", "-o", "t.tv", "--schema", "id:i64, name:text"]);
        let mut stdin = child.stdin.take().unwrap();
        // More than a pipe holds, so the command is reading by the time this returns.
        stdin.write_all(numbered_csv(30_000).as_bytes()).unwrap();
        assert_eq!(folder.file_count(), 1);
        // A signal that the tests' own parent ignores stays ignored.
        if shell(&folder, &format!("kill -{name} $$")).status.is_some() {
            child.kill().unwrap();
            child.wait().unwrap();
            continue;
        }
        shell(&folder, &format!("kill -{name} {}", child.id())).ok();
        assert_eq!((child.wait().unwrap().signal(), folder.file_count()), (Some(number), 0));
    }
}

#[test]
fn a_failed_write_names_the_output() {
    let folder = Folder::packed(numbered_csv(5000), &[]);
    folder.write("in.csv", numbered_csv(100_000));
    for command in
        ["pack in.csv", "cat t.tv", "cat t.tv --to parquet", "migrate t.tv --schema id:i64"]
    {
        let outcome = shell(&folder, &format!("ulimit -f 8; $tv {command} -o out"));
        assert!(!outcome.says(1, &["error: out: cannot write"]).stderr.contains("in.csv"));
        assert_eq!(folder.file_count(), 2);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_is_cut_while_it_is_read_gets_a_message() {
    use std::io::Read;
    let folder = Folder::packed(numbered_csv(50_000), &[]);
    let mut bare = vec![0; 4096 * 500];
    for (number, page) in (0..).zip(bare.chunks_mut(4096)) {
        let mut page = tupleview::page::PageBuilder::new(page, number).unwrap();
        (0..90).for_each(|id| _ = page.push(0, id, &[1; 8]).unwrap());
        page.finish();
    }
    for (name, flags) in [("t.tv", ""), ("bare", "--schema n:i64 --format tuple")] {
        folder.write("bare", &bare);
        let args: Vec<_> = ["cat", name].into_iter().chain(flags.split_whitespace()).collect();
        let mut child = folder.spawn(&args);
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let maps = fs::read_to_string(format!("/proc/{}/maps", child.id())).unwrap();
        assert!(!maps.contains(folder.path(name).to_str().unwrap()));
        folder.write(name, "");
        Outcome::of(child).says(1, &["cut short"]);
    }
}
