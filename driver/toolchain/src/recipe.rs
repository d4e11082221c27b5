//! One process, with all that it reads. The key and the sandbox are both made from this alone.
//!
//! The code here and in `tools/command.rs` is part of every key, so a change to it empties all caches.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path};
use std::rc::Rc;

use sfnd_cache::{Blob, BuildDir, Digest, Hasher};
use sfnd_runner::Job;

use crate::bytes;
use crate::ir::{self, Corrections};
use crate::tools::Tool;

/// The file that every process writes.
pub const OUTPUT: &str = "output";

pub struct Recipe<'t> {
    pub tool: &'t Tool,
    pub arguments: Vec<String>,
    pub inputs: Vec<Input>,
}

pub struct Input {
    /// What `--explain` calls it.
    pub label: String,
    pub content: Content,
}

pub enum Content {
    /// Written at a path in the sandbox.
    Text(String, Rc<str>),
    /// Named by [`beside`].
    Blob(Blob),
    /// IR with its calls redirected, and then a text, written at a path in the sandbox.
    Ir(String, Blob, Corrections, String),
}

pub enum PrepareError {
    /// The cache no longer has it.
    Lost(Blob),
    Io(io::Error),
}

impl Input {
    pub fn text(
        label: impl Into<String>,
        path: impl Into<String>,
        text: impl Into<Rc<str>>,
    ) -> Self {
        Self {
            label: label.into(),
            content: Content::Text(path.into(), text.into()),
        }
    }

    fn digest(&self) -> Digest {
        let mut hasher = Hasher::default();
        match &self.content {
            Content::Text(path, text) => hasher.add(path).add(bytes::from_text(text)),
            Content::Blob(blob) => return blob.digest,
            Content::Ir(path, blob, corrections, text) => {
                for (called, meant) in corrections {
                    hasher.add(env!("IR_EDITION")).add(called).add(meant);
                }
                hasher
                    .add(path)
                    .add(blob.digest)
                    .add(bytes::from_text(text))
            }
        };
        hasher.finish()
    }
}

impl Recipe<'_> {
    /// The key is the digest of these, in order.
    pub fn ingredients(&self) -> Vec<(&str, Digest)> {
        let mut command = Hasher::default();
        for argument in &self.arguments {
            command.add(argument);
        }
        let fixed = [
            (self.tool.label, self.tool.digest),
            ("its options", command.finish()),
        ];
        let inputs = self
            .inputs
            .iter()
            .map(|it| (it.label.as_str(), it.digest()));
        fixed.into_iter().chain(inputs).collect()
    }

    /// Fills a new directory of the build directory, and gives the process to run in it.
    pub fn prepare(&self, build_dir: &mut BuildDir, sandbox: &Path) -> Result<Job, PrepareError> {
        fs::create_dir(sandbox)?;
        for input in &self.inputs {
            let mut copy = |blob| build_dir.copy(blob).ok_or(PrepareError::Lost(blob));
            match &input.content {
                Content::Text(path, text) => {
                    create(sandbox, path)?.write_all(&bytes::from_text(text))?
                }
                Content::Blob(blob) => drop(copy(*blob)?),
                Content::Ir(path, blob, corrections, text) => {
                    let mut file = create(sandbox, path)?;
                    file.write_all(&ir::redirected(fs::read(copy(*blob)?)?, corrections))?;
                    file.write_all(&bytes::from_text(text))?;
                }
            }
        }
        Ok(Job {
            directory: Some(sandbox.to_owned()),
            ..self
                .tool
                .command
                .job(&self.arguments)
                .env("TMPDIR", sandbox)
        })
    }
}

impl From<io::Error> for PrepareError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub fn key(ingredients: &[(&str, Digest)]) -> Digest {
    let mut hasher = Hasher::new(env!("PROCESS_EDITION"));
    for (_, digest) in ingredients {
        hasher.add(digest);
    }
    hasher.finish()
}

/// The path of a blob as a sandbox sees it.
pub fn beside(blob: Blob) -> String {
    format!("../{}", blob.digest)
}

/// Paths are made of slugs, and those of capsules' names, which could be anything.
fn create(sandbox: &Path, path: &str) -> io::Result<File> {
    let mut parts = Path::new(path).components();
    if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        let advice = "a capsule's name must not contain `..`";
        return Err(io::Error::other(format!(
            "{path} is outside the build directory; {advice}"
        )));
    }
    let path = sandbox.join(path);
    File::create(&path).or_else(|_| {
        fs::create_dir_all(path.parent().unwrap_or(sandbox))?;
        File::create(&path)
    })
}
