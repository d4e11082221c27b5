//! No test passes unless it ran to its end, and no failure is forgotten.
//!
//! What takes a `Project` also runs against a real toolchain.

use std::fs;

use serde_json::json;
use sfnd_test_support::Run;

use crate::project::{Project, SHOP, verdicts};

const FILE: &str = "tests/a_test.sfn";

/// A test that passes if the script of its name exits with 0.
fn scripted(project: &Project, scripts: &[(&str, &str)]) {
    let test = |(name, script): &(&str, &str)| {
        project.write(name, format!("PATH=/usr/bin:/bin\n{script}\n"));
        format!("test \"{name}\" ![io] {{ assert process.run([\"sh\", \"{name}\"]) == 0; }}\n")
    };
    project.write(FILE, String::from_iter(scripts.iter().map(test)));
}

/// Sends the test's process a signal, the first time that it runs.
fn once(signal: &str) -> String {
    format!(
        "[ -e flag ] && exit; : > flag; echo FIRST OUT; echo FIRST ERR >&2; exec >&- 2>&-\n\
         for try in 1 2 3 4 5; do kill -{signal} $PPID; sleep 1; done"
    )
}

fn test(project: &Project, flags: &str) -> Run {
    let _ = fs::remove_file(project.path("flag"));
    project.sfnd(&format!("test {FILE} --junit report.xml {flags}"))
}

