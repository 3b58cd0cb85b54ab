//! The rules by which a table's columns change when rows with a different schema are added. Every
//! writer follows them.
//!
//! A type that a user declared is taken as given. A type that a program inferred changes the table
//! only as far as the values require. No column is ever removed, and no value is ever changed.

use std::collections::{HashMap, HashSet};

use super::survey::Survey;
use crate::error::{Error, ErrorKind, Result};
use crate::evolution::Terms;
use crate::file::format::columns::{Column, Columns, Filled, NO_COLUMN, default_desc, inner_types};
use crate::format::Widening;
use crate::{
    DataType, Decimal, Field, FieldType, OwnedTuple, Schema, TupleBuilder, TupleDesc, TupleOptions,
};

/// One field of the new rows.
pub struct Offer {
    /// The field, under the name that its column has in the table.
    pub field: Field,
    pub is_declared: bool,
    /// The value that existing rows get, if the column is new.
    pub default: Option<OwnedTuple>,
    /// This is `None` if the rows have not been written yet, in which case they may hold any value.
    pub survey: Option<Survey>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    NewRows,
    /// A file with no rows, whose schema is still merged into the table's.
    NoRows,
    /// Rows that are already in the folder. Their names and types are taken as given.
    Stored,
}

pub struct Merged {
    pub columns: Columns,
    /// The id of the column that each offer belongs to.
    pub ids: Vec<u32>,
    /// Columns whose stored values cannot be read as the new type, so their parts must be
    /// rewritten.
    pub recast: Vec<u32>,
    /// Columns that held only NULLs and now take the type of their first values. The existing parts
    /// must stop listing these columns, because they store them with the old type.
    pub emptied: Vec<u32>,
}

/// Returns the columns of a new table whose first rows have the descriptor `desc`.
pub fn first(desc: &TupleDesc, offers: &[Offer], last_id: u32) -> Result<Merged> {
    let mut columns = Columns { desc: desc.clone(), last_id, ..Columns::none() };
    for offer in offers {
        let (id, filled) =
            (columns.new_id()?, filled_by(offer.field.field_type(), offer.survey.as_ref()));
        columns.each.push(Column { id, is_declared: offer.is_declared, filled, default: None });
    }
    Ok(Merged { ids: columns.ids().collect(), columns, recast: Vec::new(), emptied: Vec::new() })
}

pub fn merge(table: &Columns, offers: &[Offer], occasion: Occasion) -> Result<Merged> {
    let (mut columns, mut recast, mut emptied) = (table.clone(), Vec::new(), Vec::new());
    let (mut fields, mut ids) =
        (table.desc.schema().fields().to_vec(), vec![NO_COLUMN; offers.len()]);
    let offered = pair(table.desc.schema(), offers.iter().map(|it| it.field.name()), occasion)?;
    for (index, (field, column)) in table.iter().enumerate() {
        let (is_key, offer) =
            (table.key.contains(&column.id), offered[index].map(|at| &offers[at]));
        let mut rule = Rule {
            occasion,
            is_ours_declared: column.is_declared,
            is_theirs_declared: occasion == Occasion::Stored
                || offer.is_some_and(|it| it.is_declared),
            needs_rewrite: false,
        };
        let ours = (field.field_type(), &column.filled);
        let merged = match offer {
            Some(offer) => rule.merged(ours, offer.field.field_type(), offer.survey.as_ref()),
            None if is_key => {
                Err(refusal("the new rows lack this column, which is in the table's key"))
            }
            None if column.default.is_some() => continue,
            None => rule.absent(ours, occasion != Occasion::NoRows),
        };
        let (merged, filled) = merged.map_err(|error| error.in_field(field.name()))?;
        let is_retyped = merged.data_type() != field.data_type();
        let mut new = Column { filled, ..column.clone() };
        if is_retyped && !is_key && !column.filled.has_value && column.default.is_none() {
            emptied.push(column.id);
        } else if rule.needs_rewrite || (is_key && is_retyped) {
            recast.push(column.id);
        }
        if let Some(default) = new.default.as_mut().filter(|_| merged != *field.field_type()) {
            *default = default_of(&merged, default.view().value(0)?)?;
        }
        if let Some((at, offer)) = offered[index].zip(offer) {
            new.is_declared |= offer.is_declared && *offer.field.field_type() == merged;
            let is_all_null = offer.survey.as_ref().is_some_and(|survey| !survey.has_value);
            let is_idle = is_all_null && offer.field.data_type() != merged.data_type();
            ids[at] = if is_idle && !is_key && new.default.is_none() { NO_COLUMN } else { new.id };
        }
        (fields[index], columns.each[index]) = (Field::new(field.name(), merged), new);
    }
    for (offer, id) in
        offers.iter().zip(&mut ids).filter(|(it, _)| table.named(it.field.name()).is_none())
    {
        let Offer { field, is_declared, default, survey } = offer;
        let mut filled =
            filled_by(field.field_type(), survey.as_ref().filter(|_| default.is_none()));
        filled.has_value |= default.is_some();
        fields.push(if default.is_some() { field.clone() } else { nullable(field) });
        *id = columns.new_id()?;
        columns.each.push(Column {
            id: *id,
            is_declared: *is_declared,
            filled,
            default: default.clone(),
        });
    }
    columns.desc = desc_like(&table.desc, fields)?;
    Ok(Merged { columns, ids, recast, emptied })
}

