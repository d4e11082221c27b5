//! The cases in `cases/affected/`. Each starts with its files committed, unless it has a `set-up`.
//!
//! A line of a case's comment that starts with `$` is run by a shell, in a copy of its own.
//! The lines after it are what it must print: each selected test, and its `reason`.

use std::path::Path;
use std::process::Command;

use sfnd_test_support::{Run, Sandbox, Txtar};

const PRELUDE: &str = r#"set -e
commit() { git init -q -b main . && git add -A 2> /dev/null && git commit -qm start; }
edit() { echo 'let IN_EVERY_PROGRAM: int = 1 / 1;' >> "$1"; }
replace() { sed "s/$2/$3/" "$1" > ../replaced && cat ../replaced > "$1"; }
selected() { sfnd affected --no-daemon --json "$@"; }
"#;

fn shell(sandbox: &Sandbox, script: &str) -> Run {
    let binary = Path::new(env!("CARGO_BIN_EXE_sfnd"));
    let template = sandbox.command([""; 0]);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{PRELUDE}{script}")])
        .env_clear();
    shell.envs(
        template
            .get_envs()
            .filter_map(|(name, it)| Some((name, it?))),
    );
    let path = format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "t");
        shell.env(format!("GIT_{role}_EMAIL"), "t@example.test");
    }
    Run::of(shell.env("PATH", path).current_dir(sandbox.root()))
}

fn summarise(line: &str) -> String {
    let Ok(test) = serde_json::from_str::<serde_json::Value>(line) else {
        return line.to_owned();
    };
    let [path, reason] = ["test", "reason"].map(|key| test[key].as_str().unwrap());
    let name = path.rsplit('/').next().unwrap().replace("_test.sfn", "");
    format!("{name} {reason}")
}

#[test]
fn each_change_selects_its_tests() {
    let mut faults = Vec::new();
    for (name, case) in Txtar::cases("affected") {
        for step in case.comment.split("\n$ ").skip(1) {
            let (script, expected) = step.split_once('\n').unwrap_or((step, ""));
            let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), &case);
            shell(&sandbox, case.file("set-up").unwrap_or("commit")).exits(0);
            let run = shell(&sandbox, script);
            let printed = Vec::from_iter(run.stdout.lines().map(summarise)).join("\n");
            if run.code != Some(0) || printed != expected.trim() {
                faults.push(format!("{name}: {script}\n{printed}\n{}", run.stderr));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
