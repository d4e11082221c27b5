//! The tool as a process, with shell scripts in place of the two checkers.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use tempfile::TempDir;

const SOURCE: &str = "fn main() { one(); two(); }\n";
/// Rejects a source that has lost a semicolon.
const STRICT: &str = r#"
for file; do :; done
if grep -q 'one(); two();' "$file"; then echo '{"events":[]}'; exit 0; fi
echo '{"events":[{"code":"E0818","severity":"error","file_path":"main.sfn","message":"","primary":null}]}'
exit 1"#;
const LENIENT: &str = r#"echo '{"events":[]}'"#;

#[test]
fn disagreements_are_listed_and_recorded_answers_are_not_asked_for_again() {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name);
    fs::create_dir(path("workspace")).unwrap();
    fs::write(path("workspace/main.sfn"), SOURCE).unwrap();
    let logged = format!(
        "mkdir -p build; echo >> '{}'{STRICT}",
        path("calls").display()
    );
    for (name, script) in [("sfn", &*logged), ("strict", STRICT), ("lenient", LENIENT)] {
        fs::write(path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sfnd-conformance"));
        command
            .args(arguments.split(' '))
            .args(["--workspace", "workspace"]);
        let output = command.current_dir(directory.path()).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let mutants = "mutants --count 1 --kind delete-semicolon --sfn sfn --record answers";

    let (code, printed) = run(&format!("{mutants} --sfnd strict"));
    assert!(
        code == 0 && printed.contains("1  both reject, with the same errors"),
        "{printed}"
    );
    for arguments in [mutants, "replay answers"] {
        let (code, printed) = run(&format!("{arguments} --sfnd lenient"));
        assert!(
            code == 1
                && printed.contains("MISSED: only sfn rejects\n  main.sfn:1 delete-semicolon"),
            "{printed}"
        );
    }
    assert_eq!(fs::read_to_string(path("calls")).unwrap(), "\n");
    assert_eq!(fs::read_dir(path("workspace")).unwrap().count(), 1);
    assert_eq!(
        fs::read_to_string(path("workspace/main.sfn")).unwrap(),
        SOURCE
    );

    fs::write(path("workspace/main.sfn"), "fn main() { }\n").unwrap();
    let (code, printed) = run("replay answers --sfnd strict");
    assert!(
        code == 2 && printed.contains("another version"),
        "{printed}"
    );
}
