//! Encodes a struct as the message that Fory's Go and Java decode, and reads it in place.

use tupleview::{Row, fory};

#[derive(Row, Debug)]
struct UserProfile {
    id: i64,
    username: String,
    email: Option<String>,
    /// Go writes a nil slice as NULL.
    #[row(null_as_empty)]
    scores: Vec<i32>,
}

fn main() -> tupleview::Result<()> {
    let email = Some("alice@example.com".into());
    let profile = UserProfile { id: 12345, username: "alice".into(), email, scores: vec![95, 87] };
    let message = profile.to_framed()?;
    println!("schema       {}", UserProfile::row_schema());
    println!("schema bytes {}", hex::encode(fory::schema_to_bytes(&UserProfile::row_schema())?));
    println!("message      {}", hex::encode(&message));

    let view = UserProfile::view_framed(&message)?;
    println!("in place     {} scored {}", view.username(), view.scores()?.get(1)?);
    println!("decoded      {:?}", UserProfile::from_framed(&message)?);

    if let Err(error) = UserProfile::view_framed(&message[..60]) {
        println!("cut short    {error}");
    }
    Ok(())
}
