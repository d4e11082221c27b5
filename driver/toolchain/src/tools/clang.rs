//! What tells one clang from another: its programs, its defaults and its configuration files.

use std::path::{Path, PathBuf};

use sfnd_cache::{Cache, Hasher};

use super::command::ToolCommand;
use super::evidence::Evidence;
use super::inspect;
use super::tool::Kind;
use super::{Tool, ToolchainError};

/// How `clang -v` introduces each directory in which it looks for configuration files.
const DIRECTORIES: [&str; 3] = [
    "User configuration file directory: ",
    "System configuration file directory: ",
    "InstalledDir: ",
];

pub fn find(cache: &Cache, clang: &Path) -> Result<Tool, ToolchainError> {
    let kind = Kind {
        label: "clang",
        names: &["clang"],
        environment: Vec::new(),
    };
    let examine = |evidence: &mut Evidence, hasher: &mut Hasher| examine(evidence, clang, hasher);
    Ok(Tool::find(cache, kind, ToolCommand::of(clang), examine)?.0)
}

/// Asks what it would run, which shows the target and the defaults.
fn examine(
    evidence: &mut Evidence,
    clang: &Path,
    hasher: &mut Hasher,
) -> Result<(), ToolchainError> {
    let arguments = ["-v", "-###", "-c", "-x", "ir", "-", "-o", "output"];
    let listing = inspect::ask(evidence.command(clang).args(arguments))?;
    let plan = inspect::last_command(&listing);
    if let Some(program) = plan.first() {
        evidence.add_program(Path::new(program), hasher);
    }
    // The others name the working directory and the headers, which IR does not use.
    for argument in plan.iter().filter(|it| !it.contains('/') && *it != "-v") {
        hasher.add(argument);
    }
    for path in configuration_files(&listing) {
        add_configuration(evidence, &path, hasher);
    }
    Ok(())
}

/// Those that it read, and those that it would read if they were there.
fn configuration_files(listing: &str) -> Vec<PathBuf> {
    let after = |label| listing.lines().filter_map(move |it| it.strip_prefix(label));
    let target = after("Target: ").next().unwrap_or_default();
    let names = [
        format!("{target}-clang.cfg"),
        "clang.cfg".to_owned(),
        format!("{target}.cfg"),
    ];
    let within = |directory| names.each_ref().map(|name| Path::new(directory).join(name));
    let possible = DIRECTORIES.into_iter().flat_map(after).flat_map(within);
    after("Configuration file: ")
        .map(PathBuf::from)
        .chain(possible)
        .collect()
}

/// With those that it includes.
fn add_configuration(evidence: &mut Evidence, path: &Path, hasher: &mut Hasher) {
    if evidence.add_file(path, hasher)
        && let Some(text) = inspect::short_text(path)
    {
        for name in text
            .split_whitespace()
            .filter_map(|it| it.strip_prefix('@'))
        {
            let included = path.with_file_name(name.trim_start_matches("<CFGDIR>/"));
            add_configuration(evidence, &included, hasher);
        }
    }
}
