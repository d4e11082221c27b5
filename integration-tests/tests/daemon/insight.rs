//! `status`, `logs` and `doctor`.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use sfnd_test_support::Run;

use crate::rig::*;

#[test]
fn status_shows_what_the_daemon_holds_and_has_done() {
    let rig = Rig::new();
    assert_mentions(
        &rig.run(&["status"]).exits(0).stdout,
        &["No daemon is running"],
    );
    rig.memoise(RESOLVE);
    let status = rig.status();
    assert!(status.rss_bytes > status.resident_bytes && status.resident_bytes > 0);
    assert!(status.latency.max_microseconds >= status.latency.p50_microseconds.max(1));
    let text = rig.run(&["status"]).exits(0).stdout;
    let root = rig.root().to_str().unwrap();
    assert_mentions(
        &text,
        &[
            "because a query found no daemon",
            "2 parsed",
            "hit rates",
            root,
        ],
    );
    assert!(!text.contains('\x1b'));
}

#[test]
fn the_log_is_rotated_and_shown_across_the_rotation() {
    let rig = Rig::new();
    let log = rig.start().log;
    for generation in ["first", "second"] {
        rig.run(&["stop"]).exits(0);
        fs::write(
            &log,
            format!("{}\n{generation}\x1b[31m\n", "x".repeat(1 << 20)),
        )
        .unwrap();
        rig.start();
    }
    assert!(fs::metadata(&log).unwrap().len() < 4096);
    let shown = rig.log();
    assert_mentions(&shown, &["second\\u{1b}", "listens at"]);
    assert!(!shown.contains("first"));
    assert_eq!(rig.run(&["logs", "-n", "2"]).stdout.lines().count(), 2);
    assert_eq!(rig.run(&["logs", "--path"]).stdout.trim_end(), log);
}

#[test]
fn following_the_log_shows_new_entries() {
    let rig = Rig::new();
    rig.start();
    let mut follow = rig.program(
        "timeout",
        &["120", env!("CARGO_BIN_EXE_sfnd"), "logs", "-f"],
    );
    let mut follower = follow.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok);
    lines.next();
    rig.run(&["stop"]).exits(0);
    let saw_it = lines.any(|line| line.contains("stopping because"));
    signal(follower.id(), rustix::process::Signal::TERM);
    follower.wait().unwrap();
    assert!(saw_it);
}

/// A rig whose `PATH` holds only these tools, as scripts.
fn with_tools(tools: &[(&str, &str)]) -> Rig {
    let rig = Rig::new();
    for (name, body) in tools {
        rig.write("script", format!("#!/bin/sh\n{body}\n"));
        let target = format!("bin/{name}");
        Run::of(&mut rig.program("install", &["-D", "script", &target])).exits(0);
    }
    let bin = rig.path("bin");
    rig.with("PATH", bin)
}

#[test]
fn doctor_is_content_with_a_sound_installation() {
    let rig = with_tools(&[
        ("sfn", "echo sfn 0.10.4"),
        ("clang", "echo clang version 18"),
        ("ld.lld", "echo LLD 18"),
    ]);
    rig.start();
    let run = rig.run(&["doctor", "--json"]).exits(0);
    assert!(
        run.json_lines().iter().all(|line| line["health"] == "ok"),
        "{run:?}"
    );
    assert_mentions(&run.stdout, &["sfn 0.10.4", "clang version 18", "LLD 18"]);
}

#[test]
fn doctor_only_warns_of_missing_tools_and_starts_no_daemon() {
    let rig = with_tools(&[]);
    let run = rig.run(&["doctor"]).exits(0);
    assert_mentions(&run.stdout, &["SFND_TOOLCHAIN", "install clang"]);
    assert_eq!(rig.daemons(), []);
}

#[test]
fn doctor_looks_at_the_cache_and_the_linker_that_are_set() {
    let rig = with_tools(&[])
        .with("SFND_CACHE_DIR", "capsule.toml/below")
        .with("SAILFIN_LINKER", "mold");
    let report = rig.run(&["doctor"]).exits(1).stdout;
    assert_mentions(&report, &["capsule.toml/below", "SFND_CACHE_DIR", "mold"]);
    assert!(!report.contains("install lld"), "{report}");
}

#[test]
fn doctor_says_how_to_mend_each_fault() {
    let rig =
        with_tools(&[("clang", "echo no libLLVM >&2; exit 1")]).with("SFND_TOOLCHAIN", "gone");
    rig.warm(RESOLVE).exits(0);
    let build = rig.status().build;
    rig.run(&["stop"]).exits(0);
    fs::write(
        rig.state()
            .join(format!("state/snapshots/{build}.snapshot")),
        "junk",
    )
    .unwrap();
    fs::set_permissions(rig.state().join("run"), Permissions::from_mode(0o755)).unwrap();
    fs::write(rig.state().join("cache"), "in the way").unwrap();

    let lines = rig.run(&["doctor", "--json"]).exits(1).json_lines();
    for (subject, phrase) in [
        ("endpoint", "chmod 700"),
        ("snapshot", "not a snapshot"),
        ("cache", "SFND_HOME"),
        ("sfn", "SFND_TOOLCHAIN"),
        ("clang", "no libLLVM"),
    ] {
        let line = lines
            .iter()
            .find(|line| line["subject"] == subject)
            .unwrap();
        assert_ne!(line["health"], "ok");
        assert_mentions(&line.to_string(), &[phrase]);
    }
}
