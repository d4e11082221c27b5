//! Tells the edits that a watched test file can reach from those that it cannot.

use std::collections::HashMap;
use std::path::Path;

use sfnd_protocol::{Fingerprint, Target, TestFile, question};
use sfnd_session::{absolute, query};

use crate::{Driver, Error};

/// Key: the test file's path. An entry holds only for the sources whose digest it has.
#[derive(Default)]
pub struct Fingerprints(HashMap<String, Fingerprint>);

impl Fingerprints {
    /// Of the targets that have changed, keeps those that could tell. `earlier` gives what one was.
    pub fn keep_reached<'t>(
        &mut self,
        driver: &Driver,
        changed: &mut Vec<&Target>,
        earlier: impl Fn(&str) -> Option<&'t Target>,
    ) -> Result<(), Error> {
        if changed.is_empty() {
            return Ok(());
        }
        let question = question::Fingerprints {
            near: absolute(Path::new("."))?,
            paths: changed.iter().map(|it| it.path.clone()).collect(),
        };
        let present = driver.session.ask(&query(question)?)?.into_iter();
        let present = Self(present.map(|it| (it.path.clone(), it)).collect());
        changed.retain(|now| {
            !earlier(&now.path).is_some_and(|then| {
                let behaviour = self.behaviour(then);
                behaviour.is_some()
                    && behaviour == present.behaviour(now)
                    && setup(then) == setup(now)
            })
        });
        self.0.extend(present.0);
        Ok(())
    }

    fn behaviour(&self, target: &Target) -> Option<[u8; 32]> {
        let fingerprint = self.0.get(&target.path)?;
        (fingerprint.sources == target.digest).then_some(fingerprint.behaviour)
    }
}

/// Without what a fingerprint speaks for.
fn setup(target: &Target) -> Target {
    Target {
        digest: [0; 32],
        tests: TestFile::default(),
        ..target.clone()
    }
}
