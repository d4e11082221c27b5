//! Multi-file fixtures: a comment, then `-- path --` sections whose bytes are literal.

use std::fs;
use std::path::Path;

#[derive(Debug, Clone, Default)]
pub struct Txtar {
    pub comment: String,
    pub files: Vec<(String, String)>,
}

impl Txtar {
    pub fn parse(text: &str) -> Self {
        let (comment, files) = sfnd_fixture::split_txtar(text);
        Self { comment, files }
    }

    /// Every archive in `integration-tests/cases/GROUP`, with its name, sorted.
    pub fn cases(group: &str) -> Vec<(String, Self)> {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases");
        let mut cases: Vec<_> = fs::read_dir(directory.join(group))
            .unwrap()
            .map(|entry| {
                let path = entry.unwrap().path();
                let name = path.file_stem().unwrap().to_string_lossy().into_owned();
                (name, Self::parse(&fs::read_to_string(path).unwrap()))
            })
            .collect();
        assert!(!cases.is_empty(), "no cases in {group}");
        cases.sort_by(|left, right| left.0.cmp(&right.0));
        cases
    }

    pub fn file(&self, path: &str) -> Option<&str> {
        let (_, contents) = self.files.iter().find(|(name, _)| name == path)?;
        Some(contents)
    }
}
