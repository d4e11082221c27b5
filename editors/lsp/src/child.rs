//! Runs another program for a request, and ends it if nobody waits any more.

use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use lsp_server::ErrorCode;

use crate::failure::{Failure, Outcome};
use crate::requests::Context;

const POLL: Duration = Duration::from_millis(5);
const MOST_OUTPUT: u64 = 1 << 20;

pub struct Finished {
    pub status: ExitStatus,
    /// Both of its streams.
    pub output: String,
}

pub fn run(context: Context, command: &mut Command, limit: Option<Duration>) -> Outcome<Finished> {
    let (began, program) = (Instant::now(), command.get_program().display().to_string());
    let is_abandoned = || context.server.is_abandoned(&context.request.id);
    let is_late = || limit.is_some_and(|it| began.elapsed() > it);
    match run_until(command, || is_abandoned() || is_late()) {
        Ok(Some(finished)) => Ok(finished),
        Ok(None) if is_late() => {
            let seconds = began.elapsed().as_secs();
            Err(Failure::refused(format!(
                "{program} was stopped after {seconds} s"
            )))
        }
        Ok(None) => Err(Failure::new(ErrorCode::RequestCanceled, "cancelled")),
        Err(error) => Err(Failure::refused(format!("cannot run {program}: {error}"))),
    }
}

fn run_until(command: &mut Command, must_stop: impl Fn() -> bool) -> io::Result<Option<Finished>> {
    // Our own streams are the editor's, and a pipe would have to be drained.
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null());
    let mut child = command
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if must_stop() {
            child.kill()?;
            child.wait()?;
            return Ok(None);
        }
        thread::sleep(POLL);
    };
    let mut output = Vec::new();
    log.rewind()?;
    log.take(MOST_OUTPUT).read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output).trim().to_owned();
    Ok(Some(Finished { status, output }))
}
