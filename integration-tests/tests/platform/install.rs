//! What packages are made of.

use std::fs;

use sfnd_test_support::sandbox;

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
fn completions_know_the_flags_of_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox!().run(["generate", "completions", shell]).exits(0);
        assert_mentions(&script.stdout, "deny-warnings");
    }
}
