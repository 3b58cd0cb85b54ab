//! Work without the GIL, and a `fork` that waits for it.
//!
//! A child has only the thread that forked, so a lock that another held in a cache would stay taken.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

/// The rows between two looks for Ctrl-C.
pub const STEP: usize = 8192;

static READING: AtomicUsize = AtomicUsize::new(0);
static IS_FORKING: AtomicBool = AtomicBool::new(false);

const PAUSE: Duration = Duration::from_micros(50);

struct Reading;

impl Drop for Reading {
    fn drop(&mut self) {
        READING.fetch_sub(1, SeqCst);
    }
}

/// For a thread without the GIL, and `work` that is short and does not ask for it.
pub fn between_forks<T>(work: impl FnOnce() -> T) -> T {
    loop {
        READING.fetch_add(1, SeqCst);
        let reading = Reading;
        if !IS_FORKING.load(SeqCst) {
            return work();
        }
        drop(reading);
        thread::sleep(PAUSE);
    }
}

/// One step of a long call: it lets other threads run, and then Ctrl-C.
pub fn step<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let done = py.detach(|| between_forks(work));
    py.check_signals().map(|()| done)
}

#[pyfunction]
pub fn before_fork() {
    IS_FORKING.store(true, SeqCst);
    while READING.load(SeqCst) != 0 {
        thread::sleep(PAUSE);
    }
}

#[pyfunction]
pub fn after_fork(is_child: bool) {
    if is_child {
        READING.store(0, SeqCst);
    }
    IS_FORKING.store(false, SeqCst);
}
