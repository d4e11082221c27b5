//! A file with at most one edit, and what a checker says of it. One [`Answered`] is one line of a record.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub kind: String,
    /// From the root of the workspace.
    pub file: String,
    /// `delete` bytes at `offset` give way to `insert`.
    pub offset: usize,
    pub delete: usize,
    pub insert: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub exit_code: i32,
    pub errors: Vec<Finding>,
    #[serde(skip)]
    pub warnings: Vec<Finding>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
    #[serde(skip)]
    pub message: String,
}

/// How far `sfn` gets in building a file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Build {
    /// It gets less far than with the file unedited.
    Fails,
    /// A module without `main` can be lowered but not linked, so undefined symbols go unseen.
    Lowers,
    Links,
    /// It cannot lower the unedited file on its own either.
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    #[serde(flatten)]
    pub case: Case,
    #[serde(flatten)]
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    /// Digests of the workspace and of the `sfn` that the answer is for.
    pub workspace: Option<String>,
    pub toolchain: Option<String>,
}

impl Case {
    pub fn unchanged(file: String) -> Self {
        Self {
            kind: "unchanged".into(),
            file,
            offset: 0,
            delete: 0,
            insert: String::new(),
        }
    }

    pub fn is_mutant(&self) -> bool {
        self.delete > 0 || !self.insert.is_empty()
    }
}

impl Outcome {
    pub fn passes(&self) -> bool {
        self.exit_code == 0
    }

    /// How many warnings of our own stand on a line.
    pub fn warnings_on(&self, line: u32) -> usize {
        self.warnings
            .iter()
            .filter(|it| it.line == Some(line) && !it.code.starts_with('W'))
            .count()
    }
}

impl Answered {
    pub fn new(case: Case, outcome: Outcome) -> Self {
        Self {
            case,
            outcome,
            build: None,
            workspace: None,
            toolchain: None,
        }
    }
}
