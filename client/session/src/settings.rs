//! Settings from `SFND_*` variables. A variable that is empty counts as unset.

use std::env;
use std::fmt::Display;
use std::path::{self, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use sfnd_protocol::Home;

use crate::Error;
use crate::sfn_config::SfnConfig;

const DEFAULT_MEMORY_BUDGET: ByteSize = ByteSize::gib(1);
const DEFAULT_CACHE_BUDGET: ByteSize = ByteSize::gib(10);
/// Twice the time between heartbeats.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// The budget of an engine in this process.
pub fn memory_budget() -> Result<u64, Error> {
    let budget = variable("SFND_MEMORY_BUDGET", str::parse)?;
    Ok(budget.unwrap_or(DEFAULT_MEMORY_BUDGET).as_u64())
}

/// The most that the build cache may hold.
pub fn cache_budget() -> Result<u64, Error> {
    let budget = variable("SFND_CACHE_BUDGET", str::parse)?;
    Ok(budget.unwrap_or(DEFAULT_CACHE_BUDGET).as_u64())
}

/// The directory that holds the build cache, and perhaps other things of the user's.
pub fn cache_directory() -> Result<PathBuf, Error> {
    let named = ["SFND_CACHE_DIR", "SAILFIN_BUILD_CACHE_DIR"].map(env::var_os);
    let named = named.into_iter().flatten().find(|it| !it.is_empty());
    match named
        .map(PathBuf::from)
        .or_else(|| SfnConfig::read().cache_directory)
    {
        Some(directory) => Ok(path::absolute(directory)?),
        None => Ok(Home::from_env()?.cache_dir().to_owned()),
    }
}

/// The silence after which a daemon counts as hung.
pub fn timeout() -> Result<Duration, Error> {
    let timeout = variable("SFND_TIMEOUT", duration)?.unwrap_or(sfnd_client::DEFAULT_TIMEOUT);
    let is_in_range = (SHORTEST_TIMEOUT..=LONGEST_TIMEOUT).contains(&timeout);
    is_in_range
        .then_some(timeout)
        .ok_or(Error::TimeoutOutOfRange)
}

/// Clap's `env` would take an empty variable for a value, and blame the flag for a bad one.
pub fn variable<T, E: Display>(
    name: &'static str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>, Error> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let value = parse(&text.to_string_lossy());
    (value.map(Some)).map_err(|error| Error::Variable {
        name,
        text,
        reason: error.to_string(),
    })
}

/// `500ms`, `90s`, `30m`, `2h`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}
