//! One version of a file that the editor has open.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use sfnd_fingerprint::Stamp;

use crate::text::Text;
use crate::uri::{Spelling, real_path};

pub struct Document {
    pub name: Name,
    /// The editor's own count, which is only ever handed back.
    pub version: Option<i64>,
    /// Greater for every later text of any document.
    pub revision: u64,
    pub text: Text,
    /// Whether the file holds this text. Key: its stamp, once that can vouch.
    compared: Mutex<Option<(Stamp, bool)>>,
}

#[derive(Clone)]
pub struct Name {
    pub uri: String,
    /// As the editor spells it.
    pub path: PathBuf,
    pub real: PathBuf,
    pub directory: Spelling,
}

impl Name {
    pub fn new(uri: String, path: PathBuf) -> Self {
        Self {
            uri,
            real: real_path(&path),
            directory: Spelling::above(path.parent().unwrap_or(&path)),
            path,
        }
    }
}

impl Document {
    pub fn new(name: Name, version: Option<i64>, revision: u64, text: Text) -> Self {
        Self {
            name,
            version,
            revision,
            text,
            compared: Mutex::default(),
        }
    }

    /// Whether the daemon is sure to find this very text on disk, so that it need not travel.
    pub fn is_saved(&self) -> bool {
        let (path, text): (&Path, _) = (&self.name.real, self.text.as_str());
        let now = SystemTime::now();
        let Some(stamp) = Stamp::of_file(path).filter(|it| it.size == text.len() as u64) else {
            return false;
        };
        let mut compared = self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        if compared.is_none_or(|it| it.0 != stamp) {
            let is_equal = || fs::read(path).is_ok_and(|it| it == text.as_bytes());
            *compared = stamp.can_vouch(path, now).then(|| (stamp, is_equal()));
        }
        compared.is_some_and(|it| it.1)
    }
}
