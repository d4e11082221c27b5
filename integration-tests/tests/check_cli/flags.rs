//! Paths, flags and exit codes.

use std::process::Stdio;

use sfnd_test_support::sandbox;

use crate::{BARE_ASSERT, BROKEN, CLEAN, check, with_main};

#[test]
fn without_a_path_the_working_directory_is_checked() {
    let sandbox = with_main(CLEAN);
    sandbox.write("deep/er/other.sfn", CLEAN);
    let run = check(&sandbox, &[]).exits(0);
    assert_eq!(
        (&*run.stdout, &*run.stderr),
        ("checked 2 files: no errors\n", "")
    );
}

#[test]
fn the_daemon_gives_what_a_lone_process_gives() {
    let sandbox = with_main(BROKEN);
    assert_eq!(
        sandbox.run(["check", "--require-daemon"]),
        check(&sandbox, &[]).exits(1)
    );
}

#[test]
fn a_missing_path_is_a_setup_error_even_when_quiet() {
    let run = check(&with_main(BROKEN), &["-q", "main.sfn", "absent.sfn"]).exits(2);
    assert!(!run.stderr.contains("E0818"), "{run:?}");
    assert!(run.stderr.contains("absent.sfn"), "{run:?}");
}

#[test]
fn nothing_to_check_is_a_failure() {
    let run = check(&sandbox!(), &[]).exits(1);
    assert!(run.stderr.contains("no .sfn files"), "{run:?}");
    assert_eq!(run.stdout, "checked 0 files\n");
}

#[test]
fn quiet_prints_only_the_summary() {
    let run = check(&with_main(BROKEN), &["--quiet"]).exits(1);
    assert_eq!(
        (&*run.stdout, &*run.stderr),
        ("checked 1 file: 1 error\n", "")
    );
}

#[test]
fn warnings_fail_only_when_denied() {
    let sandbox = with_main(BARE_ASSERT);
    assert_eq!(
        check(&sandbox, &[]).exits(0).stdout,
        "checked 1 file: no errors, 1 warning\n"
    );
    assert!(
        check(&sandbox, &["--deny-warnings"])
            .exits(1)
            .stdout
            .contains("1 warning (denied)")
    );
    assert_eq!(
        check(&sandbox, &["--deny-warnings", "--json"])
            .exits(1)
            .json()["exit_code"],
        1
    );
    check(&sandbox, &["--deny-warnings", "--allow-bare-assert"]).exits(0);
}

#[test]
fn only_the_first_warnings_of_a_code_are_shown_unless_all_are_asked_for() {
    let warned = "let n = 1; print(\"{{ n }}\");\n";
    let tests =
        String::from_iter((0..13).map(|it| format!("test \"t{it}\" ![io] {{ {warned} }}\n")));
    let sandbox = with_main(&format!("{tests}fn f() {{\n{}}}\n", "nope();\n".repeat(12)));
    let note = "note: 3 more D0302 warnings not shown; use --all-warnings\n";
    for (flags, warnings) in [
        (&[][..], 10),
        (&["--all-warnings"], 13),
        (&["--deny-warnings"], 13),
    ] {
        let run = check(&sandbox, flags).exits(1);
        assert_eq!(run.stderr.matches("warning[D0302]").count(), warnings);
        assert_eq!(run.stderr.matches("error[E0420]").count(), 12);
        assert_eq!(run.stderr.ends_with(note), warnings == 10, "{run:?}");
        assert!(run.stdout.contains("12 errors, 13 warnings"), "{run:?}");
    }
    for format in ["json", "github"] {
        let printed = check(&sandbox, &["--format", format]).stdout;
        assert_eq!(printed.matches("D0302").count(), 13);
    }
}

#[test]
fn bare_asserts_are_folded_into_one_line() {
    let sandbox = with_main(&format!(
        "test \"a\" {{\n{}}}\n",
        "assert true;\n".repeat(13)
    ));
    for flags in [&[][..], &["--format", "github"]] {
        let run = check(&sandbox, flags).exits(0);
        assert!(
            run.stderr.starts_with("note: W0210 for 13 bare asserts"),
            "{run:?}"
        );
        assert!(
            run.stderr.lines().count() == 1 && !run.stdout.contains("W0210"),
            "{run:?}"
        );
    }
    for (flag, code) in [("--json", 0), ("--all-warnings", 0), ("--deny-warnings", 1)] {
        let run = check(&sandbox, &[flag]).exits(code);
        assert_eq!(
            (run.stdout + &run.stderr).matches("W0210").count(),
            13,
            "{flag}"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = with_main(BROKEN);
    let mut command = sandbox.command(["check", "--no-daemon", "--json"]);
    let output = command
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(1), &[][..]));
}

#[test]
fn one_mistake_gives_one_finding() {
    let pair = "fn sum(xs: int[]) {\n    for (i, x) in xs { let n = i + x + x; }\n}\n";
    assert_eq!(
        check(&with_main(pair), &[]).exits(1).stdout,
        "checked 1 file: 1 error\n"
    );

    let imports = "import { trim } from \"sfn/strings\";\nimport { parse } from \"sfn/json\";\n";
    let sandbox = with_main(imports);
    sandbox.write("other.sfn", imports);
    assert_eq!(
        check(&sandbox, &[])
            .exits(0)
            .stderr
            .matches("warning[D0104]")
            .count(),
        1
    );
}
