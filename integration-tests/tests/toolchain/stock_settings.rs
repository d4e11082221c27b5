//! Each setting that `sfn` acts on is honoured, handed over, or said to be ignored.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP, is_handed_over};

fn with(project: &Project, command: &str, name: &str, value: &str) -> Run {
    Run::of(project.command(command).env(name, value))
}

fn asking(table: &str, version: &str) -> Project {
    let project = Project::new(SHOP);
    project.edit(
        "capsule.toml",
        "[build]",
        &format!("[toolchain]\n{table}\n[build]"),
    );
    fs::write(project.tool("version"), version).unwrap();
    project.set_variables([("SAILFIN_TOOLCHAIN", "local".into())]);
    project
}

#[track_caller]
fn says(run: Run, code: i32, words: &str) {
    let said = run.exits(code).stderr;
    assert_eq!(said.matches(words).count(), 1, "{said}");
}

#[test]
fn a_pin_is_read_as_sfn_reads_it() {
    for pin in ["v0.10.9", "V0.10.9", "0.10.9+build.1", "0.10.5-rc.1"] {
        let project = asking(&format!("sfn = {pin:?}"), "0.10.4");
        says(project.sfnd("build"), 2, "needs sfn 0.10.");
    }
    asking(r#"sfn = "v0.10.4""#, "0.10.4")
        .sfnd("build")
        .exits(0);
    says(
        asking(r#"sfn = "^0.11""#, "0.10.4").sfnd("build"),
        0,
        "is not a version",
    );
}

#[test]
fn a_channel_is_the_least_stable_release_that_will_do() {
    for (channel, version, code) in [
        ("stable", "0.10.4", 0),
        ("stable", "0.10.4+abc", 0),
        ("stable", "0.10.4-rc.1", 2),
        ("beta", "0.10.4-rc.1", 0),
        ("beta", "0.10.4-dev", 2),
        ("alpha", "0.10.4-dev", 0),
    ] {
        let run = asking(&format!("channel = {channel:?}"), version)
            .sfnd("test")
            .exits(code);
        assert_eq!(run.stderr.contains("channel"), code == 2, "{}", run.stderr);
    }
    says(
        asking(r#"channel = "nightly""#, "0.10.4").sfnd("build"),
        0,
        "is not a channel",
    );
}

#[test]
fn a_capsule_takes_from_its_workspace_each_key_that_it_lacks() {
    let project = asking(r#"sfn = "0.10.0""#, "0.10.4-rc.1");
    project.write(
        "workspace.toml",
        "[workspace]\n[toolchain]\nchannel = \"stable\"\n",
    );
    says(project.sfnd("build"), 2, "stable channel");
    project.edit(
        "capsule.toml",
        "[toolchain]",
        "[toolchain]\nchannel = \"rc\"",
    );
    project.sfnd("build").exits(0);
}

#[test]
fn either_way_of_turning_the_check_off_leaves_a_warning() {
    let project = asking(r#"sfn = "0.10.9""#, "0.10.4");
    for value in ["0", "off"] {
        says(
            with(&project, "test", "SAILFIN_TOOLCHAIN", value),
            0,
            "needs sfn 0.10.9",
        );
    }
    with(&project, "test", "SAILFIN_TOOLCHAIN", "local").exits(2);
}

#[test]
fn a_new_build_stamp_is_a_new_version() {
    let project = asking(r#"sfn = "0.10.9""#, "0.10.4");
    project.sfnd("build").exits(2);
    for file in ["version", ".build-stamp"] {
        fs::write(project.tool(file), "0.10.9").unwrap();
    }
    project.sfnd("build").exits(0);
}

#[test]
fn no_cache_holds_for_tests_too() {
    let project = Project::new(SHOP);
    with(&project, "test", "SAILFIN_NO_CACHE", "1").exits(0);
    assert_eq!(project.sfnd("cache --json").json()["results"], 0);
    project.sfnd("test").exits(0);
    project.actions();
    with(&project, "test", "SAILFIN_NO_CACHE", "1").exits(0);
    assert!(project.actions().contains(&"lower rates".to_owned()));
}

#[test]
fn the_cache_goes_where_sfns_does_unless_it_has_a_place_of_its_own() {
    let project = Project::new(SHOP);
    project.set_variables([("SAILFIN_BUILD_CACHE_DIR", "theirs".into())]);
    project.sfnd("build").exits(0);
    assert!(project.path("theirs/sfnd-builds/records").is_dir());
    project.set_variables([("SFND_CACHE_DIR", "ours".into())]);
    assert_eq!(project.cache_root(), project.path("ours/sfnd-builds"));
}

#[test]
fn the_runtimes_table_for_this_machine_amends_its_lists() {
    let project = Project::new(SHOP);
    let runtime = project.tool("../runtime");
    for name in ["new", "more", "net", "new_net"] {
        let source = format!("fn sfn_{name}() -> int {{ return 0; }}\n");
        fs::write(runtime.join(format!("sfn/{name}.sfn")), source).unwrap();
    }
    let manifest = fs::read_to_string(runtime.join("capsule.toml")).unwrap();
    let manifest = manifest.replace(r#"io.sfn"]"#, r#"io.sfn", "sfn/net.sfn", "sfn/gone.sfn"]"#);
    let amend = |table: &str| {
        let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
        let text = format!(
            "{manifest}[sfn-source-gates]\nnet = ['sfn/net.sfn']\n\
             [targets.x86_64-w64-mingw32]\nsfn-sources-add = ['sfn/windows.sfn']\n\
             [targets.{host}]\nsfn-sources-drop = ['sfn/gone.sfn']\n{table}"
        );
        fs::write(runtime.join("capsule.toml"), text).unwrap();
        project.sfnd("build")
    };
    amend(
        "sfn-sources-replace = ['sfn/io.sfn=sfn/new.sfn', 'sfn/net.sfn=sfn/new_net.sfn']\n\
         sfn-sources-add = ['sfn/more.sfn']",
    )
    .exits(0);
    let mut lowered = project.actions();
    lowered.retain(|it| it.starts_with("lower runtime/sfn"));
    assert_eq!(lowered, ["lower runtime/sfn/more", "lower runtime/sfn/new"]);

    amend("link-libs-add = ['-lz']").exits(0);
    assert!(linked_with(&project).contains("-lz"));
    assert!(is_handed_over(&amend("ll-sources-add = ['extra.ll']")));
    says(amend("sfn-sources-replace = ['sfn/io.sfn']"), 1, "OLD=NEW");
}

fn linked_with(project: &Project) -> String {
    fs::read_to_string(project.tool("linked")).unwrap()
}

#[test]
fn the_libraries_of_the_capsule_that_is_built_reach_its_links() {
    let project = Project::new(SHOP);
    let libraries = r#"link-libs = ["-lz", "ssl", "-Lvendor", "own.a", "-Wl,-Map=map"]"#;
    project.edit("capsule.toml", "[build]", &format!("[build]\n{libraries}"));
    for command in ["build -p ..", "test"] {
        let run = Run::of(project.command(command).current_dir(project.path("tests")));
        says(run, 0, "`-Wl,-Map=map` names no library");
        let root = project.root().display();
        let expected = format!("-lz -lssl -L{root}/vendor {root}/own.a -lm");
        assert!(
            linked_with(&project).contains(&expected),
            "{}",
            linked_with(&project)
        );
    }
}

#[test]
fn the_compiler_is_built_by_its_seed() {
    let project = Project::new(SHOP);
    project.write("bootstrap.toml", "[seed]\nversion = \"0.10.2\"\n");
    assert!(!is_handed_over(&project.sfnd("build")));
    project.edit("capsule.toml", "acme/shop", "sfn/compiler");
    assert!(is_handed_over(&project.sfnd("build")));
    assert!(!is_handed_over(&project.sfnd("test")));
    for value in ["0", "off"] {
        assert!(!is_handed_over(&with(
            &project,
            "build",
            "SAILFIN_BOOTSTRAP",
            value
        )));
    }
    project.edit("bootstrap.toml", "0.10.2", "0.10.4");
    assert!(!is_handed_over(&project.sfnd("build")));
}

#[test]
fn the_rest_are_handed_over_or_named() {
    let project = Project::new(SHOP);
    assert!(is_handed_over(&with(
        &project,
        "build",
        "SAILFIN_DISABLE_RUNTIME_SFN_SOURCES",
        "1"
    )));
    says(
        with(&project, "build", "SAILFIN_TRACE_LINK", "1"),
        0,
        "SAILFIN_TRACE_LINK does nothing",
    );
    project.write("build/sailfin/.skip_typecheck", "");
    says(project.sfnd("build"), 0, ".skip_typecheck is ignored");
}
