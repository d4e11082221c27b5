//! A child that leads its own process group.
//!
//! The child is reaped last of all. Until then its id cannot be reused, so a signal to its group
//! never reaches a stranger.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};
use std::time::Duration;
use std::{mem, thread};

use super::strays::for_each_stray;
use super::{Warden, checked, signal_group};
use crate::pool::{Capture, Exit};

/// Shared by every spawn in flight.
static SPAWNING: RwLock<()> = RwLock::new(());

/// Between fork and exec a child holds copies of its siblings' pipes, which on a loaded machine
/// looks like a leak. This waits until no such copy is left.
pub fn settle_spawns() {
    drop(hold_spawns());
}

pub(super) fn hold_spawns() -> RwLockWriteGuard<'static, ()> {
    SPAWNING.write().unwrap_or_else(PoisonError::into_inner)
}

pub struct Child<'a> {
    pid: libc::pid_t,
    warden: &'a Warden,
    slot: usize,
    /// Standard output and error, until each closes.
    pipes: [Option<File>; 2],
    /// Becomes readable when the child exits, and is then dropped.
    exit: Option<OwnedFd>,
    /// Groups of descendants that were asked to end, and may have lost their parent since.
    strays: Vec<libc::pid_t>,
}

impl<'a> Child<'a> {
    pub fn spawn(
        mut command: Command,
        warden: &'a Warden,
        slot: usize,
        address_space: Option<u64>,
    ) -> io::Result<Self> {
        command.stdin(Stdio::null()).process_group(0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        warden.register(&mut command, slot);
        if let Some(bytes) = address_space {
            // SAFETY: the hook only makes system calls, on its own stack.
            unsafe { command.pre_exec(move || cap_address_space(bytes)) };
        }
        let mut process =
            spawn_when_not_busy(&mut command).inspect_err(|_| warden.release(slot))?;
        let stdout = process.stdout.take().map(OwnedFd::from);
        let stderr = process.stderr.take().map(OwnedFd::from);
        let mut child = Self {
            pid: process.id() as libc::pid_t,
            warden,
            slot,
            pipes: [stdout, stderr].map(|pipe| pipe.map(File::from)),
            exit: None,
            strays: Vec::new(),
        };
        match watch_exit(child.pid) {
            Ok(exit) => child.exit = Some(exit),
            Err(error) => return child.reap().and(Err(error)),
        }
        Ok(child)
    }

    /// Waits up to `timeout` for output or for the exit.
    pub fn pump(
        &mut self,
        timeout: Duration,
        buffer: &mut [u8],
        output: &mut [Capture; 2],
    ) -> io::Result<()> {
        let [stdout, stderr] = self
            .pipes
            .each_ref()
            .map(|pipe| pipe.as_ref().map(File::as_raw_fd));
        let exit = self.exit.as_ref().map(OwnedFd::as_raw_fd);
        let mut watched = [stdout, stderr, exit].map(|fd| libc::pollfd {
            fd: fd.unwrap_or(-1),
            events: libc::POLLIN,
            revents: 0,
        });
        let milliseconds = timeout.as_micros().div_ceil(1000) as libc::c_int;
        // SAFETY: the array has the three entries that the call is told of.
        checked(|| unsafe { libc::poll(watched.as_mut_ptr(), 3, milliseconds) })?;
        for ((pipe, capture), polled) in self.pipes.iter_mut().zip(output).zip(&watched) {
            if let Some(file) = pipe.as_mut().filter(|_| polled.revents != 0) {
                match file.read(buffer)? {
                    0 => *pipe = None,
                    length => capture.write_all(&buffer[..length])?,
                }
            }
        }
        if watched[2].revents != 0 {
            self.exit = None;
        }
        Ok(())
    }

    pub fn has_exited(&self) -> bool {
        self.exit.is_none()
    }

    pub fn output_is_closed(&self) -> bool {
        self.pipes.iter().all(Option::is_none)
    }

    pub fn signal(&mut self, signal: i32) {
        for_each_stray(self.pid, &mut |group| self.strays.push(group));
        for &group in self.strays.iter().chain([&self.pid]) {
            signal_group(group, signal);
            // A stopped process would not act on it.
            signal_group(group, libc::SIGCONT);
        }
    }

    /// Kills what is left of the group. Returns how the child ended and its peak RSS.
    pub fn reap(self) -> io::Result<(Exit, u64)> {
        for &group in self.strays.iter().chain([&self.pid]) {
            signal_group(group, libc::SIGKILL);
        }
        // SAFETY: the id is that of our unreaped child, which may have moved to another group.
        unsafe { libc::kill(self.pid, libc::SIGKILL) };
        self.warden.release(self.slot);
        let mut status = 0;
        // SAFETY: `rusage` is plain integers.
        let mut usage: libc::rusage = unsafe { mem::zeroed() };
        // SAFETY: both pointers are to locals of the right types.
        checked(|| unsafe { libc::wait4(self.pid, &mut status, 0, &mut usage) })?;
        let exit = match libc::WIFSIGNALED(status) {
            true => Exit::Signal(libc::WTERMSIG(status)),
            false => Exit::Code(libc::WEXITSTATUS(status)),
        };
        let unit = if cfg!(target_vendor = "apple") {
            1
        } else {
            1024
        };
        Ok((exit, usage.ru_maxrss as u64 * unit))
    }
}

/// A program that the caller has just written is busy for as long as a sibling, between fork and
/// exec, holds the descriptor that wrote it.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<std::process::Child> {
    let mut spawn = || {
        let _spawning = SPAWNING.read();
        command.spawn()
    };
    for attempt in 0..8 {
        match spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                settle_spawns();
                thread::sleep(Duration::from_millis(1 << attempt));
            }
            result => return result,
        }
    }
    spawn()
}

fn cap_address_space(bytes: u64) -> io::Result<()> {
    // macOS does not enforce this limit, and refuses most values of it.
    if cfg!(target_vendor = "apple") {
        return Ok(());
    }
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a local.
    checked(|| unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) })?;
    limit.rlim_cur = limit.rlim_cur.min(bytes as libc::rlim_t);
    // SAFETY: as above.
    checked(|| unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }).map(drop)
}

/// A descriptor that becomes readable when the process exits, without reaping it.
fn watch_exit(pid: libc::pid_t) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::FromRawFd;
        // SAFETY: no memory is involved.
        let fd = unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) };
        if fd >= 0 {
            // SAFETY: the descriptor is new, and nothing else owns it.
            return Ok(unsafe { OwnedFd::from_raw_fd(fd as libc::c_int) });
        }
    }
    let (reader, mut writer) = io::pipe()?;
    thread::Builder::new().spawn(move || {
        let flags = libc::WEXITED | libc::WNOWAIT;
        let mut info = mem::MaybeUninit::zeroed();
        // SAFETY: the pointer is to a local of the right type.
        let _ = checked(|| unsafe {
            libc::waitid(libc::P_PID, pid as libc::id_t, info.as_mut_ptr(), flags)
        });
        let _ = writer.write(&[0]);
    })?;
    Ok(reader.into())
}
