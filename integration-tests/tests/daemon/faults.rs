//! Faults injected into the daemon, which only a debug build allows.

use std::fs;

use crate::rig::*;

/// Arms a fault for queries about `main.sfn`.
fn arm(rig: &Rig, fault: &str) {
    fs::create_dir_all(rig.outside("faults")).unwrap();
    fs::write(rig.outside("armed"), "main.sfn").unwrap();
    fs::rename(rig.outside("armed"), rig.outside("faults").join(fault)).unwrap();
}

#[cfg(not(debug_assertions))]
#[test]
fn a_release_build_cannot_be_made_to_fail() {
    let rig = Rig::new();
    for fault in ["panic", "overflow", "vanish", "deadlock", "slow"] {
        arm(&rig, fault);
    }
    rig.equals_cold(RESOLVE).exits(0);
    let binary = fs::read(env!("CARGO_BIN_EXE_sfnd")).unwrap();
    assert!(!binary.windows(11).any(|bytes| bytes == b"SFND_FAULTS"));
}

#[cfg(debug_assertions)]
mod injected {
    use std::path::Path;
    use std::time::{Duration, Instant};

    use rustix::process::Signal;
    use sfnd_test_support::Run;

    use super::*;

    fn disarm(rig: &Rig, fault: &str) {
        fs::remove_file(rig.outside("faults").join(fault)).unwrap();
    }

    /// A client whose query runs until `slow` is disarmed.
    fn slow_client(rig: &Rig) -> Process {
        arm(rig, "slow");
        let client = Process::spawn(&mut rig.warm_command(RESOLVE));
        wait_until("the query runs", || {
            rig.daemons().iter().any(|daemon| daemon.running > 0)
        });
        client
    }

    #[test]
    fn a_panic_costs_one_request_and_the_client_shows_cause_and_log() {
        let rig = Rig::new();
        let before = rig.start();
        arm(&rig, "panic");
        assert_mentions(
            &rig.warm(RESOLVE).exits(2).stderr,
            &["injected panic", &before.log],
        );
        assert_mentions(&rig.falls_back(RESOLVE), &["injected panic", &before.log]);
        assert_mentions(&rig.log(), &["injected panic", "fault.rs"]);
        disarm(&rig, "panic");
        rig.equals_cold(RESOLVE).exits(0);
        let after = rig.status();
        assert_eq!((after.pid, after.panics, after.running), (before.pid, 2, 0));
    }

    #[test]
    fn a_query_that_crashes_the_daemon_is_soon_kept_from_it() {
        let rig = Rig::new();
        arm(&rig, "overflow");
        assert_mentions(
            &rig.falls_back(RESOLVE),
            &["overflowed its stack", "sfnd restart"],
        );
        let survivor = rig.status();
        assert_mentions(&survivor.started_because, &["crashed", "overflowed"]);
        rig.falls_back(RESOLVE);
        rig.warm(RESOLVE).exits(2);
        rig.equals_cold(OTHER).exits(0);
        assert_eq!(rig.status().pid, survivor.pid);
        assert_eq!(rig.log().matches("listens at").count(), 3);

        disarm(&rig, "overflow");
        rig.run(&["restart"]).exits(0);
        rig.equals_cold(RESOLVE).exits(0);
    }

    #[test]
    fn so_is_one_whose_daemons_vanish_without_a_word() {
        let rig = Rig::new();
        arm(&rig, "vanish");
        assert_mentions(&rig.falls_back(RESOLVE), &["it was killed"]);
        // The client may have given up while the last one was still on its way out.
        rig.equals_cold(OTHER).exits(0);
        let survivor = rig.status().pid;
        rig.falls_back(RESOLVE);
        assert_eq!(rig.status().pid, survivor);
    }

    #[test]
    fn a_crash_loop_backs_off() {
        let rig = Rig::new();
        arm(&rig, "overflow");
        rig.falls_back(RESOLVE);
        let another = ["interface", "--json", "src/main.sfn"];
        assert_mentions(
            &rig.falls_back(&another),
            &["failed 3 times", "the next try is in"],
        );
        assert_eq!(rig.daemons(), []);
        wait_until("the pause is over", || rig.warm(OTHER).code == Some(0));
    }

