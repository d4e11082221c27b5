//! Where a command's answers come from: the daemon, else the same engine in this process.

use std::error::Error as _;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{iter, panic, thread};

use sfnd_client::Client;
use sfnd_client::Error::{Absent, Mismatch, OtherTree};
use sfnd_engine::{Answerable, Cancellation, Engine, STACK_BYTES};
use sfnd_protocol::{Endpoint, Query};

use crate::daemons::{build, launcher};
use crate::{Error, Warn, settings};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DaemonUse {
    /// Answer in this process, from nothing.
    Never,
    IfPossible,
    /// Fail rather than answer in this process.
    Required,
}

/// May be shared by threads. Once it has turned to its own engine it stays with it.
pub struct Session {
    /// Best first.
    clients: Vec<Client>,
    /// The service turned out to be gone or of no use to us, so we have a daemon of our own.
    has_left_service: AtomicBool,
    requires_daemon: bool,
    is_for_one_query: bool,
    memory_budget: u64,
    warn: Warn,
    /// Never freed: the process ends with the session, which is quicker.
    engine: OnceLock<&'static Engine>,
}

impl Session {
    /// Connects to nothing until the first query.
    pub fn open(daemon: DaemonUse, warn: Warn) -> Result<Self, Error> {
        let mut session = Self {
            clients: Vec::new(),
            has_left_service: false.into(),
            requires_daemon: daemon == DaemonUse::Required,
            is_for_one_query: false,
            warn,
            memory_budget: settings::memory_budget()?,
            engine: OnceLock::new(),
        };
        if daemon != DaemonUse::Never {
            let timeout = settings::timeout()?;
            let tune = |it: Client| {
                it.with_timeout(timeout)
                    .insisting(daemon == DaemonUse::Required)
            };
            match clients(warn) {
                Ok(clients) => session.clients = clients.into_iter().map(tune).collect(),
                Err(error) => session.fall_back(error)?,
            }
        }
        Ok(session)
    }

    /// For a command that asks only once. Without a daemon, nothing is then kept for another query.
    pub fn for_one_query(self, is_for_one_query: bool) -> Self {
        Self {
            is_for_one_query,
            ..self
        }
    }

    pub fn ask<Q: Answerable>(&self, query: &Query<Q>) -> Result<Q::Answer, Error> {
        while let ([client, others @ ..], None) = (self.clients(), self.engine.get()) {
            match client.ask(query) {
                Ok(answer) => return Ok(answer),
                Err(Absent(_) | Mismatch(..) | OtherTree(..)) if !others.is_empty() => {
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

    fn fall_back(&self, error: Error) -> Result<(), Error> {
        if self.requires_daemon {
            return Err(error);
        }
        self.engine.get_or_init(|| {
            let causes = iter::successors(error.source(), |it| (*it).source());
            let causes = String::from_iter(causes.map(|it| format!(": {it}")));
            (self.warn)(&format!("answering without the daemon: {error}{causes}"));
            self.new_engine()
        });
        Ok(())
    }

    fn new_engine(&self) -> &'static Engine {
        if self.is_for_one_query {
            sfnd_server::grow_heaps_in_large_steps();
        }
        let engine = Engine::new(self.memory_budget).for_one_query(self.is_for_one_query);
        Box::leak(Box::new(engine))
    }
}

fn clients(warn: Warn) -> Result<Vec<Client>, Error> {
    if let Some(endpoint) = Endpoint::from_env() {
        return Ok(vec![Client::managed(endpoint, build()?)]);
    }
    let launcher = launcher(warn)?;
    let service = Endpoint::of_service(launcher.home());
    let service = service.map(|endpoint| Client::managed(endpoint, launcher.build()));
    Ok(service
        .into_iter()
        .chain([Client::launching(launcher)])
        .collect())
}
