//! Races that open, read and build single rows.

use tupleview::{RowDesc, TupleDesc, TupleFormat};

use super::Settings;
use crate::Outcome;
use crate::derived::*;
use crate::peers::archived::*;
#[cfg(feature = "bitcode")]
use crate::peers::bitcode::{NarrowBitcode, WideBitcode};
#[cfg(feature = "flatbuffers")]
use crate::peers::flatbuffers::{MixedFlatbuffers, NarrowFlatbuffers, WideFlatbuffers};
use crate::peers::fory::{MixedFory, NarrowFory, NestedFory, WideFory};
use crate::race::{Contender, Race, Role, Timing, check_sum};
use crate::shared::codec::{Codec, Packed};
use crate::shared::columns::*;
use crate::shared::handles::*;
use crate::shared::tables::*;
use crate::shared::workload::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Open,
    Read,
    Build,
}

/// How tupleview is used.
#[derive(Clone, Copy)]
pub enum Api {
    Handles,
    Columns,
    MuduDb,
    Derive,
}

#[derive(Clone, Copy)]
pub struct Task {
    pub operation: Operation,
    pub api: Api,
    pub script: Script,
    pub cyclic: bool,
}

impl Task {
    pub const fn of(operation: Operation) -> Self {
        Self { operation, api: Api::Handles, script: Script::Ascii, cyclic: false }
    }

    pub const fn by(self, api: Api) -> Self {
        Self { api, ..self }
    }

    pub const fn cjk(self) -> Self {
        Self { script: Script::Cjk, ..self }
    }

    pub const fn cyclic(self) -> Self {
        Self { cyclic: true, ..self }
    }

    fn dialect(self) -> Describe<TupleFormat> {
        match self.api {
            Api::MuduDb => TupleDesc::mududb,
            _ => TupleDesc::new,
        }
    }
}

/// Makes a contender once the encoded rows that it borrows have found their place.
type Entrant = Box<dyn for<'a> FnOnce(&'a Packed) -> Contender<'a>>;

/// The contenders for one task on one shape.
struct Lineup<S> {
    task: Task,
    values: Table<S>,
    entrants: Vec<(Packed, Entrant)>,
}

impl<S: Shape> Lineup<S> {
    fn new(task: Task) -> Self {
        Self { task, values: S::values(task.script), entrants: Vec::new() }
    }

    fn enter(
        &mut self,
        name: &'static str,
        role: Role,
        mut codec: impl Codec + 'static,
    ) -> Outcome<()> {
        let packed = codec.pack();
        // A build returns only its length, so what it wrote is read back here.
        let order = Vec::from_iter(0..ROWS as u32);
        let read_back = codec.read(&packed.rows(), &order);
        check_sum(name, read_back, sum_over(&self.values, &order, S::digest))?;

        let operation = self.task.operation;
        let entrant: Entrant = Box::new(move |packed| {
            let rows = packed.rows();
            match operation {
                Operation::Open => {
                    Contender::new(name, role, move |order| codec.open(&rows, order))
                }
                Operation::Read => {
                    Contender::new(name, role, move |order| codec.read(&rows, order))
                }
                Operation::Build => {
                    building(name, role, packed, move |order| codec.build(order, None))
                }
            }
        });
        self.entrants.push((packed, entrant));
        Ok(())
    }

    fn ours(&mut self, codec: impl Codec + 'static) -> Outcome<()> {
        self.enter("tupleview", Role::Ours, codec)
    }

    /// Reading is against the best checked peer; opening and building are against rkyv.
    fn peer(&mut self, name: &'static str, codec: impl Codec + 'static) -> Outcome<()> {
        let reading = self.task.operation == Operation::Read;
        self.enter(name, if reading { Role::Rival } else { Role::Reference }, codec)
    }

