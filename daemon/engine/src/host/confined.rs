//! Keeps this process's engines to named directories, for a daemon that serves other users.
//!
//! Whatever lies outside is missing, and is never looked at to decide that, so an answer says nothing
//! of it. The directories above a root exist but cannot be listed. A file is reached through a
//! descriptor that was opened along a path with no link in it, so swapping one in gains nothing.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;

/// As many as Linux follows.
const MOST_LINKS: u32 = 40;

static ROOTS: OnceLock<Roots> = OnceLock::new();

/// Each is canonical.
struct Roots(Vec<PathBuf>);

/// For the rest of the process.
pub fn confine(roots: &[PathBuf]) -> io::Result<()> {
    let canonical = |root: &PathBuf| {
        let name = |error: io::Error| io::Error::new(error.kind(), format!("{root:?}: {error}"));
        fs::read_dir(root).map_err(name)?;
        root.canonicalize().map_err(name)
    };
    let roots = roots.iter().map(canonical).collect::<io::Result<_>>()?;
    (open(Path::new("/")).and_then(|root| fs::metadata(alias(&root)))).map_err(|error| {
        io::Error::other(format!("roots need Linux 5.6 or later, and /proc: {error}"))
    })?;
    (ROOTS.set(Roots(roots))).map_err(|_| io::Error::other("the roots are already set"))
}

/// Calls `examine` with a name for whatever is at `path`.
pub fn examining<T>(path: &str, examine: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match ROOTS.get() {
        None => examine(Path::new(path)),
        Some(roots) => examine(&alias(&roots.reach(Path::new(path))?.1)),
    }
}

/// As [`examining`], for a look inside.
pub fn opening<T>(path: &str, read: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let Some(roots) = ROOTS.get() else {
        return read(Path::new(path));
    };
    let (real, file) = roots.reach(Path::new(path))?;
    match roots.hold(&real) {
        true => read(&alias(&file)),
        false => Err(Errno::ACCESS.into()),
    }
}

pub fn canonicalize(path: &str) -> io::Result<PathBuf> {
    match ROOTS.get() {
        None => fs::canonicalize(path),
        Some(roots) => Ok(roots.reach(Path::new(path))?.0),
    }
}

impl Roots {
    fn hold(&self, real: &Path) -> bool {
        self.0.iter().any(|root| real.starts_with(root))
    }

    fn lie_below(&self, real: &Path) -> bool {
        self.0.iter().any(|root| root.starts_with(real))
    }

    /// The real path, and a descriptor for it.
    fn reach(&self, path: &Path) -> io::Result<(PathBuf, OwnedFd)> {
        if self.hold(path) && !path.components().any(|it| it == Component::ParentDir) {
            match open(path) {
                Err(error) if Errno::from_io_error(&error) == Some(Errno::LOOP) => {}
                opened => return Ok((path.components().collect(), opened?)),
            }
        }
        let real = self.follow(path)?;
        let file = open(&real)?;
        Ok((real, file))
    }

    /// Resolves links and `..` one step at a time, and stops at the first step that leaves.
    fn follow(&self, path: &Path) -> io::Result<PathBuf> {
        let steps = |path: &Path| Vec::from_iter(path.iter().rev().map(OsString::from));
        let (mut real, mut ahead, mut links) = (PathBuf::from("/"), steps(path), 0);
        while let Some(step) = ahead.pop() {
            if step == ".." {
                real.pop();
            } else if step != "." {
                real.push(step);
            }
            if self.lie_below(&real) {
                continue;
            }
            if !self.hold(&real) {
                return Err(ErrorKind::NotFound.into());
            }
            let link = open_with(&real, OFlags::NOFOLLOW)?;
            let found = fs::File::from(link.try_clone()?).metadata()?;
            if found.is_symlink() {
                links += 1;
                if links > MOST_LINKS {
                    return Err(Errno::LOOP.into());
                }
                let target = rustix::fs::readlinkat(&link, "", Vec::new())?.into_bytes();
                let target = OsString::from_vec(target);
                ahead.extend(steps(Path::new(&target)));
                real.pop();
            } else if !found.is_dir() && !ahead.is_empty() {
                return Err(ErrorKind::NotADirectory.into());
            }
        }
        Ok(real)
    }
}

fn open(real: &Path) -> io::Result<OwnedFd> {
    open_with(real, OFlags::empty())
}

fn open_with(real: &Path, flags: OFlags) -> io::Result<OwnedFd> {
    let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
    let no_links = ResolveFlags::NO_SYMLINKS;
    Ok(openat2(CWD, real, flags, Mode::empty(), no_links)?)
}

fn alias(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
