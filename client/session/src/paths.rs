//! Paths as queries carry them, and as users read them.

use std::path::{self, MAIN_SEPARATOR, Path, PathBuf};

use crate::Error;

pub fn absolute(path: &Path) -> Result<String, Error> {
    let absolute = path::absolute(path).map_err(Error::file("locate", path))?;
    (absolute.into_os_string().into_string()).map_err(Error::NotUtf8)
}

pub fn all_absolute(paths: &[PathBuf]) -> Result<Vec<String>, Error> {
    paths.iter().map(|path| absolute(path)).collect()
}

/// Shortens the paths that lie below the working directory.
pub struct WorkingDirectory {
    prefix: Option<String>,
}

impl WorkingDirectory {
    pub fn current() -> Self {
        Self::at(std::env::current_dir().ok().as_deref())
    }

    pub fn at(directory: Option<&Path>) -> Self {
        let prefix = directory.and_then(|directory| {
            // Answers use `/` on every system.
            let directory = directory.to_str()?.replace(MAIN_SEPARATOR, "/");
            Some(format!("{}/", directory.trim_end_matches('/')))
        });
        Self { prefix }
    }

    pub fn shorten<'a>(&self, path: &'a str) -> &'a str {
        let prefix = self.prefix.as_deref();
        prefix
            .and_then(|prefix| path.strip_prefix(prefix))
            .unwrap_or(path)
    }
}