    fn rkyv<C: Shortcuts + 'static>(&mut self, new: fn(&[S; ROWS]) -> C) -> Outcome<()> {
        self.enter("rkyv", Role::Rival, new(&self.values))?;
        let (mut codec, operation) = (new(&self.values), self.task.operation);
        let packed = codec.pack();
        let entrant: Entrant = Box::new(move |packed| {
            let unchecked = match operation {
                Operation::Open => C::open_unchecked,
                Operation::Read => C::read_unchecked,
                Operation::Build => {
                    let mut fixed = Packed::default();
                    codec.build_fixed(&Vec::from_iter(0..ROWS as u32), Some(&mut fixed));
                    assert!(fixed.rows() == packed.rows(), "rkyv's two writers differ");
                    let run = move |order: &[u32]| codec.build_fixed(order, None);
                    return building("rkyv, fixed buffer", Role::Rival, packed, run);
                }
            };
            let rows = packed.rows();
            // SAFETY: these are the rows that this codec packed.
            let run = move |order: &[u32]| unsafe { unchecked(&rows, order) };
            Contender::new("rkyv, unchecked", Role::Reference, run)
        });
        self.entrants.push((packed, entrant));
        Ok(())
    }

    fn race(self, settings: &Settings) -> Outcome<Vec<Timing>> {
        let sums = table(self.values.iter().map(|row| match self.task.operation {
            Operation::Open => row.id().digest(),
            _ => row.digest(),
        }));
        let (packed, entrants): (Vec<_>, Vec<_>) = self.entrants.into_iter().unzip();
        let contenders = entrants.into_iter().zip(&packed).map(|(enter, packed)| enter(packed));
        race_over(settings, self.task.cyclic, &sums, contenders.collect())
    }
}

pub fn building<'a>(
    name: &'static str,
    role: Role,
    packed: &'a Packed,
    run: impl FnMut(&[u32]) -> u64 + 'a,
) -> Contender<'a> {
    let rows = packed.rows();
    Contender::new(name, role, run)
        .expecting(move |order| sum_over(&rows, order, |row| row.len() as u64))
}

/// Races loops over a workload, where visiting a row must add its entry in `sums`.
pub fn race_over(
    settings: &Settings,
    cyclic: bool,
    sums: &[u64; ROWS],
    contenders: Vec<Contender>,
) -> Outcome<Vec<Timing>> {
    let race = Race {
        rounds: settings.row_rounds,
        operations: VISITS,
        order: &|rng| if cyclic { cyclic_order() } else { shuffled_order(rng) },
        expected: &|order| sum_over(sums, order, |&sum| sum),
    };
    race.run(contenders)
}

pub fn narrow(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
    let mut lineup = Lineup::<Narrow>::new(task);
    match task.api {
        Api::Derive => lineup.ours(NarrowDerived::new(&lineup.values))?,
        _ => lineup.ours(NarrowTuple::new(&lineup.values, task.dialect()))?,
    }
    lineup.rkyv(NarrowRkyv::new)?;
    lineup.peer("fory", NarrowFory::new(&lineup.values))?;
    #[cfg(feature = "flatbuffers")]
    lineup.peer("flatbuffers", NarrowFlatbuffers::new(&lineup.values))?;
    #[cfg(feature = "bitcode")]
    lineup.peer("bitcode", NarrowBitcode::new(&lineup.values))?;
    lineup.race(settings)
}

pub fn wide(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
    let mut lineup = Lineup::<Wide>::new(task);
    match task.api {
        Api::Derive => lineup.ours(WideDerived::new(&lineup.values))?,
        _ => lineup.ours(WideTuple::new(&lineup.values, task.dialect()))?,
    }
    lineup.rkyv(WideRkyv::new)?;
    lineup.peer("fory", WideFory::new(&lineup.values))?;
    #[cfg(feature = "flatbuffers")]
    lineup.peer("flatbuffers", WideFlatbuffers::new(&lineup.values))?;
    #[cfg(feature = "bitcode")]
    lineup.peer("bitcode", WideBitcode::new(&lineup.values))?;
    lineup.race(settings)
}

pub fn mixed(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
    let mut lineup = Lineup::<Mixed>::new(task);
    lineup.ours(MixedTuple::new(&lineup.values, task.dialect()))?;
    lineup.rkyv(MixedRkyv::new)?;
    lineup.peer("fory", MixedFory::new(&lineup.values))?;
    #[cfg(feature = "flatbuffers")]
    lineup.peer("flatbuffers", MixedFlatbuffers::new(&lineup.values))?;
    lineup.race(settings)
}

