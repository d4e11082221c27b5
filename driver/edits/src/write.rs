//! Replaces several files as nearly at once as a file system allows.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Change, Error};

/// Every new text is on the disk, and every file confirmed, before the first is replaced.
pub fn write_all(changes: &[Change]) -> Result<(), Error> {
    let mut by_file = BTreeMap::new();
    for change in changes.iter().filter(|it| it.before != it.after) {
        let file = dunce::canonicalize(&change.path).map_err(|it| Error::io(&change.path, it))?;
        if by_file
            .insert(file, change)
            .is_some_and(|it| it.after != change.after)
        {
            return Err(Error::Contradiction(change.path.clone()));
        }
    }
    let staged = by_file
        .iter()
        .map(|(file, change)| stage(file, &change.after));
    let staged = staged.collect::<Result<Vec<_>, _>>()?;
    (by_file.iter()).try_for_each(|(file, change)| confirm(file, &change.before))?;
    for (index, ((file, change), new)) in by_file.iter().zip(staged).enumerate() {
        if let Err(cause) = replace(file, &change.before, new) {
            return Err(put_back(by_file.iter().take(index), cause));
        }
    }
    Ok(())
}

fn put_back<'c>(done: impl Iterator<Item = (&'c PathBuf, &'c &'c Change)>, cause: Error) -> Error {
    let fails = |(file, change): &(&PathBuf, &&Change)| {
        (stage(file, &change.before).and_then(|old| replace(file, &change.after, old))).is_err()
    };
    let written = Vec::from_iter(done.filter(fails).map(|it| it.0.clone()));
    match written.is_empty() {
        true => cause,
        false => Error::Partial {
            cause: cause.into(),
            written,
        },
    }
}

/// A file beside `file` that holds `text`, and is like it in all else.
fn stage(file: &Path, text: &str) -> Result<TempPath, Error> {
    let failed = |source| Error::io(file, source);
    let metadata = fs::metadata(file).map_err(failed)?;
    if metadata.permissions().readonly() {
        return Err(Error::ReadOnly(file.into()));
    }
    let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file)).map_err(failed)?;
    new.write_all(text.as_bytes()).map_err(failed)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away, and only root's edits would otherwise take it from its user.
        _ = fchown(&new, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(&new, None, Some(metadata.gid())));
    }
    (new.as_file().set_permissions(metadata.permissions())).map_err(failed)?;
    new.as_file().sync_data().map_err(failed)?;
    Ok(new.into_temp_path())
}

fn confirm(file: &Path, text: &str) -> Result<(), Error> {
    match fs::read(file).map_err(|it| Error::io(file, it))? == text.as_bytes() {
        true => Ok(()),
        false => Err(Error::Changed(file.into())),
    }
}

fn replace(file: &Path, old: &str, new: TempPath) -> Result<(), Error> {
    confirm(file, old)?;
    new.persist(file).map_err(|it| Error::io(file, it.error))
}
