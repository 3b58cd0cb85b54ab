//! The advice that a user gets for putting a derive on a type of the wrong shape.

use syn::{Data, DeriveInput, Error, Fields};

/// The error for a type that some derive refuses.
///
/// The message is the same for every derive, so the compiler shows it only once if several derives
/// refuse the type.
pub fn wrong_shape(input: &DeriveInput) -> Error {
    let name = &input.ident;
    let why = match &input.data {
        Data::Struct(data) => match (&data.fields, data.fields.len()) {
            (Fields::Unnamed(_), 0) => format!(
                "a struct without fields is stored only as a unit struct: write `struct {name};`, and derive `Tuple` or `Row`"
            ),
            (Fields::Unnamed(_), 1) => format!(
                "a newtype derives `Stored`, and can then be a field of a `Tuple` or a `Row`; to store it on its own, name its field, as in `struct {name} {{ value: .. }}`"
            ),
            (Fields::Unnamed(_), _) => format!(
                "fields are stored by name: write `struct {name} {{ first: .., second: .. }}` with names of your own, and derive `Tuple` or `Row`"
            ),
            (Fields::Named(_) | Fields::Unit, _) => format!(
                "`Stored` is for an enum or a struct with one field: derive `Tuple` or `Row` in its place, which also lets `{name}` be a field of another"
            ),
        },
        Data::Enum(data) if data.variants.is_empty() => {
            "an enum without variants has no value to store: add a variant, and derive `Stored`"
                .into()
        }
        Data::Enum(_) => format!(
            "an enum derives `Stored`, and can then be a field: derive `Tuple` or `Row` for a struct that holds it, such as `struct Message {{ value: {name} }}`"
        ),
        Data::Union(_) => {
            "a union does not tell which field it holds: write an enum, and derive `Stored`".into()
        }
    };
    Error::new(name.span(), why)
}
