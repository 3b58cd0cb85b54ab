//! Seeded schemas and values, within what each peer can represent.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tupleview::{DataType, Date, Field, FieldType, Schema, TimestampTz};

use crate::Peer;

const RANDOM_SCHEMAS: usize = 200;
/// The days of the years 1 to 9999, less one at each end, which every peer's calendar holds.
const DAYS: std::ops::Range<i32> = -719_161..2_932_896;
const MICROS_PER_DAY: i64 = 86_400_000_000;

/// The first five can be map keys.
const LEAF_TYPES: [DataType; 12] = [
    DataType::Bool,
    DataType::I8,
    DataType::I64,
    DataType::Text,
    DataType::Date,
    DataType::I16,
    DataType::I32,
    DataType::F32,
    DataType::F64,
    DataType::Binary,
    DataType::TimestampTz,
    DataType::Duration,
];

/// How the peer is to read and write a case.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Under a schema that it builds at run time.
    Schema,
    /// As its own struct of the case's name.
    Struct,
    /// As its own list or map, which is the schema's one field, with no row around it.
    Root,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Schema => "schema",
            Self::Struct => "struct",
            Self::Root => "root",
        }
    }
}

pub struct Case {
    pub name: String,
    pub kind: Kind,
    pub schema: Schema,
    /// Each row's values in field order, spelled as in golden/fory.
    pub rows: Vec<Json>,
}

pub fn cases(peer: Peer) -> Vec<Case> {
    let mut maker = Maker { peer, random: Rng::with_seed(0x666f_7279) };
    let profile = "email:text?, id:i64, scores:list<i32>?, username:text?";
    let line = "struct<count:i16, price:f64, sku:text?>?";
    let order = format!(
        "active:bool, buyer:struct<{profile}>?, created_at:timestamptz?, discount:f32, due:date?,
         lines:list<{line}>?, priority:i8, tags:map<text,i64?>?"
    );
    let attachment =
        "ttl:duration?, body:binary?, parts:map<i32,list<binary>>, grid:list<list<bool?>>";
    let native = [
        ("user_profile", Kind::Struct, profile, true),
        ("order", Kind::Struct, &order, true),
        ("attachment", Kind::Struct, attachment, peer == Peer::Rust),
        ("lines", Kind::Root, &format!("root:list<{line}>"), peer != Peer::Python),
        ("lines_by_name", Kind::Root, &format!("root:map<text,{line}>"), peer != Peer::Python),
    ];
    let mut cases = Vec::new();
    for (name, kind, schema, _) in native.into_iter().filter(|&(.., peer_has_it)| peer_has_it) {
        cases.push(maker.case(name.into(), kind, schema.parse().unwrap(), 50));
    }
    // The example in Fory's manual.
    cases[0].rows[0] = json!(["alice@example.com", 12345, [95, 87], "alice"]);

    // The `fory` crate has no run-time schemas.
    for index in 0..if peer == Peer::Rust { 0 } else { RANDOM_SCHEMAS } {
        let width = if index % 20 == 0 { 60 + index / 2 } else { 1 + index % 7 };
        let schema = maker.schema(width, 3);
        cases.push(maker.case(format!("random_{index}"), Kind::Schema, schema, 5));
    }
    cases
}

struct Maker {
    peer: Peer,
    random: Rng,
}

impl Maker {
    fn case(&mut self, name: String, kind: Kind, schema: Schema, rows: usize) -> Case {
        let mut row = |_| schema.fields().iter().map(|f| self.value(f.field_type())).collect();
        let rows = (0..rows).map(&mut row).collect();
        Case { name, kind, schema, rows }
    }

    fn schema(&mut self, width: usize, depth: usize) -> Schema {
        let mut fields: Vec<Field> = Vec::new();
        while fields.len() < width {
            let name = self.name();
            if fields.iter().all(|field| field.name() != name) {
                fields.push(Field::new(
                    name,
                    FieldType::new(self.data_type(depth, false), self.random.bool()),
                ));
            }
        }
        Schema::new(fields).unwrap()
    }