/// Returns a descriptor of `fields` with the dialect and padding of `earlier`. If the fields are
/// unchanged, it returns `earlier` itself.
pub fn desc_like(earlier: &TupleDesc, fields: Vec<Field>) -> Result<TupleDesc> {
    if fields == earlier.schema().fields() {
        return Ok(earlier.clone());
    }
    let options = TupleOptions::new().dialect(earlier.dialect()).padded(earlier.is_padded());
    TupleDesc::with_options(&Schema::new(fields)?, &options)
}

pub fn default_of(field_type: &FieldType, value: crate::Value<'_>) -> Result<OwnedTuple> {
    TupleBuilder::new(&default_desc(field_type)?).set(0, value)?.finish_owned()
}

/// Returns, for each of the table's fields, the position of the new field with the same name.
fn pair<'a>(
    ours: &Schema,
    theirs: impl Iterator<Item = &'a str>,
    occasion: Occasion,
) -> Result<Vec<Option<usize>>> {
    let (mut paired, mut new, mut seen) = (vec![None; ours.len()], HashMap::new(), HashSet::new());
    for (at, name) in theirs.enumerate() {
        if !seen.insert(name) {
            return Err(refusal("two fields of the new rows are this one column").in_field(name));
        }
        match ours.index_of(name) {
            Some(index) => paired[index] = Some(at),
            None => drop(new.insert(name.to_lowercase(), name)),
        }
    }
    let unpaired = ours.fields().iter().zip(&paired).filter(|(_, at)| at.is_none());
    for (field, _) in unpaired.filter(|_| !new.is_empty() && occasion != Occasion::Stored) {
        if let Some(name) = new.get(&field.name().to_lowercase()) {
            let own = field.name();
            let why = format!("the table has {own:?}, which differs only in case; use that name");
            return Err(refusal(why).in_field(name));
        }
    }
    Ok(paired)
}

fn refusal(why: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    ErrorKind::SchemaMismatch(why.into()).into()
}

fn nullable(field: &Field) -> Field {
    Field::new(field.name(), field.data_type().clone().nullable())
}

fn filled_by(field_type: &FieldType, survey: Option<&Survey>) -> Filled {
    survey.map(Survey::filled).unwrap_or_else(|| {
        let inner =
            inner_types(field_type.data_type()).into_iter().map(|inner| filled_by(inner, None));
        Filled { has_value: true, inner: inner.collect() }
    })
}

/// Merges the type of one column, including the types nested in it.
struct Rule {
    occasion: Occasion,
    is_ours_declared: bool,
    is_theirs_declared: bool,
    needs_rewrite: bool,
}

type Place<'a> = (&'a FieldType, &'a Filled);

impl Rule {
    /// Handles a field that the new rows lack, and which therefore reads as NULL in each of their
    /// rows or structs.
    fn absent(&self, (ours, filled): Place<'_>, has_records: bool) -> Result<(FieldType, Filled)> {
        if has_records && self.is_ours_declared && !ours.is_nullable() {
            return Err(refusal(
                "the new rows lack this column, which was declared as required; give it, or drop it from the table",
            ));
        }
        Ok((
            FieldType::new(ours.data_type().clone(), ours.is_nullable() || has_records),
            filled.clone(),
        ))
    }

    fn merged(
        &mut self,
        ours: Place<'_>,
        theirs: &FieldType,
        survey: Option<&Survey>,
    ) -> Result<(FieldType, Filled)> {
        let is_nullable = match survey.map(|survey| survey.first_null) {
            _ if ours.0.is_nullable() || !theirs.is_nullable() => ours.0.is_nullable(),
            _ if self.is_theirs_declared => true,
            None => !self.is_ours_declared,
            Some(Some(row)) if self.is_ours_declared => {
                let why = "it is NULL, and the column was declared as required; give a schema that allows NULL";
                return Err(refusal(why).in_row(row));
            }
            Some(first_null) => first_null.is_some(),
        };
        let (data_type, mut filled) = self.data_type(ours, theirs, survey)?;
        filled.has_value |= survey.is_none_or(|survey| survey.has_value);
        Ok((FieldType::new(data_type, is_nullable), filled))
    }

