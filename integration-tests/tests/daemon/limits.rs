//! Clients that are broken, greedy or slow spoil only their own connection.

use std::fs::File;
use std::io::Write;

use rustix::process::{Resource, getrlimit, setrlimit};
use sfnd_protocol::frame::{self, MAX_REQUEST_BYTES};
use sfnd_protocol::{Failure, Response};
use sfnd_test_support::procfs;

use crate::rig::*;
use crate::wire::{HELLO, PING, Raw, interface_request};

/// Far above what a debug daemon needs, and far below what it would take to believe these inputs.
const PEAK_MEMORY: u64 = 60 << 20;

fn failure(raw: &mut Raw) -> Failure {
    match frame::decode(&raw.frame()).unwrap() {
        Response::Failure(failure) => failure,
        other => panic!("{other:?}"),
    }
}

#[test]
fn garbage_is_refused_with_a_reason_and_the_daemon_carries_on() {
    let rig = Rig::new();
    let daemon = rig.start();
    let mut stranger = Raw::connect(&daemon.endpoint, b"GET / HTTP/1.1\r\n\r\n");
    assert_eq!(stranger.verdict(), 4);
    assert!(stranger.is_closed());

    let over = (MAX_REQUEST_BYTES as u32 + 1).to_le_bytes();
    let endless_list = [
        14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0xff, 0xff, 0xff, 0xff, 0x0f,
    ];
    for (bytes, reason) in [
        (&over[..], "over the limit"),
        (&[0xff; 4], "over the limit"),
        (&[0, 0, 0, 0], "malformed"),
        (&[1, 0, 0, 0, 0x7f], "malformed"),
        (&[2, 0, 0, 0, 1, 1], "after its end"),
        (&endless_list, "malformed"),
        (&interface_request("src/util.sfn"), "a relative path"),
    ] {
        let mut raw = Raw::accepted(&daemon.endpoint, bytes);
        assert_mentions(&failure(&mut raw).to_string(), &[reason]);
        assert!(raw.is_closed());
    }
    rig.equals_cold(RESOLVE).exits(0);
    assert_eq!(rig.status().pid, daemon.pid);
    assert!(procfs::peak_memory(daemon.pid) < PEAK_MEMORY);
}

#[test]
fn mangled_requests_never_panic_the_daemon() {
    let rig = Rig::new();
    let daemon = rig.start();
    let mut random = fastrand::Rng::with_seed(6);
    let request = interface_request(rig.path("src/util.sfn").to_str().unwrap());
    // The path is left whole, so that the daemon is never sent outside the sandbox.
    for _ in 0..500 {
        let mut mangled = request.clone();
        mangled[random.usize(4..16)] = random.u8(..4);
        Raw::accepted(&daemon.endpoint, &mangled).frame();
    }
    let after = rig.status();
    assert_eq!((after.pid, after.panics), (daemon.pid, 0));
}

#[test]
fn promises_of_large_requests_cost_no_memory_and_are_limited() {
    let rig = Rig::new();
    let daemon = rig.start();
    let promise = [HELLO, &(MAX_REQUEST_BYTES as u32).to_le_bytes()].concat();
    let mut clients: Vec<_> = (0..12)
        .map(|_| Raw::connect(&daemon.endpoint, &promise))
        .collect();
    rig.equals_cold(RESOLVE).exits(0);
    // Those that were let in are dropped in silence at the deadline. The rest are told at once.
    let mut refused = 0;
    for client in &mut clients {
        let mut reply = Vec::new();
        let _ = std::io::Read::read_to_end(&mut client.0, &mut reply);
        refused += usize::from(String::from_utf8_lossy(&reply).contains("large requests"));
    }
    assert_eq!(refused, 4);
    assert!(procfs::peak_memory(daemon.pid) < PEAK_MEMORY);
}

#[test]
fn a_request_of_countless_tiny_paths_is_refused_before_it_fills_memory() {
    let rig = Rig::new();
    let daemon = rig.start();
    // `Interface`, with 2^23 paths that would take over 400 MB.
    let head = [0, 0, 0, 0, 0, 0, 0, 0, 1, 0x80, 0x80, 0x80, 0x04];
    let payload = [&head[..], &b"\x01/".repeat(1 << 23)].concat();
    let request = [&(payload.len() as u32).to_le_bytes()[..], &payload].concat();
    let mut raw = Raw::accepted(&daemon.endpoint, &request);
    assert_mentions(&failure(&mut raw).to_string(), &["over 1048576 paths"]);
    assert!(procfs::peak_memory(daemon.pid) < PEAK_MEMORY + (120 << 20));
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let rig = Rig::new();
    File::create(rig.path("src/util.sfn"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    assert_mentions(&rig.equals_cold(RESOLVE).exits(1).stdout, &["64 MiB"]);
    assert!(procfs::peak_memory(rig.status().pid) < PEAK_MEMORY);
}

#[test]
fn clients_that_stall_or_never_read_hold_up_no_one_and_are_dropped() {
    let rig = Rig::new();
    let functions = (0..20_000).map(|index| format!("fn function_{index}() {{ }}\n"));
    rig.write("large.sfn", String::from_iter(functions));
    let large = interface_request(rig.path("large.sfn").to_str().unwrap());
    let endpoint = rig.start().endpoint;
    let _stalled = [
        Raw::connect(&endpoint, &[]),
        Raw::connect(&endpoint, &HELLO[..7]),
        Raw::connect(&endpoint, &[HELLO, &large[..9]].concat()),
        Raw::connect(&endpoint, &[HELLO, &large, &large, &large].concat()),
    ];
    rig.equals_cold(RESOLVE).exits(0);
    wait_until("only this connection is left", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        rig.status().connections == 1
    });
}

#[test]
fn connections_past_the_limit_are_refused_at_once_and_answers_still_come() {
    let mut descriptors = getrlimit(Resource::Nofile);
    descriptors.current = descriptors.maximum;
    setrlimit(Resource::Nofile, descriptors).unwrap();
    let rig = Rig::new();
    let endpoint = rig.start().endpoint;
    let mut held = Vec::new();
    wait_until("the daemon is full", || {
        while held.len() < 1024 {
            let mut raw = Raw::connect(&endpoint, HELLO);
            if raw.verdict() != 0 {
                return false;
            }
            held.push(raw);
        }
        true
    });
    assert_eq!(Raw::connect(&endpoint, HELLO).verdict(), 3);
    assert_mentions(&rig.falls_back(RESOLVE), &["too many connections"]);
    assert_eq!(rig.status().connections, 1024);
    held[1023].0.write_all(PING).unwrap();
    assert_eq!(held[1023].frame(), [1]);
    drop(held);
    rig.equals_cold(RESOLVE).exits(0);
}
