//! `check` and `explain` as commands: their flags, formats and exit codes.

mod excerpts;
mod explain;
mod fix;
mod flags;
mod formats;
mod versions;
mod watch;

use sfnd_test_support::{Run, Sandbox, sandbox};

const CLEAN: &str = "fn main() {\n}\n";
/// E0818 at 2:17, caused at 2:19.
const BROKEN: &str = "fn main() {\n    let total = 1 2;\n}\n";
/// W0210 at 2:5.
const BARE_ASSERT: &str = "test \"sum\" {\n    assert 1 + 1 == 2;\n}\n";

fn with_main(source: &str) -> Sandbox {
    let sandbox = sandbox!();
    sandbox.write("main.sfn", source);
    sandbox
}

fn check(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    sandbox.run(["check", "--no-daemon"].iter().chain(arguments))
}
