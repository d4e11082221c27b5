//! An action's result as the cache holds it.
//!
//! | Record | Key | Blobs |
//! |---|---|---|
//! | What the tool gave | The recipe's | Its output, and its warnings if it had any |
//! | What we made of that | The same, and our own edition | The step's outputs, and the same warnings |
//!
//! So a new sfnd that gives a tool the same inputs does not run it again.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sfnd_cache::{Blob, BuildDir, Digest, Hasher};

use super::steps::Step;
use crate::EDITION;
use crate::recipe::OUTPUT;

#[derive(Clone)]
pub struct StepResult {
    pub outputs: Vec<Blob>,
    /// As the tool printed them.
    pub warnings: String,
}

/// The records of one action.
#[derive(Clone, Copy)]
pub struct Records {
    pub step: Step,
    pub key: Digest,
    /// Whether any may be written.
    pub stores: bool,
}

impl Records {
    pub fn recall(self, build_dir: &mut BuildDir) -> Option<StepResult> {
        if !self.step.derives_output() {
            return read(build_dir, self.key);
        }
        read(build_dir, self.derived_key()).or_else(|| {
            let given = read(build_dir, self.key)?;
            let sandbox = tempfile::tempdir_in(build_dir.path()).ok()?;
            let output = build_dir.read(*given.outputs.first()?)?;
            fs::write(sandbox.path().join(OUTPUT), output).ok()?;
            self.keep_outputs(build_dir, sandbox.path(), given.warnings, false)
                .ok()
        })
    }

    /// Those that [`Self::recall`] looks under, in order.
    pub fn keys(self) -> impl Iterator<Item = Digest> {
        let derived = self.step.derives_output().then(|| self.derived_key());
        derived.into_iter().chain([self.key])
    }

    /// Takes what a process that succeeded has left in its sandbox.
    pub fn keep(
        self,
        build_dir: &mut BuildDir,
        sandbox: &Path,
        warnings: String,
    ) -> io::Result<StepResult> {
        self.keep_outputs(build_dir, sandbox, warnings, true)
    }

    fn keep_outputs(
        self,
        build_dir: &mut BuildDir,
        sandbox: &Path,
        warnings: String,
        has_run: bool,
    ) -> io::Result<StepResult> {
        let files = [self.step.output(sandbox)?];
        let given = sandbox.join(OUTPUT);
        let adopted = build_dir.adopt(&given)?;
        let outputs = files.iter().map(|file| match *file == given {
            true => Ok(adopted.clone()),
            false => build_dir.adopt(file),
        });
        let outputs = outputs.collect::<io::Result<Vec<_>>>()?;
        if self.stores {
            let said = (!warnings.is_empty()).then(|| build_dir.add(warnings.as_bytes()));
            let said = said.transpose()?;
            let store = |key, outputs: &[(Blob, PathBuf)]| {
                build_dir
                    .cache()
                    .store(key, &[outputs, said.as_slice()].concat());
            };
            if has_run {
                store(self.key, &[adopted]);
            }
            if self.step.derives_output() {
                store(self.derived_key(), &outputs);
            }
        }
        let outputs = outputs.into_iter().map(|(blob, _)| blob).collect();
        Ok(StepResult { outputs, warnings })
    }

    fn derived_key(self) -> Digest {
        Hasher::new(EDITION).add(self.key).finish()
    }
}

fn read(build_dir: &BuildDir, key: Digest) -> Option<StepResult> {
    let blobs = build_dir.cache().lookup(key)?;
    let (outputs, rest) = blobs.split_at_checked(1)?;
    let warnings = match rest {
        [] => String::new(),
        [said] => String::from_utf8(build_dir.read(*said)?).ok()?,
        _ => return None,
    };
    let outputs = outputs.to_vec();
    Some(StepResult { outputs, warnings })
}

#[test]
fn another_edition_makes_its_outputs_from_what_the_tool_gave() {
    let root = tempfile::tempdir().unwrap();
    let cache = sfnd_cache::Cache::new(root.path().to_owned(), u64::MAX);
    let mut build_dir = BuildDir::open(&cache).unwrap();
    let records = Records {
        step: Step::Stage(0, None),
        key: Digest([1; 32]),
        stores: true,
    };
    let sandbox = tempfile::tempdir_in(build_dir.path()).unwrap();
    fs::write(sandbox.path().join(OUTPUT), ".module main\n").unwrap();
    let made = records
        .keep(&mut build_dir, sandbox.path(), "warning".into())
        .unwrap();

    let name = records.derived_key().to_string();
    let derived = root.path().join("records").join(&name[..2]).join(&name);
    fs::remove_file(&derived).unwrap();
    let recalled = records
        .recall(&mut BuildDir::open(&cache).unwrap())
        .unwrap();
    assert_eq!(
        (recalled.outputs, recalled.warnings),
        (made.outputs, made.warnings)
    );
    assert!(derived.exists());
}
