//! Our side of the exchange: a case's values to and from each form of message.

use serde_json::Value as Json;
use tupleview::fory::{Framer, Messages, append_message};
use tupleview::{CollectionDesc, DataType, ListView, MapView, Result, RowDesc, RowView, Value};

use crate::Outcome;
use crate::cases::{Case, Kind};
use crate::spelling::{Spelled, build, spell};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Bare,
    Framed,
    Streamed,
}

impl Form {
    pub fn key(self) -> &'static str {
        match self {
            Self::Bare => "hex",
            Self::Framed => "framed_hex",
            Self::Streamed => "streamed_hex",
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Bare => "bare values",
            Self::Framed => "frames",
            Self::Streamed => "streamed messages",
        }
    }
}

pub enum Codec<'a> {
    Row(Framer),
    Root(CollectionDesc, &'a DataType),
}

impl<'a> Codec<'a> {
    pub fn new(case: &'a Case) -> Result<Self> {
        if case.kind == Kind::Root {
            let data_type = case.schema.fields()[0].data_type();
            return Ok(Self::Root(CollectionDesc::new(data_type)?, data_type));
        }
        Ok(Self::Row(Framer::new(&RowDesc::new(&case.schema)?)))
    }

    pub fn encode(&self, values: &Json, form: Form) -> Result<Vec<u8>> {
        let write = |out: &mut Vec<u8>| match self {
            Self::Root(desc, data_type) => desc.encode(Spelled(data_type, &values[0]), out),
            Self::Row(framer) if form == Form::Bare => {
                build(framer.desc(), values).map(|row| out.extend(row))
            }
            Self::Row(framer) => {
                framer.encode(RowView::new(framer.desc(), &build(framer.desc(), values)?)?, out)
            }
        };
        let mut out = Vec::new();
        if form == Form::Streamed { append_message(&mut out, write) } else { write(&mut out) }?;
        Ok(out)
    }

    /// The values in a message, spelled as a case's are.
    pub fn decode(&self, bytes: &[u8], form: Form) -> Outcome<Json> {
        let message = match form {
            Form::Streamed => match Messages::new(bytes).collect::<Result<Vec<_>>>()?[..] {
                [message] => message,
                _ => return Err("the stream does not hold one message".into()),
            },
            _ => bytes,
        };
        let fields = |row: RowView<'_>| -> Result<Vec<Json>> {
            row.fields().map(|(_, value)| spell(value?)).collect()
        };
        let values = match self {
            Self::Row(framer) if form == Form::Bare => {
                fields(RowView::new(framer.desc(), message)?)?
            }
            Self::Row(framer) => fields(framer.view(message)?)?,
            Self::Root(desc, DataType::List(_)) => {
                vec![spell(Value::List(ListView::new(desc, message)?))?]
            }
            Self::Root(desc, _) => vec![spell(Value::Map(MapView::new(desc, message)?))?],
        };
        Ok(values.into())
    }
}
