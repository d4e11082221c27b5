//! Socket activation, readiness and the watchdog. Without a service manager, none does anything.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::net::UnixListener;

use sd_notify::{NotifyState, listen_fds, notify, watchdog_enabled};
use sfnd_protocol::Endpoint;
use tokio::{task, time};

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
    listener.set_nonblocking(true)?;
    let address = listener.local_addr().map_err(|_| unfit())?;
    let endpoint = Endpoint::at(address.as_pathname().ok_or_else(unfit)?);
    Ok((listener.into(), endpoint))
}

/// The watchdog is fed by the threads that serve connections, so it starves if they hang.
pub fn announce_ready() {
    let _ = notify(&[NotifyState::Ready]);
    if let Some(patience) = watchdog_enabled() {
        task::spawn(async move {
            loop {
                let _ = notify(&[NotifyState::Watchdog]);
                time::sleep(patience / 4).await;
            }
        });
    }
}

pub fn announce_stopping() {
    let _ = notify(&[NotifyState::Stopping]);
}
