//! `references`, `rename` and `effects`, through the real binary.

use std::fs;

use serde_json::json;
use sfnd_test_support::{Sandbox, sandbox};

const FILES: &str = r#"
-- workspace.toml --
[workspace]
members = ["app", "geo"]
-- app/capsule.toml --
[capsule]
name = "me/app"
[dependencies]
"me/geo" = "*"
"acme/text" = "1.0.0"
-- app/src/main.sfn --
import { area, Shape } from "me/geo";
import { shout } from "acme/text";
fn main() ![io, net] { report(area(Shape { side: 2 })); }
fn report(n: int) ![io] { shout("${n}"); }
fn twin() { sleep(1); }
-- geo/capsule.toml --
[capsule]
name = "me/geo"
-- geo/src/mod.sfn --
export struct Shape { side: int; }
export fn area(shape: Shape) -> int { return shape.side * shape.side; }
fn twin() { }
-- home/.sfn/cache/capsules/acme/text/1.0.0/src/mod.sfn --
export fn shout(text: string) ![io] { print(text); }
"#;

const MAIN: &str = "app/src/main.sfn";
const GEO: &str = "geo/src/mod.sfn";

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path(path)).unwrap()
}

#[test]
fn a_symbol_is_named_by_place_or_name_with_or_without_the_daemon() {
    let sandbox = sandbox!(FILES);
    let expected = "app/src/main.sfn:1:10: import { area, Shape } from \"me/geo\";
app/src/main.sfn:3:31: fn main() ![io, net] { report(area(Shape { side: 2 })); }
geo/src/mod.sfn:2:11: export fn area(shape: Shape) -> int { return shape.side * shape.side; }
";
    for symbol in ["area", "app/src/main.sfn:3:33", "app/src/main.sfn:area"] {
        for mode in ["--no-daemon", "--require-daemon"] {
            assert_eq!(
                sandbox.run(["references", symbol, mode]).exits(0).stdout,
                expected
            );
        }
    }
    let lines = sandbox
        .run(["references", "Shape.side", "--json"])
        .exits(0)
        .json_lines();
    assert_eq!(lines.len(), 4);
    assert_eq!(
        lines[1],
        json!({"file": GEO, "line": 1, "column": 23, "end_column": 27, "role": "declaration", "text": "export struct Shape { side: int; }"})
    );
    assert_eq!(
        sandbox
            .run(["references", "shout"])
            .exits(0)
            .stdout
            .lines()
            .count(),
        3
    );
}

#[test]
fn what_names_no_symbol_says_why() {
    let sandbox = sandbox!(FILES);
    for (symbol, code, says) in [
        ("aera", 1, "did you mean `area`?"),
        ("app/src/main.sfn:3:22", 1, "no name here"),
        ("twin", 2, "geo/src/mod.sfn:3:4"),
        ("app/src/main.sfn:99:1", 2, "no line 99"),
        ("app/src/main.sfn:1:0", 2, "column 0"),
        ("gone.sfn:1:1", 2, "no such file"),
        ("workspace.toml:1:1", 2, "not a Sailfin source"),
        ("app/src/main.sfn:3", 2, "FILE:LINE:COLUMN"),
        ("app/src/main.sfn", 2, "FILE:LINE:COLUMN"),
    ] {
        let run = sandbox.run(["references", symbol]).exits(code);
        assert!(
            run.stderr.contains(says) && run.stdout.is_empty(),
            "{run:?}"
        );
    }
    assert_eq!(
        sandbox
            .run(["references", "twin", "--json"])
            .exits(2)
            .json()["refused"],
        "ambiguous"
    );
}

#[test]
fn a_rename_keeps_line_ends_and_marks_and_a_diff_writes_nothing() {
    let sandbox = sandbox!(FILES);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (main, geo) = (read(&sandbox, MAIN), saved(&read(&sandbox, GEO)));
    sandbox.write(GEO, &geo);
    let diff = sandbox
        .run(["rename", "Shape", "Square", "--diff"])
        .exits(0)
        .stdout;
    assert!(diff.starts_with("--- a/app/src/main.sfn\n"), "{diff}");
    assert!(
        diff.contains("+\u{feff}export struct Square { side: int; }\r\n"),
        "{diff}"
    );
    let planned = sandbox
        .run(["rename", "Shape", "Square", "--diff", "--json"])
        .exits(0)
        .json_lines();
    assert_eq!(
        planned[1]["edits"][0],
        json!({"line": 1, "column": 15, "end_column": 20, "replacement": "Square"})
    );
    assert_eq!([read(&sandbox, MAIN), read(&sandbox, GEO)], [&*main, &*geo]);

    let run = sandbox
        .run([
            "rename",
            "geo/src/mod.sfn:1:15",
            "Square",
            "--require-daemon",
        ])
        .exits(0);
    assert!(
        run.stdout
            .ends_with("renamed `Shape` to `Square` at 4 places in 2 files\n"),
        "{run:?}"
    );
    assert_eq!(
        [read(&sandbox, MAIN), read(&sandbox, GEO)],
        [main, geo].map(|it| it.replace("Shape", "Square"))
    );
    sandbox
        .run(["references", "Square.side", "--require-daemon"])
        .exits(0);
}

#[test]
fn a_refused_rename_writes_nothing() {
    let sandbox = sandbox!(FILES);
    let before = [read(&sandbox, MAIN), read(&sandbox, GEO)];
    for (symbol, name, code, says) in [
        ("area", "report", 1, "app/src/main.sfn:4:4"),
        ("shout", "yell", 1, "dependency"),
        (
            "home/.sfn/cache/capsules/acme/text/1.0.0/src/mod.sfn:shout",
            "yell",
            1,
            "dependency",
        ),
        ("area", "a-b", 2, "is no name"),
    ] {
        let run = sandbox.run(["rename", symbol, name]).exits(code);
        assert!(run.stderr.contains(says), "{run:?}");
    }
    assert_eq!([read(&sandbox, MAIN), read(&sandbox, GEO)], before);
}

#[test]
fn effects_are_traced_into_dependencies_and_a_missing_one_is_a_finding() {
    let sandbox = sandbox!(FILES);
    assert_eq!(
        sandbox.run(["effects", "main"]).exits(0).stdout,
        "fn main() ![io, net]
io
  calls report  app/src/main.sfn:3:24
  calls shout   app/src/main.sfn:4:27
  calls print   home/.sfn/cache/capsules/acme/text/1.0.0/src/mod.sfn:1:39
net, which no call in it needs
"
    );
    let trace = sandbox
        .run(["effects", "app/src/main.sfn:twin", "--json"])
        .exits(1)
        .json();
    assert_eq!(
        (
            &trace["effects"][0]["effect"],
            &trace["effects"][0]["declared"]
        ),
        (&json!("clock"), &json!(false))
    );
}
