//! The settings of the remote cache and the executor, and the helper that talks to them.

use std::env::{self, consts::EXE_SUFFIX};
use std::process::Command;
use std::time::Duration;

use sfnd_cache::Cache;
use sfnd_relay::credentials::{CACHE_HEADER, EXECUTOR_HEADER};
use sfnd_relay::{CacheSettings, ExecutorSettings, Relay, Settings};
use sfnd_session::Warn;
use sfnd_session::settings::{duration, variable};

use crate::Error;

const PROGRAM: &str = "sfnd-remote-cache";
const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
const DEFAULT_EXECUTOR_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_WIDTH: u16 = 64;
pub const CACHE_VARIABLE: &str = "SFND_REMOTE_CACHE";
pub const EXECUTOR_VARIABLE: &str = "SFND_REMOTE_EXEC";

/// Each is one flag, as `docs/configuration.md` describes it.
pub struct RemoteOptions {
    pub cache: Option<String>,
    pub writes: bool,
    pub patience: Option<Duration>,
    pub executor: Option<String>,
    pub properties: Vec<String>,
    pub width: Option<u16>,
    pub executor_timeout: Option<Duration>,
}

impl RemoteOptions {
    /// `None` if no server is named.
    pub(crate) fn relay(&self, local: &Cache, warn: Warn) -> Result<Option<Relay>, Error> {
        let cache = url(self.cache.as_deref(), "the remote cache", CACHE_HEADER)?;
        let executor = url(self.executor.as_deref(), "the executor", EXECUTOR_HEADER)?;
        if cache.is_none() && executor.is_none() {
            return Ok(None);
        }
        let (writes, variable) = (self.writes, "SFND_REMOTE_CACHE_TIMEOUT");
        let settings = Settings {
            root: local.root().into(),
            budget: local.budget(),
            patience: timeout(self.patience, variable, DEFAULT_PATIENCE)?,
            cache: cache.map(|url| CacheSettings { url, writes }),
            executor: executor.map(|url| self.executor(url)).transpose()?,
        };
        let program = env::current_exe()?.canonicalize()?;
        let mut helper = Command::new(program.with_file_name([PROGRAM, EXE_SUFFIX].concat()));
        crate::credentials::grant(&mut helper);
        Ok(Some(Relay::new(helper, settings, warn)))
    }

    fn executor(&self, url: String) -> Result<ExecutorSettings, Error> {
        let property = |text: &str| {
            let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty())?;
            Some((name.trim().to_owned(), value.trim().to_owned()))
        };
        let given = self.properties.iter().flat_map(|it| it.lines());
        let properties = given
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .map(property);
        let properties = Option::from_iter(properties).ok_or(Error::RemoteProperty)?;
        let width = match self.width {
            Some(given) => Some(given),
            None => variable("SFND_REMOTE_EXEC_JOBS", remote_width)?,
        };
        let variable = "SFND_REMOTE_EXEC_TIMEOUT";
        Ok(ExecutorSettings {
            url,
            properties,
            width: width.unwrap_or(DEFAULT_WIDTH).into(),
            timeout: timeout(self.executor_timeout, variable, DEFAULT_EXECUTOR_TIMEOUT)?,
        })
    }
}

pub fn remote_width(text: &str) -> Result<u16, String> {
    let width = text
        .trim()
        .parse()
        .ok()
        .filter(|it| (1..=4096).contains(it));
    width.ok_or_else(|| "give a number from 1 to 4096".to_owned())
}

fn url(
    given: Option<&str>,
    server: &'static str,
    headers: &'static str,
) -> Result<Option<String>, Error> {
    let Some(url) = given.filter(|url| !url.is_empty()) else {
        return Ok(None);
    };
    let has_scheme = url.starts_with("grpcs://") || url.starts_with("grpc://");
    match has_scheme && !url.contains(['@', '?', '#']) {
        true => Ok(Some(url.to_owned())),
        false => Err(Error::RemoteUrl { server, headers }),
    }
}

fn timeout(
    given: Option<Duration>,
    name: &'static str,
    usual: Duration,
) -> Result<Duration, Error> {
    let timeout = match given {
        Some(given) => given,
        None => variable(name, duration)?.unwrap_or(usual),
    };
    let is_sound = (1..=3_600_000).contains(&timeout.as_millis());
    is_sound.then_some(timeout).ok_or(Error::RemoteTimeout)
}
