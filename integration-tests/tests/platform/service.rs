//! The units, and the daemon's side of socket activation.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use sfnd_protocol::create_private_dir;
use sfnd_test_support::{Run, Sandbox, sandbox};

use crate::project::wait_until;
use crate::{Server, assert_mentions, like};

const FILES: &str = "-- a.sfn --\nfn main() {}\n";
const CHECK: [&str; 3] = ["check", "--require-daemon", "a.sfn"];

fn activate(sandbox: &Sandbox) -> Server {
    let socket = sandbox.state().join("run/service.sock");
    create_private_dir(socket.parent().unwrap()).unwrap();
    let mut command = like(&sandbox.command([""; 0]), "systemd-socket-activate");
    command.args(["-E", "SFND_HOME", "-E", "WATCHDOG_USEC=100000", "-E"]);
    command.arg(format!(
        "NOTIFY_SOCKET={}",
        sandbox.path("notices").display()
    ));
    let server = Server::spawn(
        command
            .arg("-l")
            .arg(&socket)
            .args([env!("CARGO_BIN_EXE_sfnd"), "serve"]),
    );
    wait_until(|| socket.exists());
    server
}

fn check(sandbox: &Sandbox) {
    Run::of(sandbox.command(CHECK).env("SFND_TIMEOUT", "60")).exits(0);
}

#[test]
#[ignore = "needs systemd's tools"]
fn systemd_activates_the_daemon_at_the_first_query_and_hears_from_it() {
    let sandbox = sandbox!(FILES);
    let notices = UnixDatagram::bind(sandbox.path("notices")).unwrap();
    notices
        .set_read_timeout(Some(Duration::from_secs(120)))
        .unwrap();
    let next = || {
        let mut notice = [0; 100];
        let length = notices.recv(&mut notice).unwrap();
        String::from_utf8_lossy(&notice[..length]).trim().to_owned()
    };
    let mut server = activate(&sandbox);
    check(&sandbox);
    let status = sandbox.run(["status", "--json"]).json();
    assert_eq!(
        (&status["pid"], &status["queries"]),
        (&server.0.id().into(), &1.into())
    );
    assert_eq!(
        [next(), next(), next()],
        ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]
    );

    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    while next() != "STOPPING=1" {}
    assert!(server.0.wait().unwrap().success());
    assert!(sandbox.state().join("run/service.sock").exists());
    // Nothing listens there now.
    check(&sandbox);
    assert_eq!(sandbox.run(["status", "--json"]).json()["managed"], false);
}

#[test]
#[ignore = "needs systemd's tools"]
fn systemd_accepts_the_units_that_are_installed() {
    let sandbox = sandbox!();
    sandbox.write("systemctl", "#!/bin/sh\n");
    let mut prepare = like(&sandbox.command([""; 0]), "sh");
    let script = r#"install -Dt '100% $odd' systemctl "$0""#;
    Run::of(prepare.args(["-c", script, env!("CARGO_BIN_EXE_sfnd")])).exits(0);
    let service = |action| {
        let mut command = like(&prepare, sandbox.path("100% $odd/sfnd"));
        Run::of(
            command
                .env("PATH", sandbox.path("100% $odd"))
                .args(["service", action]),
        )
    };
    service("install").exits(0);
    let units = sandbox.path("home/.config/systemd/user");
    let mut verify = Command::new("systemd-analyze");
    verify
        .args(["--user", "verify", "--recursive-errors=yes"])
        .env("XDG_RUNTIME_DIR", sandbox.root());
    Run::of(verify.args(["sfnd.socket", "sfnd.service"].map(|name| units.join(name)))).exits(0);
    service("uninstall").exits(0);
    assert_eq!(fs::read_dir(units).unwrap().count(), 0);
}

#[test]
fn a_unit_of_the_users_own_is_left_alone() {
    let (sandbox, unit) = (sandbox!(), "home/.config/systemd/user/sfnd.service");
    sandbox.write(unit, "[Service]\n");
    for action in ["install", "uninstall"] {
        assert_mentions(
            &sandbox.run(["service", action]).exits(2).stderr,
            "not written by sfnd",
        );
    }
    assert_eq!(fs::read(sandbox.path(unit)).unwrap(), b"[Service]\n");
}

#[test]
fn with_no_user_manager_nothing_is_written() {
    let sandbox = sandbox!();
    let run = Run::of(
        sandbox
            .command(["service", "install"])
            .env("PATH", sandbox.root()),
    );
    assert_mentions(&run.exits(2).stderr, "no systemd user manager");
    assert!(!sandbox.path("home").exists());
}
