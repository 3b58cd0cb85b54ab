//! Writes structs to a page file, then reads them back as a later version of the struct.

use tupleview::Tuple;
use tupleview::typed::TypedFile;

#[derive(Tuple)]
struct Reading {
    sensor: String,
    celsius: f32,
    raw_samples: Vec<u16>,
}

/// A field was dropped, one was added, and the order changed.
#[derive(Tuple)]
struct ReadingV2 {
    celsius: f32,
    humidity: Option<f32>,
    sensor: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("readings.tv");
    let readings = (0..10_000_u16).map(|n| Reading {
        sensor: format!("sensor-{}", n % 16),
        celsius: 15.0 + f32::from(n % 100) / 10.0,
        raw_samples: vec![n, n + 1],
    });
    TypedFile::<Reading>::write(&path, readings)?;

    let file = TypedFile::<ReadingV2>::open(&path)?;
    let row = file.get(4242)?;
    println!("{}: {} °C, humidity {:?}", row.sensor(), row.celsius(), row.humidity());

    let mut warm = 0;
    for row in file.scan() {
        warm += u32::from(row?.celsius() > 24.0);
    }
    println!("{warm} of {} readings are above 24 °C", file.row_count()?);
    Ok(())
}