macro_rules! against_rkyv {
    ($($name:ident: $shape:ident, $by_handle:ident, $together:ident, $derived:ident, $rkyv:ident;)*) => {$(
        pub fn $name(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
            let mut lineup = Lineup::<$shape>::new(task);
            match task.api {
                Api::Derive => lineup.ours($derived::new(&lineup.values))?,
                Api::Columns => lineup.ours($together::new(&lineup.values, task.dialect()))?,
                _ => lineup.ours($by_handle::new(&lineup.values, task.dialect()))?,
            }
            lineup.rkyv($rkyv::new)?;
            lineup.race(settings)
        }
    )*};
}

against_rkyv! {
    lineitem: Lineitem, LineitemTuple, LineitemTogether, LineitemDerived, LineitemRkyv;
    ticks: Ticks, TicksTuple, TicksTogether, TicksDerived, TicksRkyv;
    accounts: Accounts, AccountsTuple, AccountsTogether, AccountsDerived, AccountsRkyv;
    hits: Hits, HitsTuple, HitsTogether, HitsDerived, HitsRkyv;
    numbers: Numbers, NumbersTuple, NumbersTogether, NumbersDerived, NumbersRkyv;
    edges: Edges, EdgesTuple, EdgesTogether, EdgesDerived, EdgesRkyv;
    rides: Rides, RidesTuple, RidesTogether, RidesDerived, RidesRkyv;
    payments: Payments, PaymentsTuple, PaymentsTogether, PaymentsDerived, PaymentsRkyv;
}

pub fn fory_wide(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
    let mut lineup = Lineup::<Wide>::new(task);
    lineup.ours(WideRow::new(&lineup.values, RowDesc::new))?;
    lineup.enter("fory", Role::Rival, WideFory::new(&lineup.values))?;
    lineup.race(settings)
}

pub fn fory_peek_wide(settings: &Settings) -> Outcome<Vec<Timing>> {
    let values = Wide::values(Script::Ascii);
    let (mut ours, mut theirs) = (WideRow::new(&values, RowDesc::new), WideFory::new(&values));
    // The same bytes, for both.
    let (packed, id) = (ours.pack(), ours.desc.column("id")?);
    let rows = packed.rows();
    let contenders = vec![
        Contender::new("tupleview", Role::Ours, |order| peek_integer(&ours.desc, id, &rows, order)),
        Contender::new("fory", Role::Rival, |order| theirs.open(&rows, order)),
    ];
    race_over(settings, false, &table(values.iter().map(|row| row.id.digest())), contenders)
}

pub fn narrow_unchecked(settings: &Settings) -> Outcome<Vec<Timing>> {
    let values = Narrow::values(Script::Ascii);
    let (tuples, archives) = (NarrowDerived::new(&values).pack(), NarrowRkyv::new(&values).pack());
    let (tuples, archives) = (tuples.rows(), archives.rows());
    // SAFETY: each reads the rows that its own codec packed.
    let ours = |order: &[u32]| unsafe { read_narrow_unchecked(&tuples, order) };
    // SAFETY: as above.
    let theirs = |order: &[u32]| unsafe { NarrowRkyv::read_unchecked(&archives, order) };
    let contenders = vec![
        Contender::new("tupleview, unchecked", Role::Ours, ours),
        Contender::new("rkyv, unchecked", Role::Rival, theirs),
    ];
    race_over(settings, false, &table(values.iter().map(Narrow::digest)), contenders)
}

pub fn fory_nested(settings: &Settings, task: Task) -> Outcome<Vec<Timing>> {
    let mut lineup = Lineup::<Nested>::new(task);
    match task.api {
        Api::Derive => lineup.ours(NestedDerived::new(&lineup.values))?,
        _ => lineup.ours(NestedRow::new(&lineup.values))?,
    }
    lineup.enter("fory", Role::Rival, NestedFory::new(&lineup.values))?;
    lineup.race(settings)
}
