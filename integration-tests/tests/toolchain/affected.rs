//! `test --affected`, in each state that a repository can be in.

use std::env;
use std::process::Command;

use sfnd_test_support::Run;

use crate::project::{Project, SHOP, verdicts};

const CART: [&str; 2] = ["total adds tax: pass", "an empty cart: pass"];

fn repository() -> Project {
    repository_of(SHOP)
}

pub fn repository_of(archive: &str) -> Project {
    let project = Project::new(archive);
    let path = format!(
        "{}:{}",
        project.tool("").display(),
        env::var("PATH").unwrap()
    );
    project.set_variables([("PATH", path.into())]);
    project.write(".gitignore", "build/\n");
    git(&project, &["init -b main", "add ."]);
    project
}

pub fn git(project: &Project, commands: &[&str]) {
    for arguments in commands {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.test"]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        Run::of(git.args(arguments.split(' ')).current_dir(project.root())).exits(0);
    }
}

#[track_caller]
fn affected(project: &Project, flags: &str) -> Vec<String> {
    verdicts(
        &project
            .sfnd(&format!("test --json --affected {flags}"))
            .exits(0),
    )
}

#[test]
fn every_test_runs_before_the_first_commit_and_then_what_changes_reach() {
    let project = repository();
    assert_eq!(affected(&project, "").len(), 3);
    git(&project, &["commit -m first"]);
    assert_eq!(affected(&project, ""), [""; 0]);
    project.edit("src/cart.sfn", "tax(5) + RATE", "RATE + tax(5)");
    assert_eq!(affected(&project, ""), CART);
}

#[test]
fn a_directory_in_which_nothing_ran_gets_no_banner() {
    let project = repository();
    git(&project, &["commit -m first"]);
    project.edit("src/cart.sfn", "tax(5) + RATE", "RATE + tax(5)");
    let said = project.sfnd("test --affected src tests").exits(0).stdout;
    assert!(
        said.contains("═══ tests: 1/1") && !said.contains("═══ src"),
        "{said}"
    );
}

#[test]
fn three_dots_start_where_the_branch_did_and_still_see_the_work_tree() {
    let project = repository();
    git(&project, &["commit -m first", "branch topic"]);
    project.edit("tests/rates_test.sfn", "tax(1) == 2", "tax(2) == 3");
    git(&project, &["commit -am second", "switch topic"]);
    project.edit("src/cart.sfn", "tax(5) + RATE", "RATE + tax(5)");
    assert_eq!(affected(&project, "--since main").len(), 3);
    assert_eq!(affected(&project, "--since main..."), CART);
    assert_eq!(affected(&project, "--since main...HEAD"), CART);
    for range in ["main..HEAD", "main...topic", "--output=leak..."] {
        let run = project.sfnd(&format!("test --affected --since={range}"));
        assert!(run.exits(2).stderr.contains("name a commit"), "{range}");
    }
}

#[test]
fn a_shallow_clone_is_told_to_fetch() {
    let project = repository();
    git(
        &project,
        &["commit -m first", "commit --allow-empty -m second"],
    );
    git(&project, &["clone --no-local --depth 1 . copy"]);
    let mut command = project.command("test --affected --since HEAD~1");
    let run = Run::of(command.current_dir(project.path("copy")));
    assert!(run.exits(2).stderr.contains("shallow"));
}

#[test]
fn a_change_in_a_submodule_counts_even_if_git_is_told_to_ignore_it() {
    let project = repository();
    git(
        &project,
        &["rm -r --cached src", "-C src init", "-C src add ."],
    );
    git(
        &project,
        &["-C src commit -m inner", "add src", "commit -m first"],
    );
    git(&project, &["config diff.ignoreSubmodules all"]);
    assert_eq!(affected(&project, ""), [""; 0]);
    project.edit("src/cart.sfn", "tax(5) + RATE", "RATE + tax(5)");
    assert_eq!(affected(&project, "").len(), 3);
}

#[test]
fn it_says_why_on_request_and_takes_its_own_report_for_no_change() {
    let project = repository();
    git(&project, &["commit -m first"]);
    project.edit("src/cart.sfn", "tax(5) + RATE", "RATE + tax(5)");
    for _ in 0..2 {
        assert_eq!(affected(&project, "--junit report.xml"), CART);
    }
    let said = project.sfnd("test --affected --explain").exits(0).stderr;
    assert!(
        said.contains(
            "select tests/cart_test.sfn: it reaches `total`, which has changed in src/cart.sfn"
        ),
        "{said}"
    );
}

#[test]
fn an_edit_that_no_test_reaches_runs_nothing_unless_modules_count() {
    let project = repository();
    git(&project, &["commit -m first"]);
    project.edit("src/cart.sfn", "net: 70", "net: 71");
    assert_eq!(affected(&project, ""), [""; 0]);
    assert_eq!(affected(&project, "--by-module"), CART);
}
