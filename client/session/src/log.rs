//! Reading the daemons' log, whether or not one is running.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use sfnd_protocol::Home;

use crate::Error;

pub struct Log {
    home: Home,
    /// The current file, as it was last read.
    seen: String,
}

impl Log {
    /// With all that it holds so far.
    pub fn open(home: Home) -> Result<(Self, String), Error> {
        let seen = read(&home.log_file())?;
        let text = read(&home.older_log_file())? + &seen;
        Ok((Self { home, seen }, text))
    }

    /// What has been written since the last call, even across a rotation.
    pub fn read_new(&mut self) -> Result<String, Error> {
        let latest = read(&self.home.log_file())?;
        let added = match latest.strip_prefix(&self.seen) {
            Some(added) => added.to_owned(),
            None => {
                let rotated = read(&self.home.older_log_file())?;
                [
                    rotated.strip_prefix(&self.seen).unwrap_or_default(),
                    &latest,
                ]
                .concat()
            }
        };
        self.seen = latest;
        Ok(added)
    }
}

fn read(path: &Path) -> Result<String, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Error::file("read", path)(error)),
    }
}
