//! The remote cache's half of a build. `sfnd` starts it, and talks to it through its standard streams.

use std::io::{self, Write};
use std::time::Duration;
use std::{env, process};

use anyhow::bail;
use sfnd_cache::relay;
use sfnd_remote::{Address, Tier};

fn main() {
    if let Err(error) = run() {
        warn(&format!("the remote cache is not used: {error}"));
        process::exit(2);
    }
}

fn run() -> anyhow::Result<()> {
    let [_, url, milliseconds] = &Vec::from_iter(env::args_os())[..] else {
        bail!("this program is started by `sfnd test --remote-cache URL`, and the like");
    };
    let headers = env::var_os(relay::HEADER_VARIABLE).unwrap_or_default();
    let address = Address::parse(&url.to_string_lossy(), &headers.to_string_lossy())?;
    let patience = Duration::from_millis(milliseconds.to_string_lossy().parse()?);
    let tier = Tier::new(address, patience, warn)?;
    // It fails only if `sfnd` has gone.
    let _ = relay::serve(&tier, io::stdin().lock(), io::stdout().lock());
    // Dropping the tier would wait for a name look-up that has hung.
    process::exit(0)
}

fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("warning: {message}\n").as_bytes());
}
