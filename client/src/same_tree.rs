//! Checks a daemon's evidence against the files that this process sees.
//!
//! An answer is a function of the query and of what was seen, so if every sighting holds here, it is
//! the answer that this process would have come to. One file under two mounts has one stamp, which
//! costs a `stat`; a copy is read and compared.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path};

use sfnd_protocol::evidence::{Evidence, Sight, Sighting, Stamp, content_digest, listing_digest};

/// The first path that is not here as the daemon saw it.
pub fn difference(evidence: &Evidence) -> Option<&Sighting> {
    let mut same_files = SameFiles::default();
    (evidence.sightings.iter()).find(|it| !holds(Path::new(&it.path), &it.sight, &mut same_files))
}

fn holds(path: &Path, sight: &Sight, same_files: &mut SameFiles) -> bool {
    if let Sight::Canonical(theirs) = sight {
        let ours = dunce::canonicalize(path);
        return ours.is_ok_and(|it| it.to_string_lossy().replace(MAIN_SEPARATOR, "/") == *theirs);
    }
    let found = match fs::metadata(path) {
        Ok(found) => found,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return *sight == Sight::Missing;
        }
        Err(_) => return *sight == Sight::Unusable,
    };
    let ours = Stamp::of(path, &found);
    match sight {
        Sight::Missing | Sight::Canonical(_) => false,
        Sight::Unusable if found.is_dir() => fs::read_dir(path).is_err(),
        Sight::Unusable => !found.is_file() || File::open(path).is_err(),
        Sight::File(stamp) => found.is_file() && same_files.pair(stamp, &ours),
        Sight::Directory(stamp) => found.is_dir() && same_files.pair(stamp, &ours),
        Sight::Read { stamp, digest } => {
            let is_copy = || {
                found.len() == stamp.size
                    && (digest.is_empty()
                        || fs::read(path).is_ok_and(|it| content_digest(&it) == *digest))
            };
            found.is_file() && same_files.pair(stamp, &ours) && (is_same(stamp, &ours) || is_copy())
        }
        Sight::Listed { stamp, digest } => {
            let is_copy = || list(path).is_ok_and(|it| it == *digest);
            found.is_dir() && same_files.pair(stamp, &ours) && (is_same(stamp, &ours) || is_copy())
        }
    }
}

fn is_same(theirs: &Stamp, ours: &Stamp) -> bool {
    theirs == ours && ours.has_real_times()
}

fn list(directory: &Path) -> io::Result<Vec<u8>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let kind = match entry.file_type()? {
            kind if kind.is_dir() => b'd',
            kind if kind.is_symlink() => b'l',
            _ => b'f',
        };
        entries.push((entry.file_name().to_string_lossy().into_owned(), kind));
    }
    entries.sort_unstable();
    let entries = entries.iter().map(|(name, kind)| (name.as_str(), *kind));
    Ok(listing_digest(entries))
}

/// Two paths to one file are one module, so they must be one file on both sides or on neither.
#[derive(Default)]
struct SameFiles {
    ours_by_theirs: HashMap<(u64, u64), (u64, u64)>,
    theirs_by_ours: HashMap<(u64, u64), (u64, u64)>,
}

impl SameFiles {
    fn pair(&mut self, theirs: &Stamp, ours: &Stamp) -> bool {
        let (theirs, ours) = ((theirs.device, theirs.inode), (ours.device, ours.inode));
        *self.ours_by_theirs.entry(theirs).or_insert(ours) == ours
            && *self.theirs_by_ours.entry(ours).or_insert(theirs) == theirs
    }
}
