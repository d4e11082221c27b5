//! The file that a report goes to.
//!
//! It is written in place, since it may be a link, a pipe or a device. From the start of a command
//! until its end it holds a report of a run that did not finish, so no way of stopping, SIGKILL
//! included, leaves an earlier run's.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::{junit, trace};

/// How much of a file is read to tell what it is.
const HEAD_BYTES: u64 = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReportKind {
    JUnit,
    Trace,
}

pub(super) struct ReportFile {
    path: PathBuf,
    out: BufWriter<File>,
    holds_placeholder: bool,
}

impl ReportKind {
    /// Replaces an earlier report with that of an unfinished run. Refuses any other file.
    pub fn invalidate(self, path: &Path) -> io::Result<()> {
        match path.is_file() {
            true => ReportFile::create(self, path).map(drop),
            false => self.refuse_other_file(path),
        }
    }

    fn refuse_other_file(self, path: &Path) -> io::Result<()> {
        let is_replaceable = || {
            let mut head = BufReader::new(File::open(path)?.take(HEAD_BYTES));
            io::Result::Ok(match self {
                _ if fs::metadata(path)?.len() == 0 => true,
                Self::JUnit => junit::is_report(&mut head),
                Self::Trace => trace::is_report(&mut head),
            })
        };
        let is_source = path.extension() == Some("sfn".as_ref());
        if !is_source && (!path.is_file() || is_replaceable().map_err(|it| naming(path, &it))?) {
            return Ok(());
        }
        let (flag, report) = match self {
            Self::JUnit => ("--junit", "a JUnit report"),
            Self::Trace => ("--trace", "a trace"),
        };
        Err(io::Error::other(format!(
            "{path:?} is not {report}, so {flag} will not overwrite it; \
             put the name of the report's own file right after {flag}"
        )))
    }
}

impl ReportFile {
    pub fn create(kind: ReportKind, path: &Path) -> io::Result<Self> {
        kind.refuse_other_file(path)?;
        let create = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut out = BufWriter::new(File::create(path)?);
            let holds_placeholder = out.get_ref().metadata()?.is_file();
            match kind {
                _ if !holds_placeholder => {}
                ReportKind::JUnit => junit::write_unfinished(&mut out)?,
                ReportKind::Trace => trace::write_empty(&mut out)?,
            }
            out.flush()?;
            Ok(Self {
                path: path.to_owned(),
                out,
                holds_placeholder,
            })
        };
        create().map_err(|error| naming(path, &error))
    }

    /// Goes on from the last call.
    pub fn write(
        &mut self,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let written = self
            .remove_placeholder()
            .and_then(|()| write(&mut self.out));
        written.map_err(|error| naming(&self.path, &error))
    }

    fn remove_placeholder(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.holds_placeholder) {
            self.out.rewind()?;
            self.out.get_ref().set_len(0)?;
        }
        Ok(())
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write {}: {error}", path.display()))
}
