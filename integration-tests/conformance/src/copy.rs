//! A temporary copy of a workspace's sources and manifests, in which files are edited and checked.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use sfnd_syntax::LineIndex;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::case::Case;

pub struct WorkspaceCopy {
    pub root: PathBuf,
    /// Of the paths and contents of all that was copied.
    pub digest: String,
    sources: Vec<String>,
    directory: TempDir,
}

/// An edit that is in force until this is dropped.
pub struct Edited {
    path: PathBuf,
    original: String,
    offset: usize,
}

impl WorkspaceCopy {
    pub fn of(workspace: &Path) -> anyhow::Result<Self> {
        let directory = TempDir::with_prefix("sfnd-conformance-")?;
        let root = directory.path().canonicalize()?.join("workspace");
        let mut digest = blake3::Hasher::new();
        let mut sources = Vec::new();
        let walk = WalkDir::new(workspace)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|it| {
            it.file_name() != ".git" && (it.depth(), it.file_name()) != (1, "build".as_ref())
        }) {
            let entry = entry?;
            let extension = entry.path().extension().and_then(|it| it.to_str());
            if !matches!(extension, Some("sfn" | "toml" | "lock")) || !entry.path().is_file() {
                continue;
            }
            let relative = entry.path().strip_prefix(workspace)?;
            let name = relative
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            let contents = fs::read(entry.path())?;
            digest
                .update(format!("{name}\0{}\0", contents.len()).as_bytes())
                .update(&contents);
            fs::create_dir_all(root.join(relative).parent().unwrap_or(&root))?;
            fs::write(root.join(relative), &contents)?;
            if extension == Some("sfn") && str::from_utf8(&contents).is_ok() {
                sources.push(name);
            }
        }
        Ok(Self {
            root,
            digest: short(digest.finalize()),
            sources,
            directory,
        })
    }

    /// A place for files that are no part of the workspace.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// The sources below each path. One that lies below several belongs to the deepest.
    pub fn areas(&self, paths: &[String]) -> anyhow::Result<Vec<Vec<String>>> {
        let mut prefixes: Vec<&Path> = paths
            .iter()
            .map(|it| Path::new(it).strip_prefix(".").unwrap_or(it.as_ref()))
            .collect();
        if prefixes.is_empty() {
            prefixes.push(Path::new(""));
        }
        let owner = |source: &str| {
            prefixes
                .iter()
                .filter(|it| Path::new(source).starts_with(it))
                .max()
        };
        let area = |prefix| {
            let sources: Vec<_> = self
                .sources
                .iter()
                .filter(|it| owner(it) == Some(prefix))
                .cloned()
                .collect();
            ensure!(
                !sources.is_empty(),
                "the workspace has no .sfn files below {prefix:?}"
            );
            Ok(sources)
        };
        prefixes.iter().map(area).collect()
    }

    /// Only files that were copied can be named, so that no record can reach outside the copy.
    pub fn read(&self, file: &str) -> anyhow::Result<String> {
        ensure!(
            self.sources.iter().any(|it| it == file),
            "{file} is not a source of this workspace"
        );
        Ok(fs::read_to_string(self.root.join(file))?)
    }

    pub fn apply(&self, case: &Case) -> anyhow::Result<Edited> {
        let original = self.read(&case.file)?;
        let halves = original
            .get(..case.offset)
            .zip(original.get(case.offset.saturating_add(case.delete)..));
        let (before, after) = halves.with_context(|| {
            format!(
                "the edit at byte {} does not fit {}",
                case.offset, case.file
            )
        })?;
        let path = self.root.join(&case.file);
        fs::write(&path, [before, &case.insert, after].concat())?;
        Ok(Edited {
            path,
            original,
            offset: case.offset,
        })
    }
}

impl Edited {
    pub fn line(&self) -> u32 {
        LineIndex::new(&self.original)
            .position(self.offset as u32)
            .0
    }
}

impl Drop for Edited {
    fn drop(&mut self) {
        fs::write(&self.path, &self.original)
            .expect("a file that was just written can be restored");
    }
}

pub fn short(digest: blake3::Hash) -> String {
    digest.to_hex()[..16].to_owned()
}
