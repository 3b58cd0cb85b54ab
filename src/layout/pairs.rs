//! What matching two schemas gives: where each wanted field gets its value.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::tree::Layout;

/// One for each field that the wanted layout shows.
pub(crate) type Pairs = Vec<Source>;

pub(crate) enum Source {
    /// The field at this position among those that the stored layout shows.
    Stored(usize, Match),
    Default(DefaultRecord),
    Null,
}

/// How the parts of a value go to those of its target.
pub(crate) enum Match {
    Scalar,
    List(Box<Match>),
    Map(Box<[Match; 2]>),
    Struct(Pairs),
}

/// A default, as a valid tuple of the contract dialect that has it as its one field.
#[derive(Clone)]
pub(crate) struct DefaultRecord(Arc<(Layout, Vec<u8>)>);

impl DefaultRecord {
    /// # Safety
    /// `layout` is from [`Layout::of_one`], and validation accepts `bytes` under it.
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
