//! `resolve`, `interface`, `why`, `graph` and `conflicts`, as people and programs read them.

use std::process::Stdio;

use serde_json::json;
use sfnd_test_support::{Run, sandbox};

use crate::{column, shop};

#[test]
fn resolve_lists_modules_and_bindings() {
    let run = shop().run([
        "resolve",
        "--require-daemon",
        "libs/money/tests/money_test.sfn",
    ]);
    let expected = "\
libs/money/tests/money_test.sfn takes 3 modules
  shop/money/format  libs/money/src/format.sfn
  shop/money/mod     libs/money/src/mod.sfn
  shop/money/rates   libs/money/src/rates.sfn
and imports 2 names
  label       fn label(cents: int) -> string  in shop/money/format
  percent_of  fn percent_of(cents: int, percent: int) -> int  in shop/money/rates
";
    assert_eq!(run.exits(0).stdout, expected);
}

#[test]
fn interface_has_declarations_in_order_and_no_bodies() {
    let sandbox = sandbox!(
        r#"
-- shapes.sfn --
export struct Square { side: int; fn area(self) -> int { return 1; } }
fn draw(shape: Square, scale: int = 1) ![io] { print("secret"); }
test "draws" ![io] { }
"#
    );
    let interface = sandbox
        .run(["interface", "--json", "--require-daemon", "shapes.sfn"])
        .json();
    let declarations = &interface["declarations"];
    assert_eq!(column(declarations, "kind"), ["struct", "function", "test"]);
    assert_eq!(
        column(&declarations[1]["parameters"], "name"),
        ["shape", "scale"]
    );
    assert_eq!(declarations[1]["effects"], json!(["io"]));
    let text = sandbox.run(["interface", "shapes.sfn"]).exits(0).stdout;
    assert!(
        text.contains("    fn area(self) -> int;\n") && !text.contains("secret"),
        "{text}"
    );
}

#[test]
fn interface_does_not_pass_off_a_broken_file_as_whole() {
    let sandbox = sandbox!("-- open.sfn --\nfn first() {\nfn second() {}\n");
    let interface = sandbox
        .run(["interface", "--json", "open.sfn"])
        .exits(1)
        .json();
    assert_eq!(column(&interface["diagnostics"], "code"), ["E0505"]);
}

#[test]
fn why_gives_a_shortest_chain() {
    let sandbox = shop();
    let entry = "app/tests/receipt_test.sfn";
    let by_slug = sandbox.run([
        "why",
        "--json",
        "--require-daemon",
        entry,
        "shop/money/rates",
    ]);
    let chain = &by_slug.exits(0).json()["chain"];
    let expected = [
        "app/tests/receipt_test",
        "shop/cart/mod",
        "shop/money/mod",
        "shop/money/rates",
    ];
    assert_eq!(column(chain, "slug"), expected);
    assert_eq!(chain[1]["line"], 2);
    let by_path = sandbox.run(["why", "--json", entry, "libs/money/src/rates.sfn"]);
    assert_eq!(&by_path.json()["chain"], chain);
    let absent = sandbox.run(["why", entry, "main"]).exits(1);
    assert!(absent.stdout.contains("is not in the source set"));
}

#[test]
fn why_takes_directories_and_capsules_for_their_nearest_module() {
    let sandbox = shop();
    let ends = |entry, module| {
        let answer = sandbox
            .run(["why", "--json", entry, module])
            .exits(0)
            .json();
        let slugs = column(&answer["chain"], "slug");
        format!("{} {}", slugs[0], slugs[slugs.len() - 1])
    };
    assert_eq!(
        ends("app/src/receipt.sfn", "libs/money"),
        "receipt shop/money/mod"
    );
    assert_eq!(ends("app/src/receipt.sfn", "shop"), "receipt shop/cart/mod");
    // Only the last file of the entry's directory has it.
    assert_eq!(
        ends("app", "app/tests"),
        "app/tests/receipt_test app/tests/receipt_test"
    );
}

#[test]
fn why_says_what_may_have_been_meant() {
    let sandbox = shop();
    let why = |entry, module| sandbox.run(["why", entry, module]).exits(1).stdout;
    for slip in ["rates", "rates.sfn", "shop/mony/rates"] {
        assert!(why("app/src/main.sfn", slip).ends_with("did you mean shop/money/rates?\n"));
    }
    assert!(!why("app/src/main.sfn", "app/tests").contains("did you mean"));
    assert_eq!(why("app/src/mian.sfn", "shop/money"), "");
}

