//! A name means what its import says.

use serde_json::json;
use sfnd_test_support::sandbox;

use crate::{codes, column, resolve, shop};

#[test]
fn one_name_keeps_two_meanings_in_one_query() {
    let arguments = [
        "resolve",
        "--json",
        "--require-daemon",
        "app/src/main.sfn",
        "app/src/receipt.sfn",
    ];
    let lines = shop().run(arguments).exits(0).json_lines();
    let meanings: Vec<_> = (lines.iter())
        .flat_map(|line| line["bindings"].as_array().unwrap())
        .filter(|binding| binding["name"] == "label")
        .map(|binding| json!([binding["module"], binding["signature"]]))
        .collect();
    let money = json!(["shop/money/format", "fn label(cents: int) -> string"]);
    let catalog = json!([
        "shop/catalog/mod",
        "fn label(item: Product, quantity: int) -> string"
    ]);
    assert_eq!(meanings, [money, catalog]);
}

#[test]
fn a_binding_is_followed_through_every_renaming() {
    let sandbox = sandbox!(
        r#"
-- main.sfn --
import { third as fourth } from "./outer";
import { sleep } from "time";
-- outer.sfn --
export { second as third } from "./inner";
-- inner.sfn --
fn first(times: int) ![io, clock] {}
export { first as second };
"#
    );
    let resolved = resolve(&sandbox, "check", "main.sfn");
    let expected = json!({
        "name": "fourth", "from": "./outer", "module": "inner", "path": "inner.sfn", "symbol": "first",
        "kind": "function", "signature": "fn first(times: int) ![io, clock]", "effects": ["io", "clock"],
    });
    assert_eq!(resolved["bindings"][0], expected);
    assert_eq!(column(&resolved["bindings"], "module"), ["inner", "-"]);
    assert!(codes(&resolved).is_empty());
}

#[test]
fn a_circle_of_reexports_binds_nothing() {
    let sandbox = sandbox!(
        r#"
-- main.sfn --
import { a } from "./one";
-- one.sfn --
export { b as a } from "./two";
-- two.sfn --
export { c as b } from "./three";
export { c } from "./three";
-- three.sfn --
export { c } from "./two";
"#
    );
    assert_eq!(codes(&resolve(&sandbox, "check", "main.sfn")), ["E0431"]);
}

#[test]
fn one_local_name_for_two_things_is_pointed_out() {
    let sandbox = sandbox!(
        r#"
-- main.sfn --
import { get } from "./a";
import { get } from "./barrel";
import { get } from "./b";
-- barrel.sfn --
export { get } from "./a";
-- a.sfn --
export fn get() {}
-- b.sfn --
export fn get() {}
"#
    );
    let resolved = resolve(&sandbox, "check", "main.sfn");
    assert_eq!(codes(&resolved), ["D0111"]);
    assert_eq!(resolved["diagnostics"][0]["line"], 3);
}

#[test]
fn a_faulty_import_is_an_error_only_if_sfn_refuses_the_program() {
    let sandbox = sandbox!(
        r#"
-- a.sfn --
import { two } from "./b";
export fn one() -> int { return two(); }
-- b.sfn --
export fn two() -> int { return 2; }
export struct Point { x: int; }
let HIDDEN: int = 5;
-- c.sfn --
-- back.sfn --
import {} from "./main";
export fn three() {}
-- namesake.sfn --
export fn two() -> int { return 0; }
"#
    );
    let load_b = "import {} from \"./b\";";
    let cases = [
        ("import { stale } from \"./back\";", "", "", Some("warning")),
        ("import { threee } from \"./back\";", "", "", Some("error")),
        (
            "import { two } from \"./a\";",
            "import {} from \"./namesake\";",
            "two();",
            Some("warning"),
        ),
        (
            "import { two } from \"./c\";",
            load_b,
            "two();",
            Some("error"),
        ),
        ("import { two } from \"./c\";", load_b, "", Some("warning")),
        ("import { two } from \"./c\";", "", "", Some("error")),
        (
            "import { Point } from \"./c\";",
            load_b,
            "let p = Point { x: 1 };",
            Some("warning"),
        ),
        ("import { HIDDEN } from \"./b\";", "", "", Some("error")),
        ("import { two } from \"./a\";", "", "two();", Some("error")),
        (
            "import { two } from \"./a\";",
            load_b,
            "two();",
            Some("warning"),
        ),
        (
            "import { Point } from \"acme/gone\";",
            "",
            "let p = Point { x: 1 };",
            Some("error"),
        ),
        (
            "import { Point } from \"acme/gone\";",
            "",
            "",
            Some("warning"),
        ),
        (
            "import { nothing } from \"strings\";",
            "",
            "nothing();",
            Some("error"),
        ),
        (
            "import { substring } from \"strings\";",
            "",
            "substring(\"\", 0, 0);",
            None,
        ),
        ("export { one } from \"./gone\";", "", "", Some("warning")),
    ];
    for (import, other, body, expected) in cases {
        sandbox.write(
            "main.sfn",
            format!("{import}\n{other}\nfn main() {{ {body} }}\n"),
        );
        let report = sandbox
            .run(["check", "--json", "--require-daemon", "main.sfn"])
            .json();
        let severities = column(&report["events"], "severity");
        assert_eq!(
            severities,
            Vec::from_iter(expected),
            "{import} {other} {body}"
        );
    }
}
