//! Copies a value out of its bytes.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::record::StructView;
use super::value::{ListView, MapView, OwnedValue, Value};
use crate::error::{Error, Result};
use crate::format::for_scalar_types;

impl Value<'_> {
    /// Copies the value and everything nested in it, in linear time. No value changes its type.
    ///
    /// # Errors
    /// Fails if a list, map or struct is not valid, or if its items do not fit in memory. Copying
    /// any other value cannot fail.
    pub fn into_owned(self) -> Result<OwnedValue> {
        Copier::default().copy(Ok(self))
    }
}

#[derive(Default)]
struct Copier<'a> {
    /// Each name is copied once, or a list of small structs with long names would take far more
    /// memory than its bytes.
    names: BTreeMap<&'a str, Arc<str>>,
}

// Each nested type has its own method, so that 64 levels fit a small stack in an unoptimised build.
impl<'a> Copier<'a> {
    fn copy(&mut self, value: Result<Value<'a>>) -> Result<OwnedValue> {
        macro_rules! flat {
            ($($type:ty: $variant:ident),*) => {
                match value? {
                    Value::Null => OwnedValue::Null,
                    $(Value::$variant(value) => OwnedValue::$variant(value),)*
                    Value::Decimal(value) => OwnedValue::Decimal(value),
                    Value::Text(text) => OwnedValue::Text(text.into()),
                    Value::Binary(bytes) => OwnedValue::Binary(bytes.into()),
                    Value::Uuid(bytes) => OwnedValue::Uuid(*bytes),
                    Value::List(list) => return self.list(list),
                    Value::Map(map) => return self.map(map),
                    Value::Struct(view) => return self.structure(view),
                }
            };
        }
        Ok(for_scalar_types!(flat))
    }

    fn list(&mut self, list: ListView<'a>) -> Result<OwnedValue> {
        copy_each(list.iter()?, |item| self.copy(item)).map(OwnedValue::List)
    }

    fn map(&mut self, map: MapView<'a>) -> Result<OwnedValue> {
        let entry = |(key, value)| Ok((self.copy(key)?, self.copy(value)?));
        copy_each(map.iter()?, entry).map(OwnedValue::Map)
    }

    fn structure(&mut self, view: StructView<'a>) -> Result<OwnedValue> {
        let field = |(name, value)| Ok((self.shared(name), self.copy(value)?));
        copy_each(view.fields(), field).map(OwnedValue::Struct)
    }

    fn shared(&mut self, name: &'a str) -> Arc<str> {
        Arc::clone(self.names.entry(name).or_insert_with(|| name.into()))
    }
}

fn copy_each<T, U>(
    parts: impl ExactSizeIterator<Item = T>,
    mut copy: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    // An owned item takes far more room than a stored one, which can be a single byte, so the
    // allocation may fail.
    let mut copies = Vec::new();
    copies.try_reserve_exact(parts.len()).map_err(|_| Error::does_not_fit("memory"))?;
    for part in parts {
        copies.push(copy(part)?);
    }
    Ok(copies)
}
