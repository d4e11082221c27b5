//! Gets a query answered by some daemon, or says why none will.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use sfnd_protocol::frame::{self, MAX_REQUEST_BYTES};
use sfnd_protocol::{Answer, Ask, BuildId, Endpoint, Failure, Query, Request, Response};

use crate::failures::{Failures, Quarantine, QuarantineCause};
use crate::{Connection, Error, Launcher, Reason, same_tree};

/// The silence after which a daemon counts as hung. One at work is heard twice a second.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// How many daemons may crash or hang on a query before it is blamed.
const MAX_CRASHES: u32 = 2;
/// How many may vanish without a word, as when they are killed for want of memory.
const MAX_LOSSES: u32 = 3;
const MAX_LOSSES_INSISTING: u32 = 20;
/// A file that was saved during a query looks like another tree, but not this often in a row.
const MAX_DIFFERENCES: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// May be shared by threads: each query in flight has a connection of its own.
pub struct Client {
    daemon: Daemon,
    build: BuildId,
    timeout: Duration,
    insists: bool,
    idle: Mutex<Vec<Connection>>,
}

enum Daemon {
    Managed(Endpoint),
    Own(Launcher),
}

/// What one query has been through.
#[derive(Default)]
struct Attempts {
    losses: u32,
    crashes: u32,
    differences: u32,
    cause: QuarantineCause,
    /// When it was sent to the daemon that was lost last, if the cause is still to be looked up.
    unexplained: Option<SystemTime>,
    /// The daemon that last turned it away, and when it first did.
    refused_by: Option<(Option<u32>, Instant)>,
    /// When it first found no room in the backlog.
    backlogged: Option<Instant>,
    restart: Option<Reason>,
}

impl Client {
    /// A client of a daemon that someone else starts and stops.
    pub fn managed(endpoint: Endpoint, build: BuildId) -> Self {
        Self::new(Daemon::Managed(endpoint), build)
    }

    /// A client of the daemon that `SFND_SOCKET` names, whichever build that is.
    pub fn from_env() -> Option<Self> {
        Some(Self::managed(Endpoint::from_env()?, BuildId::ANY))
    }

    /// A client that starts its daemon when there is none, and replaces one that has hung.
    pub fn launching(launcher: Launcher) -> Self {
        let build = launcher.build();
        Self::new(Daemon::Own(launcher), build)
    }

