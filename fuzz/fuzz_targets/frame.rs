//! Any bytes on a connection, read as each end would. What decodes must survive a round trip.

#![no_main]

use sfnd_protocol::frame::{self, HEADER_BYTES, MAX_REQUEST_BYTES, MAX_RESPONSE_BYTES};
use sfnd_protocol::{Greeting, Hello, Request, Response};

macro_rules! round_trip {
    ($message:ty, $payload:expr) => {
        if let Ok(message) = frame::decode::<$message>($payload) {
            let bytes = frame::encode(&message, MAX_RESPONSE_BYTES).unwrap();
            let again = frame::decode::<$message>(&bytes[HEADER_BYTES..]).unwrap();
            assert_eq!(again, message);
        }
    };
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // As a bare payload too, so that a mutation need not also get a length right.
    decode(bytes);
    let Some((&handshake, mut stream)) = bytes.split_first_chunk() else {
        return;
    };
    if let Ok(hello) = Hello::from_bytes(handshake) {
        assert_eq!(Hello::from_bytes(hello.to_bytes()), Ok(hello));
    }
    if let Ok(greeting) = Greeting::from_bytes(handshake) {
        assert_eq!(Greeting::from_bytes(greeting.to_bytes()), Ok(greeting));
    }
    while let Ok(payload) = frame::read(&mut stream, MAX_REQUEST_BYTES) {
        decode(&payload);
    }
});

fn decode(payload: &[u8]) {
    round_trip!(Request<'_>, payload);
    round_trip!(Response, payload);
}
