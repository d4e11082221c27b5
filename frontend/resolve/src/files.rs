//! The one way in which resolution sees the world.

use std::sync::Arc;

use sfnd_syntax::{Name, Span};

use crate::{AbsolutePath, Identity, Manifest, Source};

/// The files as one query sees them: asked twice, it gives the same answer. Links are followed.
pub trait Files: Sync {
    fn kind(&self, path: &str) -> Result<Kind, FileError>;

    /// Sorted by name.
    fn list(&self, directory: &str) -> Result<Arc<[DirectoryEntry]>, FileError>;

    /// The one spelling of a directory: absolute, with no link, `.` or `..` in it.
    fn canonical(&self, directory: &str) -> Result<AbsolutePath, FileError>;

    fn source(&self, path: &str) -> Result<Arc<Source>, FileError>;

    /// Several sources at once, so that they can be read in parallel.
    fn sources(&self, paths: &[AbsolutePath]) -> Vec<Result<Arc<Source>, FileError>>;

    fn manifest(&self, path: &str) -> Result<Arc<Manifest>, FileError>;

    /// Something that cannot be examined counts as there, so that reading it reports why.
    fn has_file(&self, path: &str) -> bool {
        !matches!(self.kind(path), Ok(Kind::Missing | Kind::Directory(_)))
    }

    fn has_directory(&self, path: &str) -> bool {
        matches!(self.kind(path), Ok(Kind::Directory(_)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File(Identity),
    Directory(Identity),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DirectoryEntry {
    pub name: Name,
    pub kind: EntryKind,
}

impl DirectoryEntry {
    /// Such as `.git`, a `.worktrees` of other branches, or the `._main.sfn` that a Mac leaves. No
    /// walk takes these, though a path or an import may name one.
    pub fn is_hidden(&self) -> bool {
        self.name.starts_with('.')
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    Link,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
pub enum FileError {
    #[error("there is no such file or directory")]
    Missing,
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is not a Sailfin source")]
    NotASource,
    #[error("it holds no file of the kind asked for")]
    NoSources,
    #[error("its path runs through a loop of symbolic links")]
    LinkLoop,
    #[error("it is larger than the limit of {} MiB", limit >> 20)]
    TooLarge { limit: u64 },
    #[error("it is in UTF-16, or is not text")]
    NotUtf8 { at: Span },
    #[error("{message}")]
    BadManifest { message: String, at: Option<Span> },
    #[error("{0}")]
    Io(String),
}
