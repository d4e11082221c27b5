//! The credentials for remote servers, which only the helper that talks to them may see.
//!
//! They leave the environment as the process starts. So no child inherits them, however it is
//! started, and no code that starts one has to know of them.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

static WITHDRAWN: OnceLock<Vec<(&str, OsString)>> = OnceLock::new();

/// Call this first, while the process has one thread.
pub fn withdraw() {
    let taken = sfnd_relay::credentials::ALL.map(|name| Some((name, take(name)?)));
    WITHDRAWN.get_or_init(|| taken.into_iter().flatten().collect());
}

pub(crate) fn grant(helper: &mut Command) {
    helper.envs(WITHDRAWN.get().into_iter().flatten().cloned());
}

#[allow(unsafe_code)]
fn take(variable: &str) -> Option<OsString> {
    let taken = env::var_os(variable)?;
    // The kernel shows the bytes that we were started with to any child, as /proc/PID/environ.
    #[cfg(unix)]
    if let Ok(name) = std::ffi::CString::new(variable) {
        // SAFETY: no other thread exists, and the value is a writable C string of that length.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            if !value.is_null() {
                value.write_bytes(0, libc::strlen(value));
            }
        }
    }
    // SAFETY: no other thread exists to read the environment.
    unsafe { env::remove_var(variable) };
    Some(taken)
}
