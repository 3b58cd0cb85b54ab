use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use tupleview::file::{AtomicFile, FileWriter, TupleFile, WriteOptions};
use tupleview::{ErrorKind, TupleBuilder, TupleView};

use crate::{PAGE, bytes_of, desc, names_in, notes, notes_desc, write};

#[test]
fn no_invalid_tuple_is_stored_and_the_writer_stays_usable() {
    let nested = desc("name:text, tags:list<text>");
    let mut builder = TupleBuilder::new(&nested);
    let good =
        builder.set("name", "X").unwrap().set("tags", ["Y"]).unwrap().finish().unwrap().to_vec();
    let spoil = |letter| {
        good.iter().map(|&byte| if byte == letter { 0xFF } else { byte }).collect::<Vec<_>>()
    };
    let (bad_name, bad_tag) = (spoil(b'X'), spoil(b'Y'));
    let only_tags = nested.project(["tags"]).unwrap();

    let mut writer = WriteOptions::new().stream(Vec::new(), &only_tags).unwrap();
    writer.push(TupleView::new(&nested, &good).unwrap()).unwrap();
    let refusals = [
        writer.push_bytes(&bad_name),
        writer.push(TupleView::new(&only_tags, &bad_name).unwrap()),
        writer.push_bytes(&bad_tag),
        writer.push(TupleView::new(&nested, &bad_tag).unwrap()),
    ];
    for (refusal, field) in refusals.into_iter().zip(["name", "name", "tags[0]", "tags[0]"]) {
        let error = refusal.unwrap_err();
        assert_eq!(
            (error.kind(), error.field(), error.row()),
            (&ErrorKind::InvalidUtf8, Some(field), Some(1))
        );
    }
    let foreign = writer.push(TupleView::new(&desc("n:i8"), &[1]).unwrap());
    assert!(matches!(foreign.unwrap_err().kind(), ErrorKind::SchemaMismatch(_)));
    assert_eq!(writer.push(TupleView::new(&only_tags, &good).unwrap()).unwrap(), 1);

    assert_eq!(writer.into_inner().unwrap(), write(&nested, PAGE, &[good.clone(), good]));
}

#[test]
fn a_bad_page_size_is_refused_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for size in [0, 512, 4097, (64 << 20) + 4096, usize::MAX] {
        assert!(
            WriteOptions::new()
                .page_size(size)
                .create(folder.path().join("a.tv"), &notes_desc())
                .is_err()
        );
    }
    assert_eq!(names_in(folder.path()), [""; 0]);
}

/// Keeps the size of each write, and fails one of them.
struct Recorder {
    sizes: Vec<usize>,
    fail_at: usize,
}

impl Write for Recorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sizes.push(bytes.len());
        if self.sizes.len() == self.fail_at {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(bytes.len())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn output_streams_in_pieces_of_4_mib_and_stops_for_good_at_an_error() {
    let tuple = &notes(0, [100_000])[0];
    let start = |fail_at| {
        WriteOptions::new()
            .page_size(3 * PAGE)
            .stream(Recorder { sizes: vec![], fail_at }, &notes_desc())
    };

    let mut writer = start(0).unwrap();
    assert!((0..80).all(|_| writer.push_bytes(tuple).is_ok()));
    assert_eq!(
        writer.into_inner().unwrap().sizes,
        [4 << 20, 4 << 20, (80 * 9 + 2) * 3 * PAGE - (8 << 20)]
    );

    let mut writer = start(1).unwrap();
    let error = (0..80).find_map(|_| writer.push_bytes(tuple).err()).unwrap();
    assert!(matches!(error.kind(), ErrorKind::Io { kind: io::ErrorKind::StorageFull, .. }));
    assert_eq!(writer.push_bytes(&notes(0, [1])[0]).unwrap_err().kind(), error.kind());
    assert_eq!(writer.into_inner().err().unwrap().kind(), error.kind());
}

#[test]
fn a_dropped_writer_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = FileWriter::create(folder.path().join("a.tv"), &notes_desc()).unwrap();
    writer.push_bytes(&notes(0, [1])[0]).unwrap();
    drop(writer);
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn a_killed_writer_leaves_the_old_file_whole() {
    const VICTIM: &str = "TUPLEVIEW_TEST_WRITE_UNTIL_KILLED";
    if let Some(path) = env::var_os(VICTIM) {
        let mut writer = FileWriter::create(path, &notes_desc()).unwrap();
        writer.push_bytes(&notes(0, [5 << 20])[0]).unwrap();
        println!("\nhalf way");
        // Ends only if the parent does without killing it.
        io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, old) = (folder.path().join("a.tv"), notes(0, [1]));
    fs::write(&path, write(&notes_desc(), PAGE, &old)).unwrap();

    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", "write::a_killed_writer_leaves_the_old_file_whole", "--nocapture"])
        .env(VICTIM, &path);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let reached = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .any(|line| line.unwrap() == "half way");
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success() && reached);

    assert_eq!(bytes_of(TupleFile::open(&path).unwrap().scan()), old);
    let partial = folder.path().join(&names_in(folder.path())[0]);
    assert_eq!(fs::metadata(&partial).unwrap().len(), 4 << 20);
    assert!(TupleFile::open(partial).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn only_a_regular_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        AtomicFile::create(folder.path()).unwrap_err().to_string().ends_with("not a regular file")
    );
    let error = AtomicFile::create(folder.path().join("none/a.tv")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Io { kind: io::ErrorKind::NotFound, .. }));
}

