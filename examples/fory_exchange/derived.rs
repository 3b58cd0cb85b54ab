//! Our own structs for the cases that a peer holds as native ones.

use std::collections::{BTreeMap, HashMap};

use tupleview::fory::{Messages, append_message};
use tupleview::{Date, Duration, Result, Row, Schema, TimestampTz};

use crate::ours::Form;

#[derive(Row)]
struct UserProfile {
    id: i64,
    username: Option<String>,
    email: Option<String>,
    scores: Option<Vec<i32>>,
}

#[derive(Row)]
struct Line {
    sku: Option<String>,
    count: i16,
    price: f64,
}

#[derive(Row)]
struct Order {
    buyer: Option<UserProfile>,
    lines: Option<Vec<Option<Line>>>,
    tags: Option<HashMap<String, Option<i64>>>,
    active: bool,
    priority: i8,
    discount: f32,
    due: Option<Date>,
    created_at: Option<TimestampTz>,
}

#[derive(Row)]
#[row(declaration_order, binary)]
struct Attachment {
    ttl: Option<Duration>,
    body: Option<Vec<u8>>,
    parts: BTreeMap<i32, Vec<Vec<u8>>>,
    grid: Vec<Vec<Option<bool>>>,
}

pub struct Derived {
    pub schema: Schema,
    /// Decodes a message into the struct, and encodes that in the same form.
    pub recode: fn(&[u8], Form) -> Result<Vec<u8>>,
}

macro_rules! derived {
    ($type:ty) => {
        Derived {
            schema: <$type>::row_schema(),
            recode: |bytes, form| match form {
                Form::Bare => <$type>::from_row(bytes)?.to_row(),
                Form::Framed => <$type>::from_framed(bytes)?.to_framed(),
                Form::Streamed => Messages::new(bytes).try_fold(Vec::new(), |mut out, message| {
                    let value = <$type>::from_framed(message?)?;
                    append_message(&mut out, |out| value.write_framed(out)).map(|()| out)
                }),
            },
        }
    };
}

/// The struct for the case of this name.
pub fn derived(name: &str) -> Option<Derived> {
    match name {
        "user_profile" => Some(derived!(UserProfile)),
        "order" => Some(derived!(Order)),
        "attachment" => Some(derived!(Attachment)),
        _ => None,
    }
}
