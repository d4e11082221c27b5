//! No process outlives its file or the runner.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use sfnd_test_support::{Run, Sandbox};

use crate::{assert_has, column, command, each, read, scripts, wait_until};

/// A child, a grandchild, and under `timeout` one in another process group.
const FAMILY: &str = "sleep 300 & grandchild=$!
    timeout 300 sh -c 'echo $$ > stray.new; mv stray.new stray; exec sleep 300' &
    await test -e stray; echo $$ $grandchild $(cat stray) > pids; wait";

/// The letter that `ps` would show, or `None` once the process is dead.
fn state(pid: &str) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let state = stat.rsplit_once(") ")?.1.chars().next();
    state.filter(|state| !matches!(state, 'Z' | 'X'))
}

fn pids(sandbox: &Sandbox) -> Vec<String> {
    wait_until("the file has started", || {
        read(sandbox, "pids").ends_with('\n')
    });
    read(sandbox, "pids")
        .split_whitespace()
        .map(Into::into)
        .collect()
}

fn assert_all_die(pids: &[String]) {
    wait_until("all have died", || {
        pids.iter().all(|pid| state(pid).is_none())
    });
}

/// Starts the runner as a shell would, in a process group of its own.
fn start(sandbox: &Sandbox, flags: &str) -> Child {
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = command(sandbox, flags);
    command.env("TMPDIR", sandbox.path("tmp")).process_group(0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn signal_group(runner: &Child, signal: &str) {
    let kill = format!("kill -{signal} -{}", runner.id());
    Run::of(Command::new("sh").args(["-c", &kill])).exits(0);
}

fn end(runner: Child) -> Run {
    runner.wait_with_output().unwrap().into()
}

#[test]
fn nothing_survives_a_signal_to_the_runner() {
    for (signal, code) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        let sandbox = scripts(&[("a", FAMILY)]);
        let runner = start(&sandbox, "");
        let family = pids(&sandbox);
        assert_eq!(family.iter().filter_map(|pid| state(pid)).count(), 3);
        signal_group(&runner, signal);
        assert_eq!(end(runner).code, code);
        assert_all_die(&family);
        let is_clean = || fs::read_dir(sandbox.path("tmp")).unwrap().count() == 0;
        wait_until("the scratch directories are gone", is_clean);
    }
}

#[test]
fn a_child_that_kills_the_runner_at_once_does_not_escape() {
    let sandbox = scripts(&[("a", "echo $$ > pids; kill -9 $PPID; exec sleep 300")]);
    assert_eq!(end(start(&sandbox, "")).code, None);
    assert_all_die(&pids(&sandbox));
}

#[test]
fn ctrl_c_prints_what_finished_even_behind_a_running_file() {
    // The last file starts only once the middle one has left its slot.
    let sandbox = scripts(&[
        (
            "a",
            "trap '' INT; : > deaf; sleep 300 # the largest file starts first",
        ),
        ("b", "await test -e deaf; echo finished"),
        ("c", "echo $$ > pids; exec sleep 300"),
        ("d", ": > d"),
    ]);
    let runner = start(&sandbox, "-j2 --junit report.xml");
    pids(&sandbox);
    signal_group(&runner, "INT");
    let run = end(runner).exits(130);
    assert_eq!(run.stdout, "finished\n");
    assert_has(&run.stderr, "stopped while running:\n  t/a\n  t/c\n");
    assert_has(&run.stderr, "interrupted: 1 passed, 0 failed, 3 unfinished");
    assert_has(&read(&sandbox, "report.xml"), "the run did not finish");
    assert_has(&read(&sandbox, "report.xml"), "finished\n</system-out>");
    assert!(!sandbox.path("d").exists());
}

#[test]
fn ctrl_z_suspends_the_children_too() {
    let sandbox = scripts(&[("a", "mkfifo gate; echo $$ > pids; read line < gate")]);
    let runner = start(&sandbox, "");
    let both = [pids(&sandbox).remove(0), runner.id().to_string()];
    signal_group(&runner, "TSTP");
    wait_until("both are stopped", || {
        both.iter().all(|pid| state(pid) == Some('T'))
    });
    signal_group(&runner, "CONT");
    sandbox.write("gate", "go\n");
    end(runner).exits(0);
}

#[test]
fn a_timeout_kills_the_whole_family_and_gives_124() {
    // On a loaded machine the family may need more than one try to come about in time.
    let came_about = [1, 10, 100].into_iter().any(|seconds| {
        let sandbox = scripts(&[("a", &format!("trap '' TERM; echo so far; {FAMILY}"))]);
        let run = each(&sandbox, &format!("--json --retry --timeout {seconds}")).exits(1);
        assert_eq!(column(&run, "exit_code"), json!([124]));
        assert_eq!(column(&run, "retried_after"), json!([null]));
        let came_about = read(&sandbox, "pids").ends_with('\n');
        if came_about {
            assert_eq!(column(&run, "stdout"), json!(["so far\n"]));
            assert_all_die(&pids(&sandbox));
        }
        came_about
    });
    assert!(came_about);
}

#[test]
fn a_real_leak_is_named_and_the_run_ends() {
    let sandbox = scripts(&[
        ("clean", ":"),
        ("leaky", "sleep 300 & echo $! > pids; echo done"),
    ]);
    let run = each(&sandbox, "-j2").exits(0);
    assert_eq!(run.stdout, "done\n");
    assert_has(&run.stderr, "leaked a process:\n  t/leaky\n2 passed");
    assert_all_die(&pids(&sandbox));
}

#[test]
fn a_thousand_empty_files_at_a_high_width_leak_nothing() {
    let sandbox = scripts(&[]);
    for number in 0..1000 {
        sandbox.write(format!("t/{number}"), "");
    }
    let run = each(&sandbox, "-j128 --json").exits(0);
    assert_eq!(column(&run, "leaked"), json!(vec![false; 1000]));
}
