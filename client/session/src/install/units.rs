//! The units with which the systemd user manager runs the daemon.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{InstallError, own_path};
use crate::Error;

pub const SOCKET: &str = "sfnd.socket";
pub const SERVICE: &str = "sfnd.service";
const UNITS: [(&str, &str); 2] = [
    (SOCKET, include_str!("../../../../systemd/sfnd.socket")),
    (SERVICE, include_str!("../../../../systemd/sfnd.service")),
];
/// Where the units, as they are packaged, expect the program.
const PACKAGED: &str = "/usr/bin/sfnd";
const MARK: &str = "# Written by `sfnd service install`. Change it with `systemctl --user edit`.\n";

/// Writes them, and starts the socket now and at each login. Returns their directory.
pub fn install() -> Result<PathBuf, InstallError> {
    let directory = usable_directory()?;
    let program = quote(&own_path().map_err(Error::from)?)?;
    fs::create_dir_all(&directory).map_err(Error::file("create", &directory))?;
    for (name, text) in UNITS {
        let (unit, text) = (directory.join(name), text.replace(PACKAGED, &program));
        fs::write(&unit, [MARK, &text].concat()).map_err(Error::file("write", &unit))?;
    }
    systemctl(&["daemon-reload"])?;
    systemctl(&["try-restart", SERVICE])?;
    systemctl(&["enable", "--now", SOCKET])?;
    Ok(directory)
}

/// Stops and removes them. Returns whether they were installed.
pub fn uninstall() -> Result<bool, InstallError> {
    let directory = usable_directory()?;
    if !directory.join(SOCKET).exists() {
        return Ok(false);
    }
    systemctl(&["disable", "--now", SOCKET])?;
    for (name, _) in UNITS {
        let unit = directory.join(name);
        if unit.exists() {
            systemctl(&["stop", name])?;
            fs::remove_file(&unit).map_err(Error::file("remove", &unit))?;
        }
    }
    systemctl(&["daemon-reload"])?;
    Ok(true)
}

/// That of the user's units, if a manager reads it and it holds none of our names but our own.
fn usable_directory() -> Result<PathBuf, InstallError> {
    let configuration = dirs::config_dir().ok_or(InstallError::NoHome("set HOME"))?;
    let directory = configuration.join("systemd/user");
    for unit in UNITS.map(|(name, _)| directory.join(name)) {
        let is_ours = fs::read_to_string(&unit).is_ok_and(|text| text.starts_with(MARK));
        if !is_ours && unit.symlink_metadata().is_ok() {
            return Err(InstallError::ForeignUnit(unit));
        }
    }
    systemctl(&["show", "--property=Version"]).map_err(|it| InstallError::NoManager(it.into()))?;
    Ok(directory)
}

/// As the first word of `ExecStart`, where systemd expands specifiers and allows no escapes.
fn quote(program: &Path) -> Result<String, InstallError> {
    let is_plain = |text: &&str| !text.contains(|c: char| c.is_control() || "\"'\\".contains(c));
    let text = program.to_str().filter(is_plain);
    let text = text.ok_or_else(|| InstallError::UnquotableProgram(program.to_owned()))?;
    Ok(format!("\"{}\"", text.replace('%', "%%")))
}

fn systemctl(arguments: &[&str]) -> Result<(), InstallError> {
    let output = Command::new("systemctl")
        .arg("--user")
        .args(arguments)
        .output();
    let output = output.map_err(|error| Error::NotRun("systemctl".into(), error))?;
    match output.status.success() {
        true => Ok(()),
        false => Err(InstallError::Systemctl {
            arguments: arguments.join(" "),
            complaint: String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        }),
    }
}
