//! The source sets that were recorded from `sfn`, and the right ones where it is wrong.

use serde_json::Value;
use sfnd_test_support::{Run, Sandbox, Txtar};

use crate::{column, slugs};

fn sandbox(case: &Txtar) -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_sfnd"), case)
}

fn resolve(sandbox: &Sandbox, cwd: &str, entry: &str) -> Value {
    let mut command = sandbox.command(["resolve", "--json", "--no-daemon", entry]);
    Run::of(command.current_dir(sandbox.path(cwd))).json()
}

/// `sfn` takes the slug of a file outside every source root from the working directory.
const SLUGS_FROM_THE_CWD: [(&str, &[&str]); 1] = [(
    "relative-test-file-reaches-into-src",
    &["acme/util/mod", "tests/fixtures"],
)];

#[test]
fn source_sets_agree_with_sfn() {
    for (name, case) in Txtar::cases("agree") {
        let expected: Value = serde_json::from_str(case.file("expect.json").unwrap()).unwrap();
        let resolved = resolve(&sandbox(&case), ".", expected["entry"].as_str().unwrap());
        // When `sfn` stops before loading anything, it has no set to compare with.
        let codes = expected.get("stderr_codes");
        if expected["exit_code"] == 2 || expected["exit_code"] == 1 && codes.is_some() {
            continue;
        }
        let modules = &expected["modules"];
        assert_eq!(
            column(&resolved["modules"], "path"),
            column(modules, "path"),
            "{name}"
        );
        match SLUGS_FROM_THE_CWD.iter().find(|(case, _)| *case == name) {
            Some((_, ours)) => assert_eq!(slugs(&resolved), *ours, "{name}"),
            None => assert_eq!(slugs(&resolved), column(modules, "slug"), "{name}"),
        }
    }
}

#[test]
fn modules_that_sfn_loses_are_found() {
    let util = &["acme/util/mod"][..];
    let near_and_util = &["near", "acme/util/mod"][..];
    let right: [(&str, &[&str]); 13] = [
        ("cache-dev-dependency-is-ignored", util),
        ("cache-version-range-is-not-matched", util),
        (
            "import-member-with-a-bare-name-is-not-loaded",
            &["core/mod"],
        ),
        ("import-unknown-submodule-is-accepted", &[]),
        (
            "saved-bom-in-a-manifest-hides-the-first-table",
            near_and_util,
        ),
        ("scan-import-without-semicolon-hides-the-next", &["a", "b"]),
        ("spelling-of-an-import-makes-a-collision", &["util"]),
        ("toml-comment-after-a-string-spoils-it", util),
        ("toml-comment-after-an-array-spoils-it", near_and_util),
        ("toml-comment-after-the-kind-changes-slugs", &["util"]),
        ("toml-inline-table-version-is-not-read", util),
        ("toml-multiline-string-is-read-as-keys", near_and_util),
        (
            "undeclared-member-is-missed-behind-a-relative-import",
            &["api", "acme/util/mod"],
        ),
    ];
    let cases = Txtar::cases("stock-faults");
    for (name, expected) in right {
        let (_, case) = cases.iter().find(|(case, _)| case == name).unwrap();
        let stock: Value = serde_json::from_str(case.file("stock.json").unwrap()).unwrap();
        let resolved = resolve(&sandbox(case), ".", stock["entry"].as_str().unwrap());
        assert_eq!(slugs(&resolved), expected, "{name}");
    }
}

#[test]
fn neither_the_working_directory_nor_the_spelling_matters() {
    let mut compared = 0;
    for (name, case) in Txtar::cases("stock-faults") {
        if !name.starts_with("cwd-") && !name.starts_with("spelling-") {
            continue;
        }
        let stock: Value = serde_json::from_str(case.file("stock.json").unwrap()).unwrap();
        let sandbox = sandbox(&case);
        let plain = resolve(&sandbox, ".", stock["entry"].as_str().unwrap());
        for run in stock["other_runs"].as_array().into_iter().flatten() {
            let (cwd, entry) = (
                run["cwd"].as_str().unwrap(),
                run["args"][0].as_str().unwrap(),
            );
            let other = resolve(&sandbox, cwd, entry);
            assert_eq!(slugs(&other), slugs(&plain), "{name}");
            assert_eq!(other["diagnostics"], plain["diagnostics"], "{name}");
            compared += 1;
        }
    }
    assert!(compared >= 5);
}
