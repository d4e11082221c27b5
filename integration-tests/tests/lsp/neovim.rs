//! A real editor at work, set up with the very lines of the manual.

use std::env;

use sfnd_test_support::{Run, like};

use crate::*;

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_shows_a_diagnostic_jumps_completes_and_renames() {
    let sandbox = shop();
    let manual = include_str!("../../../docs/editors.md");
    let setup = manual
        .split("```lua")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    sandbox.write(
        "session.lua",
        format!("{setup}{}", include_str!("neovim.lua")),
    );
    let programs = Path::new(env!("CARGO_BIN_EXE_sfnd")).parent().unwrap();
    let mut neovim = like(&sandbox.command([""]), which::which("nvim").unwrap());
    neovim.env(
        "PATH",
        env::join_paths([programs, "/usr/bin".as_ref()]).unwrap(),
    );
    Run::of(neovim.args(["--clean", "--headless", "-S", "session.lua"])).exits(0);

    let main = fs::read_to_string(sandbox.path(MAIN)).unwrap();
    assert!(main.contains("print(tell(line));"), "{main}");
    sandbox.run(["check", "app"]).exits(0);
}
