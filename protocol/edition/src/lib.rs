//! For build scripts: an *edition* is the digest of the code that makes a cached result, and is part
//! of that result's key. So nobody has to remember to raise a number.
//!
//! Invariants:
//! - Every checkout of one commit gives the same editions, wherever it lies and however its lines end.
//! - Comments, layout, tests and crates that are not depended on do not count.

mod code;
mod crates;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use walkdir::{DirEntry, WalkDir};

/// Sets `variable`, for `env!`, to the edition of some files of the crate that is being built.
pub fn of_files(variable: &str, files: &[&str]) -> io::Result<()> {
    let root = this_crate()?;
    export(variable, files.iter().map(|it| root.join(it)).collect())
}

/// The same for all of the crate, and the workspace's crates that it depends on. Those in `except`
/// have no part in its results.
pub fn of_crate(variable: &str, except: &[&str]) -> io::Result<()> {
    let crates = crates::with_dependencies(&this_crate()?, except)?;
    for directory in &crates {
        rerun_if_changed(&directory.join(crates::MANIFEST));
    }
    export(variable, crates.iter().map(|it| it.join("src")).collect())
}

fn this_crate() -> io::Result<PathBuf> {
    let directory = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    directory.ok_or_else(|| io::Error::other("this is not a build script"))
}

fn export(variable: &str, paths: Vec<PathBuf>) -> io::Result<()> {
    paths.iter().for_each(|it| rerun_if_changed(it));
    println!("cargo::rustc-env={variable}={}", digest(&paths)?);
    Ok(())
}

fn rerun_if_changed(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn digest(paths: &[PathBuf]) -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    for path in paths {
        let entries = WalkDir::new(path).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(counts) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                continue;
            }
            let bytes = fs::read(entry.path())?;
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
            let text = match entry.path().extension() == Some("rs".as_ref()) {
                true => code::essence(&text).unwrap_or(text),
                false => text,
            };
            for field in [entry.file_name().as_encoded_bytes(), text.as_bytes()] {
                hasher.update(blake3::hash(field).as_bytes());
            }
        }
    }
    Ok(hasher.finalize())
}

/// Not tests, nor what editors and merges leave behind.
fn counts(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_leftover =
        name.starts_with(['.', '#']) || name.ends_with('~') || name.ends_with(".orig");
    !is_leftover && !matches!(&*name, "tests" | "tests.rs")
}

#[cfg(test)]
mod tests;
