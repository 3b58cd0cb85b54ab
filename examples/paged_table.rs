//! A small table over a pool of pages: insert, update, delete, and a range scan by a secondary key.

use std::collections::BTreeMap;
use std::error::Error;

use tupleview::key::{KeyDesc, Order};
use tupleview::page::{PageBuilder, PageView};
use tupleview::{ErrorKind, Tuple, TupleDesc, TupleView};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// This table keeps one version of each row.
const NOW: u64 = 0;

#[derive(Tuple, Debug)]
struct Account<'a> {
    id: u64,
    city: &'a str,
    balance: i64,
}

struct Table {
    desc: TupleDesc,
    /// Each page, under the least id that belongs in it.
    pages: BTreeMap<u64, Vec<u8>>,
    by_city: KeyDesc,
    /// Any ordered store of bytes would do, such as LMDB.
    index: BTreeMap<Vec<u8>, u64>,
}

impl Table {
    fn new() -> Outcome<Self> {
        let desc = TupleDesc::new(&Account::tuple_schema())?;
        let by_city = KeyDesc::new(&desc, [("city", Order::ASCENDING), ("id", Order::ASCENDING)])?;
        let mut first = vec![0; 4096];
        PageBuilder::new(&mut first, 0)?.finish();
        Ok(Self { desc, pages: [(0, first)].into(), by_city, index: BTreeMap::new() })
    }

    fn get(&self, id: u64) -> Outcome<Option<&[u8]>> {
        let (_, page) = self.pages.range(..=id).next_back().ok_or("no page")?;
        Ok(PageView::new(page)?.find(NOW, id))
    }

    /// Runs `change` on the page of `id`, and finishes the page whether that fails or not.
    fn change<T>(&mut self, id: u64, change: impl FnOnce(&mut PageBuilder) -> T) -> Outcome<T> {
        let (_, page) = self.pages.range_mut(..=id).next_back().ok_or("no page")?;
        let mut page = PageBuilder::resume(page)?;
        let outcome = change(&mut page);
        page.finish();
        Ok(outcome)
    }

    fn key_of(&self, tuple: &[u8]) -> Outcome<Vec<u8>> {
        let mut key = Vec::new();
        self.by_city.encode(TupleView::new(&self.desc, tuple)?, &mut key)?;
        Ok(key)
    }

    /// Inserts a row, or replaces the one with its id.
    fn put(&mut self, account: &Account) -> Outcome<()> {
        let (id, tuple) = (account.id, account.to_tuple()?);
        let old_key = self.get(id)?.map(|old| self.key_of(old)).transpose()?;
        let write = |page: &mut PageBuilder| match old_key {
            Some(_) => page.replace(NOW, id, &tuple),
            None => page.push(NOW, id, &tuple).map(drop),
        };
        while let Err(error) = self.change(id, write)? {
            let ErrorKind::NoRoom { .. } = error.kind() else { return Err(error.into()) };
            let mut buffer = vec![0; 4096];
            let mut upper = PageBuilder::new(&mut buffer, self.pages.len() as u64)?;
            let (_, least) = self.change(id, |page| page.split_into(&mut upper))??;
            upper.finish();
            self.pages.insert(least, buffer);
        }
        old_key.inspect(|key| _ = self.index.remove(key));
        self.index.insert(self.key_of(&tuple)?, id);
        Ok(())
    }

    /// No key has the balance, so it is overwritten in place.
    fn set_balance(&mut self, id: u64, balance: i64) -> Outcome<()> {
        let desc = self.desc.clone();
        Ok(self.change(id, |page| page.edit(NOW, id, &desc)?.set("balance", balance).map(drop))??)
    }

    fn delete(&mut self, id: u64) -> Outcome<()> {
        let key = self.key_of(self.get(id)?.ok_or("no such row")?)?;
        self.change(id, |page| page.remove(NOW, id))??;
        self.index.remove(&key);
        Ok(())
    }

    /// The rows from one city up to, but not including, another.
    fn between(&self, from: &str, to: &str) -> Outcome<Vec<Account<'_>>> {
        let (mut start, mut end) = (Vec::new(), Vec::new());
        self.by_city.encode_values((from,), &mut start)?;
        self.by_city.encode_values((to,), &mut end)?;
        let row = |&id| Ok(Account::from_tuple(self.get(id)?.ok_or("the index is stale")?)?);
        self.index.range(start..end).map(|(_, id)| row(id)).collect()
    }
}

fn main() -> Outcome<()> {
    let mut table = Table::new()?;
    for id in 0..1000 {
        let city = ["Bergen", "Oslo", "Tromsø"][id as usize % 3];
        table.put(&Account { id: id * 7 % 1000, city, balance: 0 })?;
    }
    for (id, city) in [(5, "Lillehammer"), (500, "Kristiansand"), (900, "Molde")] {
        table.put(&Account { id, city, balance: 0 })?;
    }
    table.set_balance(500, 250)?;
    table.delete(900)?;

    let found = table.between("C", "O")?;
    println!("{} rows in {} pages. From C to O: {found:#?}", table.index.len(), table.pages.len());
    assert!(found.iter().map(|row| (row.id, row.balance)).eq([(500, 250), (5, 0)]));
    Ok(())
}
