//! Faults that tests inject. A release build holds none of this.
//!
//! `SFND_FAULTS` names a directory. A file in it that is named for a fault arms that fault for
//! each query that mentions the file's text.

#[cfg(debug_assertions)]
pub use armed::before_answering;

#[cfg(not(debug_assertions))]
pub fn before_answering(_: &sfnd_protocol::Query, _: &sfnd_engine::Cancellation) {}

#[cfg(debug_assertions)]
mod armed {
    use std::path::Path;
    use std::time::{Duration, Instant};
    use std::{env, fs, hint, process, thread};

    use sfnd_engine::Cancellation;
    use sfnd_protocol::Query;

    pub fn before_answering(query: &Query, cancellation: &Cancellation) {
        let is_armed =
            |fault| trigger(fault).is_some_and(|text| format!("{query:?}").contains(&text));
        if is_armed("panic") {
            panic!("injected panic");
        }
        if is_armed("overflow") {
            recurse(0);
        }
        if is_armed("vanish") {
            process::exit(1);
        }
        while is_armed("deadlock") {
            thread::park();
        }
        while is_armed("slow") && !cancellation.is_cancelled() {
            let began = Instant::now();
            while began.elapsed() < Duration::from_millis(2) {
                hint::spin_loop();
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn trigger(fault: &str) -> Option<String> {
        fs::read_to_string(Path::new(&env::var_os("SFND_FAULTS")?).join(fault)).ok()
    }

    fn recurse(depth: u64) -> u64 {
        let frame = hint::black_box([depth; 64]);
        if frame[0] == u64::MAX {
            0
        } else {
            recurse(depth + 1) + frame[1]
        }
    }
}
