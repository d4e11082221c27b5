//! Starting, stopping and inspecting this user's daemons.

use std::path::PathBuf;
use std::time::Duration;

use sfnd_client::Error::{Absent, Busy, Lost, Managed, Silent};
use sfnd_client::{Connection, Launcher, Reason};
use sfnd_protocol::{BuildId, Endpoint, Home, Status};

use crate::{Error, Warn, settings};

/// A daemon may be on its way out as we reach it, and then its successor too.
const ATTEMPTS: usize = 10;
/// How long a daemon that a run may not need can hold it up.
const PATIENCE_FOR_CHILDREN: Duration = Duration::from_secs(1);

pub struct Daemons {
    timeout: Duration,
    warn: Warn,
}

/// What is absent comes from the environment.
#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    pub idle_timeout: Option<Duration>,
    pub memory_budget: Option<u64>,
}

#[derive(Default)]
pub struct Stopped {
    pub ended: Vec<Ended>,
    /// Of the last daemon that could not be stopped.
    pub failure: Option<sfnd_client::Error>,
    /// There is also one that only systemd can stop.
    pub has_service: bool,
}

#[derive(serde::Serialize)]
pub struct Ended {
    pub pid: Option<u32>,
    /// It had hung.
    pub killed: bool,
}

impl Daemons {
    pub fn new(warn: Warn) -> Result<Self, Error> {
        let timeout = settings::timeout()?;
        Ok(Self { timeout, warn })
    }

    /// As a [`Status`] gives it.
    pub fn own_build(&self) -> Result<String, Error> {
        Ok(build()?.to_string())
    }

    pub fn start(&self, tuning: Tuning) -> Result<Status, Error> {
        let launcher = launcher(self.warn)?.with_arguments(tuning.to_arguments()?);
        let status = match self.managed(&launcher) {
            Some(endpoint) => Connection::open(&endpoint, self.timeout)?.status()?,
            None => self.ensure_running(&launcher, Reason::Start)?,
        };
        match tuning.differs_from(&status) {
            true => Err(Error::OtherSettings(status.pid)),
            false => Ok(status),
        }
    }

    /// Replaces this build's daemon.
    pub fn restart(&self, tuning: Tuning) -> Result<Status, Error> {
        refuse_if_managed()?;
        let launcher = launcher(self.warn)?.with_arguments(tuning.to_arguments()?);
        if self.managed(&launcher).is_some() {
            return Err(Error::RunBySystemd);
        }
        if let Some(connection) = launcher.find(self.timeout)? {
            end(connection)?;
        }
        self.ensure_running(&launcher, Reason::Restart)
    }

    /// Ends the daemons of every build, and returns when they are gone.
    pub fn stop(&self) -> Result<Stopped, Error> {
        refuse_if_managed()?;
        let (launcher, mut stopped) = (launcher(self.warn)?, Stopped::default());
        for endpoint in launcher.endpoints() {
            match Connection::open(&endpoint, self.timeout).and_then(end) {
                Ok(daemon) => stopped.ended.push(daemon),
                Err(Absent(_)) => {}
                Err(error) => stopped.failure = Some(error),
            }
        }
        stopped.has_service = Endpoint::of_service(launcher.home()).is_some();
        Ok(stopped)
    }

    /// Of each daemon that runs: its status, or what is wrong with it. It starts none.
    pub fn statuses(&self) -> Result<Vec<Result<Status, String>>, Error> {
        let ask = |endpoint: &Endpoint| Connection::open(endpoint, self.timeout)?.status();
        if let Some(endpoint) = Endpoint::from_env() {
            return match ask(&endpoint) {
                // A container's health check must exit with 1 for these: 2 is reserved.
                Err(error @ (Absent(_) | Lost(_) | Silent(..) | Busy(_))) => {
                    Ok(vec![Err(error.to_string())])
                }
                status => Ok(vec![Ok(status?)]),
            };
        }
        let launcher = launcher(self.warn)?;
        let service = Endpoint::of_service(launcher.home());
        let service = service.map(|endpoint| (endpoint, "systemctl --user stop sfnd"));
        let own = launcher.endpoints().into_iter().map(|it| (it, "sfnd stop"));
        let statuses = service
            .into_iter()
            .chain(own)
            .filter_map(|(endpoint, remedy)| match ask(&endpoint) {
                Err(Absent(_) | Lost(_)) => None,
                status => Some(status.map_err(|error| format!("{error}; `{remedy}` ends it"))),
            });
        Ok(statuses.collect())
    }