#[test]
#[cfg(unix)]
fn permissions_and_links_are_as_after_an_ordinary_write() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, atomic, link] = ["plain", "atomic", "link"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    AtomicFile::create(&atomic).unwrap().commit().unwrap();
    assert_eq!(mode(&atomic), mode(&plain));

    fs::set_permissions(&atomic, fs::Permissions::from_mode(0o660)).unwrap();
    symlink("atomic", &link).unwrap();
    let mut out = AtomicFile::create(&link).unwrap();
    out.write_all(b"new").unwrap();
    out.commit().unwrap();
    assert_eq!(
        (fs::read(&atomic).unwrap(), mode(&atomic), link.is_symlink()),
        (b"new".to_vec(), 0o660, true)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_named_by_its_descriptor_is_not_replaced() {
    use std::os::fd::AsRawFd;

    let folder = tempfile::tempdir().unwrap();
    let log = fs::File::create(folder.path().join("log")).unwrap();
    assert!(AtomicFile::create(format!("/dev/fd/{}", log.as_raw_fd())).is_err());
    fs::create_dir(folder.path().join("fd")).unwrap();
    AtomicFile::create(folder.path().join("fd/1")).unwrap().commit().unwrap();
}

#[test]
fn whichever_write_fails_it_is_the_last_and_the_call_that_made_it_says_so() {
    // Pages so large go out one by one: descriptor, three of data, descriptor, index and root.
    let (options, tuples) =
        (WriteOptions::new().page_size(4 << 20).key(["id"]), notes(0, [3 << 20, 5 << 20, 1]));
    for (fail_at, calls_that_pass) in (1..).zip([0, 2, 2, 4, 4, 4, 4]) {
        let (mut out, mut passed) = (Recorder { sizes: vec![], fail_at }, 0);
        let outcome = options.stream(&mut out, &notes_desc()).and_then(|mut writer| {
            passed += 1;
            tuples.iter().try_for_each(|tuple| writer.push_bytes(tuple).map(|_| passed += 1))?;
            writer.into_inner().map(drop)
        });
        assert_eq!((outcome.is_err(), out.sizes.len(), passed), (true, fail_at, calls_that_pass));
    }
}

#[test]
fn a_row_takes_the_fewest_pages_that_hold_it() {
    let note = |tuple_len: usize| tuple_len - notes(0, [0])[0].len();
    for pages in [1, 2] {
        for more in [0, 1] {
            let tuples = notes(0, [note(pages * PAGE - 172 + more)]);
            assert_eq!(write(&notes_desc(), PAGE, &tuples).len(), (pages + more + 2) * PAGE);
        }
    }
    assert_eq!(write(&notes_desc(), PAGE, &notes(0, [17 << 20])).len(), (17 << 20) + 3 * PAGE);
    assert!(WriteOptions::new().page_size(64 << 20).stream(io::sink(), &notes_desc()).is_ok());
}

#[test]
#[cfg(target_pointer_width = "64")]
#[ignore = "needs 4 GiB of address space, though it touches almost none of it"]
fn a_row_that_no_page_could_hold_is_refused() {
    let mut writer = WriteOptions::new().stream(io::sink(), &desc("a:binary")).unwrap();
    // The slot claims all that follows it, so that the zeros are a value and not trailing bytes.
    let mut tuple = vec![0; (4 << 30) - PAGE - 171];
    let slot = [8, tuple.len() as u32 - 8].map(u32::to_le_bytes);
    tuple[..8].copy_from_slice(slot.as_flattened());
    let error = writer.push_bytes(&tuple).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::LimitExceeded { .. }) && error.row() == Some(0),
        "{error}"
    );
}

#[test]
fn nanoseconds_at_any_depth_make_a_file_of_version_2() {
    for shape in ["T", "list<T>", "map<i8,T>", "struct<a:i8,b:T>"] {
        for (time, version) in [("timestamp", 1), ("timestamp_ns", 2), ("timestamptz_ns", 2)] {
            let bytes = write(&desc(&format!("at:{}", shape.replace('T', time))), PAGE, &[]);
            assert_eq!(bytes[bytes.len() - PAGE + 128], version, "{shape} of {time}");
        }
    }
}
