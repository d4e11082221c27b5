//! The lines and the JSON events of `sfn test`, which scripts read.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::value::RawValue;
use sfnd_protocol::{Diagnostic, Plan, Target};
use sfnd_runner::{Case, CaseStatus, Receipt};
use sfnd_toolchain::harness::{Assertion, Results, Skip, Status};

use crate::diagnostics::print_excerpts;
use crate::driving::hit_rate;
use crate::output::{self, BAD, CAUTION, GOOD, Inert, WorkingDirectory};
use crate::runner::copy;

const SCHEMA_VERSION: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event<'a> {
    Start {
        total: usize,
        schema_version: u32,
    },
    Test {
        name: &'a str,
        file: &'a str,
        line: u32,
        status: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        skip_kind: Option<&'a str>,
        duration_ms: u128,
        effects: &'a [String],
        #[serde(skip_serializing_if = "Option::is_none")]
        assertion: Option<Place<'a>>,
    },
    Hook {
        hook: &'a str,
        test: &'a str,
        status: &'a str,
        message: &'a str,
    },
    Summary {
        passed: usize,
        failed: usize,
        skipped: usize,
        duration_ms: u128,
        cache: CacheUse,
    },
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    col: u32,
    message: &'a str,
}

#[derive(Serialize)]
struct CacheUse {
    test_bin_hits: usize,
    test_bin_misses: usize,
    test_bin_hit_rate: Box<RawValue>,
}

pub struct Tally {
    pub hits: usize,
    pub misses: usize,
    pub started: Instant,
    /// Tests that passed, failed and were skipped.
    pub tests: [usize; 3],
    /// For each group, how many files passed, and the names of the others by their place.
    pub groups: Vec<(usize, BTreeMap<usize, String>)>,
}

/// What follows a file's own output when its turn comes.
pub struct FileReport {
    format: Format,
    lines: String,
    diagnostics: Vec<Diagnostic>,
}

impl Format {
    pub fn start(self, total: usize) -> io::Result<()> {
        let schema_version = SCHEMA_VERSION;
        match self {
            Self::Json => output::json_line(
                &mut io::stdout(),
                &Event::Start {
                    total,
                    schema_version,
                },
            ),
            Self::Text => Ok(()),
        }
    }

    /// Kept off standard output when that is for events.
    pub fn note(self, text: fmt::Arguments) -> io::Result<()> {
        match self {
            Self::Json => writeln!(io::stderr(), "{text}"),
            Self::Text => writeln!(io::stdout(), "{text}"),
        }
    }

    pub fn finish(self, tally: &Tally, plan: &Plan, has_banners: bool) -> io::Result<()> {
        let [passed, failed, skipped] = tally.tests;
        if self == Self::Json {
            let summary = Event::Summary {
                passed,
                failed,
                skipped,
                duration_ms: tally.started.elapsed().as_millis(),
                cache: CacheUse {
                    test_bin_hits: tally.hits,
                    test_bin_misses: tally.misses,
                    test_bin_hit_rate: hit_rate(tally.hits, tally.misses),
                },
            };
            return output::json_line(&mut io::stdout(), &summary);
        }
        let mut out = output::plain();
        if skipped > 0 {
            writeln!(out, "[test] {skipped} skipped")?;
        }
        for (group, (passed, failed)) in plan
            .groups
            .iter()
            .zip(&tally.groups)
            .filter(|_| has_banners)
        {
            let name = Inert(group.member.as_deref().unwrap_or(base_name(&group.path)));
            let (failures, total) = (failed.len(), passed + failed.len());
            writeln!(
                out,
                "\n═══ {name}: {passed}/{total} passed, {failures} failed ═══"
            )?;
            for (place, name) in failed.values().enumerate() {
                writeln!(
                    out,
                    "{}  {}",
                    if place == 0 { "\n" } else { "" },
                    Inert(name)
                )?;
            }
        }
        out.flush()
    }
}

impl Tally {
    pub fn new(plan: &Plan) -> Self {
        Self {
            hits: 0,
            misses: 0,
            started: Instant::now(),
            tests: [0; 3],
            groups: vec![Default::default(); plan.groups.len()],
        }
    }

    pub fn add(
        &mut self,
        file: usize,
        name: &str,
        target: &Target,
        results: &Results,
        passed: bool,
    ) {
        let group = &mut self.groups[target.group as usize];
        match passed {
            true => group.0 += 1,
            false => drop(group.1.insert(file, base_name(name).to_owned())),
        }
        self.tests[0] += results.count(|status| status == Status::Passed);
        self.tests[1] += results.failures();
        self.tests[2] += results.count(|status| matches!(status, Status::Skipped(_)));
    }
}

impl FileReport {
    /// Also gives the receipt its cases.
    pub fn new(
        format: Format,
        name: &str,
        target: &Target,
        results: &Results,
        receipt: &mut Receipt,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        receipt.cases = cases(name, target, results);
        let lines = match format {
            Format::Json => events(name, target, results),
            Format::Text => text(name, results, receipt),
        };
        Self {
            format,
            lines,
            diagnostics,
        }
    }

    /// For a file that is not to be run.
    pub fn built(name: &str, program: Option<PathBuf>) -> Self {
        let place = program
            .map(|it| format!(" at {}", it.display()))
            .unwrap_or_default();
        Self {
            format: Format::Text,
            lines: format!(
                "[test] BUILT: {}{}\n",
                Inert(base_name(name)),
                Inert(&place)
            ),
            diagnostics: Vec::new(),
        }
    }

