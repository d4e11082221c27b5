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

#[test]
fn a_generated_program_that_prints_a_wrong_value_or_is_not_built_fails_the_run() {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name);
    let run = |build: &str| {
        // In another process, as a file that this one had open for writing might not start.
        let script = r#"printf '#!/bin/sh\n%s\n' "$1" > sfnd && chmod +x sfnd && exec "$2" $3"#;
        let arguments = "namesakes --count 3 --sfnd sfnd --sfn sfnd --keep kept";
        let mut command = Command::new("sh");
        command.args([
            "-c",
            script,
            "sh",
            build,
            env!("CARGO_BIN_EXE_sfnd-conformance"),
            arguments,
        ]);
        let output = command.current_dir(directory.path()).output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        (
            output.status.code().unwrap(),
            printed.lines().last().unwrap().to_owned(),
        )
    };
    let making = |program: &str| {
        format!(
            "(echo '#!/bin/sh'; echo \"{program} $PWD/expected.txt\") > program; chmod +x program"
        )
    };
    assert_eq!(
        run(&making("cat")),
        (0, "3 programs: 3 right, 0 wrong, 0 not built".into())
    );
    assert!(!path("kept").exists());
    assert_eq!(
        run(&making("sed 2s/^/1/")),
        (1, "3 programs: 0 right, 3 wrong, 0 not built".into())
    );
    assert!(path("kept/2/main.sfn").exists());
    assert_eq!(
        run("exit 1"),
        (1, "3 programs: 0 right, 0 wrong, 3 not built".into())
    );
}

#[test]
fn names_are_followed_and_renames_are_written_only_when_asked_for() {
    let directory = TempDir::new().unwrap();
    let file = directory.path().join("main.sfn");
    let source = "struct P { x: int; }\nfn get(p: P) -> int { return p.x; }\n";
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sfnd-conformance"));
        let output = command
            .args(arguments.split(' '))
            .current_dir(&directory)
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        )
    };
    fs::write(&file, source).unwrap();
    let (code, printed) = run("names");
    assert!(
        code == 0 && printed.starts_with("7 names, 7 known"),
        "{printed}"
    );
    let (code, printed) = run("renames");
    assert!(
        code == 0 && printed.contains("4 renames, 0 changed"),
        "{printed}"
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), source);
    assert_eq!(run("renames --write").0, 0);
    assert_eq!(
        fs::read_to_string(&file)
            .unwrap()
            .matches("Renamed")
            .count(),
        7
    );

    fs::write(&file, "fn f() { nowhere(); }\n").unwrap();
    let (code, printed) = run("names");
    assert!(
        code == 1 && printed.contains("main.sfn:1:10  nowhere"),
        "{printed}"
    );
}
