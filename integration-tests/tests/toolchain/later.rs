//! Builds with an `sfn` that is later than 0.10, in a directory that does not name its version.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP};

fn shop_with(version: &str) -> Project {
    let project = Project::new(SHOP);
    fs::write(project.tool("version"), version).unwrap();
    project
}

fn is_handed_over(run: &Run) -> bool {
    run.stdout.contains("the stand-in was handed")
}

#[test]
fn a_key_that_could_change_the_build_hands_it_over() {
    for (version, lines, key) in [
        ("0.99.0", "lto = true", Some("build.lto")),
        ("0.12.0", "[profile.release]\nlevel = 3", Some("profile")),
        (
            "0.99.0",
            "[dev-dependencies]\nx = { path = '../x' }",
            Some("dev-dependencies.x.path"),
        ),
        (
            "0.99.0",
            "[tool.other]\nwidth = 3\n[targets.riscv]\ncc = 'x'",
            None,
        ),
        ("0.10.4", "lto = true", None),
    ] {
        let project = shop_with(version);
        project.edit(
            "capsule.toml",
            "\"binary\"",
            &format!("\"binary\"\n{lines}"),
        );
        for command in ["build", "test"] {
            let run = project.sfnd(command).exits(0);
            assert_eq!(is_handed_over(&run), key.is_some(), "{lines}: {run:?}");
            let is_said = |key| run.stderr.contains(&format!("`{key}` in capsule.toml"));
            assert!(key.is_none_or(is_said), "{run:?}");
        }
    }
}

#[test]
fn the_version_that_sfn_gives_decides_the_rules() {
    for (version, is_refused) in [("0.10.4", false), ("0.12.0", true)] {
        let project = shop_with(version);
        project.edit(
            "capsule.toml",
            "[build]",
            "[capabilities]\nrequired = []\n[build]",
        );
        project.edit(
            "tests/rates_test.sfn",
            "test ",
            "fn noisy() ![io] { return 0; }\ntest ",
        );
        let run = project.sfnd("test tests/rates_test.sfn");
        assert_eq!(format!("{run:?}").contains("E0403"), is_refused, "{run:?}");
    }
}

/// The stand-in passes over any line that starts with `extern`.
#[test]
fn later_syntax_stops_no_build() {
    for (version, line) in [
        ("0.12.0", "extern fn report(count: i32, ...) -> i32 ![io];"),
        ("0.99.0", "extern union Word { low: u8; all: u32; }"),
    ] {
        let project = shop_with(version);
        project.edit("src/rates.sfn", "fn unused", &format!("{line}\nfn unused"));
        let run = project.sfnd("run").exits(0);
        assert_eq!(run.stdout, "123\n", "{run:?}");
        assert_eq!(run.stderr.contains("D0205"), version == "0.99.0", "{run:?}");
        assert!(!is_handed_over(&project.sfnd("test").exits(0)));
    }
}

#[test]
fn the_libraries_of_a_dependency_are_said_to_be_ignored() {
    let project = shop_with("0.12.0");
    project.write(
        "capsules/acme/zip/capsule.toml",
        "[capsule]\nname = 'acme/zip'\n[build]\nlink-libs = ['z']\n",
    );
    project.write(
        "capsules/acme/zip/src/mod.sfn",
        "export fn level() -> int { return 9; }\n",
    );
    project.write(
        "src/main.sfn",
        "import { level } from \"acme/zip\";\nfn main() ![io] { print(\"${level()}\"); }\n",
    );
    project.edit(
        "capsule.toml",
        "[build]",
        "[dependencies]\n'acme/zip' = '*'\n[build]",
    );
    assert!(
        project
            .sfnd("build")
            .exits(0)
            .stderr
            .contains("warning[E0627]")
    );
    project.edit("capsule.toml", "[build]", "[build]\nlink-libs = ['z']");
    assert!(!project.sfnd("build").exits(0).stderr.contains("E0627"));
}
