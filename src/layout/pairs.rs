//! The result of matching a stored schema with a wanted one: where each wanted field gets its
//! value.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::tree::Layout;

/// The source of each field that the wanted layout shows.
pub(crate) type Pairs = Vec<Source>;

pub(crate) enum Source {
    /// The value comes from the field at this position among the stored layout's shown fields.
    Stored(usize, Match),
    Default(DefaultRecord),
    Null,
}

/// How the parts of a stored value correspond to the parts of the wanted value.
pub(crate) enum Match {
    Scalar,
    List(Box<Match>),
    Map(Box<[Match; 2]>),
    Struct(Pairs),
}

/// A default value, stored as the only field of a valid tuple of the contract dialect.
#[derive(Clone)]
pub(crate) struct DefaultRecord(Arc<(Layout, Vec<u8>)>);

impl DefaultRecord {
    /// # Safety
    /// `layout` must come from [`Layout::of_one`], and `bytes` must be valid under it.
    #[allow(unsafe_code)]
    pub unsafe fn new_unchecked(layout: Layout, bytes: Vec<u8>) -> Self {
        Self(Arc::new((layout, bytes)))
    }

    pub fn layout(&self) -> &Layout {
        &self.0.0
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0.1
    }
}
