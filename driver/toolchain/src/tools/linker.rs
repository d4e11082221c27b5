//! The linker's command line as clang would write it, so that each link can skip clang.

use std::env;
use std::path::{Path, PathBuf};

use sfnd_cache::{Cache, Hasher};

use super::command::ToolCommand;
use super::evidence::{Evidence, remembered};
use super::inspect;
use super::tool::Kind;
use super::{Tool, ToolchainError, link_inputs};
use crate::recipe::OUTPUT;

/// Marks the place of an action's own arguments.
const PLACEHOLDER: &str = "--sfnd-inputs";
const LIBRARY_PATH: &str = "LIBRARY_PATH";
/// Every runtime needs these, whether or not its manifest says so.
const ALWAYS: [&str; 2] = ["-lm", "-lpthread"];

pub fn find(
    cache: &Cache,
    clang: &Tool,
    name: Option<&str>,
    libraries: &[String],
) -> Result<Tool, ToolchainError> {
    let mut arguments = vec!["-###".to_owned(), format!("-Wl,{PLACEHOLDER}")];
    arguments.extend(choice(name).map(|name| format!("-fuse-ld={name}")));
    arguments.extend(["-o", OUTPUT].map(str::to_owned));
    arguments.extend(libraries.iter().map(|it| anchored(it)));
    let missing = ALWAYS
        .iter()
        .filter(|name| !libraries.iter().any(|it| it == *name));
    arguments.extend(missing.map(|name| name.to_string()));
    let search_path = env::var_os(LIBRARY_PATH).filter(|it| !it.is_empty());
    let search_path =
        search_path.and_then(|it| env::join_paths(env::split_paths(&it).map(absolute)).ok());

    let ask_clang = || {
        let mut command = inspect::command(&clang.command.program);
        command
            .args(&arguments)
            .envs(clang.command.environment.clone());
        command.envs(search_path.as_ref().map(|it| (LIBRARY_PATH, it)));
        let listing = inspect::ask(&mut command).map_err(|error| match error {
            ToolchainError::Broken { complaint, .. } => ToolchainError::NoLinker(complaint),
            other => other,
        })?;
        command_in(&inspect::last_command(&listing))
    };
    let mut subject = Hasher::new("link command");
    subject.add(clang.digest).add_path(&clang.command.program);
    subject.add(search_path.clone().unwrap_or_default().as_encoded_bytes());
    subject.add(arguments.join("\n"));
    let examine = |evidence: &mut Evidence| {
        let command = ask_clang()?;
        // When one of these is gone or renewed, clang may name others.
        evidence.watch(&command.program);
        let files = command.before.iter().chain(&command.after).map(Path::new);
        files
            .filter(|it| it.is_absolute() && it.is_file())
            .for_each(|it| evidence.watch(it));
        Ok(command)
    };
    let command = match clang.is_wrapper() {
        true => ask_clang()?,
        false => remembered(cache, subject.finish(), &[], examine)?.0,
    };

    let kind = Kind {
        label: "the linker or its libraries",
        names: &["ld"],
        environment: Vec::new(),
    };
    let found = Tool::find(cache, kind, command.clone(), |evidence, hasher| {
        link_inputs::add(evidence, &command, hasher)
    });
    Ok(found?.0)
}

/// As `sfn` chooses. `None` leaves it to clang.
fn choice(named: Option<&str>) -> Option<String> {
    match named.unwrap_or_default() {
        "" => [("ld.lld", "lld"), ("mold", "mold")]
            .into_iter()
            .find_map(|(program, name)| which::which(program).ok().map(|_| name.to_owned())),
        "ld" | "system" | "default" => None,
        name => Some(name.trim_start_matches("ld.").to_owned()),
    }
}

/// `sfn` links in the working directory, and we in a sandbox.
fn anchored(argument: &str) -> String {
    match argument.strip_prefix("-L") {
        Some(directory) if !directory.is_empty() => format!("-L{}", absolute(directory).display()),
        _ if Path::new(argument).exists() => absolute(argument).display().to_string(),
        _ => argument.to_owned(),
    }
}

/// An empty path stands for the working directory.
fn absolute(path: impl AsRef<Path>) -> PathBuf {
    let path = Path::new(".").join(path);
    std::path::absolute(&path).unwrap_or(path)
}

fn command_in(line: &[String]) -> Result<ToolCommand, ToolchainError> {
    let place = line
        .iter()
        .position(|it| it == PLACEHOLDER)
        .filter(|it| *it > 0);
    let place = place.ok_or_else(|| ToolchainError::NoLinker("clang names none".to_owned()))?;
    let program = which::which(&line[0])
        .map_err(|_| ToolchainError::NoLinker(format!("clang would run `{}`", line[0])))?;
    Ok(ToolCommand {
        before: line[1..place].to_vec(),
        after: line[place + 1..].to_vec(),
        ..ToolCommand::of(program)
    })
}
