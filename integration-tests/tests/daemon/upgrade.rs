//! Two builds, and daemons that someone else manages.

use rustix::process::Signal;
use sfnd_test_support::Run;

use crate::rig::*;

const WARM: &[&str] = &["resolve", "--json", "--require-daemon", "src/main.sfn"];

#[test]
fn two_builds_of_one_version_never_serve_each_other_and_each_reaches_both() {
    let rig = Rig::new();
    let other = rig.outside("other");
    rig.other_build(&other, 1);
    let run_other = |arguments| Run::of(&mut rig.program(&other, arguments));
    assert_eq!(run_other(&["--version"]), rig.run(&["--version"]));
    for _ in 0..2 {
        assert_eq!(rig.run(WARM), run_other(WARM).exits(0));
    }
    rig.run(WARM);

    let [ours, theirs] = rig.daemons().try_into().unwrap();
    assert_eq!((ours.queries, theirs.queries), (3, 2));
    assert_mentions(&theirs.started_because, &["another build"]);
    assert_eq!(
        statuses(&mut rig.program(&other, &["status", "--json"])).len(),
        2
    );
    assert_mentions(
        &rig.run(&["status"]).stdout,
        &["this build", "another build"],
    );
    assert_eq!(
        run_other(&["stop", "--json"]).exits(0).json_lines().len(),
        2
    );
    assert_eq!(rig.daemons(), []);
}

#[test]
fn a_copy_of_a_build_shares_its_daemon() {
    let rig = Rig::new();
    let copy = rig.outside("copy");
    rig.other_build(&copy, 0);
    rig.run(WARM).exits(0);
    Run::of(&mut rig.program(&copy, WARM)).exits(0);
    assert_eq!(rig.status().queries, 2);
}

#[test]
fn after_an_upgrade_in_place_the_next_query_goes_to_the_new_build() {
    let rig = Rig::new();
    let installed = rig.outside("sfnd");
    let [old, new] = [1, 2].map(|release| {
        rig.other_build(&installed, release);
        Run::of(&mut rig.program(&installed, WARM)).exits(0);
        statuses(&mut rig.program(&installed, &["status", "--json"])).remove(0)
    });
    assert_ne!(old.build, new.build);
    assert_eq!(new.queries, 1);
}

#[test]
fn a_managed_daemon_serves_but_cannot_be_stopped_by_a_client() {
    let rig = Rig::new();
    let socket = rig.outside("socket");
    let daemon = rig.manage(rig.sfnd(&[]), &socket);
    let rig = rig.with("SFND_SOCKET", &socket);
    rig.equals_cold(RESOLVE).exits(0);
    for command in ["stop", "restart"] {
        assert_mentions(
            &rig.run(&[command]).exits(2).stderr,
            &["managed by someone else"],
        );
    }
    let status = rig.status();
    assert_eq!(
        (status.pid, status.managed, status.queries),
        (daemon.pid(), true, 1)
    );
}

#[test]
fn a_managed_daemon_of_another_build_is_reported_once_and_left_running() {
    let rig = Rig::new();
    let (other, socket) = (rig.outside("other"), rig.outside("socket"));
    rig.other_build(&other, 1);
    let daemon = rig.manage(rig.program(&other, &[]), &socket);
    let rig = rig.with("SFND_SOCKET", &socket);
    assert_mentions(&rig.falls_back(RESOLVE), &["another build"]);
    rig.warm(RESOLVE).exits(2);
    let status = rig.status();
    assert_eq!((status.pid, status.queries), (daemon.pid(), 0));
    assert!(!rig.state().join("run").exists());
}

#[test]
fn a_managed_daemon_that_hangs_is_not_killed() {
    let rig = Rig::new();
    let socket = rig.outside("socket");
    let daemon = rig.manage(rig.sfnd(&[]), &socket);
    freeze(daemon.pid());
    let rig = rig.with("SFND_SOCKET", &socket).with("SFND_TIMEOUT", "1");
    assert_mentions(&rig.falls_back(RESOLVE), &["silent for 1s"]);
    rig.run(&["status"]).exits(1);
    signal(daemon.pid(), Signal::CONT);
    rig.with("SFND_TIMEOUT", "60").equals_cold(RESOLVE).exits(0);
}

#[test]
fn stop_leaves_a_managed_daemon_in_the_runtime_directory_alone_even_if_it_hangs() {
    let rig = Rig::new();
    let directory = rig.state().join("run");
    sfnd_protocol::create_private_dir(&directory).unwrap();
    let daemon = rig.manage(rig.sfnd(&[]), &directory.join("service.sock"));
    freeze(daemon.pid());
    let rig = rig.with("SFND_TIMEOUT", "1");
    assert_mentions(&rig.run(&["status"]).exits(1).stderr, &["systemctl"]);
    assert_mentions(&rig.run(&["stop"]).exits(0).stdout, &["systemctl"]);
    assert!(is_alive(daemon.pid()));
}

#[test]
fn a_managed_daemon_that_is_absent_is_not_started() {
    let rig = Rig::new();
    let socket = rig.outside("socket");
    let rig = rig.with("SFND_SOCKET", &socket);
    assert_mentions(&rig.falls_back(RESOLVE), &["no daemon listens"]);
    rig.run(&["start"]).exits(2);
    rig.run(&["status"]).exits(1);
    assert!(!socket.exists() && !rig.state().exists());
}
