//! Runs a job with the best kernel that the processor has.

use super::portable::{Kernel, Portable};

/// Work that is compiled for each kernel, so that one choice of kernel pays for all of it.
///
/// The input is apart from the job only so that both travel in registers.
pub(crate) trait Job<Input> {
    type Output;

    /// It must be inlined by force, or it is compiled without the kernel's instructions.
    fn run(self, kernel: impl Kernel, input: Input) -> Self::Output;
}

#[inline(always)]
pub(crate) fn dispatch<J: Job<I>, I>(job: J, input: I) -> J::Output {
    #[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
    if let Some(kernel) = super::avx2::Avx2::detect() {
        // SAFETY: `kernel` is proof of AVX2.
        return unsafe { run_with_avx2(job, kernel, input) };
    }
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    if cfg!(not(tupleview_portable)) {
        return run(job, super::neon::Neon, input);
    }
    run(job, Portable, input)
}

#[inline(never)]
fn run<J: Job<I>, I>(job: J, kernel: impl Kernel, input: I) -> J::Output {
    job.run(kernel, input)
}

#[cfg(all(target_arch = "x86_64", not(tupleview_portable)))]
#[target_feature(enable = "avx2")]
fn run_with_avx2<J: Job<I>, I>(job: J, kernel: impl Kernel, input: I) -> J::Output {
    job.run(kernel, input)
}
