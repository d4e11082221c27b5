//! From the paths that were named to files and packages.

use sfnd_protocol::Purpose;
use sfnd_resolve::{AbsolutePath, Discovered, Fault, FileError, Files, Wanted, discover};

use crate::host::portable;

/// What to make of a directory that holds no file of the kind wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Empty {
    IsFine,
    IsAFault,
}

pub enum Found {
    File(AbsolutePath),
    Package(AbsolutePath),
}

pub fn find(
    files: &dyn Files,
    purpose: Purpose,
    paths: &[String],
    empty: Empty,
) -> Vec<Result<Found, Fault>> {
    let wanted = match purpose {
        Purpose::Test => Wanted::Tests,
        Purpose::Check | Purpose::Build => Wanted::Sources,
    };
    let mut found = Vec::with_capacity(paths.len());
    for path in paths {
        match discover(files, &portable(path), wanted) {
            Discovered::Directory { path, .. } if purpose == Purpose::Build => {
                found.push(Ok(Found::Package(path)));
            }
            Discovered::Directory { path, files } if files.is_empty() => {
                let fault = Fault::unreadable(&path, &FileError::NoSources);
                found.extend((empty == Empty::IsAFault).then_some(Err(fault)));
            }
            other => found.extend(other.into_files().into_iter().map(|it| it.map(Found::File))),
        }
    }
    found
}
