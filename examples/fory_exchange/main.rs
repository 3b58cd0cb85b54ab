//! Swaps rows with a program that uses one of Apache Fory's own libraries, in both directions.
//!
//! `golden/peers/run` installs the peers and starts this. Its README describes the messages.

mod cases;
mod derived;
mod ours;
#[path = "../../tests/common/vectors.rs"]
mod spelling;

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{Seek, Write};
use std::process::{Command, ExitCode};

use serde_json::{Value as Json, json};
use tupleview::fory::{Compare, compare_schemas, schema_from_bytes, schema_hash, schema_to_bytes};
use tupleview::{DataType, FieldType};

use cases::{Case, Kind};
use ours::{Codec, Form};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
enum Peer {
    Java,
    Python,
    Rust,
}

impl Peer {
    /// The forms in which this peer must answer a case.
    fn forms(self, case: &Case) -> &'static [Form] {
        use Form::{Bare, Framed, Streamed};
        match (self, case.kind) {
            (Self::Java, Kind::Struct) => &[Bare, Framed, Streamed],
            (Self::Java, Kind::Root) => &[Bare, Streamed],
            (Self::Python, _) if self.can_hash(case) => &[Bare, Framed],
            _ => &[Bare],
        }
    }

    fn can_hash(self, case: &Case) -> bool {
        let mut fields = case.schema.fields().iter();
        self != Self::Python || !fields.any(|field| stacks_collections(field.data_type(), false))
    }

    /// Python never clears a null slot, and Java's encoders reuse their buffers.
    fn leaves_stale_nulls(self, case: &Case) -> bool {
        self == Self::Python || (self == Self::Java && case.kind != Kind::Schema)
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let peer = match arguments.first().map(String::as_str) {
        Some("java") if arguments.len() > 1 => Peer::Java,
        Some("python") if arguments.len() > 1 => Peer::Python,
        Some("rust") if arguments.len() > 1 => Peer::Rust,
        _ => {
            eprintln!("usage: fory_exchange java|python|rust COMMAND...; see golden/peers/run");
            return ExitCode::from(2);
        }
    };
    match exchange(peer, Command::new(&arguments[1]).args(&arguments[2..])) {
        Ok(tally) => {
            let counts: Vec<_> = tally.iter().map(|(what, n)| format!("{n} {what}")).collect();
            println!("{}: exchanged {}", arguments[0], counts.join(", "));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}: {error}", arguments[0]);
            ExitCode::FAILURE
        }
    }
}

/// How many of each thing went both ways.
type Tally = BTreeMap<&'static str, usize>;

fn exchange(peer: Peer, command: &mut Command) -> Outcome<Tally> {
    let cases = cases::cases(peer);
    let requests = cases.iter().map(|case| request(peer, case)).collect::<Outcome<Json>>()?;
    // A file, where a pipe could fill up while the peer waits for us to read.
    let mut input = tempfile::tempfile()?;
    input.write_all(requests.to_string().as_bytes())?;
    input.rewind()?;
    let output = command.stdin(input).output()?;
    // Shown only on failure: pyfory logs an ignored exception for every list within a list.
    let log = String::from_utf8_lossy(&output.stderr);
    require(output.status.success(), &format!("the peer failed:\n{log}"))?;

    let answers: Vec<Json> = serde_json::from_slice(&output.stdout)?;
    require(answers.len() == cases.len(), "the peer did not answer every case")?;
    let mut tally = Tally::new();
    for (case, answer) in cases.iter().zip(&answers) {
        check_schema(peer, case, answer, &mut tally)
            .and_then(|()| check_rows(peer, case, answer, &mut tally))
            .and_then(|()| check_derived(peer, case, answer, &mut tally))
            .map_err(|error| format!("case {}: {error}", case.name))?;
    }
    Ok(tally)
}

fn request(peer: Peer, case: &Case) -> Outcome<Json> {
    let codec = Codec::new(case)?;
    let row = |values: &Json| {
        let mut row = json!({ "values": values });
        for &form in peer.forms(case) {
            row[form.key()] = hex::encode(codec.encode(values, form)?).into();
        }
        Ok(row)
    };
    let fields = case.schema.fields().iter();
    Ok(json!({
        "name": case.name,
        "kind": case.kind.name(),
        "fields": fields.map(|field| describe(field.name(), field.field_type())).collect::<Json>(),
        "schema_hex": hex::encode(schema_to_bytes(&case.schema)?),
        "rows": case.rows.iter().map(row).collect::<Outcome<Json>>()?,
    }))
}

