//! Runs a checker with a deadline: `sfn` never returns on some malformed sources.

use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::Context;
use wait_timeout::ChildExt;

/// As `timeout` exits.
pub const TIMED_OUT: i32 = 124;
const KILLED: i32 = -1;

/// Keeps `sfn` from handing over to the version that a workspace pins.
pub const NO_OTHER_TOOLCHAIN: [(&str, &str); 2] =
    [("SAILFIN_TOOLCHAIN", "off"), ("SAILFIN_BOOTSTRAP", "off")];

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn finish(command: &mut Command, deadline: Duration) -> anyhow::Result<Finished> {
    let streams = [tempfile::tempfile()?, tempfile::tempfile()?];
    command
        .stdin(Stdio::null())
        .stdout(streams[0].try_clone()?)
        .stderr(streams[1].try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let code = match child.wait_timeout(deadline)? {
        Some(status) => status.code().unwrap_or(KILLED),
        None => {
            kill_with_children(&mut child)?;
            child.wait()?;
            TIMED_OUT
        }
    };
    let [stdout, stderr] = streams.map(|mut stream| {
        let mut bytes = Vec::new();
        stream
            .rewind()
            .and_then(|()| stream.read_to_end(&mut bytes))?;
        anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
    });
    Ok(Finished {
        code,
        stdout: stdout?,
        stderr: stderr?,
    })
}

#[cfg(unix)]
fn kill_with_children(child: &mut Child) -> std::io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    Ok(kill_process_group(Pid::from_child(child), Signal::KILL)?)
}

#[cfg(not(unix))]
fn kill_with_children(child: &mut Child) -> std::io::Result<()> {
    child.kill()
}
