//! Other users and other namespaces. `.ci/run` runs these where it is able to.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use sfnd_test_support::Run;

use crate::rig::*;

const ANN: u32 = 61_001;
const BOB: u32 = 61_002;
const WARM: &[&str] = &["resolve", "--json", "--require-daemon", "src/main.sfn"];

/// A rig that every user can enter, and a directory in it that is like `/tmp`.
fn shared() -> (Rig, PathBuf) {
    let rig = Rig::new();
    rig.other_build(&rig.outside("sfnd"), 0);
    let common = rig.outside("tmp");
    fs::create_dir(&common).unwrap();
    Run::of(rig.program("chmod", &["-R", "a+rX"]).arg(rig.outside(""))).exits(0);
    fs::set_permissions(&common, Permissions::from_mode(0o1777)).unwrap();
    (rig.with("SFND_HOME", "").with("TMPDIR", &common), common)
}

fn as_user(rig: &Rig, user: u32, arguments: &[&str]) -> Command {
    let mut command = rig.program(rig.outside("sfnd"), arguments);
    command.uid(user).gid(user);
    command
}

#[test]
#[ignore = "needs root"]
fn two_users_get_two_daemons() {
    let (rig, _) = shared();
    let answers = [ANN, BOB].map(|user| Run::of(&mut as_user(&rig, user, WARM)));
    let stopped = [ANN, BOB].map(|user| Run::of(&mut as_user(&rig, user, &["stop", "--json"])));
    assert_eq!(answers.map(|answer| answer.exits(0).stderr), ["", ""]);
    assert_ne!(stopped[0].json()["pid"], stopped[1].json()["pid"]);
}

#[test]
#[ignore = "needs root"]
fn a_runtime_directory_of_another_user_is_not_used() {
    let rig = Rig::new();
    let directory = rig.state().join("run");
    sfnd_protocol::create_private_dir(&directory).unwrap();
    chown(&directory, Some(BOB), None).unwrap();
    assert_mentions(
        &rig.falls_back(RESOLVE),
        &[&format!("belongs to user {BOB}")],
    );
}

#[test]
#[ignore = "needs root"]
fn a_snapshot_of_another_user_is_not_read() {
    let rig = Rig::new();
    rig.warm(RESOLVE).exits(0);
    let build = rig.status().build;
    rig.run(&["stop"]).exits(0);
    chown(
        rig.state()
            .join(format!("state/snapshots/{build}.snapshot")),
        Some(BOB),
        None,
    )
    .unwrap();
    rig.equals_cold(RESOLVE);
    assert_mentions(&rig.status().snapshot, &["another user"]);
}

#[test]
#[ignore = "needs root"]
fn neither_end_trusts_another_user_even_through_an_open_socket() {
    let (rig, common) = shared();
    for (owner, name, refusal) in [
        (0, "roots", "does not let this user in"),
        (ANN, "anns", "another user"),
    ] {
        let socket = common.join(name);
        let _daemon = Process::spawn(as_user(&rig, owner, &["serve", "--socket"]).arg(&socket));
        let run =
            |user, arguments| Run::of(as_user(&rig, user, arguments).env("SFND_SOCKET", &socket));
        wait_until("the daemon listens", || {
            run(owner, &["status"]).code == Some(0)
        });
        assert_mentions(&run(BOB, WARM).exits(2).stderr, &["Permission denied"]);
        fs::set_permissions(&socket, Permissions::from_mode(0o666)).unwrap();
        assert_mentions(&run(BOB, WARM).exits(2).stderr, &[refusal]);
        assert_mentions(&run(BOB, &["status"]).exits(2).stderr, &[refusal]);
        assert_eq!(run(owner, &["status", "--json"]).json()["queries"], 0);
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_that_was_unreadable_is_read_once_it_is_not() {
    let (rig, _) = shared();
    let ask = |mode| {
        fs::set_permissions(rig.path("src"), Permissions::from_mode(mode)).unwrap();
        Run::of(&mut as_user(&rig, ANN, WARM))
    };
    let answers = [0o755, 0o700, 0o755].map(ask);
    Run::of(&mut as_user(&rig, ANN, &["stop"])).exits(0);
    assert_mentions(&answers[1].stdout, &["Permission denied"]);
    assert_eq!(answers[2].clone().exits(0), answers[0]);
}

#[test]
#[ignore = "needs root and namespaces"]
fn containers_that_share_a_state_directory_keep_to_their_own_daemons_and_files() {
    let rig = Rig::new();
    let outer = rig.memoise(OTHER);
    let before = rig.status();
    // Each has pids of its own, and another file at the same path.
    let containers = ["two", "six"].map(|name| {
        rig.write(name, format!("export fn {name}() {{ }}\n"));
        let script = r#"mount --bind "$1" src/util.sfn && "$0" interface --json --require-daemon src/util.sfn"#;
        let mut unshare = rig.program("unshare", &["--mount-proc", "--pid", "--kill-child", "sh", "-c"]);
        (name, Process::spawn(unshare.args([script, env!("CARGO_BIN_EXE_sfnd"), name])))
    });
    for (name, container) in containers {
        assert_eq!(
            container.finish().exits(0).json()["declarations"][0]["name"],
            name
        );
    }
    assert_eq!(rig.warm(OTHER), outer);
    let after = rig.status();
    assert_eq!((after.pid, after.queries), (before.pid, before.queries + 1));
}