    pub fn print(name: &str, receipt: &Receipt) -> io::Result<()> {
        let Some(report) = receipt
            .detail
            .as_ref()
            .and_then(|it| it.downcast_ref::<Self>())
        else {
            return Ok(());
        };
        let finish_line = |last: Option<u8>, mut to: &mut dyn Write| match last {
            None | Some(b'\n') => Ok(()),
            Some(_) => writeln!(&mut to),
        };
        if report.format == Format::Text {
            writeln!(io::stdout(), "test: {}", Inert(name))?;
            finish_line(
                copy(&receipt.stdout, io::stdout().lock())?,
                &mut io::stdout(),
            )?;
        }
        finish_line(
            copy(&receipt.stderr, io::stderr().lock())?,
            &mut io::stderr(),
        )?;
        if !report.diagnostics.is_empty() {
            print_excerpts(&report.diagnostics, &WorkingDirectory::current())?;
        }
        if let Some(exit) = &receipt.retried_after {
            let (name, code) = (Inert(base_name(name)), exit.code());
            report.format.note(format_args!(
                "[test] RETRY: {name} (exit code {code}, retrying once)"
            ))?;
        }
        match report.format {
            Format::Json => io::stdout().write_all(report.lines.as_bytes())?,
            Format::Text => {
                let mut out = output::styled();
                out.write_all(report.lines.as_bytes())?;
                out.flush()?;
            }
        }
        match &receipt.kept_scratch {
            Some(scratch) => writeln!(io::stderr(), "[test] scratch kept in {}", scratch.display()),
            None => Ok(()),
        }
    }
}

/// The tests in order, and then each hook that failed.
fn cases(name: &str, target: &Target, results: &Results) -> Vec<Case> {
    let tests = results.verdicts.iter().map(|verdict| {
        let declared = &target.tests.cases[verdict.case];
        let (status, message) = match (verdict.status, &verdict.assertion) {
            (Status::Passed, _) => (CaseStatus::Passed, String::new()),
            (Status::Failed, Some(it)) => (CaseStatus::Failed, located(name, it)),
            (Status::Failed, None) => (CaseStatus::Failed, String::new()),
            (Status::Skipped(_), Some(it)) => (CaseStatus::Skipped, it.message.clone()),
            (Status::Skipped(_), None) => (CaseStatus::Skipped, "it was not reached".to_owned()),
        };
        Case {
            name: declared.name.clone(),
            line: Some(declared.line),
            status,
            duration: verdict.duration,
            message,
        }
    });
    let hooks = results.hook_failures.iter().map(|failure| Case {
        name: failure.hook.clone(),
        line: None,
        status: CaseStatus::Failed,
        duration: Duration::ZERO,
        message: failure.message.clone(),
    });
    tests.chain(hooks).collect()
}

fn text(name: &str, results: &Results, receipt: &Receipt) -> String {
    let mut text = String::new();
    let mut line = |style: anstyle::Style, word, subject: &str, detail: &str| {
        let _ = writeln!(
            text,
            "[test] {style}{word}{style:#}: {} ({})",
            Inert(subject),
            Inert(detail)
        );
    };
    for (verdict, case) in results.verdicts.iter().zip(&receipt.cases) {
        match verdict.status {
            Status::Failed => line(BAD, "FAIL", &case.name, &case.message),
            Status::Skipped(Skip::Declared | Skip::NotRun) => {
                line(CAUTION, "SKIP", &case.name, &case.message)
            }
            _ => {}
        }
    }
    for failure in &results.hook_failures {
        line(BAD, "HOOK FAIL", &failure.hook, &failure.message);
    }
    let time = receipt
        .duration
        .map(|time| format!("{:.2}s", time.as_secs_f64()));
    let code = (!receipt.passed()).then(|| format!("exit code {}", receipt.exit.code()));
    let detail = Vec::from_iter(code.into_iter().chain(time)).join(") (");
    match receipt.passed() {
        true => line(GOOD, "PASS", base_name(name), &detail),
        false => line(BAD, "FAIL", base_name(name), &detail),
    }
    text
}

fn events(file: &str, target: &Target, results: &Results) -> String {
    let tests = results.verdicts.iter().map(|verdict| {
        let declared = &target.tests.cases[verdict.case];
        let (status, skip_kind) = match verdict.status {
            Status::Passed => ("pass", None),
            Status::Failed => ("fail", None),
            Status::Skipped(Skip::Declared) => ("skip", Some("declared")),
            Status::Skipped(Skip::NotRun) => ("skip", Some("not_run")),
            Status::Skipped(Skip::AfterFailure) => ("skip", Some("after_failure")),
            Status::Skipped(Skip::SetupFailed) => ("skip", Some("setup_failed")),
        };
        Event::Test {
            name: &declared.name,
            file,
            line: declared.line,
            status,
            skip_kind,
            duration_ms: verdict.duration.as_millis(),
            effects: &declared.effects,
            assertion: verdict.assertion.as_ref().map(|it| Place {
                file: it.file.as_deref().unwrap_or(file),
                line: it.line,
                col: it.column,
                message: &it.message,
            }),
        }
    });
    let hooks = results.hook_failures.iter().map(|failure| Event::Hook {
        hook: &failure.hook,
        test: failure
            .case
            .map_or("", |case| &target.tests.cases[case].name),
        status: "fail",
        message: &failure.message,
    });
    let lines = tests
        .chain(hooks)
        .flat_map(|event| serde_json::to_string(&event));
    lines.map(|line| line + "\n").collect()
}

fn located(test_file: &str, assertion: &Assertion) -> String {
    let file = assertion
        .file
        .as_deref()
        .filter(|it| !it.is_empty())
        .unwrap_or(test_file);
    format!(
        "{file}:{}:{}: {}",
        assertion.line, assertion.column, assertion.message
    )
}

fn base_name(path: &str) -> &str {
    path.trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or(path)
}
