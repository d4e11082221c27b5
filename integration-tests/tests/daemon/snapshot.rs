//! A restart is warm when the snapshot is sound, and right in any case.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use sfnd_test_support::{Run, procfs};

use crate::rig::*;

fn snapshots(rig: &Rig) -> Vec<PathBuf> {
    let entries = fs::read_dir(rig.state().join("state/snapshots"))
        .into_iter()
        .flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension() == Some("snapshot".as_ref()))
        .collect()
}

/// Stops the daemon, and returns the snapshot that it leaves.
fn stop(rig: &Rig) -> PathBuf {
    rig.run(&["stop"]).exits(0);
    let [path] = snapshots(rig).try_into().unwrap();
    path
}

#[test]
fn after_a_stop_nothing_is_parsed_or_checked_again() {
    let rig = Rig::new();
    rig.warm(CHECK).exits(0);
    stop(&rig);
    rig.equals_cold(CHECK);
    let status = rig.status();
    assert_eq!(
        (&*status.snapshot, status.files_parsed, status.files_checked),
        ("restored", 0, 0)
    );
}

#[test]
fn a_quiet_daemon_saves_so_that_a_kill_loses_nothing() {
    let rig = Rig::new();
    rig.warm(CHECK).exits(0);
    wait_until("it saves", || !snapshots(&rig).is_empty());
    kill(rig.status().pid);
    rig.equals_cold(CHECK);
    assert_eq!(rig.status().files_parsed, 0);
}

#[test]
fn so_does_one_that_a_watcher_keeps_asking() {
    let rig = Rig::new();
    wait_until("it saves", || {
        rig.warm(CHECK).exits(0);
        !snapshots(&rig).is_empty()
    });
}

#[test]
fn what_changed_while_no_daemon_ran_is_seen() {
    let rig = Rig::new();
    rig.memoise(CHECK).exits(0);
    stop(&rig);
    let path = rig.path("src/util.sfn");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace("one", "two"),
    )
    .unwrap();
    File::open(&path).unwrap().set_modified(modified).unwrap();
    rig.equals_cold(CHECK).exits(1);
    assert_eq!(rig.status().snapshot, "restored");
}

#[test]
fn a_torn_altered_or_foreign_snapshot_is_dropped() {
    let rig = Rig::new();
    rig.memoise(OTHER);
    let path = stop(&rig);
    let sound = fs::read(&path).unwrap();
    let flipped = |index: usize| {
        let mut bytes = sound.clone();
        bytes[index] ^= 1;
        bytes
    };
    let name = sound.windows(3).rposition(|bytes| bytes == b"one").unwrap();
    for (bytes, reason) in [
        (Vec::new(), "not a snapshot"),
        (sound[..20].to_vec(), "damaged"),
        (sound[..sound.len() - 1].to_vec(), "damaged"),
        ([&sound[..], &[0]].concat(), "damaged"),
        (flipped(name), "damaged"),
        (flipped(8), "another build"),
    ] {
        fs::write(&path, bytes).unwrap();
        rig.equals_cold(OTHER).exits(0);
        let status = rig.status();
        assert_mentions(&status.snapshot, &["dropped", reason]);
        assert_eq!(status.files_parsed, 1);
        stop(&rig);
    }

    File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    rig.equals_cold(OTHER).exits(0);
    assert_mentions(&rig.status().snapshot, &["over the limit"]);
    assert!(procfs::peak_memory(rig.status().pid) < 60 << 20);
}

#[test]
fn another_build_starts_cold_and_old_snapshots_do_not_pile_up() {
    let rig = Rig::new();
    let other = rig.outside("other");
    for release in 1..=5 {
        rig.other_build(&other, release);
        Run::of(rig.program(&other, OTHER).arg("--require-daemon")).exits(0);
        assert_eq!(rig.status().snapshot, "none");
        rig.run(&["stop"]).exits(0);
    }
    assert_eq!(snapshots(&rig).len(), 3);
}

#[test]
fn a_full_disk_costs_the_log_and_the_snapshot_only_while_it_lasts() {
    let rig = Rig::new();
    let state = rig.state().join("state");
    fs::create_dir_all(&state).unwrap();
    symlink("/dev/full", state.join("daemon.log")).unwrap();
    fs::write(state.join("snapshots"), "in the way").unwrap();
    rig.equals_cold(CHECK).exits(0);
    rig.run(&["restart"]).exits(0);

    fs::remove_file(state.join("daemon.log")).unwrap();
    rig.equals_cold(CHECK).exits(0);
    wait_until("saving fails", || rig.log().contains("cannot save"));
    fs::remove_file(state.join("snapshots")).unwrap();
    stop(&rig);
    assert_mentions(&rig.log(), &["stopped"]);
}
