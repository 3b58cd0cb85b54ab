//! A small query engine. It scans orders of two versions, filters them, joins them with their
//! customers, and sorts the result within a budget of memory by spilling sorted runs to files.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use tupleview::file::{FileWriter, TupleFile};
use tupleview::key::{Join, KeyDesc, Order};
use tupleview::typed::TypedFile;
use tupleview::{Result, Rows, Splice, Tuple, TupleBuilder, TupleDesc, TupleView};

/// An order as the shop stored it last year.
#[derive(Tuple)]
struct OldSale {
    id: u32,
    buyer: i32,
    cents: i32,
}

#[derive(Tuple)]
struct Sale {
    id: u64,
    #[tuple(alias = "buyer")]
    customer: i64,
    cents: i64,
    #[tuple(default)]
    is_refunded: bool,
}

/// The smaller side of a join, found by the hash of its key.
struct HashJoin<'a> {
    join: Join,
    rows: &'a Rows,
    by_hash: HashMap<u64, Vec<usize>>,
}

impl<'a> HashJoin<'a> {
    fn new(join: Join, rows: &'a Rows) -> Self {
        let mut by_hash: HashMap<_, Vec<_>> = HashMap::new();
        for (index, row) in rows.iter().enumerate() {
            by_hash.entry(join.right().hash(row)).or_default().push(index);
        }
        Self { join, rows, by_hash }
    }

    fn matches(&self, left: TupleView<'_>) -> impl Iterator<Item = TupleView<'a>> {
        let candidates = self.by_hash.get(&self.join.left().hash(left)).into_iter().flatten();
        let candidates = candidates.filter_map(|&index| self.rows.get(index));
        candidates.filter(move |&right| self.join.compare(left, right).is_eq())
    }
}

/// Sorts more rows than fit its budget.
struct Sorter<'a> {
    key: KeyDesc,
    rows: Rows,
    runs: Vec<TupleFile>,
    folder: &'a Path,
}

impl Sorter<'_> {
    const BUDGET: usize = 64 << 10;

    fn spill_if_full(&mut self) -> Result<()> {
        if self.rows.memory_size() > Self::BUDGET { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        let path = self.folder.join(format!("run-{}.tv", self.runs.len()));
        let mut writer = FileWriter::create(&path, self.rows.desc())?;
        self.rows.sort_by_key(&self.key);
        writer.push_rows(&self.rows)?;
        writer.finish()?;
        self.rows = Rows::new(self.rows.desc());
        self.runs.push(TupleFile::open(path)?);
        Ok(())
    }

    /// Merges the runs, and gives `visit` every row in order.
    fn finish(mut self, mut visit: impl FnMut(TupleView<'_>)) -> Result<usize> {
        self.spill()?;
        let mut scans: Vec<_> = self.runs.iter().map(TupleFile::scan).collect();
        let mut heads =
            scans.iter_mut().map(|scan| scan.next().transpose()).collect::<Result<Vec<_>>>()?;
        loop {
            let waiting = heads.iter().enumerate().filter_map(|(run, &head)| Some((run, head?)));
            let Some((run, least)) = waiting.min_by(|a, b| self.key.compare(a.1, b.1)) else {
                return Ok(self.runs.len());
            };
            visit(least);
            heads[run] = scans[run].next().transpose()?;
        }
    }
}

fn customers() -> Result<Rows> {
    let desc = TupleDesc::new(&"id:i16, name:text, country:text".parse()?)?;
    let (mut rows, mut builder) = (Rows::new(&desc), TupleBuilder::new(&desc));
    for id in 0..300 {
        let (name, country) = (format!("customer {id}"), ["NO", "CH", "IT"][id % 3]);
        rows.push(
            builder.set("id", id)?.set("name", name)?.set("country", country)?.finish_view()?,
        )?;
    }
    Ok(rows)
}

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let paths = ["last-year.tv", "this-year.tv"].map(|name| folder.path().join(name));
    let old_sale = |id: i32| OldSale { id: id as u32, buyer: id % 300, cents: id * 7919 % 10_000 };
    let sale = |id: i64| Sale {
        id: id as u64,
        customer: id % 300,
        cents: id * 7919 % 12_000,
        is_refunded: id % 10 == 0,
    };
    TypedFile::<OldSale>::write(&paths[0], (0..10_000).map(old_sale))?;
    TypedFile::<Sale>::write(&paths[1], (10_000..20_000).map(sale))?;

    // SELECT s.id, s.cents, c.name, c.country FROM sales s JOIN customers c ON s.customer = c.id
    // WHERE s.cents >= 5000 AND NOT s.is_refunded AND c.country <> 'IT' ORDER BY c.country, s.cents DESC
    let mut customers = customers()?;
    let country = customers.desc().column::<&str>("country")?;
    customers.retain(|customer| customer.get(country) != "IT");

    let by_customer = KeyDesc::new(Sale::desc(), [("customer", Order::ASCENDING)])?;
    let by_id = KeyDesc::new(customers.desc(), [("id", Order::ASCENDING)])?;
    let join = HashJoin::new(Join::new(&by_customer, &by_id)?, &customers);
    let output =
        Splice::new([(Sale::desc(), ["id", "cents"]), (customers.desc(), ["name", "country"])])?;
    let key =
        KeyDesc::new(output.desc(), [("country", Order::ASCENDING), ("cents", Order::DESCENDING)])?;
    let mut sorter =
        Sorter { key, rows: Rows::new(output.desc()), runs: Vec::new(), folder: folder.path() };

    let mut joined = 0;
    for path in &paths {
        for sale in TypedFile::<Sale>::open(path)?.scan() {
            let sale = sale?;
            if sale.cents() < 5000 || sale.is_refunded() {
                continue;
            }
            for customer in join.matches(sale.as_view()) {
                sorter.rows.push_spliced(&output, [sale.as_view(), customer])?;
                sorter.spill_if_full()?;
                joined += 1;
            }
        }
    }

    let sort_fields = output.desc().columns::<(&str, i64)>(["country", "cents"])?;
    let mut seen = Vec::new();
    let runs = sorter.finish(|row| {
        if seen.len() < 3 {
            println!("{row:?}");
        }
        let (country, cents) = row.get(&sort_fields);
        seen.push((country.to_owned(), -cents));
    })?;
    assert!(seen.len() == joined && seen.is_sorted() && runs > 1);
    println!("{joined} rows, merged from {runs} sorted runs");
    Ok(())
}
