//! Reads a page file that MuduDB wrote, then writes a million rows and reads them back at random.

use std::path::Path;
use std::time::Instant;

use tupleview::file::{FileWriter, ReadOptions, TupleFile};
use tupleview::{Decimal, Dialect, TupleBuilder, TupleDesc, TupleOptions};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MUDUDB_FILE: &str =
    "golden/mududb/all_types/data/relation/0.103458655431677089376577721394611683964.1.dat";
const ROWS: u64 = 1_000_000;

fn main() -> Result<()> {
    read_a_mududb_file()?;
    write_and_read_a_million_rows()
}

fn read_a_mududb_file() -> Result<()> {
    // Bare pages do not describe themselves. The `mududb` feature finds all this in the catalog.
    let schema = "qty:i32?, rank:i32?, total:i64, ratio:f32?, score:f64?, huge:i128?, \
        price:decimal(10,2)?, big:decimal(38,0)?, born:date?, alarm:time?, created:timestamp?, \
        updated:timestamptz?, name:text, tag:text?, note:text?";
    let null_bits =
        [1, 12, -1, 3, 4, 2, 5, 6, 7, 8, 9, 10, -1, 11, 0].map(|bit| u32::try_from(bit).ok());
    let options = TupleOptions::new().dialect(Dialect::MuduDb).null_bits(null_bits);
    let desc = TupleDesc::with_options(&schema.parse()?, &options)?;

    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let path = folders.find_map(|folder| folder.join(MUDUDB_FILE).canonicalize().ok());
    let path = path.ok_or("this example needs the repository's golden/ folder")?;
    // SAFETY: nothing changes the file while it is mapped.
    #[allow(unsafe_code)]
    let file = unsafe { ReadOptions::bare(&desc).map(path) }?;

    // A handle checks names, types and nullability once.
    let wanted = desc.columns::<(i64, Option<Decimal>, &str)>(["total", "price", "name"])?;
    println!("MuduDB wrote {} tuples. The first are:", file.row_count()?);
    for row in file.scan().take(3) {
        let (total, price, name) = row?.get(&wanted); // The row is validated, so this cannot fail.
        println!("  {total:?}, {price:?}, {name:?}");
    }
    Ok(())
}

fn write_and_read_a_million_rows() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("users.tv");
    let desc = TupleDesc::new(&"id:u64, name:text, email:text?".parse()?)?;
    let (id, name) = (desc.column::<u64>("id")?, desc.column::<&str>("name")?);

    let start = Instant::now();
    let (mut builder, mut writer) = (TupleBuilder::new(&desc), FileWriter::create(&path, &desc)?);
    for n in 0..ROWS {
        writer.push_bytes(builder.set(id, n)?.set(name, format!("user {n}"))?.finish()?)?;
    }
    writer.finish()?;
    println!("Wrote and synced {ROWS} rows in {:.0?}.", start.elapsed());

    // SAFETY: a `.tv` file is never changed, and this one is ours alone.
    #[allow(unsafe_code)]
    let file = unsafe { TupleFile::map(&path) }?.with_desc(&desc)?;
    println!("The file is of version {}, and has {} bytes.", file.version(), file.size());
    let (start, mut sum) = (Instant::now(), 0);
    for row in file.get_many((0..ROWS).map(|_| fastrand::u64(..ROWS))) {
        let row = row?;
        sum += row.get(id) + row.get(name).len() as u64;
    }
    let each = start.elapsed() / ROWS as u32;
    println!("Validated and read {ROWS} at random in {each:?} each (sum {sum}).");
    println!("Row 42 is {:?}.", file.get(42)?);
    Ok(())
}
