//! From the paths that a user names to source files.

use std::collections::VecDeque;

use crate::{AbsolutePath, EntryKind, Fault, FileError, Files, Kind, path};

/// Which files of a directory count.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Sources,
    Tests,
}

#[derive(Debug)]
pub enum Discovered {
    File(AbsolutePath),
    Directory {
        path: AbsolutePath,
        /// Breadth-first, and by name within a directory.
        files: Vec<Result<AbsolutePath, Fault>>,
    },
    Fault(Fault),
}

impl Discovered {
    pub fn into_files(self) -> Vec<Result<AbsolutePath, Fault>> {
        match self {
            Self::File(path) => vec![Ok(path)],
            Self::Directory { files, .. } => files,
            Self::Fault(fault) => vec![Err(fault)],
        }
    }
}

pub fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.sfn")
}

/// Every file comes back in one spelling: its canonical directory, then its own name.
pub fn discover(files: &dyn Files, argument: &str, wanted: Wanted) -> Discovered {
    let found = match files.kind(argument) {
        Ok(Kind::File(_)) if !argument.ends_with(path::EXTENSION) => Err(FileError::NotASource),
        Ok(Kind::File(_)) => canonical_source(files, argument).map(Discovered::File),
        Ok(Kind::Directory(_)) => files.canonical(argument).map(|path| {
            let found = walk(files, &path).into_iter().filter(|found| match found {
                Ok(file) => wanted == Wanted::Sources || is_test_file(&file.path),
                Err(_) => true,
            });
            let spell = |file: Walked| match file.behind_link {
                true => canonical_file(files, &file.path)
                    .map_err(|error| Fault::unreadable(&file.path, &error)),
                false => Ok(file.path),
            };
            let files = found.map(|found| found.and_then(spell)).collect();
            Discovered::Directory { path, files }
        }),
        Ok(Kind::Missing) => Err(FileError::Missing),
        Err(error) => Err(error),
    };
    found.unwrap_or_else(|error| {
        let path = canonical_file(files, argument).ok();
        Discovered::Fault(Fault::unreadable(
            path.as_deref().unwrap_or(argument),
            &error,
        ))
    })
}

/// An unsaved text outlives the directory of its file.
fn canonical_source(files: &dyn Files, file: &str) -> Result<AbsolutePath, FileError> {
    for directory in path::ancestors(file).skip(1) {
        match (files.canonical(directory), path::below(directory, file)) {
            (Err(FileError::Missing), _) | (_, None) => {}
            (real, Some(rest)) => return Ok(real?.join(rest)),
        }
    }
    Err(FileError::Missing)
}

fn canonical_file(files: &dyn Files, file: &str) -> Result<AbsolutePath, FileError> {
    let directory = files.canonical(path::directory(file))?;
    Ok(directory.join(path::file_name(file)))
}

/// The sources of a capsule, in link order. They keep the paths by which they are imported.
pub(crate) fn sources_below(files: &dyn Files, directory: &AbsolutePath) -> Vec<AbsolutePath> {
    let found = walk(files, directory).into_iter().flatten();
    found.map(|file| file.path).collect()
}

/// Whether some directory on the way to `directory` is entered twice.
pub(crate) fn runs_through_loop(files: &dyn Files, directory: &str) -> bool {
    let mut seen = Vec::new();
    path::ancestors(directory).any(|ancestor| match files.kind(ancestor) {
        Ok(Kind::Directory(identity)) if seen.contains(&identity) => true,
        Ok(Kind::Directory(identity)) => {
            seen.push(identity);
            false
        }
        _ => false,
    })
}

struct Walked {
    path: AbsolutePath,
    behind_link: bool,
}

fn walk(files: &dyn Files, root: &AbsolutePath) -> Vec<Result<Walked, Fault>> {
    let mut found = Vec::new();
    let mut queue = VecDeque::from([(root.clone(), false)]);
    // Each linked directory is entered once, or a mesh of links would take for ever.
    let mut linked = rustc_hash::FxHashSet::default();
    while let Some((directory, behind_link)) = queue.pop_front() {
        let entries = match files.list(&directory) {
            Ok(entries) => entries,
            Err(FileError::Missing) => continue,
            Err(error) => {
                found.push(Err(Fault::unreadable(&directory, &error)));
                continue;
            }
        };
        for entry in entries.iter().filter(|entry| !entry.is_hidden()) {
            let is_source = entry.name.ends_with(path::EXTENSION);
            if entry.kind == EntryKind::File && !is_source {
                continue;
            }
            let path = directory.join(&entry.name);
            let target = (entry.kind == EntryKind::Link).then(|| files.kind(&path));
            match (entry.kind, target) {
                (EntryKind::Directory, _) => queue.push_back((path, behind_link)),
                (_, Some(Ok(Kind::Directory(identity)))) => {
                    let is_new = !runs_through_loop(files, &path) && linked.insert(identity);
                    queue.extend(is_new.then_some((path, true)));
                }
                // Editors lock a file with a dangling link that is named after it.
                (_, Some(Ok(Kind::Missing))) => {}
                _ if is_source => found.push(Ok(Walked { path, behind_link })),
                _ => {}
            }
        }
    }
    found
}
