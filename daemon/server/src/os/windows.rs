//! A named pipe whose access list names one user, and console events.

use std::io;

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use sfnd_protocol::Endpoint;
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
use widestring::U16CString;

pub type Stream = LocalSocketStream;

pub struct Listener(LocalSocketListener);

/// A pipe has no file, and nothing can delete it.
pub struct SocketFile;

impl Listener {
    pub fn bind(endpoint: &Endpoint, _guests: &[u32]) -> io::Result<(Self, SocketFile)> {
        // A protected list with one entry: all access for this user.
        let access = format!("D:P(A;;GA;;;{})", sfnd_client::current_user_sid()?);
        let access = U16CString::from_str(access).map_err(io::Error::other)?;
        let listener = endpoint.with_address(|address| {
            ListenerOptions::new()
                .name(address.to_fs_name::<GenericFilePath>()?)
                .security_descriptor(SecurityDescriptor::deserialize(&access)?)
                .create_tokio()
        })?;
        Ok((Self(listener), SocketFile))
    }

    pub fn inherit() -> io::Result<(Self, Endpoint)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        self.0.accept().await
    }
}

impl SocketFile {
    pub fn is_at(&self, _: &Endpoint) -> bool {
        true
    }
}

/// The system has already held the client to the pipe's access list.
pub fn admits(_: &Stream, _guests: &[u32]) -> bool {
    true
}

/// Only this user can write to this user's profile.
pub fn is_ours(_: &std::fs::Metadata) -> bool {
    true
}

pub mod systemd {
    pub fn is_activated() -> bool {
        false
    }

    pub fn announce_ready() {}

    pub fn announce_stopping() {}
}

pub fn prepare_process() {}

pub fn grow_heaps_in_large_steps() {}

pub fn release_free_memory() {}

/// Ctrl-C and Ctrl-Break.
pub struct StopSignals(CtrlC, CtrlBreak);

impl StopSignals {
    pub fn install() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
