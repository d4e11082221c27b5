//! A client written from `docs/protocol.md` alone: bytes on a socket.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use sfnd_protocol::Endpoint;

use crate::rig::*;

pub const HELLO: &[u8] = b"SFND\x01\0\0\0\0\0\0\0\0\0\0\0";
pub const PING: &[u8] = &[1, 0, 0, 0, 1];

pub struct Raw(pub UnixStream);

impl Raw {
    pub fn connect(endpoint: &str, bytes: &[u8]) -> Self {
        let connect = |address: &Path| UnixStream::connect(address);
        let mut stream = Endpoint::at(endpoint).with_address(connect).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        // A daemon that refuses may hang up first.
        let _ = stream.write_all(bytes);
        Self(stream)
    }

    pub fn accepted(endpoint: &str, bytes: &[u8]) -> Self {
        let mut raw = Self::connect(endpoint, &[HELLO, bytes].concat());
        assert_eq!(raw.verdict(), 0);
        raw
    }

    pub fn verdict(&mut self) -> u8 {
        let greeting = self.take(16);
        assert_eq!(greeting[..6], HELLO[..6]);
        greeting[6]
    }

    pub fn frame(&mut self) -> Vec<u8> {
        loop {
            match u32::from_le_bytes(self.take(4).try_into().unwrap()) {
                0 => {}
                length => return self.take(length as usize),
            }
        }
    }

    /// Waits for the daemon to hang up, with nothing more to say.
    pub fn is_closed(&mut self) -> bool {
        match self.0.read(&mut [0]) {
            Ok(length) => length == 0,
            Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
        }
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }
}

/// A frame that asks for the interface of one file.
pub fn interface_request(path: &str) -> Vec<u8> {
    // A varint may be longer than it need be.
    let length = [path.len() as u8 | 0x80, (path.len() >> 7) as u8];
    let payload = [
        &[0, 0, 0, 0, 0, 0, 0, 0, 1, 1][..],
        &length,
        path.as_bytes(),
    ]
    .concat();
    [&(payload.len() as u32).to_le_bytes()[..], &payload].concat()
}

#[test]
fn requests_may_be_pipelined_and_the_sending_side_closed() {
    let rig = Rig::new();
    let request = interface_request(rig.path("src/util.sfn").to_str().unwrap());
    let mut raw = Raw::accepted(&rig.start().endpoint, &[PING, &request, PING].concat());
    raw.0.shutdown(Shutdown::Write).unwrap();
    assert_eq!(raw.frame(), [1]);
    let answer = raw.frame();
    assert_eq!(answer[..3], [0, 1, 1]);
    assert_mentions(&String::from_utf8_lossy(&answer), &["fn one() -> int"]);
    assert_eq!(raw.frame(), [1]);
    assert!(raw.is_closed());
}

#[test]
fn a_request_may_arrive_a_byte_at_a_time() {
    let rig = Rig::new();
    let mut raw = Raw::connect(&rig.start().endpoint, &[]);
    for byte in [HELLO, PING].concat() {
        raw.0.write_all(&[byte]).unwrap();
        std::thread::yield_now();
    }
    assert_eq!((raw.verdict(), raw.frame()), (0, vec![1]));
}

#[test]
fn another_version_or_build_gets_no_answers() {
    let rig = Rig::new();
    let endpoint = rig.start().endpoint;
    for hello in [
        b"SFND\x63\0\0\0\0\0\0\0\0\0\0\0",
        b"SFND\x01\0\0\0\x07\0\0\0\0\0\0\0",
    ] {
        let mut raw = Raw::connect(&endpoint, &[hello, PING].concat());
        assert_eq!(raw.verdict(), 1);
        assert!(raw.is_closed());
    }
}

#[test]
fn any_version_may_ask_for_the_status_and_stop_the_daemon() {
    let rig = Rig::new();
    let daemon = rig.start();
    for hello in [
        b"SFND\x63\0\x01\0\x07\0\0\0\0\0\0\0",
        b"SFND\x63\0\x02\0\x07\0\0\0\0\0\0\0",
    ] {
        let mut raw = Raw::connect(&daemon.endpoint, hello);
        assert_eq!(raw.verdict(), 0);
        let status: serde_json::Value = serde_json::from_slice(&raw.frame()).unwrap();
        assert_eq!(status["pid"], daemon.pid);
    }
    wait_for_exit(daemon.pid);
}

#[test]
fn a_managed_daemon_refuses_to_stop() {
    let rig = Rig::new();
    let socket = rig.outside("socket");
    let _daemon = rig.manage(rig.sfnd(&[]), &socket);
    let socket = socket.to_str().unwrap();
    assert_eq!(
        Raw::connect(socket, b"SFND\x01\0\x02\0\0\0\0\0\0\0\0\0").verdict(),
        5
    );
    assert_eq!(Raw::accepted(socket, PING).frame(), [1]);
}
