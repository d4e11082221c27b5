//! The flags that put a remote tier behind the build cache.

use std::env::{self, consts::EXE_SUFFIX};
use std::process::Command;
use std::time::Duration;

use anyhow::ensure;
use clap::builder::FalseyValueParser;
use sfnd_cache::Cache;
use sfnd_cache::relay::{HEADER_VARIABLE, Relay};

use super::warn;
use crate::settings::{duration, variable};

const PROGRAM: &str = "sfnd-remote-cache";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const URL_VARIABLE: &str = "SFND_REMOTE_CACHE";
/// A test is not led to the cache that everyone trusts.
pub const KEPT_FROM_TESTS: [&str; 1] = [URL_VARIABLE];

#[derive(clap::Args)]
pub struct RemoteArgs {
    /// Take results from a Bazel remote cache: grpcs://HOST[:PORT][/INSTANCE], or grpc://
    #[arg(long, env = URL_VARIABLE, value_name = "URL", hide_env_values = true)]
    remote_cache: Option<String>,
    /// Send results to the remote cache too
    #[arg(long, env = "SFND_REMOTE_CACHE_WRITE", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    remote_cache_write: bool,
    /// Go on without a remote cache that has wasted this long [default: SFND_REMOTE_CACHE_TIMEOUT, else 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    remote_cache_timeout: Option<Duration>,
}

impl RemoteArgs {
    /// Starts nothing: a command that finds all in the local cache never meets the server.
    pub fn attach(&self, cache: Cache) -> anyhow::Result<Cache> {
        let Some(url) = self.remote_cache.as_ref().filter(|url| !url.is_empty()) else {
            return Ok(cache);
        };
        ensure!(
            (url.starts_with("grpcs://") || url.starts_with("grpc://"))
                && !url.contains(['@', '?']),
            "the remote cache's URL must be grpcs://HOST[:PORT][/INSTANCE], or the same with \
             grpc://; credentials go in {HEADER_VARIABLE}"
        );
        let timeout = match self.remote_cache_timeout {
            Some(given) => given,
            None => variable("SFND_REMOTE_CACHE_TIMEOUT", duration)?.unwrap_or(DEFAULT_TIMEOUT),
        };
        let milliseconds = timeout.as_millis();
        ensure!(
            (1..=3_600_000).contains(&milliseconds),
            "the remote cache's timeout must be between 1ms and 1h"
        );
        let program = env::current_exe()?.canonicalize()?;
        let mut command = Command::new(program.with_file_name([PROGRAM, EXE_SUFFIX].concat()));
        command.args([url, &milliseconds.to_string()]);
        crate::credentials::grant(&mut command);
        let relay = Relay::new(command, self.remote_cache_write, |error| {
            warn(format_args!(
                "the remote cache is not used: cannot run {PROGRAM}, which belongs beside sfnd: {error}"
            ));
        });
        Ok(cache.with_remote(Box::new(relay)))
    }
}
