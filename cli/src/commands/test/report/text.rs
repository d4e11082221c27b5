//! The `[test]` lines and the banners.

use std::io::{self, Write};
use std::path::Path;

use sfnd_protocol::Plan;
use sfnd_runner::Receipt;
use sfnd_testing::{Tally, Tested};
use sfnd_toolchain::harness::{Skip, Status};

use super::base_name;
use crate::output::{self, BAD, CAUTION, GOOD, Inert};

pub fn file(name: &str, tested: &Tested, receipt: &Receipt) -> io::Result<()> {
    let mut out = output::styled();
    let mut line = |style: anstyle::Style, word, subject: &str, detail: &str| {
        let (subject, detail) = (Inert(subject), Inert(detail));
        writeln!(out, "[test] {style}{word}{style:#}: {subject} ({detail})")
    };
    for (verdict, case) in tested.results.verdicts.iter().zip(&receipt.cases) {
        match verdict.status {
            Status::Failed => line(BAD, "FAIL", &case.name, &case.message)?,
            Status::Skipped(Skip::Declared) => line(CAUTION, "SKIP", &case.name, &case.message)?,
            _ => {}
        }
    }
    for failure in &tested.results.hook_failures {
        line(BAD, "HOOK FAIL", failure.hook, &failure.message)?;
    }
    let time = (receipt.duration).map(|time| format!("{:.2}s", time.as_secs_f64()));
    let code = (!receipt.passed()).then(|| format!("exit code {}", receipt.exit.code()));
    let detail = Vec::from_iter(code.into_iter().chain(time)).join(") (");
    match receipt.passed() {
        true => line(GOOD, "PASS", base_name(name), &detail)?,
        false => line(BAD, "FAIL", base_name(name), &detail)?,
    }
    out.flush()
}

pub fn first_failures(first: &Receipt) -> io::Result<()> {
    let mut out = output::styled();
    for case in first.failed_cases() {
        let (name, message) = (Inert(&case.name), Inert(&case.message));
        writeln!(
            out,
            "[test] {CAUTION}TRY 1 FAIL{CAUTION:#}: {name} ({message})"
        )?;
    }
    out.flush()
}

pub fn built(name: &str, program: Option<&Path>) -> io::Result<()> {
    let place = program.map(|it| format!(" at {}", it.display()));
    let (name, place) = (Inert(base_name(name)), place.unwrap_or_default());
    writeln!(io::stdout(), "[test] BUILT: {name}{}", Inert(&place))
}

pub fn summary(tally: &Tally, plan: &Plan, has_banners: bool) -> io::Result<()> {
    let mut out = output::plain();
    if tally.skipped > 0 {
        writeln!(out, "[test] {} skipped", tally.skipped)?;
    }
    for (group, files) in plan
        .groups
        .iter()
        .zip(&tally.groups)
        .filter(|_| has_banners)
    {
        let name = Inert(group.member.as_deref().unwrap_or(base_name(&group.path)));
        let (passed, failed) = (files.passed, files.failed.len());
        let total = passed + failed;
        if total == 0 {
            continue;
        }
        writeln!(
            out,
            "\n═══ {name}: {passed}/{total} passed, {failed} failed ═══"
        )?;
        if failed > 0 {
            writeln!(out)?;
        }
        for name in files.failed.values() {
            writeln!(out, "  {}", Inert(base_name(name)))?;
        }
    }
    out.flush()
}
