//! Hints to the compiler and the processor. None changes a result.

/// Tells the compiler to lay out the code around the call as the rare case.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}

/// Prefetches `LINES` cache lines, starting with the line at `address`. The address need not be
/// valid.
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn prefetch<const LINES: usize>(address: *const u8) {
    const LINE_BYTES: usize = 64;
    (0..LINES).for_each(|line| prefetch_line(address.wrapping_add(line * LINE_BYTES)));
}

#[cfg(feature = "std")]
#[inline(always)]
fn prefetch_line(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch cannot fault.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
    // The intrinsic for it is not stable, and Miri runs no assembly.
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: every AArch64 has this instruction. It writes nothing and cannot fault.
    unsafe {
        core::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) _address,
            options(nostack, readonly, preserves_flags)
        );
    }
}
