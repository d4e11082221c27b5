//! Writes edits to a user's files, or shows them as a diff.
//!
//! Invariants:
//! - Only the edited bytes change, so line ends and a byte order mark stay as they are.
//! - A file that no longer holds the bytes that the edits were made for is never touched.
//! - Each file is replaced whole, with its permissions, and a link to it stays a link. If one
//!   cannot be, those before it are put back.

mod fixes;
mod write;

use std::path::PathBuf;
use std::{fs, io};

use sfnd_protocol::editor::FileEdit;
use similar::TextDiff;

pub use fixes::{Fixed, Fixer};
pub use write::write_all;

/// A file's whole text as it is, and as it is to be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} has changed meanwhile, so no file was written; run the command again")]
    Changed(PathBuf),
    #[error("{0:?} is read-only, so no file was written")]
    ReadOnly(PathBuf),
    #[error("the edits to {0:?} contradict each other, so no file was written")]
    Contradiction(PathBuf),
    #[error("cannot replace {path:?}, so no file was written")]
    Io { path: PathBuf, source: io::Error },
    #[error("{cause}, except these, which could not be put back: {written:?}")]
    Partial {
        cause: Box<Error>,
        written: Vec<PathBuf>,
    },
}

impl Change {
    /// Reads the file, and makes the edits in memory.
    pub fn read(edit: &FileEdit) -> Result<Self, Error> {
        let path = PathBuf::from(&edit.path);
        let before = fs::read_to_string(&path).map_err(|source| Error::io(&path, source))?;
        if blake3::hash(before.as_bytes()) != edit.digest {
            return Err(Error::Changed(path));
        }
        let (mut after, mut copied) = (String::with_capacity(before.len()), 0);
        for edit in &edit.edits {
            let (start, end) = (
                edit.range.start.offset as usize,
                edit.range.end.offset as usize,
            );
            let (Some(kept), Some(_)) = (before.get(copied..start), before.get(start..end)) else {
                return Err(Error::Contradiction(path));
            };
            after.extend([kept, &edit.replacement]);
            copied = end;
        }
        after.push_str(&before[copied..]);
        Ok(Self {
            path,
            before,
            after,
        })
    }

    /// A unified diff that `patch -p1` and `git apply` take, which calls the file `name`.
    pub fn diff(&self, name: &str) -> String {
        let label = |side: &str| {
            let label = format!("{side}/{}", name.trim_start_matches('/'));
            match label.contains(|it: char| it.is_ascii_control() || it == '"' || it == '\\') {
                true => format!("\"{}\"", label.chars().map(escape).collect::<String>()),
                false if label.contains(' ') => label + "\t",
                false => label,
            }
        };
        // Only `\n` ends a line for those tools.
        let lines = [&self.before, &self.after].map(|it| Vec::from_iter(it.split_inclusive('\n')));
        let mut config = TextDiff::configure();
        let diff = config
            .newline_terminated(true)
            .diff_slices(&lines[0], &lines[1]);
        diff.unified_diff()
            .header(&label("a"), &label("b"))
            .to_string()
    }
}

fn escape(character: char) -> String {
    match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_ascii_control() => format!("\\{:03o}", character as u8),
        _ => character.to_string(),
    }
}

impl Error {
    fn io(path: &std::path::Path, source: io::Error) -> Self {
        match source.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::InvalidData => Self::Changed(path.into()),
            _ => Self::Io {
                path: path.into(),
                source,
            },
        }
    }
}
