//! Absolute paths as text, with `/` between components on every system.
//!
//! Sailfin resolves `..` in an import textually and builds slugs from paths, so a path is a string
//! here, and cheap to hash.

pub const EXTENSION: &str = ".sfn";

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
    fn a_longer_name_is_not_below() {
        assert_eq!(below("/a/src", "/a/src2/b"), None);
        assert_eq!(below("/a/src", "/a/src/b"), Some("b"));
        assert_eq!(below("/", "/a"), Some("a"));
    }
}
