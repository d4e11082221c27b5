//! Where a command's answers come from: the daemon, else the same engine in this process.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;
use std::{panic, thread};

use anyhow::Context;
use sfnd_client::{Client, Launcher};
use sfnd_engine::{Cancellation, Engine, STACK_BYTES};
use sfnd_protocol::{Answer, BuildId, Endpoint, Home, Query};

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
    client: Option<Client>,
    requires_daemon: bool,
    memory_budget: u64,
    /// Never freed: the process ends with the session, which is quicker.
    engine: OnceLock<&'static Engine>,
}

impl Session {
    /// Connects to nothing until the first query.
    pub fn open(arguments: &DaemonArgs) -> anyhow::Result<Self> {
        let mut session = Self {
            client: None,
            requires_daemon: arguments.require_daemon,
            memory_budget: settings::memory_budget()?,
            engine: OnceLock::new(),
        };
        if !arguments.no_daemon {
            let timeout = settings::timeout()?;
            match client() {
                Ok(client) => {
                    let client = client
                        .with_timeout(timeout)
                        .insisting(arguments.require_daemon);
                    session.client = Some(client);
                }
                Err(error) => session.fall_back(error)?,
            }
        }
        Ok(session)
    }

    pub fn ask(&self, query: &Query) -> anyhow::Result<Answer> {
        if let (Some(client), None) = (&self.client, self.engine.get()) {
            match client.ask(query) {
                Ok(answer) => return Ok(answer),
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
        self.client.as_ref()?.endpoint()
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

fn client() -> anyhow::Result<Client> {
    Ok(match Endpoint::from_env() {
        Some(endpoint) => Client::managed(endpoint, build()?),
        None => Client::launching(launcher()?),
    })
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
