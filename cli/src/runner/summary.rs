//! The last lines of a run.

use std::time::Duration;

use sfnd_runner::{CaseStatus, Cause, Finding, Plan, Receipt, Summary};

use crate::output::{BAD, BOLD, CAUTION, GOOD, Inert, count};

/// Below this, nobody wants to know where the time went.
const LONG_RUN: Duration = Duration::from_secs(10);

/// How many of the slowest files are listed.
#[derive(Clone, Copy)]
pub enum Slowest {
    Always(usize),
    /// If the tests took long, and there are more files than that.
    IfOfUse(usize),
}

/// What the totals are of.
pub enum Counts {
    Files,
    /// Files that were only to be built.
    Builds,
    /// The tests within the files as well.
    Tests(TestCounts),
}

#[derive(Default)]
pub struct TestCounts {
    passed: usize,
    failed: usize,
    skipped: usize,
    unverified: usize,
    /// Those that did not fail, and have such a test.
    unverified_files: usize,
}

impl Counts {
    pub fn add(&mut self, receipt: &Receipt) {
        if let Self::Tests(counts) = self {
            let unverified = receipt.count(CaseStatus::Unverified);
            counts.passed += receipt.count(CaseStatus::Passed);
            counts.failed += receipt.count(CaseStatus::Failed);
            counts.skipped += receipt.count(CaseStatus::Skipped);
            counts.unverified += unverified;
            counts.unverified_files += usize::from(unverified > 0 && receipt.passed());
        }
    }
}

pub fn render(plan: &Plan, summary: &Summary, slowest: Slowest, counts: &Counts) -> String {
    let name = |file: usize| Inert(&plan.files[file].name);
    let mut lines = Vec::new();
    for warning in &summary.warnings {
        lines.push(format!("{CAUTION}warning{CAUTION:#}: {warning}"));
    }
    let is_long = summary.durations.iter().map(|it| it.1).sum::<Duration>() >= LONG_RUN;
    match slowest {
        Slowest::Always(0) => {}
        Slowest::IfOfUse(number) if !is_long || summary.durations.len() <= number => {}
        Slowest::Always(number) | Slowest::IfOfUse(number) => {
            describe_slowest(&mut lines, plan, summary, number)
        }
    }
    if let Some(findings) = &summary.findings {
        describe_findings(&mut lines, plan, summary, findings);
    }
    for (heading, files) in [
        ("retried", &summary.retried),
        ("leaked a process", &summary.leaked),
        ("stopped while running", &summary.cancelled),
    ] {
        if !files.is_empty() {
            lines.push(format!("{CAUTION}{heading}:{CAUTION:#}"));
            lines.extend(files.iter().map(|&file| format!("  {}", name(file))));
        }
    }
    if !summary.failed.is_empty() {
        lines.push(format!("{BAD}failed:{BAD:#}"));
        for (file, exit) in &summary.failed {
            lines.push(format!("  {} ({})", name(*file), Inert(&exit.to_string())));
        }
    }
    lines.extend(summary.placement.map(|it| it.to_string()));
    lines.push(totals(plan, summary, counts));
    lines.join("\n") + "\n"
}

fn totals(plan: &Plan, summary: &Summary, counts: &Counts) -> String {
    let style = if summary.exit_code() == 0 { GOOD } else { BAD };
    let lead = if summary.interrupt.is_some() {
        "interrupted: "
    } else {
        ""
    };
    let if_any = |number, what| match number {
        0 => String::new(),
        number => format!(", {number} {what}"),
    };
    let (mut tests, mut unverified) = (String::new(), 0);
    if let Counts::Tests(it) = counts {
        let rest = if_any(it.skipped, "skipped") + &if_any(it.unverified, "unverified");
        let (passed, failed) = (it.passed, it.failed);
        tests = format!(
            "{style}tests: {passed} passed, {failed} failed{rest}{style:#}\n{style}files: "
        );
        unverified = it.unverified_files;
    }
    let verb = match counts {
        Counts::Builds => "built",
        _ => "passed",
    };
    format!(
        "{tests}{style}{lead}{} {verb}, {} failed{}{}{style:#} ({} in {})",
        summary.passed.saturating_sub(unverified),
        summary.failed.len(),
        if_any(unverified, "unverified"),
        if_any(summary.unfinished.len(), "unfinished"),
        count(plan.files.len(), "file"),
        time(summary.wall),
    )
}

fn describe_slowest(lines: &mut Vec<String>, plan: &Plan, summary: &Summary, number: usize) {
    let Some(&(slowest, longest)) = summary.durations.first() else {
        return;
    };
    let name = |file: usize| Inert(&plan.files[file].name);
    lines.push(format!("{BOLD}slowest:{BOLD:#}"));
    for &(file, duration) in summary.durations.iter().take(number) {
        lines.push(format!("{:>10}  {}", time(duration), name(file)));
    }
    let even = summary.work / plan.width as u32;
    lines.push(format!(
        "floor {} (longest file {}; {} of work ÷ {} = {})\nthe run took {:.0}% longer",
        time(summary.floor),
        time(longest),
        time(summary.work),
        plan.width,
        time(even),
        (summary.wall.div_duration_f64(summary.floor) - 1.0).max(0.0) * 100.0,
    ));
    lines.push(match longest > even {
        true => format!("split {} to lower the floor", name(slowest)),
        false => "splitting a file would not lower the floor; more jobs would".to_owned(),
    });
}

fn describe_findings(
    lines: &mut Vec<String>,
    plan: &Plan,
    summary: &Summary,
    findings: &[Finding],
) {
    for finding in findings {
        let (style, cause, other) = match finding.cause {
            Cause::Concurrency => (BAD, "broken by concurrency", "concurrent:"),
            Cause::Nondeterministic => (CAUTION, "nondeterministic by itself", "serial again:"),
        };
        let (name, difference) = (Inert(&plan.files[finding.file].name), &finding.difference);
        let line = difference.line.map(|line| format!(", line {line}"));
        let place = format!("{}{}", difference.aspect, line.unwrap_or_default());
        lines.push(format!("{style}{cause}:{style:#} {name} ({place})"));
        for (run, text) in [("serial:", &difference.first), (other, &difference.second)] {
            let text = text.as_deref().unwrap_or("(the output has ended)");
            lines.push(format!("  {run:<14}{}", Inert(text)));
        }
    }
    lines.push(match summary.broken_by_concurrency().count() {
        0 => format!("{GOOD}verified:{GOOD:#} no difference comes from running files together"),
        broken => format!(
            "{BAD}verification failed:{BAD:#} running together changes {}",
            count(broken, "file")
        ),
    });
}

fn time(duration: Duration) -> String {
    match duration.as_millis() {
        milliseconds @ ..1000 => format!("{milliseconds} ms"),
        _ => format!("{:.2} s", duration.as_secs_f64()),
    }
}
