//! The run-time descriptor of each derived type, its twin. A twin is made once and kept until the
//! process ends.

use alloc::boxed::Box;
use core::ptr;

use once_cell::race::OnceBox;

use super::constant::Layouts;
use super::desc::Desc;
use super::tree::Layout;
use crate::error::Result;
use crate::format::TupleFormat;

/// A hash table of twins, whose buckets are append-only lists chosen by signature. The table is
/// needed because a generic type cannot have a static of its own.
static TWINS: [OnceBox<Twin>; 256] = [const { OnceBox::new() }; 256];

struct Twin {
    of: &'static Layouts,
    desc: Desc<TupleFormat>,
    next: OnceBox<Twin>,
}

impl Layouts {
    /// Returns the run-time descriptor that has the same bytes, aliases and defaults as the
    /// constant tuple layout.
    ///
    /// # Errors
    /// Fails if the type, with everything nested in it, exceeds the limits of a schema.
    #[inline]
    pub(crate) fn desc(&'static self) -> Result<&'static Desc<TupleFormat>> {
        let first = &TWINS[usize::from((self.tuple.signature >> 32) as u8)];
        match first.get() {
            Some(twin) if ptr::eq(twin.of, self) => Ok(&twin.desc),
            _ => self.find_or_add(first),
        }
    }

    #[inline(never)]
    fn find_or_add(
        &'static self,
        first: &'static OnceBox<Twin>,
    ) -> Result<&'static Desc<TupleFormat>> {
        let mut link = first;
        loop {
            let twin = link.get_or_try_init(|| self.twin(first))?;
            if ptr::eq(twin.of, self) {
                return Ok(&twin.desc);
            }
            link = &twin.next;
        }
    }

    fn twin(&'static self, first: &'static OnceBox<Twin>) -> Result<Box<Twin>> {
        let mut layout = Layout::of_constant(&self.tuple)?;
        // Views move between the two layouts without validation, so the layouts must agree. They
        // might not, if the tables were made from other nodes.
        assert!(
            (layout.geometry, layout.places()) == (self.tuple.geometry, self.tuple.places()),
            "the layout is not that of its nodes"
        );
        // The compiler may make several copies of a constant. Giving their twins the same id lets
        // the handles of any copy take the fast path with all of them.
        let mut earlier = core::iter::successors(first.get(), |twin| twin.next.get());
        if let Some(equal) = earlier.find(|twin| *twin.desc == layout) {
            layout.id = equal.desc.id;
        }
        Ok(Box::new(Twin { of: self, desc: Desc::from_layout(layout), next: OnceBox::new() }))
    }
}
