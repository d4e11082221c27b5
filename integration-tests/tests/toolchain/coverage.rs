//! `test --coverage`.

use std::fs;
use std::process::Command;

use serde_json::json;
use sfnd_test_support::{Run, Txtar};

use crate::project::{Project, SHOP};

const LCOV: &str = "build/coverage/lcov.info";

/// `name calls` for each function.
fn calls(project: &Project) -> Vec<String> {
    let lcov = fs::read_to_string(project.path(LCOV)).unwrap();
    let counts = lcov
        .lines()
        .filter_map(|it| it.strip_prefix("FNDA:")?.split_once(','));
    counts
        .map(|(calls, name)| format!("{name} {calls}"))
        .collect()
}

#[test]
fn it_lists_what_no_test_ran_even_in_modules_that_none_imports() {
    let project = Project::new(SHOP);
    // The second run's programs come from the cache.
    for _ in 0..2 {
        let said = project.sfnd("test --coverage").exits(0).stdout;
        let expected = "no test ran:\n  src/cart.sfn:3: price\n  src/main.sfn:2: main\n  \
                        src/rates.sfn:4: unused\ncoverage: 2 of 5 functions ran (40%); \
                        wrote build/coverage/lcov.info\n";
        assert!(said.contains(expected), "{said}");
        assert_eq!(
            calls(&project),
            ["total 2", "price 0", "main 0", "tax 3", "unused 0"]
        );
    }
    let lcov = fs::read_to_string(project.path(LCOV)).unwrap();
    let rates = project.path("src/rates.sfn").canonicalize().unwrap();
    let record = "FN:3,tax\nFN:4,unused\nFNDA:3,tax\nFNDA:0,unused\nFNF:2\nFNH:1\n\
                  DA:3,3\nDA:4,0\nLF:2\nLH:1\nend_of_record\n";
    assert!(
        lcov.ends_with(&format!("TN:\nSF:{}\n{record}", rates.display())),
        "{lcov}"
    );
}

#[test]
fn it_counts_only_the_tests_that_ran_and_says_so_in_json() {
    let project = Project::new(SHOP);
    let run = project.sfnd("test --json --coverage --lcov out/tax.info tests/rates_test.sfn");
    let event = run.exits(0).json_lines().pop().unwrap();
    assert_eq!(
        (
            &event["event"],
            &event["functions"],
            &event["run"],
            &event["lcov"]
        ),
        (
            &json!("coverage"),
            &json!(5),
            &json!(1),
            &json!("out/tax.info")
        )
    );
    assert_eq!(
        event["not_run"][0],
        json!({"file": "src/cart.sfn", "line": 2, "name": "total"})
    );
    assert!(project.path("out/tax.info").is_file());
}

#[test]
fn it_lowers_nothing_again_and_leaves_plain_builds_their_programs() {
    let project = Project::new(SHOP);
    project.sfnd("test").exits(0);
    project.actions();
    project.sfnd("test --coverage").exits(0);
    let mut actions = project.actions();
    actions.retain(|it| it != "link");
    assert!(
        actions.len() == 2 && actions.iter().all(|it| it.starts_with("compile")),
        "{actions:?}"
    );
    project.sfnd("test").exits(0);
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn it_overwrites_nothing_but_a_report_and_leaves_no_stale_one() {
    let project = Project::new(SHOP);
    let run = project.sfnd("test --coverage --lcov capsule.toml").exits(2);
    assert!(run.stderr.contains("not an LCOV file"), "{}", run.stderr);
    project.sfnd("test --coverage").exits(0);
    project.sfnd("test --coverage absent").exits(2);
    assert_eq!(calls(&project), [""; 0]);
}

fn with_every_kind_of_function() -> Project {
    let project =
        Project::with_real_toolchain(&Txtar::parse(include_str!("fixtures/coverage.txtar")));
    let run = project.sfnd("test --coverage --timeout 5s");
    assert!(
        run.stdout.contains("coverage: 11 of 14"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    project
}

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn real_counts_outlive_a_failure_a_crash_and_a_kill() {
    let expected = [
        "Square.area 2",
        "Square.unused 0",
        "Box.get 1",
        "identity 2",
        "unused_generic 0",
        "boxed 1",
        "later 1",
        "outer 1",
        "seed 4",
        "before_failure 1",
        "before_crash 1",
        "before_hang 1",
        "after_crash 0",
        "plain__name 1",
    ];
    assert_eq!(calls(&with_every_kind_of_function()), expected);
}

#[test]
#[ignore = "needs SFND_TOOLCHAIN and genhtml"]
fn genhtml_reads_the_report() {
    let project = with_every_kind_of_function();
    let mut genhtml = Command::new("genhtml");
    let run = Run::of(
        genhtml
            .args([LCOV, "-o", "html"])
            .current_dir(project.root()),
    )
    .exits(0);
    assert!(
        run.stdout.contains("(11 of 14 functions)") && run.stderr.is_empty(),
        "{}",
        run.stdout
    );
}
