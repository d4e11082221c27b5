//! Resolution through the real binary and its daemon.

mod affected;
#[cfg(unix)]
mod affected_cases;
mod bad_input;
mod bindings;
mod cases;
mod commands;
mod concurrency;
mod incremental;
mod source_sets;
mod warm_equals_cold;

use std::path::Path;

use serde_json::Value;
use sfnd_test_support::{Sandbox, sandbox};

/// A copy of `examples/shop`.
fn shop() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/shop"));
    sandbox
}

/// The daemon's answer for one entry.
fn resolve(sandbox: &Sandbox, purpose: &str, entry: &str) -> Value {
    sandbox
        .run([
            "resolve",
            "--json",
            "--require-daemon",
            "--for",
            purpose,
            entry,
        ])
        .json()
}

/// One field of each object in a list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let list = list.as_array().unwrap().iter();
    list.map(|item| item[field].as_str().unwrap_or("-"))
        .collect()
}

fn slugs(resolved: &Value) -> Vec<&str> {
    column(&resolved["modules"], "slug")
}

fn codes(resolved: &Value) -> Vec<&str> {
    column(&resolved["diagnostics"], "code")
}
