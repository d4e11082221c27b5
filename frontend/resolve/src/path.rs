//! Absolute paths as text, with `/` between components on every system.
//!
//! Sailfin resolves `..` in an import textually and builds slugs from paths, so a path is a string
//! here, and cheap to hash.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub const EXTENSION: &str = ".sfn";

/// A path that begins at a root and has no empty, `.` or `..` component. All that the resolver
/// holds is one; a path as the user spelt it is a `str` until [`Files`](crate::Files) has found it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsolutePath(Arc<str>);

impl AbsolutePath {
    /// Resolves `.` and `..` without looking at any file. `None` if the path is relative.
    pub fn new(path: &str) -> Option<Self> {
        let root_length = match path.as_bytes() {
            // Where a network path begins on Windows.
            [b'/', b'/', next, ..] if *next != b'/' => 2,
            [b'/', ..] => 1,
            [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => 3,
            _ => return None,
        };
        let (root, rest) = path.split_at(root_length);
        Some(Self(join(root, rest).into()))
    }

    /// For one of the [`ancestors`] of another.
    pub(crate) fn of_ancestor(ancestor: &str) -> Self {
        Self(ancestor.into())
    }

    pub fn join(&self, relative: &str) -> Self {
        Self(join(self, relative).into())
    }

    /// Appends a relative path to the directory that holds this one.
    pub fn sibling(&self, relative: &str) -> Self {
        Self(join(directory(self), relative).into())
    }

    pub fn directory(&self) -> Self {
        Self::of_ancestor(directory(self))
    }

    /// The two files that an import of this path may mean, in the order in which they are tried.
    pub(crate) fn module_files(stem: &str) -> impl Iterator<Item = Self> {
        let file = std::iter::once_with(move || [stem, EXTENSION].concat());
        let in_directory = std::iter::once_with(move || join(stem, "mod.sfn"));
        file.chain(in_directory).map(|path| Self(path.into()))
    }

    pub fn as_shared(&self) -> &Arc<str> {
        &self.0
    }
}

impl Deref for AbsolutePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for AbsolutePath {
    fn borrow(&self) -> &str {
        self
    }
}

impl From<AbsolutePath> for Arc<str> {
    fn from(path: AbsolutePath) -> Self {
        path.0
    }
}

impl fmt::Display for AbsolutePath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// `None` for a root.
pub fn parent(path: &str) -> Option<&str> {
    let (directory, name) = path.rsplit_once('/')?;
    if name.is_empty() {
        return None;
    }
    // A root keeps its slash: `/`, `C:/`.
    let end = directory.len() + usize::from(!directory.contains('/'));
    Some(&path[..end])
}

/// The directory that holds a file.
pub fn directory(path: &str) -> &str {
    parent(path).unwrap_or(path)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The path itself, then each directory above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

/// Appends a relative path, resolving `.` and `..` without looking at any file.
pub fn join(base: &str, relative: &str) -> String {
    let mut path = String::with_capacity(base.len() + relative.len() + "//mod.sfn".len());
    path.push_str(base);
    for component in relative.split('/') {
        match component {
            "" | "." => {}
            ".." => path.truncate(directory(&path).len()),
            _ => {
                if !path.ends_with('/') {
                    path.push('/');
                }
                path.push_str(component);
            }
        }
    }
    path
}

/// The rest of `path`, if it lies below `directory`.
pub fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    rest.strip_prefix('/').filter(|rest| !rest.is_empty())
}

pub fn without_extension(path: &str) -> &str {
    path.strip_suffix(EXTENSION).unwrap_or(path)
}

/// Whether it stays inside whatever directory it is joined to, on every system.
pub(crate) fn is_contained(relative: &str) -> bool {
    !relative.contains(['\\', ':'])
        && (relative.split('/')).all(|component| !matches!(component, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ancestors_end_at_the_root() {
        assert!(ancestors("/a/b").eq(["/a/b", "/a", "/"]));
        assert!(ancestors("C:/a/b").eq(["C:/a/b", "C:/a", "C:/"]));
    }

    #[test]
    fn joining_is_textual_and_stops_at_the_root() {
        assert_eq!(join("/a/b", "./c/../d//e"), "/a/b/d/e");
        assert_eq!(join("/a", "../../../b"), "/b");
    }

    #[test]
    fn an_absolute_path_has_a_root_and_one_spelling() {
        let spelt = |path| AbsolutePath::new(path).map(|it| it.to_string());
        assert_eq!(spelt("/a/./b//../c/").as_deref(), Some("/a/c"));
        assert_eq!(spelt("C:/a/../..").as_deref(), Some("C:/"));
        assert_eq!(spelt("//host/a/.").as_deref(), Some("//host/a"));
        assert_eq!([spelt(""), spelt("a/b"), spelt("C:a")], [None, None, None]);
    }

    #[test]
    fn a_longer_name_is_not_below() {
        assert_eq!(below("/a/src", "/a/src2/b"), None);
        assert_eq!(below("/a/src", "/a/src/b"), Some("b"));
        assert_eq!(below("/", "/a"), Some("a"));
    }
}
