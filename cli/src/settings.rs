//! The daemon's settings, from flags and `SFND_*` variables.

use std::env;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use bytesize::ByteSize;
use sfnd_cache::Cache;
use sfnd_protocol::Home;

const DEFAULT_MEMORY_BUDGET: &str = "512MiB";
const DEFAULT_CACHE_BUDGET: ByteSize = ByteSize::gib(10);
/// Twice the time between heartbeats.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// What `serve`, `start` and `restart` share.
#[derive(clap::Args)]
pub struct Tuning {
    /// Exit after this long without a query; 0 for never [default: 30m; never for `serve`]
    #[arg(long, env = "SFND_IDLE_TIMEOUT", value_name = "TIME", value_parser = duration)]
    pub idle_timeout: Option<Duration>,
    /// Keep at most this much resident
    #[arg(long, env = "SFND_MEMORY_BUDGET", value_name = "SIZE", default_value = DEFAULT_MEMORY_BUDGET)]
    pub memory_budget: ByteSize,
}

impl Tuning {
    /// The same settings, as arguments of `sfnd serve`.
    pub fn to_arguments(&self) -> Vec<String> {
        let budget = format!("--memory-budget={}", self.memory_budget.as_u64());
        let idle = (self.idle_timeout).map(|time| format!("--idle-timeout={}ms", time.as_millis()));
        [budget].into_iter().chain(idle).collect()
    }
}

/// The budget of an engine in this process.
pub fn memory_budget() -> anyhow::Result<u64> {
    let parse = |text: &str| text.parse().map_err(|error: String| anyhow!(error));
    let budget: Option<ByteSize> = variable("SFND_MEMORY_BUDGET", parse)?;
    Ok(budget
        .map_or_else(|| parse(DEFAULT_MEMORY_BUDGET), Ok)?
        .as_u64())
}

/// Where `test`, `build` and `run` keep their results.
pub fn build_cache() -> anyhow::Result<Cache> {
    let parse = |text: &str| text.parse().map_err(|error: String| anyhow!(error));
    let budget = variable("SFND_CACHE_BUDGET", parse)?.unwrap_or(DEFAULT_CACHE_BUDGET);
    let root = match env::var_os("SFND_CACHE_DIR").filter(|it| !it.is_empty()) {
        Some(directory) => std::path::absolute(directory)?,
        None => Home::from_env()?.cache_dir().to_owned(),
    };
    Ok(Cache::new(root.join("sfnd-builds"), budget.as_u64()))
}

/// The silence after which a daemon counts as hung.
pub fn timeout() -> anyhow::Result<Duration> {
    let timeout = variable("SFND_TIMEOUT", duration)?.unwrap_or(sfnd_client::DEFAULT_TIMEOUT);
    let is_in_range = (SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&timeout);
    ensure!(is_in_range, "SFND_TIMEOUT must be between 1s and 1h");
    Ok(timeout)
}

fn variable<T>(name: &str, parse: fn(&str) -> anyhow::Result<T>) -> anyhow::Result<Option<T>> {
    let text = env::var(name).ok().filter(|text| !text.is_empty());
    text.map(|text| parse(&text).with_context(|| format!("{name}={text:?} is not valid")))
        .transpose()
}

/// `90s`, `30m`, `2h`, or a bare number of seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => Ok(humantime::parse_duration(text)?),
    }
}