    fn data_type(
        &mut self,
        (ours, filled): Place<'_>,
        theirs: &FieldType,
        survey: Option<&Survey>,
    ) -> Result<(DataType, Filled)> {
        let has_value = survey.is_none_or(|survey| survey.has_value);
        let (own, other) = (ours.data_type(), theirs.data_type());
        let length = match own.item().and(other.item()) {
            Some(_) if has_value => self.length(own.length(), other.length(), filled)?,
            _ => own.length(),
        };
        let mut inner = |at: usize, (ours, theirs): (&FieldType, &FieldType), path| {
            let merged =
                self.merged((ours, &filled.inner[at]), theirs, survey.map(|it| &it.inner[at]));
            merged.map_err(|error| error.in_field(path))
        };
        let (data_type, inner) = match (own, other) {
            (
                DataType::List(ours) | DataType::FixedList(ours, _),
                DataType::List(theirs) | DataType::FixedList(theirs, _),
            ) => {
                let (item, filled) = inner(0, (ours, theirs), "[]")?;
                (DataType::list_of_length(item, length), vec![filled])
            }
            (DataType::Map(our_key, our_value), DataType::Map(key, value)) => {
                let (key, value) = (
                    inner(0, (our_key, key), "[].key")?,
                    inner(1, (our_value, value), "[].value")?,
                );
                (DataType::map(key.0, value.0), vec![key.1, value.1])
            }
            (DataType::Struct(ours), DataType::Struct(theirs)) => {
                let (fields, inner): (Vec<_>, _) =
                    self.fields((ours, filled), theirs, survey)?.into_iter().unzip();
                (DataType::Struct(Schema::new(fields)?), inner)
            }
            _ if own == other || !has_value => return Ok((own.clone(), filled.clone())),
            _ if !filled.has_value && self.lets_go(own, other) => {
                self.needs_rewrite = true;
                return Ok((other.clone(), filled_by(theirs, survey)));
            }
            _ => {
                let chosen = self.scalar(own, other, survey)?;
                self.needs_rewrite |=
                    chosen != *own && !Terms::Folder.converts(own, &chosen, false);
                (chosen, filled.inner.clone())
            }
        };
        Ok((data_type, Filled { has_value: filled.has_value, inner }))
    }

    fn fields(
        &mut self,
        (ours, filled): (&Schema, &Filled),
        theirs: &Schema,
        survey: Option<&Survey>,
    ) -> Result<Vec<(Field, Filled)>> {
        let paired = pair(ours, theirs.fields().iter().map(Field::name), self.occasion)?;
        let (inner, mut fields) = (|at: usize| survey.map(|it| &it.inner[at]), Vec::new());
        for ((field, filled), at) in ours.fields().iter().zip(&filled.inner).zip(paired) {
            let own = (field.field_type(), filled);
            let merged = match at {
                Some(at) => self.merged(own, theirs.fields()[at].field_type(), inner(at)),
                None => self.absent(own, survey.is_none_or(|survey| survey.has_value)),
            };
            let (merged, filled) = merged.map_err(|error| error.in_field(field.name()))?;
            fields.push((Field::new(field.name(), merged), filled));
        }
        let new =
            theirs.fields().iter().enumerate().filter(|(_, it)| ours.field(it.name()).is_none());
        fields.extend(
            new.map(|(at, field)| (nullable(field), filled_by(field.field_type(), inner(at)))),
        );
        Ok(fields)
    }

    /// Chooses the length of the table's lists, where 0 means any length. A variable-length list
    /// that has held values becomes fixed only if the new type is declared, and new rows never undo
    /// that. The rewrite that follows refuses any list of another length.
    fn length(&mut self, ours: u32, theirs: u32, filled: &Filled) -> Result<u32> {
        let length = match (ours, theirs) {
            (0, _) if self.occasion == Occasion::Stored => 0,
            _ if !filled.has_value && !self.is_ours_declared => theirs,
            (0, _) if self.is_theirs_declared => theirs,
            _ if ours == 0 || theirs == 0 || ours == theirs => ours,
            _ => {
                return Err(refusal(format!(
                    "the table's lists have {ours} items here, and these have {theirs}; give the \
                     column another name"
                )));
            }
        };
        self.needs_rewrite |= length != ours && length != 0;
        Ok(length)
    }

