//! `sfnd each` over real processes. The files are shell scripts that wait on each other, not on time.
#![cfg(unix)]

mod arguments;
#[cfg(target_os = "linux")]
mod processes;
mod receipts;
mod reports;
mod scheduling;
mod shards;
mod verify;

use std::fs;
use std::process::Command;

use serde_json::Value;
use sfnd_test_support::{Run, Sandbox, sandbox, wait_until};

/// Shell functions for every script. `await CONDITION...` gives up after about two minutes.
const PRELUDE: &str =
    r#"await() { n=0; until "$@"; do n=$((n+1)); [ $n -lt 6000 ] || exit 99; sleep 0.02; done; }"#;

/// A sandbox with each script at `t/NAME`.
fn scripts(scripts: &[(&str, &str)]) -> Sandbox {
    let sandbox = sandbox!();
    for (name, script) in scripts {
        sandbox.write(format!("t/{name}"), format!("{PRELUDE}\n{script}\n"));
    }
    sandbox
}

/// `sfnd each t FLAGS -- sh {}`
fn command(sandbox: &Sandbox, flags: &str) -> Command {
    let words = ["each", "t"].into_iter().chain(flags.split_whitespace());
    sandbox.command(words.chain(["--", "sh", "{}"]))
}

fn each(sandbox: &Sandbox, flags: &str) -> Run {
    Run::of(&mut command(sandbox, flags))
}

fn events(run: &Run, kind: &str) -> Vec<Value> {
    let lines = run.json_lines().into_iter();
    lines.filter(|line| line["event"] == kind).collect()
}

/// One field of every `file` event.
fn column(run: &Run, field: &str) -> Value {
    let files = events(run, "file");
    files.iter().map(|file| file[field].clone()).collect()
}

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path(path)).unwrap_or_default()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
