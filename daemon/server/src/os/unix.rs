//! Unix sockets, peer credentials and signals.

pub mod systemd;

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::ptr;

use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use interprocess::os::unix::uds_local_socket;
use rustix::fs::Mode;
use rustix::process::{Resource, geteuid, getrlimit, setrlimit, umask};
use sfnd_protocol::Endpoint;
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::io::AsyncReadExt;

/// Ample for the limit on connections, and the most that macOS is sure to grant.
const DESCRIPTORS: u64 = 10_240;

pub type Stream = tokio::net::UnixStream;

pub struct Listener(uds_local_socket::tokio::Listener);

/// The identity of the file that binding made.
pub struct SocketFile(u64, u64);

impl Listener {
    /// The caller holds the endpoint's lock, so a socket that is there is not an sfnd's.
    pub fn bind(endpoint: &Endpoint, guests: &[u32]) -> io::Result<(Self, SocketFile)> {
        let path = endpoint.path();
        let listener = endpoint.with_address(|address| {
            let is_socket =
                fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
            let is_stale = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
            if is_socket && UnixStream::connect(address).is_err_and(is_stale) {
                fs::remove_file(path)?;
            }
            ListenerOptions::new()
                .name(address.to_fs_name::<GenericFilePath>()?)
                .reclaim_name(false)
                .create_tokio_as()
        })?;
        // No mode can name a list of users, so then `admits` alone keeps the others out.
        let mode = if guests.is_empty() { 0o600 } else { 0o666 };
        fs::set_permissions(path, Permissions::from_mode(mode))?;
        let file = fs::symlink_metadata(path)?;
        Ok((Self(listener), SocketFile(file.dev(), file.ino())))
    }

    pub fn inherit() -> io::Result<(Self, Endpoint)> {
        let (socket, endpoint) = systemd::take_socket()?;
        Ok((Self(socket.try_into()?), endpoint))
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        Ok(self.0.inner().accept().await?.0)
    }
}

impl SocketFile {
    pub fn is_at(&self, endpoint: &Endpoint) -> bool {
        let file = fs::symlink_metadata(endpoint.path());
        file.is_ok_and(|file| (file.dev(), file.ino()) == (self.0, self.1))
    }
}

/// The daemon reads files on a client's behalf, so it serves only its own user and its guests.
pub fn admits(stream: &Stream, guests: &[u32]) -> bool {
    (stream.peer_cred())
        .is_ok_and(|peer| peer.uid() == geteuid().as_raw() || guests.contains(&peer.uid()))
}

pub fn is_ours(file: &fs::Metadata) -> bool {
    file.uid() == geteuid().as_raw()
}

/// Sheds what whoever started the daemon happened to pass on. To be called before any thread starts.
#[allow(unsafe_code)]
pub fn prepare_process() {
    umask(Mode::from_raw_mode(0o077));
    let mut descriptors = getrlimit(Resource::Nofile);
    if descriptors
        .current
        .is_some_and(|current| current < DESCRIPTORS)
    {
        descriptors.current = Some(descriptors.maximum.unwrap_or(u64::MAX).min(DESCRIPTORS));
        let _ = setrlimit(Resource::Nofile, descriptors);
    }
    let mut none = MaybeUninit::uninit();
    // SAFETY: the first call fills the set that the second reads.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
    }
}

/// For a short process. A thread's heap otherwise grows a page at a time, by a system call that
/// holds up the page faults of all other threads.
#[allow(unsafe_code)]
pub fn grow_heaps_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointers, and only sets a number that the allocator reads.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 32 << 20);
    }
}

/// Hands back what a burst of work left in the allocator.
#[allow(unsafe_code)]
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes no pointers, and is safe from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// SIGTERM and SIGINT.
pub struct StopSignals(Stream);

impl StopSignals {
    pub fn install() -> io::Result<Self> {
        let (reader, writer) = UnixStream::pair()?;
        for signal in [SIGTERM, SIGINT] {
            signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
        }
        reader.set_nonblocking(true)?;
        Stream::from_std(reader).map(Self)
    }

    pub async fn next(&mut self) {
        let _ = self.0.read_u8().await;
    }
}
