//! Finds this build's daemon, or starts it.
//!
//! Of any number of racing clients, the one that takes the start lock starts the daemon and the
//! rest connect to it. The daemon's own lock, not this one, is what makes it the only one.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, path, thread};

use sfnd_protocol::{BuildId, DirectoryError, Endpoint, FileLock, Home};

use crate::failures::{self, DaemonStderr, Failures};
use crate::{Connection, Error, os};

/// Where state lies. These may be relative, and a daemon has another working directory.
const INHERITED_PATHS: [&str; 3] = [Home::VARIABLE, "HOME", "TMPDIR"];

/// All else that a daemon keeps of its first client's environment: paths that count only if they are
/// absolute, its own settings, and what the system needs to load a program. None changes an answer.
const INHERITED: &[&str] = &[
    "LD_LIBRARY_PATH",
    "RUST_BACKTRACE",
    "XDG_CACHE_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
    "COMPUTERNAME",
    "SystemRoot",
    "SFND_IDLE_TIMEOUT",
    "SFND_LOG",
    "SFND_MEMORY_BUDGET",
    "SFND_TIMEOUT",
    #[cfg(debug_assertions)]
    "SFND_FAULTS",
];

const SHORTEST_START_DEADLINE: Duration = Duration::from_secs(10);

/// Why a client wants a daemon. `status` shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Query,
    Hung,
    /// The user asked, which also lifts any pause or quarantine.
    Start,
    Restart,
}

/// Starts the running program, which must be `sfnd`, as `sfnd serve`.
pub struct Launcher {
    home: Home,
    build: BuildId,
    candidates: Vec<Endpoint>,
    arguments: Vec<String>,
    warn: fn(&str),
}

impl Launcher {
    /// `home` is that of this process's environment, in which the daemon will find it again.
    pub fn new(home: Home, build: BuildId) -> Self {
        Self {
            candidates: Endpoint::candidates(&home, build),
            home,
            build,
            arguments: Vec::new(),
            warn: |_| {},
        }
    }

    /// Further arguments for `sfnd serve`.
    pub fn with_arguments(self, arguments: Vec<String>) -> Self {
        Self { arguments, ..self }
    }

    /// Hears of each directory that a start passes over because it is not private.
    pub fn with_warnings(self, warn: fn(&str)) -> Self {
        Self { warn, ..self }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn build(&self) -> BuildId {
        self.build
    }

    pub fn candidates(&self) -> &[Endpoint] {
        &self.candidates
    }

    /// A connection to this build's daemon, if it runs.
    pub fn find(&self, timeout: Duration) -> Result<Option<Connection>, Error> {
        for endpoint in self.private_candidates() {
            if let Some(connection) = try_open(endpoint, timeout)? {
                return Ok(Some(connection));
            }
        }
        Ok(None)
    }

    /// Where daemons of any build may be running, with this build's first.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        let neighbours = self.private_candidates().flat_map(Endpoint::neighbours);
        let mut endpoints: Vec<_> = neighbours.collect();
        endpoints.sort_by_key(|endpoint| !self.candidates.contains(endpoint));
        endpoints
    }

    /// The count and the last cause of recent crashes and failed starts.
    pub fn recent_failures(&self) -> Option<(u32, String)> {
        let mut records = self.private_candidates().map(Failures::load);
        let failures = records.find(|failures| failures.count > 0)?;
        Some((failures.count, failures.cause))
    }

    /// A connection to this build's daemon, which is started if need be.
    pub fn connect(&self, reason: Reason, timeout: Duration) -> Result<Connection, Error> {
        if matches!(reason, Reason::Start | Reason::Restart) {
            self.private_candidates().for_each(failures::clear_failures);
        }
        if let Some(connection) = self.find(timeout)? {
            return Ok(connection);
        }
        let endpoint = self.choose()?;
        let patience = SHORTEST_START_DEADLINE.max(2 * timeout);
        let began = Instant::now();
        while began.elapsed() < patience {
            let lock = FileLock::try_acquire(&endpoint.start_lock())
                .map_err(|error| Error::Start(format!("cannot lock {endpoint}: {error}")))?;
            if let Some(connection) = try_open(endpoint, timeout)? {
                return Ok(connection);
            }
            if lock.is_some() {
                let started = self.start(endpoint, reason, timeout, patience);
                if let Err(Error::Start(cause)) = &started {
                    Failures::record(endpoint, cause);
                }
                return started;
            }
            thread::sleep(poll_interval(began));
        }
        Err(Error::Start(format!(
            "another client has been starting it for {patience:?}"
        )))
    }

