//! Trees as people really have them: with Latin-1 in their files, and hidden entries among them.

use std::fs;

use sfnd_test_support::Txtar;

use crate::project::{Project, SHOP, summary};

fn prepend(project: &Project, file: &str, line: &[u8]) -> Vec<u8> {
    let bytes = [line, &fs::read(project.path(file)).unwrap()].concat();
    project.write(file, &bytes);
    bytes
}

#[test]
fn latin_1_is_checked_and_reaches_the_compiler_as_it_was_saved() {
    let project = Project::new(SHOP);
    prepend(&project, "capsule.toml", b"# Andr\xe9\n");
    let saved = prepend(&project, "src/rates.sfn", b"// \xa9 Andr\xe9\n");
    project.sfnd("check src").exits(0);
    assert_eq!(project.output(), "123");
    project.sfnd("run --whole-modules").exits(0);
    assert_eq!(fs::read(project.tool("given-rates")).unwrap(), saved);
}

#[test]
fn a_finding_after_such_a_byte_keeps_its_column() {
    let project = Project::new("");
    let column = |word: &[u8]| {
        project.write(
            "a.sfn",
            [b"fn f() { let _s = \"", word, b"\"; g(); }\n"].concat(),
        );
        let report = project.sfnd("check --json a.sfn").exits(1).json();
        report["events"][0]["primary"]["column"].as_u64().unwrap()
    };
    assert_eq!(column(b"d\xe9j\xe0\xa0\xab"), column(b"deja <"));
}

#[test]
fn such_a_byte_in_code_is_named() {
    let project = Project::new("");
    project.write("a.sfn", b"fn f() { let _n = 1\xa0+ 2; }\n");
    let said = project.sfnd("check a.sfn").exits(1).stderr;
    assert!(said.contains("found a byte that is not UTF-8"), "{said}");
}

#[test]
fn no_walk_takes_a_hidden_entry() {
    let project = Project::new(SHOP);
    let sidecar = b"\0\x05\x16\x07\0\x02\0\0\xff\xfe";
    for file in ["src/._main.sfn", "tests/._cart_test.sfn"] {
        project.write(file, sidecar);
    }
    fs::write(project.tool("../runtime/sfn/._io.sfn"), sidecar).unwrap();
    project.write(
        ".worktrees/wip/tests/b_test.sfn",
        "test \"t\" { assert later() == 1; }\n",
    );
    project.write(
        "workspace.toml",
        "[workspace]\nmembers = [\".\", \"parts/*\"]\n",
    );
    project.write(
        "parts/.old/capsule.toml",
        "[capsule]\nname = \"acme/shop\"\n",
    );
    project.sfnd("check --allow-bare-assert .").exits(0);
    project.sfnd("build").exits(0);
    assert_eq!(
        summary(&project.sfnd("test --json .").exits(0))["passed"],
        3
    );
}

#[test]
fn one_that_is_named_or_imported_counts() {
    let project = Project::new(SHOP);
    fs::create_dir(project.path("src/.made")).unwrap();
    fs::rename(
        project.path("src/rates.sfn"),
        project.path("src/.made/rates.sfn"),
    )
    .unwrap();
    project.edit("src/cart.sfn", "./rates", "./.made/rates");
    assert_eq!(project.output(), "123");
    project.sfnd("build").exits(0);
    project.write(".scratch/a.sfn", "fn f() { g(); }\n");
    project.sfnd("check .scratch").exits(1);
}

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn a_real_program_keeps_the_bytes_of_its_strings() {
    let project = Project::with_real_toolchain(&Txtar::parse(SHOP));
    project.write(
        "src/names.sfn",
        b"// Andr\xe9\nlet NAME: string = \"caf\xe9\";\nexport { NAME };\n",
    );
    project.write(
        "src/main.sfn",
        b"import { NAME } from \"./names\";\nfn main() ![io] { print(NAME + \" \xa3\"); }\n",
    );
    assert_eq!(
        project.command("run").output().unwrap().stdout,
        b"caf\xe9 \xa3\n"
    );

    project.write(
        "tests/names_test.sfn",
        b"import { NAME } from \"../src/names\";\n\
          test \"d\xe9j\xe0 vu\" { let same = \"caf\xe9\"; assert NAME == same; }\n\
          test \"other\" { let other = \"caf\xe8\"; assert NAME == other; }\n",
    );
    let summary = summary(&project.sfnd("test --json tests/names_test.sfn").exits(1));
    assert_eq!([&summary["passed"], &summary["failed"]], [1, 1]);
}
