//! The linker's command line as clang would write it, so that each link can skip clang.

use std::env;
use std::path::Path;

use sfnd_cache::{Cache, Digest, Hasher};

use super::probe::{self, Evidence, remembered};
use super::{Template, Tool, ToolchainError};
use crate::recipe::OUTPUT;

/// Marks the place of an action's own arguments.
const PLACEHOLDER: &str = "--sfnd-inputs";
const LIBRARY_PATH: &str = "LIBRARY_PATH";
/// Every runtime needs these, whether or not its manifest says so.
const ALWAYS: [&str; 2] = ["-lm", "-lpthread"];

pub fn find(cache: &Cache, clang: &Tool, libraries: &[String]) -> Result<Tool, ToolchainError> {
    let mut arguments = vec!["-###".to_owned(), format!("-Wl,{PLACEHOLDER}")];
    arguments.extend(choice().map(|name| format!("-fuse-ld={name}")));
    arguments.extend(["-o", OUTPUT].map(str::to_owned));
    arguments.extend_from_slice(libraries);
    let missing = ALWAYS
        .iter()
        .filter(|name| !libraries.iter().any(|it| it == *name));
    arguments.extend(missing.map(|name| name.to_string()));
    let search_path = env::var_os(LIBRARY_PATH);

    let mut subject = Hasher::new("linker");
    subject.add(clang.digest).add_path(&clang.command.program);
    subject.add(search_path.clone().unwrap_or_default().as_encoded_bytes());
    subject.add(arguments.join("\n"));
    let ((command, digest), files) = remembered(cache, subject.finish(), |evidence| {
        let mut command = probe::command(&clang.command.program);
        command
            .args(&arguments)
            .envs(search_path.map(|it| (LIBRARY_PATH, it)));
        let listing = probe::ask(&mut command).map_err(|error| match error {
            ToolchainError::Broken { complaint, .. } => ToolchainError::NoLinker(complaint),
            other => other,
        })?;
        examine(evidence, &probe::last_command(&listing))
    })?;
    Ok(Tool {
        label: "the linker or its libraries",
        digest,
        command,
        environment: Vec::new(),
        files,
    })
}

/// As `sfn` chooses. `None` leaves it to clang.
fn choice() -> Option<String> {
    match env::var("SAILFIN_LINKER").unwrap_or_default().as_str() {
        "" => which::which("ld.lld").ok().map(|_| "lld".to_owned()),
        "ld" | "system" | "default" => None,
        name => Some(name.trim_start_matches("ld.").to_owned()),
    }
}

fn examine(evidence: &mut Evidence, line: &[String]) -> Result<(Template, Digest), ToolchainError> {
    let place = line
        .iter()
        .position(|it| it == PLACEHOLDER)
        .filter(|it| *it > 0);
    let place = place.ok_or_else(|| ToolchainError::NoLinker("clang names none".to_owned()))?;
    let program = which::which(&line[0])
        .map_err(|_| ToolchainError::NoLinker(format!("clang would run `{}`", line[0])))?;
    let mut hasher = Hasher::new("linker");
    evidence.add_program(&program, &mut hasher);

    let directories = Vec::from_iter(line.iter().filter_map(|it| it.strip_prefix("-L")));
    for [previous, argument] in line.array_windows() {
        if let Some(name) = argument.strip_prefix("-l") {
            hasher.add(argument);
            add_library(evidence, name, &directories, &mut hasher);
        } else if argument.starts_with('/') && previous != "-dynamic-linker" {
            evidence.add_file(Path::new(argument), &mut hasher);
        } else if !argument.starts_with("-L") {
            hasher.add(argument);
        }
    }
    let command = Template {
        program,
        before: line[1..place].to_vec(),
        after: line[place + 1..].to_vec(),
    };
    Ok((command, hasher.finish()))
}

/// The first that the linker would find, and the absence of any before it.
fn add_library(evidence: &mut Evidence, name: &str, directories: &[&str], hasher: &mut Hasher) {
    let names = [format!("lib{name}.so"), format!("lib{name}.a")];
    let within = |directory: &&str| names.each_ref().map(|name| Path::new(directory).join(name));
    for path in directories.iter().flat_map(within) {
        // `libc.so` and its like are scripts that name the real ones.
        if evidence.add_file(&path, hasher)
            && let Some(script) = probe::short_text(&path)
        {
            for part in probe::absolute_paths(&script) {
                evidence.add_file(Path::new(part), hasher);
            }
        }
        if path.is_file() {
            return;
        }
    }
}
