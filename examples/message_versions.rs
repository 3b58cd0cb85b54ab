//! Three versions of a message, each of which reads what all three wrote.

use tupleview::typed::{FromTuple, Versions};
use tupleview::{Result, Stored, Tuple, TupleDesc};
use uuid::Uuid;

mod v1 {
    use super::*;

    #[derive(Stored, Debug)]
    pub enum Payment {
        Cash,
        Card { last4: u16 },
    }

    #[derive(Tuple, Debug)]
    pub struct Order {
        pub id: Uuid,
        pub payment: Payment,
        // Later versions rename it, and an alias works in either direction.
        #[tuple(alias = "customer")]
        pub name: String,
    }
}

/// Adds a field.
mod v2 {
    use super::*;

    #[derive(Tuple, Debug)]
    pub struct Order {
        pub id: Uuid,
        pub note: Option<String>,
        pub payment: v1::Payment,
        #[tuple(alias = "name")]
        pub customer: String,
    }
}

/// Adds a variant, and a field that is no `Option`.
mod v3 {
    use super::*;

    #[derive(Stored, Debug)]
    pub enum Payment {
        Voucher(String),
        Cash,
        Card { last4: u16 },
    }

    #[derive(Tuple, Debug)]
    pub struct Order {
        pub id: Uuid,
        #[tuple(alias = "name")]
        pub customer: String,
        pub payment: Payment,
        #[tuple(default)]
        pub retries: u8,
    }
}

fn read_all<T>(version: &str, catalog: &[Vec<u8>], messages: &[Vec<u8>]) -> Result<()>
where
    T: for<'a> FromTuple<'a> + std::fmt::Debug,
{
    let descs = catalog.iter().map(|bytes| TupleDesc::from_bytes(bytes));
    let any = Versions::<T>::new(&descs.collect::<Result<Vec<_>>>()?)?;
    println!("{version} reads:");
    for message in messages {
        match any.decode_stamped(message) {
            Ok(order) => println!("  {order:?}"),
            Err(error) => println!("  error: {error}"),
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    // Each program publishes its descriptor, so that one can read a version newer than itself.
    let schemas = [v1::Order::tuple_schema(), v2::Order::tuple_schema(), v3::Order::tuple_schema()];
    let catalog = schemas.iter().map(|schema| Ok(TupleDesc::new(schema)?.to_bytes()));
    let catalog = catalog.collect::<Result<Vec<_>>>()?;

    let (id, card) = (Uuid::from_u128, v1::Payment::Card { last4: 4242 });
    let latest = |id, payment| v3::Order { id, customer: "cy".into(), payment, retries: 1 };
    let messages = [
        v1::Order { id: id(1), payment: v1::Payment::Cash, name: "al".into() }.to_stamped()?,
        v2::Order { id: id(2), note: Some("gift".into()), payment: card, customer: "bo".into() }
            .to_stamped()?,
        latest(id(3), v3::Payment::Cash).to_stamped()?,
        latest(id(4), v3::Payment::Voucher("SPRING".into())).to_stamped()?,
    ];

    read_all::<v1::Order>("v1", &catalog, &messages)?;
    read_all::<v2::Order>("v2", &catalog, &messages)?;
    read_all::<v3::Order>("v3", &catalog, &messages)
}
