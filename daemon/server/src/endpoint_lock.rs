//! Sole ownership of an endpoint.

use std::time::{Duration, Instant};
use std::{fs, io, thread};

use sfnd_protocol::{Endpoint, FileLock};

use crate::{Listen, ServeError, Settings, os};

/// A daemon that is dying, or has lost its socket, lets go within this time.
const LOCK_DEADLINE: Duration = Duration::from_secs(3);
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Dropping it removes the socket and then frees the lock, so a successor's socket is never removed.
pub struct EndpointLock {
    endpoint: Endpoint,
    /// `None` if the socket is systemd's.
    files: Option<(FileLock, os::SocketFile)>,
}

impl EndpointLock {
    pub fn take(settings: &Settings) -> Result<(Self, os::Listener), ServeError> {
        let endpoint = match &settings.listen {
            Listen::Managed(endpoint) => endpoint.clone(),
            Listen::Own => own_endpoint(settings)?,
            Listen::Activated => {
                let (listener, endpoint) = os::Listener::inherit().map_err(ServeError::Setup)?;
                let files = None;
                return Ok((Self { endpoint, files }, listener));
            }
        };
        let failed = |error| ServeError::Listen(endpoint.clone(), error);
        let Some(lock) = wait_for_lock(&endpoint).map_err(failed)? else {
            return Err(ServeError::AlreadyRunning(endpoint));
        };
        lock.touch();
        let (listener, socket) = os::Listener::bind(&endpoint, &settings.guests).map_err(failed)?;
        let owned = Self {
            endpoint,
            files: Some((lock, socket)),
        };
        Ok((owned, listener))
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// False once the socket or the lock has been deleted: no client can find this daemon again.
    pub fn is_still_held(&self) -> bool {
        self.files.as_ref().is_none_or(|(lock, socket)| {
            socket.is_at(&self.endpoint) && lock.is_at(&self.endpoint.owner_lock())
        })
    }
}

impl Drop for EndpointLock {
    fn drop(&mut self) {
        if self.files.is_some() && self.is_still_held() {
            let _ = fs::remove_file(self.endpoint.path());
        }
    }
}

fn own_endpoint(settings: &Settings) -> Result<Endpoint, ServeError> {
    let candidates = Endpoint::candidates(&settings.home, settings.build);
    let (chosen, passed_over) = Endpoint::choose(&candidates);
    for error in &passed_over {
        tracing::warn!("{error}");
    }
    chosen.cloned().ok_or_else(|| {
        let nowhere = || ServeError::Setup(io::ErrorKind::NotFound.into());
        (passed_over.into_iter().next()).map_or_else(nowhere, ServeError::Directory)
    })
}

fn wait_for_lock(endpoint: &Endpoint) -> io::Result<Option<FileLock>> {
    let began = Instant::now();
    loop {
        let lock = FileLock::try_acquire(&endpoint.owner_lock())?;
        if lock.is_some() || began.elapsed() > LOCK_DEADLINE {
            return Ok(lock);
        }
        thread::sleep(Duration::from_millis(2));
    }
}

/// Removes the files of neighbouring endpoints that no daemon has claimed for a day.
pub fn remove_abandoned_beside(endpoint: &Endpoint) {
    for other in endpoint.neighbours() {
        let claimed = fs::metadata(other.owner_lock()).and_then(|lock| lock.modified());
        if !claimed.is_ok_and(|claimed| claimed.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)) {
            continue;
        }
        let Ok(Some(_owner)) = FileLock::try_acquire(&other.owner_lock()) else {
            continue;
        };
        let Ok(Some(_starter)) = FileLock::try_acquire(&other.start_lock()) else {
            continue;
        };
        // The socket sorts first, so it goes while the lock still guards it.
        for path in other.companions("") {
            let _ = fs::remove_file(path);
        }
    }
}
