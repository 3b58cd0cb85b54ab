//! JSON in: its schema, and its rows.

use std::borrow::Cow;
use std::collections::HashMap;

use tupleview::json::for_each_member;
use tupleview::limits::{MAX_DEPTH, MAX_NAME_BYTES};
use tupleview::{DataType, ErrorKind, Field, FieldType, Schema, TupleBuilder};

use super::bare_floats::{MARKED, QUOTED};
use super::guess::{Guess, Tally, is_guessed, is_number};
use super::inputs::Inputs;
use super::json_rows::for_each_row;
use super::options::{Args, DROP_HINT};
use crate::console::{self, QUOTED_CHARS, quoted};
use crate::failure::{Failure, Result};
use crate::json_text::{explain_json, past_limit, refuse_deep_json};
use crate::limits::{MAX_INFERRED_KEYS, MAX_JSON_DEPTH};
use crate::output::Output;

pub fn pack(inputs: &mut Inputs, args: &Args, out: &mut Output) -> Result<u64> {
    let schema = match &args.schema {
        Some(schema) => schema.clone(),
        None => infer(inputs, args)?,
    };
    let options = args.json_options().nulls(&args.null);
    args.write(&schema, out, |writer| {
        let mut builder = TupleBuilder::new(writer.desc());
        let mut push = |_, text: &str| {
            refuse_deep_json(text, MAX_JSON_DEPTH)?;
            let row = options.read_row(text, &mut builder).map_err(|error| match error.kind() {
                ErrorKind::UnknownField => Failure::from(error).hint(DROP_HINT),
                _ if error.field().is_some() => Failure::from(error).hint(
                    "mend the input, give the field another type or a ? with --type or --schema, or name \
                     the text for no value with --null",
                ),
                _ => explain_json(error, text),
            })?;
            Ok(writer.push_bytes(row).map(drop)?)
        };
        inputs.for_each(|input, _| {
            let is_array = input.is_json_array();
            for_each_row(input.last_pass()?, is_array, QUOTED, &mut push)
        })
    })
}

fn infer(inputs: &mut Inputs, args: &Args) -> Result<Schema> {
    let (mut rows, mut walk) = (Object::default(), Walk { args, line: 0, keys: 0, name_bytes: 0 });
    let mut look = |number, text: &str| {
        walk.line = number;
        refuse_deep_json(text, MAX_JSON_DEPTH)?;
        let seen = match text.starts_with('{') {
            true => walk.object(&mut rows, text, 0),
            false => Err(Failure::data("expected a JSON object")),
        };
        seen.map_err(|failure| explain_json(failure, text))
    };
    inputs.for_each(|input, _| {
        let is_array = input.is_json_array();
        for_each_row(input.first_pass()?, is_array, MARKED, &mut look)
    })?;
    if rows.count == 0 {
        let failure =
            Failure::data("there are no rows to infer a schema from").hint("give --schema");
        return args.table_schema().cloned().ok_or(failure.at(&inputs.name));
    }
    rows.fields("").and_then(|fields| args.settle(fields)).map_err(|it| it.at(&inputs.name))
}

/// All the values that were seen in one place.
#[derive(Default)]
struct Place {
    /// The type that it has in the table that the rows go to.
    settled: Option<DataType>,
    /// Those other than `null`.
    values: u64,
    scalars: Tally,
    array: Option<Box<Array>>,
    object: Option<Box<Object>>,
}

#[derive(Default)]
struct Array {
    len: u64,
    items: Place,
}

#[derive(Default)]
struct Object {
    /// The fields that it has in that table.
    settled: Option<Schema>,
    count: u64,
    /// In the order in which they were first seen.
    members: Vec<(String, Place)>,
    by_key: HashMap<String, usize>,
}

struct Walk<'a> {
    args: &'a Args,
    line: u64,
    keys: usize,
    name_bytes: usize,
}