    /// Returns whether a place that has held only NULL changes to the type of its first values.
    fn lets_go(&self, own: &DataType, other: &DataType) -> bool {
        let holds_them = Widening::between(other, own).is_some() || own.is_relabelled(other);
        match self.occasion {
            Occasion::Stored => !holds_them,
            _ => !self.is_ours_declared || (self.is_theirs_declared && !holds_them),
        }
    }

    /// Chooses between two different types that are not both lists, both maps or both structs.
    fn scalar(
        &self,
        own: &DataType,
        other: &DataType,
        survey: Option<&Survey>,
    ) -> Result<DataType> {
        if Widening::between(other, own).is_some() {
            return Ok(own.clone());
        }
        if own.is_relabelled(other) {
            return Ok(if self.is_ours_declared && !self.is_theirs_declared {
                own.clone()
            } else {
                DataType::Uuid
            });
        }
        // These types hold most of the old values, but not all. So the table's rows are rewritten,
        // and the change fails if a value does not fit.
        let holds_most = match other {
            DataType::F64 | DataType::Decimal { .. } => own.is_integer(),
            DataType::Timestamp | DataType::TimestampNs => *own == DataType::Date,
            _ => false,
        };
        let may_rewrite = self.occasion != Occasion::Stored
            && (self.is_theirs_declared || !self.is_ours_declared);
        match (
            wider(own, other).or_else(|| (holds_most && may_rewrite).then(|| other.clone())),
            survey,
        ) {
            (Some(wider), _) if self.is_theirs_declared => Ok(wider),
            // Keep a declared `f32`: nearly every fraction parsed from text would widen it to
            // `f64`.
            (_, None) if self.is_ours_declared && *own == DataType::F32 => Ok(own.clone()),
            // The rows will be written as this type, which refuses any value that it cannot hold.
            (wider, None) => Ok(wider.unwrap_or_else(|| own.clone())),
            (_, Some(survey)) if survey.all_fit() => Ok(own.clone()),
            (Some(wider), _) => Ok(wider),
            (None, _) => Err(refusal(format!(
                "the table has {own} here, which cannot hold these {other} values; convert them, or \
                 give the column another name"
            ))),
        }
    }
}

/// Returns the narrowest type that holds all the values of both types. A difference in signedness
/// alone never leads to a 128-bit type.
fn wider(own: &DataType, other: &DataType) -> Option<DataType> {
    let holds =
        |wide: &DataType, narrow| wide == narrow || Widening::between(narrow, wide).is_some();
    let decimal = match (own, other) {
        (
            &DataType::Decimal { precision: p, scale: s },
            &DataType::Decimal { precision: q, scale: t },
        ) => {
            let precision = (p - s).max(q - t) + s.max(t);
            (precision <= Decimal::MAX_DIGITS)
                .then_some(DataType::Decimal { precision, scale: s.max(t) })
        }
        _ => None,
    };
    let candidates = [other.clone(), DataType::I16, DataType::I32, DataType::I64, DataType::F64];
    candidates.into_iter().chain(decimal).find(|wide| holds(wide, own) && holds(wide, other))
}

/// Returns the columns and nested fields whose types are settled: they were declared or have held a
/// value, so rows with inferred types cannot replace them.
pub fn settled(table: &Columns) -> Schema {
    let field = |(field, column): (&Field, &Column)| match column.is_declared {
        true => Some(field.clone()),
        false => settled_field(field, &column.filled),
    };
    Schema::new(table.iter().filter_map(field)).expect("a part of a schema is within the limits")
}

fn settled_field(field: &Field, filled: &Filled) -> Option<Field> {
    settled_type(field.field_type(), filled).map(|settled| Field::new(field.name(), settled))
}

fn settled_type(field_type: &FieldType, filled: &Filled) -> Option<FieldType> {
    let data_type = match field_type.data_type() {
        _ if !filled.has_value => return None,
        list @ (DataType::List(item) | DataType::FixedList(item, _)) => {
            list.with_item(settled_type(item, &filled.inner[0])?)
        }
        DataType::Map(key, value) => DataType::map(
            settled_type(key, &filled.inner[0])?,
            settled_type(value, &filled.inner[1])?,
        ),
        DataType::Struct(fields) => {
            let fields = fields.fields().iter().zip(&filled.inner);
            DataType::Struct(
                Schema::new(fields.filter_map(|(field, it)| settled_field(field, it))).ok()?,
            )
        }
        scalar => scalar.clone(),
    };
    Some(FieldType::new(data_type, field_type.is_nullable()))
}