    /// Names reach all three encodings. They are identifiers, because Python makes classes of them.
    fn name(&mut self) -> String {
        let alphabet = self.random.choice(["abxyz_", "abcxyzQ", "aqXYZ09_", "aZé字"]).unwrap();
        format!("n{}", self.text(alphabet))
    }

    fn text(&mut self, alphabet: &str) -> String {
        let alphabet: Vec<char> = alphabet.chars().collect();
        let len = self.random.choice([0, 1, 3, 7, 8, 9, 19, 22, 23, 40]).unwrap();
        (0..len).map(|_| self.random.choice(&alphabet).unwrap()).collect()
    }

    fn data_type(&mut self, depth: usize, is_item: bool) -> DataType {
        let python = self.peer == Peer::Python;
        match self.random.u8(..8) {
            0 if depth > 0 => {
                // Python cannot read nested items of a list that is itself an item or a map's value.
                let item = self.data_type(if python && is_item { 0 } else { depth - 1 }, true);
                // Its items are always nullable.
                DataType::list(FieldType::new(item, python || self.random.bool()))
            }
            1 if depth > 0 => {
                let key = LEAF_TYPES[self.random.usize(..5)].clone();
                DataType::map(key, self.data_type(depth - 1, true).nullable())
            }
            2 if depth > 0 => {
                let width = self.random.usize(1..4);
                DataType::Struct(self.schema(width, depth - 1))
            }
            // Python has no duration.
            _ => LEAF_TYPES[self.random.usize(..LEAF_TYPES.len() - usize::from(python))].clone(),
        }
    }

    fn value(&mut self, field_type: &FieldType) -> Json {
        if field_type.is_nullable() && self.random.u8(..5) == 0 {
            return Json::Null;
        }
        let python = self.peer == Peer::Python;
        let random = &mut self.random;
        // Long enough, now and then, for a second word of null bits.
        let count = if random.u8(..20) == 0 { 70 } else { random.usize(..4) };
        match field_type.data_type() {
            DataType::Bool => json!(random.bool()),
            DataType::I8 => json!(random.i8(..)),
            DataType::I16 => json!(random.i16(..)),
            DataType::I32 => json!(random.i32(..)),
            DataType::I64 | DataType::Duration => json!(random.i64(..)),
            DataType::F32 => json!(f64::from((random.f32() - 0.5) * 1e9)),
            DataType::F64 => json!((random.f64() - 0.5) * 1e-30),
            DataType::Text => json!(self.text("ab \0\"é字🦀")),
            DataType::Binary => {
                // Python cannot write empty binary.
                let bytes = (0..count + usize::from(python)).map(|_| random.u8(..));
                json!(hex::encode(bytes.collect::<Vec<_>>()))
            }
            DataType::Date => json!(Date::from_days(random.i32(DAYS)).to_string()),
            DataType::TimestampTz => {
                // Python converts through a double, which is exact for whole seconds near 1970.
                let micros = match python {
                    true => i64::from(random.i32(..)) * 1_000_000,
                    false => {
                        i64::from(random.i32(DAYS)) * MICROS_PER_DAY + random.i64(0..MICROS_PER_DAY)
                    }
                };
                json!(TimestampTz::from_micros(micros).to_string())
            }
            DataType::List(item) => (0..count).map(|_| self.value(item)).collect(),
            DataType::Map(key, value) => {
                // Sorted and distinct, so that every peer's own map keeps the pairs as they are.
                let mut keys: Vec<Json> = (0..count).map(|_| self.value(key)).collect();
                keys.sort_by_key(|key| {
                    (key.as_bool(), key.as_i64(), key.as_str().map(String::from))
                });
                keys.dedup();
                keys.into_iter().map(|key| json!([key, self.value(value)])).collect()
            }
            DataType::Struct(schema) => {
                let fields = schema.fields().iter();
                fields.map(|field| (field.name(), self.value(field.field_type()))).collect()
            }
            other => unreachable!("Fory has no {other}"),
        }
    }
}
