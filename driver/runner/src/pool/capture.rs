//! A child's output, in memory while it is small and on disk once it is not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tempfile::{NamedTempFile, TempPath};

use super::scratch::RunDirectory;

const STREAM_MEMORY: usize = 128 << 10;
/// For all finished streams together, since thousands may wait behind one slow file.
const TOTAL_MEMORY: usize = 8 << 20;
/// Ends a child that prints in an endless loop before it fills the disk.
const STREAM_LIMIT: u64 = 16 << 30;

static HELD: AtomicUsize = AtomicUsize::new(0);

/// All that a process wrote to one stream. Clones share the bytes.
#[derive(Debug, Clone, Default)]
pub struct Captured(Option<Arc<Stored>>);

#[derive(Debug)]
enum Stored {
    Memory(Vec<u8>),
    Disk {
        path: TempPath,
        length: u64,
        _directory: Arc<RunDirectory>,
    },
}

impl Captured {
    pub fn len(&self) -> u64 {
        match self.0.as_deref() {
            None => 0,
            Some(Stored::Memory(bytes)) => bytes.len() as u64,
            Some(Stored::Disk { length, .. }) => *length,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn reader(&self) -> io::Result<Box<dyn BufRead + '_>> {
        self.reader_at(0)
    }

    /// As text of about `limit` bytes at most: the middle of a longer stream is left out.
    pub fn excerpt(&self, limit: u64) -> io::Result<String> {
        let read = |offset, length| {
            let mut bytes = Vec::new();
            let mut part = self.reader_at(offset)?.take(length);
            part.read_to_end(&mut bytes)?;
            io::Result::Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        if self.len() <= limit {
            return read(0, limit);
        }
        let half = limit / 2;
        let (head, tail) = (read(0, half)?, read(self.len() - half, half)?);
        let omitted = self.len() - 2 * half;
        Ok(format!("{head}\n[{omitted} bytes left out]\n{tail}"))
    }

    fn reader_at(&self, offset: u64) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(match self.0.as_deref() {
            None => Box::new(io::empty()),
            Some(Stored::Memory(bytes)) => Box::new(&bytes[offset as usize..]),
            Some(Stored::Disk { path, .. }) => {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(offset))?;
                Box::new(BufReader::with_capacity(STREAM_MEMORY, file))
            }
        })
    }
}

impl From<Vec<u8>> for Captured {
    fn from(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        HELD.fetch_add(bytes.len(), Relaxed);
        Self((!bytes.is_empty()).then(|| Arc::new(Stored::Memory(bytes))))
    }
}

impl From<String> for Captured {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Self::Memory(bytes) = self {
            HELD.fetch_sub(bytes.len(), Relaxed);
        }
    }
}

/// Builds a [`Captured`], spilling into the pool's directory.
pub struct Capture {
    directory: Arc<RunDirectory>,
    buffer: Vec<u8>,
    file: Option<NamedTempFile>,
    spilled: u64,
}

impl Capture {
    pub(super) fn new(directory: &Arc<RunDirectory>) -> Self {
        Self {
            directory: directory.clone(),
            buffer: Vec::new(),
            file: None,
            spilled: 0,
        }
    }

    pub fn finish(mut self) -> io::Result<Captured> {
        let crowded = !self.buffer.is_empty() && HELD.load(Relaxed) > TOTAL_MEMORY;
        if self.file.is_some() || crowded {
            self.spill()?;
        }
        // The file is closed, or waiting streams would use up the descriptors.
        Ok(match self.file {
            None => self.buffer.into(),
            Some(file) => Captured(Some(Arc::new(Stored::Disk {
                path: file.into_temp_path(),
                length: self.spilled,
                _directory: self.directory,
            }))),
        })
    }

    fn spill(&mut self) -> io::Result<()> {
        if self.spilled >= STREAM_LIMIT {
            let limit = STREAM_LIMIT >> 30;
            return Err(io::Error::other(format!("it printed over {limit} GiB")));
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(NamedTempFile::new_in(self.directory.path())?),
        };
        file.write_all(&self.buffer)?;
        self.spilled += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() + bytes.len() > STREAM_MEMORY {
            self.spill()?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