    #[test]
    fn a_slow_query_holds_up_neither_status_nor_a_quick_one() {
        let rig = Rig::new();
        let first = slow_client(&rig);
        let more: Vec<_> = (0..16)
            .map(|index| format!("{index}/main.sfn"))
            .map(|file| Process::spawn(&mut rig.warm_command(&["interface", &file])))
            .collect();
        wait_until("all of them run", || {
            rig.status().running == 1 + more.len() as u64
        });
        rig.equals_cold(OTHER).exits(0);
        assert_eq!(rig.status().queries, 1);
        disarm(&rig, "slow");
        assert_eq!(first.finish(), rig.cold(RESOLVE));
    }

    #[test]
    fn a_long_query_outlasts_both_the_idle_timeout_and_the_clients() {
        let rig = Rig::new().with("SFND_IDLE_TIMEOUT", "1");
        arm(&rig, "slow");
        let client = Process::spawn(rig.warm_command(RESOLVE).env("SFND_TIMEOUT", "3"));
        wait_until("the query runs", || {
            rig.daemons().iter().any(|daemon| daemon.running > 0)
        });
        let (pid, began) = (rig.status().pid, Instant::now());
        while began.elapsed() < Duration::from_secs(5) {
            std::thread::sleep(Duration::from_millis(500));
            assert_eq!(rig.status().pid, pid);
        }
        disarm(&rig, "slow");
        assert_eq!(client.finish(), rig.cold(RESOLVE));
    }

    #[test]
    fn a_deadlocked_query_is_told_from_a_long_one() {
        let rig = Rig::new();
        arm(&rig, "deadlock");
        let socket = rig.outside("socket");
        let mut serve = rig.sfnd(&[]);
        serve.env("SFND_TIMEOUT", "1");
        let daemon = rig.manage(serve, &socket);
        let rig = rig.with("SFND_SOCKET", &socket);
        assert_mentions(&rig.falls_back(RESOLVE), &["no progress for 6 s"]);
        assert_mentions(&daemon.finish().stderr, &["a query made no progress"]);
    }

    #[test]
    fn a_killed_client_cancels_only_the_work_that_it_alone_wanted() {
        let rig = Rig::new();
        let doomed = slow_client(&rig);
        let patient = Process::spawn(&mut rig.warm_command(RESOLVE));
        wait_until("both wait", || rig.status().running == 2);
        drop(doomed);
        wait_until("one is cancelled", || {
            let status = rig.status();
            (status.running, status.cancelled) == (1, 1)
        });
        disarm(&rig, "slow");
        assert_eq!(patient.finish(), rig.cold(RESOLVE));
    }

    #[test]
    fn a_query_whose_daemon_is_killed_is_asked_again() {
        let rig = Rig::new();
        let client = slow_client(&rig);
        kill(rig.status().pid);
        disarm(&rig, "slow");
        assert_eq!(client.finish(), rig.cold(RESOLVE));
    }

    #[test]
    fn a_signal_lets_running_queries_finish() {
        let rig = Rig::new();
        let client = slow_client(&rig);
        let status = rig.status();
        signal(status.pid, Signal::TERM);
        wait_until("it withdraws", || !Path::new(&status.endpoint).exists());
        disarm(&rig, "slow");
        assert_eq!(client.finish(), rig.cold(RESOLVE));
        wait_for_exit(status.pid);
        assert_eq!(rig.log().matches("listens at").count(), 1);
    }

    #[test]
    fn stop_waits_for_running_queries_while_a_successor_serves_new_ones() {
        let rig = Rig::new();
        let client = slow_client(&rig);
        let old = rig.status();
        let stop = Process::spawn(&mut rig.sfnd(&["stop"]));
        wait_until("it withdraws", || !Path::new(&old.endpoint).exists());
        rig.equals_cold(OTHER).exits(0);
        assert!(is_alive(stop.pid()) && is_alive(old.pid));
        disarm(&rig, "slow");
        Run::exits(stop.finish(), 0);
        assert_eq!(client.finish(), rig.cold(RESOLVE));
        assert_eq!(rig.status().queries, 1);
    }
}
