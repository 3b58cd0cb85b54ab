//! Removing the temporary files when the command ends with no chance to drop them.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::failure::{Failure, Result};

/// The start of the path of every temporary file.
static TEMPORARY: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Starts a writer whose files a signal does not leave behind. `prefix` tells how their paths start.
pub fn create<T>(
    start: impl FnOnce() -> tupleview::Result<T>,
    prefix: impl FnOnce(&T) -> PathBuf,
) -> Result<tupleview::Result<T>> {
    // A signal that comes before the path is known waits here.
    let mut temporary = lock();
    #[cfg(unix)]
    watch_signals().map_err(|cause| Failure::data(cause).at("cannot watch for signals"))?;
    Ok(start().inspect(|writer| *temporary = Some(prefix(writer))))
}

/// For a caller that is about to end the process.
pub fn remove_temporary() {
    let Some(prefix) = lock().take() else { return };
    // After a commit they are gone already.
    for entry in prefix.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten() {
        if entry
            .path()
            .as_os_str()
            .as_encoded_bytes()
            .starts_with(prefix.as_os_str().as_encoded_bytes())
        {
            drop(std::fs::remove_file(entry.path()));
        }
    }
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
