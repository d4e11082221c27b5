//! The flags that say where answers come from, and how a daemon is tuned.

use std::time::Duration;

use bytesize::ByteSize;
use sfnd_session::settings::duration;
use sfnd_session::{DaemonUse, Session, Tuning};

use crate::output::warn;

#[derive(Debug, Clone, Copy, Default, clap::Args)]
pub struct DaemonArgs {
    /// Answer in this process, from nothing
    #[arg(long, conflicts_with = "require_daemon")]
    pub no_daemon: bool,
    /// Exit with 2 rather than answer in this process
    #[arg(long)]
    pub require_daemon: bool,
}

// What `serve`, `start` and `restart` share. Clap would show a doc comment as their description.
#[derive(clap::Args)]
pub struct TuningArgs {
    /// Exit after this long without a query; 0 for never [default: SFND_IDLE_TIMEOUT, else 30m in
    /// the background]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    idle_timeout: Option<Duration>,
    /// Keep at most this much resident [default: SFND_MEMORY_BUDGET, else 1GiB]
    #[arg(long, value_name = "SIZE")]
    memory_budget: Option<ByteSize>,
}

impl DaemonArgs {
    pub fn open(self) -> Result<Session, sfnd_session::Error> {
        let daemon = match self {
            _ if self.no_daemon => DaemonUse::Never,
            _ if self.require_daemon => DaemonUse::Required,
            _ => DaemonUse::IfPossible,
        };
        Session::open(daemon, warn)
    }
}

impl TuningArgs {
    pub fn tuning(&self) -> Tuning {
        Tuning {
            idle_timeout: self.idle_timeout,
            memory_budget: self.memory_budget.map(|it| it.as_u64()),
        }
    }
}
