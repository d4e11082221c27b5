//! `sfnd cache`: what `test`, `build` and `run` have kept.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use bytesize::ByteSize;
use serde_json::json;

use crate::output::{self, Inert, count};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is and how full (the default)
    Info,
    /// Evict what was used longest ago
    Prune {
        /// The most to keep [default: SFND_CACHE_BUDGET]
        #[arg(long, value_name = "SIZE")]
        max_size: Option<ByteSize>,
    },
    /// Evict everything. Builds that are running are not harmed
    #[command(alias = "clean")]
    Clear,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let cache = sfnd_commands::build_cache()?;
    let root = cache.root().to_string_lossy();
    let limit = match arguments.action {
        None | Some(Action::Info) => None,
        Some(Action::Prune { max_size }) => Some(max_size.map_or(cache.budget(), |it| it.as_u64())),
        Some(Action::Clear) => Some(0),
    };
    let evicted = limit.map(|limit| cache.prune(limit)).transpose();
    let evicted = evicted.with_context(|| format!("cannot remove an entry of {root}"))?;
    let usage = cache.usage();

    let mut out = output::plain();
    if arguments.json {
        let report = json!({
            "path": root,
            "bytes": usage.bytes,
            "budget_bytes": cache.budget(),
            "results": usage.results,
            "files": usage.blobs,
            "evicted_bytes": evicted.unwrap_or_default().bytes,
        });
        output::json_line(&mut out, &report)?;
    } else {
        if let Some(evicted) = evicted {
            writeln!(out, "evicted {}", ByteSize(evicted.bytes))?;
        }
        writeln!(out, "{}", Inert(&root))?;
        let (results, files) = (
            count(usage.results as usize, "result"),
            count(usage.blobs as usize, "file"),
        );
        let (used, budget) = (ByteSize(usage.bytes), ByteSize(cache.budget()));
        writeln!(out, "{results} in {files}, {used} of {budget}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
