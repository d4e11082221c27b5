//! A timeline in Chrome's trace format, with one row for each slot of the pool.

use std::io::{self, BufRead, Write};
use std::path::Path;

use serde_json::json;

use super::file::{ReportFile, ReportKind};
use crate::{Event, Plan, Reporter, Task};

const OPENING: &str = "{\"traceEvents\":[";

pub struct Trace(ReportFile);

impl Trace {
    pub fn create(path: &Path) -> io::Result<Self> {
        ReportFile::create(ReportKind::Trace, path).map(Self)
    }
}

impl Reporter for Trace {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        self.0.write(|out| match event {
            Event::Started => {
                let process =
                    json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "sfnd"}});
                write!(out, "{OPENING}\n{process}")
            }
            Event::JobFinished(task, outcome) => {
                let category = match task {
                    Task::File(_) => "run",
                    Task::Check(_) => "verify",
                    Task::Action(action) => action.category,
                };
                let span = json!({
                    "ph": "X",
                    "pid": 1,
                    "tid": outcome.slot + 1,
                    "cat": category,
                    "name": plan.name_of(task),
                    "ts": outcome.started.duration_since(plan.started).as_micros() as u64,
                    "dur": outcome.duration.as_micros() as u64,
                    "args": {"exit_code": outcome.exit.code(), "peak_rss_bytes": outcome.peak_rss},
                });
                write!(out, ",\n{span}")
            }
            Event::Finished(_) => out.write_all(b"\n]}\n").and_then(|()| out.flush()),
            _ => Ok(()),
        })
    }
}

/// Even one that was cut short, or has been laid out anew.
pub(super) fn is_report(head: impl BufRead) -> bool {
    let bytes = head.bytes().map_while(Result::ok);
    let bytes = bytes.filter(|it| !it.is_ascii_whitespace());
    bytes.take(OPENING.len()).eq(OPENING.bytes())
}

pub(super) fn write_empty(mut out: impl Write) -> io::Result<()> {
    writeln!(out, "{OPENING}]}}")
}
