//! Width, order and history.

use std::fs;

use serde_json::{Value, json};
use sfnd_test_support::{Run, Sandbox};

use crate::{assert_has, column, command, each, read, scripts};

fn barrier() -> Sandbox {
    let script = r#": > "at-${0#t/}"; await test -e at-a -a -e at-b -a -e at-c"#;
    scripts(&[("a", script), ("b", script), ("c", script)])
}

#[test]
fn files_that_wait_for_each_other_pass_at_width_3() {
    each(&barrier(), "--jobs 3").exits(0);
}

#[test]
fn files_that_wait_for_each_other_fail_at_width_1() {
    let run = each(&barrier(), "--jobs 1 --timeout 0.5 --json").exits(1);
    let codes = column(&run, "exit_code");
    assert_eq!([&codes[0], &codes[1]], [124, 124]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_width_follows_the_affinity_mask() {
    let sandbox = scripts(&[("a", ":")]);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status
        .split("Cpus_allowed_list:")
        .nth(1)
        .unwrap()
        .trim_start();
    let cpu = allowed.split(|c: char| !c.is_ascii_digit()).next().unwrap();
    let mut pinned = std::process::Command::new("taskset");
    pinned.args([
        "-c",
        cpu,
        env!("CARGO_BIN_EXE_sfnd"),
        "each",
        "t",
        "--",
        "sh",
    ]);
    pinned
        .current_dir(sandbox.root())
        .env("SFND_HOME", sandbox.state());
    assert_has(&Run::of(&mut pinned).exits(0).stderr, "with 1 job\n");
}

/// Runs the files at width 2.
fn first_to_start(sandbox: &Sandbox) -> String {
    each(sandbox, "-j2 --trace trace.json").exits(0);
    let trace: Value = serde_json::from_str(&read(sandbox, "trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    // The first job takes the first slot.
    let in_first_slot = events.filter(|event| event["tid"] == 1);
    let first = in_first_slot.min_by_key(|event| event["ts"].as_u64());
    first.unwrap()["name"].as_str().unwrap().to_owned()
}

#[test]
fn the_slowest_file_starts_first_on_the_second_run() {
    // However loaded the machine, `z` sleeps for longer than all the others took.
    let quick = "[ -e began ] || date +%s > began # padding, to outweigh the slow file's size";
    let slow = "[ -e z ] || sleep $(($(date +%s) - $(cat began) + 2)); :>z";
    let sandbox = scripts(&[("a", quick), ("b", quick), ("c", quick), ("z", slow)]);
    assert_eq!(first_to_start(&sandbox), "t/a");
    assert_eq!(first_to_start(&sandbox), "t/z");
}

#[test]
fn with_no_history_the_largest_file_starts_first() {
    let sandbox = scripts(&[("a", ":"), ("m", &"# long\n".repeat(999)), ("z", ":")]);
    assert_eq!(first_to_start(&sandbox), "t/m");
}

#[test]
fn slowest_shows_the_floor_and_what_to_split() {
    let sandbox = scripts(&[("only", "sleep 0.1")]);
    let run = each(&sandbox, "-j4 --slowest 1").exits(0);
    for part in ["s  t/only\nfloor ", "÷ 4", "% longer", "split t/only"] {
        assert_has(&run.stderr, part);
    }
}

#[test]
fn failed_reruns_what_has_not_passed_since() {
    let sandbox = scripts(&[("a", "test -e a"), ("b", ":"), ("c", "test -e c")]);
    let rerun = |code| column(&each(&sandbox, "--failed --json").exits(code), "file");
    each(&sandbox, "").exits(1);
    // A file that does not get to run stays failed.
    each(&sandbox, "--failed --fail-fast -j1").exits(1);
    sandbox.write("a", "");
    assert_eq!(rerun(1), json!(["t/a", "t/c"]));
    // Another command sees the failures, and does not clear them.
    let other = sandbox.run(["each", "t", "--failed", "--", "echo"]);
    assert_eq!(other.exits(0).stdout, "t/c\n");
    sandbox.write("c", "");
    assert_eq!(rerun(0), json!(["t/c"]));
    assert_eq!(rerun(0), json!([]));
}

#[test]
fn history_that_cannot_be_read_or_written_changes_no_result() {
    let sandbox = scripts(&[("a", "echo a"), ("b", "exit 1")]);
    each(&sandbox, "").exits(1);
    let entries = |path| {
        fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    for path in entries(sandbox.state().join("state/history")).flat_map(entries) {
        fs::write(path, "{\"t/a\": [tru").unwrap();
    }
    assert_eq!(each(&sandbox, "").exits(1).stdout, "a\n");
    assert_eq!(
        column(&each(&sandbox, "--failed --json"), "file"),
        json!(["t/b"])
    );

    let run = Run::of(command(&sandbox, "").env("SFND_HOME", sandbox.path("t/a"))).exits(1);
    assert_has(&run.stderr, "were not recorded");
    assert_eq!(run.stdout, "a\n");
}
