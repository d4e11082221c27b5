//! `sfnd doctor --toolchain`: a line for each probe, and then for each fault.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;
use sfnd_commands::doctor::{DoctorEvent, FaultStatus, examine_toolchain};
use sfnd_toolchain::Toolchain;
use sfnd_toolchain::probes::Assumption;

use crate::column::Column;
use crate::output::{self, BAD, CAUTION, DIM, GOOD, count};

#[derive(Serialize)]
struct Line {
    kind: &'static str,
    subject: &'static str,
    status: &'static str,
    title: String,
    detail: Option<String>,
}

pub fn run(json: bool) -> anyhow::Result<ExitCode> {
    let (mut out, mut statuses) = (output::styled(), Vec::new());
    let code = examine_toolchain(|event| {
        if let DoctorEvent::Fault { status, .. } = event {
            statuses.push(status);
        }
        for line in lines(event) {
            match json {
                true => output::json_line(&mut out, &line)?,
                false => show(&line, &mut out)?,
            }
        }
        out.flush()
    })?;
    if !json && code < 128 {
        let [hold, gone, unknown] = [FaultStatus::Holds, FaultStatus::Gone, FaultStatus::Unknown]
            .map(|wanted| statuses.iter().filter(|it| **it == wanted).count());
        let all = count(statuses.len(), "known fault");
        writeln!(out, "{all}: {hold} hold, {gone} gone, {unknown} not judged")?;
    }
    out.flush()?;
    Ok(code.into())
}

fn lines(event: DoctorEvent) -> Vec<Line> {
    match event {
        DoctorEvent::Probed(toolchain) => {
            let heading = Line {
                kind: "toolchain",
                subject: "sfn",
                status: if toolchain.is_tested() {
                    "tested"
                } else {
                    "untested"
                },
                title: toolchain.version().to_owned(),
                detail: Some(toolchain.sfn().display().to_string()),
            };
            let probes = Assumption::ALL.map(|it| probe(toolchain, it));
            [heading].into_iter().chain(probes).collect()
        }
        DoctorEvent::Fault {
            entry,
            status,
            detail,
        } => vec![Line {
            kind: "fault",
            subject: entry.code,
            status: match status {
                FaultStatus::Holds => "holds",
                FaultStatus::Gone => "gone",
                FaultStatus::Unknown => "unknown",
            },
            title: entry.title.to_owned(),
            detail: Some(detail.to_owned()),
        }],
    }
}

fn probe(toolchain: &Toolchain, assumption: Assumption) -> Line {
    let (status, detail) = match toolchain.findings().of(assumption) {
        Some(Ok(())) => ("passed", None),
        Some(Err(why)) => (
            "failed",
            Some(format!("{why}; so {}", assumption.consequence())),
        ),
        None => ("untried", None),
    };
    Line {
        kind: "probe",
        subject: assumption.name(),
        status,
        title: format!("Does it {}?", assumption.claim()),
        detail,
    }
}

fn show(line: &Line, out: &mut impl Write) -> io::Result<()> {
    const INDENT: usize = 24;
    let style = match line.status {
        "tested" | "passed" | "gone" => GOOD,
        "failed" | "unknown" => BAD,
        _ => CAUTION,
    };
    let column = |text| Column {
        indent: INDENT,
        text,
    };
    let (status, subject) = (line.status, line.subject);
    writeln!(
        out,
        "{style}{status:<8}{style:#} {subject:<14} {}",
        column(&line.title)
    )?;
    match &line.detail {
        Some(detail) if !matches!(status, "holds" | "gone") => {
            writeln!(out, "{:INDENT$}{DIM}{}{DIM:#}", "", column(detail))
        }
        _ => Ok(()),
    }
}
