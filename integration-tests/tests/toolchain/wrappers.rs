//! A tool behind a wrapper is keyed by what really runs, or is not cached.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use sfnd_test_support::{Run, Txtar};

use crate::project::{Project, SHOP};

/// In another process, as a file that this one had open for writing might not start.
fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let script = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
    Run::of(
        Command::new("sh")
            .args(["-c", script, "sh"])
            .arg(path)
            .arg(body),
    )
    .exits(0);
}

fn with_wrapper(body: &str) -> Project {
    let project = Project::new(SHOP);
    write_script(&project.tool("wrapper"), body);
    project.set_variables([("SFND_TOOLCHAIN", project.tool("wrapper"))]);
    project
}

/// The kinds of action that a toolchain has run since the last call.
fn work(tools: &Project) -> Vec<String> {
    let actions = tools.actions();
    let kinds = actions.iter().filter_map(|it| it.split(' ').next());
    let mut kinds = Vec::from_iter(kinds.filter(|it| *it != "ask").map(str::to_owned));
    kinds.dedup();
    kinds
}

fn choose(project: &Project, directory: PathBuf) {
    project.write("home/choice", format!("{}\n", directory.display()));
}

/// With an installation of its own, in which one tool differs.
fn with_other(tool: &str) -> Project {
    let other = Project::new("");
    other.rebuild_tool(tool);
    other
}

#[test]
fn a_compiler_that_a_script_finds_by_any_means_is_part_of_the_key() {
    for body in [
        r#"exec "$HOME/tools/sfn" "$@""#,
        r#"exec ~/tools/sfn "$@""#,
        r#"name=sfn; exec $name "$@""#,
        r#"exec "${THE_COMPILER:-missing}" "$@""#,
        r#"read at < "$HOME/choice"; name=sfn; "$at$name" "$@"; exit $?"#,
    ] {
        // Anywhere else than beside it, where a script's own words could lead to it.
        let project = Project::new(SHOP);
        write_script(&project.path("home/bin/sfn"), body);
        symlink(project.tool(""), project.path("home/tools")).unwrap();
        choose(&project, project.tool(""));
        project.set_variables([
            ("SFND_TOOLCHAIN", project.path("home/bin/sfn")),
            ("SAILFIN_RUNTIME_ROOT", project.tool("../runtime")),
            ("THE_COMPILER", project.tool("sfn")),
        ]);
        let run = || (project.output(), work(&project));
        run();
        assert_eq!(run(), ("123".into(), vec![]), "{body}");
        project.rebuild_tool("sfn");
        assert_eq!(run().1, ["lower", "stage"], "{body}");
    }
}

