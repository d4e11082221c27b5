//! Being the daemon.

use std::path::{self, PathBuf};
use std::time::Duration;

use sfnd_protocol::{Endpoint, Home};
use sfnd_server::{Listen, LogLevel, ServeError, Settings};

use crate::daemons::build;
use crate::{Error, Tuning, settings};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// A query that uses no processor for this many times `SFND_TIMEOUT` is stuck.
const STALL_TIMEOUTS: u32 = 6;

/// What is absent comes from the environment.
pub struct ServeOptions {
    pub socket: Option<PathBuf>,
    pub roots: Vec<PathBuf>,
    pub guests: Vec<u32>,
    pub tuning: Tuning,
    pub log_level: Option<LogLevel>,
    /// Given by the client that starts it in the background.
    pub started_because: Option<String>,
}

/// Returns when the daemon has ended.
pub fn serve(options: ServeOptions) -> Result<(), Error> {
    let foreground = options.started_because.is_none();
    let default_idle_timeout = (!foreground).then_some(DEFAULT_IDLE_TIMEOUT);
    let idle_timeout = options.tuning.idle_timeout()?.or(default_idle_timeout);
    let log_level = match options.log_level {
        None => settings::variable("SFND_LOG", str::parse)?,
        given => given,
    };
    let listen = match options.socket.map(Endpoint::at).or_else(Endpoint::from_env) {
        _ if sfnd_server::is_activated() => Listen::Activated,
        Some(endpoint) => Listen::Managed(Endpoint::at(path::absolute(endpoint.path())?)),
        None => Listen::Own,
    };
    if !options.roots.is_empty() && listen == Listen::Own {
        return Err(Error::RootsWithoutSocket);
    }
    let because = match listen {
        Listen::Activated => "systemd started it",
        _ => "`sfnd serve` was run",
    };
    let served = sfnd_server::serve(Settings {
        home: Home::from_env()?,
        build: build()?,
        listen,
        guests: options.guests,
        roots: options.roots,
        started_because: (options.started_because).unwrap_or_else(|| because.into()),
        memory_budget: options.tuning.memory_budget()?,
        idle_timeout: idle_timeout.filter(|timeout| !timeout.is_zero()),
        stall_timeout: settings::timeout()? * STALL_TIMEOUTS,
        log_level: log_level.unwrap_or(LogLevel::INFO),
        foreground,
    });
    match served {
        Ok(()) => Ok(()),
        // The client that wanted a daemon has one, and would take any words here for a crash.
        Err(ServeError::AlreadyRunning(_)) if !foreground => Ok(()),
        Err(error) => Err(error.into()),
    }
}
