//! Cuts length-prefixed tuples from a network buffer, without a copy, and sends them to a thread.
//!
//! Each is stamped, so that a sender with another `Trade` gets an error, and not wrong values.

use std::sync::mpsc;

use bytes::{Buf, BufMut, Bytes};
use tupleview::{OwnedTuple, Tuple, TupleDesc};

#[derive(Tuple)]
struct Trade<'a> {
    symbol: &'a str,
    cents: i64,
}

/// What the other end of the connection does.
fn send() -> tupleview::Result<Bytes> {
    let (mut wire, mut tuple) = (Vec::new(), Vec::new());
    for (symbol, cents) in [("NUT", 1250), ("BOLT", 990)] {
        tuple.clear();
        Trade { symbol, cents }.write_stamped(&mut tuple)?;
        wire.put_u32(tuple.len() as u32);
        wire.put_slice(&tuple);
    }
    Ok(wire.into())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let desc = TupleDesc::new(&Trade::tuple_schema())?;
    let (symbol, cents) = (desc.column::<&str>("symbol")?, desc.column::<i64>("cents")?);
    let (sender, receiver) = mpsc::channel::<OwnedTuple>();
    let worker = std::thread::spawn(move || {
        for trade in receiver {
            // Validated once, by the reader below.
            println!("{} at {}", trade.view().get(symbol), trade.view().get(cents));
        }
    });

    let mut wire = send()?;
    while wire.has_remaining() {
        let len = wire.try_get_u32()? as usize;
        if len > wire.len() {
            return Err("the last frame is cut short".into());
        }
        sender.send(OwnedTuple::from_stamped(&desc, wire.split_to(len))?)?;
    }
    drop(sender);
    worker.join().map_err(|_| "the worker panicked".into())
}
