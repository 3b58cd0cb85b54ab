//! A limit on how far Parquet and Arrow input may expand in memory.
//!
//! Those formats have many ways to make a few bytes stand for gigabytes, and their readers allocate
//! what a file asks for. So the limit is held where all of those ways meet: in the allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use crate::failure::Failure;
use crate::limits::MEMORY_PER_INPUT_BYTE;
use crate::{console, interrupt};

#[global_allocator]
static ALLOCATOR: Limited = Limited;

static IS_LIMITED: AtomicBool = AtomicBool::new(false);
static BYTES_LEFT: AtomicIsize = AtomicIsize::new(0);
static REFUSAL: OnceLock<Failure> = OnceLock::new();

/// From now on, an allocation past the limit ends the command as bad data does.
pub fn limit(mebibytes: u32, input: &str) {
    let cause = format!("it expands in memory past the limit of {mebibytes} MiB");
    let hint =
        format!("if you trust it, raise that, as with --max-memory {}", 8 * u64::from(mebibytes));
    REFUSAL.get_or_init(|| Failure::data(cause).hint(hint).at(input));
    BYTES_LEFT.store(clamped(u64::from(mebibytes) << 20), Relaxed);
    IS_LIMITED.store(true, Relaxed);
}

/// Raises the limit for input that is really there, since a large batch is read whole.
pub fn allow_for(input_bytes: u64) {
    let more = input_bytes.saturating_mul(MEMORY_PER_INPUT_BYTE);
    let raise = |left: isize| Some(clamped(more.saturating_add_signed(left as i64)));
    _ = BYTES_LEFT.fetch_update(Relaxed, Relaxed, raise);
}

/// It leaves room above for all that can be freed.
fn clamped(bytes: u64) -> isize {
    bytes.min(isize::MAX as u64 / 4 * 3) as isize
}

#[inline]
fn claim(bytes: isize) {
    if IS_LIMITED.load(Relaxed) && BYTES_LEFT.fetch_sub(bytes, Relaxed) < bytes {
        refuse();
    }
}

/// An allocator may not unwind, and a null would abort with no word of the cause.
#[cold]
fn refuse() -> ! {
    IS_LIMITED.store(false, Relaxed);
    interrupt::remove_temporary();
    REFUSAL.get().into_iter().for_each(console::last_error);
    std::process::exit(1)
}

struct Limited;

// SAFETY: each call goes to `System` unchanged, unless it ends the process. None unwinds.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        claim(layout.size() as isize);
        // SAFETY: the caller makes the same promises, as in the three below.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        claim(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        claim(size as isize - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        claim(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}
