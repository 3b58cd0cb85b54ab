//! Records which slots of a group belong to decimals, and where their null bits lie.

use super::slot::GROUP;

/// The size in bytes of a decimal that is stored behind a slot.
pub(super) const DECIMAL: usize = size_of::<i128>();

#[derive(Clone, Copy, Debug)]
pub(crate) struct DecimalLanes {
    /// All ones for a decimal, else 0.
    pub(super) masks: [u32; GROUP],
    /// For each lane its bit in the window, or 0 if it cannot be NULL.
    pub(super) null_bits: [u32; GROUP],
    /// The offset of the window: the four bytes of the null bitmap that hold the null bits of all
    /// the lanes. It is chosen when the first nullable decimal is added.
    window_at: u16,
    has_window: bool,
}

impl DecimalLanes {
    pub const NONE: Self =
        Self { masks: [0; GROUP], null_bits: [0; GROUP], window_at: 0, has_window: false };

    /// Returns whether a decimal with this null bit can be added. The bit must lie in the window,
    /// if one has been chosen.
    pub const fn reaches(&self, null_bit: Option<u32>) -> bool {
        match null_bit {
            Some(bit) if self.has_window => self.window_at == window_of(bit),
            _ => true,
        }
    }

    pub const fn add(&mut self, lane: usize, null_bit: Option<u32>) {
        assert!(self.reaches(null_bit));
        self.masks[lane] = u32::MAX;
        if let Some(bit) = null_bit {
            (self.window_at, self.has_window) = (window_of(bit), true);
            self.null_bits[lane] = 1 << (bit % u32::BITS);
        }
    }

    /// Reads the window from a record's bitmap. If no window was chosen, the result does not
    /// matter.
    #[inline(always)]
    pub(super) fn window(&self, bytes: &[u8]) -> u32 {
        let at = usize::from(self.window_at);
        u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
    }
}

const fn window_of(null_bit: u32) -> u16 {
    (null_bit / u32::BITS * 4) as u16
}
