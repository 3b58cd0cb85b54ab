//! Holds every way to each CRC to the `crc-fast` crate.

use crc_fast::CrcAlgorithm::{Crc16IbmSdlc, Crc64Xz};

use super::table::{Crc16, Crc32, Crc64};

fn noise() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..1 << 16).map(|_| random.u8(..)).collect()
}

#[test]
fn the_tables_are_right_at_every_small_length_and_in_pieces() {
    let noise = noise();
    for len in (0..100).chain([5000]) {
        let bytes = &noise[len % 8..][..len];
        assert_eq!(u64::from(Crc16::of(bytes)), crc_fast::checksum(Crc16IbmSdlc, bytes));
        assert_eq!(Crc32::of(bytes), crc_fast::crc32_iscsi(bytes));
        let mut crc = Crc64::new();
        bytes.chunks(1 + len / 3).for_each(|piece| crc.update(piece));
        assert_eq!([crc.finalize(), Crc64::of(bytes)], [crc_fast::checksum(Crc64Xz, bytes); 2]);
    }
}

#[test]
fn the_kernels_are_right_at_every_length_of_two_blocks_and_more() {
    let noise = noise();
    for len in (0..8200).chain([noise.len() - 12]) {
        let bytes = &noise[len % 8..][..len];
        let right = crc_fast::crc32_iscsi(bytes);
        assert_eq!(super::crc32c(bytes), right, "{len}");
        #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
        if super::lanes::is_available() {
            // SAFETY: the processor has the extension.
            assert_eq!(unsafe { super::lanes::crc32c(bytes) }, right, "{len}");
        }
    }
}
