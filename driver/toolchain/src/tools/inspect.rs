//! Asking a tool about itself, and reading its small files.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use super::ToolchainError;
use super::command::inherited;

/// Scripts are short. Anything longer is taken for a binary.
const LONGEST_SCRIPT: u64 = 64 << 10;

/// As much of a file as a script would fill.
pub fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).ok()?;
    file.take(LONGEST_SCRIPT).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn short_text(path: &Path) -> Option<String> {
    let bytes = start_of(path).filter(|it| (it.len() as u64) < LONGEST_SCRIPT)?;
    String::from_utf8(bytes).ok()
}

/// Of a linker script, or of what `ldd` prints.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "(),\"".contains(c))
}

pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(inherited()).stdin(Stdio::null());
    // `sfn` answers for the project that it is started in.
    command.current_dir(
        program
            .ancestors()
            .last()
            .filter(|it| it.has_root())
            .unwrap_or(Path::new(".")),
    );
    command
}

/// All that it printed.
pub fn ask(command: &mut Command) -> Result<String, ToolchainError> {
    let output = command.output();
    let broken = |complaint: String| ToolchainError::Broken {
        program: command.get_program().into(),
        complaint,
    };
    let output = output.map_err(|error| broken(error.to_string()))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(said);
    }
    let line = said
        .lines()
        .find(|line| line.contains("error"))
        .or(said.lines().last());
    Err(broken(
        line.map_or_else(|| output.status.to_string(), str::to_owned),
    ))
}

/// Of those that `clang -###` lists.
pub fn last_command(listing: &str) -> Vec<String> {
    let line = listing.lines().rfind(|line| line.starts_with(" \""));
    line.and_then(shlex::split).unwrap_or_default()
}
