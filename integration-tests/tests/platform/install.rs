//! What packages are made of.

use std::fs;

use sfnd_test_support::{Run, sandbox};

use crate::assert_mentions;

#[test]
fn each_command_has_a_manual_page_with_its_flags() {
    let sandbox = sandbox!();
    sandbox.run(["generate", "man", "man1"]).exits(0);
    let page = |name| fs::read_to_string(sandbox.path("man1").join(name)).unwrap();
    assert_mentions(&page("sfnd.1"), "resolve");
    assert_mentions(&page("sfnd-test.1"), r"remote\-cache");
    assert_mentions(&page("sfnd-shim-install.1"), r"\-\-dir");
}

#[test]
fn each_command_is_described_in_its_own_help_as_in_the_list() {
    let sandbox = sandbox!();
    let help = |command: &[&str]| {
        let mut help = sandbox.command([command, &["--help"]].concat());
        Run::of(help.env("COLUMNS", "100")).exits(0).stdout
    };
    let list = help(&[]);
    let rows = list.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = rows.map_while(|row| row.trim().split_once("  "));
    let commands = Vec::from_iter(commands.filter(|(name, _)| *name != "help"));
    assert!(commands.len() > 20, "{list}");
    for (name, description) in commands {
        assert_eq!(help(&[name]).lines().next(), Some(description.trim()));
    }
}

#[test]
fn completions_know_the_flags_of_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox!().run(["generate", "completions", shell]).exits(0);
        assert_mentions(&script.stdout, "deny-warnings");
    }
}
