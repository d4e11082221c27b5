//! The output and the exit code are those of a serial run.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;
use sfnd_test_support::Run;

use crate::{assert_has, column, command, each, events, read, scripts, wait_until};

#[test]
fn output_is_the_same_at_any_width() {
    let sandbox = scripts(&[]);
    let mut random = fastrand::Rng::with_seed(4);
    let mut expected = String::new();
    for number in 10..40 {
        let (pause, code) = (random.u8(..5), random.u8(..3));
        let script = format!(
            "echo begin {number}; echo warning >/dev/stderr; sleep 0.0{pause}; \
             echo again >/dev/stderr; printf end; exit {code}"
        );
        sandbox.write(format!("t/{number}"), script);
        expected += &format!("begin {number}\nend");
    }
    let receipts = |width| {
        let run = each(&sandbox, &format!("--jobs {width}")).exits(1);
        assert_eq!(run.stdout, expected);
        assert_eq!(run.stderr.matches("warning\nagain\n").count(), 30);
        // The first line has the width and the last the time.
        let lines: Vec<_> = run.stderr.lines().collect();
        assert_has(lines[0], &format!("30 files with {width} job"));
        lines[1..lines.len() - 1].join("\n")
    };
    let serial = receipts(1);
    assert_eq!(receipts(3), serial);
    assert_eq!(receipts(16), serial);
}

#[test]
fn a_failing_file_is_in_the_summary_and_the_exit_code() {
    let sandbox = scripts(&[("bad", "exit 7"), ("good", ":")]);
    let run = each(&sandbox, "").exits(1);
    assert_has(&run.stderr, "failed:\n  t/bad (exit 7)\n1 passed, 1 failed");
    sandbox.write("t/bad", ":");
    assert_has(&each(&sandbox, "").exits(0).stderr, "2 passed, 0 failed");
}

#[test]
fn a_file_is_printed_as_soon_as_its_turn_comes() {
    let sandbox = scripts(&[("a", "printf first"), ("b", "await test -e seen")]);
    let mut command = command(&sandbox, "-j2");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; 5])
        .unwrap();
    sandbox.write("seen", "");
    assert!(child.wait().unwrap().success());
}

#[test]
fn neither_a_slow_file_nor_a_slow_reader_delays_scheduling() {
    let loud = "head -c 3000000 /dev/zero";
    let files = [
        ("a", loud),
        ("b", "await test -e last"),
        ("c", loud),
        ("d", ": > last"),
    ];
    let sandbox = scripts(&files);
    let mut command = command(&sandbox, "-j2");
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the last file ran", || sandbox.path("last").exists());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), output.stdout.len()),
        (Some(0), 6_000_000)
    );
}

#[test]
fn large_and_binary_output_is_replayed_byte_for_byte() {
    let sandbox = scripts(&[("a", "cat data; cat data >&2"), ("b", "cat data")]);
    let mut data = vec![0; 1_500_001];
    fastrand::Rng::with_seed(1).fill(&mut data);
    sandbox.write("data", &data);
    let output = command(&sandbox, "-j2").output().unwrap();
    assert!(output.stdout == data.repeat(2));
    let after_first_line = output
        .stderr
        .splitn(2, |&byte| byte == b'\n')
        .last()
        .unwrap();
    assert!(after_first_line.starts_with(&data));
}

#[test]
fn a_run_that_its_reader_cut_short_does_not_pass() {
    let sandbox = scripts(&[("a", "echo a"), ("b", "exec sleep 300")]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Run::of(command(&sandbox, "-j2").stdout(writer)).exits(141);
}

#[test]
fn a_killed_file_names_the_signal_and_every_other_runs_once() {
    let note = r#"echo "$0" >> log"#;
    let sandbox = scripts(&[
        ("a", note),
        ("b", &format!("{note}; kill -9 $$")),
        ("c", note),
    ]);
    let run = each(&sandbox, "-j2").exits(1);
    assert_has(
        &run.stderr,
        "failed:\n  t/b (killed by SIGKILL, exit 137)\n2 passed",
    );
    let log = read(&sandbox, "log");
    let mut ran: Vec<_> = log.lines().collect();
    ran.sort();
    assert_eq!(ran, ["t/a", "t/b", "t/c"]);
}

#[test]
fn a_crash_is_retried_once_on_request_and_always_reported() {
    let sandbox = scripts(&[
        ("always", "echo x >> always; exit 137"),
        (
            "once",
            "[ -e once ] || { : > once; ulimit -c 0; kill -SEGV $$; }",
        ),
        ("plain", "echo x >> plain; exit 1"),
    ]);
    let run = each(&sandbox, "--retry --json").exits(1);
    assert_eq!(column(&run, "exit_code"), json!([137, 0, 1]));
    assert_eq!(column(&run, "retried_after"), json!([137, 139, null]));
    assert_has(&run.stderr, "retried:\n  t/always\n  t/once\n");
    assert_eq!(
        [read(&sandbox, "always"), read(&sandbox, "plain")],
        ["x\nx\n", "x\n"]
    );
}

#[test]
fn fail_fast_starts_nothing_more_and_stops_what_runs() {
    let sandbox = scripts(&[("a", ":"), ("b", "exit 1"), ("c", ": > ran")]);
    let run = each(&sandbox, "-j1 --fail-fast").exits(1);
    assert_has(&run.stderr, "1 passed, 1 failed, 1 unfinished");
    assert!(!sandbox.path("ran").exists());

    let sandbox = scripts(&[("a", "exec sleep 300"), ("b", "echo why; exit 1")]);
    let run = each(&sandbox, "-j2 --fail-fast --json").exits(1);
    assert_eq!(column(&run, "stdout"), json!(["why\n"]));
    assert_eq!(events(&run, "summary")[0]["unfinished"], 1);
}
