//! sfnd under the name `sfn`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use sfnd_test_support::{Run, Sandbox, sandbox};

use crate::project::{Project, SHOP};
use crate::{assert_mentions, like};

const ECHO: &str =
    r#"[ "$1" = --version ] && echo "sfn $VERSION" && exit; printf '<%s>' "$@"; exit 7"#;

/// A shim in `shim/`, and an `sfn` in `real/` that runs `script`.
fn shimmed(version: &str, script: &str) -> Sandbox {
    let sandbox = sandbox!("-- a.sfn --\nfn main() {}\n");
    sandbox.write(
        "script",
        format!("#!/bin/sh\nVERSION={version}\n{script}\n"),
    );
    // In another process, as a file that this one had open for writing might not start.
    Run::of(
        Command::new("install")
            .args(["-D", "script", "real/sfn"])
            .current_dir(sandbox.root()),
    )
    .exits(0);
    sandbox.run(["shim", "install", "--dir=shim"]).exits(0);
    sandbox
}

fn sfn(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = like(&sandbox.command([""; 0]), sandbox.path("shim/sfn"));
    let path = format!("{0}/shim:{0}/shim:{0}/real", sandbox.root().display());
    command.args(arguments).env("PATH", path);
    command
}

#[test]
fn check_test_build_and_run_are_served_by_the_daemon() {
    let project = Project::new(SHOP);
    project.sfnd("shim install --dir shim").exits(0);
    let path = format!(
        "{}:{}",
        project.path("shim").display(),
        project.tool("").display()
    );
    let mut queries = 0;
    for arguments in ["check", "test", "build -o shop", "run"] {
        let mut command = like(&project.command(""), "sfn");
        let run = Run::of(command.env("PATH", &path).args(arguments.split(' '))).exits(0);
        assert!(!run.stderr.contains("left to sfn"), "{}", run.stderr);
        let now = project.sfnd("status --json").json()["queries"]
            .as_u64()
            .unwrap();
        assert!(now > queries, "{arguments}");
        queries = now;
    }
    assert!(project.path("shop").exists());
}

#[test]
fn all_else_reaches_the_real_one_untouched() {
    let sandbox = shimmed("0.10.4", ECHO);
    for arguments in [
        &["fmt", "a b", "", "--check"][..],
        &["check", "--novel", "a.sfn"],
        &["test", "--help"],
        &["--color", "never", "check"],
        &["status"],
    ] {
        let run = Run::of(&mut sfn(&sandbox, arguments)).exits(7);
        assert_eq!(run.stdout, format!("<{}>", arguments.join("><")));
        assert_eq!(run.stderr, "");
    }
    Run::of(&mut sfn(&sandbox, &["check", "a.sfn"])).exits(0);
}

#[test]
fn a_newer_language_is_checked_by_the_real_one() {
    Run::of(&mut sfn(&shimmed("9.0.0", ECHO), &["check"])).exits(7);
    let pinned = shimmed("0.10.4", ECHO);
    pinned.write(
        "capsule.toml",
        "[capsule]\nname = \"a/b\"\n[toolchain]\nsfn = \"9.0.0\"\n",
    );
    Run::of(&mut sfn(&pinned, &["check"])).exits(7);
}

#[test]
fn a_set_up_that_sfnd_cannot_build_with_is_left_to_the_real_one() {
    let run = Run::of(&mut sfn(
        &shimmed("0.10.4", ECHO),
        &["build", "a.sfn", "--remote-cache", "grpc://127.0.0.1:1"],
    ));
    assert_eq!(run.exits(7).stdout, "<build><a.sfn>");
}

#[test]
fn it_never_goes_round_in_circles() {
    let sandbox = shimmed("0.10.4", ECHO);
    Run::of(sfn(&sandbox, &["fmt"]).env("SFND_TOOLCHAIN", sandbox.path("shim/sfn"))).exits(7);
    let alone = Run::of(sfn(&sandbox, &["fmt"]).env("PATH", sandbox.path("shim")));
    assert_mentions(&alone.exits(2).stderr, "there is no other");
    let looping = shimmed("0.10.4", r#"exec sfn "$@""#);
    assert_mentions(
        &Run::of(&mut sfn(&looping, &["fmt"])).exits(2).stderr,
        "keeps calling",
    );
}

#[test]
fn the_real_one_is_neither_overwritten_nor_removed() {
    let sandbox = shimmed("0.10.4", ECHO);
    fs::create_dir(sandbox.path("linked")).unwrap();
    symlink("../real/sfn", sandbox.path("linked/sfn")).unwrap();
    for directory in ["real", "linked"] {
        sandbox
            .run(["shim", "install", "--dir", directory])
            .exits(2);
        sandbox
            .run(["shim", "uninstall", "--dir", directory])
            .exits(0);
        assert_mentions(
            &fs::read_to_string(sandbox.path(directory).join("sfn")).unwrap(),
            ECHO,
        );
    }
}

#[test]
fn it_goes_where_it_comes_first_and_uninstall_finds_it() {
    let sandbox = shimmed("0.10.4", ECHO);
    for (path, place, needs_advice) in [
        ("@/home/.local/bin:@/real", "home/.local/bin/sfn", false),
        (
            "@/real:@/home/.local/bin",
            "home/.local/share/sfnd/shim/sfn",
            true,
        ),
    ] {
        let path = path.replace('@', sandbox.root().to_str().unwrap());
        let shim = |action| Run::of(sandbox.command(["shim", action]).env("PATH", &path)).exits(0);
        shim("install");
        assert_eq!(
            shim("install").stdout.contains("export PATH="),
            needs_advice
        );
        assert!(sandbox.path(place).is_symlink());
        shim("uninstall");
        assert!(!sandbox.path(place).is_symlink() && sandbox.path("real/sfn").exists());
    }
}
