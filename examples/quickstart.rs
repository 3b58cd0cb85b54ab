//! Reads a page file that MuduDB wrote, then writes a million rows and reads them back at random.

use std::path::Path;
use std::time::Instant;

use tupleview::file::{FileWriter, ReadOptions, TupleFile};
use tupleview::{Decimal, Dialect, Field, FieldType, Schema};
use tupleview::{TupleBuilder, TupleDesc, TupleOptions};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROWS: u64 = 1_000_000;

fn main() -> Result<()> {
    read_a_mududb_file()?;
    write_and_read_a_million_rows()
}

fn read_a_mududb_file() -> Result<()> {
    let table = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/mududb/all_types");
    let (file_name, desc) = value_file_of(&table)?;
    // SAFETY: nothing changes the file while it is mapped.
    #[allow(unsafe_code)]
    let file = unsafe { ReadOptions::bare(&desc).map(table.join(file_name)) }?;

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

/// Bare pages do not describe themselves. (The `mududb` feature finds all this in the catalog.)
fn value_file_of(table: &Path) -> Result<(String, TupleDesc)> {
    let layout: serde_json::Value = std::fs::read_to_string(table.join("layout.json"))?.parse()?;
    let text = |json: &serde_json::Value| json.as_str().unwrap_or_default().to_owned();
    let (mut fields, mut bits) = (Vec::new(), Vec::new());
    for field in layout["value"]["fields"].as_array().ok_or("layout.json lists no fields")? {
        let field_type = FieldType::new(text(&field["type"]).parse()?, field["nullable"] == true);
        fields.push(Field::new(text(&field["name"]), field_type));
        bits.push(field["null_bit"].as_u64().map(|bit| bit as u32));
    }
    let options = TupleOptions::new().dialect(Dialect::MuduDb).null_bits(bits);
    Ok((text(&layout["value"]["file"]), TupleDesc::with_options(&Schema::new(fields)?, &options)?))
}
