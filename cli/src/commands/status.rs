//! `sfnd status`: what each running daemon holds and has done. It starts none.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use sfnd_protocol::Status;
use sfnd_session::Daemons;

use crate::column::Column;
use crate::output::{self, BAD, BOLD, DIM, Inert, count, warn};

const SHOWN_WORKSPACES: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a line of JSON for each daemon
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let daemons = Daemons::new(warn)?;
    let (found, own_build) = (daemons.statuses()?, daemons.own_build()?);
    let troubles = Vec::from_iter(found.iter().filter_map(|it| it.as_ref().err()));
    let mut out = output::styled();
    if found.is_empty() && !arguments.json {
        writeln!(out, "No daemon is running. The next query will start one.")?;
    }
    for (index, status) in found.iter().flatten().enumerate() {
        if arguments.json {
            output::json_line(&mut out, status)?;
        } else {
            write!(out, "{}", if index == 0 { "" } else { "\n" })?;
            describe(&mut out, status, status.build == own_build)?;
        }
    }
    out.flush()?;
    for trouble in &troubles {
        writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {}", Inert(trouble))?;
    }
    Ok(ExitCode::from(u8::from(!troubles.is_empty())))
}

fn describe(out: &mut impl Write, status: &Status, is_own_build: bool) -> io::Result<()> {
    let build = if is_own_build {
        "this build"
    } else {
        "another build"
    };
    let (version, pid) = (Inert(&status.version), status.pid);
    writeln!(
        out,
        "{BOLD}sfnd {version}{BOLD:#}, pid {pid}, {build} ({})",
        Inert(&status.build)
    )?;
    for (label, text) in &rows(status) {
        let value = Column { indent: 14, text };
        writeln!(out, "  {DIM}{label:<11}{DIM:#} {value}")?;
    }
    Ok(())
}

fn rows(status: &Status) -> Vec<(&'static str, String)> {
    let span = |seconds| humantime::format_duration(Duration::from_secs(seconds));
    let brief = |microseconds: u64| match microseconds {
        ..1_000 => format!("{microseconds} µs"),
        _ => format!("{} ms", microseconds.div_ceil(1_000)),
    };
    let exit = match (status.idle_timeout_seconds, status.managed) {
        (Some(seconds), _) => format!("after {} without a query", span(seconds)),
        (None, true) => "when whoever manages it says so".into(),
        (None, false) => "when it is stopped".into(),
    };
    let memory = format!(
        "{} in all; {} kept, of a budget of {}",
        ByteSize(status.rss_bytes),
        ByteSize(status.resident_bytes),
        ByteSize(status.memory_budget_bytes),
    );
    let files = format!(
        "{} kept, {} parsed, {} checked, {} evicted",
        status.resident_files, status.files_parsed, status.files_checked, status.evictions,
    );
    let queries = format!(
        "{} answered, {} running, {} cancelled, {} panicked",
        status.queries, status.running, status.cancelled, status.panics,
    );
    let hits = format!(
        "answers {}, files {}, checks {}",
        share(
            status.answers_recalled,
            status.answers_computed + status.answers_updated
        ),
        share(status.files_reused, status.files_parsed),
        share(status.checks_reused, status.files_checked),
    );
    let latency = match status.queries {
        0 => "-".into(),
        _ => format!(
            "median {}, 99% within {}, slowest {}",
            brief(status.latency.p50_microseconds),
            brief(status.latency.p99_microseconds),
            brief(status.latency.max_microseconds),
        ),
    };
    let started = format!(
        "{} ago, because {}",
        span(status.uptime_seconds),
        status.started_because
    );
    let mut rows = vec![
        ("started", started),
        ("exits", exit),
        ("snapshot", format!("at start: {}", status.snapshot)),
        ("memory", memory),
        ("files", files),
        ("queries", queries),
        ("hit rates", hits),
        ("latency", latency),
        ("endpoint", status.endpoint.clone()),
        ("log", status.log.clone()),
    ];
    for (index, workspace) in status.workspaces.iter().take(SHOWN_WORKSPACES).enumerate() {
        rows.push((
            if index == 0 { "workspaces" } else { "" },
            workspace.clone(),
        ));
    }
    if let Some(more @ 1..) = status.workspaces.len().checked_sub(SHOWN_WORKSPACES) {
        rows.push(("", format!("and {}", count(more, "other"))));
    }
    rows
}

fn share(hits: u64, misses: u64) -> String {
    let percent = hits
        .saturating_mul(100)
        .checked_div(hits.saturating_add(misses));
    percent.map_or("-".into(), |percent| format!("{percent}%"))
}
