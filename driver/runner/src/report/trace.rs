//! A timeline in Chrome's trace format, with one row for each slot of the pool. Remote work has rows
//! of its own. After the events come the `actions` that ran, as a graph.

use std::io::{self, BufRead, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::file::{ReportFile, ReportKind};
use crate::{Event, GraphNode, Offload, Plan, Reporter, Task};

const OPENING: &str = "{\"traceEvents\":[";
const HERE: u32 = 1;
const ELSEWHERE: u32 = 2;

pub struct Trace {
    file: ReportFile,
    /// When each row of remote work falls free.
    rows: Vec<Instant>,
    graph: Vec<GraphNode>,
}

impl Trace {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: ReportFile::create(ReportKind::Trace, path)?,
            rows: Vec::new(),
            graph: Vec::new(),
        })
    }

    /// One span for the whole, and one within it for each phase.
    fn offload_events(&mut self, plan: &Plan, offload: &Offload) -> Vec<Value> {
        let mut events = Vec::from_iter(self.rows.is_empty().then(|| process(ELSEWHERE, "remote")));
        let (mut start, whole) = (offload.started, offload.phases.iter().map(|it| it.1).sum());
        let row = self.rows.iter().position(|free| *free <= start);
        let row = row.unwrap_or_else(|| {
            self.rows.push(start);
            self.rows.len() - 1
        });
        self.rows[row] = start + whole;
        let (category, name) = (offload.action.category, &offload.action.name);
        let mut outer = span(plan, (ELSEWHERE, row), (category, name), start, whole);
        outer["args"] = json!({"result": offload.result, "worker": offload.worker});
        events.push(outer);
        for &(phase, time) in offload.phases.iter().filter(|it| !it.1.is_zero()) {
            events.push(span(plan, (ELSEWHERE, row), ("phase", phase), start, time));
            start += time;
        }
        events
    }
}

impl Reporter for Trace {
    fn report(&mut self, plan: &Plan, event: &Event) -> io::Result<()> {
        let events = match event {
            Event::Started => {
                let process = process(HERE, "sfnd");
                return self.file.write(|out| write!(out, "{OPENING}\n{process}"));
            }
            Event::JobFinished(task, outcome) => {
                let category = match task {
                    Task::File(_) => "run",
                    Task::Check(_) => "verify",
                    Task::Action(action) => action.category,
                };
                let (row, names) = ((HERE, outcome.slot), (category, plan.name_of(task)));
                let mut span = span(plan, row, names, outcome.started, outcome.duration);
                span["args"] =
                    json!({"exit_code": outcome.exit.code(), "peak_rss_bytes": outcome.peak_rss});
                vec![span]
            }
            Event::Offloaded(offload) => self.offload_events(plan, offload),
            Event::Kept(node) => {
                self.graph.push((**node).clone());
                return Ok(());
            }
            Event::Finished(_) => {
                return self.file.write(|out| {
                    out.write_all(b"\n]")?;
                    if !self.graph.is_empty() {
                        write!(
                            out,
                            ",\n\"actions\":{}",
                            serde_json::to_string(&self.graph)?
                        )?;
                    }
                    out.write_all(b"}\n").and_then(|()| out.flush())
                });
            }
            _ => return Ok(()),
        };
        (self.file).write(|out| events.iter().try_for_each(|it| write!(out, ",\n{it}")))
    }

    fn wants_graph(&self) -> bool {
        true
    }
}

fn process(id: u32, name: &str) -> Value {
    json!({"ph": "M", "pid": id, "name": "process_name", "args": {"name": name}})
}

fn span(
    plan: &Plan,
    (process, row): (u32, usize),
    (category, name): (&str, &str),
    start: Instant,
    duration: Duration,
) -> Value {
    // Both ends are rounded alike, so that spans which touch do not overlap.
    let [start, end] = [start, start + duration].map(|it| (it - plan.started).as_micros() as u64);
    json!({
        "ph": "X",
        "pid": process,
        "tid": row + 1,
        "cat": category,
        "name": name,
        "ts": start,
        "dur": end - start,
    })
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