/// A field as a tree, so that no peer has to parse our schema text.
fn describe(name: &str, field_type: &FieldType) -> Json {
    let (type_name, children) = match field_type.data_type() {
        DataType::List(item) => ("list".into(), vec![describe("item", item)]),
        DataType::Map(k, v) => ("map".into(), vec![describe("key", k), describe("value", v)]),
        DataType::Struct(schema) => {
            let fields = schema.fields().iter();
            ("struct".into(), fields.map(|f| describe(f.name(), f.field_type())).collect())
        }
        DataType::TimestampTz => ("timestamp".into(), vec![]),
        leaf => (leaf.to_string(), vec![]),
    };
    let nullable = field_type.is_nullable();
    json!({ "name": name, "type": type_name, "nullable": nullable, "children": children })
}

fn check_schema(peer: Peer, case: &Case, answer: &Json, tally: &mut Tally) -> Outcome {
    if peer == Peer::Rust || case.kind == Kind::Root {
        return Ok(());
    }
    let theirs = unhex(&answer["schema_hex"])?;
    if peer == Peer::Python && case.kind == Kind::Struct {
        compare_schemas(&case.schema, &schema_from_bytes(&theirs)?, Compare::IgnoreNullability)?;
    } else {
        compare_schemas(&case.schema, &schema_from_bytes(&theirs)?, Compare::Exact)?;
        require(theirs == schema_to_bytes(&case.schema)?, "the schema bytes differ")?;
    }
    *tally.entry("schemas").or_default() += 1;
    if peer.can_hash(case) {
        let ours = schema_hash(&case.schema)?.to_string();
        require(answer["schema_hash"] == ours, "the schema hashes differ")?;
        *tally.entry("hashes").or_default() += 1;
    }
    Ok(())
}

fn check_rows(peer: Peer, case: &Case, answer: &Json, tally: &mut Tally) -> Outcome {
    let codec = Codec::new(case)?;
    for (index, values) in case.rows.iter().enumerate() {
        for &form in peer.forms(case) {
            let check = || {
                let theirs = unhex(&answer["rows"][index][form.key()])?;
                let found = codec.decode(&theirs, form)?;
                require(found == *values, &format!("sent {values}, received {found}"))?;
                let may_differ = peer.leaves_stale_nulls(case) && holds_null(values);
                require(may_differ || theirs == codec.encode(values, form)?, "the bytes differ")
            };
            check().map_err(|error| format!("row {index}, {}: {error}", form.key()))?;
            *tally.entry(form.plural()).or_default() += 1;
        }
    }
    Ok(())
}

/// A derived struct must turn the peer's bytes into those that the peer has just read.
fn check_derived(peer: Peer, case: &Case, answer: &Json, tally: &mut Tally) -> Outcome {
    if case.kind != Kind::Struct {
        return Ok(());
    }
    let derived = derived::derived(&case.name).ok_or("no struct derives Row for it")?;
    // The `fory` crate has no schemas, so its own case need not be nullable as in Java.
    let compare = if peer == Peer::Rust { Compare::IgnoreNullability } else { Compare::Exact };
    compare_schemas(&case.schema, &derived.schema, compare)?;
    let codec = Codec::new(case)?;
    for (index, values) in case.rows.iter().enumerate() {
        for &form in peer.forms(case) {
            let ours = (derived.recode)(&unhex(&answer["rows"][index][form.key()])?, form)?;
            let fault = format!("row {index}, {}: the derived struct differs", form.key());
            require(ours == codec.encode(values, form)?, &fault)?;
            *tally.entry("derived structs").or_default() += 1;
        }
    }
    Ok(())
}

/// Whether a list or map lies directly in another, at any level.
fn stacks_collections(data_type: &DataType, in_collection: bool) -> bool {
    match data_type {
        DataType::List(child) | DataType::Map(_, child) => {
            in_collection || stacks_collections(child.data_type(), true)
        }
        DataType::Struct(schema) => {
            schema.fields().iter().any(|field| stacks_collections(field.data_type(), false))
        }
        _ => false,
    }
}

fn holds_null(json: &Json) -> bool {
    match json {
        Json::Array(items) => items.iter().any(holds_null),
        Json::Object(fields) => fields.values().any(holds_null),
        leaf => leaf.is_null(),
    }
}

fn unhex(json: &Json) -> Outcome<Vec<u8>> {
    Ok(hex::decode(json.as_str().ok_or("the answer lacks its bytes")?)?)
}

fn require(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
