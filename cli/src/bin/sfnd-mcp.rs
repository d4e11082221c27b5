//! The server that `sfnd mcp` becomes. Its arguments are the path of `sfnd`, then flags for each command.

use std::env;

use anyhow::Context;

fn main() -> anyhow::Result<()> {
    let mut arguments = env::args_os().skip(1);
    let sfnd = arguments
        .next()
        .context("this program is started by `sfnd mcp`")?;
    Ok(sfnd_mcp::serve(sfnd_mcp::Server {
        sfnd: sfnd.into(),
        flags: arguments
            .map(|it| it.to_string_lossy().into_owned())
            .collect(),
    })?)
}
