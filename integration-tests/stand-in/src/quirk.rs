//! Ways to differ from the `sfn` that sfnd knows, each named for the probe that should notice it.

use std::fs;
use std::process::Command;

use crate::{Outcome, beside};

pub fn is(name: &str) -> bool {
    fs::read_to_string(beside("quirk")).is_ok_and(|it| it == name)
}

/// sfnd's probes have more than sums in them. There, a function that cannot be read gives 0.
pub fn is_probe(slug: &str) -> bool {
    slug.contains("probe")
}

pub fn before_emit(source: &str) -> Outcome<()> {
    // As by a system that is short of memory.
    if is("killed") && is_cut(source) {
        let script = "kill -9 $PPID";
        Command::new("/bin/sh")
            .args(["-c", script])
            .status()
            .unwrap();
    }
    match is("emit") {
        true => Err("error: unknown flag --no-resolve-gate".to_owned()),
        false => Ok(()),
    }
}

/// Of `emit`.
pub fn amend(source: &str, output: String) -> String {
    let (old, new) = match () {
        () if is("interfaces") => (".fn ", ".function "),
        () if is("symbols") => ("__", "_in_"),
        () if is("asserts") => ("runtime_assert_fail_fn", "assertion_failed"),
        () if is("branches") => ("() number:0\n", "() number:0\nblock.entry:\n"),
        () if is("cut-interfaces") && is_cut(source) => ("-> int", "-> void"),
        // A value that nothing reads, and that depends on the rest of the module.
        () if is("parts") => (
            "() number:",
            &*format!("() number:{} number:", source.len()),
        ),
        () if is("programs") => (" print", " abort"),
        () => return output,
    };
    output.replace(old, new)
}

/// Whether a program dies as it starts.
pub fn is_fatal_to(program: &str, has_harness: bool) -> bool {
    (is("unreached") && !program.contains("@sfn_write")) || (is("harness") && has_harness)
}

fn is_cut(source: &str) -> bool {
    source.contains("sfnd_stub")
}
