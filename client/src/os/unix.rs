//! Unix sockets with deadlines, and a start that leaves the daemon nothing of its caller's.

#![allow(unsafe_code)]

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::time::Duration;

use interprocess::ConnectWaitMode;
use interprocess::local_socket::{ConnectOptions, GenericFilePath, ToFsName};
use interprocess::os::unix::uds_local_socket;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use sfnd_protocol::{BuildId, Home};

/// Reads and writes fail with `TimedOut` when the daemon lets `timeout` pass without progress.
pub struct Stream {
    socket: uds_local_socket::Stream,
    timeout: Duration,
    uid: u32,
    pid: Option<Pid>,
}

impl Stream {
    pub fn connect(address: &Path, timeout: Duration) -> io::Result<Self> {
        let socket: uds_local_socket::Stream = ConnectOptions::new()
            .name(address.to_fs_name::<GenericFilePath>()?)
            .wait_mode(ConnectWaitMode::Deferred)
            .nonblocking_stream(true)
            .connect_sync_as()?;
        let (uid, pid) = peer(socket.as_fd().as_raw_fd())?;
        // A socket that met a full backlog has no peer.
        if uid == u32::MAX {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(Self {
            socket,
            timeout,
            uid,
            pid: Pid::from_raw(pid),
        })
    }

    /// The daemon's user, unless that is this user, the one that `SFND_SOCKET_OWNER` names, or root,
    /// who can read everything anyway.
    pub fn foreign_owner(&self) -> Option<String> {
        let is_named =
            || std::env::var("SFND_SOCKET_OWNER").is_ok_and(|it| it.parse() == Ok(self.uid));
        (self.uid != 0 && self.uid != geteuid().as_raw() && !is_named())
            .then(|| format!("uid {}", self.uid))
    }

    pub fn pid(&self) -> Option<u32> {
        self.pid.map(|pid| pid.as_raw_pid().unsigned_abs())
    }

    pub fn kill_daemon(&self) -> io::Result<()> {
        match kill_process(self.pid.ok_or(ErrorKind::NotFound)?, Signal::KILL) {
            // Another client was first.
            Err(rustix::io::Errno::SRCH) => Ok(()),
            killed => Ok(killed?),
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            wait(&self.socket, PollFlags::IN, self.timeout)?;
            match self.socket.inner().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return read,
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.socket.inner().write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                written => return written,
            }
            wait(&self.socket, PollFlags::OUT, self.timeout)?;
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn wait(descriptor: &impl AsFd, event: PollFlags, timeout: Duration) -> io::Result<()> {
    let timeout = Timespec::try_from(timeout).ok();
    match poll(&mut [PollFd::new(descriptor, event)], timeout.as_ref())? {
        0 => Err(ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

/// The listener's uid and pid. The wrappers of libraries reject the pid 0 of another namespace.
#[cfg(target_os = "linux")]
fn peer(socket: i32) -> io::Result<(u32, i32)> {
    let unset = libc::ucred {
        pid: 0,
        uid: u32::MAX,
        gid: u32::MAX,
    };
    let peer = socket_option(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, unset)?;
    Ok((peer.uid, peer.pid))
}

#[cfg(not(target_os = "linux"))]
fn peer(socket: i32) -> io::Result<(u32, i32)> {
    let (mut uid, mut gid) = (u32::MAX, u32::MAX);
    // SAFETY: both pointers are to live integers of the right type.
    if unsafe { libc::getpeereid(socket, &raw mut uid, &raw mut gid) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let pid = socket_option(socket, libc::SOL_LOCAL, libc::LOCAL_PEERPID, 0);
    Ok((uid, pid.unwrap_or(0)))
}

/// `T` is the plain C type that the system defines for the option.
fn socket_option<T: Copy>(socket: i32, level: i32, name: i32, mut value: T) -> io::Result<T> {
    let mut length = size_of::<T>() as libc::socklen_t;
    // SAFETY: the system writes at most `length` bytes, and any bytes are a valid `T`.
    match unsafe {
        libc::getsockopt(
            socket,
            level,
            name,
            (&raw mut value).cast(),
            &raw mut length,
        )
    } {
        0 => Ok(value),
        _ => Err(io::Error::last_os_error()),
    }
}

pub fn daemon_program(_: &Home, _: BuildId) -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// A process that is not our child. It never writes to its standard output, which so tells its end.
pub struct Detached(ChildStdout);

impl Detached {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .current_dir("/");
        // SAFETY: between fork and exec, `detach` makes only async-signal-safe calls.
        unsafe { command.pre_exec(detach) };
        let mut middle = command.spawn()?;
        // This fails, harmlessly, in a process that ignores SIGCHLD.
        let _ = middle.wait();
        Ok(Self(middle.stdout.take().ok_or(ErrorKind::BrokenPipe)?))
    }

    /// Whether it ended within `timeout`.
    pub fn wait_for_exit(&mut self, timeout: Duration) -> bool {
        wait(&self.0, PollFlags::IN, timeout).is_ok()
    }
}

/// Leaves the caller's session, descriptors and parentage behind.
fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    close_fds::set_fds_cloexec(3, &[]);
    // SAFETY: this process has one thread, and its copy goes straight on to exec.
    match unsafe { libc::fork() } {
        0 => Ok(()),
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: `_exit` runs none of the caller's exit handlers.
        _ => unsafe { libc::_exit(0) },
    }
}
