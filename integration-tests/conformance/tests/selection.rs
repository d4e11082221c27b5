//! `selection` as a process, with a shell script in place of sfnd.

#![cfg(unix)]

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// `caller` fails unless the source is as the last commit has it, and `other` always passes.
const SFND: &str = r#"#!/bin/sh
case "$1 $*" in
  graph*) echo '{"nodes":[{"path":"lib.sfn"}]}' ;;
  affected*--by-module*) printf 'caller\nother\n' ;;
  affected*) echo "$SELECTED" ;;
  test*)
    echo '{"traceEvents":[{"cat":"run","name":"other","dur":9,"args":{"exit_code":0}}]}' > "$4"
    grep -qF '{ return 1 == 2; }' lib.sfn && status=pass || status=fail
    echo '{"event":"test","file":"caller","name":"t","status":"'$status'"}' ;;
esac"#;
const HISTORY: &str = "chmod +x sfnd && git init -q workspace && cd workspace && for n in 1 2; do
    echo \"fn f() -> boolean { return 1 == $n; }\" > lib.sfn && git add . &&
    git -c user.name=t -c user.email=t@example.test commit -qm $n
done";

#[test]
fn a_spared_file_that_changes_its_outcome_is_reported_for_a_mutant_and_for_a_commit() {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("sfnd"), SFND).unwrap();
    let command = |program: &str| {
        let mut command = Command::new(program);
        command.current_dir(directory.path());
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        command
    };
    assert!(
        command("sh")
            .args(["-c", HISTORY])
            .status()
            .unwrap()
            .success()
    );
    let run = |selected: &str| {
        let mut tool = command(env!("CARGO_BIN_EXE_sfnd-conformance"));
        tool.args("selection --workspace workspace --sfn ./sfnd --sfnd ./sfnd".split(' '));
        let output = tool.env("SELECTED", selected).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (
            output.status.code(),
            printed.matches("CHANGED caller").count(),
            printed,
        )
    };
    let (code, changed, printed) = run("caller");
    assert_eq!((code, changed), (Some(0), 0), "{printed}");
    assert!(
        printed.contains("100.0% of files by module, 50.0% by declaration"),
        "{printed}"
    );
    let (code, changed, printed) = run("other");
    assert_eq!((code, changed), (Some(1), 3), "{printed}");
}