    fn private_candidates(&self) -> impl Iterator<Item = &Endpoint> {
        (self.candidates.iter()).filter(|endpoint| endpoint.check_private().is_ok())
    }

    fn choose(&self) -> Result<&Endpoint, Error> {
        let (chosen, passed_over) = Endpoint::choose(&self.candidates);
        let mut passed_over = passed_over.into_iter();
        let Some(endpoint) = chosen else {
            let nowhere = || Error::Start("there is no runtime directory".into());
            return Err(passed_over.next().map_or_else(nowhere, Error::Directory));
        };
        passed_over
            .filter(|error| !matches!(error, DirectoryError::Unwritable { .. }))
            .for_each(|error| (self.warn)(&format!("using another directory: {error}")));
        Ok(endpoint)
    }

    /// Runs under the start lock.
    fn start(
        &self,
        endpoint: &Endpoint,
        reason: Reason,
        timeout: Duration,
        patience: Duration,
    ) -> Result<Connection, Error> {
        let stderr = DaemonStderr::of(endpoint);
        let crash = stderr.take();
        if let Some(cause) = &crash {
            Failures::record(endpoint, cause);
        }
        let failures = Failures::load(endpoint);
        if let Some(pause) = failures.pause() {
            return Err(Error::BackingOff {
                failures: failures.count,
                cause: failures.cause,
                seconds: pause.as_secs() + 1,
                log: self.home.log_file(),
            });
        }

        let because = self.explain(reason, crash, endpoint);
        let mut daemon = self
            .spawn(&because, &stderr)
            .map_err(|error| Error::Start(error.to_string()))?;
        let began = Instant::now();
        while began.elapsed() < patience {
            let has_exited = daemon.wait_for_exit(poll_interval(began));
            if let Some(connection) = try_open(endpoint, timeout)? {
                return Ok(connection);
            }
            if has_exited {
                let silent = || Error::Lost(endpoint.clone());
                return Err(stderr.take().map_or_else(silent, Error::Start));
            }
        }
        Err(Error::Start(format!(
            "it did not listen within {patience:?}"
        )))
    }

    fn explain(&self, reason: Reason, crash: Option<String>, endpoint: &Endpoint) -> String {
        let is_live = |other: &Endpoint| Connection::open(other, Duration::ZERO).is_ok();
        match (reason, crash) {
            (Reason::Start, _) => "`sfnd start` was run".into(),
            (Reason::Restart, _) => "`sfnd restart` was run".into(),
            (Reason::Hung, _) => "the last daemon hung".into(),
            (Reason::Query, Some(cause)) => format!("the last daemon crashed: {cause}"),
            (Reason::Query, None) if endpoint.path().exists() => {
                "the last daemon was killed".into()
            }
            (Reason::Query, None) if self.endpoints().iter().any(is_live) => {
                "a query found only daemons of another build or container".into()
            }
            (Reason::Query, None) => "a query found no daemon".into(),
        }
    }

    fn spawn(&self, because: &str, stderr: &DaemonStderr) -> io::Result<os::Detached> {
        let mut command = Command::new(os::daemon_program(&self.home, self.build)?);
        command
            .args(["serve", "--started-because", because])
            .args(&self.arguments)
            .stderr(stderr.create()?)
            .env_clear();
        let value = |name| env::var_os(name).filter(|value| !value.is_empty());
        command.envs(
            INHERITED
                .iter()
                .filter_map(|&name| Some((name, value(name)?))),
        );
        for name in INHERITED_PATHS {
            if let Some(directory) = value(name) {
                command.env(name, path::absolute(directory)?);
            }
        }
        os::Detached::spawn(command)
    }
}

fn try_open(endpoint: &Endpoint, timeout: Duration) -> Result<Option<Connection>, Error> {
    match Connection::open(endpoint, timeout) {
        Err(Error::Absent(_)) => Ok(None),
        opened => opened.map(Some),
    }
}

/// Short while a start usually takes, and longer once the machine is plainly busy.
fn poll_interval(began: Instant) -> Duration {
    (began.elapsed() / 8).clamp(Duration::from_micros(500), Duration::from_millis(50))
}
