//! Where a command's answers come from: the daemon, else the same engine in this process.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{panic, thread};

use anyhow::Context;
use sfnd_client::{Client, Connection, Error, Launcher};
use sfnd_engine::{Answerable, Cancellation, Engine, STACK_BYTES};
use sfnd_protocol::{BuildId, Endpoint, Home, Query};

use crate::output::{CAUTION, Inert};
use crate::settings;

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct DaemonArgs {
    /// Answer in this process, from nothing
    #[arg(long, conflicts_with = "require_daemon")]
    pub no_daemon: bool,
    /// Exit with 2 rather than answer in this process
    #[arg(long)]
    pub require_daemon: bool,
}

/// May be shared by threads. Once it has turned to its own engine it stays with it.
pub struct Session {
    /// Best first.
    clients: Vec<Client>,
    /// The service turned out to be gone or of no use to us, so we have a daemon of our own.
    has_left_service: AtomicBool,
    requires_daemon: bool,
    memory_budget: u64,
    /// Never freed: the process ends with the session, which is quicker.
    engine: OnceLock<&'static Engine>,
}

impl Session {
    /// Connects to nothing until the first query.
    pub fn open(arguments: &DaemonArgs) -> anyhow::Result<Self> {
        let mut session = Self {
            clients: Vec::new(),
            has_left_service: false.into(),
            requires_daemon: arguments.require_daemon,
            memory_budget: settings::memory_budget()?,
            engine: OnceLock::new(),
        };
        if !arguments.no_daemon {
            let timeout = settings::timeout()?;
            let tune = |it: Client| it.with_timeout(timeout).insisting(arguments.require_daemon);
            match clients() {
                Ok(clients) => session.clients = clients.into_iter().map(tune).collect(),
                Err(error) => session.fall_back(error)?,
            }
        }
        Ok(session)
    }

    pub fn ask<Q: Answerable>(&self, query: &Query<Q>) -> anyhow::Result<Q::Answer> {
        while let ([client, others @ ..], None) = (self.clients(), self.engine.get()) {
            match client.ask(query) {
                Ok(answer) => return Ok(answer),
                Err(Error::Absent(_) | Error::Mismatch(..) | Error::OtherTree(..))
                    if !others.is_empty() =>
                {
                    self.has_left_service.store(true, Relaxed)
                }
                Err(error) => self.fall_back(error.into())?,
            }
        }
        let engine = self.engine.get_or_init(|| self.new_engine());
        // The caller's stack may be too small for the deepest nesting that the parser allows.
        thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(STACK_BYTES);
            let answer = || engine.answer(query, &Cancellation::default());
            let answer = thread.spawn_scoped(scope, answer)?.join();
            Ok(answer.unwrap_or_else(|cause| panic::resume_unwind(cause))?)
        })
    }

    /// Of the daemon that has been answering, for children to ask too.
    pub fn endpoint(&self) -> Option<Endpoint> {
        self.clients().first()?.endpoint()
    }

    fn clients(&self) -> &[Client] {
        &self.clients[self.has_left_service.load(Relaxed).into()..]
    }

    fn fall_back(&self, error: anyhow::Error) -> anyhow::Result<()> {
        if self.requires_daemon {
            return Err(error);
        }
        self.engine.get_or_init(|| {
            warn(format_args!("answering without the daemon: {error:#}"));
            self.new_engine()
        });
        Ok(())
    }

    fn new_engine(&self) -> &'static Engine {
        Box::leak(Box::new(Engine::new(self.memory_budget)))
    }
}

fn clients() -> anyhow::Result<Vec<Client>> {
    if let Some(endpoint) = Endpoint::from_env() {
        return Ok(vec![Client::managed(endpoint, build()?)]);
    }
    let launcher = launcher()?;
    let service = Endpoint::of_service(launcher.home());
    let service = service.map(|endpoint| Client::managed(endpoint, launcher.build()));
    Ok(service
        .into_iter()
        .chain([Client::launching(launcher)])
        .collect())
}

/// The daemon that systemd runs, if it answers this build. Asking starts it.
pub fn service(launcher: &Launcher) -> Option<Endpoint> {
    let endpoint = Endpoint::of_service(launcher.home())?;
    let mut connection = Connection::open(&endpoint, settings::timeout().ok()?).ok()?;
    connection
        .ping(launcher.build())
        .is_ok()
        .then_some(endpoint)
}

pub fn build() -> anyhow::Result<BuildId> {
    BuildId::current().context("cannot tell which build of sfnd this is")
}

pub fn launcher() -> anyhow::Result<Launcher> {
    let launcher = Launcher::new(Home::from_env()?, build()?);
    Ok(launcher.with_warnings(|error| warn(format_args!("using another directory: {error}"))))
}

fn warn(message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(
        anstream::stderr(),
        "{CAUTION}warning{CAUTION:#}: {}",
        Inert(&message)
    );
}
