//! Which slots of a group are those of decimals, and where their null bits lie.

use super::slot::GROUP;

/// The bytes of a decimal behind a slot.
pub(super) const DECIMAL: usize = size_of::<i128>();

#[derive(Clone, Copy, Debug)]
pub(crate) struct DecimalLanes {
    /// All ones for a decimal, else 0.
    pub(super) masks: [u32; GROUP],
    /// For each lane its bit in the window, or 0 if it cannot be NULL.
    pub(super) null_bits: [u32; GROUP],
    /// Where the window lies: four bytes of the bitmap, once a lane has a bit.
    window_at: u16,
    has_window: bool,
}

impl DecimalLanes {
    pub const NONE: Self =
        Self { masks: [0; GROUP], null_bits: [0; GROUP], window_at: 0, has_window: false };

    /// Whether a decimal with this null bit can be added.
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

    /// The window of a record's bitmap. Without one, any bits will do.
    #[inline(always)]
    pub(super) fn window(&self, bytes: &[u8]) -> u32 {
        let at = usize::from(self.window_at);
        u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
    }
}

const fn window_of(null_bit: u32) -> u16 {
    (null_bit / u32::BITS * 4) as u16
}
