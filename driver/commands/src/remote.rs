//! Puts a remote tier behind the build cache.

use std::env::{self, consts::EXE_SUFFIX};
use std::process::Command;
use std::time::Duration;

use sfnd_cache::Cache;
use sfnd_cache::relay::Relay;
use sfnd_session::Warn;
use sfnd_session::settings::{duration, variable};

use crate::Error;

const PROGRAM: &str = "sfnd-remote-cache";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub const URL_VARIABLE: &str = "SFND_REMOTE_CACHE";

pub struct RemoteOptions {
    pub url: Option<String>,
    pub writes: bool,
    pub timeout: Option<Duration>,
}

impl RemoteOptions {
    /// Starts nothing: a command that finds all in the local cache never meets the server.
    pub(crate) fn attach(&self, cache: Cache, warn: Warn) -> Result<Cache, Error> {
        let Some(url) = self.url.as_ref().filter(|url| !url.is_empty()) else {
            return Ok(cache);
        };
        let has_scheme = url.starts_with("grpcs://") || url.starts_with("grpc://");
        if !has_scheme || url.contains(['@', '?']) {
            return Err(Error::RemoteUrl);
        }
        let timeout = match self.timeout {
            Some(given) => given,
            None => variable("SFND_REMOTE_CACHE_TIMEOUT", duration)?.unwrap_or(DEFAULT_TIMEOUT),
        };
        let milliseconds = timeout.as_millis();
        if !(1..=3_600_000).contains(&milliseconds) {
            return Err(Error::RemoteTimeout);
        }
        let program = env::current_exe()?.canonicalize()?;
        let mut command = Command::new(program.with_file_name([PROGRAM, EXE_SUFFIX].concat()));
        command.args([url, &milliseconds.to_string()]);
        crate::credentials::grant(&mut command);
        let relay = Relay::new(command, self.writes, move |error| {
            warn(&format!(
                "the remote cache is not used: cannot run {PROGRAM}, which belongs beside sfnd: {error}"
            ));
        });
        Ok(cache.with_remote(Box::new(relay)))
    }
}
