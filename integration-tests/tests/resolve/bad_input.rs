//! Bad input is named with its file, its line and a remedy, and spoils only the entries it reaches.

use serde_json::{Value, json};
use sfnd_test_support::{Sandbox, sandbox};

use crate::{codes, column, resolve, shop, slugs};

const MAIN: &str = "app/src/main.sfn";
const BYSTANDER: &str = "libs/money/tests/money_test.sfn";

/// Resolves an entry beside one that must stay whole, and gives its one error.
#[track_caller]
fn only_error(sandbox: &Sandbox, entry: &str) -> Value {
    let run = sandbox
        .run(["resolve", "--json", "--require-daemon", entry, BYSTANDER])
        .exits(1);
    let [spoilt, bystander] = &run.json_lines()[..] else {
        panic!("{run:?}");
    };
    let errors = |line: &Value| -> Vec<Value> {
        let diagnostics = line["diagnostics"].as_array().unwrap().iter();
        diagnostics
            .filter(|it| it["severity"] == "error")
            .cloned()
            .collect()
    };
    assert_eq!((slugs(bystander).len(), errors(bystander)), (3, vec![]));
    let [error] = &errors(spoilt)[..] else {
        panic!("{spoilt}");
    };
    assert!(error["help"].is_string(), "{error}");
    json!([error["code"], error["file"], error["line"]])
}

#[test]
fn a_missing_entry() {
    assert_eq!(
        only_error(&shop(), "app/absent.sfn"),
        json!(["D0101", "app/absent.sfn", null])
    );
}

#[test]
fn an_entry_that_is_no_source() {
    assert_eq!(
        only_error(&shop(), "workspace.toml"),
        json!(["D0101", "workspace.toml", null])
    );
}

#[test]
fn a_missing_module_leaves_the_rest_of_the_set() {
    let sandbox = shop();
    sandbox.write(
        "app/src/receipt.sfn",
        "export fn describe() {}\nimport { x } from \"./gone\";",
    );
    assert_eq!(
        only_error(&sandbox, MAIN),
        json!(["E0430", "app/src/receipt.sfn", 2])
    );
    assert!(slugs(&resolve(&sandbox, "check", MAIN)).contains(&"shop/cart/mod"));
}

#[test]
fn a_specifier_that_no_file_could_have() {
    let sandbox = shop();
    for name in ["x".repeat(5000), "a\0b".to_owned()] {
        sandbox.write(MAIN, format!("import {{}} from \"./{name}\";"));
        assert_eq!(only_error(&sandbox, MAIN), json!(["E0430", MAIN, 1]));
    }
}

#[test]
fn a_misspelt_capsule_gets_a_suggestion() {
    let sandbox = shop();
    sandbox.write(MAIN, "\nimport { label } from \"shop/mony\";");
    assert_eq!(only_error(&sandbox, MAIN), json!(["D0104", MAIN, 2]));
    let help = &resolve(&sandbox, "check", MAIN)["diagnostics"][0]["help"];
    assert_eq!(help, "did you mean `shop/money`?");
}

#[test]
fn a_broken_manifest() {
    let sandbox = shop();
    sandbox.write(
        "app/capsule.toml",
        "[capsule]\nname = \"shop/app\"\n[build\n",
    );
    assert_eq!(
        only_error(&sandbox, MAIN),
        json!(["D0103", "app/capsule.toml", 3])
    );
    sandbox.write("app/capsule.toml", "[capabilities]\nrequired = \"io\"\n");
    assert_eq!(
        only_error(&sandbox, MAIN),
        json!(["D0103", "app/capsule.toml", 2])
    );
}

#[test]
fn slips_in_a_manifest_that_still_reads() {
    let sandbox = shop();
    let findings = |file: &str, old: &str, new: &str| {
        let text = std::fs::read_to_string(sandbox.path(file)).unwrap();
        sandbox.write(file, text.replacen(old, new, 1));
        let resolved = resolve(&sandbox, "check", MAIN);
        sandbox.write(file, text);
        let all = resolved["diagnostics"].as_array().unwrap().iter();
        let of_file = all.filter(|it| it["file"] == file);
        let describe = |it: &serde_json::Value| {
            format!(
                "{} {} {} {}",
                it["severity"], it["line"], it["message"], it["help"]
            )
        };
        Vec::from_iter(of_file.map(describe))
            .join("\n")
            .replace('"', "")
    };
    let app = "app/capsule.toml";
    assert_eq!(
        findings(app, "[dependencies]", "[dependancies]"),
        "warning 5 `dependancies` means nothing here, and is ignored did you mean `dependencies`?"
    );
    assert!(findings(app, "required", "requires").ends_with("`required`?"));
    assert!(findings("workspace.toml", "members", "member").ends_with("`members`?"));
    assert!(findings(app, "main.sfn", "mian.sfn").starts_with("warning 15 the entry `src/mian"));
    assert!(findings(app, "binary", "binray").starts_with("warning 14 `binray` is not a kind"));
    assert_eq!(findings(app, "kind", "kinds = 1\nlicense = 2\nkind"), "");
    assert!(findings(app, "\"shop/cart\"", "shop/cart").contains("needs quotes"));
    assert!(!findings(app, "[build]", "[build").contains("needs quotes"));
}

