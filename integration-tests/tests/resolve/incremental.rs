//! How much work the daemon does again.

use sfnd_test_support::Sandbox;

use crate::shop;

const RATES: &str = "libs/money/src/rates.sfn";

/// How far a command moves one of the daemon's counters.
fn cost(sandbox: &Sandbox, counter: &str, command: &str) -> u64 {
    sandbox.run(["start"]).exits(0);
    let read = || {
        sandbox.run(["status", "--json"]).json()[counter]
            .as_u64()
            .unwrap()
    };
    let before = read();
    sandbox.run([command, "--require-daemon", "."]).exits(0);
    read() - before
}

fn replace(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(sandbox.path(file)).unwrap();
    assert!(text.contains(old));
    sandbox.write(file, text.replace(old, new));
}

#[test]
fn a_repeated_query_parses_nothing_and_a_body_edit_one_file() {
    let sandbox = shop();
    assert_eq!(cost(&sandbox, "files_parsed", "resolve"), 11);
    assert_eq!(cost(&sandbox, "files_parsed", "resolve"), 0);
    replace(&sandbox, RATES, "+ 50", "+ 49");
    assert_eq!(cost(&sandbox, "files_parsed", "resolve"), 1);
}

#[test]
fn equal_files_share_one_interface() {
    let sandbox = shop();
    cost(&sandbox, "files_parsed", "resolve");
    std::fs::copy(sandbox.path(RATES), sandbox.path("app/src/copy.sfn")).unwrap();
    replace(&sandbox, RATES, "+ 50", "+ 50");
    assert_eq!(cost(&sandbox, "files_parsed", "resolve"), 0);
}

#[test]
fn a_body_edit_rechecks_one_file_and_a_signature_edit_its_importers() {
    let sandbox = shop();
    assert_eq!(cost(&sandbox, "files_checked", "check"), 11);
    assert_eq!(cost(&sandbox, "files_checked", "check"), 0);
    replace(&sandbox, RATES, "export fn", "// Rounds.\n\nexport fn");
    replace(&sandbox, RATES, "+ 50", "+ 49");
    assert_eq!(cost(&sandbox, "files_checked", "check"), 1);
    // Itself, and the two files that take `percent_of` from the barrel.
    replace(
        &sandbox,
        RATES,
        "percent: int",
        "percent: int, unused: int = 0",
    );
    assert_eq!(cost(&sandbox, "files_checked", "check"), 3);
    assert_eq!(
        sandbox.run(["status", "--json"]).json()["answers_computed"],
        1
    );
}

#[test]
fn a_body_that_comes_to_change_its_parameter_rechecks_its_importers() {
    let sandbox = sfnd_test_support::sandbox!();
    sandbox.write(
        "point.sfn",
        "export struct Point { mut x: int; fn next(self) -> int { return self.x; } }",
    );
    sandbox.write(
        "main.sfn",
        "import { Point } from \"./point\";\n\
         export fn first(all: Point[]) -> int { return all[0].next(); }",
    );
    sandbox.run(["start"]).exits(0);
    let check = |code| {
        let warm = sandbox.run(["check", "--json", "--require-daemon", "."]);
        let cold = sandbox.run(["check", "--json", "--no-daemon", "."]);
        assert_eq!(warm.exits(code).json(), cold.exits(code).json());
    };
    check(0);
    replace(&sandbox, "point.sfn", "{ return", "{ self.x += 1; return");
    check(1);
    replace(&sandbox, "point.sfn", "self.x += 1;", "");
    check(0);
}
