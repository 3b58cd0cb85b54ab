//! Turns a schema into a layout at run time.

use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::descriptor::Descriptor;
use super::group::Group;
use super::hold::{Hold, Name};
use super::place::{Geometry, Place, arrange, list_pointers};
use super::plan::{Bounded, HIDDEN, List, Plan, Room, Word, draw};
use super::route::Route;
use super::signature::signature;
use super::tree::{Layout, MuduDbHash, Node, Schemas, Shape};
use crate::error::{Error, ErrorKind, Result, join_path};
use crate::format::{Rules, contract};
use crate::kernel::Crc64;
use crate::limits::MAX_FIXED_BYTES;
use crate::schema::{DataType, Field, FieldType, Schema};

/// A path in an error message keeps only this many bytes from its end. Storing whole paths could
/// take quadratic memory.
const PATH_BYTES: usize = 256;

impl Layout {
    /// Lays out a whole tuple or row.
    pub(crate) fn new(schema: &Schema, rules: &'static Rules, padded: bool) -> Result<Self> {
        Compiler { outermost: rules }.layout(schema, None, rules, padded, "").map(Self::outermost)
    }

    /// Makes the run-time tuple layout of a derived type, keeping what its attributes specify, such
    /// as aliases and defaults.
    pub(super) fn of_constant(constant: &Self) -> Result<Self> {
        let (schema, rules) = (constant.to_schema()?, contract::RULES);
        let compiler = Compiler { outermost: rules };
        compiler.layout(&schema, Some(constant.nodes()), rules, false, "").map(Self::outermost)
    }

    fn outermost(self) -> Self {
        Self { fingerprint: Crc64::of(&self.descriptor()), ..self }
    }

    /// Makes a layout from a stored descriptor that starts with its fingerprint. The format must be
    /// one that has no options.
    pub(crate) fn described(bytes: &[u8], rules: &'static Rules) -> Result<Self> {
        match Descriptor::read_stamped(bytes)? {
            Descriptor { format, padded: false, null_bits: [], schema } if format == rules.tag => {
                Self::new(&schema, rules, false)
            }
            _ => Err(Error::corrupt(["the stored descriptor is not of ", rules.name].concat())),
        }
    }

    /// Lays out a tuple of the contract dialect whose only field has the name and type of `node`.
    pub(crate) fn of_one(node: &Node) -> Result<Self> {
        let (field_type, rules) = (node.field_type(), contract::RULES);
        let node = Compiler { outermost: rules }.node(
            &node.name,
            &field_type,
            Some(node),
            rules,
            &node.path,
        )?;
        let schema = Schema::new([Field::new(&*node.name, field_type)])?;
        Self::of_nodes(vec![node], &schema, rules, false, "")
    }

    fn of_nodes(
        nodes: Vec<Node>,
        schema: &Schema,
        rules: &'static Rules,
        padded: bool,
        path: &str,
    ) -> Result<Self> {
        let mut places: Vec<_> = nodes.iter().map(Node::unarranged).collect();
        let geometry = arrange(rules, padded, &mut places);
        if geometry.min_size > MAX_FIXED_BYTES {
            return Err(Error::limit("bytes of fixed-length fields", MAX_FIXED_BYTES));
        }
        let signature = signature(nodes.iter());
        Ok(Self {
            id: next_id()?,
            fingerprint: 0,
            signature,
            routes: routes(signature, rules, &places, &nodes),
            mududb_hash: MuduDbHash::NoTable,
            rules,
            geometry,
            padded,
            nodes: Hold::own(nodes),
            pointers: pointers(&places),
            plan: plan(rules, geometry, &places, &places),
            places: Hold::own(places.clone()),
            shown: Hold::own(places),
            path: Hold::own(path),
            is_matched: false,
            schemas: Some(Schemas { shown: schema.clone(), stored: schema.clone() }),
        })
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
        self.id = next_id()?;
        (self.pointers, self.places) = (pointers(&places), Hold::own(places.clone()));
        self.plan = plan(self.rules, self.geometry, &places, &places);
        self.routes = routes(self.signature, self.rules, &places, &self.nodes);
        self.shown = Hold::own(places);
        self.fingerprint = Crc64::of(&self.descriptor());
        Ok(())
    }

    /// Returns a layout of the same bytes that shows other fields, with its own plan and id.
    /// `places` may mark a field as required even though it has a null bit. The caller must set the
    /// signature and the routes to match the shown fields.
    pub(super) fn showing_places(
        &self,
        places: Vec<Place>,
        shown: Vec<Place>,
        schema: Schema,
    ) -> Result<Self> {
        Ok(Self {
            id: next_id()?,
            plan: plan(self.rules, self.geometry, &places, &shown),
            pointers: pointers(&places),
            places: Hold::own(places),
            shown: Hold::own(shown),
            schemas: Some(Schemas { shown: schema, stored: self.stored_schema().clone() }),
            ..self.clone()
        })
    }
}

impl Node {
    /// Makes the node of a list or map that is a whole message, and not a field of a record.
    pub(crate) fn root(field_type: &FieldType, rules: &'static Rules) -> Result<Self> {
        Compiler { outermost: rules }.node("", field_type, None, rules, "")
    }
}

#[derive(Clone, Copy)]
struct Compiler {
    /// The rules of the outermost record, which decide what types the schema may hold at every
    /// level.
    outermost: &'static Rules,
}

