//! A struct of a program's own types, for the tests and the fuzzer.

use std::num::NonZeroI32;
use std::sync::{Arc, LazyLock};

use tupleview::typed::{RowReader, TupleReader};
use tupleview::{Row, RowDesc, Stored, Tuple, TupleDesc};

#[derive(Stored, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SaleId(pub i64);

#[derive(Stored, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Name(pub String);

#[derive(Stored, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
pub enum Status {
    #[default]
    Open = 1,
    Lost = -2,
}

#[derive(Stored, Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Payment {
    #[default]
    Cash,
    Card {
        last4: i16,
        holder: Option<Name>,
    },
    Voucher(String),
    Split(SaleId, Vec<i32>),
}

#[derive(Row, Tuple, Clone, Debug, PartialEq)]
pub struct Sale {
    pub id: SaleId,
    pub buyer: Name,
    pub status: Status,
    pub history: Vec<Option<Status>>,
    pub payment: Payment,
    pub refunds: Vec<Payment>,
    pub count: Option<NonZeroI32>,
    pub embedding: [f32; 2],
    pub shop: Arc<str>,
}

pub fn sale(text: &str, choice: u8) -> Sale {
    let payments = [
        Payment::Cash,
        Payment::Card { last4: 4242, holder: Some(Name(text.into())) },
        Payment::Voucher(text.into()),
        Payment::Split(SaleId(3), vec![1, 2]),
    ];
    Sale {
        id: SaleId(7),
        buyer: Name(text.into()),
        status: Status::Lost,
        history: vec![Some(Status::Open), None],
        payment: payments[usize::from(choice % 4)].clone(),
        refunds: payments[..usize::from(choice % 5)].to_vec(),
        count: NonZeroI32::new(choice.into()),
        embedding: [0.5, 2.0],
        shop: text.into(),
    }
}

/// The constant layouts and the readers give any bytes the same verdict, and what they accept is
/// written back to bytes that read the same.
pub fn assert_readers_agree(bytes: &[u8]) {
    static READERS: LazyLock<(TupleReader<Sale>, RowReader<Sale>)> = LazyLock::new(|| {
        let tuple = TupleReader::new(&TupleDesc::new(&Sale::tuple_schema()).unwrap());
        (tuple.unwrap(), RowReader::new(&RowDesc::new(&Sale::row_schema()).unwrap()).unwrap())
    });
    // As bytes, since a NaN equals nothing.
    let tuple = Sale::from_tuple(bytes).and_then(|sale| sale.to_tuple()).ok();
    assert_eq!(READERS.0.view(bytes).and_then(Sale::tuple_from_view).ok(), tuple);
    if let Some(tuple) = tuple {
        assert_eq!(Sale::from_tuple(&tuple).unwrap().to_tuple().unwrap(), tuple);
    }
    let row = Sale::from_row(bytes).and_then(|sale| sale.to_row()).ok();
    assert_eq!(READERS.1.view(bytes).and_then(Sale::row_from_view).ok(), row);
}
