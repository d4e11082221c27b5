//! The events of `sfn test --json`, with their fields in its order.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::value::RawValue;
use sfnd_protocol::TestCase;
use sfnd_runner::Receipt;
use sfnd_testing::{Tally, Tested};
use sfnd_toolchain::harness::{Skip, Status};

use crate::output::{self, hit_rate};

const SCHEMA_VERSION: u32 = 2;
/// Of each stream of a first attempt.
const OUTPUT_LIMIT: u64 = 256 << 10;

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
        #[serde(skip_serializing_if = "str::is_empty")]
        details: &'a str,
    },
    /// Ours alone: a test that would run.
    Listed {
        name: &'a str,
        file: &'a str,
        line: u32,
        effects: &'a [String],
        tags: &'a [String],
    },
    /// Ours alone: the first attempt of a file that ran twice.
    Retry {
        file: &'a str,
        exit_code: i32,
        failures: Vec<Failure<'a>>,
        stdout: String,
        stderr: String,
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
    /// Ours alone.
    #[serde(skip_serializing_if = "str::is_empty")]
    details: &'a str,
}

#[derive(Serialize)]
struct Failure<'a> {
    name: &'a str,
    message: &'a str,
}

#[derive(Serialize)]
struct CacheUse {
    test_bin_hits: usize,
    test_bin_misses: usize,
    test_bin_hit_rate: Box<RawValue>,
}

pub fn start(total: usize) -> io::Result<()> {
    print([Event::Start {
        total,
        schema_version: SCHEMA_VERSION,
    }])
}

pub fn file(file: &str, tested: &Tested) -> io::Result<()> {
    let tests = tested.results.verdicts.iter().map(|verdict| {
        let declared = &tested.declared[verdict.case];
        let (status, skip_kind) = match verdict.status {
            Status::Passed => ("pass", None),
            Status::Failed => ("fail", None),
            Status::Skipped(Skip::Declared) => ("skip", Some("declared")),
            Status::Skipped(Skip::AfterFailure) => ("skip", Some("after_failure")),
            Status::Skipped(Skip::SetupFailed) => ("skip", Some("setup_failed")),
            Status::Skipped(Skip::Unverified) => ("skip", Some("unverified")),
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
                details: &it.details.text,
            }),
        }
    });
    let hooks = tested
        .results
        .hook_failures
        .iter()
        .map(|failure| Event::Hook {
            hook: failure.hook,
            test: failure.case.map_or("", |case| &tested.declared[case].name),
            status: "fail",
            message: &failure.message,
            details: &failure.details.text,
        });
    print(tests.chain(hooks))
}

pub fn listed(file: &str, case: &TestCase) -> io::Result<()> {
    print([Event::Listed {
        name: &case.name,
        file,
        line: case.line,
        effects: &case.effects,
        tags: &case.tags,
    }])
}

pub fn retry(file: &str, first: &Receipt) -> io::Result<()> {
    let failures = first.failed_cases().map(|case| Failure {
        name: &case.name,
        message: &case.message,
    });
    print([Event::Retry {
        file,
        exit_code: first.exit.code(),
        failures: failures.collect(),
        stdout: first.stdout.excerpt(OUTPUT_LIMIT)?,
        stderr: first.stderr.excerpt(OUTPUT_LIMIT)?,
    }])
}

pub fn summary(tally: &Tally) -> io::Result<()> {
    print([Event::Summary {
        passed: tally.passed,
        failed: tally.failed,
        skipped: tally.skipped,
        duration_ms: tally.started.elapsed().as_millis(),
        cache: CacheUse {
            test_bin_hits: tally.hits,
            test_bin_misses: tally.misses,
            test_bin_hit_rate: hit_rate(tally.hits, tally.misses),
        },
    }])
}

fn print<'a>(events: impl IntoIterator<Item = Event<'a>>) -> io::Result<()> {
    let mut out = output::plain();
    for event in events {
        output::json_line(&mut out, &event)?;
    }
    out.flush()
}
