//! The half of a build that talks to servers. `sfnd` starts it, and gives it orders on standard input.

use std::process::{self, ExitCode};
use std::{env, panic};

fn main() -> ExitCode {
    if !env::args_os().skip(1).eq([sfnd_relay::EDITION]) {
        eprintln!("this program is started by `sfnd test --remote-cache URL`, and the like");
        return ExitCode::from(2);
    }
    // `sfnd` would wait for a task that has died, but it goes on without a helper that has.
    panic::set_hook(Box::new(|_| process::exit(2)));
    sfnd_remote::serve().map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
