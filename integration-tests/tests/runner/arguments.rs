//! What reaches the command, and what is refused before anything runs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use sfnd_test_support::{Run, sandbox};

use crate::{assert_has, column, command, each, scripts};

#[test]
fn a_name_is_one_argument_whatever_it_holds() {
    let sandbox = sandbox!();
    let names = [
        "$(touch pwned)",
        "'q\"",
        "*",
        "a b",
        "new\nline",
        "{}",
        "é;x",
    ];
    for name in names {
        sandbox.write(format!("t/{name}"), "");
    }
    let run = sandbox.run(["each", "t", "--", "printf", "<%s>", "{}", "--in={}"]);
    let expected = names.map(|name| format!("<t/{name}><--in=t/{name}>"));
    assert_has(&run.stderr, "PASS  t/new\\nline\n");
    assert_eq!(run.exits(0).stdout, expected.concat());
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = sandbox!();
    sandbox.write(std::ffi::OsStr::from_bytes(b"t/\xfe"), "one ");
    sandbox.write(std::ffi::OsStr::from_bytes(b"t/\xff"), "two");
    assert_eq!(
        sandbox.run(["each", "t", "--", "cat"]).exits(0).stdout,
        "one two"
    );
}

#[test]
fn a_name_is_not_pasted_into_a_shell_script_unless_it_is_plain() {
    let sandbox = sandbox!("-- t/plain --\nfine\n");
    let pasted = ["each", "t", "--", "sh", "-ec", "cat {}"];
    assert_eq!(sandbox.run(pasted).exits(0).stdout, "fine\n");
    sandbox.write("t/x;touch pwned", "odd\n");
    assert_has(&sandbox.run(pasted).exits(2).stderr, "as code");
    let passed = sandbox.run(["each", "t", "--", "sh", "-c", "cat \"$1\"", "sh", "{}"]);
    assert_eq!(passed.exits(0).stdout, "fine\nodd\n");
    assert!(!sandbox.path("pwned").exists());
}

#[test]
fn the_file_itself_can_be_the_program() {
    let sandbox = sandbox!("-- true --\n#!/bin/sh\necho mine\n-- plain --\n");
    fs::set_permissions(sandbox.path("true"), fs::Permissions::from_mode(0o755)).unwrap();
    let run = sandbox
        .run(["each", "true", "plain", "--json", "--", "{}"])
        .exits(1);
    assert_eq!(column(&run, "stdout"), json!(["", "mine\n"]));
    assert_eq!(column(&run, "exit_code"), json!([126, 0]));
}

#[test]
fn a_walk_filters_by_glob_and_lists_each_file_once() {
    let sandbox =
        sandbox!("-- t/a.py --\n-- t/b.txt --\n-- t/sub/c.py --\n-- t/.venv/d.py --\n-- x.md --\n");
    symlink("..", sandbox.path("t/sub/loop")).unwrap();
    let absolute = sandbox.path("t/a.py");
    let paths = ["x.md", "./t", "t/sub", absolute.to_str().unwrap()];
    let listed = |glob| {
        let words = ["each", "--json", "--glob", glob].into_iter().chain(paths);
        column(&sandbox.run(words.chain(["--", "true"])).exits(0), "file")
    };
    assert_eq!(listed("*.py"), json!(["t/a.py", "t/sub/c.py", "x.md"]));
    assert_eq!(listed("t/*.*"), json!(["t/a.py", "t/b.txt", "x.md"]));
}

#[test]
fn mistakes_are_named_and_exit_2() {
    let sandbox = sandbox!("-- t/a --\n-- empty/.keep --\n");
    for (words, message) in [
        ("t", "no command to run"),
        ("t --", "no command to run"),
        ("-- true", "no files to run"),
        ("empty -- true", "no files to run"),
        ("t --glob *.py -- true", "match --glob"),
        ("absent -- true", "cannot read \"absent\""),
        (
            "t -- no-such-tool {}",
            "command not found: \"no-such-tool\"",
        ),
        ("t --jobs 0 -- true", "--jobs"),
        ("t --timeout soon -- true", "--timeout"),
        ("t --timeout inf -- true", "--timeout"),
        ("t --shard 3/2 -- true", "I from 1 to N"),
        ("t --verify --ignore ( -- true", "--ignore"),
        ("t --verify --jobs 1 -- true", "--jobs 2 or more"),
        ("t --failed -- true", "no earlier run"),
        (
            "t --junit t/a/report.xml -- true",
            "cannot write t/a/report.xml",
        ),
    ] {
        let run = sandbox.run(["each"].into_iter().chain(words.split(' ')));
        assert_has(&run.exits(2).stderr, message);
    }
}

#[test]
fn each_file_has_an_empty_scratch_directory_that_goes_afterwards() {
    let script = r#"[ "$TMPDIR" = "$SFND_SCRATCH" ] && [ -z "$(ls -A "$TMPDIR")" ] || exit 1
        mkdir -p "$TMPDIR/a/b"; chmod 500 "$TMPDIR/a"; echo "$TMPDIR"; cat"#;
    let sandbox = scripts(&[("a", script), ("b", script)]);
    let temporary = sandbox.path("tmp");
    fs::create_dir(&temporary).unwrap();
    let run = Run::of(command(&sandbox, "-j1").env("TMPDIR", &temporary)).exits(0);
    let scratches: Vec<_> = run.stdout.lines().collect();
    assert_ne!(scratches[0], scratches[1]);
    assert!(scratches[0].starts_with(temporary.to_str().unwrap()));
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn children_are_told_where_a_running_daemon_listens() {
    let sandbox = scripts(&[("a", r#"[ -S "$SFND_SOCKET" ]"#)]);
    each(&sandbox, "").exits(1);
    sandbox.run(["start"]).exits(0);
    each(&sandbox, "").exits(0);
}

#[test]
fn sailfin_files_get_a_daemon_that_their_children_can_ask() {
    let sandbox = sandbox!("-- t/a.sfn --\nfn answer() -> int { return 42; }\n");
    let ask = r#"[ -S "$SFND_SOCKET" ] && "$0" interface --require-daemon "$1""#;
    let run = sandbox.run([
        "each",
        "t",
        "--",
        "sh",
        "-c",
        ask,
        env!("CARGO_BIN_EXE_sfnd"),
    ]);
    assert_has(&run.exits(0).stdout, "answer");
}
