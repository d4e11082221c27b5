//! The process that cleans up after a runner which was given no chance to.
//!
//! The warden sleeps on a pipe that only the runner can write, and shares with it a table of the
//! running process groups. When the pipe closes it kills them. Each child enters itself in the
//! table before it execs, and holds the pipe open until then, so there is no moment at which a
//! SIGKILL of the runner leaves one unknown. A job costs the warden nothing.

use std::ffi::{CStr, CString};
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::{mem, ptr, slice};

use super::strays::for_each_stray;
use super::{checked, signal_group};

/// The limit on open files that we were started with, if a wide pool had to raise it.
static INHERITED_FILE_LIMIT: OnceLock<libc::rlimit> = OnceLock::new();

pub struct Warden {
    pid: libc::pid_t,
    groups: Arc<Groups>,
    _lifeline: PipeWriter,
}

/// For each slot, the id of its process group or 0, in memory that forks share.
struct Groups {
    address: usize,
    slots: usize,
}

impl Warden {
    pub fn start(width: usize, directory: &Path) -> io::Result<Self> {
        let file_limit = make_room_for(width)?;
        let groups = Arc::new(Groups::new(width)?);
        let directory = CString::new(directory.as_os_str().as_bytes())?;
        let (reader, lifeline) = io::pipe()?;
        // SAFETY: the child runs only `keep_watch`, which is fit to follow a fork.
        let pid = checked(|| unsafe { libc::fork() })?;
        if pid == 0 {
            keep_watch(reader.as_raw_fd(), file_limit, &groups, &directory);
        }
        // A signal to the runner's whole group must miss the warden. This is done here, not
        // there, so that it holds before the first job starts.
        // SAFETY: no memory is involved.
        unsafe { libc::setpgid(pid, pid) };
        Ok(Self {
            pid,
            groups,
            _lifeline: lifeline,
        })
    }

    pub(super) fn register(&self, command: &mut Command, slot: usize) {
        let groups = self.groups.clone();
        let file_limit = INHERITED_FILE_LIMIT.get().copied();
        // SAFETY: the hook makes system calls and an atomic store; it neither allocates nor locks.
        unsafe {
            command.pre_exec(move || {
                groups.table()[slot].store(libc::getpid(), SeqCst);
                if let Some(limit) = &file_limit {
                    libc::setrlimit(libc::RLIMIT_NOFILE, limit);
                }
                Ok(())
            })
        };
    }

    pub(super) fn release(&self, slot: usize) {
        self.groups.table()[slot].store(0, SeqCst);
    }

    pub(super) fn signal_all(&self, signal: i32) {
        self.groups.signal(signal);
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // SAFETY: the id is that of our unreaped child.
        unsafe { libc::kill(self.pid, libc::SIGKILL) };
        // SAFETY: a null status is allowed.
        let _ = checked(|| unsafe { libc::waitpid(self.pid, ptr::null_mut(), 0) });
    }
}

impl Groups {
    fn new(slots: usize) -> io::Result<Self> {
        let length = slots * size_of::<AtomicI32>();
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let sharing = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping overlaps nothing.
        match unsafe { libc::mmap(ptr::null_mut(), length, access, sharing, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            address => Ok(Self {
                address: address as usize,
                slots,
            }),
        }
    }

    fn table(&self) -> &[AtomicI32] {
        // SAFETY: the mapping is aligned, zero-filled, this long, and lives as long as `self`.
        unsafe { slice::from_raw_parts(self.address as *const AtomicI32, self.slots) }
    }

    fn signal(&self, signal: i32) {
        let groups = self.table().iter().map(|group| group.load(SeqCst));
        for group in groups.filter(|&group| group != 0) {
            for_each_stray(group, &mut |stray| signal_group(stray, signal));
            signal_group(group, signal);
        }
    }
}

impl Drop for Groups {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and no borrow of it is left.
        unsafe { libc::munmap(self.address as *mut _, size_of_val(self.table())) };
    }
}

/// The warden's whole life. Other threads may have held locks at the fork, so it must not allocate.
fn keep_watch(lifeline: RawFd, file_limit: RawFd, groups: &Groups, directory: &CStr) -> ! {
    // SAFETY: these calls are all async-signal-safe, and their pointers are to live locals and to
    // C strings. Nothing that owns a closed descriptor runs again.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, ptr::null_mut());
        libc::dup2(lifeline, 0);
        #[cfg(target_os = "linux")]
        let closed = {
            // Under the runner's name, `killall -9` would take both.
            libc::prctl(libc::PR_SET_NAME, c"pool-warden".as_ptr());
            libc::syscall(libc::SYS_close_range, 1, libc::c_uint::MAX, 0) == 0
        };
        #[cfg(not(target_os = "linux"))]
        let closed = false;
        if !closed {
            for fd in 1..file_limit {
                libc::close(fd);
            }
        }
        let mut byte = 0u8;
        let _ = checked(|| libc::read(0, (&raw mut byte).cast(), 1) as libc::c_int);
        groups.signal(libc::SIGKILL);
        let (remove, flags) = (c"/bin/rm".as_ptr(), c"-rf".as_ptr());
        libc::execv(
            remove,
            [remove, flags, directory.as_ptr(), ptr::null()].as_ptr(),
        );
        libc::_exit(0)
    }
}

/// Raises the limit on open files to what `width` jobs need. Returns a bound on our descriptors.
fn make_room_for(width: usize) -> io::Result<RawFd> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a local.
    checked(|| unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) })?;
    let needed = 32 + 8 * width as libc::rlim_t;
    if limit.rlim_max < needed {
        return Err(io::Error::other(format!(
            "{width} jobs need {needed} open files but the limit is {}; use fewer jobs",
            limit.rlim_max
        )));
    }
    if limit.rlim_cur < needed {
        INHERITED_FILE_LIMIT.get_or_init(|| limit);
        limit.rlim_cur = needed;
        // SAFETY: as above.
        checked(|| unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) })?;
    }
    Ok(limit.rlim_cur.min(1 << 16) as RawFd)
}
