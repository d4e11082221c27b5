//! `sfnd service`: have the systemd user manager run the daemon.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, ensure};

use super::shim::own_path;
use crate::output;

const SOCKET: &str = "sfnd.socket";
const SERVICE: &str = "sfnd.service";
const UNITS: [(&str, &str); 2] = [
    (SOCKET, include_str!("../../../systemd/sfnd.socket")),
    (SERVICE, include_str!("../../../systemd/sfnd.service")),
];
/// Where the units, as they are packaged, expect the program.
const PACKAGED: &str = "/usr/bin/sfnd";
const MARK: &str = "# Written by `sfnd service install`. Change it with `systemctl --user edit`.\n";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write the user units, and start the socket now and at each login
    Install,
    /// Stop the units and remove them
    Uninstall,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let configuration = dirs::config_dir().context("there is no home directory; set HOME")?;
    let directory = configuration.join("systemd/user");
    for (name, _) in UNITS {
        let unit = directory.join(name);
        ensure!(
            unit.symlink_metadata().is_err()
                || fs::read_to_string(&unit).is_ok_and(|text| text.starts_with(MARK)),
            "{unit:?} was not written by sfnd, and stays; move it away first"
        );
    }
    systemctl(&["show", "--property=Version"])
        .context("there is no systemd user manager to talk to; sfnd works as well without one")?;
    let message = match arguments.action {
        Action::Install => install(&directory)?,
        Action::Uninstall => uninstall(&directory)?,
    };
    let mut out = output::plain();
    writeln!(out, "{message}")?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn install(directory: &Path) -> anyhow::Result<String> {
    let program = quote(&own_path()?)?;
    fs::create_dir_all(directory).with_context(|| format!("cannot create {directory:?}"))?;
    for (name, text) in UNITS {
        let (unit, text) = (directory.join(name), text.replace(PACKAGED, &program));
        fs::write(&unit, [MARK, &text].concat())
            .with_context(|| format!("cannot write {unit:?}"))?;
    }
    systemctl(&["daemon-reload"])?;
    systemctl(&["try-restart", SERVICE])?;
    systemctl(&["enable", "--now", SOCKET])?;
    Ok(format!(
        "Installed {SOCKET} and {SERVICE} in {}. The next query starts the daemon.",
        directory.display()
    ))
}

fn uninstall(directory: &Path) -> anyhow::Result<String> {
    if !directory.join(SOCKET).exists() {
        return Ok("The units are not installed.".into());
    }
    systemctl(&["disable", "--now", SOCKET])?;
    for (name, _) in UNITS {
        let unit = directory.join(name);
        if unit.exists() {
            systemctl(&["stop", name])?;
            fs::remove_file(&unit).with_context(|| format!("cannot remove {unit:?}"))?;
        }
    }
    systemctl(&["daemon-reload"])?;
    Ok(format!("Removed {SOCKET} and {SERVICE}."))
}

/// As the first word of `ExecStart`, where systemd expands specifiers and allows no escapes.
fn quote(program: &Path) -> anyhow::Result<String> {
    let is_plain = |text: &&str| !text.contains(|c: char| c.is_control() || "\"'\\".contains(c));
    let text = program.to_str().filter(is_plain).with_context(|| {
        format!("systemd cannot run {program:?}; move it to a path with no quote or backslash")
    })?;
    Ok(format!("\"{}\"", text.replace('%', "%%")))
}

fn systemctl(arguments: &[&str]) -> anyhow::Result<()> {
    let output = Command::new("systemctl")
        .arg("--user")
        .args(arguments)
        .output();
    let output = output.context("cannot run systemctl")?;
    ensure!(
        output.status.success(),
        "`systemctl --user {}` failed: {}",
        arguments.join(" "),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}
