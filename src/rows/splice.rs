//! A planned projection or concatenation of tuples.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::runs::{Runs, copy_runs};
use crate::build::Sink;
use crate::error::{Error, Result};
use crate::format::{append_whole, contract};
use crate::kernel::in_registers;
use crate::schema::{Field, Schema};
use crate::tuple::{TupleDesc, TupleView};
use crate::view::FieldKey;

/// A plan for building one tuple from some fields of one or more other tuples, as a projection or a
/// join does.
///
/// The plan is made once, and each output tuple is then built by copying runs of bytes. The output
/// is in the contract dialect. An input can be any view that has the schema of the descriptor given
/// for it. If an input is in MuduDB's dialect, or is an earlier version read through an
/// [`Evolution`](crate::Evolution), the fields are copied one at a time, which is slower.
///
/// ```
/// use tupleview::{Rows, Splice, TupleBuilder, TupleDesc};
///
/// let scores = TupleDesc::new(&"city:text, points:i64".parse()?)?;
/// let cities = TupleDesc::new(&"name:text, country:text".parse()?)?;
/// let score = TupleBuilder::new(&scores).set("city", "Bern")?.set("points", 9)?.finish_owned()?;
/// let city = TupleBuilder::new(&cities).set("name", "Bern")?.set("country", "CH")?.finish_owned()?;
///
/// let splice = Splice::new([(&scores, &["city", "points"][..]), (&cities, &["country"][..])])?;
/// let mut joined = Rows::new(splice.desc());
/// joined.push_spliced(&splice, [score.view(), city.view()])?;
/// assert_eq!(format!("{joined:?}"), r#"[{"city": "Bern", "points": 9, "country": "CH"}]"#);
/// # Ok::<(), tupleview::Error>(())
/// ```
#[derive(Clone)]
pub struct Splice {
    desc: TupleDesc,
    inputs: Vec<Input>,
    /// The runs to copy from each input. It is empty unless all inputs are in the contract dialect.
    runs: Vec<Runs>,
}

#[derive(Clone)]
struct Input {
    desc: TupleDesc,
    /// The positions of the fields that are taken, among the fields that `desc` shows.
    fields: Vec<usize>,
}