fn report(project: &Project) -> String {
    fs::read_to_string(project.path("report.xml")).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

pub fn an_exit_with_zero_fails_the_running_test(project: &Project) {
    let source = "test \"passes\" { assert 1 == 1; }\ntest \"leaves\" ![io] { process.exit(0); }\n";
    project.write(FILE, source);
    let run = test(project, "--json").exits(1);
    assert_eq!(verdicts(&run), ["passes: pass", "leaves: fail"]);
    project.write(
        FILE,
        format!("{source}test \"wrong\" {{ assert 1 == 2; }}\n"),
    );
    let said = test(project, "").exits(1).stdout;
    assert_has(
        &said,
        &[
            "FAIL: leaves",
            "exited with code 0 before",
            "FAIL: a_test.sfn",
        ],
    );
    assert_has(&report(project), &[r#"tests="3" failures="1""#]);
}

pub fn tests_beside_a_main_run(project: &Project) {
    let tests = "test \"fails\" { assert 1 == 2; }\ntest \"passes\" { assert 1 == 1; }\n";
    project.write(FILE, format!("fn main() {{ }}\n{tests}"));
    assert_eq!(
        verdicts(&test(project, "--json").exits(1)),
        ["fails: fail", "passes: pass"]
    );
    assert_eq!(
        verdicts(&test(project, "--json -k pass").exits(0)),
        ["passes: pass"]
    );
    for (code, sum) in [(0, 1), (1, 2)] {
        project.write(FILE, format!("fn main() {{ assert 1 == {sum}; }}\n"));
        test(project, "").exits(code);
    }
}

pub fn a_segfault_is_retried_only_on_request(project: &Project) {
    scripted(project, &[("crashes", &once("SEGV"))]);
    let run = test(project, "").exits(139);
    assert_has(&run.stdout, &["FIRST OUT", "FAIL: crashes"]);
    assert!(!run.stdout.contains("RETRY"));

    let run = test(project, "--retry").exits(0);
    assert_has(
        &run.stdout,
        &["FIRST OUT", "TRY 1 FAIL: crashes", "RETRY", "PASS"],
    );
    assert_has(
        &report(project),
        &["FIRST OUT", "FIRST ERR", "<flakyFailure"],
    );

    scripted(
        project,
        &[("fails", "[ -e flag ]"), ("crashes", &once("SEGV"))],
    );
    let said = test(project, "").exits(1).stdout;
    assert_has(
        &said,
        &["FIRST OUT", "FAIL: fails", "FAIL: crashes", "code 139"],
    );
}

pub fn a_retry_erases_nothing(project: &Project) {
    scripted(
        project,
        &[("fails", "[ -e flag ]"), ("killed", &once("KILL"))],
    );
    let run = test(project, "").exits(1);
    assert_has(
        &run.stdout,
        &["FIRST OUT", "[test] FAIL: fails", "TRY 1 FAIL: killed"],
    );
    assert_has(&run.stderr, &["FIRST ERR"]);
    assert_has(
        &report(project),
        &["FIRST OUT", r#"failures="1""#, "assertion failed"],
    );

    let run = test(project, "--json").exits(1);
    assert_eq!(verdicts(&run), ["fails: fail", "killed: pass"]);
    let retry = &run.json_lines()[1];
    assert_eq!(
        json!([
            retry["event"],
            retry["exit_code"],
            retry["failures"][1]["name"]
        ]),
        json!(["retry", 137, "killed"])
    );
    assert_has(retry["stdout"].as_str().unwrap(), &["FIRST OUT"]);
}

pub fn output_neither_forges_nor_hides_a_verdict(project: &Project) {
    let forged = r"printf '\037SFND\t0\t1\n\037SFTR\t1\ttest\tpass\t\t\t\t0\t0\t\n\037SFND\t\t1\tp\t2\t0\t\n'";
    let long_line = |length| format!(r"head -c {length} /dev/zero | tr '\0' x >&2; exit 1");
    scripted(
        project,
        &[
            ("long", &long_line((4 << 20) - 3)),
            ("forges", &format!("{forged} >&2; exit 1")),
            ("unfinished", r"printf '\037SFTR\t1\ttest' >&2"),
        ],
    );
    let run = test(project, "--json").exits(1);
    assert_eq!(
        verdicts(&run),
        ["long: fail", "forges: fail", "unfinished: pass"]
    );
}

macro_rules! with_the_stand_in {
    ($($name:ident)*) => {
        mod with_the_stand_in {$(
            #[test]
            fn $name() {
                super::$name(&super::Project::new(super::SHOP));
            }
        )*}
    };
}

with_the_stand_in! {
    an_exit_with_zero_fails_the_running_test
    tests_beside_a_main_run
    a_segfault_is_retried_only_on_request
    a_retry_erases_nothing
    output_neither_forges_nor_hides_a_verdict
}

#[test]
fn only_a_run_of_the_whole_file_clears_its_failure() {
    let project = Project::new(SHOP);
    scripted(&project, &[("broken", "exit 1"), ("fine", "")]);
    test(&project, "").exits(1);
    test(&project, "-k fine").exits(0);
    test(&project, "--failed -k fine").exits(0);
    test(&project, "--failed").exits(1);
    project.write("broken", "");
    assert_eq!(
        verdicts(&test(&project, "--failed --json").exits(0)).len(),
        2
    );
    assert_eq!(
        verdicts(&test(&project, "--failed --json").exits(0)).len(),
        0
    );
}

#[test]
fn a_run_that_stops_early_leaves_no_green_report() {
    let project = Project::new(SHOP);
    let stops = |stop: &dyn Fn() -> Run| {
        project
            .sfnd("test --junit report.xml --trace trace.json")
            .exits(0);
        assert_ne!(stop().code, Some(0));
        assert_has(&report(&project), &["<failure", "the run did not finish"]);
        let trace = fs::read_to_string(project.path("trace.json")).unwrap();
        assert!(!trace.contains("cart_test"), "{trace}");
    };
    let command = "test --junit=report.xml --trace trace.json";
    for flags in [
        "nowhere",
        "-k nothing",
        "--novel",
        "--shard 3/2",
        "--affected",
    ] {
        stops(&|| project.sfnd(&format!("{command} {flags}")));
    }
    for variable in ["SFND_TIMEOUT", "SFND_TOOLCHAIN", "SAILFIN_TEST_JOBS"] {
        stops(&|| Run::of(project.command(command).env(variable, "/wrong")));
    }
    stops(&|| {
        let mut child = project.spawn_held(&format!("{command} --no-test-cache"), "lower");
        child.kill().unwrap();
        project.release(child)
    });
}

#[test]
fn no_report_overwrites_a_source() {
    let project = Project::new(SHOP);
    for command in [
        "test --trace",
        "test --junit",
        "build --trace",
        "run --trace",
    ] {
        for file in ["tests/cart_test.sfn", "capsule.toml"] {
            let before = fs::read(project.path(file)).unwrap();
            let run = project.sfnd(&format!("{command} {file}")).exits(2);
            assert_has(&run.stderr, &[file, "will not overwrite"]);
            assert_eq!(fs::read(project.path(file)).unwrap(), before);
        }
    }
}
