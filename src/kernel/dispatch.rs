//! Runs a job with the best kernel that the processor has.

use super::portable::{Kernel, Portable};

/// Work that is compiled for each kernel, so that one choice of kernel pays for all of it.
///
/// The input is separate from the job only so that both are passed in registers.
pub(crate) trait Job<Input> {
    type Output;

    /// Implementations must be `#[inline(always)]`, or they are compiled without the kernel's
    /// instructions.
    fn run(self, kernel: impl Kernel, input: Input) -> Self::Output;
}

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
#[inline(always)]
pub(crate) fn dispatch<J: Job<I>, I>(job: J, input: I) -> J::Output {
    use super::avx2::Avx2;

    #[target_feature(enable = "avx2")]
    fn run_with_avx2<J: Job<I>, I>(job: J, kernel: Avx2, input: I) -> J::Output {
        job.run(kernel, input)
    }

    #[inline(never)]
    fn detect_and_run<J: Job<I>, I>(job: J, input: I) -> J::Output {
        match Avx2::detect() {
            // SAFETY: `kernel` is proof of AVX2.
            Some(kernel) => unsafe { run_with_avx2(job, kernel, input) },
            None => job.run(Portable, input),
        }
    }

    if let Some(kernel) = Avx2::already_found() {
        // SAFETY: `kernel` is proof of AVX2.
        return unsafe { run_with_avx2(job, kernel, input) };
    }
    super::hint::rarely();
    detect_and_run(job, input)
}

#[cfg(not(all(target_arch = "x86_64", not(tupleview_portable))))]
#[inline(never)]
pub(crate) fn dispatch<J: Job<I>, I>(job: J, input: I) -> J::Output {
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    if cfg!(not(tupleview_portable)) {
        return job.run(super::neon::Neon, input);
    }
    job.run(Portable, input)
}