#[test]
fn interface_takes_what_an_import_would() {
    let sandbox = shop();
    for (name, file) in [
        ("shop/cart", "libs/cart/src/mod.sfn"),
        ("shop/money/rates", "libs/money/src/rates.sfn"),
    ] {
        let by_path = sandbox.run(["interface", file]).exits(0);
        assert_eq!(sandbox.run(["interface", name]), by_path);
    }
    let absent = sandbox.run(["interface", "shop/till"]).exits(1);
    assert!(absent.stderr.contains("D0101"), "{absent:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn interface_breaks_long_lines_between_words_on_a_terminal() {
    let sandbox = sandbox!();
    let parameters = Vec::from_iter((0..12).map(|it| format!("number_{it}: int"))).join(", ");
    sandbox.write(
        "a.sfn",
        format!("fn f({parameters}) -> string {{ return \"\"; }}"),
    );
    let mut command = sandbox.command(["interface", "a.sfn"]);
    let shown = sfnd_test_support::Screen::show(&mut command, 80, 24).until(&["string;"]);
    let lines = Vec::from_iter(shown.lines().skip(1));
    assert!(lines.iter().all(|it| it.len() <= 80), "{shown}");
    assert_eq!(
        Vec::from_iter(lines.iter().map(|it| it.trim())).join(" "),
        format!("fn f({parameters}) -> string;")
    );
}

#[test]
fn affected_points_out_a_missing_path_that_reaches_nothing() {
    let sandbox = shop();
    let slip = sandbox
        .run(["affected", "lib/money/src/rates.sfn"])
        .exits(0);
    assert!(
        slip.stderr
            .contains("lib/money/src/rates.sfn does not exist")
    );
    std::fs::remove_file(sandbox.path("libs/money/src/rates.sfn")).unwrap();
    let deleted = sandbox.run(["affected", "libs/money/src/rates.sfn"]);
    assert!(!deleted.stderr.contains("does not exist"), "{deleted:?}");
}

#[test]
fn graph_by_capsule_in_each_format() {
    let sandbox = shop();
    let graph = |format| {
        sandbox
            .run(["graph", "--by", "capsule", "--format", format])
            .exits(0)
    };
    let json = graph("json").json();
    assert_eq!(
        column(&json["nodes"], "name"),
        ["shop/app", "shop/cart", "shop/catalog", "shop/money"]
    );
    let edges = json["edges"].as_array().unwrap().iter();
    let edges: Vec<_> = edges
        .map(|edge| json!([edge["from"], edge["to"]]))
        .collect();
    assert_eq!(
        json!(edges),
        json!([[0, 1], [0, 2], [0, 3], [1, 2], [1, 3]])
    );
    assert!(
        graph("dot")
            .stdout
            .contains("  n1 [label=\"shop/cart\"];\n")
    );
    assert!(graph("mermaid").stdout.contains("  n1 --> n3\n"));
}

#[cfg(unix)]
#[test]
fn a_hostile_file_name_stays_text() {
    let sandbox = sandbox!();
    sandbox.write("a\"]\u{1b}[2J<b>\\.sfn", "");
    let dot = sandbox.run(["graph"]).stdout;
    assert!(dot.contains(r#"[label="a\"]\\u{1b}[2J<b>\\"];"#), "{dot}");
    let mermaid = sandbox.run(["graph", "--format", "mermaid"]).stdout;
    assert!(
        mermaid.contains(r#"n0["a#34;#93;#27;#91;2J#60;b#62;#92;"]"#),
        "{mermaid}"
    );
    let forced = Run::of(sandbox.command(["resolve", "."]).env("CLICOLOR_FORCE", "1")).stdout;
    assert!(
        forced.contains("\u{1b}[1m") && !forced.contains("\u{1b}[2J"),
        "{forced:?}"
    );
}

#[test]
fn conflicts_finds_the_name_with_two_meanings() {
    let conflict = shop()
        .run(["conflicts", "--json", "--require-daemon"])
        .exits(0)
        .json();
    assert_eq!(conflict["name"], "label");
    assert_eq!(
        column(&conflict["meanings"], "slug"),
        ["shop/catalog/mod", "shop/money/format"]
    );
    let importers = json!(["app/src/main.sfn", "libs/money/tests/money_test.sfn"]);
    assert_eq!(conflict["meanings"][1]["imported_by"], importers);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = shop();
    for command in ["resolve", "interface", "graph", "conflicts"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command([command, "."]);
        let run = Run::of(command.stdout(writer).stderr(Stdio::piped())).exits(0);
        assert_eq!(run.stderr, "");
    }
}