#[test]
fn a_choice_of_another_compiler_is_followed_and_so_is_the_way_back() {
    let project = with_wrapper(r#"read at < "$HOME/choice"; name=sfn; exec "$at$name" "$@""#);
    let other = with_other("sfn");
    for (chosen, expected) in [(&project, 4), (&other, 2), (&project, 0), (&other, 0)] {
        choose(&project, chosen.tool(""));
        assert_eq!(project.output(), "123");
        assert_eq!(work(chosen).len(), expected);
    }
}

#[test]
fn a_launcher_that_is_a_binary_is_seen_through_too() {
    let (project, other) = (Project::new(SHOP), with_other("sfn"));
    fs::hard_link(project.tool("sfn"), project.tool("launcher")).unwrap();
    project.set_variables([("SFND_TOOLCHAIN", project.tool("launcher"))]);
    for (chosen, expected) in [(&project, 4), (&other, 2), (&other, 0)] {
        fs::write(project.tool("chosen"), chosen.tool("sfn").to_str().unwrap()).unwrap();
        assert_eq!(project.output(), "123");
        assert_eq!(work(chosen).len(), expected);
    }
}

#[test]
fn so_is_a_script_in_place_of_clang() {
    let (project, other) = (Project::new(SHOP), with_other("clang"));
    let body = r#"read at < "$HOME/choice"; exec "${at}clang" "$@""#;
    write_script(&project.path("home/bin/clang"), body);
    let path = std::env::join_paths([project.path("home/bin"), project.tool("")]);
    project.set_variables([("PATH", path.unwrap().into())]);
    choose(&project, project.tool(""));
    assert_eq!(project.output(), "123");
    choose(&project, other.tool(""));
    assert_eq!(project.output(), "123");
    assert_eq!(work(&other), ["compile"]);
}

#[test]
fn a_switch_that_a_script_sets_is_part_of_the_key() {
    let project = with_wrapper(r#". "$HOME/settings"; exec sfn "$@""#);
    for settings in ["", "export SAILFIN_SKIP_TYPECHECK=1"] {
        project.write("home/settings", settings);
        assert_eq!(project.output(), "123");
        assert!(work(&project).contains(&"lower".to_owned()));
    }
}

#[test]
fn a_script_that_hides_what_it_runs_is_not_cached_and_that_is_said() {
    let project = with_wrapper(r#"said=$(sfn "$@") || exit; echo "$said""#);
    assert_eq!(project.output(), "123");
    project.actions();
    let run = project.sfnd("run").exits(0);
    assert_eq!(run.stdout, "123\n");
    assert_eq!(
        run.stderr.matches("are not cached").count(),
        1,
        "{}",
        run.stderr
    );
    assert_eq!(work(&project), ["lower", "stage"]);
}

#[test]
fn nothing_is_kept_once_a_script_chooses_otherwise_in_mid_build() {
    let project = with_wrapper(r#"read at < "$HOME/choice"; name=sfn; exec "$at$name" "$@""#);
    let other = with_other("sfn");
    choose(&project, project.tool(""));
    let build = project.spawn_held("run --jobs 1", "stage");
    choose(&project, other.tool(""));
    let said = project.release(build).exits(0).stderr;
    assert!(said.contains("the compiler changed"), "{said}");

    choose(&project, project.tool(""));
    project.actions();
    assert_eq!(project.output(), "123");
    assert!(project.actions().contains(&"lower main".to_owned()));
}

#[test]
fn the_compiler_is_told_its_target_and_left_to_guess_nothing() {
    let body = r#"[ "$1" = emit ] && echo "$SAILFIN_TARGET_OS $SAILFIN_TARGET_ARCH" > "$HOME/told"
exec sfn "$@""#;
    let project = with_wrapper(body);
    project.write("home/told", "");
    assert_eq!(project.output(), "123");
    let told = fs::read_to_string(project.path("home/told")).unwrap();
    assert_eq!(told, format!("Linux {}\n", std::env::consts::ARCH));
}

#[test]
#[cfg_attr(not(real_toolchain), ignore = "needs SFND_TOOLCHAIN")]
fn a_real_compiler_is_seen_behind_its_script() {
    let project = Project::with_real_toolchain(&Txtar::parse(SHOP));
    let real = fs::canonicalize(std::env::var_os("SFND_TOOLCHAIN").unwrap()).unwrap();
    let runtimes = real.ancestors().skip(1).map(|it| it.join("runtime"));
    write_script(&project.path("home/sfn"), r#""$THE_COMPILER" "$@""#);
    project.set_variables([
        ("SFND_TOOLCHAIN", project.path("home/sfn")),
        (
            "SAILFIN_RUNTIME_ROOT",
            runtimes.into_iter().find(|it| it.is_dir()).unwrap(),
        ),
        ("THE_COMPILER", real.clone()),
    ]);
    project.write(
        "part/capsule.toml",
        "[capsule]\nname = 'a/b'\n[build]\nkind = 'library'\n",
    );
    project.write(
        "part/src/main.sfn",
        "export fn one() -> int { return 1; }\n",
    );
    project.sfnd("build -p part").exits(0);
    let said = project.sfnd("build -p part").exits(0).stderr;
    assert_eq!(said, "[cache] hits=1 misses=0\n");
}
