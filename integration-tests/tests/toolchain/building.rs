//! Where `build` puts things, and what `build` and `run` accept.

use std::fs;
use std::os::unix::fs::MetadataExt;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP};

const WORKSPACE: &str = r#"
-- workspace.toml --
[workspace]
members = ["app", "lib"]
-- app/capsule.toml --
[capsule]
name = "acme/app"
[dependencies]
"acme/lib" = "*"
[build]
kind = "binary"
-- app/src/main.sfn --
import { two } from "acme/lib";
fn main() ![io] { print("${two()}"); }
-- lib/capsule.toml --
[capsule]
name = "acme/lib"
[build]
kind = "library"
entry = "src/mod.sfn"
-- lib/src/mod.sfn --
import { one } from "./one";
export fn two() -> int { return one() + 1; }
-- lib/src/one.sfn --
export fn one() -> int { return 1; }
"#;

#[test]
fn outputs_go_where_sfn_puts_them() {
    let project = Project::new(WORKSPACE);
    for (arguments, output) in [
        ("build -p app", "build/capsules/acme/app/bin/app"),
        (
            "build -p lib/capsule.toml",
            "build/capsules/acme/lib/obj/mod.o",
        ),
        ("build app/src/main.sfn", "build/sailfin/program"),
        ("build -p app -o deep/er/app", "deep/er/app"),
        ("build -p app --work-dir work", "work/native/sailfin"),
    ] {
        assert_eq!(
            project.sfnd(arguments).exits(0).stdout,
            format!("built: {output}\n")
        );
        assert!(project.path(output).is_file());
    }
    assert_eq!(project.sfnd("run deep/er/app").exits(0).stdout, "2\n");
    assert!(
        project
            .path("build/capsules/acme/app/manifest.json")
            .is_file()
    );
}

#[test]
fn a_bare_build_takes_every_member_and_goes_on_past_a_failure() {
    let project = Project::new(WORKSPACE);
    assert_eq!(
        project
            .sfnd("build")
            .exits(0)
            .stdout
            .matches("built: ")
            .count(),
        2
    );
    project.edit("app/src/main.sfn", "{two()}", "{three()}");
    assert!(
        project
            .sfnd("build")
            .exits(1)
            .stdout
            .ends_with("built: build/capsules/acme/lib/obj/mod.o\n")
    );
    project.sfnd("build -o one").exits(2);
}

#[test]
fn an_error_anywhere_in_a_library_fails_it() {
    let project = Project::new(WORKSPACE);
    project.edit("lib/src/one.sfn", "return 1", "return nothing()");
    assert!(
        project
            .sfnd("build -p lib")
            .exits(1)
            .stderr
            .contains("lib/src/one.sfn")
    );
}

#[test]
fn the_json_report_names_files_that_exist() {
    let project = Project::new(WORKSPACE);
    project.sfnd("build -p app").exits(0);
    let report = project.sfnd("build -p app --json").exits(0).json();
    assert_eq!(report["input"], "app/src/main.sfn");
    assert_eq!(report["cache"]["hit_rate"].as_f64(), Some(1.0));
    let expected = [
        "build/capsules/acme/lib/ir/mod.ll",
        "build/capsules/acme/lib/ir/one.ll",
    ];
    assert_eq!(report["deps"]["ll_paths"], serde_json::json!(expected));
    assert!(expected.iter().all(|path| project.path(path).is_file()));
}

