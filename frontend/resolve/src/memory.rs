//! Files that are on no disk, for tests of this layer and of those above it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::{
    AbsolutePath, Digest, DirectoryEntry, EntryKind, FileError, Files, Identity, Kind, Manifest,
    Source, path,
};

/// A directory exists if it holds a file. There are no links.
#[derive(Debug, Clone, Default)]
pub struct MemoryFiles(BTreeMap<AbsolutePath, String>);

impl MemoryFiles {
    /// Where a file is that was given a relative path.
    pub fn path(relative: &str) -> AbsolutePath {
        AbsolutePath::of_ancestor("/").join(relative)
    }

    pub fn write(&mut self, path: &str, text: impl Into<String>) {
        self.0.insert(Self::path(path), text.into());
    }

    pub fn remove(&mut self, path: &str) {
        self.0.remove(&Self::path(path));
    }

    pub fn text(&self, path: &str) -> Result<&str, FileError> {
        match self.0.get(&Self::path(path)) {
            Some(text) => Ok(text),
            None if self.has_directory(path) => Err(FileError::NotAFile),
            None => Err(FileError::Missing),
        }
    }

    fn below(&self, directory: &AbsolutePath) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .filter_map(move |file| path::below(directory, file))
    }
}

impl<P: AsRef<str>, T: Into<String>> FromIterator<(P, T)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        let file = |(path, text): (P, T)| (Self::path(path.as_ref()), text.into());
        Self(files.into_iter().map(file).collect())
    }
}

impl Files for MemoryFiles {
    fn kind(&self, path: &str) -> Result<Kind, FileError> {
        let path = Self::path(path);
        let identity = Identity(0, FxBuildHasher.hash_one(&path));
        Ok(if self.0.contains_key(&path) {
            Kind::File(identity)
        } else if self.below(&path).next().is_some() {
            Kind::Directory(identity)
        } else {
            Kind::Missing
        })
    }

    fn list(&self, directory: &str) -> Result<Arc<[DirectoryEntry]>, FileError> {
        let directory = self.canonical(directory)?;
        let entries = BTreeMap::from_iter(self.below(&directory).map(|rest| {
            (rest.split_once('/'))
                .map_or((rest, EntryKind::File), |it| (it.0, EntryKind::Directory))
        }));
        let entry = |(name, kind): (&str, _)| DirectoryEntry {
            name: name.into(),
            kind,
        };
        Ok(entries.into_iter().map(entry).collect())
    }

    fn canonical(&self, directory: &str) -> Result<AbsolutePath, FileError> {
        let exists = self.has_directory(directory);
        exists
            .then(|| Self::path(directory))
            .ok_or(FileError::Missing)
    }

    fn source(&self, path: &str) -> Result<Arc<Source>, FileError> {
        let text = self.text(path)?;
        Ok(Source::parse(Digest::of_bytes(text.as_bytes()), text).into())
    }

    fn sources(&self, paths: &[AbsolutePath]) -> Vec<Result<Arc<Source>, FileError>> {
        paths.iter().map(|path| self.source(path)).collect()
    }

    fn manifest(&self, path: &str) -> Result<Arc<Manifest>, FileError> {
        Manifest::parse(self.text(path)?).map(Arc::new)
    }
}
