//! `[tool.sfnd]`: our own settings in `capsule.toml` and `workspace.toml`.
//!
//! Users keep these for ever, so a key never changes its meaning, and an unknown one is ignored.
//! `sfn` passes over every table that it does not know.

use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use sfnd_syntax::Name;
use toml::Spanned;

use crate::path;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolTable {
    pub sfnd: Settings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    /// The codes of findings that are not reported.
    pub allow: Vec<Name>,
    /// The codes of lints that are off unless they are listed here.
    pub warn: Vec<Name>,
    pub test_inputs: Vec<TestInputs>,
}

/// What some tests depend on beside their sources. A list that is absent is left to be guessed.
#[derive(Debug, Deserialize)]
pub struct TestInputs {
    pub tests: Vec<Spanned<String>>,
    /// What they read.
    pub files: Option<Vec<Spanned<String>>>,
    /// The entries of the programs that they run.
    pub programs: Option<Vec<Spanned<String>>>,
}

/// A path or a glob from a manifest. It covers all that lies below what it names.
#[derive(Debug)]
pub struct PathPattern {
    plain: String,
    glob: Option<Pattern>,
}

impl PathPattern {
    /// `root` is the manifest's directory.
    pub fn new(root: &str, text: &str) -> Self {
        let glob = Self::is_glob(text).then(|| path::join(&Pattern::escape(root), text));
        Self {
            plain: path::join(root, text),
            glob: glob.and_then(|it| Pattern::new(&it).ok()),
        }
    }

    pub fn all(root: &str, texts: &[Spanned<String>]) -> Vec<Self> {
        Vec::from_iter(texts.iter().map(|it| Self::new(root, it.get_ref())))
    }

    fn is_glob(text: &str) -> bool {
        text.contains(['*', '?', '['])
    }

    /// Up to the first component with a wildcard.
    pub fn base(&self) -> &str {
        let is_plain = |it: &&str| self.glob.is_none() || !Self::is_glob(it);
        (path::ancestors(&self.plain).find(is_plain)).unwrap_or(&self.plain)
    }

    pub fn covers(&self, file: &str) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        path::ancestors(file).any(|it| {
            it == self.plain || (self.glob.iter()).any(|glob| glob.matches_with(it, options))
        })
    }
}