impl Walk<'_> {
    fn object(&mut self, object: &mut Object, json: &str, depth: usize) -> Result<()> {
        object.count += 1;
        let mut next = 0;
        for_each_member(json, |key, value| {
            let key = key.unwrap_or_default();
            let in_order = object.members.get(next).is_some_and(|(name, _)| name == key);
            let index = match in_order.then_some(next).or_else(|| object.by_key.get(key).copied()) {
                Some(index) => index,
                None => self.add_key(object, key, depth)?,
            };
            next = index + 1;
            if depth == 0 && (self.args.typed(key).is_some() || self.args.drops(key)) {
                return Ok(());
            }
            if depth == 0 && value.starts_with(['[', '{']) {
                refuse_deep_json(value, MAX_DEPTH)?;
            }
            self.value(&mut object.members[index].1, value, depth)
        })
    }

    fn add_key(&mut self, object: &mut Object, key: &str, depth: usize) -> Result<usize> {
        (self.keys, self.name_bytes) = (self.keys + 1, self.name_bytes + key.len());
        if self.keys > MAX_INFERRED_KEYS {
            let failure =
                Failure::data(format_args!("there are over {MAX_INFERRED_KEYS} distinct keys"));
            return Err(failure.hint(
                "for objects that are maps, use --type 'NAME:map<text,T>'; or give --schema",
            ));
        }
        if self.name_bytes > MAX_NAME_BYTES {
            return Err(past_limit("bytes of field names", MAX_NAME_BYTES));
        }
        object.by_key.insert(key.into(), object.members.len());
        let inner =
            object.settled.as_ref().and_then(|fields| fields.field(key)).map(Field::data_type);
        let settled = if depth == 0 { self.args.settled(key) } else { inner }.cloned();
        object.members.push((key.into(), Place { settled, ..Place::default() }));
        Ok(object.members.len() - 1)
    }

    fn value(&mut self, place: &mut Place, json: &str, depth: usize) -> Result<()> {
        let text = match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            // A bad escape is reported when the row is built.
            Some(raw) if raw.contains('\\') => {
                serde_json::from_str(json).map_or(raw.into(), Cow::Owned)
            }
            raw => Cow::Borrowed(raw.unwrap_or(json)),
        };
        if json == "null" || self.args.null.iter().any(|null| *null == text) {
            return Ok(());
        }
        place.values += 1;
        match (json.as_bytes()[0], &place.settled) {
            (b'{', settled @ (None | Some(DataType::Struct(_)))) => {
                let fields = || {
                    if let Some(DataType::Struct(it)) = settled { Some(it.clone()) } else { None }
                };
                let new = || Box::new(Object { settled: fields(), ..Object::default() });
                return self.object(place.object.get_or_insert_with(new), json, depth + 1);
            }
            (b'[', settled @ (None | Some(DataType::List(_) | DataType::FixedList(..)))) => {
                let item = || Some(settled.as_ref()?.item()?.data_type().clone());
                let new = || {
                    Box::new(Array { len: 0, items: Place { settled: item(), ..Place::default() } })
                };
                let array = place.array.get_or_insert_with(new);
                return for_each_member(json, |_, item| {
                    array.len += 1;
                    self.value(&mut array.items, item, depth + 1)
                });
            }
            _ if place.scalars.is_settled() => {}
            (_, Some(settled)) if !is_guessed(settled) => {}
            _ if MARKED.contains(&json) => place.scalars.add(Guess::bare_float(), self.line, &text),
            // A decimal or a wide integer is often in quotes.
            (_, Some(settled)) if is_number(settled) => {
                place.scalars.add(Guess::of(&text), self.line, &text)
            }
            (b'"', _) => place.scalars.add(Guess::of_string(&text), self.line, &text),
            _ => place.scalars.add(Guess::of(json), self.line, json),
        }
        Ok(())
    }
}

impl Object {
    fn fields(&self, prefix: &str) -> Result<Vec<Field>> {
        // A note shows only the start of a path, which every field below would otherwise copy whole.
        let prefix: String = prefix.chars().take(2 * QUOTED_CHARS).collect();
        let field = |(name, place): &(String, Place)| {
            Ok(Field::new(name, place.field_type(self.count, &format!("{prefix}{name}"))?))
        };
        self.members.iter().map(field).collect()
    }
}

impl Place {
    /// The type of a place that could have had `chances` values.
    fn field_type(&self, chances: u64, path: &str) -> Result<FieldType> {
        if let (Some(settled), None, None) = (&self.settled, &self.array, &self.object) {
            return Ok(FieldType::new(
                self.scalars.type_beside(settled, path)?,
                self.values < chances,
            ));
        }
        let data_type = match (self.scalars.is_empty(), &self.array, &self.object) {
            (_, None, None) => {
                self.scalars.explain(path);
                self.scalars.data_type()
            }
            (true, Some(array), None) => {
                DataType::list(array.items.field_type(array.len, &format!("{path}[]"))?)
            }
            (true, None, Some(object)) => {
                DataType::Struct(Schema::new(object.fields(&format!("{path}."))?)?)
            }
            _ => {
                let name = quoted(path);
                console::note(format_args!(
                    "column {name} mixes kinds of value, so it holds their JSON as text"
                ));
                DataType::Text
            }
        };
        Ok(FieldType::new(data_type, self.values < chances || self.values == 0))
    }
}
