//! Daemons that die, hang or talk nonsense, with no help from inside.

use std::fs::Permissions;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use sfnd_protocol::{Greeting, HANDSHAKE_BYTES, Hello, Verdict};

use crate::rig::*;

#[test]
fn a_killed_daemon_is_replaced_without_a_word() {
    let rig = Rig::new();
    for _ in 0..5 {
        rig.equals_cold(RESOLVE).exits(0);
        kill(rig.status().pid);
    }
}

#[test]
fn what_the_loader_says_before_a_daemon_listens_is_not_a_crash() {
    let rig = Rig::new();
    let daemon = rig.start();
    rig.run(&["stop"]).exits(0);
    let path = format!("{}.stderr", daemon.endpoint);
    let said = [
        b"libc: no version information\n".to_vec(),
        std::fs::read(&path).unwrap(),
    ];
    std::fs::write(path, said.concat()).unwrap();
    rig.equals_cold(RESOLVE);
    assert_eq!(rig.status().started_because, "a query found no daemon");
}

#[test]
fn a_frozen_daemon_is_replaced_within_the_timeout() {
    let rig = Rig::new();
    let frozen = rig.start().pid;
    freeze(frozen);
    let rig = rig.with("SFND_TIMEOUT", "3");
    let clients: Vec<_> = (0..4)
        .map(|_| Process::spawn(&mut rig.warm_command(RESOLVE)))
        .collect();
    for client in clients {
        assert_eq!(client.finish(), rig.cold(RESOLVE));
    }
    wait_for_exit(frozen);
    assert_mentions(&rig.status().started_because, &["the last daemon"]);
}

#[test]
fn a_daemon_that_cannot_start_is_explained_and_then_left_alone() {
    let rig = Rig::new().with("SFND_LOG", "loud");
    assert_mentions(
        &rig.warm(RESOLVE).exits(2).stderr,
        &["did not start", "loud"],
    );
    wait_until("clients back off", || {
        let warning = rig.falls_back(RESOLVE);
        assert_mentions(&warning, &["loud"]);
        warning.contains("the next try is in")
    });
    let rig = rig.with("SFND_LOG", "info");
    rig.start();
    rig.equals_cold(RESOLVE);
}

#[test]
fn nesting_that_would_overflow_a_stack_is_a_diagnostic() {
    let rig = Rig::new();
    let pid = rig.start().pid;
    let (open, close) = ("f(".repeat(100_000), ")".repeat(100_000));
    rig.write(
        "deep.sfn",
        format!("fn main() {{\n    {open}1{close};\n}}\n"),
    );
    let run = rig.equals_cold(&["check", "deep.sfn"]).exits(1);
    assert_mentions(&(run.stdout + &run.stderr), &["nest"]);
    rig.equals_cold(CHECK).exits(0);
    assert_eq!(rig.status().pid, pid);
}

/// A rig whose `SFND_SOCKET` leads to a server that replies with these bytes and hangs up.
fn fake_daemon(reply: fn(Hello) -> Vec<u8>) -> Rig {
    let rig = Rig::new().with("SFND_TIMEOUT", "1");
    let socket = rig.outside("fake_daemon");
    let listener = UnixListener::bind(&socket).unwrap();
    std::fs::set_permissions(&socket, Permissions::from_mode(0o600)).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(10_000) {
            let mut hello = [0; HANDSHAKE_BYTES];
            if stream.read_exact(&mut hello).is_ok() {
                let _ = stream.write_all(&reply(Hello::from_bytes(hello).unwrap()));
            }
        }
    });
    rig.with("SFND_SOCKET", socket)
}

fn accepted_then(hello: Hello, bytes: &[u8]) -> Vec<u8> {
    [
        &Greeting::new(Verdict::Accepted, hello.build).to_bytes()[..],
        bytes,
    ]
    .concat()
}

#[test]
fn a_full_backlog_is_told_from_a_daemon_of_another_user() {
    let rig = Rig::new();
    let socket = rig.outside("socket");
    let listener = UnixListener::bind(&socket).unwrap();
    rustix::net::listen(&listener, 0).unwrap();
    let _waiting = UnixStream::connect(&socket).unwrap();
    let rig = rig.with("SFND_SOCKET", socket);
    assert_mentions(&rig.falls_back(RESOLVE), &["too many connections"]);
    // A client with no other way to an answer keeps trying for two timeouts.
    let began = Instant::now();
    let insisting = rig.with("SFND_TIMEOUT", "1").warm(RESOLVE).exits(2);
    assert_mentions(&insisting.stderr, &["too many connections"]);
    assert!(began.elapsed() >= Duration::from_secs(2));
}

/// Behind a socket of systemd's, every daemon seems to have the same pid.
#[test]
fn a_query_that_ends_managed_daemons_is_sent_only_three_times() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let rig = fake_daemon(|_| {
        ASKED.fetch_add(1, SeqCst);
        Vec::new()
    });
    assert_mentions(
        &rig.with("SFND_TIMEOUT", "10").falls_back(RESOLVE),
        &["hung up"],
    );
    assert_eq!(ASKED.load(SeqCst), 3);
}

#[test]
fn half_a_reply_is_never_taken_for_an_answer() {
    // Its first bytes would be a whole, empty resolution.
    let rig = fake_daemon(|hello| accepted_then(hello, &[100, 0, 0, 0, 0, 0, 0, 0]));
    rig.falls_back(RESOLVE);
    rig.warm(RESOLVE).exits(2);
}

#[test]
fn a_reply_that_makes_no_sense_is_never_taken_for_an_answer() {
    let replies: [fn(Hello) -> Vec<u8>; 4] = [
        |_| b"HTTP/1.1 400 Bad Request\r\n\r\n".to_vec(),
        |hello| accepted_then(hello, &[0xff; 4]),
        |hello| accepted_then(hello, &[2, 0, 0, 0, 0x7f, 0x7f]),
        |hello| accepted_then(hello, &[5, 0, 0, 0, 0, 0, 0, 0, 9]),
    ];
    for reply in replies {
        fake_daemon(reply).falls_back(RESOLVE);
    }
}
