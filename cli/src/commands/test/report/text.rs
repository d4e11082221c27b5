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
    let mut line = |style, word, subject: &str, message: &str| {
        verdict(&mut out, style, word, subject, message)
    };
    let (tests, others) = receipt.cases.split_at(tested.results.verdicts.len());
    for (verdict, case) in tested.results.verdicts.iter().zip(tests) {
        match verdict.status {
            // What stopped the build has been shown.
            Status::Failed if !tested.complaints.is_empty() => line(
                BAD,
                "FAIL",
                &case.name,
                case.message.lines().next().unwrap_or_default(),
            )?,
            Status::Failed => line(BAD, "FAIL", &case.name, &case.message)?,
            Status::Skipped(Skip::Declared) => line(CAUTION, "SKIP", &case.name, &case.message)?,
            Status::Skipped(Skip::Unverified) => {
                line(CAUTION, "UNVERIFIED", &case.name, &case.message)?
            }
            _ => {}
        }
    }
    for (failure, case) in tested.results.hook_failures.iter().zip(others) {
        line(BAD, "HOOK FAIL", failure.hook, &case.message)?;
    }
    if let Some(case) = others.last().filter(|_| tested.results.crash.is_some()) {
        line(BAD, "FAIL", "main", &case.message)?;
    }
    let time = (receipt.duration).map(|time| format!("{:.2}s", time.as_secs_f64()));
    let code = (!receipt.passed()).then(|| format!("exit code {}", receipt.exit.code()));
    let detail = Vec::from_iter(code.into_iter().chain(time)).join(") (");
    match (receipt.passed(), tested.results.is_unverified()) {
        (true, false) => line(GOOD, "PASS", base_name(name), &detail)?,
        (true, true) => line(CAUTION, "UNVERIFIED", base_name(name), &detail)?,
        (false, _) => line(BAD, "FAIL", base_name(name), &detail)?,
    }
    out.flush()
}

pub fn first_failures(first: &Receipt) -> io::Result<()> {
    let mut out = output::styled();
    for case in first.failed_cases() {
        verdict(&mut out, CAUTION, "TRY 1 FAIL", &case.name, &case.message)?;
    }
    out.flush()
}

/// The message's first line goes beside it, and any others below.
fn verdict(
    out: &mut impl Write,
    style: anstyle::Style,
    word: &str,
    subject: &str,
    message: &str,
) -> io::Result<()> {
    let (reason, details) = message.split_once('\n').unwrap_or((message, ""));
    let (subject, reason) = (Inert(subject), Inert(reason));
    writeln!(out, "[test] {style}{word}{style:#}: {subject} ({reason})")?;
    (details.lines()).try_for_each(|line| writeln!(out, "    {}", Inert(line)))
}

pub fn built(name: &str, program: Option<&Path>) -> io::Result<()> {
    let place = program.map(|it| format!(" at {}", it.display()));
    let (name, place) = (Inert(base_name(name)), place.unwrap_or_default());
    writeln!(io::stdout(), "[test] BUILT: {name}{}", Inert(&place))
}

/// The runner has summed the run up. This adds each group's share or, for a script that believes
/// that it started `sfn`, all that `sfn` prints.
pub fn summary(tally: &Tally, plan: &Plan, has_banners: bool) -> io::Result<()> {
    let (mut out, is_as_sfn) = (output::plain(), sfnd_session::sfn::is_shim_active());
    let has_banners = has_banners && (is_as_sfn || plan.groups.len() > 1);
    if tally.skipped > 0 && is_as_sfn {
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
        let total = passed + failed + files.unverified;
        // A file that was named has had its own line.
        if total == 0 || (group.path.ends_with(".sfn") && !is_as_sfn) {
            continue;
        }
        let unverified = match files.unverified {
            0 => String::new(),
            number => format!(", {number} unverified"),
        };
        let gap = if is_as_sfn { "\n" } else { "" };
        writeln!(
            out,
            "{gap}═══ {name}: {passed}/{total} passed, {failed} failed{unverified} ═══"
        )?;
        if failed == 0 || !is_as_sfn {
            continue;
        }
        writeln!(out)?;
        for name in files.failed.values() {
            writeln!(out, "  {}", Inert(base_name(name)))?;
        }
    }
    out.flush()
}
