//! Settings from flags and `SFND_*` variables. A variable that is empty counts as unset.

use std::env;
use std::fmt::Display;
use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::{anyhow, ensure};
use bytesize::ByteSize;
use sfnd_cache::Cache;
use sfnd_protocol::{Home, Status};

const DEFAULT_MEMORY_BUDGET: ByteSize = ByteSize::gib(1);
const DEFAULT_CACHE_BUDGET: ByteSize = ByteSize::gib(10);
/// Twice the time between heartbeats.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60 * 60);

// What `serve`, `start` and `restart` share. Clap would show a doc comment as their description.
#[derive(clap::Args)]
pub struct Tuning {
    /// Exit after this long without a query; 0 for never [default: SFND_IDLE_TIMEOUT, else 30m in
    /// the background]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    idle_timeout: Option<Duration>,
    /// Keep at most this much resident [default: SFND_MEMORY_BUDGET, else 1GiB]
    #[arg(long, value_name = "SIZE")]
    memory_budget: Option<ByteSize>,
}

impl Tuning {
    pub fn idle_timeout(&self) -> anyhow::Result<Option<Duration>> {
        match self.idle_timeout {
            None => variable("SFND_IDLE_TIMEOUT", duration),
            given => Ok(given),
        }
    }

    pub fn memory_budget(&self) -> anyhow::Result<u64> {
        (self.memory_budget).map_or_else(memory_budget, |given| Ok(given.as_u64()))
    }

    /// Whether a flag asks for something other than what a daemon has.
    pub fn differs_from(&self, daemon: &Status) -> bool {
        let idle = daemon.idle_timeout_seconds.unwrap_or(0);
        self.idle_timeout.is_some_and(|it| it.as_secs() != idle)
            || (self.memory_budget).is_some_and(|it| it.as_u64() != daemon.memory_budget_bytes)
    }

    /// The same settings, as arguments of `sfnd serve`.
    pub fn to_arguments(&self) -> anyhow::Result<Vec<String>> {
        let budget = format!("--memory-budget={}", self.memory_budget()?);
        let idle = self.idle_timeout()?.map(humantime::format_duration);
        let idle = idle.map(|time| format!("--idle-timeout={time}"));
        Ok([budget].into_iter().chain(idle).collect())
    }
}

/// The budget of an engine in this process.
pub fn memory_budget() -> anyhow::Result<u64> {
    let budget = variable("SFND_MEMORY_BUDGET", str::parse)?;
    Ok(budget.unwrap_or(DEFAULT_MEMORY_BUDGET).as_u64())
}

/// Where `test`, `build` and `run` keep their results.
pub fn build_cache() -> anyhow::Result<Cache> {
    let budget = variable("SFND_CACHE_BUDGET", str::parse)?.unwrap_or(DEFAULT_CACHE_BUDGET);
    let directory = cache_directory()?.join("sfnd-builds");
    Ok(Cache::new(directory, budget.as_u64()))
}

/// The directory that holds the build cache, and perhaps other things of the user's.
pub fn cache_directory() -> anyhow::Result<PathBuf> {
    let named = ["SFND_CACHE_DIR", "SAILFIN_BUILD_CACHE_DIR"].map(env::var_os);
    match named.into_iter().flatten().find(|it| !it.is_empty()) {
        Some(directory) => Ok(path::absolute(directory)?),
        None => Ok(Home::from_env()?.cache_dir().to_owned()),
    }
}

/// The silence after which a daemon counts as hung.
pub fn timeout() -> anyhow::Result<Duration> {
    let timeout = variable("SFND_TIMEOUT", duration)?.unwrap_or(sfnd_client::DEFAULT_TIMEOUT);
    let is_in_range = (SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&timeout);
    ensure!(is_in_range, "SFND_TIMEOUT must be between 1s and 1h");
    Ok(timeout)
}

/// Clap's `env` would take an empty variable for a value, and blame the flag for a bad one.
pub fn variable<T, E: Display>(
    name: &str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> anyhow::Result<Option<T>> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let value = parse(&text.to_string_lossy());
    (value.map(Some)).map_err(|error| anyhow!("{name}={text:?} is not valid: {error}"))
}

/// `500ms`, `90s`, `30m`, `2h`, or a bare number of seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}
