//! The linker's command line as clang would write it, so that each link can skip clang.

use std::env;
use std::path::{Path, PathBuf};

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
    arguments.extend(libraries.iter().map(|it| anchored(it)));
    let missing = ALWAYS
        .iter()
        .filter(|name| !libraries.iter().any(|it| it == *name));
    arguments.extend(missing.map(|name| name.to_string()));
    let search_path = env::var_os(LIBRARY_PATH).filter(|it| !it.is_empty());
    let search_path =
        search_path.and_then(|it| env::join_paths(env::split_paths(&it).map(absolute)).ok());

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

    let mut search = Search::of(line);
    for [previous, argument] in line.array_windows() {
        match argument.as_str() {
            "-static" | "-Bstatic" => search.is_static = true,
            "-Bdynamic" => search.is_static = false,
            _ => {}
        }
        if argument.starts_with("-L") || previous == "-L" {
            continue;
        }
        // The program holds the name of its loader and of where that looks, not what is there.
        let is_only_named = ["-dynamic-linker", "-rpath", "-R"].contains(&previous.as_str());
        if argument.starts_with('/') && !is_only_named {
            search.add_input(evidence, Path::new(argument), &mut hasher);
        } else {
            hasher.add(argument);
        }
        if let Some(name) = argument.strip_prefix("-l") {
            search.add_library(evidence, name, &mut hasher);
        }
    }
    let command = Template {
        program,
        before: line[1..place].to_vec(),
        after: line[place + 1..].to_vec(),
    };
    Ok((command, hasher.finish()))
}

/// How the linker looks for libraries at some point of its command line.
struct Search<'a> {
    directories: Vec<&'a Path>,
    is_static: bool,
}

impl<'a> Search<'a> {
    fn of(line: &'a [String]) -> Self {
        let directory = |[previous, argument]: &'a [String; 2]| match previous == "-L" {
            true => Some(argument.as_str()),
            false => argument.strip_prefix("-L").filter(|it| !it.is_empty()),
        };
        Self {
            directories: line
                .array_windows()
                .filter_map(directory)
                .map(Path::new)
                .collect(),
            is_static: false,
        }
    }

    /// What follows `-l`: the first file that the linker would find, and the absence of any before it.
    fn add_library(&self, evidence: &mut Evidence, name: &str, hasher: &mut Hasher) {
        let names = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_owned()],
            None if self.is_static => vec![format!("lib{name}.a")],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        let directories = self.directories.iter();
        for path in directories.flat_map(|at| names.iter().map(|name| at.join(name))) {
            self.add_input(evidence, &path, hasher);
            if path.is_file() {
                return;
            }
        }
    }

    /// `libc.so` and its like are scripts that name the real ones. A shared one that is named without
    /// a path is left out: the program holds none of its code.
    fn add_input(&self, evidence: &mut Evidence, path: &Path, hasher: &mut Hasher) {
        let is_new = evidence.add_file(path, hasher);
        let script = is_new.then(|| probe::short_text(path)).flatten();
        for word in probe::words(&script.unwrap_or_default()) {
            if word.starts_with('/') {
                self.add_input(evidence, Path::new(word), hasher);
            } else if let Some(name) = word.strip_prefix("-l") {
                self.add_library(evidence, name, hasher);
            } else if word.ends_with(".a") || word.ends_with(".o") {
                evidence.add_file(&path.with_file_name(word), hasher);
                self.add_library(evidence, &format!(":{word}"), hasher);
            }
        }
    }
}