    fn new(daemon: Daemon, build: BuildId) -> Self {
        Self {
            daemon,
            build,
            timeout: DEFAULT_TIMEOUT,
            insists: false,
            idle: Mutex::default(),
        }
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For a caller with no other way to an answer: wait for a busy daemon, and outlast more kills.
    pub fn insisting(self, insists: bool) -> Self {
        Self { insists, ..self }
    }

    pub fn ask<Q: Ask>(&self, query: &Query<Q>) -> Result<Q::Answer, Error> {
        let request = Request::Query(Q::to_wire(query));
        let request = frame::encode(&request, MAX_REQUEST_BYTES).map_err(Error::Unsendable)?;
        let mut attempts = Attempts::default();
        loop {
            let pooled = self.pool().pop();
            let was_pooled = pooled.is_some();
            let mut connection = match pooled.map_or_else(|| self.connect(&mut attempts), Ok) {
                Ok(connection) => connection,
                Err(error @ Error::Lost(_)) => {
                    attempts.losses += 1;
                    self.give_up_starting(&attempts, error)?;
                    continue;
                }
                Err(error @ Error::Busy(_)) if self.insists => {
                    let since = attempts.backlogged.get_or_insert_with(Instant::now);
                    if since.elapsed() > 2 * self.timeout {
                        return Err(error);
                    }
                    thread::sleep(RETRY_PAUSE);
                    continue;
                }
                Err(error) => return Err(error),
            };
            self.check_quarantine(connection.endpoint(), &request, &mut attempts)?;

            let sent = SystemTime::now();
            let error = match connection.exchange(self.build, &request) {
                Ok(Response::Witnessed { answer, evidence }) => {
                    let endpoint = connection.endpoint().clone();
                    self.pool().push(connection);
                    let Some(sighting) = same_tree::difference(&evidence) else {
                        return typed::<Q>(answer, &endpoint);
                    };
                    attempts.differences += 1;
                    if attempts.differences < MAX_DIFFERENCES {
                        continue;
                    }
                    return Err(Error::OtherTree(endpoint, sighting.path.clone()));
                }
                Ok(Response::Answer(_)) if !self.shares_view() => {
                    Error::OtherView(connection.endpoint().clone())
                }
                Ok(Response::Answer(answer)) => {
                    let answer = typed::<Q>(answer, connection.endpoint())?;
                    self.pool().push(connection);
                    return Ok(answer);
                }
                Ok(Response::Failure(failure)) => Error::Failed(failure),
                Ok(Response::Pong) => {
                    Error::Garbled(connection.endpoint().clone(), "it sent no answer".into())
                }
                // Daemons close connections that lie idle.
                Err(Error::Lost(_)) if was_pooled => continue,
                Err(error) => error,
            };
            self.recover(error, &mut connection, sent, &mut attempts)?;
        }
    }

    /// Where the last query was answered.
    pub fn endpoint(&self) -> Option<Endpoint> {
        self.pool().last().map(|it| it.endpoint().clone())
    }

    fn shares_view(&self) -> bool {
        match &self.daemon {
            Daemon::Managed(endpoint) => endpoint.shares_view(),
            Daemon::Own(_) => true,
        }
    }

    fn pool(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self, attempts: &mut Attempts) -> Result<Connection, Error> {
        match &self.daemon {
            Daemon::Managed(endpoint) => Connection::open(endpoint, self.timeout),
            Daemon::Own(launcher) => launcher.connect(
                attempts.restart.take().unwrap_or(Reason::Query),
                self.timeout,
            ),
        }
    }

    fn has_lost_too_many(&self, attempts: &Attempts) -> bool {
        attempts.losses
            >= if self.insists {
                MAX_LOSSES_INSISTING
            } else {
                MAX_LOSSES
            }
    }

    /// A daemon vanished before it listened, and said nothing.
    fn give_up_starting(&self, attempts: &Attempts, error: Error) -> Result<(), Error> {
        match error {
            Error::Lost(endpoint) if self.has_lost_too_many(attempts) => {
                let cause = "it ended at once without a word";
                Failures::record(&endpoint, cause);
                Err(Error::Start(cause.into()))
            }
            _ => Ok(()),
        }
    }

    /// Keeps a query that ends daemons away from this one, which others are using.
    fn check_quarantine(
        &self,
        endpoint: &Endpoint,
        request: &[u8],
        attempts: &mut Attempts,
    ) -> Result<(), Error> {
        let Daemon::Own(launcher) = &self.daemon else {
            return Ok(());
        };
        // Whoever started this daemon has recorded the standard error of the one before.
        let sent = attempts.unexplained.take();
        if let Some(cause) = sent.and_then(|sent| Failures::load(endpoint).cause_since(sent)) {
            attempts.crashes += 1;
            attempts.cause = QuarantineCause::Crashed(cause);
        }
        let quarantine = Quarantine::of(endpoint, request);
        let cause = if attempts.crashes >= MAX_CRASHES || self.has_lost_too_many(attempts) {
            quarantine.record(&attempts.cause);
            attempts.cause.clone()
        } else {
            match quarantine.cause() {
                Some(cause) if cause.is_certain() || !self.insists => cause,
                _ => return Ok(()),
            }
        };
        Err(Error::Quarantined {
            cause: cause.to_string(),
            minutes: cause.period().as_secs() / 60,
            log: launcher.home().log_file(),
        })
    }

    /// Prepares another attempt, or returns the error if none is worth making.
    fn recover(
        &self,
        error: Error,
        connection: &mut Connection,
        sent: SystemTime,
        attempts: &mut Attempts,
    ) -> Result<(), Error> {
        let is_own = matches!(self.daemon, Daemon::Own(_));
        match error {
            Error::Silent(..) | Error::Failed(Failure::Stuck { .. }) if is_own => {
                // A stuck daemon has given up its endpoint, and ends by itself.
                if matches!(error, Error::Silent(..)) {
                    connection.kill()?;
                }
                attempts.crashes += 1;
                attempts.cause = QuarantineCause::Hung;
                attempts.restart = Some(Reason::Hung);
                return Ok(());
            }
            Error::Lost(_) => {}
            Error::Busy(_) if self.insists => {}
            error => return Err(error),
        }
        // A dying daemon may drop several connections in a row, and is still only one loss. But the
        // pid of a managed one may be systemd's or hidden, and so does not tell it from the next.
        let (pid, is_lost) = (connection.daemon_pid(), matches!(error, Error::Lost(_)));
        match attempts.refused_by {
            _ if is_lost && !is_own => attempts.losses += 1,
            Some((last, since)) if last == pid && since.elapsed() > 2 * self.timeout => {
                return Err(error);
            }
            Some((last, _)) if last == pid => thread::sleep(RETRY_PAUSE),
            _ => {
                attempts.refused_by = Some((pid, Instant::now()));
                attempts.losses += u32::from(is_lost);
            }
        }
        attempts.unexplained = Some(sent);
        if !is_own && self.has_lost_too_many(attempts) {
            return Err(error);
        }
        Ok(())
    }
}

fn typed<Q: Ask>(answer: Answer, endpoint: &Endpoint) -> Result<Q::Answer, Error> {
    let garbled = || Error::Garbled(endpoint.clone(), "it answered another question".into());
    Q::from_wire(answer).ok_or_else(garbled)
}