impl Splice {
    /// Plans an output tuple that has the listed fields of each descriptor, in the order given. The
    /// fields are given by name, index or handle, and keep their names and types.
    ///
    /// # Errors
    /// Fails if a field is unknown, if two fields have the same name, or if the output's schema
    /// would exceed the [`limits`](crate::limits).
    pub fn new<'d>(
        inputs: impl IntoIterator<Item = (&'d TupleDesc, impl IntoIterator<Item = impl FieldKey>)>,
    ) -> Result<Self> {
        let inputs = Input::all(inputs)?;
        let mut names: Vec<_> = taken(&inputs).map(Field::name).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let why = "the name is repeated; `Splice::with_names` gives the output other names";
            return Err(Error::invalid_schema(why).in_field(pair[0]));
        }
        let schema = Schema::new(taken(&inputs).cloned())?;
        Self::planned(inputs, &schema)
    }

    /// Plans an output tuple as [`new`](Self::new) does, but gives its fields the names in `names`.
    ///
    /// # Errors
    /// Fails if a field is unknown, if there is not exactly one name for each field, if a name is
    /// repeated, or if the output's schema would exceed the [`limits`](crate::limits).
    pub fn with_names<'d>(
        inputs: impl IntoIterator<Item = (&'d TupleDesc, impl IntoIterator<Item = impl FieldKey>)>,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let inputs = Input::all(inputs)?;
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
        check_count("name", names.len(), "field", taken(&inputs).count())?;
        let fields = taken(&inputs)
            .zip(names)
            .map(|(field, name)| Field::new(name, field.field_type().clone()));
        let schema = Schema::new(fields)?;
        Self::planned(inputs, &schema)
    }

    fn planned(inputs: Vec<Input>, schema: &Schema) -> Result<Self> {
        let desc = TupleDesc::new(schema)?;
        let mut places = desc.places().iter();
        let runs_of = |input: &Input| {
            let mut runs = Runs::default();
            for (&index, &to) in input.fields.iter().zip(&mut places) {
                runs.add(input.desc.shown()[index], to);
            }
            input.desc.rules().is(contract::RULES).then_some(runs)
        };
        let runs = inputs.iter().map(runs_of).collect::<Option<_>>().unwrap_or_default();
        Ok(Self { desc, inputs, runs })
    }

    /// Returns the descriptor of the output tuples.
    #[inline]
    pub fn desc(&self) -> &TupleDesc {
        &self.desc
    }

    /// Builds an output tuple from one row for each input and appends it to `out`, in time linear
    /// in the size of the output. To keep the tuple as a validated row instead, use
    /// [`Rows::push_spliced`](crate::Rows::push_spliced).
    ///
    /// A list, map or struct may be copied without validation, so invalid bytes inside it can reach
    /// the output.
    ///
    /// # Errors
    /// Fails if there is not exactly one row for each input, if a row does not have the schema of
    /// its input, or if the tuple would be too large for its offsets. `out` is then unchanged.
    #[inline]
    pub fn write<'a>(&self, inputs: impl AsRef<[TupleView<'a>]>, out: &mut Vec<u8>) -> Result<()> {
        let inputs = inputs.as_ref();
        let lies_as_planned = inputs.len() == self.inputs.len()
            && inputs.len() == self.runs.len()
            && inputs.iter().zip(&self.inputs).all(|(row, input)| *row.layout() == *input.desc);
        if !lies_as_planned {
            return append_whole(out, |out| self.copy_fields(inputs, out));
        }
        #[allow(unsafe_code)]
        // SAFETY: copying only appends to the buffer, and cuts it back.
        unsafe {
            in_registers(
                out,
                #[inline(always)]
                |out| {
                    append_whole(
                        out,
                        #[inline(always)]
                        |out: &mut Vec<u8>| copy_runs(&self.desc, &self.runs, inputs, out),
                    )
                },
            )
        }
    }

    #[inline(never)]
    fn copy_fields(&self, rows: &[TupleView<'_>], out: &mut Vec<u8>) -> Result<()> {
        check_count("row", rows.len(), "input", self.inputs.len())?;
        let (desc, start) = (&*self.desc, out.len());
        out.resize(start + desc.min_size(), 0);
        let mut places = desc.places().iter();
        for (number, (row, input)) in rows.iter().zip(&self.inputs).enumerate() {
            let in_input = |error: Error| error.about(format_args!("in input {number}"));
            input.desc.check_shown_by(row.layout()).map_err(in_input)?;
            for (&index, &place) in input.fields.iter().zip(&mut places) {
                let sink = Sink::of_field(desc, contract::RULES, out, start, place).unused();
                sink.copy_of_field(*row, index).map_err(|error| desc.blame(place, error))?;
            }
        }
        Ok(())
    }
}

impl Input {
    fn all<'d>(
        inputs: impl IntoIterator<Item = (&'d TupleDesc, impl IntoIterator<Item = impl FieldKey>)>,
    ) -> Result<Vec<Self>> {
        let inputs = inputs.into_iter().map(|(desc, keys)| {
            let fields = keys.into_iter().map(|key| key.shown_index(desc));
            Ok(Self { desc: desc.clone(), fields: fields.collect::<Result<_>>()? })
        });
        inputs.collect()
    }
}

fn taken(inputs: &[Input]) -> impl Iterator<Item = &Field> {
    inputs.iter().flat_map(|input| input.fields.iter().map(|&at| &input.desc.schema().fields()[at]))
}

fn check_count(given: &str, count: usize, needed: &str, expected: usize) -> Result<()> {
    if count == expected {
        return Ok(());
    }
    let why =
        format!("give one {given} for each {needed} ({needed}s: {expected}, {given}s: {count})");
    Err(Error::invalid_input(why))
}

impl fmt::Debug for Splice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Splice")
            .field("inputs", &self.inputs.len())
            .field("desc", &self.desc)
            .finish()
    }
}
