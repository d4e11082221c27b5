//! The list of files, which is the same on every machine that has the same tree.

use std::collections::HashSet;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

use walkdir::{DirEntry, WalkDir};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SuiteFile {
    /// What reports, history and shard weights call it: relative to the working directory if it
    /// lies below, with `/` between the parts.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path:?}")]
pub struct DiscoveryError {
    path: PathBuf,
    source: io::Error,
}

/// Matches a file's own name or, if it holds a `/`, the whole of [`SuiteFile::name`].
#[derive(Debug, Clone)]
pub struct Glob(glob::Pattern);

impl SuiteFile {
    pub fn new(path: PathBuf, working_directory: &Path) -> Self {
        let plain = plain(&path, working_directory);
        let name = plain.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        Self { name, path }
    }
}

impl FromStr for Glob {
    type Err = glob::PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches("./").parse().map(Self)
    }
}

impl Glob {
    fn matches(&self, name: &str) -> bool {
        let subject = match name.rsplit_once('/') {
            Some((_, last)) if !self.0.as_str().contains('/') => last,
            _ => name,
        };
        let options = glob::MatchOptions {
            require_literal_separator: true,
            ..glob::MatchOptions::new()
        };
        self.0.matches_with(subject, options)
    }
}

/// The files named, and those below the directories named that match any of `globs`, sorted and
/// each once. A walk skips hidden entries and does not follow links to directories.
pub fn discover(paths: &[PathBuf], globs: &[Glob]) -> Result<Vec<SuiteFile>, DiscoveryError> {
    let working_directory = env::current_dir().unwrap_or_default();
    let mut files = Vec::new();
    for root in paths {
        let unreadable = |path: &Path, source| DiscoveryError {
            path: path.to_owned(),
            source,
        };
        let metadata = fs::metadata(root).map_err(|error| unreadable(root, error))?;
        if !metadata.is_dir() {
            files.push(SuiteFile::new(root.clone(), &working_directory));
            continue;
        }
        let visible = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(root)
            .min_depth(1)
            .into_iter()
            .filter_entry(visible)
        {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(root).to_owned();
                let source = error.into_io_error();
                unreadable(&path, source.unwrap_or(io::ErrorKind::Other.into()))
            })?;
            if entry.file_type().is_file() || entry.path_is_symlink() && entry.path().is_file() {
                let file = SuiteFile::new(entry.into_path(), &working_directory);
                if globs.is_empty() || globs.iter().any(|glob| glob.matches(&file.name)) {
                    files.push(file);
                }
            }
        }
    }
    files.sort();
    // By path, since two names that are not UTF-8 can read the same.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(plain(&file.path, &working_directory)));
    Ok(files)
}

fn plain(path: &Path, working_directory: &Path) -> PathBuf {
    let parts = path
        .strip_prefix(working_directory)
        .unwrap_or(path)
        .components();
    parts.filter(|part| *part != Component::CurDir).collect()
}
