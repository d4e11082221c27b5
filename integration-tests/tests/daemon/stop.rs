//! Stopping, by command, by signal and by itself.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use sfnd_test_support::Run;

use crate::rig::*;

#[test]
fn stop_start_and_query_can_follow_each_other_without_a_pause() {
    let rig = Rig::new();
    let expected = rig.cold(RESOLVE);
    let mut last = None;
    for _ in 0..200 {
        rig.run(&["stop"]).exits(0);
        let status = rig.start();
        assert_ne!(last.replace(status.pid), Some(status.pid));
        assert_eq!(rig.warm(RESOLVE), expected);
    }
    let log = rig.log();
    assert_eq!(log.matches("listens at").count(), 200);
    // Each daemon had written its last line before the next wrote its first.
    let mut writers: Vec<_> = log
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    writers.dedup();
    assert_eq!(writers.len(), 200);
}

#[test]
fn a_signal_ends_the_daemon_cleanly() {
    for stop in [Signal::TERM, Signal::INT] {
        let rig = Rig::new();
        let daemon = Process::spawn(&mut rig.sfnd(&["serve"]));
        wait_until("the daemon listens", || rig.daemons().len() == 1);
        let endpoint = rig.status().endpoint;
        signal(daemon.pid(), stop);
        assert_mentions(&daemon.finish().exits(0).stderr, &["a signal arrived"]);
        assert!(!Path::new(&endpoint).exists());
    }
}

#[test]
fn a_signal_that_its_first_client_had_blocked_still_ends_the_daemon() {
    let rig = Rig::new();
    let start = ["--block-signal=TERM", env!("CARGO_BIN_EXE_sfnd"), "start"];
    Run::of(&mut rig.program("env", &start)).exits(0);
    let pid = rig.status().pid;
    signal(pid, Signal::TERM);
    wait_for_exit(pid);
}

#[test]
fn stop_ends_a_daemon_that_has_hung() {
    let rig = Rig::new();
    let pid = rig.start().pid;
    freeze(pid);
    let rig = rig.with("SFND_TIMEOUT", "3");
    assert_mentions(
        &rig.run(&["status"]).exits(1).stderr,
        &["silent", "sfnd stop"],
    );
    assert_mentions(&rig.run(&["stop"]).exits(0).stdout, &["Killed"]);
    wait_for_exit(pid);
}

#[test]
fn an_idle_daemon_exits_however_often_its_status_is_asked() {
    let rig = Rig::new().with("SFND_IDLE_TIMEOUT", "1");
    rig.warm(RESOLVE).exits(0);
    wait_until("it exits", || rig.daemons().is_empty());
    // It may stop listening just before it says why.
    wait_until("it says why", || rig.log().contains("it was idle"));
}

#[test]
fn clients_that_arrive_as_the_daemon_exits_notice_nothing() {
    // It leaves at each tick on which no query happens to be running.
    let rig = Rig::new().with("SFND_IDLE_TIMEOUT", "1ns");
    let expected = rig.cold(RESOLVE);
    wait_until("three daemons have come and gone", || {
        for _ in 0..20 {
            assert_eq!(rig.warm(RESOLVE), expected);
        }
        rig.log().matches("it was idle").count() >= 3
    });
}

#[test]
fn a_daemon_whose_state_is_deleted_exits_and_does_not_bring_it_back() {
    let rig = Rig::new();
    rig.memoise(RESOLVE);
    let pid = rig.status().pid;
    fs::rename(rig.state(), rig.outside("trash")).unwrap();
    wait_for_exit(pid);
    assert!(!rig.state().exists());
}

#[test]
fn a_daemon_that_lost_its_endpoint_leaves_its_successors_alone() {
    let rig = Rig::new();
    let old = rig.start().pid;
    freeze(old);
    fs::remove_dir_all(rig.state().join("run")).unwrap();
    let new = rig.start().pid;
    signal(old, Signal::CONT);
    wait_for_exit(old);
    rig.equals_cold(RESOLVE);
    assert_eq!(rig.status().pid, new);
}

#[test]
fn a_deleted_socket_is_replaced() {
    let rig = Rig::new();
    let old = rig.start();
    fs::remove_file(&old.endpoint).unwrap();
    rig.equals_cold(RESOLVE);
    wait_for_exit(old.pid);
}

#[test]
fn restart_applies_new_settings() {
    let rig = Rig::new();
    let old = rig.start();
    assert_eq!(old.idle_timeout_seconds, Some(30 * 60));
    rig.run(&["restart", "--memory-budget", "3MiB", "--idle-timeout", "0"])
        .exits(0);
    let new = rig.status();
    assert_ne!(new.pid, old.pid);
    assert_eq!(
        (new.memory_budget_bytes, new.idle_timeout_seconds),
        (3 << 20, None)
    );
}

#[test]
fn start_does_not_pretend_to_apply_settings_to_a_running_daemon() {
    let rig = Rig::new();
    let settings = ["start", "--memory-budget=3MiB", "--idle-timeout=1h 1ms"];
    for arguments in [&settings[..], &settings, &["start"]] {
        rig.run(arguments).exits(0);
    }
    for flag in ["--memory-budget=4MiB", "--idle-timeout=0"] {
        assert_mentions(
            &rig.run(&["start", flag]).exits(2).stderr,
            &["sfnd restart"],
        );
    }
}
