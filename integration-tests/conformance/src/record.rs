//! `sfn`'s answers, kept so that a rerun does not ask again.
//!
//! Key: the case, the digest of the workspace and, when an `sfn` is named, the digest of that.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::case::{Answered, Case};
use crate::checkers::Stock;
use crate::copy::WorkspaceCopy;

pub struct Record {
    workspace: String,
    toolchain: Option<String>,
    answers: HashMap<Case, Answered>,
    file: Option<File>,
}

impl Record {
    pub fn new(copy: &WorkspaceCopy, stock: Option<&Stock<'_>>) -> Self {
        Self {
            workspace: copy.digest.clone(),
            toolchain: stock.map(|it| it.digest.clone()),
            answers: HashMap::new(),
            file: None,
        }
    }

    pub fn keep_in(&mut self, path: &Path) -> anyhow::Result<()> {
        let file = File::options().create(true).append(true).open(path);
        self.file = Some(file.with_context(|| format!("cannot open {}", path.display()))?);
        for answered in read(path)? {
            let same_toolchain = self.toolchain.is_none() || answered.toolchain == self.toolchain;
            if same_toolchain && answered.workspace.as_ref() == Some(&self.workspace) {
                self.answers.insert(answered.case.clone(), answered);
            }
        }
        Ok(())
    }

    /// The cases of a file, whose answers stand whichever `sfn` gave them.
    pub fn replay(&mut self, path: &Path) -> anyhow::Result<Vec<Case>> {
        let mut cases = Vec::new();
        let mut answers = HashMap::new();
        for answered in read(path)? {
            let same_workspace = answered
                .workspace
                .as_ref()
                .is_none_or(|it| *it == self.workspace);
            ensure!(
                same_workspace,
                "{} was recorded on another version of this workspace",
                path.display()
            );
            let case = answered.case.clone();
            if answers.insert(case.clone(), answered).is_none() {
                cases.push(case);
            }
        }
        answers.extend(self.answers.drain());
        self.answers = answers;
        Ok(cases)
    }

    pub fn find(&self, case: &Case) -> Option<Answered> {
        self.answers.get(case).cloned()
    }

    /// A later line for a case replaces an earlier one.
    pub fn add(&mut self, answered: Answered) -> anyhow::Result<Answered> {
        let answered = Answered {
            workspace: Some(self.workspace.clone()),
            toolchain: self.toolchain.clone(),
            ..answered
        };
        if let Some(file) = &mut self.file {
            file.write_all((serde_json::to_string(&answered)? + "\n").as_bytes())?;
        }
        Ok(answered)
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<Answered>> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let answers = serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<_, _>>();
    answers.with_context(|| format!("{} is not a record", path.display()))
}
