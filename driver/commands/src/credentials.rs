//! The remote cache's credentials, which only its helper may see.
//!
//! They leave the environment as the process starts. So no child inherits them, however it is
//! started, and no code that starts one has to know of them.

use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use sfnd_cache::relay::HEADER_VARIABLE;

static HEADERS: OnceLock<OsString> = OnceLock::new();

/// Call this first, while the process has one thread.
#[allow(unsafe_code)]
pub fn withdraw() {
    let Some(headers) = env::var_os(HEADER_VARIABLE) else {
        return;
    };
    // The kernel shows the bytes that we were started with to any child, as /proc/PID/environ.
    #[cfg(unix)]
    if let Ok(name) = std::ffi::CString::new(HEADER_VARIABLE) {
        // SAFETY: no other thread exists, and the value is a writable C string of that length.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            if !value.is_null() {
                value.write_bytes(0, libc::strlen(value));
            }
        }
    }
    // SAFETY: no other thread exists to read the environment.
    unsafe { env::remove_var(HEADER_VARIABLE) };
    HEADERS.get_or_init(|| headers);
}

pub(crate) fn grant(helper: &mut Command) {
    helper.envs(HEADERS.get().map(|it| (HEADER_VARIABLE, it)));
}
