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
    assert!((0..100).all(|_| writer.push_bytes(tuple).is_ok()));
    let len = write(&notes_desc(), 3 * PAGE, &vec![tuple.clone(); 100]).len();
    assert_eq!(writer.into_inner().unwrap().sizes, [4 << 20, 4 << 20, len - (8 << 20)]);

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
    // Each of the two large rows fills the buffer, and the end of the file is the third write.
    let (options, tuples) = (WriteOptions::new().key(["id"]), notes(0, [5 << 20, 1, 5 << 20, 1]));
    for (fail_at, calls_that_pass) in (1..).zip([1, 3, 5]) {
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
fn a_file_takes_its_tuples_and_3_bytes_a_row_and_2_percent_and_its_index_10_a_row() {
    let desc = desc("key:u8, body:binary");
    let mut builder = TupleBuilder::new(&desc);
    let mut tuple = |len| builder.set(0, 1)?.set(1, vec![7_u8; len])?.finish().map(Vec::from);
    let lengths: [&[usize]; 8] =
        [&[0], &[100], &[2048], &[4096], &[4040], &[70_000], &[1, 8200], &[2000, 9000, 0]];
    for (lengths, page_size) in
        lengths.into_iter().flat_map(|it| [(it, PAGE), (it, 64 * PAGE), (it, 64 << 20)])
    {
        let pattern = Vec::from_iter(lengths.iter().map(|&len| tuple(len).unwrap()));
        let repeats = (1 << 20) / pattern.concat().len();
        let (rows, bytes) = (repeats * pattern.len(), repeats * pattern.concat().len());
        let [plain, keyed] = [None, Some("key")].map(|key| {
            let options = WriteOptions::new().page_size(page_size).key(key);
            let mut writer = options.stream(Vec::new(), &desc).unwrap();
            pattern.iter().cycle().take(rows).for_each(|row| _ = writer.push_bytes(row).unwrap());
            writer.into_inner().unwrap().len()
        });
        assert!(plain <= (bytes + 3 * rows) * 102 / 100, "{lengths:?}: {plain} for {bytes}");
        // However few the rows are, an index has a record in the root and one page's header.
        assert!(keyed - plain <= 10 * rows + 66, "{lengths:?}: {} for {rows}", keyed - plain);
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
#[ignore = "needs 4 GiB of address space, though it touches almost none of it"]
fn a_row_that_no_page_could_hold_is_refused() {
    let mut writer = WriteOptions::new().stream(io::sink(), &desc("a:binary")).unwrap();
    // The slot claims all that follows it, so that the zeros are a value and not trailing bytes.
    let mut tuple = vec![0; (4 << 30) - 40];
    let slot = [8, tuple.len() as u32 - 8].map(u32::to_le_bytes);
    tuple[..8].copy_from_slice(slot.as_flattened());
    let error = writer.push_bytes(&tuple).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::LimitExceeded { .. }) && error.row() == Some(0),
        "{error}"
    );
}

#[test]
fn vectors_take_little_more_than_their_bytes_and_have_no_other_length() -> tupleview::Result<()> {
    let (plain, fixed) = (desc("v:list<f32>"), desc("v:list<f32,512>"));
    let mut builder = TupleBuilder::new(&plain);
    let mut writer = WriteOptions::new().stream(Vec::new(), &fixed)?;
    assert!(writer.push_bytes(builder.set("v", [0.5_f32; 511])?.finish()?).is_err());
    for row in 0..1000_i16 {
        writer.push_bytes(builder.set("v", [f32::from(row); 512])?.finish()?)?;
    }
    let size = writer.into_inner()?.len();
    assert!(size <= 1000 * 512 * 4 * 115 / 100, "{size}");
    Ok(())
}
