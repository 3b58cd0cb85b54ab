//! Matches a derived type's fields, by name, to those of a stored layout.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::{ErrorKind, Result, join_path};
use crate::layout::{Hold, Layout, Node, Shape};
use crate::schema::Schema;

/// A projection of `stored`, at every level, that knows where each field of `wanted` lies.
pub(super) fn match_layout(stored: &Layout, wanted: &Layout) -> Result<Layout> {
    let mut mismatches = Mismatches(Vec::new());
    let layout = mismatches.fields(stored, wanted, "")?;
    if mismatches.0.is_empty() {
        Ok(layout)
    } else {
        Err(ErrorKind::SchemaMismatch(mismatches.0.join("; ").into()).into())
    }
}

struct Mismatches(Vec<String>);

impl Mismatches {
    fn fields(&mut self, stored: &Layout, wanted: &Layout, path: &str) -> Result<Layout> {
        let schema = stored.stored_schema();
        let mut nodes = stored.nodes.to_vec();
        let (mut places, mut shown) = (Vec::new(), Vec::new());
        for node in wanted.nodes.iter() {
            let (index, path) = (schema.index_of(&node.name), join_path(path, &node.name));
            places.push(index.map(|index| stored.places[index]));
            match index {
                Some(index) => {
                    self.node(&mut nodes[index], node, &path)?;
                    shown.push(schema.fields()[index].clone());
                }
                None if node.nullable => {}
                None => self.0.push(format!("{path:?} is not stored, and is no Option")),
            }
        }
        let layout = stored.showing(Schema::new(shown)?)?;
        Ok(Layout { nodes: Hold::own(nodes), matched: Some(Hold::own(places)), ..layout })
    }

    /// Puts matched layouts in place of those nested in `stored`.
    fn node(&mut self, stored: &mut Node, wanted: &Node, path: &str) -> Result<()> {
        if stored.nullable && !wanted.nullable {
            self.0.push(format!("{path:?} is stored as nullable, but is no Option"));
        }
        let mut item = |stored: &Node, wanted: &Node| {
            let mut item = stored.clone();
            self.node(&mut item, wanted, &join_path(&join_path(path, "[]"), &wanted.name))?;
            Result::<Node>::Ok(item)
        };
        stored.shape = match (&stored.shape, &wanted.shape) {
            (Shape::Scalar(ours), Shape::Scalar(theirs)) if ours == theirs => return Ok(()),
            (Shape::List(ours), Shape::List(theirs)) => Shape::List(Hold::own(item(ours, theirs)?)),
            (Shape::Map(ours), Shape::Map(theirs)) => {
                Shape::Map(Hold::own([item(&ours[0], &theirs[0])?, item(&ours[1], &theirs[1])?]))
            }
            (Shape::Struct(ours), Shape::Struct(theirs)) => {
                Shape::Struct(Hold::own(self.fields(ours, theirs, path)?))
            }
            _ => {
                let (stored, wanted) = (stored.field_type(), wanted.field_type());
                let (stored, wanted) = (stored.data_type(), wanted.data_type());
                self.0.push(format!("{path:?} is stored as {stored}, not {wanted}"));
                return Ok(());
            }
        };
        Ok(())
    }
}