impl Compiler {
    fn refuse(self, type_name: String) -> Error {
        let format = self.outermost.name;
        ErrorKind::UnsupportedType { format, type_name: type_name.into() }.into()
    }

    fn layout(
        self,
        schema: &Schema,
        like: Option<&[Node]>,
        rules: &'static Rules,
        padded: bool,
        path: &str,
    ) -> Result<Layout> {
        let nodes = schema.fields().iter().enumerate().map(|(index, field)| {
            let (like, path) = (like.map(|nodes| &nodes[index]), join_path(path, field.name()));
            self.node(field.name(), field.field_type(), like, rules, &path)
        });
        Layout::of_nodes(nodes.collect::<Result<_>>()?, schema, rules, padded, path)
    }

    /// Makes the node of one field. `holder` is the rules of the container that holds the field.
    /// `like` is a node of the same type, whose attributes are copied to the new node.
    fn node(
        self,
        name: &str,
        field_type: &FieldType,
        like: Option<&Node>,
        holder: &'static Rules,
        path: &str,
    ) -> Result<Node> {
        let path = shortened(path);
        let nullable = field_type.is_nullable();
        if !(self.outermost.carries)(field_type.data_type()) {
            return Err(self.refuse(field_type.data_type().to_string()).in_field(path));
        }
        if nullable && holder.starts_with_size() {
            return Err(self.refuse("NULL inside a list or struct".into()).in_field(path));
        }
        let item_path = || join_path(path, "[]");
        let item = |index, name, item_type| {
            let like = like.map(|like| like.child(index));
            self.node(name, item_type, like, holder.nested(), &join_path(&item_path(), name))
        };
        let shape = match field_type.data_type() {
            DataType::List(item_type) | DataType::FixedList(item_type, _) => {
                Shape::List(Hold::own(item(0, "", item_type)?))
            }
            // A derived type's key is nullable under `null_as_empty`, and never reads as NULL.
            DataType::Map(key, _) if key.is_nullable() && like.is_none() => {
                return Err(self.refuse("a nullable map key".into()).in_field(path));
            }
            DataType::Map(key, value) => {
                Shape::Map(Hold::own([item(0, "key", key)?, item(1, "value", value)?]))
            }
            DataType::Struct(schema) => {
                let like = like.and_then(Node::fields).map(Layout::nodes);
                Shape::Struct(Hold::own(self.layout(schema, like, holder.nested(), false, path)?))
            }
            scalar => Shape::Scalar(scalar.clone()),
        };
        let mut node = Node::constant(shape);
        (node.name, node.path, node.nullable) =
            (Name::Shared(name.into()), Hold::own(path), nullable);
        node.length = field_type.data_type().length();
        if let Some(like) = like {
            (node.aliases, node.default) = (like.aliases, like.default);
            (node.null_is_empty, node.enum_name) = (like.null_is_empty, like.enum_name);
        }
        Ok(node)
    }
}

fn shortened(path: &str) -> &str {
    (path.len().saturating_sub(PATH_BYTES)..path.len())
        .find_map(|start| path.get(start..))
        .unwrap_or("")
}

/// Returns the route to a field that the record stores.
pub(super) fn stored_route(signature: u64, rules: &Rules, place: Place, node: &Node) -> Route {
    Route::new(signature, rules, place, None, place.widening.is_some() || node.null_is_empty)
}

fn routes(signature: u64, rules: &Rules, places: &[Place], nodes: &[Node]) -> Hold<[Route]> {
    let route = |(&place, node)| stored_route(signature, rules, place, node);
    Hold::own(places.iter().zip(nodes).map(route).collect::<Vec<_>>())
}

fn pointers(places: &[Place]) -> Hold<[Place]> {
    let mut pointers = places.to_vec();
    let len = list_pointers(places, &mut pointers);
    Hold::own(&pointers[..len])
}

fn plan(rules: &Rules, geometry: Geometry, places: &[Place], shown: &[Place]) -> Plan {
    let mut checked: Vec<_> = places.iter().map(|&place| Place { kind: HIDDEN, ..place }).collect();
    for &place in shown.iter().filter(|place| (place.index as usize) < places.len()) {
        checked[place.index as usize] = place;
    }
    let count = places.len();
    let (mut words, mut groups) = (vec![Word::NONE; 2 * count], vec![Group::NONE; count]);
    let (mut bounded, mut texts) = (vec![Bounded::NONE; count], vec![0; count]);
    let mut room = Room {
        words: List::new(&mut words),
        groups: List::new(&mut groups),
        bounded: List::new(&mut bounded),
        texts: List::new(&mut texts),
    };
    Plan {
        summary: draw(rules, geometry, &checked, &mut room),
        words: room.words.to_owned(),
        groups: room.groups.to_owned(),
        bounded: room.bounded.to_owned(),
        texts: room.texts.to_owned(),
    }
}

fn next_id() -> Result<u64> {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let most = usize::try_from(i64::MAX as u64 / Layout::ID_STEP).unwrap_or(usize::MAX);
    MADE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |made| (made < most).then(|| made + 1))
        .map(|made| Layout::CONSTANT_ID + (made as u64 + 1) * Layout::ID_STEP)
        .map_err(|_| Error::limit("descriptors made by one process", most))
}
