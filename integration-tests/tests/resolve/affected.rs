//! Which tests a change selects.

use std::fs;
use std::process::Command;

use sfnd_test_support::Sandbox;

use crate::shop;

#[track_caller]
fn affected(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let run = sandbox
        .run(["affected", "--require-daemon"].iter().chain(arguments))
        .exits(0);
    let name = |line: &str| line.rsplit('/').next().unwrap().replace("_test.sfn", "");
    run.stdout.lines().map(name).collect()
}

#[test]
fn a_source_selects_the_tests_that_reach_it() {
    let sandbox = shop();
    assert_eq!(
        affected(&sandbox, &["libs/money/src/rates.sfn"]),
        ["receipt", "cart", "money"]
    );
    assert_eq!(affected(&sandbox, &["app/src/receipt.sfn"]), ["receipt"]);
    assert_eq!(
        affected(&sandbox, &["libs/cart/tests/cart_test.sfn"]),
        ["cart"]
    );
    assert_eq!(
        affected(&sandbox, &["--in", "libs", "libs/catalog"]),
        ["cart", "catalog"]
    );
}

#[test]
fn a_deleted_file_selects_the_tests_that_miss_it() {
    let sandbox = shop();
    fs::remove_file(sandbox.path("libs/money/src/rates.sfn")).unwrap();
    assert_eq!(
        affected(&sandbox, &["libs/money/src/rates.sfn"]),
        ["receipt", "cart", "money"]
    );
}

#[test]
fn a_deleted_file_may_have_hidden_a_directory() {
    let sandbox = shop();
    fs::remove_file(sandbox.path("libs/money/src/rates.sfn")).unwrap();
    sandbox.write("libs/money/src/rates/mod.sfn", "export fn percent_of() {}");
    assert_eq!(
        affected(&sandbox, &["libs/money/src/rates.sfn"]),
        ["receipt", "cart", "money"]
    );
}

#[test]
fn a_deleted_capsule_may_have_been_a_provider() {
    let sandbox = shop();
    fs::remove_dir_all(sandbox.path("libs/cart")).unwrap();
    for gone in ["libs/cart", "libs/cart/capsule.toml"] {
        assert_eq!(affected(&sandbox, &[gone]), ["receipt", "catalog", "money"]);
    }
}

#[test]
fn a_manifest_selects_all_that_it_governs() {
    let sandbox = shop();
    assert_eq!(
        affected(&sandbox, &["libs/cart/capsule.lock"]),
        ["receipt", "cart"]
    );
    assert_eq!(
        affected(&sandbox, &["workspace.lock"]),
        ["receipt", "cart", "catalog", "money"]
    );
}

#[test]
fn a_file_in_no_source_set_selects_every_test_of_its_capsule() {
    let sandbox = shop();
    sandbox.write("libs/money/tests/other_test.sfn", "");
    sandbox.write(
        "libs/money/tests/data/capsule.toml",
        "[capsule]\nname = 'a/fixture'",
    );
    for fixture in [
        "libs/money/tests/rates.csv",
        "libs/money/tests/data/src/main.sfn",
    ] {
        assert_eq!(affected(&sandbox, &[fixture]), ["money", "other"]);
    }
    assert!(affected(&sandbox, &["README.md"]).is_empty());
}

#[cfg(unix)]
#[test]
fn an_edit_behind_a_link_counts() {
    let sandbox = shop();
    fs::rename(
        sandbox.path("app/src/receipt.sfn"),
        sandbox.path("real.sfn"),
    )
    .unwrap();
    std::os::unix::fs::symlink("../../real.sfn", sandbox.path("app/src/receipt.sfn")).unwrap();
    assert_eq!(affected(&sandbox, &["real.sfn"]), ["receipt"]);
}

#[test]
fn since_takes_edits_renames_and_untracked_files_from_git() {
    let sandbox = shop();
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        command
            .args(arguments.split(' '))
            .current_dir(sandbox.root());
        command.env("GIT_CONFIG_GLOBAL", sandbox.path("none"));
        assert!(command.output().unwrap().status.success(), "{arguments}");
    };
    git("init");
    git("add .");
    git("commit -m first");
    assert!(affected(&sandbox, &[]).is_empty());

    sandbox.write("app/src/receipt/mod.sfn", "");
    git("add .");
    git("commit -m hidden");
    git("mv app/src/receipt.sfn app/src/reçu.sfn");
    git("commit -m second");
    sandbox.write("libs/catalog/tests/new one_test.sfn", "");
    assert_eq!(affected(&sandbox, &[]), ["new one"]);
    assert_eq!(
        affected(&sandbox, &["--since", "HEAD~1"]),
        ["receipt", "new one"]
    );

    let unknown = sandbox.run(["affected", "--since=--output=leak"]).exits(2);
    assert!(unknown.stderr.contains("--since") && !sandbox.path("leak").exists());
}
