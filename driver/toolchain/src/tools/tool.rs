//! One tool: how it is run, and the digest that stands for it in keys.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sfnd_cache::{Cache, Digest, Hasher};

use super::ToolchainError;
use super::command::ToolCommand;
use super::evidence::{Evidence, Seen, remembered};
use super::launch::Launch;
use super::program::binary_behind;
use super::wrapper::{Wrapper, variables_named};

/// Checks that need more than a `stat` may take this long, and then a fifth of a build's time.
const FREE_CHECKING: Duration = Duration::from_secs(1);

pub struct Tool {
    pub label: &'static str,
    /// Covers the files that it runs from, and all that it is given beside an action's arguments.
    pub digest: Digest,
    pub command: ToolCommand,
    files: Vec<Seen>,
    /// If it is one, with what it was seen to start.
    wrapper: Option<(Wrapper, Option<Launch>)>,
    found: Instant,
    spent_checking: Mutex<Duration>,
}

/// What sets one kind of tool apart.
pub struct Kind {
    pub label: &'static str,
    /// Any of these is part of its file's name.
    pub names: &'static [&'static str],
    /// What sfnd sets for it.
    pub environment: Vec<(String, OsString)>,
}

#[derive(Serialize, Deserialize)]
enum Finding<T> {
    Tool(Digest, T),
    /// With the words of its scripts.
    Wrapper(Vec<String>),
}

impl Tool {
    /// Unless the tool is a wrapper, this starts no process until one of its files changes. `examine`
    /// adds to the digest whatever counts beside the program itself.
    pub fn find<T: Serialize + DeserializeOwned>(
        cache: &Cache,
        kind: Kind,
        mut command: ToolCommand,
        examine: impl Fn(&mut Evidence, &mut Hasher) -> Result<T, ToolchainError>,
    ) -> Result<(Self, T), ToolchainError> {
        let program = &command.program;
        let mut subject = Hasher::new(kind.label);
        subject.add(postcard::to_stdvec(&(&command.before, &command.after)).unwrap_or_default());
        subject.add_path(program);
        let mut wrapper = Wrapper {
            program: program.clone(),
            names: kind.names,
            environment: kind.environment,
        };
        let digest_of = |evidence: &mut Evidence, launch: Option<&Launch>| {
            let mut hasher = Hasher::new(kind.label);
            evidence.add_program(program, &mut hasher);
            if let Some(launch) = launch {
                evidence.add_program(&launch.program, &mut hasher);
                launch.add_settings(&mut hasher);
            }
            let details = examine(evidence, &mut hasher)?;
            Ok((hasher.finish(), details))
        };
        let first_look = remembered(cache, subject.finish(), &wrapper.environment, |evidence| {
            if binary_behind(program).is_some_and(|it| !wrapper.starts_another_than(cache, &it)) {
                return digest_of(evidence, None).map(|(digest, it)| Finding::Tool(digest, it));
            }
            evidence.add_program(program, &mut Hasher::default());
            Ok(Finding::Wrapper(evidence.words_of_scripts()))
        });
        let (((digest, details), files), launch) = match first_look? {
            (Finding::Tool(digest, details), files) => (((digest, details), files), None),
            (Finding::Wrapper(words), _) => {
                wrapper.environment.splice(..0, variables_named(&words));
                let launch = wrapper.observe(cache);
                subject.add("what it starts");
                if let Some(launch) = &launch {
                    launch.add_settings(subject.add_path(&launch.program));
                }
                let examine = |it: &mut Evidence| digest_of(it, launch.as_ref());
                (
                    remembered(cache, subject.finish(), &wrapper.environment, examine)?,
                    Some(launch),
                )
            }
        };

        let mut hasher = Hasher::default();
        for (name, value) in &wrapper.environment {
            hasher.add(name).add(value.as_encoded_bytes());
        }
        command.environment = wrapper.environment.clone();
        let tool = Self {
            label: kind.label,
            digest: hasher.add(digest).finish(),
            command,
            files,
            wrapper: launch.map(|launch| (wrapper, launch)),
            found: Instant::now(),
            spent_checking: Mutex::default(),
        };
        Ok((tool, details))
    }

    /// If not, its digest does not cover what runs, and nothing that it gives may be cached.
    pub fn is_identified(&self) -> bool {
        !matches!(self.wrapper, Some((_, None)))
    }

    /// Those that its digest covers.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|it| it.path.as_path())
    }

    pub fn is_wrapper(&self) -> bool {
        self.wrapper.is_some()
    }

    /// Whether what it does is still what its digest stands for.
    pub fn is_intact(&self, cache: &Cache) -> bool {
        if !self.files.iter().all(|file| file.has_same_stamp(cache)) {
            return false;
        }
        let mut spent = (self.spent_checking.lock()).unwrap_or_else(PoisonError::into_inner);
        if *spent > FREE_CHECKING + self.found.elapsed() / 5 {
            return true;
        }
        let began = Instant::now();
        let is_intact = self.files.iter().all(|file| file.has_same_contents(cache))
            && (self.wrapper.as_ref()).is_none_or(|(wrapper, launch)| {
                launch.is_none() || wrapper.observe(cache) == *launch
            });
        *spent += began.elapsed();
        is_intact
    }
}
