//! Any bytes as a snapshot file, and as the payload of one whose digest is right.

#![no_main]

use sfnd_engine::Engine;
use sfnd_protocol::BuildId;
use sfnd_server::snapshot::{header, verified_payload};

const BUILD: BuildId = BuildId(7);
/// Small, so that restoring also evicts.
const BUDGET: u64 = 4096;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(payload) = verified_payload(bytes, BUILD) {
        assert_eq!([&header(payload, BUILD), payload].concat(), bytes);
    }

    let mut file = [&header(bytes, BUILD), bytes].concat();
    assert_eq!(verified_payload(&file, BUILD).unwrap(), bytes);
    let position = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % file.len();
    assert!(verified_payload(&file[..position], BUILD).is_err());
    file[position] ^= 1;
    assert!(verified_payload(&file, BUILD).is_err());

    let engine = Engine::new(BUDGET);
    if engine.restore(bytes).is_ok() {
        assert!(engine.statistics().resident_bytes <= BUDGET);
        Engine::new(BUDGET).restore(&engine.snapshot()).unwrap();
    }
});