#[test]
fn a_capsule_without_its_root_module_is_told_which_file_it_lacks() {
    let sandbox = shop();
    std::fs::remove_file(sandbox.path("libs/cart/src/mod.sfn")).unwrap();
    let resolved = resolve(&sandbox, "check", "app/src/receipt.sfn");
    let help = column(&resolved["diagnostics"], "help");
    assert!(help[0].contains("has no `src/mod.sfn`"), "{help:?}");
}

#[test]
fn a_dependency_with_a_broken_manifest_is_named_as_the_cause() {
    let sandbox = shop();
    sandbox.write("libs/cart/capsule.toml", "name = ");
    let resolved = resolve(&sandbox, "check", "app/src/receipt.sfn");
    assert_eq!(codes(&resolved), ["D0104", "D0103"]);
    assert!(
        resolved["diagnostics"][0]["help"]
            .as_str()
            .unwrap()
            .contains("libs/cart/capsule.toml")
    );
}

#[test]
fn a_syntax_error_hides_no_import() {
    let sandbox = shop();
    sandbox.write(
        MAIN,
        "\nfn main() {\nimport { label } from \"shop/money\";\n",
    );
    let resolved = resolve(&sandbox, "check", MAIN);
    assert_eq!(
        (slugs(&resolved).is_empty(), codes(&resolved)[0]),
        (false, "E0505")
    );
}

#[test]
fn a_misspelt_kind_is_pointed_out() {
    let sandbox = shop();
    sandbox.write(
        "app/capsule.toml",
        "[capsule]\nname = 'shop/app'\n[build]\nkind = 'Binary'\n",
    );
    let resolved = resolve(&sandbox, "check", MAIN);
    assert_eq!(codes(&resolved), ["D0103"]);
    assert_eq!(resolved["diagnostics"][0]["line"], 4);
}

#[test]
fn bytes_that_are_not_text() {
    let sandbox = shop();
    sandbox.write("app/src/receipt.sfn", b"\n\n// caf\xe9\0\n");
    assert_eq!(
        only_error(&sandbox, MAIN),
        json!(["D0102", "app/src/receipt.sfn", 3])
    );
}

#[test]
fn a_file_past_the_size_limit() {
    let sandbox = shop();
    let file = std::fs::File::create(sandbox.path("app/src/receipt.sfn")).unwrap();
    file.set_len(1 << 30).unwrap();
    assert_eq!(
        only_error(&sandbox, MAIN),
        json!(["D0101", "app/src/receipt.sfn", null])
    );
}

#[test]
fn a_name_cannot_lead_out_of_its_capsule() {
    let sandbox = shop();
    sandbox.write(
        MAIN,
        "import { total } from \"shop/money/../../cart/src/mod\";",
    );
    assert_eq!(only_error(&sandbox, MAIN), json!(["E0430", MAIN, 1]));
}

#[test]
fn implicit_providers_may_not_clash_or_depend_in_a_circle() {
    let sandbox =
        sandbox!("-- workspace.toml --\n[workspace]\nmembers = ['a', 'b']\n-- main.sfn --\n");
    let provider = |name: &str, dependencies: &str| {
        let build = "[build]\nimplicit = true\nentry = 'src/mod.sfn'";
        let manifest =
            format!("[capsule]\nname = 'acme/{name}'\n{build}\n[dependencies]\n{dependencies}");
        sandbox.write(format!("{name}/capsule.toml"), manifest);
        sandbox.write(format!("{name}/src/mod.sfn"), "export fn one() {}");
    };
    provider("a", "'acme/b' = '*'");
    provider("b", "");
    assert_eq!(codes(&resolve(&sandbox, "check", "main.sfn")), ["D0110"]);
    provider("b", "'acme/a' = '*'");
    assert_eq!(
        codes(&resolve(&sandbox, "check", "main.sfn")),
        ["D0108", "D0110"]
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_file_that_links_to_itself() {
        let sandbox = shop();
        std::fs::remove_file(sandbox.path("app/src/receipt.sfn")).unwrap();
        symlink("receipt.sfn", sandbox.path("app/src/receipt.sfn")).unwrap();
        assert_eq!(
            only_error(&sandbox, MAIN),
            json!(["D0101", "app/src/receipt.sfn", null])
        );
    }

    #[test]
    fn imports_that_go_round_a_linked_directory() {
        let sandbox = shop();
        symlink(".", sandbox.path("app/src/again")).unwrap();
        sandbox.write(MAIN, "import {} from \"./again/main\";");
        assert_eq!(
            only_error(&sandbox, MAIN),
            json!(["D0101", "app/src/again/again/main.sfn", null])
        );
    }

    #[test]
    fn a_walk_skips_loops_and_editors_locks() {
        let sandbox = shop();
        symlink("..", sandbox.path("app/src/up")).unwrap();
        symlink("someone@somewhere.1", sandbox.path("app/src/.#main.sfn")).unwrap();
        let lines = sandbox
            .run(["resolve", "--json", "app/src"])
            .exits(0)
            .json_lines();
        assert_eq!(
            crate::column(&lines.into(), "entry"),
            [MAIN, "app/src/receipt.sfn"]
        );
    }

    #[test]
    fn a_named_pipe_is_not_waited_on() {
        let sandbox = shop();
        let pipe = sandbox.path("app/pipe.sfn");
        assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
        assert_eq!(
            only_error(&sandbox, "app/pipe.sfn"),
            json!(["D0101", "app/pipe.sfn", null])
        );
    }
}