#[test]
fn the_report_and_the_manifest_have_their_fields_in_the_order_of_sfn() {
    let project = Project::new(WORKSPACE);
    let keys = |json: &str| {
        let named = json
            .split("\":")
            .filter_map(|it| Some(it.rsplit_once('"')?.1));
        Vec::from_iter(named.filter(|it| it.starts_with(char::is_alphabetic))).join(" ")
    };
    project.sfnd("build -p lib").exits(0);
    let report = project.sfnd("build -p lib --json").exits(0).stdout;
    assert_eq!(
        keys(&report),
        "schema_version command input out kind exit_code compiler_version cache hits misses stores \
         invalid_keys copy_failures root enabled hit_rate deps count ll_paths diagnostics"
    );
    assert!(report.contains(r#""hit_rate":1.0000}"#), "{report}");
    assert_eq!(
        keys(&fs::read_to_string(project.path("build/capsules/acme/lib/manifest.json")).unwrap()),
        "schema_version capsule version kind compiler_version entry out deps count ll_paths \
         modules slug ir_path cache_key"
    );
}

#[test]
fn the_manifest_and_the_stamp_follow_a_change_that_leaves_the_program_alone() {
    let project = Project::new(SHOP);
    project.edit("capsule.toml", "acme/shop", "sfn/compiler");
    project.sfnd("build").exits(0);
    project.edit("capsule.toml", "1.2.3", "1.2.4");
    for (file, version) in [
        ("build/capsules/sfn/compiler/manifest.json", "\"1.2.4\""),
        ("build/native/.build-stamp", "1.2.4"),
    ] {
        let says_it = || {
            project.sfnd("build").exits(0);
            fs::read_to_string(project.path(file))
                .unwrap()
                .contains(version)
        };
        assert!(says_it(), "{file}");
        fs::remove_file(project.path(file)).unwrap();
        assert!(says_it(), "{file}");
    }
}

#[test]
fn an_output_is_written_only_if_it_is_not_what_it_should_be() {
    let project = Project::new(SHOP);
    let build = || {
        project.sfnd("build -o shop").exits(0);
        (
            fs::metadata(project.path("shop")).unwrap().ino(),
            fs::read(project.path("shop")).unwrap(),
        )
    };
    let first = build();
    assert_eq!(build(), first);
    project.write("shop", vec![b'x'; first.1.len()]);
    assert_eq!(build().1, first.1);
    fs::remove_file(project.path("shop")).unwrap();
    assert_eq!(build().1, first.1);
}

#[test]
fn no_cache_keeps_nothing_and_clean_runs_everything() {
    let project = Project::new(SHOP);
    project.sfnd("build --no-cache").exits(0);
    assert_eq!(project.sfnd("cache --json").json()["results"], 0);
    for _ in 0..2 {
        project.actions();
        project.sfnd("build --clean").exits(0);
        assert!(
            project
                .actions()
                .contains(&"lower runtime/prelude".to_owned())
        );
    }
    project.sfnd("build").exits(0);
    assert_eq!(project.actions(), [""; 0]);
}

#[test]
fn run_takes_only_what_is_imported_and_gives_the_programs_exit_code() {
    let project = Project::new(SHOP);
    project.write("src/stray.sfn", "gibberish\n");
    assert_eq!(project.output(), "123");
    project.sfnd("build").exits(1);
    project.write("fails.sfn", "fn main() { assert 1 == 2; }\n");
    project.sfnd("run fails.sfn").exits(1);
}

#[test]
fn what_cannot_be_built_or_run_is_said() {
    let project = Project::new(WORKSPACE);
    assert!(
        project
            .sfnd("run")
            .exits(2)
            .stderr
            .contains("nothing to run")
    );
    let in_library = Run::of(project.command("run").current_dir(project.path("lib")));
    assert!(in_library.exits(2).stderr.contains("only a binary"));
    assert!(
        project
            .sfnd("build -p app/src")
            .exits(1)
            .stderr
            .contains("capsule.toml")
    );
    assert!(
        project
            .sfnd("build gone.sfn")
            .exits(1)
            .stderr
            .contains("gone.sfn")
    );
    assert!(
        project
            .sfnd("build -p app -o app/src/main.sfn")
            .exits(2)
            .stderr
            .contains("overwrite")
    );
    assert!(
        Project::new("")
            .sfnd("build")
            .exits(2)
            .stderr
            .contains("no capsule or workspace")
    );
}

#[test]
fn what_only_sfn_can_do_is_handed_to_it() {
    let project = Project::new(SHOP);
    let run = project
        .sfnd("build --target aarch64-unknown-linux-gnu --no-daemon")
        .exits(0);
    assert_eq!(
        run.stdout,
        "the stand-in was handed: build --target aarch64-unknown-linux-gnu\n"
    );
    let run = Run::of(
        project
            .command("test -k x")
            .env("SAILFIN_TARGET_OS", "Windows"),
    )
    .exits(0);
    assert!(
        run.stdout.ends_with("handed: test -k x\n") && run.stderr.contains("SAILFIN_TARGET_OS")
    );
    assert!(
        project
            .sfnd("build --frobnicate")
            .exits(2)
            .stderr
            .contains("--frobnicate")
    );
}
