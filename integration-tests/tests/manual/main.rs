//! Holds `README.md` and `docs/` to the binary: their examples, the names that they use and their links.
//!
//! A `console` block is run, and any other block is only read for names. See `examples.rs`.

#![cfg(target_os = "linux")]

mod examples;
mod links;
mod names;
mod page;

/// Fails with every fault at once, so that one run shows all that is to be mended.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
