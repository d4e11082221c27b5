//! A toolchain that is missing, incomplete or of another version gets one message.

use std::fs;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP};

#[track_caller]
fn says_once(run: Run, advice: &str) {
    let said = run.exits(2).stderr;
    assert!(said.lines().count() == 1 && said.contains(advice), "{said}");
}

#[test]
fn each_missing_part_says_what_to_do() {
    for (part, advice) in [
        ("sfn", "set SFND_TOOLCHAIN"),
        ("clang", "install it"),
        ("ld.lld", "install lld"),
    ] {
        let project = Project::new(SHOP);
        fs::remove_file(project.tool(part)).unwrap();
        for command in ["test", "build", "run"] {
            says_once(project.sfnd(command), advice);
        }
    }
    let project = Project::new(SHOP);
    says_once(
        Run::of(
            project
                .command("test")
                .env("SFND_TOOLCHAIN", "/nowhere/sfn"),
        ),
        "/nowhere/sfn",
    );
    fs::remove_dir_all(project.tool("../runtime")).unwrap();
    says_once(project.sfnd("test"), "SAILFIN_RUNTIME_ROOT");
}

#[test]
fn a_pin_above_the_toolchain_stops_the_command_if_sfn_may_fetch_none() {
    let project = Project::new(SHOP);
    project.edit(
        "capsule.toml",
        "[build]",
        "[toolchain]\nsfn = \"0.10.9\"\n[build]",
    );
    project.set_variables([("SAILFIN_TOOLCHAIN", "local".into())]);
    says_once(project.sfnd("build"), "needs sfn 0.10.9");
    project.sfnd("build --skip-toolchain-check").exits(0);
}

#[test]
fn a_memory_limit_in_the_wrong_unit_is_refused() {
    let project = Project::new(SHOP);
    for limit in ["8192", "8G"] {
        let run = Run::of(project.command("test").env("SAILFIN_MEM_LIMIT", limit));
        says_once(run, "a number of bytes");
    }
}

#[test]
fn an_empty_variable_is_one_that_is_not_set() {
    let project = Project::new(SHOP);
    let names = [
        "SFND_REMOTE_CACHE",
        "SFND_REMOTE_CACHE_WRITE",
        "SFND_REMOTE_CACHE_TIMEOUT",
        "SFND_REMOTE_EXEC",
        "SFND_REMOTE_EXEC_JOBS",
        "SFND_REMOTE_EXEC_PROPERTY",
        "SFND_REMOTE_EXEC_TIMEOUT",
    ];
    Run::of(project.command("build").envs(names.map(|name| (name, "")))).exits(0);
}
