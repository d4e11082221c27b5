//! The log: one file for all of a user's daemons, and one older file, each of bounded size.
//!
//! The file is opened for each entry. Entries are rare, and so rotation by another daemon, deletion
//! and a full disk all pass without a trace.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::{panic, process};

use sfnd_protocol::create_private_dir;

use crate::Settings;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_ENTRY_BYTES: usize = 16 << 10;

pub fn install(settings: &Settings) {
    // A daemon can answer without a log.
    let _ = create_private_dir(settings.home.state_dir());
    let log = Log {
        file: settings.home.log_file(),
        older_file: settings.home.older_log_file(),
        echoes: settings.foreground,
    };
    let _ = tracing_subscriber::fmt()
        .with_max_level(settings.log_level)
        .with_target(false)
        .with_writer(move || log.clone())
        .try_init();
    panic::set_hook(Box::new(|panic| {
        let backtrace = Backtrace::capture();
        match backtrace.status() {
            BacktraceStatus::Captured => tracing::error!("{panic}\n{backtrace}"),
            _ => tracing::error!("{panic}"),
        }
    }));
}

#[derive(Clone)]
struct Log {
    file: PathBuf,
    older_file: PathBuf,
    echoes: bool,
}

impl Log {
    fn append(&self, entry: &[u8]) -> io::Result<()> {
        if fs::metadata(&self.file).is_ok_and(|file| file.len() >= MAX_FILE_BYTES) {
            fs::rename(&self.file, &self.older_file)?;
        }
        let mut file = File::options().append(true).create(true).open(&self.file)?;
        file.write_all(entry)
    }
}

impl Write for Log {
    /// Takes one whole entry.
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let kept = entry[..entry.len().min(MAX_ENTRY_BYTES)].trim_ascii_end();
        let line = [format!("[{}] ", process::id()).as_bytes(), kept, b"\n"].concat();
        let _ = self.append(&line);
        if self.echoes {
            let _ = io::stderr().write_all(&line);
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
