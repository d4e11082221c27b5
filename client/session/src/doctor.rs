//! Checks the endpoint, the toolchain and the caches, and says how to mend each.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use bytesize::ByteSize;
use serde::Serialize;
use sfnd_client::{Connection, Error, Launcher};
use sfnd_protocol::{BuildId, Endpoint, create_private_dir};
use sfnd_server::snapshot::Snapshot;

use crate::daemons::launcher;
use crate::{Daemons, Warn, settings, sfn};

const TOOL_DEADLINE: Duration = Duration::from_secs(30);

#[derive(Serialize)]
pub struct Check {
    pub subject: &'static str,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Serialize)]
pub struct Finding {
    pub health: Health,
    pub detail: String,
    pub remedy: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Some commands will not work, or will be slower.
    Warning,
    Error,
}

pub fn examine(warn: Warn) -> Result<Vec<Check>, crate::Error> {
    let launcher = launcher(warn)?;
    let (home, timeout) = (launcher.home(), settings::timeout()?);
    let mut findings = match Daemons::new(warn)?.managed(&launcher) {
        Some(endpoint) => vec![(
            "daemon",
            managed_daemon(&endpoint, launcher.build(), timeout),
        )],
        None => vec![
            ("endpoint", endpoint(&launcher)),
            ("daemon", own_daemon(&launcher, timeout)),
        ],
    };
    findings.extend([
        ("state", state(home.state_dir())),
        ("snapshot", snapshot(&launcher)),
        ("cache", cache()?),
        ("sfn", sfn()),
        (
            "clang",
            tool(
                which::which("clang").ok(),
                "install clang 15 or later for test, build and run",
            ),
        ),
        ("linker", linker()),
    ]);
    let check = |(subject, finding)| Check { subject, finding };
    Ok(findings.into_iter().map(check).collect())
}

fn endpoint(launcher: &Launcher) -> Finding {
    match Endpoint::choose(launcher.candidates()) {
        (_, errors) if errors.is_empty() => Finding::ok(launcher.home().runtime_dir().display()),
        (Some(_), errors) => Finding::new(Health::Warning, &errors[0]),
        (None, errors) => Finding::new(Health::Error, &errors[0]),
    }
}

fn own_daemon(launcher: &Launcher, timeout: Duration) -> Finding {
    let running = launcher.find(timeout);
    let status = running.and_then(|found| found.map(|mut daemon| daemon.status()).transpose());
    let look = "read `sfnd logs`, then run `sfnd restart`";
    match (status, launcher.recent_failures()) {
        (Err(error), _) => Finding::new(Health::Error, error).mend("run `sfnd restart`"),
        (Ok(_), Some((count, cause))) => {
            let failures = plural(count.into(), "recent failure");
            Finding::new(Health::Warning, format!("{failures}, the last: {cause}")).mend(look)
        }
        (Ok(Some(status)), None) if status.panics > 0 => {
            let panics = plural(status.panics, "panic");
            Finding::new(
                Health::Warning,
                format!("pid {} has had {panics}", status.pid),
            )
            .mend(look)
        }
        (Ok(Some(status)), None) => Finding::ok(format!("pid {} answers", status.pid)),
        (Ok(None), None) => Finding::ok("not running; the next query will start it"),
    }
}

fn managed_daemon(endpoint: &Endpoint, build: BuildId, timeout: Duration) -> Finding {
    let pinged = Connection::open(endpoint, timeout).and_then(|mut daemon| daemon.ping(build));
    match pinged {
        Ok(()) => Finding::ok(format!("{endpoint} answers")),
        Err(error @ Error::Mismatch(..)) => Finding::new(Health::Error, error),
        Err(error) => Finding::new(Health::Error, error)
            .mend("start it with `sfnd serve` as this user, or unset SFND_SOCKET"),
    }
}

fn state(path: &Path) -> Finding {
    writable(
        path,
        "free some space, mend its permissions, or set SFND_HOME",
    )
}

fn cache() -> Result<Finding, crate::Error> {
    let remedy = "free some space, mend its permissions, or set SFND_CACHE_DIR or SFND_HOME";
    Ok(writable(&settings::cache_directory()?, remedy))
}

fn writable(path: &Path, remedy: &'static str) -> Finding {
    let probe = || tempfile::tempfile_in(path)?.write_all(&[0; 4096]);
    match create_private_dir(path).and_then(|()| probe()) {
        Ok(()) => Finding::ok(path.display()),
        Err(error) => {
            let detail = format!("cannot write to {}: {error}", path.display());
            Finding::new(Health::Error, detail).mend(remedy)
        }
    }
}

fn snapshot(launcher: &Launcher) -> Finding {
    match Snapshot::of(launcher.home(), launcher.build()).verify() {
        Ok(Some(bytes)) => Finding::ok(format!("{}, sound", ByteSize(bytes as u64))),
        Ok(None) => Finding::ok("none yet"),
        Err(error) => {
            Finding::new(Health::Warning, error).mend("run `sfnd restart`, which drops it")
        }
    }
}

fn sfn() -> Finding {
    let named = env::var_os("SFND_TOOLCHAIN").filter(|name| !name.is_empty());
    match (sfn::toolchain(), named) {
        (None, Some(name)) => Finding::new(Health::Error, format!("{name:?} is not a program"))
            .mend("point SFND_TOOLCHAIN at the sfn binary, or unset it"),
        (found, _) => tool(
            found,
            "for test, build and run, put sfn on the PATH or set SFND_TOOLCHAIN",
        ),
    }
}

fn linker() -> Finding {
    match env::var("SAILFIN_LINKER").unwrap_or_default().as_str() {
        "" => tool(
            which::which("ld.lld").ok(),
            "install lld, which links much faster",
        ),
        name => Finding::ok(format!("{name}, as SAILFIN_LINKER says; not tried")),
    }
}

fn tool(path: Option<PathBuf>, if_missing: &'static str) -> Finding {
    let Some(path) = path else {
        return Finding::new(Health::Warning, "not found").mend(if_missing);
    };
    match version(&path) {
        Ok(version) => Finding::ok(format!("{version} at {}", path.display())),
        Err(error) => Finding::new(Health::Error, format!("{}: {error}", path.display()))
            .mend("install it again"),
    }
}

/// The first line of `--version`, asked where no project can make `sfn` fetch another toolchain.
fn version(program: &Path) -> io::Result<String> {
    let directory = tempfile::tempdir()?;
    let mut output = tempfile::tempfile()?;
    let mut child = Command::new(program)
        .arg("--version")
        .current_dir(&directory)
        .envs([("SAILFIN_TOOLCHAIN", "off"), ("SAILFIN_BOOTSTRAP", "off")])
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?)
        .spawn()?;
    let began = Instant::now();
    while child.try_wait()?.is_none() {
        if began.elapsed() > TOOL_DEADLINE {
            child.kill()?;
            return Err(io::Error::other(format!(
                "`--version` did not end within {TOOL_DEADLINE:?}"
            )));
        }
        thread::sleep(Duration::from_millis(2));
    }
    let mut bytes = Vec::new();
    output.rewind()?;
    output.take(1024).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (line, status) = (
        text.lines().next().unwrap_or_default().trim(),
        child.wait()?,
    );
    match status.success() {
        true => Ok(line.to_owned()),
        false => Err(io::Error::other(format!(
            "`--version` ended with {status}: {line}"
        ))),
    }
}

fn plural(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Finding {
    fn new(health: Health, detail: impl ToString) -> Self {
        Self {
            health,
            detail: detail.to_string(),
            remedy: None,
        }
    }

    fn ok(detail: impl ToString) -> Self {
        Self::new(Health::Ok, detail)
    }

    fn mend(self, remedy: &'static str) -> Self {
        let remedy = Some(remedy);
        Self { remedy, ..self }
    }
}
