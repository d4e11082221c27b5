//! `--fix` and `--diff`, and the three ways to allow a finding.

use std::fs;

use sfnd_test_support::{Sandbox, sandbox};

use crate::{check, with_main};

const LIBRARY: &str = "export fn ring() ![io] { print(\"ring\"); }\n\
    export fn double(n: int) -> int { return n * 2; }\n\
    export fn spare() { }\n";

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path(path)).unwrap()
}

#[test]
fn fixes_repeat_to_a_fixed_point_and_keep_comments_and_line_ends() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let sandbox = with_main(&saved(
        "import { spare, /* kept */ ring } from \"./lib\";\n\
         fn inner() { ring(); } // café\n\
         fn outer() { inner(); }\n\
         fn count() -> int { let n = 1; n = double(n); return n.double(); }\n",
    ));
    sandbox.write("lib.sfn", LIBRARY);
    let run = check(&sandbox, &["--fix"]).exits(0);
    assert_eq!(run.stdout, "checked 2 files: no errors\n");
    let fixed = "import {  /* kept */ ring, double } from \"./lib\";\n\
         fn inner() ![io] { ring(); } // café\n\
         fn outer() ![io] { inner(); }\n\
         fn count() -> int { let mut n = 1; n = double(n); return double(n); }\n";
    assert_eq!(read(&sandbox, "main.sfn"), saved(fixed));
}

#[test]
fn a_diff_changes_nothing_and_a_guess_is_no_fix() {
    let source = "import { spare } from \"./lib\";\nimport { duble } from \"./lib\";\nlet text = \"{{ text }}\";\n";
    let sandbox = with_main(source);
    sandbox.write("lib.sfn", LIBRARY);
    let run = check(&sandbox, &["--diff"]).exits(1);
    let changed = Vec::from_iter(run.stdout.lines().filter(|it| it.starts_with(['-', '+'])));
    assert_eq!(
        changed,
        [
            "--- a/main.sfn",
            "+++ b/main.sfn",
            "-import { spare } from \"./lib\";"
        ]
    );
    assert_eq!(read(&sandbox, "main.sfn"), source);
}

#[cfg(target_os = "linux")]
#[test]
fn a_diff_on_a_terminal_controls_nothing() {
    let sandbox = with_main("import { spare } from \"./lib\";\n// \u{1b}[2J cleared\n");
    sandbox.write("lib.sfn", LIBRARY);
    let screen = sfnd_test_support::Screen::show(&mut sandbox.command(["check", "--diff"]), 80, 24);
    let shown = screen.until(&["would fix"]);
    assert!(shown.contains("-import { spare }"), "{shown}");
    assert!(shown.contains("[2J cleared"), "{shown}");
}

#[test]
fn a_missing_import_names_its_module_and_gets_a_statement_of_its_own() {
    let sandbox = with_main(
        "import { four } from \"./deep/four\";\nfn eight() -> int { return double(four()); }\n",
    );
    sandbox.write(
        "deep/four.sfn",
        "import { double } from \"../lib\";\nexport fn four() -> int { return double(2); }\n",
    );
    sandbox.write("lib.sfn", LIBRARY);
    assert!(
        check(&sandbox, &[])
            .exits(1)
            .stderr
            .contains("`./lib.sfn` declares it")
    );
    check(&sandbox, &["--fix"]).exits(0);
    assert!(
        read(&sandbox, "main.sfn")
            .starts_with("import { double } from \"./lib\";\nimport { four }")
    );
}

#[test]
fn an_undeclared_dependency_is_added_to_the_manifest() {
    let sandbox = sandbox!();
    sandbox.write(
        "workspace.toml",
        "[workspace]\nmembers = [\"app\", \"lib\"]\n",
    );
    sandbox.write("lib/capsule.toml", "[capsule]\nname = \"demo/lib\"\n");
    sandbox.write("lib/src/mod.sfn", LIBRARY);
    let manifest = "[capsule]\r\nname = \"demo/app\" # ours\r\n";
    sandbox.write("app/capsule.toml", manifest);
    sandbox.write("app/src/mod.sfn", "export { double } from \"demo/lib\";\n");
    check(&sandbox, &["--fix", "--deny-warnings"]).exits(0);
    let added = format!("{manifest}\r\n[dependencies]\r\n\"demo/lib\" = \"*\"\r\n");
    assert_eq!(read(&sandbox, "app/capsule.toml"), added);
}

#[cfg(unix)]
#[test]
fn a_file_outside_the_named_paths_is_left_alone() {
    let (sandbox, source) = (sandbox!(), "export fn ring() { print(\"ring\"); }\n");
    sandbox.write("other/lib.sfn", source);
    sandbox.write("src/main.sfn", "export { ring } from \"../other/lib\";\n");
    std::os::unix::fs::symlink("../other/lib.sfn", sandbox.path("src/link.sfn")).unwrap();
    check(&sandbox, &["--fix", "src"]).exits(1);
    assert_eq!(read(&sandbox, "other/lib.sfn"), source);
}

#[test]
fn a_finding_of_ours_is_allowed_by_a_flag_a_manifest_or_a_comment() {
    let program = |above: &str, after: &str| {
        format!("fn f(text: string) {{\n{above}\n    if text {{ }} {after}\n}}\n")
    };
    let sandbox = with_main(&program("", ""));
    check(&sandbox, &[]).exits(1);
    check(&sandbox, &["--allow", "d0309"]).exits(0);
    check(&sandbox, &["--allow", "D9999"]).exits(2);
    for (above, after, exit_code) in [
        ("    // sfnd: allow D0306, D0309: it is meant", "", 0),
        ("", "// sfnd: allow D0309", 0),
        ("", "// sfnd: allow D0306", 1),
        ("    let n = 1; // sfnd: allow D0309", "", 1),
        ("", "let s = \"// sfnd: allow D0309\";", 1),
    ] {
        sandbox.write("main.sfn", program(above, after));
        check(&sandbox, &[]).exits(exit_code);
    }
    sandbox.write(
        "capsule.toml",
        "[tool.sfnd]\nallow = [\"D0309\", \"E0014\"]\n",
    );
    check(&sandbox, &[]).exits(0);
    sandbox.write("main.sfn", "let n = nothing;\n");
    check(&sandbox, &[]).exits(1);
}

#[test]
fn a_private_name_is_a_warning_and_a_foreign_capsule_gives_no_error_of_ours() {
    let sandbox = sandbox!();
    sandbox.write(
        "capsule.toml",
        "[capsule]\nname = \"demo/app\"\n[dependencies]\n\"demo/lib\" = \"1.0.0\"\n",
    );
    sandbox.write(
        "src/main.sfn",
        "import { hidden } from \"demo/lib\";\nfn main() { hidden(\"a\"); }\n",
    );
    let cached = "home/.sfn/cache/capsules/demo/lib/1.0.0";
    sandbox.write(
        format!("{cached}/capsule.toml"),
        "[capsule]\nname = \"demo/lib\"\n",
    );
    sandbox.write(
        format!("{cached}/src/mod.sfn"),
        "fn hidden(text: string) { if text { } }\nexport fn shown() { }\n",
    );
    let run = check(&sandbox, &["src"]).exits(0);
    assert!(run.stderr.contains("warning[D0112]"), "{}", run.stderr);
}
