//! The files that a link reads beside our objects, and the places where a new one would be found first.

use std::fs;
use std::path::{Path, PathBuf};

use object::archive::THIN_MAGIC;
use object::read::archive::ArchiveFile;
use sfnd_cache::Hasher;

use super::ToolchainError;
use super::command::ToolCommand;
use super::evidence::Evidence;
use super::inspect;

const DEPENDENCY_FILE: &str = "dependencies";

/// The command line says where the linker looks, and only the linker knows what else it reads.
pub fn add(
    evidence: &mut Evidence,
    command: &ToolCommand,
    hasher: &mut Hasher,
) -> Result<(), ToolchainError> {
    let line = [&[String::new()][..], &command.before, &command.after].concat();
    let mut search = Search::of(&line);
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
            search.add_input(evidence, Path::new(argument), hasher);
        } else {
            hasher.add(argument);
        }
        if let Some(name) = argument.strip_prefix("-l") {
            search.add_library(evidence, name, hasher);
        }
    }
    for path in trial_link(evidence, command)? {
        search.add_input(evidence, &path, hasher);
    }
    Ok(())
}

/// Links a program of no objects, and gives the paths that the linker read or tried to. It opens every
/// library whether or not a symbol is wanted from it.
fn trial_link(evidence: &Evidence, linker: &ToolCommand) -> Result<Vec<PathBuf>, ToolchainError> {
    let directory = tempfile::tempdir().or_else(|_| evidence.temporary_directory());
    let directory = directory.map_err(|error| ToolchainError::NoRoom(error.to_string()))?;
    let link = |option: Option<String>| {
        let mut command = evidence.command(&linker.program);
        command
            .current_dir(&directory)
            .args(&linker.before)
            .args(option);
        command.args(["--verbose", "--unresolved-symbols=ignore-all"]);
        // One that fails for want of a library has still said where it looked.
        let output = command.args(&linker.after).output();
        let said = output.map(|it| [it.stdout, it.stderr].concat());
        String::from_utf8_lossy(&said.unwrap_or_default()).into_owned()
    };
    let said = link(Some(format!("--dependency-file={DEPENDENCY_FILE}")));
    let (said, rules) = match fs::read_to_string(directory.path().join(DEPENDENCY_FILE)) {
        Ok(rules) => (said, rules),
        // Linkers from before 2020 refuse the option.
        Err(_) => (link(None), String::new()),
    };
    let paths = attempts(&said).chain(prerequisites(&rules));
    Ok(paths.filter(|it| it.is_absolute()).collect())
}

/// GNU's linkers also search directories of their own, and name each path that they try.
fn attempts(said: &str) -> impl Iterator<Item = PathBuf> {
    said.lines().filter_map(|line| {
        let (_, attempt) = line.split_once("ttempt to open ")?;
        Some(attempt.rsplit_once(' ')?.0.into())
    })
}

/// Each has an empty rule of its own. Only some linkers quote it for `make`.
fn prerequisites(rules: &str) -> impl Iterator<Item = PathBuf> {
    let targets = rules.lines().filter_map(|line| line.strip_suffix(':'));
    targets.map(|it| {
        it.replace("\\ ", " ")
            .replace("\\#", "#")
            .replace("$$", "$")
            .into()
    })
}

/// A thin archive only names its members, and no linker lists those that it did not need.
fn thin_members(path: &Path) -> Option<Vec<PathBuf>> {
    inspect::start_of(path).filter(|it| it.starts_with(&THIN_MAGIC))?;
    let bytes = fs::read(path).ok()?;
    let members = ArchiveFile::parse(&*bytes).ok()?.members().flatten();
    let directory = path.parent()?;
    Some(
        members
            .map(|it| directory.join(&*String::from_utf8_lossy(it.name())))
            .collect(),
    )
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
        if !evidence.add_file(path, hasher) {
            return;
        }
        if let Some(members) = thin_members(path) {
            return members
                .iter()
                .for_each(|it| self.add_input(evidence, it, hasher));
        }
        for word in inspect::words(&inspect::short_text(path).unwrap_or_default()) {
            if word.starts_with('/') {
                self.add_input(evidence, Path::new(word), hasher);
            } else if let Some(name) = word.strip_prefix("-l") {
                self.add_library(evidence, name, hasher);
            } else if word.ends_with(".a") || word.ends_with(".o") {
                self.add_input(evidence, &path.with_file_name(word), hasher);
                self.add_library(evidence, &format!(":{word}"), hasher);
            }
        }
    }
}
