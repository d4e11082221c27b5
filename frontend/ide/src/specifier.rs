//! How one file names another in an import.

use sfnd_resolve::path::{self, EXTENSION};

const DIRECTORY_MODULE: &str = "/mod";

/// `./x` or `../x`, from the file `from` to the file `to`. `exists` tells which files there are.
pub(crate) fn relative(from: &str, to: &str, exists: &dyn Fn(&str) -> bool) -> String {
    let directory = path::directory(from);
    let stem = stem(to, exists);
    // A file's own directory has no specifier but by way of its `mod`.
    let stem = match path::ancestors(directory).any(|it| it == stem) {
        true => path::without_extension(to),
        false => stem,
    };
    let mut ancestors = path::ancestors(directory).enumerate();
    match ancestors.find_map(|(steps, it)| Some((steps, path::below(it, stem)?))) {
        Some((0, rest)) => format!("./{rest}"),
        Some((steps, rest)) => format!("{}{rest}", "../".repeat(steps)),
        None => stem.to_owned(),
    }
}

/// `scope/name` or `scope/name/x`. `None` if the file is not among the capsule's sources.
pub(crate) fn in_capsule(
    name: &str,
    source_root: &str,
    to: &str,
    exists: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let rest = path::without_extension(path::below(source_root, to)?);
    Some(match rest {
        "mod" => name.to_owned(),
        _ => format!("{name}/{}", path::below(source_root, stem(to, exists))?),
    })
}

/// Without `.sfn`, and without `/mod` unless a file of the directory's name would be found first.
fn stem<'p>(file: &'p str, exists: &dyn Fn(&str) -> bool) -> &'p str {
    let stem = path::without_extension(file);
    let directory = stem.strip_suffix(DIRECTORY_MODULE);
    (directory.filter(|it| !exists(&format!("{it}{EXTENSION}")))).unwrap_or(stem)
}
