//! A struct as the derive sees it: its stored fields in order, and what is wrong with it.

use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, Path, Result};

use crate::advice::wrong_shape;
use crate::attributes::{Options, Target};
use crate::field::{Field, check_names};
use crate::names::{sort_key, stored_name};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Row,
    Tuple,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Row => "Row",
            Self::Tuple => "Tuple",
        }
    }
}

pub struct Record<'a> {
    pub input: &'a DeriveInput,
    pub format: Format,
    pub library: Path,
    pub stored: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(input: &'a DeriveInput, format: Format) -> Result<Self> {
        let declared = match &input.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
            _ => return Err(wrong_shape(input)),
        };
        let own = format.name().to_lowercase();
        let shared = Options::parse(&input.attrs, &own, Target::Type)?;
        let fields = declared.iter().enumerate().map(|(index, declared)| {
            let mut field = Field::new(declared, index, input, &own, Target::Field)?;
            field.options.binary |= shared.binary;
            field.options.null_as_empty |= shared.null_as_empty;
            if format == Format::Row && field.options.rename.is_none() {
                field.name = stored_name(&field.ident.unraw().to_string());
            }
            Ok(field)
        });
        let fields = fields.collect::<Result<Vec<_>>>()?;
        let (skipped, mut stored): (Vec<_>, _) =
            fields.into_iter().partition(|field| field.options.skip);
        check_names(stored.iter().map(Field::names))?;
        if format == Format::Row && !shared.declaration_order {
            stored.sort_by_cached_key(|field| sort_key(&field.name));
        }
        Ok(Self { input, format, library: shared.library(), stored, skipped })
    }

    pub fn has_lifetime(&self, name: &Ident) -> bool {
        self.input.generics.lifetimes().any(|parameter| parameter.lifetime.ident == *name)
    }
}
