//! Queries about imports and text that no file holds.

use std::fs::File;

use sfnd_test_support::{Run, Sandbox, sandbox};

use crate::assert_mentions;

const FILES: &str = r#"
-- a.sfn --
export fn one() -> int { return 1; }
-- b.sfn --
export fn two() -> int { return 2; }
-- main.sfn --
import { one } from "./a";
fn main() { one(); }
"#;

fn with_input(sandbox: &Sandbox, arguments: &str, text: &[u8]) -> Run {
    sandbox.write("input", text);
    let input = File::open(sandbox.path("input")).unwrap();
    Run::of(
        sandbox
            .command(arguments.split(' '))
            .arg("--require-daemon")
            .stdin(input),
    )
}

#[test]
fn an_import_list_stands_in_for_a_file_that_need_not_exist() {
    let sandbox = sandbox!(FILES);
    for entry in ["main.sfn", "nowhere.sfn"] {
        let arguments = [
            "resolve",
            entry,
            "--json",
            "--require-daemon",
            "--import",
            "./b:two as deux",
        ];
        let line = sandbox.run(arguments).exits(0).json();
        assert_eq!(line["modules"].as_array().unwrap().len(), 1);
        assert_eq!(line["modules"][0]["path"], "b.sfn");
        assert_eq!(line["bindings"][0]["name"], "deux");
    }
    let saved = sandbox.run(["resolve", "main.sfn", "--json", "--require-daemon"]);
    assert_eq!(saved.json()["modules"][0]["path"], "a.sfn");
}

#[test]
fn an_import_cannot_smuggle_in_code() {
    for import in [r#"./a"; fn x() {} //"#, "./a:one } from", ""] {
        sandbox!(FILES)
            .run(["resolve", "main.sfn", "--import", import])
            .exits(2);
    }
}

#[test]
fn standard_input_is_resolved_and_checked_instead_of_the_file() {
    let sandbox = sandbox!(FILES);
    let text = "\u{feff}import { two } from \"./b\";\r\nfn main() { three(); }\r\n".as_bytes();
    let line = with_input(&sandbox, "resolve --stdin --json main.sfn", text).json();
    assert_eq!(line["modules"][0]["path"], "b.sfn");
    let checked = with_input(&sandbox, "check --stdin --json main.sfn", text).exits(1);
    assert_eq!(checked.json()["events"][0]["primary"]["line"], 2);
    sandbox
        .run(["check", "--require-daemon", "main.sfn"])
        .exits(0);

    assert_mentions(
        &with_input(&sandbox, "check --stdin", text).exits(2).stderr,
        "one .sfn file",
    );
    assert_mentions(
        &with_input(&sandbox, "check --stdin main.sfn", b"\xff\xfe")
            .exits(2)
            .stderr,
        "UTF-8",
    );
}

#[test]
fn a_table_has_one_line_for_each_thing_whatever_its_name() {
    let sandbox = sandbox!();
    sandbox.write("x\ty/a.sfn", "export fn one() -> int { return 1; }");
    let arguments = [
        "resolve",
        "--tsv",
        "x\ty/m.sfn",
        "--import=./a:one",
        "--import=./c",
    ];
    let table = sandbox.run(arguments).exits(1).stdout;
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let shapes = Vec::from_iter(rows.iter().map(|row| (row[0], row.len())));
    assert_eq!(
        shapes,
        [("entry", 3), ("module", 3), ("binding", 5), ("error", 5)]
    );
    assert!(rows[1][2].ends_with(r"x\ty/a.sfn"));
}

#[test]
fn a_child_of_each_asks_with_its_own_imports() {
    let sandbox = sandbox!(FILES);
    let ask = [
        "resolve",
        "--require-daemon",
        "--tsv",
        "{}",
        "--import=./b:two",
    ];
    let each = ["each", "main.sfn", "--", env!("CARGO_BIN_EXE_sfnd")];
    let run = sandbox.run(each.into_iter().chain(ask)).exits(0);
    assert_mentions(&run.stdout, "binding\ttwo");
}
