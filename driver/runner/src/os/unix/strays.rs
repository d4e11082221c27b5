//! Descendants that left a job's process group, as `timeout` and job-control shells do.
//!
//! Only Linux lists a process's children, and only those that it still has: one that has detached
//! from its parent as well is a daemon, and is left alone. The warden calls this after a fork, so
//! it must not allocate.

use libc::pid_t;

/// Calls `visit` with each other process group that a descendant of `leader` leads, deepest first.
#[cfg(target_os = "linux")]
pub fn for_each_stray(leader: pid_t, visit: &mut dyn FnMut(pid_t)) {
    const DEPTH_LIMIT: u32 = 64;
    linux::descend(leader, DEPTH_LIMIT, visit);
}

#[cfg(not(target_os = "linux"))]
pub fn for_each_stray(_leader: pid_t, _visit: &mut dyn FnMut(pid_t)) {}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::CStr;
    use std::io::Write;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use libc::pid_t;
    use rustix::fs::{Mode, OFlags, RawDir};

    pub fn descend(parent: pid_t, depth: u32, visit: &mut dyn FnMut(pid_t)) {
        let Some(threads) = open(format_args!("/proc/{parent}/task")).filter(|_| depth > 0) else {
            return;
        };
        let mut buffer = [MaybeUninit::uninit(); 512];
        let mut threads = RawDir::new(threads, &mut buffer);
        while let Some(Ok(thread)) = threads.next() {
            let thread = thread.file_name().to_str().unwrap_or_default();
            if let Some(list) = open(format_args!("/proc/{parent}/task/{thread}/children")) {
                for_each_number(&list, |child| {
                    descend(child, depth - 1, visit);
                    if leads_a_group(child) {
                        visit(child);
                    }
                });
            }
        }
    }

    /// rustix's wrapper panics on the group 0, whose leader is in another PID namespace.
    fn leads_a_group(pid: pid_t) -> bool {
        // SAFETY: the call takes a number and touches no memory.
        pid > 0 && unsafe { libc::getpgid(pid) } == pid
    }

    fn for_each_number(file: &OwnedFd, mut visit: impl FnMut(pid_t)) {
        let (mut text, mut number) = ([0; 1024], 0);
        while let Ok(length @ 1..) = rustix::io::read(file, &mut text) {
            for &byte in &text[..length] {
                match byte {
                    b'0'..=b'9' => number = number * 10 + pid_t::from(byte - b'0'),
                    _ => visit(std::mem::take(&mut number)),
                }
            }
        }
    }

    fn open(path: std::fmt::Arguments) -> Option<OwnedFd> {
        let mut buffer = [0; 64];
        buffer.as_mut_slice().write_fmt(path).ok()?;
        let path = CStr::from_bytes_until_nul(&buffer).ok()?;
        rustix::fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()
    }
}
