//! Socket activation, readiness and the watchdog. Without a service manager, none does anything.

use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::{io, thread};

use rustix::net::{SocketType, sockopt};
use sd_notify::{NotifyState, listen_fds, notify, watchdog_enabled};
use sfnd_protocol::Endpoint;
use tokio::runtime::Handle;

pub fn is_activated() -> bool {
    listen_fds().is_ok_and(|sockets| sockets.len() > 0)
}

/// To be called once.
#[allow(unsafe_code)]
pub fn take_socket() -> io::Result<(OwnedFd, Endpoint)> {
    let unfit = || io::Error::other("the socket unit must have one ListenStream, which is a path");
    let [socket] = Vec::from_iter(listen_fds()?)[..] else {
        return Err(unfit());
    };
    // SAFETY: the service manager opened it for this process, and nothing else here takes it.
    let listener = unsafe { UnixListener::from_raw_fd(socket) };
    if sockopt::socket_type(&listener) != Ok(SocketType::STREAM) {
        return Err(unfit());
    }
    listener.set_nonblocking(true)?;
    let address = listener.local_addr().map_err(|_| unfit())?;
    let endpoint = Endpoint::at(address.as_pathname().ok_or_else(unfit)?);
    Ok((listener.into(), endpoint))
}

pub fn announce_ready() {
    let _ = notify(&[NotifyState::Ready]);
    let Some(patience) = watchdog_enabled().filter(|patience| !patience.is_zero()) else {
        return;
    };
    // Sending blocks while the manager is not reading, so it has a thread of its own. That first
    // waits for one that serves connections, so the watchdog starves if those hang.
    let runtime = Handle::current();
    let _ = thread::Builder::new()
        .name("watchdog".into())
        .spawn(move || {
            while runtime.block_on(runtime.spawn(async {})).is_ok() {
                let _ = notify(&[NotifyState::Watchdog]);
                thread::sleep(patience / 4);
            }
        });
}

pub fn announce_stopping() {
    let _ = notify(&[NotifyState::Stopping]);
}
