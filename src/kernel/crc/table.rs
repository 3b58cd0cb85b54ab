//! CRCs by table, for any processor and at compile time.

/// Declares a reflected CRC that starts and ends by flipping all its bits. It takes `$stride`
/// bytes a step, with one table for each of them.
macro_rules! crc {
    ($(#[$meta:meta])* $name:ident: $word:ty, $polynomial:expr, $stride:expr) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name($word);

        #[allow(dead_code, reason = "each feature needs its own checksums")]
        impl $name {
            pub const fn new() -> Self {
                Self(<$word>::MAX)
            }

            pub const fn update(&mut self, mut bytes: &[u8]) {
                /// `TABLES[n][byte]` is the remainder of that byte followed by `n` zeros.
                static TABLES: [[$word; 256]; $stride] = {
                    let (mut tables, mut byte) = ([[0; 256]; $stride], 0);
                    while byte < 256 {
                        let (mut remainder, mut bit) = (byte as $word, 0);
                        while bit < 8 {
                            remainder = (remainder >> 1) ^ ((remainder & 1) * $polynomial);
                            bit += 1;
                        }
                        tables[0][byte] = remainder;
                        byte += 1;
                    }
                    while byte < 256 * $stride {
                        let earlier = tables[byte / 256 - 1][byte % 256];
                        tables[byte / 256][byte % 256] =
                            (earlier >> 8) ^ tables[0][earlier as u8 as usize];
                        byte += 1;
                    }
                    tables
                };
                while let Some((step, rest)) = bytes.split_first_chunk::<$stride>() {
                    let (carried, mut next, mut at) = (self.0.to_le_bytes(), 0, $stride);
                    // The first bytes depend on the previous step's result, so they are handled
                    // last.
                    while at > 0 {
                        at -= 1;
                        let byte = step[at] ^ if at < carried.len() { carried[at] } else { 0 };
                        next ^= TABLES[$stride - 1 - at][byte as usize];
                    }
                    (self.0, bytes) = (next, rest);
                }
                while let [byte, rest @ ..] = bytes {
                    self.0 = (self.0 >> 8) ^ TABLES[0][(self.0 as u8 ^ *byte) as usize];
                    bytes = rest;
                }
            }

            pub const fn finalize(self) -> $word {
                !self.0
            }

            pub const fn of(bytes: &[u8]) -> $word {
                let mut crc = Self::new();
                crc.update(bytes);
                crc.finalize()
            }
        }
    };
}

/// The polynomial of CRC-32C, with the lowest power in the highest bit.
#[cfg(feature = "std")]
pub(super) const CASTAGNOLI: u32 = 0x82f6_3b78;

crc! {
    /// CRC-64/XZ, of a descriptor, a file's directory and a frame of MuduDB's log.
    Crc64: u64, 0xc96c_5795_d787_0f42, 8
}

#[cfg(feature = "std")]
crc! {
    /// CRC-32C, of a page, where the processor has no instruction for it.
    Crc32: u32, CASTAGNOLI, 8
}

#[cfg(feature = "std")]
crc! {
    /// CRC-16/X-25, of a record in a slotted page.
    Crc16: u16, 0x8408, 16
}
