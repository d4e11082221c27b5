//! The units, and the daemon's side of socket activation.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use sfnd_protocol::create_private_dir;
use sfnd_test_support::{Process, Run, Sandbox, like, sandbox, wait_until};

use crate::assert_mentions;

const FILES: &str = "-- a.sfn --\nfn main() {}\n";
const CHECK: [&str; 3] = ["check", "--require-daemon", "a.sfn"];

/// The end of `NOTIFY_SOCKET` that a service manager holds.
struct NotifySocket(UnixDatagram);

impl NotifySocket {
    fn listen(sandbox: &Sandbox) -> Self {
        let socket = UnixDatagram::bind(sandbox.path("notices")).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        Self(socket)
    }

    fn next(&self) -> String {
        let mut notice = [0; 100];
        let length = self.0.recv(&mut notice).unwrap();
        String::from_utf8_lossy(&notice[..length]).trim().to_owned()
    }
}

fn activate(sandbox: &Sandbox, options: &[&str]) -> Process {
    let (socket, log) = (
        sandbox.state().join("run/service.sock"),
        sandbox.path("log"),
    );
    create_private_dir(socket.parent().unwrap()).unwrap();
    let mut command = like(&sandbox.command([""; 0]), "systemd-socket-activate");
    command.env("NOTIFY_SOCKET", sandbox.path("notices"));
    command.args(["-ESFND_HOME", "-ENOTIFY_SOCKET", "-EWATCHDOG_USEC=100000"]);
    command.args(options).arg("-l").arg(&socket);
    command.args([env!("CARGO_BIN_EXE_sfnd"), "serve"]);
    let activator = Process::start(command.stderr(File::create(&log).unwrap()));
    // The file is there before anything listens at it.
    wait_until("it listens", || {
        fs::read_to_string(&log).unwrap().contains("Listening on")
    });
    activator
}

#[test]
#[ignore = "needs systemd's tools"]
fn systemd_activates_the_daemon_at_the_first_query_and_hears_from_it() {
    let sandbox = sandbox!(FILES);
    let notices = NotifySocket::listen(&sandbox);
    let daemon = activate(&sandbox, &[]);
    sandbox.run(CHECK).exits(0);
    let status = sandbox.run(["status", "--json"]).json();
    assert_eq!(
        (&status["pid"], &status["queries"]),
        (&daemon.pid().into(), &1.into())
    );
    assert_eq!(
        [(); 3].map(|()| notices.next()),
        ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]
    );

    kill_process(Pid::from_raw(daemon.pid() as i32).unwrap(), Signal::TERM).unwrap();
    while notices.next() != "STOPPING=1" {}
    daemon.finish().exits(0);
    assert!(sandbox.state().join("run/service.sock").exists());
    // Nothing listens there now.
    sandbox.run(CHECK).exits(0);
    assert_eq!(sandbox.run(["status", "--json"]).json()["managed"], false);
}

#[test]
#[ignore = "needs systemd's tools"]
fn systemd_must_pass_a_stream_socket() {
    let sandbox = sandbox!();
    let daemon = activate(&sandbox, &["--datagram"]);
    let socket = sandbox.state().join("run/service.sock");
    UnixDatagram::unbound()
        .unwrap()
        .send_to(b"wake", socket)
        .unwrap();
    wait_until("it refuses", || {
        fs::read_to_string(sandbox.path("log"))
            .unwrap()
            .contains("ListenStream")
    });
    daemon.finish().exits(2);
}

#[test]
fn a_manager_that_reads_no_notices_holds_up_no_client() {
    // On one processor the daemon has one thread for connections.
    let mut processors = CpuSet::new();
    processors.set(sched_getcpu());
    sched_setaffinity(None, &processors).unwrap();
    let sandbox = sandbox!(FILES);
    let notices = NotifySocket::listen(&sandbox);
    let mut serve = sandbox.command(["serve"]);
    serve.env("NOTIFY_SOCKET", sandbox.path("notices"));
    let _daemon = Process::spawn(serve.env("WATCHDOG_USEC", "4"));
    assert_eq!([notices.next(), notices.next()], ["READY=1", "WATCHDOG=1"]);
    wait_until("the queue is full", || {
        let filler = UnixDatagram::unbound().unwrap();
        filler.set_nonblocking(true).unwrap();
        let send = || filler.send_to(b"", sandbox.path("notices"));
        // A later send may fail only because this socket's own buffer is full.
        let is_full = send().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        (0..10_000).find(|_| send().is_err());
        is_full
    });
    for _ in 0..3 {
        sandbox.run(CHECK).exits(0);
    }
    assert_eq!(sandbox.run(["status", "--json"]).json()["queries"], 3);
    assert_eq!(
        sandbox.run(["logs"]).stdout.matches("listens at").count(),
        1
    );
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