    /// What children should be given as [`Endpoint::VARIABLE`]. Without it they find or start a
    /// daemon for themselves, so no failure here is an error.
    pub fn endpoint_for_children(&self, start_daemon: bool) -> Option<PathBuf> {
        if let Some(endpoint) = Endpoint::from_env() {
            return std::path::absolute(endpoint.path()).ok();
        }
        let launcher = launcher(self.warn).ok()?;
        if let Some(service) = self.managed(&launcher) {
            return Some(service.path().to_owned());
        }
        let connection = match start_daemon {
            true => launcher.connect(Reason::Query, self.timeout).ok()?,
            false => launcher.find(PATIENCE_FOR_CHILDREN).ok()??,
        };
        Some(connection.endpoint().path().to_owned())
    }

    /// The one that the environment names, or else systemd's if it answers this build. Asking starts that.
    pub(crate) fn managed(&self, launcher: &Launcher) -> Option<Endpoint> {
        Endpoint::from_env().or_else(|| {
            let endpoint = Endpoint::of_service(launcher.home())?;
            let mut connection = Connection::open(&endpoint, self.timeout).ok()?;
            connection.ping(launcher.build()).ok().and(Some(endpoint))
        })
    }

    fn ensure_running(&self, launcher: &Launcher, reason: Reason) -> Result<Status, Error> {
        let attempt = || {
            let mut connection = launcher.connect(reason, self.timeout)?;
            match connection.status() {
                Err(Silent(..)) => {
                    connection.kill()?;
                    Err(Lost(connection.endpoint().clone()))
                }
                status => status,
            }
        };
        for _ in 1..ATTEMPTS {
            match attempt() {
                Err(Lost(_)) => {}
                status => return Ok(status?),
            }
        }
        Ok(attempt()?)
    }
}

impl Tuning {
    pub(crate) fn idle_timeout(self) -> Result<Option<Duration>, Error> {
        match self.idle_timeout {
            None => settings::variable("SFND_IDLE_TIMEOUT", settings::duration),
            given => Ok(given),
        }
    }

    pub(crate) fn memory_budget(self) -> Result<u64, Error> {
        self.memory_budget.map_or_else(settings::memory_budget, Ok)
    }

    /// Whether it asks for something other than what a daemon has.
    fn differs_from(self, daemon: &Status) -> bool {
        let idle = daemon.idle_timeout_seconds.unwrap_or(0);
        self.idle_timeout.is_some_and(|it| it.as_secs() != idle)
            || (self.memory_budget).is_some_and(|it| it != daemon.memory_budget_bytes)
    }

    /// The same settings, as arguments of `sfnd serve`.
    fn to_arguments(self) -> Result<Vec<String>, Error> {
        let budget = format!("--memory-budget={}", self.memory_budget()?);
        let idle = self.idle_timeout()?.map(humantime::format_duration);
        let idle = idle.map(|time| format!("--idle-timeout={time}"));
        Ok([budget].into_iter().chain(idle).collect())
    }
}

pub(crate) fn build() -> Result<BuildId, Error> {
    BuildId::current().map_err(Error::UnknownBuild)
}

pub(crate) fn launcher(warn: Warn) -> Result<Launcher, Error> {
    Ok(Launcher::new(Home::from_env()?, build()?).with_warnings(warn))
}

fn refuse_if_managed() -> Result<(), sfnd_client::Error> {
    Endpoint::from_env().map_or(Ok(()), |endpoint| Err(Managed(endpoint)))
}

fn end(mut connection: Connection) -> Result<Ended, sfnd_client::Error> {
    let pid = connection.daemon_pid();
    match connection.stop() {
        // One that hangs up was already on its way out.
        Ok(_) | Err(Lost(_)) => Ok(Ended { pid, killed: false }),
        Err(Silent(..)) => connection.kill().map(|()| Ended { pid, killed: true }),
        Err(error) => Err(error),
    }
}
