//! Removing the temporary file when the command ends with no chance to drop it.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tupleview::file::AtomicFile;

use crate::failure::{Failure, Result};

static TEMPORARY: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Starts a file that a signal does not leave behind.
pub fn create(
    start: impl FnOnce() -> tupleview::Result<AtomicFile>,
) -> Result<tupleview::Result<AtomicFile>> {
    // A signal that comes before the path is known waits here.
    let mut temporary = lock();
    #[cfg(unix)]
    watch_signals().map_err(|cause| Failure::data(cause).at("cannot watch for signals"))?;
    Ok(start().inspect(|file| *temporary = Some(file.temporary_path().into())))
}

/// For a caller that is about to end the process.
pub fn remove_temporary() {
    // After a commit it is gone already.
    lock().take().map(std::fs::remove_file);
}

fn lock() -> MutexGuard<'static, Option<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn watch_signals() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    // With a handler, a write past `ulimit -f` fails as any other does.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let fatal =
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(fatal)?;
    let watch = move || {
        for signal in &mut signals {
            remove_temporary();
            // The shell must see that the signal ended the command. This fails for no such signal.
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// As under `nohup`, or in a script's background job.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
