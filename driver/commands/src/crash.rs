//! Says why a program that `run` started has crashed. The dying program starts a new sfnd for this,
//! and waits for it.

use std::env;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::PathBuf;

use sfnd_protocol::Group;
use sfnd_toolchain::harness::Token;
use sfnd_toolchain::report::{self, COMMAND_VARIABLE, ENTRY_VARIABLE, Explainer, TOKEN_VARIABLE};

use crate::{Driver, Error};

pub struct Crash {
    pub cause: String,
    /// Whole lines that control no terminal.
    pub details: String,
}

/// What tells the program of a source or a capsule whom to start.
pub(crate) fn variables(named: &Group) -> Vec<(&'static str, OsString)> {
    let variables = |sfnd: PathBuf| {
        vec![
            (TOKEN_VARIABLE, Token::random().as_str().into()),
            (COMMAND_VARIABLE, sfnd.into()),
            (ENTRY_VARIABLE, named.path.clone().into()),
        ]
    };
    env::current_exe().map(variables).unwrap_or_default()
}

#[cfg(unix)]
fn parent_program() -> io::Result<Vec<u8>> {
    std::fs::read(format!("/proc/{}/exe", std::os::unix::process::parent_id()))
}

/// Programs are built only on Linux.
#[cfg(not(unix))]
fn parent_program() -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}

/// `said` is what this process's parent writes, which is the program.
pub fn explain(
    driver: &Driver,
    entry: PathBuf,
    token: Token,
    said: impl Read,
) -> Result<Crash, Error> {
    let evidence = report::read_evidence(io::BufReader::new(said), &token)?;
    let (plan, program) = (driver.ask_for_plan(&[entry], true)?.0, parent_program()?);
    let target = plan.targets.first().ok_or(Error::NothingToRun)?;
    let shorten = |path: &str| driver.cwd.shorten(path).to_owned();
    let explanation = Explainer::new(&plan, target, &program, &shorten).explain(&evidence);
    let cause = match explanation.place.filter(|_| explanation.is_of_assert) {
        Some((path, at)) => format!("{path}:{}:{}: assertion failed", at.line, at.column),
        None => format!(
            "the program crashed: {}",
            evidence.cause(None).unwrap_or_default()
        ),
    };
    Ok(Crash {
        cause,
        details: explanation.text,
    })
}
