//! Turns a schema into a layout at run time.

use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::place::{Role, Word, arrange, choose, describe_bitmap, is_plain};
use super::{Encoding, Hold, Layout, Node, Place, Schemas, Shape};
use crate::error::{Error, ErrorKind, Result, join_path};
use crate::limits::MAX_FIXED_BYTES;
use crate::schema::{DataType, FieldType, Schema};

/// Paths in messages keep this many final bytes. Whole ones could take quadratic memory.
const PATH_BYTES: usize = 256;

/// A format, as far as it decides which types a schema may hold.
#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    pub name: &'static str,
    pub carries: fn(&DataType) -> bool,
}

impl Carrier {
    fn refuse(self, type_name: String) -> Error {
        ErrorKind::UnsupportedType { format: self.name, type_name: type_name.into() }.into()
    }

    pub fn layout(
        self,
        schema: &Schema,
        encoding: Encoding,
        padded: bool,
        path: &str,
    ) -> Result<Layout> {
        let nodes = schema.fields().iter().map(|field| {
            self.node(field.name(), field.field_type(), encoding, &join_path(path, field.name()))
        });
        let nodes = nodes.collect::<Result<Vec<_>>>()?;
        let mut places = vec![Place::NONE; nodes.len()];
        let geometry = arrange(&nodes, encoding, padded, &mut places);
        if geometry.min_size > MAX_FIXED_BYTES {
            return Err(Error::limit("bytes of fixed-length fields", MAX_FIXED_BYTES));
        }
        let mut words = vec![Word::NONE; nodes.len().div_ceil(64)];
        let word_count = describe_bitmap(&nodes, encoding, geometry, &mut words);
        let mut layout = Layout {
            encoding,
            geometry,
            padded,
            nodes: Hold::own(nodes),
            places: Hold::own(places.clone()),
            words: Hold::own(&words[..word_count]),
            path: Hold::own(path),
            schemas: Some(Schemas { shown: schema.clone(), stored: schema.clone() }),
            ..Layout::EMPTY
        };
        layout.show(places)?;
        Ok(layout)
    }

    /// `holder` is the encoding of the container that the field lies in.
    pub fn node(
        self,
        name: &str,
        field_type: &FieldType,
        holder: Encoding,
        path: &str,
    ) -> Result<Node> {
        let path = shortened(path);
        let nullable = field_type.is_nullable();
        if !(self.carries)(field_type.data_type()) {
            return Err(self.refuse(field_type.data_type().to_string()).in_field(path));
        }
        if nullable && matches!(holder, Encoding::MuduList | Encoding::MuduStruct) {
            return Err(self.refuse("NULL inside a list or struct".into()).in_field(path));
        }
        let item_path = || join_path(path, "[]");
        let item = |name, item_type| {
            self.node(name, item_type, holder.of_list(), &join_path(&item_path(), name))
        };
        let shape = match field_type.data_type() {
            DataType::List(item_type) => Shape::List(Hold::own(item("", item_type)?)),
            DataType::Map(key, _) if key.is_nullable() => {
                return Err(self.refuse("a nullable map key".into()).in_field(path));
            }
            DataType::Map(key, value) => {
                Shape::Map(Hold::own([item("key", key)?, item("value", value)?]))
            }
            DataType::Struct(schema) => {
                Shape::Struct(Hold::own(self.layout(schema, holder.of_struct(), false, path)?))
            }
            scalar => Shape::Scalar(scalar.clone()),
        };
        Ok(Node {
            name: Hold::own(name),
            path: Hold::own(path),
            shape,
            nullable,
            null_is_empty: false,
        })
    }
}

fn shortened(path: &str) -> &str {
    (path.len().saturating_sub(PATH_BYTES)..path.len())
        .find_map(|start| path.get(start..))
        .unwrap_or("")
}

impl Layout {
    /// Shows these fields, plans their validation, and takes a new id.
    fn show(&mut self, shown: Vec<Place>) -> Result<()> {
        let mut in_stored_order = shown.clone();
        in_stored_order.sort_unstable_by_key(|place| place.index);
        let chosen = |role, places: &[Place]| {
            let mut chosen = places.to_vec();
            let count = choose(role, &self.nodes, self.encoding, places, &mut chosen);
            Hold::own(&chosen[..count])
        };
        (self.pointers, self.texts, self.ranged) = (
            chosen(Role::Pointer, &self.places),
            chosen(Role::Text, &in_stored_order),
            chosen(Role::Ranged, &in_stored_order),
        );
        self.parts = self.geometry.parts(self.texts.len() == self.pointers.len());
        self.is_plain = is_plain(self.encoding, &self.parts, self.ranged.len());
        self.shown = Hold::own(shown);
        self.id = next_id()?;
        Ok(())
    }

    /// Gives the nullable fields these bits in place of 0, 1, 2 and so on.
    pub(crate) fn renumber_null_bits(&mut self, bits: &[Option<u32>]) -> Result<()> {
        let rule = "null_bits needs one entry per field, numbering the nullable fields from 0 without gaps or repeats";
        if bits.len() != self.nodes.len() {
            return Err(Error::invalid_input(rule));
        }
        let mut free = vec![true; self.geometry.nullable_count];
        let mut places = self.places.to_vec();
        for ((place, node), bit) in places.iter_mut().zip(self.nodes.iter()).zip(bits) {
            match bit.map(|bit| bit as usize) {
                None if !node.nullable => {}
                Some(bit) if node.nullable && free.get_mut(bit).is_some_and(core::mem::take) => {
                    place.set_null_bit(bit)
                }
                _ => return Err(Error::invalid_input(rule).in_field(&node.name)),
            }
        }
        self.places = Hold::own(places.clone());
        self.show(places)
    }

    /// The same record, showing the fields of `schema`, which are all stored ones.
    pub(crate) fn showing(&self, schema: Schema) -> Result<Self> {
        let stored = self.stored_schema();
        let shown = schema
            .fields()
            .iter()
            .filter_map(|field| stored.index_of(field.name()))
            .map(|index| self.places[index]);
        let mut layout = self.clone();
        layout.show(shown.collect())?;
        layout.schemas = Some(Schemas { shown: schema, stored: stored.clone() });
        Ok(layout)
    }
}

/// Handles are tied to a layout by this number, so it must never come round again.
fn next_id() -> Result<usize> {
    static NEXT: AtomicUsize = AtomicUsize::new(Layout::CONSTANT_ID + 1);
    let end = usize::try_from(i64::MAX as u64 / Layout::TURNS).unwrap_or(usize::MAX);
    NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| (id < end).then(|| id + 1))
        .map_err(|_| Error::limit("descriptors made by one process", end))
}
